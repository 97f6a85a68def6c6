//! Decodes a scan's blocks in stream order. An MCU (minimum coded unit) holds a few blocks of each
//! component. A batch of MCUs is decoded, and then written to the grid one block row at a time,
//! which keeps both loops short.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};

use super::block_row::{
    Axis, BlockRow, ComponentMapping, MAX_COEFFICIENTS, MAX_FREQUENCIES, OutputGrid,
};
use super::{dc_average, idct_sample};
use crate::error::{Error, JpegError};
use crate::frame::jpeg::bits::BitReader;
use crate::frame::jpeg::block::decode_ring;
use crate::frame::jpeg::header::{Component, Header, Quantizers};
use crate::frame::jpeg::huffman::get_coding;
use crate::frame::jpeg::parser::ScanDecoder;
use crate::frame::sensor::Sensor;
use crate::geometry::Size;
use crate::invariant::DebugUnwrap;
use crate::kernel;
use crate::kernel::dct::BLOCK_Q16;
use crate::kernel::huffman::{BlockRing, MAX_MCU_BLOCKS};
use crate::memory::{alloc_slice, alloc_value, bytes_for};

/// Enough for two rows of blocks from each component, or for four of luma.
const MAX_BLOCK_ROWS: usize = 6;
/// The coefficients that a batch can hold beside the sums of `dc_average`.
const MIN_BATCH_LEN: usize = 168;

/// The scan decoder whose output is a grid.
pub(super) struct GridDecoder<'a> {
    pub(super) sensor: Sensor,
    pub(super) size: Size,
    pub(super) cells: &'a mut [[u8; 3]],
    /// The batch, which holds the lowest coefficients of a few MCUs: each block row's together, and
    /// each block's in zigzag order. The sums of `dc_average` follow it, if any component uses them.
    workspace: &'a mut [i16],
    scan: &'a mut Scan,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Scan {
    dc_predictors: [i16; 4],
    block_rows: [BlockRow; MAX_BLOCK_ROWS],
    mappings: [ComponentMapping; 3],
    /// The length of the batch within the workspace.
    batch_len: u32,
    mcus_per_row: u16,
    /// The index of the next row of MCUs.
    next_mcu_row: u16,
    /// The MCUs of the current row after this batch.
    remaining_mcu_count: u16,
    /// The MCUs that any batch can hold.
    batch_capacity: u8,
    /// The MCUs that this batch will hold.
    batch_mcu_count: u8,
    /// The index in the batch of the MCU that is being decoded.
    mcu_index: u8,
    /// The index of that MCU's next block.
    slot_index: u8,
    /// The blocks in an MCU.
    slot_count: u8,
    block_row_count: u8,
}

impl<'a> GridDecoder<'a> {
    const fn workspace_len(grid: Size) -> usize {
        MIN_BATCH_LEN + 3 * grid.width as usize
    }

    pub(super) const fn memory_bytes(grid: Size) -> usize {
        bytes_for::<Scan>(1)
            + bytes_for::<i16>(Self::workspace_len(grid))
            + bytes_for::<[u8; 3]>(grid.area())
    }

    pub(super) fn new(sensor: &Sensor, memory: &mut &'a mut [u8]) -> Result<Self, Error> {
        let (size, scan) = (sensor.grid_size(), alloc_value(memory)?);
        let workspace = alloc_slice(memory, Self::workspace_len(size))?;
        let cells = alloc_slice(memory, size.area())?;
        Ok(Self { sensor: *sensor, size, cells, workspace, scan })
    }
}

