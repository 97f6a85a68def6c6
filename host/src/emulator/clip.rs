//! A whole clip on the board, beside the host.

use std::fs::{self, File};
use std::io::{BufWriter, Write};

use anyhow::{Context, Result, ensure};
use salient_core::track::Tracker;

use super::{Emulator, protocol};
use crate::Pipeline;
use crate::input::Frame;
use crate::io::interrupt;
use crate::pipeline::video::{TrackerSettings, VideoPipeline};
use salient_protocol::clip::{CLIP_FILE, ClipSettings, FrameReport, Tracks};

/// The board's and the host's results for each frame of a clip.
#[derive(Clone, Debug)]
pub struct ClipRun {
    /// With the board's measurements.
    pub board: Vec<FrameReport>,
    /// The host's.
    pub host: Vec<Tracks>,
}

impl ClipRun {
    /// How the two differ in a frame, if they do.
    pub fn describe_difference(&self, frame: usize) -> Option<String> {
        let (board, host) = (self.board[frame].tracks, self.host[frame]);
        (board != host).then(|| format!("the firmware tracked {board:?}, and the host {host:?}"))
    }
}

impl Emulator {
    /// Sends `frames` through one tracker in the harness, and through one on the host.
    pub fn run_clip(
        &self,
        pipeline: &Pipeline<'_>,
        settings: &TrackerSettings,
        mut frames: impl Iterator<Item = Result<Frame>>,
    ) -> Result<ClipRun> {
        ensure!(!settings.is_motion_only, "the harness always runs a scorer");
        let (first, mut memory) = (frames.next().context("the video has no frame")??, Vec::new());
        let mut tracking = VideoPipeline::new(*pipeline, first.sensor(), settings, &mut memory)?;
        let (mut framer, mut host) =
            (Tracks::framer(&pipeline.configure_sensor(&first))?, Vec::new());

        let _deferred = interrupt::defer_exit();
        let directory = tempfile::tempdir()?;
        fs::write(
            directory.path().join(protocol::REQUEST_FILE.to_str()?),
            self.encode_request(pipeline, &first),
        )?;
        let mut clip = BufWriter::new(File::create(directory.path().join(CLIP_FILE.to_str()?))?);
        let (sensor, mut mask_memory) = (pipeline.configure_sensor(&first), Vec::new());
        let (_, ignore_mask) = settings.allocate(&sensor, 0, &mut mask_memory);
        // The tracker has been given `settings`, and supplies their defaults.
        let tracker = tracking.tracker_mut();
        let header = ClipSettings {
            frame_interval_ms: tracker.frame_interval_ms(),
            min_area: tracker.min_area,
            max_area: tracker.max_area,
            min_duration_ms: tracker.min_duration_ms,
            ignore_mask_bytes: ignore_mask.len() as u32,
            snapshot_period: self.snapshot_period.unwrap_or(0),
            linger: tracker.linger,
            sensitivity: settings.sensitivity.unwrap_or(Tracker::SENSITIVITY).into(),
        };
        clip.write_all(&[bytemuck::bytes_of(&header), ignore_mask].concat())?;
        let mut snapshot = vec![0; Tracker::snapshot_bytes(sensor.grid_size())];
        for frame in [Ok(first)].into_iter().chain(frames) {
            ensure!(!interrupt::is_requested(), "interrupted");
            let frame = frame?;
            tracking.process_frame(&frame)?;
            host.push(Tracks::of(tracking.tracker_mut(), &mut framer));
            header.cycle_snapshot(tracking.tracker_mut(), host.len().try_into()?, &mut snapshot)?;
            let bytes = frame.bytes();
            clip.write_all(&u32::try_from(bytes.len())?.to_le_bytes())?;
            clip.write_all(&bytes)?;
        }
        clip.flush()?;

        let extended = Self { timeout: self.timeout * u32::try_from(host.len())?, ..self.clone() };
        let reply =
            extended.fetch_reply(directory.path(), host.len() * size_of::<FrameReport>())?;
        let board =
            reply.chunks(size_of::<FrameReport>()).map(bytemuck::pod_read_unaligned).collect();
        Ok(ClipRun { board, host })
    }
}
