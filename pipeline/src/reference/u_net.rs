//! The U-net that both networks share, read from a weights file as `docs/training.md` describes.

use salient_core::Size;

use super::{Plane, Precision, mean};

/// The greatest activation.
pub const MAX_ACTIVATION: f64 = 127.0 / 16.0;
pub(super) const LINEAR_MIN: f64 = -8.0;
pub(super) const RELU_MIN: f64 = 0.0;

pub(super) type Tensor = Plane<Vec<f64>>;

/// A layer over all of a cell's inputs.
#[derive(Debug)]
pub(super) struct Dense {
    pub(super) rows: Vec<Vec<f64>>,
    biases: Vec<f64>,
}

impl Dense {
    fn weight_count(&self) -> usize {
        self.rows.iter().map(Vec::len).sum()
    }
}

/// A 3×3 filter for each channel, then a dense layer.
#[derive(Debug)]
struct Block {
    taps: Vec<Vec<f64>>,
    dense: Dense,
}

impl Block {
    fn weight_count(&self) -> usize {
        self.taps.iter().map(Vec::len).sum::<usize>() + self.dense.weight_count()
    }
}

/// The part of a weights file that is still to be read.
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl Reader<'_> {
    fn read_values<const N: usize>(&mut self, count: usize, parse: fn([u8; N]) -> f64) -> Vec<f64> {
        let bytes = self.0.split_off(..N * count).expect("the core has checked the file's length");
        bytes.as_chunks().0.iter().copied().map(parse).collect()
    }

    pub(super) fn dense(&mut self, inputs: usize, outputs: usize) -> Dense {
        let requantization =
            self.read_values(2 * outputs, |word| f64::from(i32::from_le_bytes(word)) / 65536.0);
        let mut row = |n: usize| {
            let weights = self
                .read_values(inputs.next_multiple_of(16), |byte| i8::from_le_bytes(byte).into());
            weights.iter().map(|weight| weight * requantization[2 * n]).collect()
        };
        // The stored offset is in sixteenths, and holds the half that makes a shift round.
        let biases = (0..outputs).map(|n| (requantization[2 * n + 1] - 0.5) / 16.0).collect();
        Dense { rows: (0..outputs).map(&mut row).collect(), biases }
    }

    fn block(&mut self, inputs: usize, outputs: usize) -> Block {
        let taps = (0..9)
            .map(|_| self.read_values(inputs, |byte| f64::from(i8::from_le_bytes(byte)) / 64.0));
        Block { taps: taps.collect(), dense: self.dense(inputs, outputs) }
    }

    fn blocks(&mut self, channels: usize, count: usize) -> Vec<Block> {
        (0..count).map(|_| self.block(channels, channels)).collect()
    }
}

/// Each level's channels, encoder blocks and decoder blocks, from a file's 24-byte descriptor.
pub(super) fn parse_levels(descriptor: &[u8]) -> Vec<[usize; 3]> {
    let levels = descriptor[8..].as_chunks::<3>().0.iter().map(|level| level.map(usize::from));
    levels.take_while(|&[channels, ..]| channels > 0).collect()
}

/// All layers from the stem's output to the head, as real numbers.
#[derive(Debug)]
pub(super) struct UNet {
    precision: Precision,
    /// From the finest level, which has no downsampling block.
    encoder: Vec<(Option<Block>, Vec<Block>)>,
    context: Dense,
    global_logit: Dense,
    /// From the coarsest level, which has no projection layer.
    decoder: Vec<(Option<Dense>, Vec<Block>)>,
    head: Dense,
}

impl UNet {
    pub(super) fn read(
        file: &mut Reader<'_>,
        levels: &[[usize; 3]],
        output_count: usize,
        precision: Precision,
    ) -> Self {
        let bottleneck_channels = levels[levels.len() - 1][0];
        let encoder =
            Vec::from_iter(levels.iter().enumerate().map(|(depth, &[channels, count, _])| {
                let downsample = (depth > 0).then(|| file.block(levels[depth - 1][0], channels));
                (downsample, file.blocks(channels, count))
            }));
        let (context, global_logit) = (
            file.dense(bottleneck_channels, bottleneck_channels),
            file.dense(bottleneck_channels, 1),
        );
        let decoder = Vec::from_iter(levels.iter().enumerate().rev().map(
            |(depth, &[channels, _, count])| {
                let projection =
                    levels.get(depth + 1).map(|coarser| file.dense(coarser[0], channels));
                (projection, file.blocks(channels, count))
            },
        ));
        let head = file.dense(levels[0][0], output_count);
        Self { precision, encoder, context, global_logit, decoder, head }
    }

