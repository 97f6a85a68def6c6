//! The options for video.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use salient::image::open_mask;
use salient::io::escape_path;
use salient::pipeline::video::TrackerSettings;

use super::parse::parse_numbers;

/// The tracker's settings, which `verify` shares with the other commands.
#[derive(clap::Args)]
#[command(next_help_heading = "Video")]
pub struct TrackingArgs {
    /// The frame rate, such as 2, 29.97 or 1/60 [default: from Y4M or EXIF, or else 30]
    #[arg(long, value_name = "N", value_parser = parse_frame_rate)]
    pub fps: Option<[u32; 2]>,
    /// From 0 to 100: higher finds fainter motion, and more false objects [default: 50]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=100))]
    sensitivity: Option<u8>,
    /// An image, scaled to the frame, whose white part is ignored
    #[arg(long, value_name = "MASK")]
    pub ignore: Option<PathBuf>,
    /// Omits objects of fewer pixels
    #[arg(long, value_name = "PIXELS")]
    min_area: Option<u32>,
    /// Omits objects of more pixels
    #[arg(long, value_name = "PIXELS")]
    max_area: Option<u32>,
    /// How long an object must be in view before it arrives
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration_ms)]
    min_duration: Option<u32>,
    /// For how many frames something that has stopped stays a subject [default: 10 seconds of them]
    #[arg(long, value_name = "FRAMES")]
    linger: Option<u16>,
    /// Restores the tracker's snapshot before the first frame; implies --sequence
    #[arg(long, value_name = "FILE")]
    pub load_state: Option<PathBuf>,
}

/// The options of `map`, `find` and `crop`.
#[derive(clap::Args)]
#[command(next_help_heading = "Video")]
pub struct SequenceArgs {
    /// Tracks all inputs, and a directory's files in name order, as one camera's frames
    #[arg(long)]
    sequence: bool,
    #[command(flatten)]
    pub tracking: TrackingArgs,
    /// Saves the tracker's snapshot after the last frame; implies --sequence
    #[arg(long, value_name = "FILE")]
    pub save_state: Option<PathBuf>,
    /// Scores each frame independently: no motion, ids, events or smoothing
    #[arg(long, conflicts_with_all = ["load_state", "save_state", "sensitivity", "min_duration"])]
    pub no_steady: bool,
}

fn parse_frame_rate(text: &str) -> Result<[u32; 2]> {
    let from_decimal = || {
        let rate: f64 = text.parse().ok()?;
        let denominator = if rate.fract() == 0.0 { 1 } else { 100_000 };
        Some([(rate * f64::from(denominator)).round() as u32, denominator])
    };
    parse_numbers(text, &['/', ':'])
        .or_else(from_decimal)
        .filter(|&[frames, seconds]| frames > 0 && u64::from(frames) <= 1000 * u64::from(seconds))
        .context("expected frames per second, above 0 and at most 1000, such as 2, 29.97 or 1/60")
}

fn parse_duration_ms(text: &str) -> Result<u32> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=86_400.0).contains(seconds));
    let seconds: f64 = seconds.context("expected seconds from 0 to 86400, such as 1.5")?;
    Ok((1000.0 * seconds).round() as u32)
}

impl TrackingArgs {
    /// Reads the mask. The frame interval is left to the caller, since it depends on the input.
    pub fn build_settings(&self) -> Result<TrackerSettings> {
        let Self { sensitivity, linger, min_area, max_area, min_duration, .. } = *self;
        ensure!(max_area.is_none() || min_area <= max_area, "--min-area exceeds --max-area");
        let read_mask = |path: &Path| open_mask(path).with_context(|| escape_path(path));
        Ok(TrackerSettings {
            frame_interval_ms: None,
            sensitivity,
            linger,
            min_area,
            max_area,
            min_duration_ms: min_duration,
            ignore_mask: self.ignore.as_deref().map(read_mask).transpose()?,
            is_motion_only: false,
        })
    }

    /// The settings for a clip whose header has `frame_rate`.
    pub fn build_clip_settings(&self, frame_rate: [u32; 2]) -> Result<TrackerSettings> {
        let frame_interval_ms = Some(self.get_frame_interval_ms(frame_rate));
        Ok(TrackerSettings { frame_interval_ms, ..self.build_settings()? })
    }

    /// The interval at `--fps`, or else at `default_frame_rate`. It is at least 1 ms.
    pub fn get_frame_interval_ms(&self, default_frame_rate: [u32; 2]) -> u32 {
        let [frames, seconds] = self.fps.unwrap_or(default_frame_rate).map(u64::from);
        ((1000 * seconds + frames / 2) / frames).clamp(1, u32::MAX.into()) as u32
    }

    /// Returns an option that was given, and that would be lost on a still image.
    pub fn find_video_option(&self) -> Option<&'static str> {
        let options = [
            ("--fps", self.fps.is_some()),
            ("--sensitivity", self.sensitivity.is_some()),
            ("--ignore", self.ignore.is_some()),
            ("--max-area", self.max_area.is_some()),
            ("--min-duration", self.min_duration.is_some()),
        ];
        options.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}

impl SequenceArgs {
    pub fn is_sequence(&self) -> bool {
        self.sequence || self.save_state.is_some() || self.tracking.load_state.is_some()
    }
}
