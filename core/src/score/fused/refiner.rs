//! The last layers: they correct the prior from the colour model, in blocks of 2×2 cells.

use super::color_model::ColorModel;
use super::descriptor::Descriptor;
use super::prior::Prior;
use crate::Error;
use crate::invariant::DebugUnwrap;
use crate::kernel::{self, Dense};
use crate::math::sigmoid_u8;
use crate::memory::{alloc_slice, alloc_zeroed, bytes_for, copy_prefix};
use crate::nn::{Network, PatchConv, accumulate_dense, alloc_batches};
use crate::score::Trace;

pub(super) const fn scratch_bytes(descriptor: &Descriptor) -> usize {
    let (view, hidden_channels) = (descriptor.view(), descriptor.refiner_channels as usize);
    let blocks_per_row = view.width as usize / 2;
    PatchConv::bytes(descriptor.refiner_shape(), descriptor.refiner_output_count(), view)
        + bytes_for::<i8>(2 * blocks_per_row)
        + bytes_for::<u8>(blocks_per_row)
        + bytes_for::<[i8; 4]>(blocks_per_row)
        + bytes_for::<i8>(hidden_channels * blocks_per_row)
        + bytes_for::<i16>(hidden_channels * blocks_per_row)
}

/// Replaces each palette index in `cells` with that cell's probability. The layers run only on
/// blocks where the prior is uncertain.
pub(super) fn run_refiner(
    network: &mut Network<'_>,
    descriptor: &Descriptor,
    prior: &Prior<'_>,
    color_model: &ColorModel<'_>,
    scratch: &mut [u8],
    cells: &mut [u8],
    probe: &mut impl FnMut(Trace<'_>),
) -> Result<(), Error> {
    let (shape, transposed) = (descriptor.refiner_shape(), network.transposed);
    let (width, height) = descriptor.view().dimensions();
    let hidden_channels = usize::from(descriptor.refiner_channels);
    let matrix =
        network.layers.read_dense(shape.input_count(), descriptor.refiner_output_count())?;
    let (matrix, output_matrix) = if hidden_channels > 0 {
        (matrix.with_relu(), Some(network.layers.read_dense(hidden_channels, 4)?))
    } else {
        (matrix, None)
    };
    let scratch = &mut &mut *scratch;
    let columns = alloc_slice(scratch, width / 2)?;
    let blocks = alloc_zeroed::<[i8; 4]>(scratch, width / 2)?;
    let hidden = alloc_slice(scratch, hidden_channels * width / 2)?;
    let batches = alloc_batches(scratch, hidden_channels * width / 2)?;
    let upsampled = alloc_slice(scratch, width)?;
    let cells: &mut [i8] = bytemuck::must_cast_slice_mut(cells);
    let mut conv = PatchConv::new(matrix, shape, descriptor.view(), transposed, scratch)?;
    let workspace = &mut network.select_workspace(scratch);
    let mut first_layer = Dense::with_workspace(conv.matrix, workspace);
    let mut output_layer = output_matrix.map(|matrix| Dense::with_workspace(matrix, workspace));
    for y in 0..height / 2 {
        while let Some((input_y, inputs)) = conv.next_input_row(y) {
            let row = cells.get_mut(input_y * width..(input_y + 1) * width).debug_unwrap();
            let mask = prior.dilate_uncertainty(input_y, shape.padding());
            prior.upsample_row(input_y, upsampled);
            color_model.fill_row(
                input_y,
                (upsampled, bytemuck::must_cast_slice(row)),
                mask,
                inputs,
            );
            probe(Trace::RefinerInputs(inputs));
            // The row's palette indices have been read, so their bytes can hold its logits.
            copy_prefix(upsampled, row);
        }
        let rows = cells.get_mut(2 * y * width..2 * (y + 1) * width).debug_unwrap();
        // The layers add a residual to the prior.
        let uncertain = prior.list_uncertain_columns(y, columns);
        kernel::swap_blocks(blocks, transposed, uncertain, rows);
        conv.gather_patches(y, uncertain);
        let count = uncertain.len().next_multiple_of(4);
        if let Some(output_layer) = &mut output_layer {
            let hidden = hidden.get_mut(..count * hidden_channels).debug_unwrap();
            hidden.fill(0);
            conv.accumulate(&mut first_layer, count, hidden);
            let logits = blocks.get_mut(..count).debug_unwrap().as_flattened_mut();
            accumulate_dense(output_layer, hidden, batches, logits);
        } else {
            conv.accumulate(&mut first_layer, count, blocks.as_flattened_mut());
        }
        kernel::swap_blocks(blocks, transposed, uncertain, rows);
    }
    cells.iter_mut().for_each(|cell| *cell = sigmoid_u8(*cell) as i8);
    Ok(())
}
