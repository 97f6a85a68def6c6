//! One object and one buffer over the intake, a scorer, the tracker and the decisions.

mod config;
mod log;
mod mailbox;
mod method;
mod pipeline;
mod report;
mod second_pass;
mod split;

pub use config::Config;
pub use log::LogLine;
pub use method::Method;
pub use report::Report;
pub use split::{Capture, Processor};

use core::mem::MaybeUninit;

use crate::track::Tracker;
use crate::{AnyIntake, Error, Grid, Map, Resampler};
use mailbox::Mailbox;
use pipeline::{Pipeline, Request};

/// Takes a camera's bytes, and reports each frame's objects, events and map.
///
/// ```
/// use salient_core::{Config, Detector, Format, Method, Rect, Sensor};
/// # let mut frame = [[30; 320]; 240];
/// # frame[100..160].iter_mut().for_each(|row| row[120..200].fill(220));
/// # let frame = frame.as_flattened();
///
/// const CONFIG: Config = Config::new(Sensor::new(Format::Gray8, 320, 240), Method::REGIONAL);
/// let mut memory = [0; CONFIG.bytes()];
/// let mut detector = Detector::new(&CONFIG, &mut memory)?;
/// let subject = detector.detect(frame)?.subject();
/// assert_eq!(subject, Some(Rect { x: 120, y: 100, width: 80, height: 60 }));
/// # Ok::<(), salient_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Detector<'a> {
    intake: AnyIntake<'a>,
    pipeline: Pipeline<'a>,
    /// Empty unless the configuration is double-buffered.
    mailbox_memory: &'a mut [u8],
    /// `split` creates it.
    mailbox: Option<Mailbox<'a>>,
}

/// [`Detector::new`] for a constant [`Config`] and an array. An array that is shorter than
/// [`Config::bytes`] fails to compile.
///
/// ```
/// use salient_core::{Config, Format, Method, Sensor, detector};
///
/// const CONFIG: Config = Config::new(Sensor::new(Format::Gray8, 320, 240), Method::REGIONAL);
/// assert!(detector!(CONFIG, &mut [0; 32 * 1024]).is_ok());
/// ```
///
/// ```compile_fail,E0080
/// # use salient_core::{Config, Format, Method, Sensor, detector};
/// # const CONFIG: Config = Config::new(Sensor::new(Format::Gray8, 320, 240), Method::REGIONAL);
/// assert!(detector!(CONFIG, &mut [0; 16 * 1024]).is_ok());
/// ```
#[macro_export]
macro_rules! detector {
    ($config:expr, $memory:expr $(,)?) => {
        $crate::Detector::new(&$config, {
            fn check_length<const LENGTH: usize>(memory: &mut [u8; LENGTH]) -> &mut [u8] {
                const { assert!(LENGTH >= $config.bytes(), "memory is shorter than Config::bytes") };
                memory
            }
            check_length
        }($memory))
    };
}

impl<'a> Detector<'a> {
    /// Creates a detector in `memory`, which needs [`Config::bytes`] and may have any alignment
    /// and content.
    ///
    /// # Errors
    /// If `config` is invalid, or `memory` is too short: the error then has the required length.
    #[allow(unsafe_code)]
    pub fn new(config: &Config<'a>, memory: &'a mut [u8]) -> Result<Self, Error> {
        let mut slot = MaybeUninit::uninit();
        Self::new_in(&mut slot, config, memory)?;
        // SAFETY: `new_in` has succeeded, so it has initialized the slot.
        Ok(unsafe { slot.assume_init() })
    }

