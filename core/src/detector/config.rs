//! What a detector does, and the memory for it.

use super::Method;
use super::mailbox::Mailbox;
use super::method::NO_METHOD;
use super::pipeline::Mode;
use super::second_pass::SecondPass;
use crate::memory::const_max;
use crate::score::Refinement;
use crate::track::Tracker;
use crate::{AnyIntake, Error, Format, Sensor, Size};

type CreateIntake = for<'m> fn(&Sensor, &'m mut [u8]) -> Result<AnyIntake<'m>, Error>;

/// A [`Detector`](super::Detector)'s configuration.
///
/// Each option is a function pointer, so a `const` configuration links only the code that it names.
/// One that is built at run time works too, and links every option that it could choose.
///
/// ```
/// use salient_core::{Config, Format, Method, Sensor};
///
/// const SENSOR: Sensor = Sensor::new(Format::Jpeg, 640, 480);
/// const CONFIG: Config = Config::new(SENSOR, Method::NONE).with_video();
/// static mut MEMORY: [u8; CONFIG.bytes()] = [0; _];
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Config<'a> {
    pub(super) sensor: Sensor,
    pub(super) method: Method<'a>,
    pub(super) grid: Size,
    is_jpeg: bool,
    is_video: bool,
    is_refined: bool,
    pub(super) create_intake: CreateIntake,
    pub(super) mode: Mode,
    // The buffer's parts. They are stored so that a `const` configuration links no size formula.
    pub(super) intake_bytes: usize,
    pub(super) mailbox_bytes: usize,
    pub(super) state_bytes: usize,
    method_scratch_bytes: usize,
    mode_scratch_bytes: usize,
}

impl<'a> Config<'a> {
    /// Scores each of `sensor`'s frames as a still image. The format selects the raw or JPEG intake.
    #[inline(always)]
    pub const fn new(sensor: Sensor, method: Method<'a>) -> Self {
        let grid = sensor.grid_size();
        let config = Self {
            sensor,
            method,
            grid,
            is_jpeg: false,
            is_video: false,
            is_refined: false,
            create_intake: |sensor, memory| AnyIntake::new_raw(sensor, memory),
            mode: Mode::STILL,
            intake_bytes: sensor.intake_bytes(),
            mailbox_bytes: 0,
            state_bytes: 0,
            method_scratch_bytes: method.scratch_bytes(grid),
            mode_scratch_bytes: 0,
        };
        if matches!(sensor.format, Format::Jpeg) { config.with_jpeg_intake() } else { config }
    }

    /// Replaces the method.
    #[must_use]
    #[inline(always)]
    pub const fn with_method(self, method: Method<'a>) -> Self {
        Self { method, method_scratch_bytes: method.scratch_bytes(self.grid), ..self }
    }

    /// Treats the frames as one camera's video: adds motion, ids and events, and skips the scorer
    /// for idle frames.
    #[must_use]
    pub const fn with_video(self) -> Self {
        Self {
            is_video: true,
            mode: Mode::VIDEO,
            state_bytes: Tracker::bytes(self.grid),
            mode_scratch_bytes: Tracker::scratch_bytes(self.grid),
            ..self
        }
    }

    /// Adds a [second pass](Refinement) over a still image's subject. It needs
    /// [`detect`](super::Detector::detect) or [`process_refined`](super::Detector::process_refined).
    /// Choose the method and the intake first.
    #[must_use]
    #[inline(always)]
    pub const fn with_refinement(self) -> Self {
        Self {
            is_refined: true,
            mode: if self.is_jpeg { Mode::REFINED_JPEG } else { Mode::REFINED_RAW },
            state_bytes: Refinement::BYTES,
            mode_scratch_bytes: SecondPass::scratch_bytes(&self.sensor, &self.method),
            ..self
        }
    }

    /// Adds a second grid, so that the detector can be [split](super::Detector::split) to capture
    /// one frame while it processes the last.
    #[must_use]
    pub const fn with_double_buffer(self) -> Self {
        Self { mailbox_bytes: Mailbox::bytes(self.grid), ..self }
    }

    /// Selects the raw intake whatever the format. For a sensor that is known only at run time,
    /// this keeps the JPEG decoder out of the link.
    #[must_use]
    #[inline(always)]
    pub const fn with_raw_intake(self) -> Self {
        Self {
            create_intake: |sensor, memory| AnyIntake::new_raw(sensor, memory),
            is_jpeg: false,
            ..self
        }
    }

    /// The counterpart of [`with_raw_intake`](Self::with_raw_intake), for JPEG.
    #[must_use]
    #[inline(always)]
    pub const fn with_jpeg_intake(self) -> Self {
        Self {
            create_intake: |sensor, memory| AnyIntake::new_jpeg(sensor, memory),
            is_jpeg: true,
            ..self
        }
    }

    /// The length of the detector's buffer.
    pub const fn bytes(&self) -> usize {
        self.intake_bytes
            + self.mailbox_bytes
            + self.state_bytes
            + self.grid.area()
            + const_max([self.method_scratch_bytes, self.mode_scratch_bytes])
    }

    /// The sensor.
    pub const fn sensor(&self) -> &Sensor {
        &self.sensor
    }

    /// Validates the sensor and the options, as [`Detector::new`](super::Detector::new) does. Call
    /// it before allocating [`bytes`](Self::bytes) for untrusted values.
    ///
    /// # Errors
    /// If the sensor is invalid, or the options contradict each other.
    pub fn check(&self) -> Result<(), Error> {
        self.check_options().and(self.sensor.check())
    }

    #[inline(always)]
    pub(super) fn check_options(&self) -> Result<(), Error> {
        if self.is_refined && (self.is_video || self.mailbox_bytes > 0) {
            let reason = "refinement excludes video and a double buffer";
            return Err(Error::Configuration { reason });
        }
        if self.method.is_none() && !self.is_video { Err(NO_METHOD) } else { Ok(()) }
    }
}