impl ScanDecoder for GridDecoder<'_> {
    fn begin_scan(
        &mut self,
        header: &Header,
        quantizers: &Quantizers<'_>,
    ) -> Result<(), JpegError> {
        let (scan, window, grid) = (&mut *self.scan, self.sensor.scored(), self.size);
        bytemuck::write_zeroes(scan);
        self.workspace.fill(0);
        let (components, max_factors) = (header.components(), header.max_sampling_factors());
        let idct_counts = choose_coefficient_counts(components, window.width / 4 < grid.width);
        for (index, component) in (0..3).zip(components) {
            let sampling_factors = component.sampling_factors;
            let [x_subsampling, y_subsampling] =
                each!([0, 1], |axis| max_factors[axis] / u16::from(sampling_factors[axis]).max(1));
            let columns = Axis::new(window.x, window.width, grid.width, x_subsampling);
            let rows = Axis::new(window.y, window.height, grid.height, y_subsampling);
            let mapping = &mut scan.mappings[usize::from(index).min(2)];
            *mapping = ComponentMapping { columns, rows, sampling_factors, gains_q6: [0; _] };
            idct_sample::set_gains(mapping, quantizers.get_table(component)?);
            let is_dc_only = columns.step_q16.min(rows.step_q16) >= BLOCK_Q16;
            let count = if is_dc_only { 1 } else { idct_counts[usize::from(index > 0)] };
            scan.add_component(index, component, count)?;
        }
        [scan.mcus_per_row, _] = header.count_mcus(self.sensor.size);
        scan.lay_out_batch(self.workspace.len());
        scan.begin_batch(grid);
        Ok(())
    }

    fn restart(&mut self) {
        self.scan.dc_predictors = [0; 4];
    }

    fn decode_mcus(
        &mut self,
        bits: &mut BitReader<'_>,
        header: &Header,
        _: &Quantizers<'_>,
        max_mcu_count: u32,
    ) -> Result<u32, JpegError> {
        let (scan, mut mcu_count) = (&mut *self.scan, 0);
        let (batch, sums) =
            self.workspace.split_at_mut_checked(scan.batch_len as usize).debug_unwrap();
        let sums_q8 = bytemuck::must_cast_slice_mut(sums).as_chunks_mut().0;
        let mut output = OutputGrid { size: self.size, cells: self.cells, sums_q8 };
        while mcu_count < max_mcu_count {
            let (first, free_count) = (scan.mcu_index, scan.batch_mcu_count - scan.mcu_index);
            let end = first + (max_mcu_count - mcu_count).min(free_count.into()) as u8;
            scan.fill_batch(batch, bits, header, end)?;
            mcu_count += u32::from(scan.mcu_index - first);
            if scan.mcu_index < end {
                break;
            }
            if scan.mcu_index == scan.batch_mcu_count {
                scan.write_batch(batch, &mut output);
                scan.begin_batch(self.size);
            }
        }
        Ok(mcu_count)
    }
}

impl Scan {
    /// Appends the block rows of `component`, which uses `coefficient_count` coefficients of each
    /// block.
    fn add_component(
        &mut self,
        index: u8,
        component: &Component,
        coefficient_count: u8,
    ) -> Result<(), JpegError> {
        let [column_count, row_count] = component.sampling_factors;
        let stride = coefficient_count * column_count;
        for row_in_mcu in 0..row_count {
            let row = self.block_rows.get_mut(usize::from(self.block_row_count));
            let row = row.ok_or(JpegError::Unsupported)?;
            (row.component, row.row_in_mcu) = (index, row_in_mcu);
            (row.block_coefficients, row.mcu_coefficients) = (coefficient_count, stride);
            self.block_row_count += 1;
            self.slot_count += column_count;
            if usize::from(self.slot_count) > MAX_MCU_BLOCKS {
                return Err(JpegError::Header);
            }
        }
        Ok(())
    }

    /// Divides the workspace among the block rows, and the sums of `dc_average`.
    fn lay_out_batch(&mut self, workspace_len: usize) {
        let has_sums = self.block_rows.iter().any(|row| row.block_coefficients == 1);
        let max_len = if has_sums { MIN_BATCH_LEN } else { workspace_len } as u16;
        let mcu_coefficients: u8 = self.block_rows.iter().map(|row| row.mcu_coefficients).sum();
        let capacity =
            (max_len / u16::from(mcu_coefficients).max(1)).min(self.mcus_per_row).min(255);
        self.batch_len = u32::from(u16::from(mcu_coefficients) * capacity);
        self.batch_capacity = capacity as u8;
    }

    /// Decodes until the batch holds `end` MCUs or `input` is exhausted.
    #[inline(never)]
    fn fill_batch(
        &mut self,
        batch: &mut [i16],
        input: &mut BitReader<'_>,
        header: &Header,
        end: u8,
    ) -> Result<(), JpegError> {
        let predictors = Cell::from_mut(&mut self.dc_predictors).as_array_of_cells();
        let mut ring = BlockRing::new(batch, self.slot_index.into());
        let mut row_offset = 0;
        for row in self.block_rows.iter().take(self.block_row_count.into()) {
            kernel::prevent_unroll();
            let index = usize::from(row.component);
            let Some(component) = header.components().get(index) else { break };
            let Component { dc_table, ac_table, sampling_factors: [block_count, _], .. } =
                *component;
            let (tables, predictor) =
                (header.tables.select(dc_table, ac_table), &predictors[index % 4]);
            let Some(coding) = get_coding(tables, predictor) else { break };
            let locate =
                |mcu: u8| row_offset + usize::from(row.mcu_coefficients) * usize::from(mcu);
            let range = locate(self.mcu_index)..locate(end);
            ring.push_row((coding, tables), range, block_count, row.block_coefficients - 1);
            row_offset = locate(self.batch_capacity);
        }
        decode_ring(&mut ring, input).ok_or(JpegError::Torn)?;
        self.mcu_index = end - ring.count_remaining_mcus() as u8;
        self.slot_index = ring.slot_index() as u8;
        Ok(())
    }

