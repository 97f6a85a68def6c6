//! The motion network and its input features, as `docs/video.md` describes them.

use salient_core::Size;
use salient_core::track::MOTION_WEIGHTS;

use super::u_net::{RELU_MIN, Reader, UNet, parse_levels};
use super::{Color, Plane, Precision, mean};

const FEATURE_COUNT: usize = 32;
/// Rows are padded to a multiple of this many cells.
const WIDTH_MULTIPLE: u16 = 32;

/// What the network reads of one cell. Every value is in 8-bit codes.
#[derive(Clone, Copy, Debug)]
pub struct MotionCell {
    /// The frame's colour.
    pub frame: Color,
    /// The background model's colour.
    pub background: Color,
    /// The model's mean absolute deviation.
    pub deviation: f64,
    /// The previous frame's luma.
    pub previous_luma: f64,
}

/// The network's inputs for one frame.
#[derive(Clone, Debug)]
pub struct MotionInput {
    /// The window that it runs on, in the sensor's orientation.
    pub cells: Plane<MotionCell>,
    /// Whether the grid that the window lies in is higher than it is wide.
    pub is_portrait: bool,
    /// The number of frames that the model has learned from.
    pub model_age: f64,
    /// The time since the previous frame.
    pub interval_ms: f64,
}

/// Returns each cell's foreground logit, and the logit of a scene cut.
pub fn segment(input: &MotionInput, precision: Precision) -> (Plane<f64>, f64) {
    let (descriptor, layers) = MOTION_WEIGHTS[12..].split_at(24);
    let (levels, mut file) = (parse_levels(descriptor), Reader(layers));
    let stem = file.dense(FEATURE_COUNT, levels[0][0]);
    let u_net = UNet::read(&mut file, &levels, 4, precision);

    // The network's rows run along the grid's longer side.
    let is_portrait = input.is_portrait;
    let cells = if is_portrait { input.cells.transposed() } else { input.cells.clone() };
    let Size { width, height } = cells.size;
    let extractor = FeatureExtractor { input, cells: &cells, precision };
    let blocks = Size::new(width.next_multiple_of(WIDTH_MULTIPLE) / 2, height.div_ceil(2));
    let (logits, cut_logit) = u_net.run(Plane::from_fn(blocks, |x, y| {
        let features = Vec::from_iter(extractor.extract(x, y).iter().map(|code| code / 16.0));
        u_net.apply(&stem, &features, &[], RELU_MIN)
    }));
    let logits = Plane::from_fn(cells.size, |x, y| *logits.get_clamped(x, y));
    (if is_portrait { logits.transposed() } else { logits }, cut_logit)
}

struct FeatureExtractor<'a> {
    input: &'a MotionInput,
    cells: &'a Plane<MotionCell>,
    precision: Precision,
}

impl FeatureExtractor<'_> {
    /// The features of the block of 2×2 cells at (`x`, `y`).
    fn extract(&self, x: isize, y: isize) -> Vec<f64> {
        let positions = [0, 1, 2, 3].map(|index| (2 * x + index % 2, 2 * y + index / 2));
        let cells = positions.map(|(x, y)| self.cells.get_clamped(x, y));
        let frame = |cell: &MotionCell| self.encode_luma(cell.frame);
        let model = |cell: &MotionCell| self.encode_luma(cell.background);
        let previous = |cell: &MotionCell| self.encode_log(cell.previous_luma);
        let difference = |cell: &MotionCell| frame(cell) - model(cell);
        // The companded L1 norm of a plane's forward differences.
        let measure_gradients = |plane: &dyn Fn(&MotionCell) -> f64| {
            positions.map(|(x, y)| {
                let [own, right, below] = [(x, y), (x + 1, y), (x, y + 1)]
                    .map(|(x, y)| plane(self.cells.get_clamped(x, y)));
                self.compand((right - own).abs() + (below - own).abs())
            })
        };
        let average = |values: [f64; 4]| self.floor(values.iter().sum::<f64>() / 4.0);
        let compute_chroma = |colors: [Color; 4]| {
            let [red, green, blue] = mean(colors).map(|value| self.encode_log(self.floor(value)));
            [red - green, blue - green]
        };
        let (frame_gradients, model_gradients) =
            (measure_gradients(&frame), measure_gradients(&model));
        let frame_chroma = compute_chroma(cells.map(|cell| cell.frame));
        let model_chroma = compute_chroma(cells.map(|cell| cell.background));
        let chroma_difference = [0, 1].map(|index| frame_chroma[index] - model_chroma[index]);

        let mut features = Vec::with_capacity(FEATURE_COUNT);
        features.extend(cells.map(|cell| self.compand(difference(cell))));
        features.extend(cells.map(|cell| self.compand(difference(cell).abs())));
        features.extend(cells.map(|cell| self.compand((frame(cell) - previous(cell)).abs())));
        features.extend((0..4).map(|index| frame_gradients[index] - model_gradients[index]));
        features.extend(measure_gradients(&difference));
        features.extend(chroma_difference.map(|value| self.compand(value)));
        features.extend(
            [chroma_difference, frame_chroma, model_chroma]
                .map(|[red, blue]| self.compand(red.abs() + blue.abs())),
        );
        features.extend([
            self.measure_chroma_gradient(x, y, |cell| cell.frame)
                - self.measure_chroma_gradient(x, y, |cell| cell.background),
            average(cells.map(|cell| frame(cell) / 2.0)) - 64.0,
            average(model_gradients),
            average(cells.map(|cell| self.compand((previous(cell) - model(cell)).abs()))),
            self.compand(average(cells.map(|cell| 4.0 * cell.deviation))),
            self.floor(64.0 / self.input.model_age),
            self.compand(self.floor(self.input.interval_ms / 8.0)),
        ]);
        features
    }

    /// The change of R − G and B − G from the first row and column of the block at (`x`, `y`) to
    /// those of the next blocks.
    fn measure_chroma_gradient(&self, x: isize, y: isize, plane: fn(&MotionCell) -> Color) -> f64 {
        let get_color =
            |[dx, dy]: [isize; 2]| plane(self.cells.get_clamped(2 * x + dx, 2 * y + dy));
        let measure = |first: [[isize; 2]; 2], second: [[isize; 2]; 2]| {
            let [from, to] = [first, second].map(|offsets| mean(offsets.map(get_color)));
            let [red, green, blue] = [0, 1, 2].map(|channel| to[channel] - from[channel]);
            (red - green).abs() + (blue - green).abs()
        };
        let dx = measure([[0, 0], [0, 1]], [[2, 0], [2, 1]]);
        let dy = measure([[0, 0], [1, 0]], [[0, 2], [1, 2]]);
        self.compand(self.floor(dx + dy))
    }

    fn encode_luma(&self, [red, green, blue]: Color) -> f64 {
        self.encode_log(self.precision.round((red + 2.0 * green + blue) / 4.0, 1.0))
    }

    /// 90 ln(1 + x / 16), which maps 0 to 255 onto itself.
    fn encode_log(&self, value: f64) -> f64 {
        self.precision.round(90.0 * (value / 16.0).ln_1p(), 1.0)
    }

    /// 24 ln(1 + |x| / 2), with the sign of x. Magnitudes saturate at 255.
    fn compand(&self, value: f64) -> f64 {
        self.precision.round(24.0 * (value.abs().min(255.0) / 2.0).ln_1p(), 1.0).copysign(value)
    }

    fn floor(&self, value: f64) -> f64 {
        if self.precision == Precision::FixedPoint { value.floor() } else { value }
    }
}
