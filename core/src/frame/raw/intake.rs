use super::accumulate::Sums;
use super::agc::AutoGain;
use super::convert::convert_row;
use super::length::FrameLength;
use super::sampler::{RowFragment, Sampler};
use crate::frame::format::Format;
use crate::frame::grid::Grid;
use crate::frame::sensor::Sensor;
use crate::invariant::DebugUnwrap;
use crate::memory::{alloc_slice, bytes_for, require_length};
use crate::{Error, Size, kernel};

/// A streaming downscaler: reduces raw frames to a grid while their bytes arrive, with no frame buffer.
///
/// Its memory is its own, so one intake can fill while another's grid is scored.
///
/// ```
/// use salient_core::{Error, Format, Intake, Sensor};
///
/// const SENSOR: Sensor = Sensor::new(Format::Rgb565Be, 2, 1);
/// let mut memory = [0; SENSOR.intake_bytes()];
/// let mut intake = Intake::new(&SENSOR, &mut memory)?;
///
/// intake.push(&[0xf8])?;
/// assert_eq!(intake.finish().err(), Some(Error::FrameLength { expected: 4, actual: 1 }));
///
/// intake.push(&[0xf8, 0x00, 0x00])?;
/// intake.push(&[0x1f])?;
/// assert_eq!(intake.finish()?.cells(), [[255, 0, 0], [0, 0, 255]]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Intake<'a> {
    sensor: Sensor,
    size: Size,
    sums: &'a mut [Sums],
    cells: &'a mut [[u8; 3]],
    length: FrameLength,
    cursor: Cursor,
    auto_gain: AutoGain,
}

/// The position of the next sample.
#[derive(Clone, Copy, Debug)]
struct Cursor {
    sampler: Sampler,
    cell_row: u32,
    pass: u32,
    cell: usize,
    /// The byte offset in the frame of the row that `pass` reads; `u32::MAX` once the grid is full.
    row_offset: u32,
}

impl Cursor {
    #[inline(never)]
    fn at_plane_start(sensor: &Sensor, grid: Size, plane_index: u8) -> Self {
        let sampler = Sampler::new(sensor, grid, plane_index);
        Self { sampler, cell_row: 0, pass: 0, cell: 0, row_offset: sampler.row_offset(0, 0) }
    }

    fn seek_row(&mut self, cell_row: u32, pass: u32) {
        (self.cell_row, self.pass, self.cell) = (cell_row, pass, 0);
        self.row_offset = self.sampler.row_offset(cell_row, pass);
    }
}

impl<'a> Intake<'a> {
    pub(crate) const fn memory_bytes(grid: Size) -> usize {
        bytes_for::<Sums>(grid.width as usize) + bytes_for::<[u8; 3]>(grid.area())
    }

    /// Creates an intake that is ready for a first frame. `memory` needs [`Sensor::intake_bytes`].
    ///
    /// # Errors
    /// If `sensor` is invalid or `memory` is too short.
    pub fn new(sensor: &Sensor, memory: &'a mut [u8]) -> Result<Self, Error> {
        let length = FrameLength { expected: sensor.frame_bytes()?, received: 0 };
        let size = sensor.grid_size();
        let memory = &mut require_length(memory, Self::memory_bytes(size))?;
        let sums = alloc_slice(memory, size.width.into())?;
        let cells = alloc_slice(memory, size.area())?;
        sums.fill([0; 2]);
        let (cursor, auto_gain) = (Cursor::at_plane_start(sensor, size, 0), AutoGain::default());
        Ok(Self { sensor: *sensor, size, sums, cells, length, cursor, auto_gain })
    }

    /// Consumes the frame's next bytes. Chunks may have any length and may split pixels.
    ///
    /// The work is bounded by the chunk's length, which suits an interrupt handler:
    /// `docs/performance.md` gives the worst case.
    ///
    /// # Errors
    /// If the frame has grown too long. [`finish`](Self::finish) then fails too.
    pub fn push(&mut self, chunk: &[u8]) -> Result<(), Error> {
        self.push_with(chunk, Self::sample_chunk)
    }

