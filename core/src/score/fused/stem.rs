//! The first layer: from the view to the finest level of the U-net.

use super::color_cues::ColorCues;
use super::descriptor::Descriptor;
use super::view::View;
use crate::invariant::DebugUnwrap;
use crate::math::div_round;
use crate::nn::{ALL_COLUMNS, Network, PatchConv, Tensor};
use crate::{Error, kernel};

pub(super) const fn scratch_bytes(descriptor: &Descriptor) -> usize {
    let channels = descriptor.architecture.finest_channels();
    PatchConv::bytes(descriptor.stem_shape(), channels, descriptor.view())
}

/// Fills `finest`. If the network reads `cues`, they come with each cell's palette index.
pub(super) fn run_stem(
    network: &mut Network<'_>,
    descriptor: &Descriptor,
    view: &View<'_>,
    cues: Option<(&ColorCues, &[u8])>,
    scratch: &mut [u8],
    finest: &mut Tensor<'_>,
) -> Result<(), Error> {
    let (shape, scratch) = (descriptor.stem_shape(), &mut &mut *scratch);
    let matrix = network.layers.read_dense(shape.input_count(), finest.channels)?.with_relu();
    let columns = ALL_COLUMNS.get(..finest.width).debug_unwrap();
    let mut conv = PatchConv::new(matrix, shape, view.size, network.transposed, scratch)?;
    let mut dense = kernel::Dense::with_workspace(conv.matrix, scratch);
    let (width, rgb_len) = (view.size.dimensions().0, 3 * shape.kernel_size * shape.kernel_size);
    for y in 0..finest.height {
        while let Some((input_y, row)) = conv.next_input_row(y) {
            let codes: &mut [u8] = bytemuck::must_cast_slice_mut(row);
            view.read_row(input_y, codes.as_chunks_mut().0);
            kernel::quantize_codes(codes);
        }
        let patches = conv.gather_patches(y, columns);
        let mut write_extra_input = |offset: usize, x: usize, value: i8| {
            let input = patches.get_mut(x * shape.input_count() + rgb_len + offset);
            input.map(|input| *input = value).debug_unwrap();
        };
        if let Some((cues, indices)) = cues {
            for x in 0..finest.width {
                let block = indices.get(shape.stride * (y * width + x)..).debug_unwrap();
                let [contrast, border] = cues.average_block(block, width, shape.stride);
                write_extra_input(0, x, contrast);
                write_extra_input(1, x, border);
            }
        }
        if descriptor.has_position() {
            // It is the last input, and symmetric about the middle column.
            for x in 0..finest.width / 2 {
                kernel::prevent_unroll();
                let position = squared_radius_q6([x, y], [finest.width, finest.height]);
                write_extra_input(shape.extra_inputs - 1, x, position);
                write_extra_input(shape.extra_inputs - 1, finest.width - 1 - x, position);
            }
        }
        conv.accumulate(&mut dense, finest.width, finest.row_mut(y));
    }
    Ok(())
}

/// 2(u² + v²), with u and v from −½ to ½: 0 at the centre and 1 in a corner.
fn squared_radius_q6([x, y]: [usize; 2], [width, height]: [usize; 2]) -> i8 {
    let [u, v] = [(2 * x + 1).abs_diff(width) * height, (2 * y + 1).abs_diff(height) * width];
    div_round(32 * (u * u + v * v) as u32, (width * height).pow(2) as u32) as i8
}