    /// For a finest level of `cell_count` cells.
    pub(super) fn count_multiply_adds(&self, cell_count: usize) -> usize {
        let cells = |depth: usize| cell_count >> (2 * depth);
        let mut total = cells(0) * self.head.weight_count();
        let levels = self.encoder.iter().zip(self.decoder.iter().rev());
        for (depth, ((downsample, encoder), (projection, decoder))) in levels.enumerate() {
            let blocks = downsample.iter().chain(encoder).chain(decoder);
            total += cells(depth) * blocks.map(Block::weight_count).sum::<usize>();
            total += cells(depth + 1) * projection.as_ref().map_or(0, Dense::weight_count);
        }
        total + self.context.weight_count() + self.global_logit.weight_count()
    }

    /// Returns the head's logits and the global logit.
    pub(super) fn run(&self, input: Tensor) -> (Plane<f64>, f64) {
        let (mut x, mut skips) = (input, Vec::new());
        for (downsample, blocks) in &self.encoder {
            if let Some(downsample) = downsample {
                let coarse = self
                    .depthwise(downsample, &x, 2)
                    .map(|cell| self.apply(&downsample.dense, cell, &[], RELU_MIN));
                skips.push(std::mem::replace(&mut x, coarse));
            }
            x = self.residual(blocks, x);
        }
        let channel_mean = |c: usize| self.round(mean(x.cells.iter().map(|cell| [cell[c]]))[0]);
        let means: Vec<_> = (0..x.cells[0].len()).map(channel_mean).collect();
        let context = self.apply(&self.context, &means, &[], RELU_MIN);
        x = x.map(|cell| add_relu(cell, &context));
        for (projection, blocks) in &self.decoder {
            if let Some(projection) = projection
                && let Some(skip) = skips.pop()
            {
                let coarse = x.map(|cell| self.apply(projection, cell, &[], LINEAR_MIN));
                x = Plane::from_fn(skip.size, |x, y| {
                    add_relu(skip.get_clamped(x, y), coarse.get_clamped(x / 2, y / 2))
                });
            }
            x = self.residual(blocks, x);
        }
        let global_logit = self.apply(&self.global_logit, &context, &[], LINEAR_MIN)[0];
        (pixel_shuffle(&x.map(|cell| self.apply(&self.head, cell, &[], LINEAR_MIN))), global_logit)
    }

    fn residual(&self, blocks: &[Block], input: Tensor) -> Tensor {
        blocks.iter().fold(input, |input, block| {
            let filtered = self.depthwise(block, &input, 1);
            Plane::from_fn(input.size, |x, y| {
                self.apply(
                    &block.dense,
                    filtered.get_clamped(x, y),
                    input.get_clamped(x, y),
                    RELU_MIN,
                )
            })
        })
    }

    fn depthwise(&self, block: &Block, input: &Tensor, stride: isize) -> Tensor {
        Plane::from_fn(if stride == 2 { halve_size(input.size) } else { input.size }, |x, y| {
            let mut sums = vec![0.0; block.taps[0].len()];
            for (tap, weights) in (0..).zip(&block.taps) {
                let cell = input.get(stride * x + tap % 3 - 1, stride * y + tap / 3 - 1);
                for (sum, (value, weight)) in
                    sums.iter_mut().zip(cell.into_iter().flatten().zip(weights))
                {
                    *sum += value * weight;
                }
            }
            sums.into_iter().map(|sum| self.round(sum)).collect()
        })
    }

    /// A dense layer, added to `residual` and clamped.
    pub(super) fn apply(
        &self,
        layer: &Dense,
        inputs: &[f64],
        residual: &[f64],
        min_activation: f64,
    ) -> Vec<f64> {
        let output = |(n, row): (usize, &Vec<f64>)| {
            let dot: f64 = row.iter().zip(inputs).map(|(weight, input)| weight * input).sum();
            (self.round(dot + layer.biases[n]) + residual.get(n).unwrap_or(&0.0))
                .clamp(min_activation, MAX_ACTIVATION)
        };
        layer.rows.iter().enumerate().map(output).collect()
    }

    pub(super) fn round(&self, value: f64) -> f64 {
        self.precision.round(value, 16.0)
    }
}

fn halve_size(size: Size) -> Size {
    Size::new(size.width / 2, size.height.div_ceil(2))
}

fn add_relu(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| (a + b).clamp(RELU_MIN, MAX_ACTIVATION)).collect()
}

/// Rearranges each cell's 1 or 4 channels into a square of as many cells.
pub(super) fn pixel_shuffle(tensor: &Tensor) -> Plane<f64> {
    let kernel_size = tensor.cells[0].len().isqrt() as isize;
    let size =
        Size::new(kernel_size as u16 * tensor.size.width, kernel_size as u16 * tensor.size.height);
    Plane::from_fn(size, |x, y| {
        tensor.get_clamped(x / kernel_size, y / kernel_size)
            [(y % kernel_size * kernel_size + x % kernel_size) as usize]
    })
}
