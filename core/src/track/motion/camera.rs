//! Classifies the camera as fixed, which includes shaking, or moving.

use super::global_motion::GlobalMotion;

/// The minimum recent displacement of a pan, in cells.
const MIN_PAN_Q8: i32 = 384;
/// A pan's displacement is at least this ratio of its path length. A shake's is far less.
const MIN_STRAIGHTNESS_Q4: i32 = 7;
/// The minimum displacement that may be the start of a pan, in cells.
const MIN_DRIFT_Q8: i32 = 80;
/// The time constant of the displacement and path accumulators.
const ACCUMULATOR_TIME_CONSTANT_MS: u32 = 1060;
/// A larger spread of the zones' offsets, in cells, suggests a zoom or a roll.
const MIN_WARP_Q4: i32 = 2;
/// How long that spread must last. Water and a shaking mount cause it briefly.
const MIN_WARP_DURATION_MS: u32 = 300;
/// Between frames that are further apart, wind and large subjects warp the zones too.
const MAX_WARP_INTERVAL_MS: u32 = 190;
/// A spread that shows a moving camera at once.
const CERTAIN_WARP_Q4: i32 = 10;
/// How long the camera counts as moving after the last sign of it.
const SETTLING_TIME_MS: u32 = 660;
/// The model scrolls by one more cell when this much of the shift remains.
const ROUND_UP_OFFSET_Q4: i32 = 10;

#[derive(Debug, Default)]
pub(super) struct Camera {
    /// Leaky sums of the shifts, and of their magnitudes.
    displacement_q8: [i32; 2],
    path_q8: [i32; 2],
    /// The time until the camera counts as fixed.
    settling_ms: u32,
    /// For how long the zones have disagreed.
    warp_duration_ms: u32,
    is_drifting: bool,
}

impl Camera {
    pub fn new(is_moving: bool) -> Self {
        Self { settling_ms: if is_moving { SETTLING_TIME_MS } else { 0 }, ..Self::default() }
    }

    pub fn is_moving(&self) -> bool {
        self.settling_ms > 0
    }

    /// Whether a pan, a zoom or a roll may have begun.
    pub fn is_uncertain(&self) -> bool {
        !self.is_moving() && (self.warp_duration_ms > 0 || self.is_drifting)
    }

    /// Takes a frame's motion, and moves whole cells from its offset to its shift.
    pub fn update(&mut self, motion: &mut GlobalMotion, interval_ms: u32) {
        let (was_moving, interval_ms) = (self.is_moving(), interval_ms.min(SETTLING_TIME_MS));
        let spread_q4 = if interval_ms < MAX_WARP_INTERVAL_MS { motion.spread_q4 } else { 0 };
        let is_warped = spread_q4 > MIN_WARP_Q4 && !was_moving;
        self.warp_duration_ms = if is_warped { self.warp_duration_ms + interval_ms } else { 0 };
        let mut moves =
            self.warp_duration_ms >= MIN_WARP_DURATION_MS || spread_q4 > CERTAIN_WARP_Q4;
        let leak_divisor = (ACCUMULATOR_TIME_CONSTANT_MS / interval_ms.max(1)).max(4) as i32;
        self.is_drifting = false;
        for (axis, offset_q4) in motion.offset_q4.iter_mut().enumerate() {
            let carry = (*offset_q4 / ROUND_UP_OFFSET_Q4).signum();
            (motion.shift[axis], *offset_q4) =
                (motion.shift[axis] + carry, *offset_q4 - 16 * carry);
            // A moving camera's model restarts in each frame, so parts of a cell add up too.
            let step_q8 = 256 * motion.shift[axis] + if was_moving { 16 * *offset_q4 } else { 0 };
            let (displacement_q8, path_q8) =
                (&mut self.displacement_q8[axis], &mut self.path_q8[axis]);
            *displacement_q8 += step_q8 - *displacement_q8 / leak_divisor;
            *path_q8 += step_q8.abs() - *path_q8 / leak_divisor;
            let min_displacement_q8 = MIN_PAN_Q8.max(*path_q8 * MIN_STRAIGHTNESS_Q4 / 16);
            moves |= step_q8.signum() * *displacement_q8 >= min_displacement_q8;
            let drift_q8 = (*displacement_q8 + 16 * *offset_q4).abs();
            self.is_drifting |=
                drift_q8 >= MIN_DRIFT_Q8.max(*path_q8 / 2) && interval_ms < MAX_WARP_INTERVAL_MS;
        }
        self.settling_ms =
            if moves { SETTLING_TIME_MS } else { self.settling_ms.saturating_sub(interval_ms) };
    }
}
