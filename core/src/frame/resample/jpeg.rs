//! The reduction of a JPEG frame's region, with the intake's parser and entropy decoder.
//!
//! Each MCU that overlaps the region is decoded to a *tile* of pixels, by an IDCT that is scaled
//! down as far as the cells' size allows. The cells that overlap the tile then sample it. A cell
//! that extends into a later tile carries its partial sums there.

use bytemuck::{Pod, Zeroable};

use super::image::OutputImage;
use super::pattern::{Axis, MAX_LINES, Pattern};
use crate::error::{Error, JpegError};
use crate::frame::jpeg::bits::BitReader;
use crate::frame::jpeg::block::{read_dc_difference, skip_ac};
use crate::frame::jpeg::header::{Header, Quantizers};
use crate::frame::jpeg::idct::Spectrum;
use crate::frame::jpeg::parser::{Parser, ScanDecoder};
use crate::frame::sensor::Sensor;
use crate::frame::yuv::YuvToRgb;
use crate::geometry::{Rect, Size};
use crate::invariant::DebugUnwrap;
use crate::kernel::dct::BLOCK_COEFFICIENTS;
use crate::memory::{alloc_slice, alloc_value, bytes_for};

/// The pixels of an MCU in 4:2:0 or 4:1:1.
const MAX_TILE_PIXELS: usize = 256;
/// The maximum width and height of an MCU, in pixels.
const MAX_TILE_LENGTH: usize = 32;

/// A cell's sum of each component.
type Sums = [u16; 3];

pub(super) struct JpegReducer<'a> {
    parser: Parser<'a>,
    decoder: TileDecoder<'a>,
}

struct TileDecoder<'a> {
    frame_size: Size,
    matrix: YuvToRgb,
    size: Size,
    /// In the tiles' pixels.
    pattern: Pattern,
    /// The tile's pixels along x and y of a block that is not subsampled: 8, 4, 2 or 1.
    block_lengths: [u8; 2],
    cursor: Cursor,
    buffers: &'a mut Buffers,
    /// For each column, the partial sums of the cell that extends below the current row of tiles.
    carry_down: &'a mut [Sums],
}

