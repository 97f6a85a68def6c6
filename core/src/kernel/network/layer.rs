//! What the network's kernels work on. Sizes are values, not types, so that one copy of the code
//! serves every layer.

use bytemuck::{Pod, Zeroable};

/// The parameters that requantize an output's dot product to 8 bits. Both are little-endian `i32`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Requantization {
    multiplier_q16: [u8; 4],
    offset_q16: [u8; 4],
}

impl Requantization {
    #[inline(always)]
    pub(super) fn parts(self) -> (i32, i32) {
        (i32::from_le_bytes(self.multiplier_q16), i32::from_le_bytes(self.offset_q16))
    }
}

/// A dense (1×1 convolution) layer, as the weights file stores it.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'w> {
    /// A multiple of 16, up to [`MAX_INPUTS`].
    pub(crate) inputs: usize,
    /// One for each output, of which there are 1, 4, or a multiple of 16.
    pub(crate) requantization: &'w [Requantization],
    /// A row of `inputs` weights for each output.
    pub(crate) rows: &'w [i8],
    /// Whether negative outputs become zero.
    pub(crate) has_relu: bool,
}

pub(super) const MAX_INPUTS: usize = 96;

impl Matrix<'_> {
    /// The same layer, followed by ReLU.
    pub(crate) fn with_relu(self) -> Self {
        Self { has_relu: true, ..self }
    }

    /// The minimum value of an output.
    #[inline(always)]
    pub(super) fn min_output(&self) -> i8 {
        if self.has_relu { 0 } else { i8::MIN }
    }

    /// Gives `visit` the inputs and the outputs of each four cells. Assembly relies on what is
    /// checked here: both have their full length, which is not zero, and so have the rows.
    #[inline(always)]
    pub(super) fn for_each_four(
        &self,
        mut inputs: &[Batch],
        mut outputs: &mut [i8],
        mut visit: impl FnMut(&[Batch], &mut [i8]),
    ) {
        let (batches, count) = (self.inputs / 8, self.requantization.len());
        if self.inputs > MAX_INPUTS || self.rows.len() != 8 * batches * count {
            return;
        }
        while let (Some(four @ [_, ..]), Some(outputs @ [_, ..])) =
            (inputs.split_off(..batches), outputs.split_off_mut(..4 * count))
        {
            crate::kernel::prevent_unroll();
            visit(four, outputs);
        }
    }
}

/// Eight inputs of each of four neighbouring cells, which share the loading of weights. The
/// cells' next eight inputs follow, and after their last come the next four cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
pub(crate) struct Batch(pub(super) [[i16; 8]; 4]);

impl Batch {
    /// The inputs in one.
    pub(crate) const LEN: usize = 32;
}

/// A 3×3 filter for each channel, in 64ths: nine runs of a weight for each. A filter's magnitudes
/// total at most 255, so its sum fits 16 bits.
pub(crate) type Filters<'w> = &'w [i8];

/// Brings a filter's sum back from 64ths.
pub(super) const FILTER_SHIFT: u32 = 6;

/// Starts a sum in the kernels that slide a filter along a row, a column at a time.
///
/// They keep two sums in a word. The high half is that of the cell before the column, which the
/// right taps complete. The low half is that of the column's own cell, which gets the middle taps
/// from the same multiplications. Then the low half moves up, and the left taps start a new one.
///
/// Bit 15 keeps the low half from borrowing, and bit 31 cancels it after the move. The rest rounds.
#[cfg(any(scalar, test))]
pub(super) const SLIDE_BIAS: i32 = i32::MIN + (1 << 15) + (1 << (FILTER_SHIFT - 1));

/// One row's worth of filtering. Assembly relies on the lengths that [`new`](Self::new) checks.
#[derive(Clone, Copy)]
pub(super) struct DepthwiseRow<'a> {
    pub(super) filters: Filters<'a>,
    pub(super) rows: [&'a [i8]; 3],
    /// A multiple of 16, up to [`MAX_INPUTS`].
    pub(super) channels: usize,
    /// 1 or 2.
    pub(super) stride: usize,
}

impl<'a> DepthwiseRow<'a> {
    /// Also cuts `outputs` to those of the cells that the stride keeps: some multiple of four.
    #[inline(always)]
    pub(super) fn new<'o>(
        filters: Filters<'a>,
        rows: [&'a [i8]; 3],
        downsample: bool,
        outputs: &'o mut [Batch],
    ) -> Option<(Self, &'o mut [Batch])> {
        let (channels, stride) = (filters.len() / (9 * 16) * 16, 1 + usize::from(downsample));
        let len = rows[0].len().min(rows[1].len()).min(rows[2].len());
        let fours = len.checked_sub(2 * channels)?.checked_div(4 * stride * channels)?;
        let outputs = outputs.get_mut(..fours * channels / 8)?;
        (channels <= MAX_INPUTS && !outputs.is_empty())
            .then_some((Self { filters, rows, channels, stride }, outputs))
    }
}
