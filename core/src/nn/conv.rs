//! A strided convolution over a streamed input, by im2col. It keeps only the rows that one row of
//! outputs reads, in a ring buffer.

use super::architecture::ConvShape;
use super::tensor::{accumulate_dense, alloc_batches};
use crate::geometry::MAX_GRID;
use crate::invariant::DebugUnwrap;
use crate::kernel::{self, Batch, Dense, Matrix};
use crate::memory::{alloc_slice, alloc_zeroed, bytes_for, copy_prefix};
use crate::{Error, Size};

/// 0, 1, 2 and so on: every output column of the widest input, at a stride of 2.
pub(crate) static ALL_COLUMNS: [u8; MAX_GRID as usize / 2] = {
    let (mut columns, mut x) = ([0; _], 0);
    while x < columns.len() {
        columns[x] = x as u8;
        x += 1;
    }
    columns
};

/// For each output row `y` in order: fill every row that [`next_input_row`](Self::next_input_row)
/// returns, then [`gather_patches`](Self::gather_patches), then [`accumulate`](Self::accumulate).
pub(crate) struct PatchConv<'a> {
    /// The weights, transposed if the input is.
    pub(crate) matrix: Matrix<'a>,
    shape: ConvShape,
    input_size: Size,
    /// `kernel_size` input rows, each with a cell of zeros at both ends.
    ring: &'a mut [i8],
    padded_row_len: usize,
    /// The rows that have entered the ring, including the top padding.
    buffered_row_count: usize,
    /// Each patch's inputs. Those that pad it to a multiple of 16 stay zero.
    patches: &'a mut [i8],
    batches: &'a mut [Batch],
}

impl<'a> PatchConv<'a> {
    pub(crate) const fn bytes(shape: ConvShape, outputs: usize, input_size: Size) -> usize {
        let (padded_row_len, patches_len) = Self::buffer_lengths(shape, input_size);
        bytes_for::<i8>(shape.input_count() * outputs)
            + bytes_for::<i8>(shape.kernel_size * padded_row_len)
            + bytes_for::<i8>(patches_len)
            + bytes_for::<i16>(patches_len)
    }

    /// The values in a padded input row, and in a row of patches. The stride is 2 or 4.
    const fn buffer_lengths(shape: ConvShape, input_size: Size) -> (usize, usize) {
        let width = input_size.width as usize;
        (shape.channels * (width + 2), shape.input_count() * (width >> (shape.stride / 2 % 4)))
    }

    pub(crate) fn new(
        matrix: Matrix<'a>,
        shape: ConvShape,
        input_size: Size,
        transposed: bool,
        memory: &mut &'a mut [u8],
    ) -> Result<Self, Error> {
        let (padded_row_len, patches_len) = Self::buffer_lengths(shape, input_size);
        let rows = orient_kernels(matrix.rows, matrix.inputs, shape, transposed, memory)?;
        Ok(Self {
            matrix: Matrix { rows, ..matrix },
            shape,
            input_size,
            ring: alloc_zeroed(memory, shape.kernel_size * padded_row_len)?,
            padded_row_len,
            buffered_row_count: shape.padding(),
            patches: alloc_zeroed(memory, patches_len)?,
            batches: alloc_batches(memory, patches_len)?,
        })
    }

    /// The index and the buffer of the next input row that output row `y` needs, for the caller
    /// to fill. Returns `None` once it has them all.
    pub(crate) fn next_input_row(&mut self, y: usize) -> Option<(usize, &mut [i8])> {
        while self.buffered_row_count < y * self.shape.stride + self.shape.kernel_size {
            let input_y = self.buffered_row_count - self.shape.padding();
            self.buffered_row_count += 1;
            if input_y < self.input_size.height.into() {
                return Some((input_y, self.row_mut(input_y)));
            }
            self.row_mut(input_y).fill(0);
        }
        None
    }

    /// Input row `y`, which must be in the ring.
    fn row_mut(&mut self, y: usize) -> &mut [i8] {
        let ConvShape { kernel_size, channels, .. } = self.shape;
        let start = (y + self.shape.padding()) % kernel_size.max(1) * self.padded_row_len;
        self.ring.get_mut(start + channels..start + self.padded_row_len - channels).debug_unwrap()
    }

    /// Gathers the patches of the given `columns` of output row `y`. Returns them, so that the
    /// caller can write each one's extra inputs.
    pub(crate) fn gather_patches(&mut self, y: usize, columns: &[u8]) -> &mut [i8] {
        let ConvShape { kernel_size, stride, channels, .. } = self.shape;
        let (left, patch_len) = ((1 - self.shape.padding()) * channels, self.matrix.inputs);
        let (run_len, strides) = (kernel_size * channels, [stride * channels, patch_len]);
        for dy in 0..kernel_size {
            let start = (y * stride + dy) % kernel_size.max(1) * self.padded_row_len + left;
            let source = self.ring.get(start..).debug_unwrap();
            let destination = self.patches.get_mut(dy * run_len..).debug_unwrap();
            kernel::gather_columns(run_len, columns, source, destination, strides);
        }
        self.patches.get_mut(..columns.len() * patch_len).debug_unwrap()
    }

    /// Applies `layer`, made from `self.matrix`, to the first `count` patches, and adds the result
    /// to `outputs`. `count` is a multiple of 4.
    pub(crate) fn accumulate(&mut self, layer: &mut Dense<'_>, count: usize, outputs: &mut [i8]) {
        let batch_count = count * self.matrix.inputs / Batch::LEN;
        let batches = self.batches.get_mut(..batch_count).debug_unwrap();
        accumulate_dense(layer, self.patches, batches, outputs);
    }
}

/// Returns `weights`, or if `transposed` a copy in which the kernel that starts each row of
/// `row_len` weights is transposed.
pub(super) fn orient_kernels<'a>(
    weights: &'a [i8],
    row_len: usize,
    ConvShape { kernel_size, channels, .. }: ConvShape,
    transposed: bool,
    scratch: &mut &'a mut [u8],
) -> Result<&'a [i8], Error> {
    if !transposed {
        return Ok(weights);
    }
    let copy = alloc_slice(scratch, weights.len())?;
    copy_prefix(weights, copy);
    for row_start in (0..weights.len()).step_by(row_len.max(1)) {
        for tap in 0..kernel_size * kernel_size {
            kernel::prevent_unroll();
            let transposed_tap = tap % kernel_size.max(1) * kernel_size + tap / kernel_size.max(1);
            let [source, destination] = [tap, transposed_tap].map(|tap| row_start + tap * channels);
            copy_prefix(
                weights.get(source..source + channels).debug_unwrap(),
                copy.get_mut(destination..).debug_unwrap(),
            );
        }
    }
    Ok(copy)
}
