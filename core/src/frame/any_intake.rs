use super::format::Format;
use super::grid::Grid;
use super::jpeg::JpegIntake;
use super::raw::Intake;
use super::sensor::Sensor;
use crate::Error;

impl Sensor {
    /// The memory for an [`Intake`]: the grid and one row of sums. A [`JpegIntake`] has its tables
    /// there too.
    pub const fn intake_bytes(&self) -> usize {
        match self.format {
            Format::Jpeg => JpegIntake::memory_bytes(self.grid_size()),
            _ => Intake::memory_bytes(self.grid_size()),
        }
    }
}

/// An [`Intake`] or a [`JpegIntake`], for code that serves both kinds of sensor.
///
/// [`new`](Self::new) chooses by the sensor's format, so it links both. [`new_raw`](Self::new_raw)
/// and [`new_jpeg`](Self::new_jpeg) each link only their own.
///
/// ```
/// use salient_core::{AnyIntake, Format, Sensor};
///
/// const SENSOR: Sensor = Sensor::new(Format::Gray8, 2, 1);
/// let mut memory = [0; SENSOR.intake_bytes()];
/// let mut intake = AnyIntake::new_raw(&SENSOR, &mut memory)?;
/// assert_eq!(intake.whole(&[0, 255])?.cells(), [[0; 3], [255; 3]]);
/// # Ok::<(), salient_core::Error>(())
/// ```
#[derive(Debug)]
pub struct AnyIntake<'a>(Variant<'a>);

/// Each intake is called through pointers, so only the constructor that sets them links its code.
#[derive(Debug)]
enum Variant<'a> {
    Raw {
        intake: Intake<'a>,
        sample_chunk: fn(&mut Intake<'_>, &[u8], u32),
        finish: for<'b> fn(&'b mut Intake<'_>) -> Result<Grid<'b>, Error>,
    },
    Jpeg {
        intake: JpegIntake<'a>,
        push: fn(&mut JpegIntake<'_>, &[u8]) -> Result<(), Error>,
        finish: for<'b> fn(&'b mut JpegIntake<'_>) -> Result<Grid<'b>, Error>,
    },
}

impl<'a> AnyIntake<'a> {
    /// Creates the intake that `sensor.format` needs. `memory` needs [`Sensor::intake_bytes`].
    ///
    /// # Errors
    /// If `sensor` is invalid or `memory` is too short.
    pub fn new(sensor: &Sensor, memory: &'a mut [u8]) -> Result<Self, Error> {
        match sensor.format {
            Format::Jpeg => Self::new_jpeg(sensor, memory),
            _ => Self::new_raw(sensor, memory),
        }
    }

    /// Creates an intake for a raw format, and links no JPEG decoder.
    ///
    /// # Errors
    /// As [`Intake::new`].
    pub fn new_raw(sensor: &Sensor, memory: &'a mut [u8]) -> Result<Self, Error> {
        Ok(Self(Variant::Raw {
            intake: Intake::new(sensor, memory)?,
            sample_chunk: |intake, chunk, offset| intake.sample_chunk(chunk, offset),
            finish: |intake| intake.finish(),
        }))
    }

    /// Creates an intake for JPEG, and links no raw format's sampling.
    ///
    /// # Errors
    /// As [`JpegIntake::new`].
    pub fn new_jpeg(sensor: &Sensor, memory: &'a mut [u8]) -> Result<Self, Error> {
        Ok(Self(Variant::Jpeg {
            intake: JpegIntake::new(sensor, memory)?,
            push: |intake, chunk| intake.push(chunk),
            finish: |intake| intake.finish(),
        }))
    }

    /// [`Intake::skip`] for a raw format. `None` for JPEG, which needs every byte.
    pub fn skip(&mut self) -> Option<u32> {
        match &mut self.0 {
            Variant::Raw { intake, .. } => Some(intake.skip()),
            Variant::Jpeg { .. } => None,
        }
    }

    /// Consumes the frame's next bytes. Chunks may have any length.
    ///
    /// # Errors
    /// As [`Intake::push`] or [`JpegIntake::push`].
    #[inline]
    pub fn push(&mut self, chunk: &[u8]) -> Result<(), Error> {
        match &mut self.0 {
            Variant::Raw { intake, sample_chunk, .. } => intake.push_with(chunk, *sample_chunk),
            Variant::Jpeg { intake, push, .. } => push(intake, chunk),
        }
    }

    /// Ends the frame and returns its grid. Whatever the result, the next push begins a new frame.
    ///
    /// # Errors
    /// As [`Intake::finish`] or [`JpegIntake::finish`].
    pub fn finish(&mut self) -> Result<Grid<'_>, Error> {
        match &mut self.0 {
            Variant::Raw { intake, finish, .. } => finish(intake),
            Variant::Jpeg { intake, finish, .. } => finish(intake),
        }
    }

    /// Discards a partial frame.
    pub fn abandon(&mut self) {
        match &mut self.0 {
            Variant::Raw { intake, .. } => intake.abandon(),
            Variant::Jpeg { intake, .. } => intake.abandon(),
        }
    }

    /// Reduces a complete frame that is in memory.
    ///
    /// # Errors
    /// As [`finish`](Self::finish).
    pub fn whole(&mut self, frame: &[u8]) -> Result<Grid<'_>, Error> {
        self.abandon();
        // `finish` reports the same error, and also resets the intake.
        let _ = self.push(frame);
        self.finish()
    }
}
