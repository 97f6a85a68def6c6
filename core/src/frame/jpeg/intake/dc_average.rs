//! For cells larger than a block. A DC coefficient is its block's mean, so a cell is the
//! area-weighted mean of the DC coefficients of the blocks that it overlaps.

use bytemuck::{Pod, Zeroable};

use super::block_row::{BlockRow, ComponentMapping, OutputGrid};
use crate::geometry::Size;
use crate::invariant::DebugUnwrap;
use crate::kernel::dct::{BLOCK_Q16, LEVEL_SHIFT_Q3};

/// The `column` of the blocks left of the window, which are averaged like a cell and discarded.
const BEFORE_WINDOW: u16 = u16::MAX;

/// A cell is output at its right edge.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    /// The DC coefficients since the cell's left edge.
    sum_q8: i32,
    /// The blocks' weight in their first row of cells.
    weight_q8: u16,
    /// 1 if they reach the bottom of that row.
    completes_row: u8,
    /// Their weight in the row below it.
    next_weight_q8: u8,
}

pub(super) fn begin_row(row: &mut BlockRow, mapping: &ComponentMapping, top_q16: u32, grid: Size) {
    let step_q16 = mapping.rows.step_q16.max(1);
    let to_cells_q8 = |y_q16: u32| {
        let y_q16 = y_q16.saturating_sub(mapping.rows.origin_q16);
        let fraction_q8 = y_q16 % step_q16 / step_q16.div_ceil(256);
        (y_q16 / step_q16 * 256 + fraction_q8).min(256 * u32::from(grid.height))
    };
    let (top_q8, bottom_q8) = (to_cells_q8(top_q16), to_cells_q8(top_q16 + BLOCK_Q16));
    let boundary_q8 = (top_q8 / 256 + 1) * 256;
    *row.state() = State {
        sum_q8: 0,
        weight_q8: (bottom_q8.min(boundary_q8) - top_q8) as u16,
        completes_row: (bottom_q8 >= boundary_q8).into(),
        next_weight_q8: bottom_q8.saturating_sub(boundary_q8) as u8,
    };
    row.first_row = (top_q8 / 256) as u16;
    (row.column, row.next_x_q16) = match mapping.columns.origin_q16 {
        0 => (0, mapping.columns.step_q16),
        origin_q16 => (BEFORE_WINDOW, origin_q16),
    };
}

/// Accumulates the next blocks' `dc_coefficients`, which it overwrites.
pub(super) fn write_blocks(
    dc_coefficients: &mut [i16],
    row: &mut BlockRow,
    mapping: &ComponentMapping,
    output: &mut OutputGrid<'_>,
) {
    let (state, component) = (*row.state::<State>(), usize::from(row.component).min(2));
    let mut means = average_horizontally(dc_coefficients, row, mapping);
    if row.column == BEFORE_WINDOW {
        let [_, inside @ ..] = means else { return };
        (means, row.column) = (inside, 0);
    }
    let column = usize::from(row.column);
    row.column += means.len() as u16;
    let sums_q8 = output.sums_q8.iter_mut().skip(column).map(|sums| &mut sums[component]);
    let pairs = sums_q8.zip(means.iter().map(|&mean| mean as u16));
    if state.completes_row == 0 {
        return pairs.for_each(|(sum_q8, mean)| *sum_q8 += mean * state.weight_q8);
    }
    let first = usize::from(row.first_row) * usize::from(output.size.width) + column;
    for ((sum_q8, mean), cell) in pairs.zip(output.cells.iter_mut().skip(first)) {
        cell[component] = ((*sum_q8 + mean * state.weight_q8 + 128) >> 8) as u8;
        *sum_q8 = mean * u16::from(state.next_weight_q8);
    }
}

/// Replaces the DC coefficients in `values` with the mean of each cell that ends among their
/// blocks. No cell is narrower than a block, so the means fit. A corrupt frame's sums may wrap.
fn average_horizontally<'a>(
    values: &'a mut [i16],
    row: &mut BlockRow,
    mapping: &ComponentMapping,
) -> &'a [i16] {
    let (step_q16, quantizer) = (mapping.columns.step_q16, i32::from(mapping.gains_q6[0] >> 6));
    let (mut sum_q8, mut next_x_q16) = (row.state::<State>().sum_q8, row.next_x_q16 as i32);
    let mut cell_count = 0;
    for index in 0..values.len() {
        let dc = i32::from(values[index]);
        (sum_q8, next_x_q16) = (sum_q8.wrapping_add(dc << 8), next_x_q16 - BLOCK_Q16 as i32);
        if next_x_q16 <= 0 {
            let carry_q8 = dc * (-next_x_q16 >> 8);
            let dequantized_q8 = sum_q8.wrapping_sub(carry_q8).wrapping_mul(quantizer);
            let mean_q3 = dequantized_q8 / (step_q16 >> 8).max(1) as i32;
            if let Some(mean) = values.get_mut(cell_count) {
                *mean = (mean_q3.wrapping_add(LEVEL_SHIFT_Q3) >> 3).clamp(0, 255) as i16;
            }
            (sum_q8, next_x_q16) = (carry_q8, next_x_q16 + step_q16 as i32);
            cell_count += 1;
        }
    }
    (row.state::<State>().sum_q8, row.next_x_q16) = (sum_q8, next_x_q16 as u32);
    values.get(..cell_count).debug_unwrap()
}
