//! Motion under a moving camera: the change between two frames that global motion does not explain.
//!
//! Parallax and zoom leave some of it everywhere, so it weights a scorer's map and gives no mask.

use super::background_model::{BackgroundModel, Rgb};
use crate::{Rect, Size, kernel};

/// Speed is difference over gradient. This is added to the gradient, for plain areas.
const GRADIENT_FLOOR: i32 = 6;
/// The upper limit of one cell's speed. Speeds are in 64ths of a cell a frame.
const MAX_SPEED_Q6: i32 = 127;
/// The blurred speeds are smooth, so their statistics read one cell in this many.
const SAMPLE_STRIDE: usize = 3;
/// A lower peak speed is weighted as no peak.
const MIN_PEAK_Q6: i32 = 24;
/// The weight of a cell with no saliency, out of 255.
const SALIENCY_FLOOR: i32 = 70;
/// The weight of a cell with no motion, out of 255.
const SPEED_FLOOR: i32 = 70;
/// A moving object's mean speed is at least this multiple of the frame's, plus the margin.
const MOVING_RATIO_Q2: i32 = 5;
/// The margin of [`MOVING_RATIO_Q2`].
const MOVING_MARGIN_Q6: i32 = 4;
/// Motion is a subject by itself if its peak is this multiple of the mean.
const DISTINCT_RATIO: i32 = 2;

/// The statistics of a frame's residual speeds.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::track) struct ResidualMotion {
    peak_q6: i32,
    mean_q6: i32,
}

impl ResidualMotion {
    /// Writes each cell's speed. `model` holds the previous frame, which lies `offset_q4` away.
    pub(super) fn measure(
        model: &BackgroundModel<'_>,
        frame: &[Rgb],
        offset_q4: [i32; 2],
        speeds: &mut [u8],
        scratch: &mut [u8],
    ) -> Self {
        let (width, height) = model.size.dimensions();
        // The first row has no neighbour above it, and is left out.
        let get_cells = |shift| {
            model
                .cells
                .get((width + 1).wrapping_add(model.get_index_offset(shift))..)
                .unwrap_or(&[])
        };
        let [dx, dy] = offset_q4.map(|offset_q4| if offset_q4 < 0 { -1 } else { 1 });
        let [x_q4, y_q4] = offset_q4.map(i32::abs);
        let cells = get_cells([0, 0]).iter().zip(get_cells([dx, 0])).zip(get_cells([0, dy]));
        speeds.fill(0);
        if let (Some(speeds), Some(frame)) = (speeds.get_mut(width + 1..), frame.get(width + 1..)) {
            kernel::zip_apply(
                speeds,
                cells.zip(frame),
                |speed, (((own, beside), below), color)| {
                    let subtract_own = |color: &Rgb| i32::from(color[1]) - i32::from(own.color[1]);
                    let [gx, gy] = [subtract_own(&beside.color), subtract_own(&below.color)];
                    let residual_q4 = 16 * subtract_own(color) - gx * x_q4 - gy * y_q4;
                    let speed_q6 = 4 * residual_q4.abs() / (gx.abs() + gy.abs() + GRADIENT_FLOOR);
                    *speed = speed_q6.min(MAX_SPEED_Q6) as u8;
                },
            );
        }
        kernel::blur_and_transpose(speeds, scratch, width, height);
        kernel::blur_and_transpose(scratch, speeds, height, width);
        let (mut peak_q6, mut sum_q6, mut count) = (0, 0, 0);
        for speed in kernel::step_by(SAMPLE_STRIDE, speeds).map(i32::from) {
            (peak_q6, sum_q6, count) = (peak_q6.max(speed), sum_q6 + speed, count + 1);
        }
        Self { peak_q6, mean_q6: sum_q6 / count.max(1) }
    }

    /// Multiplies `cells`, a scorer's map, by the speeds, and scales the product to 255.
    pub fn apply_weights(self, speeds: &[u8], cells: &mut [u8]) {
        let top_q6 = self.peak_q6.max(MIN_PEAK_Q6);
        let floor_q6 = SPEED_FLOOR * top_q6 / 255 + top_q6 - self.peak_q6;
        let multiply = |cell: u8, speed: u8| {
            (i32::from(cell) + SALIENCY_FLOOR) * (i32::from(speed) + floor_q6)
        };
        let samples =
            kernel::step_by(SAMPLE_STRIDE, cells).zip(kernel::step_by(SAMPLE_STRIDE, speeds));
        let max =
            samples.map(|(cell, speed)| multiply(cell, speed)).fold(multiply(64, 0), i32::max);
        let min = multiply(0, 0);
        let gain_q12 = (255 << 12) / (max - min).max(1);
        kernel::zip_apply(cells, speeds, |cell, &speed| {
            *cell = (((multiply(*cell, speed) - min) * gain_q12) >> 12).clamp(0, 255) as u8;
        });
    }

    /// Whether something moves so clearly that it is a subject, whatever a scorer says.
    pub fn is_distinct(self) -> bool {
        self.peak_q6 >= MIN_PEAK_Q6.max(DISTINCT_RATIO * self.mean_q6)
    }

    /// Whether the cells in `area` move against the rest of the frame.
    pub fn is_moving(self, speeds: &[u8], size: Size, area: Rect) -> bool {
        let min_q6 = MOVING_RATIO_Q2 * self.mean_q6 / 4 + MOVING_MARGIN_Q6;
        let inside = size.iterate_indices(area).filter_map(|index| speeds.get(index));
        inside.map(|&speed| i32::from(speed) - min_q6).sum::<i32>() > 0
    }
}
