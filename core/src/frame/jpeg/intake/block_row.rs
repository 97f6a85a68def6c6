//! The positions of a component's blocks relative to the grid's cells.

use bytemuck::{Pod, Zeroable};

use crate::geometry::Size;

/// The most frequencies that are used along one axis of a block.
pub(super) const MAX_FREQUENCIES: usize = 6;
/// The coefficients whose two frequencies add up to less than [`MAX_FREQUENCIES`].
pub(super) const MAX_COEFFICIENTS: usize = MAX_FREQUENCIES * (MAX_FREQUENCIES + 1) / 2;

/// The grid. Until the frame ends its cells hold the JPEG's own components.
pub(super) struct OutputGrid<'a> {
    pub(super) size: Size,
    pub(super) cells: &'a mut [[u8; 3]],
    /// The row of cells that `dc_average` is accumulating.
    pub(super) sums_q8: &'a mut [[u16; 3]],
}

/// The mapping from one component to the grid.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ComponentMapping {
    pub(super) columns: Axis,
    pub(super) rows: Axis,
    /// Each used coefficient's quantizer, times the frequency response of a cell.
    pub(super) gains_q6: [u16; MAX_COEFFICIENTS],
    /// The columns and rows of its blocks in an MCU.
    pub(super) sampling_factors: [u8; 2],
}

/// The cells along one axis of a component, in units of blocks.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Axis {
    pub(super) origin_q16: u32,
    pub(super) step_q16: u32,
}

impl Axis {
    /// Divides `length` pixels from `start` into cells. A sample spans `subsampling` pixels.
    pub(super) fn new(start: u16, length: u16, cell_count: u16, subsampling: u16) -> Self {
        let to_blocks_q16 = |pixels: u16| (u32::from(pixels) << 13) / u32::from(subsampling.max(1));
        let step_q16 = to_blocks_q16(length) / u32::from(cell_count.max(1));
        Self { origin_q16: to_blocks_q16(start), step_q16 }
    }
}

/// One row of one component's blocks, which arrive from left to right.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BlockRow {
    pub(super) component: u8,
    /// Its index among the component's rows of blocks in an MCU.
    pub(super) row_in_mcu: u8,
    /// The coefficients used of each block: 1 selects `dc_average`, and more `idct_sample`.
    pub(super) block_coefficients: u8,
    /// The coefficients used of all its blocks in an MCU.
    pub(super) mcu_coefficients: u8,
    /// From the batch's left edge to the position at which the next cell is output.
    pub(super) next_x_q16: u32,
    /// That cell's column.
    pub(super) column: u16,
    /// The first row of cells that the blocks overlap.
    pub(super) first_row: u16,
    /// The private state of `dc_average` or `idct_sample`.
    state: [u32; 2],
}

impl BlockRow {
    pub(super) fn state<T: Pod>(&mut self) -> &mut T {
        bytemuck::must_cast_mut(&mut self.state)
    }
}
