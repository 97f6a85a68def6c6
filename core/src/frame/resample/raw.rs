//! The reduction of a raw frame's region, with the intake's unpacking and colour conversion.

use super::code_range::CodeRange;
use super::image::OutputImage;
use super::pattern::Pattern;
use crate::error::Error;
use crate::frame::format::Format;
use crate::frame::raw::accumulate::{Sums, Taps, accumulate, add_bytewise, add_while};
use crate::frame::raw::convert::convert_row;
use crate::frame::raw::length::FrameLength;
use crate::frame::raw::plane::Plane;
use crate::frame::sensor::{Sensor, row_bytes};
use crate::geometry::{Rect, Size};
use crate::invariant::DebugUnwrap;
use crate::memory::{alloc_slice, alloc_zeroed, bytes_for, copy_prefix};

pub(super) struct RawReducer<'a> {
    length: FrameLength,
    /// The region's part of a line that is split between chunks.
    line_buffer: &'a mut [u8],
    filter: BoxFilter<'a>,
}

/// Accumulates whole lines into a row of cells, and writes each complete row to the image.
struct BoxFilter<'a> {
    sensor: Sensor,
    region: Rect,
    size: Size,
    cursor: Cursor,
    sums: &'a mut [Sums],
    cells: &'a mut [[u8; 3]],
    code_range: CodeRange,
}

/// The next line to sample.
#[derive(Clone, Copy)]
struct Cursor {
    plane: Plane,
    /// Its x positions count from `row_start`.
    pattern: Pattern,
    /// The byte offset in a row of the region's first group of macropixels.
    row_start: u32,
    /// The bytes of a row that the region covers.
    row_bytes: u32,
    cell_row: u32,
    line_index: u32,
}

impl Cursor {
    fn at_plane_start(sensor: &Sensor, plane_index: u8, region: Rect, size: Size) -> Self {
        let plane = Plane::new(sensor, plane_index);
        // Positions in packed YUV count pixels and not macropixels, since each has its own luma.
        let pixel_shift = u8::from(find_luma_mask(sensor.format).is_some());
        let mut pattern = Pattern::new(region, size, [plane.x_shift - pixel_shift, plane.y_shift]);
        let group_shift = plane.macropixel.group_layout().1;
        let first = u32::from(region.x) >> plane.x_shift >> group_shift << group_shift;
        let last = (u32::from(region.x) + u32::from(region.width) - 1) >> plane.x_shift;
        pattern.columns.origin_q16 -= first << pixel_shift << 16;
        let [row_start, row_bytes] =
            each!([first, last + 1 - first], |count| plane.macropixel.byte_length(count));
        Self { plane, pattern, row_start, row_bytes, cell_row: 0, line_index: 0 }
    }

    /// The byte offset in the frame of the region's part of the line.
    fn line_offset(&self) -> u32 {
        let top_q16 = self.pattern.rows.cell_start_q16(self.cell_row);
        let line = (top_q16 + self.pattern.y_offset_q16(self.line_index)) >> 16;
        self.plane.line_offset(line) + self.row_start
    }
}

impl<'a> RawReducer<'a> {
    const fn line_buffer_bytes(sensor: &Sensor) -> usize {
        let row_count = if sensor.format.red_site().is_some() { 2 } else { 1 };
        row_count * row_bytes(sensor.format, sensor.size.width) as usize
    }

    pub(super) const fn memory_bytes(sensor: &Sensor, column_count: usize) -> usize {
        bytes_for::<Sums>(column_count)
            + bytes_for::<[u8; 3]>(column_count)
            + bytes_for::<u8>(Self::line_buffer_bytes(sensor))
    }

    /// With `is_luma_only`, the chroma planes of a planar format are not read.
    pub(super) fn new(
        sensor: &Sensor,
        region: Rect,
        size: Size,
        is_luma_only: bool,
        memory: &mut &'a mut [u8],
    ) -> Result<Self, Error> {
        let length = FrameLength { expected: sensor.frame_bytes()?, received: 0 };
        let mut sensor = *sensor;
        if is_luma_only && sensor.format.plane_count() > 1 {
            sensor.format = Format::Gray8;
        }
        let filter = BoxFilter {
            sensor,
            region,
            size,
            cursor: Cursor::at_plane_start(&sensor, 0, region, size),
            sums: alloc_zeroed(memory, size.width.into())?,
            cells: alloc_zeroed(memory, size.width.into())?,
            code_range: CodeRange::default(),
        };
        Ok(Self {
            length,
            line_buffer: alloc_slice(memory, Self::line_buffer_bytes(&sensor))?,
            filter,
        })
    }

    pub(super) fn push(&mut self, chunk: &[u8], image: &mut OutputImage<'_>) -> Result<(), Error> {
        let chunk_offset = self.length.count_chunk(chunk)?;
        // Copies the bytes that `chunk` has of those from `offset` in the frame on.
        let copy_overlap = |offset: u32, buffer: &mut [u8]| {
            let source = chunk.get(offset.saturating_sub(chunk_offset) as usize..);
            let target = buffer.get_mut(chunk_offset.saturating_sub(offset) as usize..);
            copy_prefix(source.unwrap_or_default(), target.unwrap_or_default());
        };
        while let Some(offset) = self.filter.next_line_offset()
            && offset < self.length.received
        {
            // A Bayer line's even row is always buffered, until its odd row arrives.
            let Cursor { plane, row_bytes, .. } = self.filter.cursor;
            let (len, even_row_count) = (row_bytes as usize, plane.line_shift);
            let mut buffer = &mut *self.line_buffer;
            let even_row = buffer.split_off_mut(..len * usize::from(even_row_count)).debug_unwrap();
            copy_overlap(offset, even_row);
            let last_offset = offset + plane.stride * u32::from(even_row_count);
            let in_chunk = last_offset.checked_sub(chunk_offset);
            let last_row = match in_chunk.and_then(|start| chunk.get(start as usize..)?.get(..len))
            {
                Some(row) => row,
                None => {
                    let buffer = buffer.get_mut(..len).debug_unwrap();
                    copy_overlap(last_offset, buffer);
                    if last_offset + row_bytes > self.length.received {
                        break;
                    }
                    buffer
                }
            };
            while self.filter.next_line_offset() == Some(offset) {
                self.filter.accumulate_line(even_row, last_row);
                self.filter.advance_line(image);
            }
        }
        Ok(())
    }