    fn begin_batch(&mut self, grid: Size) {
        if self.remaining_mcu_count == 0 {
            for row in self.block_rows.iter_mut().take(self.block_row_count.into()) {
                let mapping = &self.mappings[usize::from(row.component).min(2)];
                let rows_above = self.next_mcu_row * u16::from(mapping.sampling_factors[1]);
                let top_q16 = u32::from(rows_above + u16::from(row.row_in_mcu)) * BLOCK_Q16;
                match row.block_coefficients {
                    1 => dc_average::begin_row(row, mapping, top_q16, grid),
                    _ => idct_sample::begin_row(row, mapping, top_q16, grid),
                }
            }
            self.remaining_mcu_count = self.mcus_per_row;
            self.next_mcu_row += 1;
        }
        self.batch_mcu_count = self.remaining_mcu_count.min(self.batch_capacity.into()) as u8;
        self.remaining_mcu_count -= u16::from(self.batch_mcu_count);
        self.mcu_index = 0;
    }

    /// Writes the batch to the grid, and clears it.
    #[inline(never)]
    fn write_batch(&mut self, batch: &mut [i16], output: &mut OutputGrid<'_>) {
        use idct_sample::write_blocks;
        let mut rest = &mut *batch;
        for row in self.block_rows.iter_mut().take(self.block_row_count.into()) {
            let mapping = &self.mappings[usize::from(row.component).min(2)];
            let [capacity, len] = [self.batch_capacity, self.batch_mcu_count]
                .map(|mcu_count| usize::from(row.mcu_coefficients) * usize::from(mcu_count));
            let blocks =
                rest.split_off_mut(..capacity).and_then(|all| all.get_mut(..len)).debug_unwrap();
            match (row.block_coefficients, row.component) {
                (1, _) => dc_average::write_blocks(blocks, row, mapping, output),
                // Cb and Cr have their cells at the same positions, so Cb's row writes both.
                (3, 1) => {
                    let cr_offset = capacity * usize::from(mapping.sampling_factors[1] - 1);
                    let both = [blocks, rest.get(cr_offset..cr_offset + len).debug_unwrap()];
                    write_blocks::<3, 2, 2>(both, row, [mapping, &self.mappings[2]], output);
                }
                (3, _) => (),
                (6, _) => write_blocks::<6, 3, 1>([blocks], row, [mapping], output),
                _ => write_blocks::<MAX_COEFFICIENTS, MAX_FREQUENCIES, 1>(
                    [blocks],
                    row,
                    [mapping],
                    output,
                ),
            }
        }
        clear(batch);
    }
}

/// Fills `batch` with zeros, by words where it can: for less alignment `memset` is much slower.
fn clear(batch: &mut [i16]) {
    let (head, words, tail) = bytemuck::pod_align_to_mut::<_, u32>(batch);
    words.fill(0);
    head.iter_mut().chain(tail).for_each(|value| *value = 0);
}

/// The coefficients of each luma and each chroma block that `idct_sample` uses. Cells of under four
/// pixels resolve more frequencies, and get as many as let one MCU fit a batch.
fn choose_coefficient_counts(components: &[Component], has_small_cells: bool) -> [u8; 2] {
    const MAX: u8 = MAX_COEFFICIENTS as u8;
    let block_counts = components.iter().map(|component| {
        let [column_count, row_count] = component.sampling_factors;
        column_count * row_count
    });
    match (block_counts.clone().next(), block_counts.sum(), components) {
        (_, ..=6_u8, _) if has_small_cells => [MAX, MAX],
        (Some(..=4), ..) if has_small_cells => [MAX, 6],
        (.., [_, cb, cr]) if cb.sampling_factors == cr.sampling_factors => [6, 3],
        _ => [6, 6],
    }
}
