//! From a JPEG straight to the grid, with only the lowest coefficients of each block.
//!
//! `scan` decodes a batch of MCUs. Then `dc_average` or `idct_sample` writes each `block_row` of
//! the batch to the grid.

mod block_row;
mod dc_average;
mod idct_sample;
mod scan;

use core::fmt;

use super::parser::Parser;
use crate::frame::format::Format;
use crate::frame::grid::Grid;
use crate::frame::sensor::Sensor;
use crate::frame::yuv::YuvToRgb;
use crate::memory::require_length;
use crate::{Error, Size};
use block_row::MAX_COEFFICIENTS;
use scan::GridDecoder;

/// Reduces baseline JPEG frames to a grid while their bytes arrive, with no frame buffer.
///
/// It is used like an [`Intake`](crate::Intake), with a sensor whose format is [`Format::Jpeg`].
///
/// ```
/// use salient_core::{Format, JpegIntake, Sensor, Size};
/// # let jpeg = include_bytes!("../../../../tests/data/ramps-32x16.jpg");
///
/// const SENSOR: Sensor = Sensor::new(Format::Jpeg, 32, 16);
/// let mut memory = [0; SENSOR.intake_bytes()];
/// let mut intake = JpegIntake::new(&SENSOR, &mut memory)?;
/// for chunk in jpeg.chunks(100) {
///     intake.push(chunk)?;
/// }
/// assert_eq!(intake.finish()?.size(), Size::new(32, 16));
/// # Ok::<(), salient_core::Error>(())
/// ```
pub struct JpegIntake<'a> {
    parser: Parser<'a>,
    decoder: GridDecoder<'a>,
}

impl<'a> JpegIntake<'a> {
    pub(crate) const fn memory_bytes(grid: Size) -> usize {
        Parser::memory_bytes(MAX_COEFFICIENTS) + GridDecoder::memory_bytes(grid)
    }

    /// Creates an intake that is ready for a first frame. `memory` needs [`Sensor::intake_bytes`].
    ///
    /// # Errors
    /// If `sensor` is invalid or not for JPEG, or `memory` is too short.
    pub fn new(sensor: &Sensor, memory: &'a mut [u8]) -> Result<Self, Error> {
        if sensor.format != Format::Jpeg {
            return Err(Error::WrongIntake);
        }
        sensor.check()?;
        let memory = &mut require_length(memory, Self::memory_bytes(sensor.grid_size()))?;
        let parser = Parser::new(sensor.size, MAX_COEFFICIENTS, memory)?;
        Ok(Self { parser, decoder: GridDecoder::new(sensor, memory)? })
    }

    /// Consumes the frame's next bytes. Chunks may have any length. Bytes before the JPEG's start
    /// and after its last block are ignored.
    ///
    /// It decodes 256 bytes at a time: `docs/jpeg.md` gives the longest call.
    ///
    /// # Errors
    /// If the frame cannot be decoded. [`finish`](Self::finish) then fails too.
    pub fn push(&mut self, chunk: &[u8]) -> Result<(), Error> {
        self.parser.push(chunk, &mut self.decoder)
    }

    /// Ends the frame and returns its grid. Whatever the result, the next push begins a new frame.
    ///
    /// # Errors
    /// If the frame is incomplete or cannot be decoded.
    pub fn finish(&mut self) -> Result<Grid<'_>, Error> {
        self.parser.finish(&mut self.decoder)?;
        let GridDecoder { sensor, size, cells, .. } = &mut self.decoder;
        let matrix = YuvToRgb::new(sensor.matrix, sensor.range);
        self.parser.header().convert_to_rgb(matrix, cells);
        let (window, rotation) = (sensor.scored(), sensor.rotation);
        Ok(Grid { cells, size: *size, window, rotation })
    }

    /// Discards a partial frame.
    pub fn abandon(&mut self) {
        self.parser.reset();
    }

    /// Reduces a complete frame that is in memory.
    ///
    /// # Errors
    /// If `frame` is incomplete or cannot be decoded.
    pub fn whole(&mut self, frame: &[u8]) -> Result<Grid<'_>, Error> {
        self.abandon();
        // `finish` reports the same error, and also resets the intake.
        let _ = self.push(frame);
        self.finish()
    }
}

impl fmt::Debug for JpegIntake<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JpegIntake").field("sensor", &self.decoder.sensor).finish_non_exhaustive()
    }
}
