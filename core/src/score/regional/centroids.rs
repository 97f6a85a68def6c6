//! The positions of regions and cells, for Eq. 2 and 4.

use super::by_color::Cell;
use crate::kernel::{self, Pair};
use crate::math::{approx_sqrt_q6, div_round};
use crate::score::region_stats::RegionStats;
use crate::{Preset, Size};

/// Puts cells on a scale where the grid's diagonal is at most 2¹³ long.
#[derive(Clone, Copy)]
pub(super) struct Centroids {
    diagonal_q8: u32,
}

impl Centroids {
    pub(super) fn new(size: Size) -> Self {
        let (width, height) = (u32::from(size.width), u32::from(size.height));
        Self { diagonal_q8: ((width * width + height * height) << 16).isqrt() + 1 }
    }

    /// μ in Eq. 2.
    pub(super) fn of_region(self, region: &RegionStats) -> Pair {
        self.scaled(region.doubled_position_sums.map(|sum| div_round(sum << 5, region.area.into())))
    }

    /// x in Eq. 2.
    pub(super) fn of_cell(self, cell: Cell) -> Pair {
        self.scaled([cell.x, cell.y].map(|coordinate| u32::from(coordinate) << 6))
    }

    fn scaled(self, position_q6: [u32; 2]) -> Pair {
        Pair(
            position_q6
                .map(|coordinate_q6| ((coordinate_q6 << 15) / self.diagonal_q8.max(1)) as i16),
        )
    }
}

/// Eq. 2: 1 − ‖a − b‖ / d, to within 0.016. Only its ratios count, so its scale is whatever lets
/// the root take one look-up: 1 is 64 √2048.
pub(super) fn spatial_weight(a: Pair, b: Pair) -> u32 {
    2896 - approx_sqrt_q6(((kernel::squared_distance(a, b) + (1 << 14)) >> 15) % 2048)
}

/// D_O in Eq. 4, the distance from the grid's middle, with its longer side as 1.
/// [`Preset::Chip`] takes the shorter side as 1 too.
pub(super) fn center_distance_q15(size: Size, preset: Preset) -> impl Fn(Cell) -> u32 + Copy {
    let dimensions = [size.width, size.height];
    let units = if preset == Preset::Chip { dimensions } else { [size.width.max(size.height); 2] };
    let steps_q17 = units.map(|unit| div_round(1 << 17, unit.into()) as i32);
    let first_q17 = |step_q17: i32, len: u16| step_q17 * (1 - i32::from(len)) / 2;
    let firsts_q17 = [first_q17(steps_q17[0], size.width), first_q17(steps_q17[1], size.height)];
    move |Cell { x, y, .. }| {
        let offset_q13 = |axis: usize, coordinate: u8| {
            (i32::from(coordinate) * steps_q17[axis] + firsts_q17[axis]) >> 4
        };
        approx_sqrt_q6((offset_q13(0, x).pow(2) + offset_q13(1, y).pow(2)) as u32 >> 8)
    }
}
