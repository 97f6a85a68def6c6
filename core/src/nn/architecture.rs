//! The shapes of a network's layers, and which of them the kernels support.

use bytemuck::{Pod, Zeroable};

use crate::Size;

const MAX_LEVELS: usize = 5;

/// Whether the kernels support a hidden layer with this many channels.
pub(crate) const fn is_supported_channel_count(channels: u8) -> bool {
    matches!(channels, 16 | 32 | 64 | 96)
}

/// The input geometry of a convolution with a square kernel.
#[derive(Clone, Copy)]
pub(crate) struct ConvShape {
    pub(crate) kernel_size: usize,
    pub(crate) stride: usize,
    /// Input channels per cell.
    pub(crate) channels: usize,
    /// Inputs per output cell that follow the patch's, which the caller writes.
    pub(crate) extra_inputs: usize,
}

impl ConvShape {
    /// Zero padding above and left of the input, in cells: 0 or 1.
    pub(crate) const fn padding(self) -> usize {
        (self.kernel_size > self.stride) as usize
    }

    /// Inputs per output cell, zero-padded to a multiple of 16.
    pub(crate) const fn input_count(self) -> usize {
        (self.kernel_size * self.kernel_size * self.channels + self.extra_inputs).div_ceil(16) * 16
    }

    /// Whether [`PatchConv`](super::PatchConv) and the kernels can run it.
    pub(crate) const fn is_supported(self) -> bool {
        matches!(self.stride, 2 | 4)
            && self.stride <= self.kernel_size
            && self.kernel_size <= self.stride + 2
            && self.kernel_size * self.channels <= 16
            && matches!(self.input_count(), 16 | 32 | 48 | 64 | 96)
    }
}

/// One resolution of the U-net.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Level {
    pub(super) channels: u8,
    pub(super) encoder_blocks: u8,
    pub(super) decoder_blocks: u8,
}

/// A U-net's levels from the finest, as a weights file stores them. Unused ones have 0 channels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Architecture([Level; MAX_LEVELS]);

impl Architecture {
    /// From each level's channels, encoder blocks and decoder blocks.
    pub(crate) const fn new(levels: [[u8; 3]; MAX_LEVELS]) -> Self {
        bytemuck::must_cast(levels)
    }

    pub(super) const fn levels(&self) -> &[Level] {
        let mut count = 0;
        while count < MAX_LEVELS && self.0[count].channels > 0 {
            count += 1;
        }
        self.0.split_at(count).0
    }

    /// The channels of the finest level: the stem's outputs and the head's inputs.
    pub(crate) const fn finest_channels(&self) -> usize {
        self.0[0].channels as usize
    }

    /// The ratio of the finest level's width to the coarsest level's.
    pub(crate) const fn downsampling_factor(&self) -> usize {
        1 << self.levels().len().saturating_sub(1)
    }

    /// Whether the kernels can run it on a finest level of this size. They process four cells at
    /// a time, so every level's width must be a multiple of 4. Any height will do.
    pub(crate) fn is_supported(&self, finest: Size) -> bool {
        let levels = self.levels();
        !levels.is_empty()
            && levels.iter().all(|level| is_supported_channel_count(level.channels))
            && usize::from(finest.width).is_multiple_of(4 * self.downsampling_factor())
    }
}
