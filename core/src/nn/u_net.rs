//! The U-net and its head. `training/salient_training/network.py` has the same layers.

use super::Network;
use super::architecture::{Architecture, ConvShape, Level};
use super::conv::{ALL_COLUMNS, orient_kernels};
use super::tensor::{Tensor, alloc_batches, apply_dense};
use crate::invariant::DebugUnwrap;
use crate::kernel::{self, Dense, Filters, Matrix};
use crate::math::div_round;
use crate::memory::{alloc_slice, alloc_zeroed, bytes_for, const_max, copy_prefix};
use crate::{Error, Size};

impl Architecture {
    /// The scratch for [`Network::run_u_net`] and [`Network::run_head`]: the levels below
    /// `finest`, and what any one layer needs, which is two widened rows and its filters.
    pub(crate) const fn scratch_bytes(&self, finest: Size) -> usize {
        let (mut tensor_bytes, mut max_row_len, mut max_channels) = (0, 0, 0);
        let (levels, mut size, mut depth) = (self.levels(), finest, 0);
        while depth < levels.len() {
            let channels = levels[depth].channels as usize;
            tensor_bytes += if depth > 0 { Tensor::bytes(channels, size) } else { 0 };
            max_row_len = const_max([max_row_len, channels * size.width as usize]);
            max_channels = const_max([max_channels, channels]);
            (size, depth) = (downsampled(size), depth + 1);
        }
        tensor_bytes + 2 * bytes_for::<i16>(max_row_len) + bytes_for::<i8>(9 * max_channels)
    }
}

const fn downsampled(size: Size) -> Size {
    Size::new(size.width / 2, size.height.div_ceil(2))
}

/// The tensor of the level at `depth`. Advances `scratch` past it and those of the finer levels.
#[inline(never)]
fn get_tensor<'t, 's: 't>(
    levels: &[Level],
    depth: usize,
    finest: &'t mut Tensor<'_>,
    scratch: &mut &'s mut [u8],
) -> Result<Tensor<'t>, Error> {
    let mut tensor = finest.reborrow();
    for level in levels.get(1..depth + 1).debug_unwrap() {
        kernel::prevent_unroll();
        tensor = Tensor::from_memory(scratch, level.channels.into(), downsampled(tensor.size()))?;
    }
    Ok(tensor)
}

impl<'w> Network<'w> {
    /// Runs the encoder and the decoder, in place on `finest`, whose size `architecture` must
    /// support. Returns the logit of the whole input, with 4 fractional bits.
    pub(crate) fn run_u_net(
        &mut self,
        architecture: &Architecture,
        finest: &mut Tensor<'_>,
        scratch: &mut [u8],
    ) -> Result<i8, Error> {
        // Every level is encoded from the finest, and then decoded from the coarsest. The tensors
        // form a stack in `scratch`, so a level's layers have the memory of the coarser ones.
        let (levels, mut global_logit_q4) = (architecture.levels(), 0);
        for (depth, level) in levels.iter().enumerate() {
            let mut scratch = &mut *scratch;
            let mut tensor = get_tensor(levels, depth, finest, &mut scratch)?;
            self.run_residual_blocks(level.encoder_blocks, &mut tensor, scratch)?;
            if let Some(next) = levels.get(depth + 1) {
                let size = downsampled(tensor.size());
                let mut coarse = Tensor::new(&mut scratch, next.channels.into(), size)?;
                self.downsample(&tensor, &mut coarse, scratch)?;
            } else {
                global_logit_q4 = self.add_global_context(&mut tensor, scratch)?;
            }
        }
        for (depth, level) in levels.iter().enumerate().rev() {
            let mut scratch = &mut *scratch;
            let mut tensor = get_tensor(levels, depth, finest, &mut scratch)?;
            if let Some(next) = levels.get(depth + 1) {
                let (mut scratch, size) = (&mut *scratch, downsampled(tensor.size()));
                let mut coarse = Tensor::from_memory(&mut scratch, next.channels.into(), size)?;
                self.upsample(&mut coarse, &mut tensor, scratch)?;
            }
            self.run_residual_blocks(level.decoder_blocks, &mut tensor, scratch)?;
        }
        Ok(global_logit_q4)
    }

    /// Runs a dense layer with 1 or 4 outputs per cell of `finest`, and fills `logits` row by row.
    /// Four outputs are a 2×2 block (depth to space), so `logits` has twice the width and height.
    pub(crate) fn run_head(
        &mut self,
        output_count: usize,
        finest: &mut Tensor<'_>,
        mut scratch: &mut [u8],
        logits: &mut [i8],
    ) -> Result<(), Error> {
        let matrix = self.layers.read_dense(finest.channels, output_count)?;
        let len = output_count * finest.width;
        let batches = alloc_batches(&mut scratch, finest.row_len())?;
        let outputs = alloc_slice(&mut scratch, len)?;
        let transposed = self.transposed;
        let mut layer = Dense::with_workspace(matrix, &mut self.select_workspace(scratch));
        for (y, rows) in logits.chunks_exact_mut(len.max(1)).enumerate() {
            apply_dense(&mut layer, finest.row_mut(y), batches, outputs);
            if output_count == 1 {
                copy_prefix(outputs, rows);
            } else {
                kernel::swap_blocks(outputs.as_chunks_mut().0, transposed, &ALL_COLUMNS, rows);
            }
        }
        Ok(())
    }

