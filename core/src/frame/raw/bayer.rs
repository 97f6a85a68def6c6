use super::accumulate::MAX_SUMMED_BITS;
use crate::frame::sensor::Sensor;
use crate::math::LINEAR_TO_SRGB;

/// A minimal image signal processor for linear Bayer data: black level, white balance and gamma.
/// Its levels are scaled to 14 bits.
pub(super) struct BayerIsp {
    black_level: i32,
    /// From the black level to the white level.
    span: i32,
    /// From a level above black to an index of the gamma table. Times `span`, each is under 2³⁰.
    gains_q16: [i32; 3],
}

impl BayerIsp {
    pub(super) fn new(sensor: &Sensor, bit_depth: u32) -> Self {
        let summed_bits = bit_depth.min(MAX_SUMMED_BITS);
        let black_level = i32::from(sensor.black_level) << 14 >> bit_depth;
        let white_level = ((1 << summed_bits) - 1) << (14 - summed_bits);
        let span = (white_level - black_level).max(1);
        let scale_gain = |gain_q8| i32::from(gain_q8) * 256 * 1023 / span;
        Self { black_level, span, gains_q16: sensor.gains_q8.map(scale_gain) }
    }

    /// Converts red, green and blue `levels` to sRGB.
    pub(super) fn convert(&self, levels: [u32; 3]) -> [u8; 3] {
        each!([0, 1, 2], |i| {
            let above_black = (levels[i] as i32 - self.black_level).max(0).min(self.span);
            let linear = (above_black * self.gains_q16[i] + (1 << 15)) >> 16;
            LINEAR_TO_SRGB[linear.clamp(0, 1023) as usize]
        })
    }
}
