//! Video for the tracker's tests and benchmarks: data sets, their scores, and synthetic clips.

pub mod clips;
pub mod crossing;
pub mod disturbances;
pub mod traps;

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use salient::Pipeline;
use salient::input::Frame;
use salient::pipeline::video::{FrameResult, TrackerSettings, VideoPipeline};
use salient_core::{Format, Range, Rect, Sensor};

/// A frame's boxes, best first, each with its id.
pub type Boxes = Vec<(Rect, u32)>;

/// How to run the tracker over a sequence.
#[derive(Clone, Debug, Default)]
pub struct TrackerRun {
    /// The scorer.
    pub pipeline: Pipeline<'static>,
    /// The tracker's.
    pub settings: TrackerSettings,
    /// Whether the tracker is saved and restored after every frame.
    pub uses_snapshots: bool,
}

impl TrackerRun {
    /// The same run, with this time between frames.
    #[must_use]
    pub fn with_interval(&self, interval_ms: u32) -> Self {
        let settings =
            TrackerSettings { frame_interval_ms: Some(interval_ms), ..self.settings.clone() };
        Self { settings, ..self.clone() }
    }

    /// Runs a new tracker over `frames`.
    pub fn track(&self, frames: impl IntoIterator<Item = Frame>) -> Vec<FrameResult> {
        let (mut frames, mut memory) = (frames.into_iter().peekable(), Vec::new());
        let sensor = frames.peek().unwrap().sensor();
        let mut video =
            VideoPipeline::new(self.pipeline, sensor, &self.settings, &mut memory).unwrap();
        let process = |frame| {
            let result = video.process_frame(&frame).unwrap();
            if self.uses_snapshots {
                let (snapshot, tracker) = (video.save_snapshot().unwrap(), video.tracker_mut());
                tracker.restore(&snapshot, tracker.frame_interval_ms()).unwrap();
            }
            result
        };
        frames.map(process).collect()
    }
}

/// Each frame's boxes: all of them, or those that moved.
pub fn get_boxes(results: &[FrameResult], only_moved: bool) -> Vec<Boxes> {
    let get_frame_boxes = |result: &FrameResult| {
        let selected = result.objects.iter().filter(|tracked| tracked.moved || !only_moved);
        selected.map(|tracked| (tracked.object.bounds, tracked.id)).collect()
    };
    results.iter().map(get_frame_boxes).collect()
}

/// The number of objects that arrive.
pub fn count_arrivals(results: &[FrameResult]) -> usize {
    results.iter().flat_map(|result| &result.objects).filter(|tracked| tracked.arrived).count()
}

/// The sensor whose frames [`decode_video`] gives.
pub fn probe_sensor(path: &Path) -> Sensor {
    let arguments = "-v error -select_streams v -show_entries stream=width,height -of csv=p=0";
    let size = crate::run_command(Command::new("ffprobe").args(arguments.split(' ')).arg(path));
    let (width, height) = size.trim().split_once(',').unwrap();
    let sensor = Sensor::new(Format::I420, width.parse().unwrap(), height.parse().unwrap());
    Sensor { range: Range::Limited, ..sensor }
}

/// A video file's frames.
pub fn decode_video(path: &Path) -> impl Iterator<Item = Frame> + use<> {
    let sensor = probe_sensor(path);
    let frames = decode_raw(path, "yuv420p", sensor.frame_bytes().unwrap() as usize);
    frames.map(move |bytes| Frame::Raw(sensor, bytes))
}

/// The same as RGB565, for which the budgets are stated.
pub fn decode_rgb565(path: &Path) -> impl Iterator<Item = Frame> + use<> {
    let size = probe_sensor(path).size;
    let sensor = Sensor::new(Format::Rgb565Be, size.width, size.height);
    decode_raw(path, "rgb565be", 2 * size.area()).map(move |bytes| Frame::Raw(sensor, bytes))
}

fn decode_raw(
    path: &Path,
    format: &str,
    frame_bytes: usize,
) -> impl Iterator<Item = Vec<u8>> + use<> {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-nostdin", "-threads", "1", "-i"]).arg(path);
    command.args(["-pix_fmt", format, "-f", "rawvideo", "-"]).stdout(Stdio::piped());
    let mut ffmpeg = command.spawn().expect("ffmpeg, which tests/setup installs");
    std::iter::from_fn(move || {
        let mut frame = vec![0; frame_bytes];
        let is_complete = ffmpeg.stdout.as_mut().unwrap().read_exact(&mut frame).is_ok();
        assert!(is_complete || ffmpeg.wait().unwrap().success(), "{command:?}");
        is_complete.then_some(frame)
    })
}
