//! Bilinear resampling.

/// Maps a target row's sample centres to positions in a source row of the same extent.
#[derive(Clone, Copy)]
pub(crate) struct LinearMapping {
    pub(crate) step_q24: u32,
    last_index: usize,
}

/// Two neighbouring source indices, and the weight of the second.
#[derive(Clone, Copy)]
pub(crate) struct InterpolationWeights {
    pub(crate) before: usize,
    pub(crate) after: usize,
    pub(crate) fraction_q8: u16,
}

impl LinearMapping {
    /// Half a sample, minus the bias that rounds the fraction to 8 bits.
    pub(crate) const CENTER_OFFSET_Q24: u32 = (1 << 23) - (1 << 15);

    /// `source_len` is at most 160, so positions fit 32 bits.
    pub(crate) fn new(source_len: usize, target_len: usize) -> Self {
        let step_q24 = ((source_len as u32) << 24) / (target_len as u32).max(1);
        Self { step_q24, last_index: source_len.saturating_sub(1) }
    }

    pub(crate) fn locate(self, index: usize) -> InterpolationWeights {
        let center_q24 = index as u32 * self.step_q24 + self.step_q24 / 2;
        let position_q8 = center_q24.saturating_sub(Self::CENTER_OFFSET_Q24) >> 16;
        let before = position_q8 as usize >> 8;
        InterpolationWeights {
            before,
            after: self.last_index.min(before + 1),
            fraction_q8: position_q8 as u16 & 0xff,
        }
    }
}

impl InterpolationWeights {
    pub(crate) fn lerp(self, before: u8, after: u8) -> u8 {
        let step = (i16::from(after) - i16::from(before)).wrapping_mul(self.fraction_q8 as i16);
        before.wrapping_add((step.wrapping_add(128) >> 8) as u8)
    }

    pub(crate) fn lerp_channels<const N: usize>(self, before: [u8; N], after: [u8; N]) -> [u8; N] {
        let mut result = before;
        for (value, &after) in result.iter_mut().zip(&after) {
            *value = self.lerp(*value, after);
        }
        result
    }
}