    /// [`new`](Self::new), in place. With `slot` in a `static`, the detector is never on the stack.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    #[allow(unsafe_code)]
    pub fn new_in<'s>(
        slot: &'s mut MaybeUninit<Self>,
        config: &Config<'a>,
        memory: &'a mut [u8],
    ) -> Result<&'s mut Self, Error> {
        // The intake validates the sensor.
        config.check_options()?;
        let too_small = Error::BufferTooSmall { needed: config.bytes() };
        let mut memory = memory.get_mut(..config.bytes()).ok_or(too_small)?;
        let intake_memory = memory.split_off_mut(..config.intake_bytes).ok_or(too_small)?;
        let mailbox_memory = memory.split_off_mut(..config.mailbox_bytes).ok_or(too_small)?;
        let state_memory = memory.split_off_mut(..config.state_bytes).ok_or(too_small)?;
        // Copied, so that a constant `config` and its unused pointers leave the link.
        let Config { mode, method, sensor, grid, .. } = *config;
        let intake = (config.create_intake)(&sensor, intake_memory)?;
        let detector = slot.as_mut_ptr();
        // SAFETY: each pointer is to a field of `slot`, and every field is initialized before the
        // slot is read.
        unsafe {
            (&raw mut (*detector).intake).write(intake);
            (&raw mut (*detector).mailbox_memory).write(mailbox_memory);
            (&raw mut (*detector).mailbox).write(None);
            let pipeline =
                &mut *(&raw mut (*detector).pipeline).cast::<MaybeUninit<Pipeline<'a>>>();
            Pipeline::init(pipeline, mode, method, (&sensor, grid), state_memory, memory)?;
            Ok(slot.assume_init_mut())
        }
    }

    /// Processes a complete frame that is in memory. Chunks that were pushed before are discarded.
    ///
    /// # Errors
    /// As [`process`](Self::process).
    pub fn detect(&mut self, frame: &[u8]) -> Result<Report<'_>, Error> {
        self.pipeline.run(self.intake.whole(frame)?, Request::WholeFrame(frame))
    }

    /// Consumes the frame's next bytes. Chunks may have any length and may split pixels.
    ///
    /// # Errors
    /// If the frame is too long or cannot be decoded. [`process`](Self::process) then fails too.
    #[inline]
    pub fn push(&mut self, chunk: &[u8]) -> Result<(), Error> {
        self.intake.push(chunk)
    }

    /// Ends the frame that was pushed, and processes it. Whatever the result, the next push begins
    /// a new frame.
    ///
    /// # Errors
    /// If the frame has the wrong length or cannot be decoded. The tracker is then unchanged.
    pub fn process(&mut self) -> Result<Report<'_>, Error> {
        self.pipeline.run(self.intake.finish()?, Request::Chunks)
    }

    /// [`process`](Self::process) for [`Config::with_refinement`]. If the frame needs a second pass,
    /// `read_frame` must push it again, or the next frame, to the resampler that it is given.
    ///
    /// # Errors
    /// As [`process`](Self::process), for either frame, and any error of `read_frame`.
    pub fn process_refined(
        &mut self,
        mut read_frame: impl FnMut(&mut Resampler<'_>) -> Result<(), Error>,
    ) -> Result<Report<'_>, Error> {
        self.pipeline.run(self.intake.finish()?, Request::Repeatable(&mut read_frame))
    }

    /// [`process`](Self::process), with `score` instead of the configured method. Its parameters
    /// are those of [`Scorer::score`](crate::Scorer::score). In video it is not called for an idle
    /// frame.
    ///
    /// # Errors
    /// As [`process`](Self::process), and any error of `score`.
    pub fn process_with(
        &mut self,
        mut score: impl for<'m> FnMut(Grid<'_>, &mut [u8], &'m mut [u8]) -> Result<Map<'m>, Error>,
    ) -> Result<Report<'_>, Error> {
        self.pipeline.run(self.intake.finish()?, Request::CustomScorer(&mut score))
    }

    /// Discards the chunks of a partial frame.
    pub fn abandon(&mut self) {
        self.intake.abandon();
    }

    /// The intake that [`push`](Self::push) feeds.
    pub fn intake_mut(&mut self) -> &mut AnyIntake<'a> {
        &mut self.intake
    }

    /// The tracker, for its settings and snapshots. `None` without [`Config::with_video`].
    pub fn tracker_mut(&mut self) -> Option<&mut Tracker<'a>> {
        self.pipeline.tracker_mut()
    }
}