    /// [`push`](Self::push), given [`sample_chunk`](Self::sample_chunk), which it does not link.
    #[inline]
    pub(crate) fn push_with(
        &mut self,
        chunk: &[u8],
        sample_chunk: impl FnOnce(&mut Self, &[u8], u32),
    ) -> Result<(), Error> {
        let chunk_offset = self.length.count_chunk(chunk)?;
        if self.cursor.row_offset < self.length.received {
            sample_chunk(self, chunk, chunk_offset);
        }
        Ok(())
    }

    /// Skips the rows that the grid does not read, as if they had been pushed, and returns the byte
    /// offset in the frame at which to continue. It is an optimization for a source that can seek.
    pub fn skip(&mut self) -> u32 {
        let FrameLength { expected, received } = &mut self.length;
        *received = self.cursor.row_offset.min(*expected).max(*received);
        *received
    }

    /// Ends the frame and returns its grid. Whatever the result, the next push begins a new frame.
    ///
    /// # Errors
    /// If the frame was too short or too long.
    pub fn finish(&mut self) -> Result<Grid<'_>, Error> {
        let length = self.length;
        self.abandon();
        length.require_complete()?;
        if self.sensor.format == Format::Gray16 {
            self.auto_gain.normalize(self.cells);
        }
        let (window, rotation) = (self.sensor.scored(), self.sensor.rotation);
        Ok(Grid { cells: self.cells, size: self.size, window, rotation })
    }

    /// Discards a partial frame.
    pub fn abandon(&mut self) {
        self.length.received = 0;
        self.cursor = Cursor::at_plane_start(&self.sensor, self.size, 0);
        self.sums.fill([0; 2]);
    }

    /// Reduces a complete frame that is in memory.
    ///
    /// # Errors
    /// If `frame` is too short or too long.
    pub fn whole(&mut self, frame: &[u8]) -> Result<Grid<'_>, Error> {
        self.abandon();
        // `finish` reports the same error, and also resets the intake.
        let _ = self.push(frame);
        self.finish()
    }

    /// Not inlined into `push`, so that a chunk with no sampled row returns at once.
    #[inline(never)]
    pub(crate) fn sample_chunk(&mut self, chunk: &[u8], chunk_offset: u32) {
        while self.cursor.row_offset < self.length.received {
            let Cursor { sampler, cell_row, pass, cell, row_offset } = &mut self.cursor;
            let fragment = RowFragment {
                bytes: chunk.get(row_offset.saturating_sub(chunk_offset) as usize..).debug_unwrap(),
                offset: chunk_offset.saturating_sub(*row_offset) as usize,
            };
            kernel::prefetch(|| {
                let next_row = Some(*cell_row + 1).filter(|&row| row < self.size.height.into())?;
                let offset = sampler.row_offset(next_row, *pass).checked_sub(chunk_offset)?;
                chunk.get(offset as usize..)?.get(..sampler.plane.stride as usize)
            });
            *cell = sampler.accumulate_fragment(fragment, *pass, self.sums, *cell);
            if *cell < self.sums.len() {
                return;
            }
            self.end_pass();
        }
    }

    fn end_pass(&mut self) {
        let (sensor, cursor) = (&self.sensor, &mut self.cursor);
        let Sampler { plane, row_count, .. } = &cursor.sampler;
        if cursor.pass + 1 < *row_count {
            return cursor.seek_row(cursor.cell_row, cursor.pass + 1);
        }
        let cells = self.cells.get_mut(cursor.cell_row as usize * self.sums.len()..).debug_unwrap();
        convert_row(sensor, plane, *row_count, self.sums, cells);
        if cursor.cell_row + 1 < self.size.height.into() {
            cursor.seek_row(cursor.cell_row + 1, 0);
        } else if plane.index + 1 < sensor.format.plane_count() {
            *cursor = Cursor::at_plane_start(sensor, self.size, plane.index + 1);
        } else {
            cursor.row_offset = u32::MAX;
        }
    }
}