/// The next block in the scan.
#[derive(Clone, Copy, Default)]
struct Cursor {
    /// The column and the row of its MCU.
    mcu: [u16; 2],
    component: u8,
    /// Its column and row among the component's blocks in the MCU.
    block: [u8; 2],
    dc_predictors: [i16; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Buffers {
    tile: [[u8; 3]; MAX_TILE_PIXELS],
    /// For each row of cells in the tile, the partial sums of the one that extends right of it.
    carry_right: [Sums; MAX_TILE_LENGTH + 2],
}

/// The cells that overlap a tile, along one axis.
struct Overlap {
    tile_start: u32,
    tile_length: u32,
    cells: core::ops::Range<u32>,
    /// The cell that began in an earlier tile, if any.
    continued_cell: Option<u32>,
    /// The cell that extends into a later tile, if any.
    unfinished_cell: Option<u32>,
}

impl Overlap {
    fn new(axis: Axis, cell_count: u16, tile_index: u16, tile_length: u32) -> Self {
        let tile_start = u32::from(tile_index) * tile_length;
        // The cell that a tile's edge is in, and the same if the edge is not at the cell's start.
        let locate_edge = |position: u32| {
            let offset_q16 = (position.min(0xffff) << 16).saturating_sub(axis.origin_q16);
            let cell = (offset_q16 / axis.step_q16.max(1)).min(cell_count.into());
            let is_split = cell < cell_count.into() && cell * axis.step_q16 < offset_q16;
            (cell, is_split.then_some(cell))
        };
        let (first, continued_cell) = locate_edge(tile_start);
        let (last, unfinished_cell) = locate_edge(tile_start + tile_length);
        let cells = first..last + u32::from(unfinished_cell.is_some());
        Self { tile_start, tile_length, cells, continued_cell, unfinished_cell }
    }

    /// The index in the tile of the pixel at `position_q16`, if it is in the tile.
    fn locate_pixel(&self, position_q16: u32) -> Option<u32> {
        Some((position_q16 >> 16).wrapping_sub(self.tile_start)).filter(|&i| i < self.tile_length)
    }
}

impl<'a> JpegReducer<'a> {
    pub(super) const fn memory_bytes(column_count: usize) -> usize {
        Parser::memory_bytes(BLOCK_COEFFICIENTS)
            + bytes_for::<Buffers>(1)
            + bytes_for::<Sums>(column_count)
    }

    pub(super) fn new(
        sensor: &Sensor,
        region: Rect,
        size: Size,
        memory: &mut &'a mut [u8],
    ) -> Result<Self, Error> {
        let Pattern { columns, rows, .. } = Pattern::new(region, size, [0; 2]);
        // The IDCT is scaled down for as long as a cell still spans one of its pixels.
        let shifts = each!([columns, rows], |axis| {
            (axis.step_q16 >> 16).checked_ilog2().unwrap_or(0).min(3) as u8
        });
        let parser = Parser::new(sensor.size, BLOCK_COEFFICIENTS, memory)?;
        let decoder = TileDecoder {
            frame_size: sensor.size,
            matrix: YuvToRgb::new(sensor.matrix, sensor.range),
            size,
            pattern: Pattern::new(region, size, shifts),
            block_lengths: each!([0, 1], |axis| 8 >> shifts[axis]),
            cursor: Cursor::default(),
            buffers: alloc_value(memory)?,
            carry_down: alloc_slice(memory, size.width.into())?,
        };
        Ok(Self { parser, decoder })
    }

    pub(super) fn push(&mut self, chunk: &[u8], image: &mut OutputImage<'_>) -> Result<(), Error> {
        self.parser.push(chunk, &mut (&mut self.decoder, image))
    }

    pub(super) fn finish(&mut self, image: &mut OutputImage<'_>) -> Result<(), Error> {
        Ok(self.parser.finish(&mut (&mut self.decoder, image))?)
    }
}

impl ScanDecoder for (&mut TileDecoder<'_>, &mut OutputImage<'_>) {
    fn begin_scan(
        &mut self,
        header: &Header,
        quantizers: &Quantizers<'_>,
    ) -> Result<(), JpegError> {
        let [columns, rows] = header.max_sampling_factors();
        if usize::from(columns * rows) * BLOCK_COEFFICIENTS > MAX_TILE_PIXELS {
            return Err(JpegError::Unsupported);
        }
        header
            .components()
            .iter()
            .try_for_each(|component| quantizers.get_table(component).map(drop))
    }

    fn restart(&mut self) {
        self.0.cursor.dc_predictors = [0; 3];
    }

    fn decode_mcus(
        &mut self,
        bits: &mut BitReader<'_>,
        header: &Header,
        quantizers: &Quantizers<'_>,
        max_mcu_count: u32,
    ) -> Result<u32, JpegError> {
        let (decoder, image) = self;
        let ([mcus_per_row, _], factors) =
            (header.count_mcus(decoder.frame_size), header.max_sampling_factors());
        let lengths =
            each!([0, 1], |axis| u32::from(factors[axis]) * u32::from(decoder.block_lengths[axis]));
        for mcu_count in 0..max_mcu_count {
            let (TileDecoder { pattern, size, .. }, [x, y]) = (&**decoder, decoder.cursor.mcu);
            let columns = Overlap::new(pattern.columns, size.width, x, lengths[0]);
            let rows = Overlap::new(pattern.rows, size.height, y, lengths[1]);
            let is_in_region = !columns.cells.is_empty() && !rows.cells.is_empty();
            if !decoder.decode_mcu(bits, header, quantizers, is_in_region.then_some(lengths))? {
                return Ok(mcu_count);
            }
            if is_in_region {
                decoder.sample_tile(&columns, &rows, header, image);
            }
            decoder.cursor.mcu = if x + 1 < mcus_per_row { [x + 1, y] } else { [0, y + 1] };
        }
        Ok(max_mcu_count)
    }
}

impl TileDecoder<'_> {
    /// Decodes the MCU's remaining blocks into a tile of `tile_lengths`, or only skips them. Returns
    /// `false` if `bits` ends first.
    fn decode_mcu(
        &mut self,
        bits: &mut BitReader<'_>,
        header: &Header,
        quantizers: &Quantizers<'_>,
        tile_lengths: Option<[u32; 2]>,
    ) -> Result<bool, JpegError> {
        let cursor = &mut self.cursor;
        while let Some(component) = header.components().get(usize::from(cursor.component)) {
            // Skipping a block validates it, and finds whether all of it has arrived.
            let (dc_table, ac_tables) =
                header.tables.select(component.dc_table, component.ac_table);
            let mut end = *bits;
            let dc_difference = read_dc_difference(&mut end, dc_table);
            let ac_start = end;
            let dc_difference = dc_difference.filter(|_| skip_ac(&mut end, ac_tables).is_some());
            if end.has_overrun() {
                return Ok(false);
            }
            *bits = end;
            let channel = usize::from(cursor.component).min(2);
            let dc = &mut cursor.dc_predictors[channel];
            *dc = dc.wrapping_add(dc_difference.ok_or(JpegError::Torn)?);

            let ([x, y], factors) = (cursor.block, component.sampling_factors);
            if let Some(tile_lengths @ [stride, _]) = tile_lengths {
                // A subsampled component's block is evaluated at more of the tile's pixels.
                let lengths @ [width, height] =
                    each!([0, 1], |axis| tile_lengths[axis] / u32::from(factors[axis]).max(1));
                let quantizers = quantizers.get_table(component)?;
                let origin = u32::from(y) * height * stride + u32::from(x) * width;
                Spectrum::decode(*dc, ac_start, ac_tables, quantizers, lengths).apply_idct(
                    lengths,
                    |x, y, sample| {
                        let index = (origin + y * stride + x) as usize % MAX_TILE_PIXELS;
                        self.buffers.tile[index][channel] = sample;
                    },
                );
            }
            (cursor.component, cursor.block) = match [x + 1 < factors[0], y + 1 < factors[1]] {
                [true, _] => (cursor.component, [x + 1, y]),
                [false, true] => (cursor.component, [0, y + 1]),
                [false, false] => (cursor.component + 1, [0; 2]),
            };
        }
        cursor.component = 0;
        Ok(true)
    }

    /// Adds the tile to the cells that overlap it, and writes those that it completes to `image`.
    #[inline(never)]
    fn sample_tile(
        &mut self,
        columns: &Overlap,
        rows: &Overlap,
        header: &Header,
        image: &mut OutputImage<'_>,
    ) {
        let (pattern, Buffers { tile, carry_right }) = (&self.pattern, &mut *self.buffers);
        let (line_count, mut offsets_q16) = (pattern.line_count, [(0, [0; 2]); MAX_LINES as usize]);
        for (index, offsets_q16) in (0..line_count).zip(&mut offsets_q16) {
            *offsets_q16 = (pattern.y_offset_q16(index), pattern.x_offsets_q16(index));
        }
        let sample_shift = if line_count == 1 { 1 } else { (2 * MAX_LINES).ilog2() };
        for (y, carry_right) in rows.cells.clone().zip(carry_right) {
            let mut sums = [[0_u16; 3]; MAX_TILE_LENGTH + 1];
            let sums = sums.get_mut(..columns.cells.len()).debug_unwrap();
            for (y_offset_q16, x_offsets_q16) in offsets_q16.iter().take(line_count as usize) {
                let y_q16 = pattern.rows.cell_start_q16(y) + y_offset_q16;
                let Some(row) = rows.locate_pixel(y_q16) else { continue };
                let pixels = tile.get((row * columns.tile_length) as usize..);
                let pixels = pixels.and_then(|rest| rest.get(..columns.tile_length as usize));
                for x_offset_q16 in x_offsets_q16 {
                    let x_q16 = pattern.columns.cell_start_q16(columns.cells.start) + x_offset_q16;
                    let x_q16 = x_q16.wrapping_sub(columns.tile_start << 16);
                    add_samples(sums, pixels.debug_unwrap(), x_q16, pattern.columns.step_q16);
                }
            }
            let mut cells = [[0; 3]; MAX_TILE_LENGTH + 1];
            let mut complete_count = 0;
            for ((x, sums), cell) in columns.cells.clone().zip(sums).zip(&mut cells) {
                let Some(carry_down) = self.carry_down.get_mut(x as usize) else { break };
                let carry = match (columns.continued_cell, rows.continued_cell) {
                    (Some(continued), _) if continued == x => *carry_right,
                    (_, Some(continued)) if continued == y => *carry_down,
                    _ => [0; 3],
                };
                let sums = each!([0, 1, 2], |i| sums[i] + carry[i]);
                if columns.unfinished_cell == Some(x) {
                    *carry_right = sums;
                } else if rows.unfinished_cell == Some(y) {
                    *carry_down = sums;
                } else {
                    *cell = each!([0, 1, 2], |i| (((sums[i] << 1 >> sample_shift) + 1) >> 1) as u8);
                    complete_count += 1;
                }
            }
            let cells = cells.get_mut(..complete_count).debug_unwrap();
            header.convert_to_rgb(self.matrix, cells);
            image.write_row(columns.cells.start as usize, y as usize, cells);
        }
    }
}

/// Adds to each of `sums` the pixel at its position, if that is in `pixels`.
fn add_samples(sums: &mut [Sums], pixels: &[[u8; 3]], mut x_q16: u32, step_q16: u32) {
    for sums in sums {
        crate::kernel::prevent_unroll();
        if let Some(pixel) = pixels.get((x_q16 >> 16) as usize) {
            *sums = each!([0, 1, 2], |i| sums[i] + u16::from(pixel[i]));
        }
        x_q16 = x_q16.wrapping_add(step_q16);
    }
}
