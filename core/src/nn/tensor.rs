//! A feature map, and dense layers over its rows.

use crate::invariant::DebugUnwrap;
use crate::kernel::{self, Batch, Dense, Filters};
use crate::memory::{alloc_slice, bytes_for};
use crate::{Error, Size};

/// Non-negative activations in HWC order, zero-padded so that filters need no edge case.
pub(crate) struct Tensor<'a> {
    /// Starts with one row of padding, which is also the padding below the last row.
    values: &'a mut [i8],
    pub(crate) channels: usize,
    pub(crate) width: usize,
    pub(crate) height: usize,
}

impl<'a> Tensor<'a> {
    pub(crate) const fn bytes(channels: usize, size: Size) -> usize {
        bytes_for::<i8>(Self::padded_len(channels, size))
    }

    const fn padded_len(channels: usize, Size { width, height }: Size) -> usize {
        channels * (width as usize + 2) * (height as usize + 1)
    }

    /// Allocates a tensor of zeros.
    pub(crate) fn new(
        memory: &mut &'a mut [u8],
        channels: usize,
        size: Size,
    ) -> Result<Self, Error> {
        let tensor = Self::from_memory(memory, channels, size)?;
        kernel::fill_zeros(bytemuck::must_cast_slice_mut(tensor.values));
        Ok(tensor)
    }

    /// The tensor that [`new`](Self::new) allocated from the same `memory`, with its values.
    #[inline(never)]
    pub(super) fn from_memory(
        memory: &mut &'a mut [u8],
        channels: usize,
        size: Size,
    ) -> Result<Self, Error> {
        let (width, height) = size.dimensions();
        let values = alloc_slice(memory, Self::padded_len(channels, size))?;
        Ok(Self { values, channels, width, height })
    }

    /// The same tensor, with a shorter lifetime.
    pub(super) fn reborrow(&mut self) -> Tensor<'_> {
        Tensor { values: self.values, ..*self }
    }

    pub(super) fn size(&self) -> Size {
        Size::new(self.width as u16, self.height as u16)
    }

    pub(super) fn row_len(&self) -> usize {
        self.channels * self.width
    }

    /// Row `y`, without its padding.
    #[inline(never)]
    pub(crate) fn row_mut(&mut self, y: usize) -> &mut [i8] {
        let (start, len) = (self.channels * ((y + 1) * (self.width + 2) + 1), self.row_len());
        self.values.get_mut(start..start + len).debug_unwrap()
    }

    /// Applies 3×3 depthwise `filters` to row `y`, with a stride of 2 if `downsample` is set.
    #[inline(never)]
    pub(super) fn convolve_row(
        &self,
        filters: Filters<'_>,
        y: usize,
        downsample: bool,
        outputs: &mut [Batch],
    ) {
        let len = self.channels * (self.width + 2);
        let stored = |row: usize| self.values.get(row * len..(row + 1) * len).debug_unwrap();
        let below = if y + 1 < self.height { y + 2 } else { 0 };
        kernel::depthwise(filters, [stored(y), stored(y + 1), stored(below)], downsample, outputs);
    }

    /// The sum of one channel over all cells.
    pub(super) fn sum_channel(&self, channel: usize) -> u32 {
        let (bytes, stored_width) = (bytemuck::must_cast_slice(self.values), self.width + 2);
        let first = stored_width * self.channels + channel;
        kernel::sum_strided(bytes, first, self.channels as isize, stored_width * self.height)
    }

    /// Adds each of `cells` to `repeats` consecutive cells of row `y`, and applies ReLU.
    pub(super) fn broadcast_add(&mut self, cells: &[i8], repeats: usize, y: usize) {
        kernel::broadcast_add_relu(cells, self.channels, repeats, self.row_mut(y));
    }
}

/// Allocates room for `len` widened inputs of a dense layer.
pub(crate) fn alloc_batches<'a>(
    memory: &mut &'a mut [u8],
    len: usize,
) -> Result<&'a mut [Batch], Error> {
    alloc_slice(memory, len / Batch::LEN)
}

/// Sets `outputs` to `layer` applied to `values`. `batches` is scratch for the widened values.
pub(super) fn apply_dense(
    layer: &mut Dense<'_>,
    values: &[i8],
    batches: &mut [Batch],
    outputs: &mut [i8],
) {
    outputs.fill(0);
    accumulate_dense(layer, values, batches, outputs);
}

/// Like [`apply_dense`], but adds to `outputs`.
pub(crate) fn accumulate_dense(
    layer: &mut Dense<'_>,
    values: &[i8],
    batches: &mut [Batch],
    outputs: &mut [i8],
) {
    kernel::widen(values, layer.inputs(), batches);
    layer.multiply(batches, outputs);
}
