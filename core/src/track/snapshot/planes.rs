//! Compresses the background model: five planes, each by prediction and adaptive Rice coding.

use super::rice::RiceCoder;
use crate::geometry::MAX_GRID;
use crate::kernel::{prevent_unroll, zip_apply};
use crate::track::motion::{BackgroundModel, Cell, compute_luma};

/// At this quantization level every value is 0 or nearly so, which fits any snapshot.
pub(super) const MAX_LEVEL: u8 = 20;

/// In the order of the file. Chroma and deviation have one value for each block of 2×2 cells.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Plane {
    Luma,
    /// The previous luma minus the model's.
    Previous,
    /// Red minus green.
    RedChroma,
    /// Blue minus green.
    BlueChroma,
    Deviation,
}

const PLANES: [Plane; 5] =
    [Plane::Luma, Plane::Previous, Plane::RedChroma, Plane::BlueChroma, Plane::Deviation];

impl Plane {
    fn get_value(self, cell: &Cell) -> i32 {
        let [red, green, blue] = cell.color.map(i32::from);
        match self {
            Self::Luma => compute_luma(cell.color).into(),
            Self::Previous => i32::from(cell.previous_luma) - i32::from(compute_luma(cell.color)),
            Self::RedChroma => red - green,
            Self::BlueChroma => blue - green,
            Self::Deviation => cell.deviation_q2.into(),
        }
    }

    /// Planes must be set in order. Until the blue one is, green holds the luma and red half the
    /// red chroma, with its low bit in blue.
    fn set_value(self, cell: &mut Cell, value: i32) {
        let clamp = |value: i32| value.clamp(0, 255) as u8;
        let [red, luma, blue] = cell.color.map(i32::from);
        match self {
            Self::Luma => cell.color = [clamp(value); 3],
            Self::Previous => cell.previous_luma = clamp(luma + value),
            Self::RedChroma => {
                cell.color = [clamp(128 + (value >> 1)), luma as u8, value as u8 & 1]
            }
            Self::BlueChroma => {
                let red_chroma = 2 * (red - 128) + blue;
                let green = luma - ((red_chroma + value + 2) >> 2);
                cell.color = [clamp(green + red_chroma), clamp(green), clamp(green + value)];
            }
            Self::Deviation => cell.deviation_q2 = clamp(value),
        }
    }

    /// Replaces `row`, the previous row's values, with the next row's. `get_value` takes an item
    /// of `codes` and the prediction for its column.
    #[inline(always)]
    fn predict_row(
        self,
        row: &mut [i16],
        codes: &mut [u16],
        get_value: impl Fn(&mut u16, i32) -> i32,
    ) {
        let spatial_mask = -i32::from(self != Self::Previous);
        let mut left = row.first().map_or(0, |&above| above.into());
        for (value, code) in row.iter_mut().zip(codes) {
            prevent_unroll();
            left = get_value(code, ((left + i32::from(*value)) >> 1) & spatial_mask);
            *value = left as i16;
        }
    }

    /// The base-2 logarithm of a block's side.
    fn get_block_shift(self) -> usize {
        usize::from(!matches!(self, Self::Luma | Self::Previous))
    }

    /// The base-2 logarithm of the quantization step. Luma keeps its precision longest.
    fn get_step_shift(self, level: u8) -> u32 {
        (u32::from(level) + u32::from(self != Self::Luma)) / 2
    }
}

/// Returns the length, or `None` if the planes do not fit in `bytes`.
pub(super) fn write_model(
    bytes: &mut [u8],
    model: &BackgroundModel<'_>,
    level: u8,
) -> Option<usize> {
    let ((width, height), mut coder, mut length) =
        (model.size.dimensions(), RiceCoder::default(), 0);
    for plane in PLANES {
        let block_shift = plane.get_block_shift();
        let shift = plane.get_step_shift(level) + 2 * block_shift as u32;
        // Without a dither that varies, repeated saving would undo every small step of learning.
        let dither = (i32::from(model.frame_index.wrapping_mul(159)) << shift) >> 8;
        let (mut row, mut codes) = ([0; MAX_GRID as usize], [0; MAX_GRID as usize]);
        let codes = codes.get_mut(..(width + block_shift) >> block_shift)?;
        coder.mean_q3 = 0;
        for y in (0..height).step_by(1 << block_shift) {
            // Each code starts as its block's sum. A block that the edge cuts repeats that edge.
            let get_row = |y: usize| model.cells.get(y.min(height - 1) * width..)?.get(..width);
            let (top, bottom) = (get_row(y)?, get_row(y + 1)?);
            if block_shift == 0 {
                zip_apply(codes, top, |sum, cell| *sum = plane.get_value(cell) as u16);
            } else {
                codes.fill(0);
                for (x, (top, bottom)) in top.iter().zip(bottom).enumerate() {
                    prevent_unroll();
                    let (sum, is_repeated) = (codes.get_mut(x / 2)?, x % 2 == 0 && x + 1 == width);
                    let column = plane.get_value(top) + plane.get_value(bottom);
                    *sum = sum.wrapping_add((column << u32::from(is_repeated)) as u16);
                }
            }
            plane.predict_row(&mut row, codes, |code, prediction| {
                let value = (i32::from(code.cast_signed()) + dither) >> shift;
                // Zigzag: the residuals 0, -1, 1, -2 have the codes 0, 1, 2, 3.
                *code = (((value - prediction) << 1) ^ ((value - prediction) >> 31)) as u16;
                value
            });
            length = Some(coder.write(bytes, codes)).filter(|&length| length <= bytes.len())?;
        }
    }
    Some(length)
}

/// Returns `None` if `bytes` end before the planes do.
pub(super) fn read_model(bytes: &[u8], model: &mut BackgroundModel<'_>, level: u8) -> Option<()> {
    let (width, mut coder) = (model.size.dimensions().0, RiceCoder::default());
    for plane in PLANES {
        let (block_shift, step_shift) = (plane.get_block_shift(), plane.get_step_shift(level));
        let (mut row, mut codes) = ([0; MAX_GRID as usize], [0; MAX_GRID as usize]);
        let codes = codes.get_mut(..(width + block_shift) >> block_shift)?;
        coder.mean_q3 = 0;
        for (y, cells) in model.cells.chunks_exact_mut(width).enumerate() {
            if y & block_shift == 0 {
                (coder.read(bytes, codes) <= bytes.len()).then_some(())?;
                plane.predict_row(&mut row, codes, |&mut code, prediction| {
                    (prediction + (i32::from(code >> 1) ^ -i32::from(code & 1))).clamp(-512, 511)
                });
            }
            for (x, cell) in cells.iter_mut().enumerate() {
                prevent_unroll();
                plane.set_value(cell, i32::from(*row.get(x >> block_shift)?) << step_shift);
            }
        }
    }
    Some(())
}
