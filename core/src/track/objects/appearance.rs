//! What an object looks like, which tells two apart after their paths have crossed.

use crate::kernel::prevent_unroll;
use crate::math::div_round;
use crate::track::motion::{Rgb, measure_distance};

/// Two appearances at this L1 distance have a similarity of one half, in codes.
const HALF_SIMILARITY_DISTANCE: u32 = 80;

/// The mean colours of a box's upper and lower half. The default is unknown, and like any other.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::track) struct Appearance(Option<[Rgb; 2]>);

impl Appearance {
    /// From each half's weighted sums of red, green and blue, and the sum of its weights.
    pub(super) fn from_sums(sums: &[[u32; 4]; 2]) -> Self {
        let mut colors = [[0; 3]; 2];
        for (color, [sums @ .., weight_sum]) in colors.iter_mut().zip(sums) {
            for (value, &sum) in color.iter_mut().zip(sums) {
                prevent_unroll();
                *value = div_round(sum, *weight_sum) as u8;
            }
        }
        Self(Some(colors))
    }

    /// From 0 to 256: 1 / (1 + (distance / [`HALF_SIMILARITY_DISTANCE`])²).
    pub(super) fn measure_similarity_q8(&self, other: &Self) -> u32 {
        let distance = match (&self.0, &other.0) {
            (Some(own), Some(other)) => {
                own.iter().zip(other).map(|(own, other)| measure_distance(own, other)).sum()
            }
            _ => 0,
        };
        let scale = HALF_SIMILARITY_DISTANCE * HALF_SIMILARITY_DISTANCE;
        256 * scale / (scale + distance * distance).max(1)
    }

    /// Moves toward `other` by the difference over `divisor`.
    pub(super) fn blend(&mut self, other: Self, divisor: u32) {
        let (Some(own), Some(other)) = (&mut self.0, &other.0) else { return *self = other };
        for (own, &other) in own.as_flattened_mut().iter_mut().zip(other.as_flattened()) {
            prevent_unroll();
            let step = (i32::from(other) - i32::from(*own)) / (divisor as i32).max(1);
            *own = (i32::from(*own) + step) as u8;
        }
    }
}
