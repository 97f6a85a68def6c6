//! One camera's tracker, from the state that it loads to the state that it saves.

use anyhow::{Context, Result};
use salient::Pipeline;
use salient::input::Frame;
use salient::io::y4m::{DEFAULT_FRAME_RATE, Metadata};
use salient::io::{escape_path, read_capture_time_ms};
use salient::pipeline::video::{FrameResult, TrackerSettings, VideoPipeline};

use crate::input::Input;
use crate::options::TrackingArgs;
use crate::state_file::StateFile;

/// The frame rate of photos whose capture times do not increase, as in a burst within one second.
const BURST_FRAME_RATE: [u32; 2] = [2, 1];

pub struct Session<'a> {
    pipeline: Pipeline<'static>,
    args: &'a TrackingArgs,
    settings: &'a TrackerSettings,
    /// Taken at the first frame, whose sensor decides its length.
    memory: Option<&'a mut Vec<u8>>,
    video: Option<VideoPipeline<'a>>,
    /// From `--load-state`, until the first frame.
    snapshot: Option<Vec<u8>>,
    /// The capture time of the last frame that was tracked, if it had one.
    capture_time_ms: Option<i64>,
}

impl<'a> Session<'a> {
    /// `settings` are those that `args` build.
    pub fn new(
        pipeline: Pipeline<'static>,
        args: &'a TrackingArgs,
        settings: &'a TrackerSettings,
        memory: &'a mut Vec<u8>,
    ) -> Result<Self> {
        let (mut snapshot, mut capture_time_ms) = (None, None);
        if let Some(path) = &args.load_state {
            let state = StateFile::read(path).with_context(|| escape_path(path))?;
            (snapshot, capture_time_ms) = (Some(state.snapshot), state.capture_time_ms);
        }
        let memory = Some(memory);
        Ok(Self { pipeline, args, settings, memory, video: None, snapshot, capture_time_ms })
    }

    /// Tracks a frame of `input`. `metadata` is `None` for a still. The outer error ends the
    /// session, and the inner is this frame's.
    pub fn track_frame(
        &mut self,
        frame: &Frame,
        input: &Input,
        metadata: Option<Metadata>,
    ) -> Result<Result<FrameResult>> {
        let may_have_exif = metadata.is_none() && input.source.is_regular_file();
        let capture_time_ms = may_have_exif.then(|| read_capture_time_ms(input.path())).flatten();
        let interval_ms = match (self.capture_time_ms, capture_time_ms) {
            (Some(previous), Some(current)) if current > previous => {
                current.abs_diff(previous).try_into().unwrap_or(u32::MAX)
            }
            (_, Some(_)) => self.args.get_frame_interval_ms(BURST_FRAME_RATE),
            (_, None) => {
                let header_rate = metadata.map_or(DEFAULT_FRAME_RATE, |header| header.frame_rate);
                self.args.get_frame_interval_ms(header_rate)
            }
        };

        if let Some(memory) = self.memory.take() {
            let video = VideoPipeline::new(self.pipeline, frame.sensor(), self.settings, memory);
            self.video = Some(video.with_context(|| escape_path(input.path()))?);
        }
        let video = self.video.as_mut().context("the tracker could not be created")?;
        video.tracker_mut().set_frame_interval_ms(interval_ms)?;
        if let Some((snapshot, path)) = self.snapshot.take().zip(self.args.load_state.as_ref()) {
            video
                .tracker_mut()
                .restore(&snapshot, interval_ms)
                .with_context(|| escape_path(path))?;
        }
        Ok(video.process_frame(frame).inspect(|_| self.capture_time_ms = capture_time_ms))
    }

    /// Makes the next frame a scene cut.
    pub fn reset(&mut self) {
        self.video.iter_mut().for_each(|video| video.tracker_mut().reset());
    }

    /// Returns `None` if no frame has been tracked.
    pub fn save_state(&mut self) -> Result<Option<StateFile>> {
        let snapshot = self.video.as_mut().map(VideoPipeline::save_snapshot).transpose()?;
        Ok(snapshot.map(|snapshot| StateFile { snapshot, capture_time_ms: self.capture_time_ms }))
    }
}