    pub(super) fn finish(&mut self, image: &mut OutputImage<'_>) -> Result<(), Error> {
        self.length.require_complete()?;
        if self.filter.sensor.format == Format::Gray16 {
            self.filter.code_range.finish(image, self.filter.size);
        }
        Ok(())
    }
}

impl BoxFilter<'_> {
    /// `None` once every row of cells is written.
    fn next_line_offset(&self) -> Option<u32> {
        (self.cursor.cell_row < self.size.height.into()).then(|| self.cursor.line_offset())
    }

    /// `even_row` is empty unless the format is Bayer.
    fn accumulate_line(&mut self, even_row: &[u8], last_row: &[u8]) {
        let Cursor { plane, pattern, line_index, .. } = &self.cursor;
        let (columns, offsets_q16) = (pattern.columns, pattern.x_offsets_q16(*line_index));
        let starts_q16 = each!([0, 1], |tap| columns.origin_q16 + offsets_q16[tap]);
        let make_taps = |bytes| FractionalTaps { bytes, starts_q16, step_q16: columns.step_q16 };
        let cell_count = if let Some(luma_mask) = find_luma_mask(self.sensor.format) {
            // Both luma bytes become the pixel's own, which keeps the intake's layout of sums.
            let read_pixel = |x: usize| {
                let word = u32::from_le_bytes(*last_row.as_chunks().0.get(x / 2)?);
                let other_luma = if x.is_multiple_of(2) { luma_mask << 16 } else { luma_mask };
                Some(word & !other_luma | word.rotate_left(16) & other_luma)
            };
            make_taps(last_row).add_by_index(self.sums, |sums, [a, b]| {
                add_bytewise(sums, read_pixel(a)?, read_pixel(b)?);
                Some(())
            })
        } else {
            let is_bayer = !even_row.is_empty();
            if is_bayer {
                accumulate(&make_taps(even_row), plane.macropixel, false, self.sums);
            }
            accumulate(&make_taps(last_row), plane.macropixel, is_bayer, self.sums)
        };
        debug_assert_eq!(cell_count, self.sums.len());
    }

    fn advance_line(&mut self, image: &mut OutputImage<'_>) {
        self.cursor.line_index += 1;
        if self.cursor.line_index < self.cursor.pattern.line_count {
            return;
        }
        self.write_row(image);
        (self.cursor.cell_row, self.cursor.line_index) = (self.cursor.cell_row + 1, 0);
        let next_plane = self.cursor.plane.index + 1;
        if self.next_line_offset().is_none() && next_plane < self.sensor.format.plane_count() {
            self.cursor = Cursor::at_plane_start(&self.sensor, next_plane, self.region, self.size);
        }
    }

    fn write_row(&mut self, image: &mut OutputImage<'_>) {
        let Cursor { plane, pattern, cell_row, .. } = &self.cursor;
        // Between the planes of a planar format, a pixel's first two bytes hold its luma and U.
        let swap_with_image = |cells: &mut [[u8; 3]], image: &mut OutputImage<'_>| {
            for (x, [luma, u, _]) in cells.iter_mut().enumerate() {
                if let [first, second, ..] = image.get_bytes(image.locate(x, *cell_row as usize)) {
                    [*first, *second, *luma, *u] = [*luma, *u, *first, *second];
                }
            }
        };
        if plane.index > 0 {
            swap_with_image(self.cells, image);
        }
        let row_count = pattern.line_count << plane.line_shift;
        convert_row(&self.sensor, plane, row_count, self.sums, self.cells);
        if plane.index + 1 < self.sensor.format.plane_count() {
            swap_with_image(self.cells, image);
        } else if self.sensor.format == Format::Gray16 {
            self.code_range.store_row(image, *cell_row as u16, self.cells);
        } else {
            image.write_row(0, *cell_row as usize, self.cells);
        }
    }
}

/// For packed YUV, the mask of the first luma byte in a macropixel's little-endian word.
fn find_luma_mask(format: Format) -> Option<u32> {
    match format {
        Format::Yuyv | Format::Yvyu => Some(0xff),
        Format::Uyvy => Some(0xff00),
        _ => None,
    }
}

/// Two taps that each advance by a fractional step from cell to cell.
struct FractionalTaps<'a> {
    bytes: &'a [u8],
    starts_q16: [u32; 2],
    step_q16: u32,
}

impl Taps for FractionalTaps<'_> {
    fn bytes(&self) -> &[u8] {
        self.bytes
    }

    fn add_by_index(
        &self,
        sums: &mut [Sums],
        add: impl Fn(&mut Sums, [usize; 2]) -> Option<()>,
    ) -> usize {
        let mut positions_q16 = self.starts_q16;
        add_while(sums, |sums| {
            let indices = each!([0, 1], |tap| (positions_q16[tap] >> 16) as usize);
            positions_q16 = each!([0, 1], |tap| positions_q16[tap].wrapping_add(self.step_q16));
            add(sums, indices)
        })
    }
}
