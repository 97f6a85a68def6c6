//! A detector's two halves, for capturing one frame while the last is processed.

use super::mailbox::{Mailbox, Receiver, Sender};
use super::pipeline::{Pipeline, Request};
use super::{Detector, Report};
use crate::invariant::DebugUnwrap;
use crate::memory::copy_prefix;
use crate::track::Tracker;
use crate::{AnyIntake, Error, Grid};

/// The half of a [`Detector`] that belongs to the camera's interrupt, thread or core.
#[derive(Debug)]
pub struct Capture<'a> {
    intake: &'a mut AnyIntake<'a>,
    sender: Sender<'a>,
    /// Frames lost since the last one that was delivered.
    dropped_frame_count: u32,
}

/// The half of a [`Detector`] that belongs to the main loop.
#[derive(Debug)]
pub struct Processor<'a> {
    pipeline: &'a mut Pipeline<'a>,
    receiver: Receiver<'a>,
    /// The tracker's own frame interval, while a longer one covers dropped frames.
    saved_interval_ms: Option<u32>,
}

impl<'a> Detector<'a> {
    /// Splits the detector into halves that run concurrently, and never block each other.
    ///
    /// The halves borrow the detector for good. To move one into an interrupt handler, create the
    /// detector in a `static` with [`new_in`](Self::new_in).
    ///
    /// ```
    /// use salient_core::{Config, Detector, Format, Method, Sensor};
    ///
    /// const SENSOR: Sensor = Sensor::new(Format::Gray8, 64, 48);
    /// const CONFIG: Config = Config::new(SENSOR, Method::REGIONAL).with_double_buffer();
    /// let mut memory = [0; CONFIG.bytes()];
    /// let mut detector = Detector::new(&CONFIG, &mut memory)?;
    /// let (mut capture, mut processor) = detector.split()?;
    ///
    /// // In the interrupt:
    /// capture.push(&[90; 64 * 48])?;
    /// capture.end_frame();
    /// // In the main loop:
    /// assert!(processor.is_frame_ready());
    /// assert_eq!(processor.process()?.subject(), None);
    /// # Ok::<(), salient_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// Without [`Config::with_double_buffer`](super::Config::with_double_buffer).
    pub fn split(&'a mut self) -> Result<(Capture<'a>, Processor<'a>), Error> {
        let Self { intake, pipeline, mailbox_memory, mailbox } = self;
        let error = Error::Configuration { reason: "split needs a double buffer" };
        let (sender, receiver) = mailbox.insert(Mailbox::new(mailbox_memory).ok_or(error)?).split();
        Ok((
            Capture { intake, sender, dropped_frame_count: 0 },
            Processor { pipeline, receiver, saved_interval_ms: None },
        ))
    }
}

impl Capture<'_> {
    /// Consumes the frame's next bytes. Chunks may have any length and may split pixels.
    ///
    /// # Errors
    /// If the frame is too long or cannot be decoded. [`Processor::process`] reports it too.
    #[inline]
    pub fn push(&mut self, chunk: &[u8]) -> Result<(), Error> {
        self.intake.push(chunk)
    }

    /// Ends the frame, and passes its grid or its error to the [`Processor`]. If that has not
    /// finished the last frame, this one is dropped and the result is `false`.
    pub fn end_frame(&mut self) -> bool {
        let dropped_frame_count = self.dropped_frame_count;
        let is_valid = self.sender.send(|message| {
            message.dropped_frame_count = dropped_frame_count;
            message.status = self.intake.finish().map(|grid| {
                copy_prefix(grid.cells, message.grid.cells);
                message.grid = Grid { cells: core::mem::take(&mut message.grid.cells), ..grid };
            });
            message.status.is_ok()
        });
        if is_valid.is_none() {
            self.intake.abandon();
        }
        self.dropped_frame_count =
            if is_valid == Some(true) { 0 } else { dropped_frame_count.saturating_add(1) };
        is_valid.is_some()
    }

    /// Discards the chunks of a partial frame.
    pub fn abandon(&mut self) {
        self.intake.abandon();
    }
}

impl<'a> Processor<'a> {
    /// Whether a frame has ended and awaits [`process`](Self::process).
    pub fn is_frame_ready(&self) -> bool {
        self.receiver.is_full()
    }

    /// Processes the frame that the [`Capture`] has ended. The tracker's frame interval is the
    /// sensor's: the time of dropped frames is added here.
    ///
    /// # Errors
    /// [`Error::NoFrame`] if none is ready, and otherwise as [`Detector::process`].
    pub fn process(&mut self) -> Result<Report<'_>, Error> {
        self.restore_frame_interval();
        let (pipeline, saved_interval_ms) = (&mut *self.pipeline, &mut self.saved_interval_ms);
        let result = self.receiver.receive(move |message| {
            message.status?;
            if let Some(tracker) =
                pipeline.tracker_mut().filter(|_| message.dropped_frame_count > 0)
            {
                let interval_ms = *saved_interval_ms.insert(tracker.frame_interval_ms());
                let frame_count = message.dropped_frame_count.saturating_add(1);
                tracker.set_frame_interval_ms(interval_ms.saturating_mul(frame_count))?;
            }
            let report = pipeline
                .run(Grid { cells: message.grid.cells, ..message.grid }, Request::Chunks)?;
            Ok(Report { dropped_frame_count: message.dropped_frame_count, ..report })
        });
        result.unwrap_or(Err(Error::NoFrame))
    }

    /// As [`Detector::tracker_mut`].
    pub fn tracker_mut(&mut self) -> Option<&mut Tracker<'a>> {
        self.restore_frame_interval();
        self.pipeline.tracker_mut()
    }

    fn restore_frame_interval(&mut self) {
        if let Some((tracker, interval_ms)) =
            self.pipeline.tracker_mut().zip(self.saved_interval_ms.take())
        {
            tracker.set_frame_interval_ms(interval_ms).ok().debug_unwrap();
        }
    }
}
