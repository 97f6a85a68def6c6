use super::Lab;
use crate::kernel::{self, Quad};

/// The number of bins.
pub(super) const BINS: usize = 4096;

/// Equal bins over each channel's range. A bin's index has four bits a channel.
pub(super) struct Binning {
    /// Each channel's minimum times its gain, negated.
    offsets_q16: [u32; 3],
    /// The dimensions of a bin, in proportion to each other. At most 64.
    bin_sizes: [i16; 3],
    /// Rounded up, which makes the product's floor exact for spans up to 256.
    gains_q16: [u32; 3],
}

impl Binning {
    pub(super) fn new(cells: &[Lab], bins: u8) -> Self {
        let [min, max] = kernel::channel_bounds(bytemuck::must_cast_slice(cells));
        let span = |i: usize| u32::from(max[i].saturating_sub(min[i])) + 1;
        let spans = [span(0), span(1), span(2)];
        let gains_q16 = spans.map(|span| (u32::from(bins) << 16).div_ceil(span.max(1)));
        Self {
            offsets_q16: each!([0, 1, 2], |i| (u32::from(min[i]) * gains_q16[i]).wrapping_neg()),
            bin_sizes: spans.map(|span| span.div_ceil(4) as i16),
            gains_q16,
        }
    }

    fn step(&self, cell: &Lab, channel: usize) -> usize {
        let scaled_q16 = u32::from(cell.0[channel]) * self.gains_q16[channel];
        (scaled_q16.wrapping_add(self.offsets_q16[channel]) >> 16) as usize
    }

    pub(super) fn bin(&self, cell: &Lab) -> usize {
        (self.step(cell, 0) << 8) + (self.step(cell, 1) << 4) + self.step(cell, 2)
    }

    /// The same, for a third of the work, given the index's low byte.
    pub(super) fn bin_with_low_byte(&self, cell: &Lab, low_byte: u8) -> usize {
        (self.step(cell, 0) % 16) << 8 | usize::from(low_byte)
    }

    /// A bin's coordinates in colour space, and then its index.
    pub(super) fn position(&self, bin: usize) -> Quad {
        let along = |i: usize| (bin as i16 >> (8 - 4 * i) & 15) * self.bin_sizes[i];
        Quad([along(0), along(1), along(2), bin as i16])
    }
}
