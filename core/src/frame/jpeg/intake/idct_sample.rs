//! For cells about the size of a block, or smaller. A cell is the inverse DCT (IDCT) of the lowest
//! frequencies, evaluated at its centre. Each is attenuated as a box filter of the cell's size would.

use bytemuck::{Pod, Zeroable};

use super::block_row::{Axis, BlockRow, ComponentMapping, MAX_COEFFICIENTS, OutputGrid};
use crate::geometry::Size;
use crate::invariant::DebugUnwrap;
use crate::kernel;
use crate::kernel::dct::{BLOCK_Q16, SampledRow, ZIGZAG, evaluate_basis_q6, write_samples};

/// A cell is output at its centre.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    /// The rows of cells whose centres are in the blocks.
    row_count: u32,
    /// From the top of the blocks to the first of those centres.
    y_q16: u32,
}

/// A box filter's response is sinc(r), where r is the number of periods that the cell spans. This
/// approximates it by 1 − r².
fn box_response_q8(axis: Axis, frequency: u8) -> u32 {
    let r_q8 = (u32::from(frequency) * (axis.step_q16 >> 9)).min(256);
    256 - r_q8 * r_q8 / 256
}

pub(super) fn set_gains(mapping: &mut ComponentMapping, quantizers: &[u16]) {
    let ComponentMapping { columns, rows, gains_q6, .. } = mapping;
    kernel::zip_apply(
        gains_q6,
        quantizers.iter().zip(&ZIGZAG),
        |gain_q6, (&quantizer, &(u, v))| {
            let response_q16 = box_response_q8(*columns, u) * box_response_q8(*rows, v);
            // A coefficient is within ±1024, so a larger quantizer leaves almost only zeros.
            *gain_q6 = ((u32::from(quantizer.min(1023)) * response_q16) >> 10) as u16;
        },
    );
}

pub(super) fn begin_row(row: &mut BlockRow, mapping: &ComponentMapping, top_q16: u32, grid: Size) {
    let first_center_q16 = |axis: Axis| axis.origin_q16 + axis.step_q16 / 2;
    let (center_q16, step_q16) = (first_center_q16(mapping.rows), mapping.rows.step_q16.max(1));
    let count_rows_above =
        |y_q16: u32| y_q16.saturating_sub(center_q16).div_ceil(step_q16).min(grid.height.into());
    let first_row = count_rows_above(top_q16);
    let row_count = count_rows_above(top_q16 + BLOCK_Q16) - first_row;
    let y_q16 = (center_q16 + first_row * step_q16).saturating_sub(top_q16);
    *row.state() = State { row_count, y_q16 };
    (row.first_row, row.column) = (first_row as u16, 0);
    row.next_x_q16 = first_center_q16(mapping.columns);
}

/// Writes the cells whose centres are in the next blocks of `N` components, from `row`'s on. Each
/// block has `COEFFICIENTS` coefficients, of `FREQUENCIES` frequencies along each axis.
pub(super) fn write_blocks<const COEFFICIENTS: usize, const FREQUENCIES: usize, const N: usize>(
    coefficients: [&[i16]; N],
    row: &mut BlockRow,
    mappings: [&ComponentMapping; N],
    output: &mut OutputGrid<'_>,
) {
    let (state, width) = (*row.state::<State>(), usize::from(output.size.width));
    let step_q16 = mappings[0].columns.step_q16.max(1);
    let end_q16 = (coefficients[0].len() / COEFFICIENTS) as u32 * BLOCK_Q16;
    let column_count = end_q16.saturating_sub(row.next_x_q16).div_ceil(step_q16);
    let first = usize::from(row.column);
    // The grid ends before the blocks do if there is a window, or if the frame ends within a block.
    let end = width.min(first + column_count as usize);
    let blocks = coefficients.map(|coefficients| coefficients.as_chunks::<COEFFICIENTS>().0);
    for index in 0..state.row_count {
        let offset = (usize::from(row.first_row) + index as usize) * width;
        let cells = output.cells.get_mut(offset + first..offset + end).debug_unwrap();
        let y_q16 = state.y_q16 + index * mappings[0].rows.step_q16;
        let weights = mappings.map(|mapping| compute_weights(mapping, y_q16));
        let line = SampledRow { blocks, weights, x_q16: row.next_x_q16, step_q16 };
        write_samples::<COEFFICIENTS, FREQUENCIES, N>(&line, cells, row.component.into());
    }
    (row.column, row.next_x_q16) = (end as u16, row.next_x_q16 + column_count * step_q16 - end_q16);
}

/// The [`SampledRow::weights`] of the line at `y_q16`.
fn compute_weights<const COEFFICIENTS: usize>(
    mapping: &ComponentMapping,
    y_q16: u32,
) -> [i32; COEFFICIENTS] {
    core::array::from_fn(|index| {
        let (u, v) = ZIGZAG[index % MAX_COEFFICIENTS];
        let gain_q6 = i32::from(mapping.gains_q6[index % MAX_COEFFICIENTS]);
        let weight_q12 = gain_q6 * evaluate_basis_q6(v.into(), y_q16);
        if u == 0 { weight_q12 << 6 } else { weight_q12 }
    })
}
