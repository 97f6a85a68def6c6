//! The fused method's network, read from a weights file as `docs/training.md` describes it.

use salient_core::{Fused, Size};

use super::u_net::{
    Dense, LINEAR_MIN, RELU_MIN, Reader, Tensor, UNet, parse_levels, pixel_shuffle,
};
use super::{Color, Plane, Precision, mean};

/// The architecture that format 1 implies.
const FORMAT_1: [u8; 24] =
    [64, 48, 3, 2, 3, 4, 16, 0, 16, 0, 1, 32, 1, 2, 64, 2, 2, 96, 3, 0, 0, 0, 0, 0];
/// The weights as real numbers.
#[derive(Debug)]
pub struct Network {
    /// The input size for a landscape scene.
    pub view: Size,
    /// Whether it reads the palette's colour features.
    pub has_color_features: bool,
    has_position: bool,
    threshold: f64,
    stem: (ConvShape, Dense),
    u_net: UNet,
    refiner: (ConvShape, Option<Dense>, Dense),
}

/// A square convolution's kernel size and stride, in cells.
#[derive(Clone, Copy, Debug)]
struct ConvShape {
    kernel_size: isize,
    stride: isize,
}

impl ConvShape {
    /// The input positions of the kernel at output (`x`, `y`).
    fn positions(self, x: isize, y: isize) -> impl Iterator<Item = (isize, isize)> {
        let Self { kernel_size, stride } = self;
        let [left, top] =
            [x, y].map(|coordinate| stride * coordinate - (kernel_size - stride + 1) / 2);
        (0..kernel_size * kernel_size).map(move |i| (left + i % kernel_size, top + i / kernel_size))
    }

    /// The first `channels` values of each of those cells, with zeros outside the plane.
    fn read<const N: usize>(
        self,
        plane: &Plane<[f64; N]>,
        channels: usize,
        x: isize,
        y: isize,
    ) -> Vec<f64> {
        let cell = |(x, y)| plane.get(x, y).copied().unwrap_or([0.0; N]).into_iter().take(channels);
        self.positions(x, y).flat_map(cell).collect()
    }
}

impl Network {
    /// Reads the weights.
    pub fn new(weights: Fused<'_>, precision: Precision) -> Self {
        let (version, body) = (weights.file()[4], &weights.file()[12..]);
        let (architecture, layers) =
            if version == 1 { (&FORMAT_1[..], body) } else { body.split_at(24) };
        let [width, height, kernel_size, stride, features, refiner_size, hidden] =
            std::array::from_fn(|i| usize::from(architecture[i]));
        let (levels, colors, position) = (parse_levels(architecture), features % 2, features / 2);
        let shape = |kernel_size: usize, stride: usize| ConvShape {
            kernel_size: kernel_size as isize,
            stride: stride as isize,
        };

        let mut file = Reader(layers);
        let stem = file.dense(3 * kernel_size * kernel_size + 2 * colors + position, levels[0][0]);
        let u_net = UNet::read(&mut file, &levels, (stride / 2).pow(2), precision);
        let refiner_inputs = (3 + colors) * refiner_size * refiner_size;
        let first = (hidden > 0).then(|| file.dense(refiner_inputs, hidden));
        Self {
            view: Size::new(width as u16, height as u16),
            has_color_features: colors == 1,
            has_position: position == 1,
            threshold: f64::from(architecture[7] as i8) / 16.0,
            stem: (shape(kernel_size, stride), stem),
            u_net,
            refiner: (
                shape(refiner_size, 2),
                first,
                file.dense(if hidden > 0 { hidden } else { refiner_inputs }, 4),
            ),
        }
    }

    /// The multiply-adds of [`prior`](Self::prior), less the zeros that pad the stem's inputs.
    pub fn multiply_adds(&self) -> usize {
        let (ConvShape { kernel_size, stride }, stem) = &self.stem;
        let extras = 2 * usize::from(self.has_color_features) + usize::from(self.has_position);
        let stem = stem.rows.len() * (3 * kernel_size.pow(2) as usize + extras);
        let cell_count = self.view.area() / stride.pow(2) as usize;
        cell_count * stem + self.u_net.count_multiply_adds(cell_count)
    }

    /// Runs the U-Net. Returns logits at half the view's size, and the presence logit. `entries`
    /// holds each cell's index into `features`.
    pub fn prior(
        &self,
        view: &Plane<Color>,
        entries: &Plane<usize>,
        features: &[[f64; 2]],
    ) -> (Plane<f64>, f64) {
        let (prior, presence) = self.u_net.run(self.stem(view, entries, features));
        (prior, presence - self.threshold)
    }

    /// Corrects the upsampled prior, which is the first plane, where `prior` is uncertain.
    pub fn refine(&self, prior: &Plane<f64>, planes: &Plane<[f64; 4]>) -> Plane<f64> {
        let (shape, hidden, last) = &self.refiner;
        pixel_shuffle(&Plane::from_fn(prior.size, |x, y| {
            let priors = ConvShape { kernel_size: 2, stride: 2 }.read(planes, 1, x, y);
            if !self.is_uncertain(*prior.get_clamped(x, y)) {
                return priors;
            }
            let refiner_inputs = shape.read(planes, 3 + usize::from(self.has_color_features), x, y);
            let inputs = hidden
                .as_ref()
                .map(|hidden| self.u_net.apply(hidden, &refiner_inputs, &[], RELU_MIN));
            self.u_net.apply(last, &inputs.unwrap_or(refiner_inputs), &priors, LINEAR_MIN)
        }))
    }

    /// Whether the refiner corrects a cell whose prior is `logit`.
    fn is_uncertain(&self, logit: f64) -> bool {
        let min = match (self.has_color_features, &self.refiner.1) {
            (true, _) => -5.0,
            (false, None) => -3.0,
            (false, Some(_)) => -2.5,
        };
        min < logit && logit < 5.0
    }

    /// The positions in the view that [`refine`](Self::refine) reads.
    pub fn get_refined_positions(&self, prior: &Plane<f64>) -> Vec<(isize, isize)> {
        let positions = Plane::from_fn(prior.size, |x, y| (x, y)).cells.into_iter();
        let uncertain = positions.filter(|&(x, y)| self.is_uncertain(*prior.get_clamped(x, y)));
        uncertain.flat_map(|(x, y)| self.refiner.0.positions(x, y)).collect()
    }

    fn stem(&self, view: &Plane<Color>, entries: &Plane<usize>, features: &[[f64; 2]]) -> Tensor {
        // The core drops a code's last bit, which takes half a code off on average.
        let image = view.map(|rgb| rgb.map(|code| self.u_net.round((code - 128.5) / 32.0)));
        let (shape @ ConvShape { stride, .. }, dense) = &self.stem;
        let size = Size::new(view.size.width / *stride as u16, view.size.height / *stride as u16);
        Plane::from_fn(size, |x, y| {
            let mut inputs = shape.read(&image, 3, x, y);
            if self.has_color_features {
                let own = ConvShape { kernel_size: *stride, ..*shape }.positions(x, y);
                inputs.extend(
                    mean(own.map(|(x, y)| features[*entries.get_clamped(x, y)]))
                        .map(|feature| self.u_net.round(feature)),
                );
            }
            if self.has_position {
                let radial_distance = |coordinate: isize, length: u16| {
                    ((coordinate as f64 + 0.5) / f64::from(length) - 0.5).powi(2)
                };
                inputs.push(self.u_net.round(
                    8.0 * (radial_distance(x, size.width) + radial_distance(y, size.height)),
                ));
            }
            self.u_net.apply(dense, &inputs, &[], RELU_MIN)
        })
    }
}