    /// Reads the next depthwise-separable block: its filters and its pointwise layer.
    fn read_block<'s>(
        &mut self,
        channels: usize,
        outputs: usize,
        scratch: &mut &'s mut [u8],
    ) -> Result<(Filters<'s>, Matrix<'w>), Error>
    where
        'w: 's,
    {
        let filters = self.layers.read_depthwise(channels)?;
        let shape = ConvShape { kernel_size: 3, stride: 1, channels, extra_inputs: 0 };
        let filters = orient_kernels(filters, filters.len(), shape, self.transposed, scratch)?;
        Ok((filters, self.layers.read_dense(channels, outputs)?.with_relu()))
    }

    /// Runs a block with a stride of 2.
    fn downsample(
        &mut self,
        fine: &Tensor<'_>,
        coarse: &mut Tensor<'_>,
        scratch: &mut [u8],
    ) -> Result<(), Error> {
        let scratch = &mut &mut *scratch;
        let (filters, matrix) = self.read_block(fine.channels, coarse.channels, scratch)?;
        let filtered = alloc_batches(scratch, fine.row_len() / 2)?;
        let mut layer = Dense::with_workspace(matrix, &mut self.select_workspace(scratch));
        for y in 0..coarse.height {
            fine.convolve_row(filters, 2 * y, true, filtered);
            layer.multiply(filtered, coarse.row_mut(y));
        }
        Ok(())
    }

    /// Runs `count` blocks in place: a row is updated once the row below has been filtered.
    fn run_residual_blocks(
        &mut self,
        count: u8,
        tensor: &mut Tensor<'_>,
        scratch: &mut [u8],
    ) -> Result<(), Error> {
        for _ in 0..count {
            let scratch = &mut &mut *scratch;
            let (filters, matrix) = self.read_block(tensor.channels, tensor.channels, scratch)?;
            let mut row = alloc_batches(scratch, tensor.row_len())?;
            let mut next_row = alloc_batches(scratch, tensor.row_len())?;
            let mut layer = Dense::with_workspace(matrix, &mut self.select_workspace(scratch));
            tensor.convolve_row(filters, 0, false, row);
            for y in 0..tensor.height {
                if y + 1 < tensor.height {
                    tensor.convolve_row(filters, y + 1, false, next_row);
                }
                layer.multiply(row, tensor.row_mut(y));
                (row, next_row) = (next_row, row);
            }
        }
        Ok(())
    }

    /// Applies a dense layer to the global average pool of `tensor`, and adds the result to every
    /// cell. Returns the global logit, which a second dense layer computes from that result.
    fn add_global_context(
        &mut self,
        tensor: &mut Tensor<'_>,
        mut scratch: &mut [u8],
    ) -> Result<i8, Error> {
        let (channels, cell_count) = (tensor.channels, (tensor.width * tensor.height) as u32);
        // The kernels process four cells at a time: three of these stay zero.
        let batches = alloc_batches(&mut scratch, 4 * channels)?;
        let context = alloc_zeroed::<i8>(&mut scratch, 4 * channels)?;
        for (channel, mean) in context.iter_mut().enumerate().take(channels) {
            *mean = div_round(tensor.sum_channel(channel), cell_count) as i8;
        }
        kernel::widen(context, channels, batches);
        context.fill(0);
        let matrix = self.layers.read_dense(channels, channels)?.with_relu();
        Dense::with_workspace(matrix, &mut self.select_workspace(scratch))
            .multiply(batches, context);
        for y in 0..tensor.height {
            tensor.broadcast_add(context.get(..channels).debug_unwrap(), tensor.width, y);
        }
        let (mut layer, mut logits_q4) = (Dense::new(self.layers.read_dense(channels, 1)?), [0; 4]);
        apply_dense(&mut layer, context, batches, &mut logits_q4);
        Ok(logits_q4[0])
    }

    /// Projects `coarse` to `fine`'s channels, and adds it with nearest-neighbour upsampling.
    fn upsample(
        &mut self,
        coarse: &mut Tensor<'_>,
        fine: &mut Tensor<'_>,
        mut scratch: &mut [u8],
    ) -> Result<(), Error> {
        let matrix = self.layers.read_dense(coarse.channels, fine.channels)?;
        let batches = alloc_batches(&mut scratch, coarse.row_len())?;
        let projected = alloc_slice(&mut scratch, fine.row_len() / 2)?;
        let mut layer = Dense::with_workspace(matrix, &mut self.select_workspace(scratch));
        for y in 0..fine.height {
            if y % 2 == 0 {
                apply_dense(&mut layer, coarse.row_mut(y / 2), batches, projected);
            }
            fine.broadcast_add(projected, 2, y);
        }
        Ok(())
    }
}
