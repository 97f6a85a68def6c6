//! One iterator over the frames of raw, Motion JPEG and Y4M inputs.

use std::io::BufReader;

use anyhow::{Context, Result, ensure};
use salient_core::{Format, Matrix, Sensor};

use super::mjpeg::{MjpegReader, TruncatedInput};
use super::raw_frames::RawFrameReader;
use super::source::Source;
use super::y4m::{self, Metadata};
use crate::input::Frame;

/// How an input ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Termination {
    /// It was read to its end, though some frames may have been errors.
    Complete,
    /// It ended inside a JPEG, which was the last error.
    TruncatedJpeg,
    /// The last error prevented further reading.
    Failed,
}

/// The outer error ends the input, and the inner is one frame's.
type ReadFrame = dyn FnMut() -> Result<Option<Result<Frame>>> + Send;

/// Reads frames one at a time. A bad JPEG is an error after which iteration continues.
pub struct FrameReader {
    read_frame: Box<ReadFrame>,
    metadata: Metadata,
    termination: Option<Termination>,
}

impl FrameReader {
    /// Opens a sensor's frames. A JPEG sensor of size zero takes the size of the first valid frame.
    pub fn open_raw(source: &Source, sensor: Sensor) -> Result<Self> {
        let reader = BufReader::new(source.open()?);
        let read_frame: Box<ReadFrame> = if sensor.format == Format::Jpeg {
            let mut frames = MjpegReader::new(reader, sensor);
            Box::new(move || frames.read_frame())
        } else {
            let metadata =
                source.is_regular_file().then(|| source.path().metadata()).transpose()?;
            let mut frames = RawFrameReader::new(reader, sensor, metadata.map(|file| file.len()))?;
            Box::new(move || Ok(frames.read_frame()?.map(Ok)))
        };
        Ok(Self { read_frame, metadata: Metadata::default(), termination: None })
    }

    /// Opens Y4M, and reads its header. `matrix` overrides the [default](y4m::guess_matrix).
    pub fn open_y4m(source: &Source, matrix: Option<Matrix>) -> Result<Self> {
        let mut frames = y4m::Reader::new(BufReader::new(source.open()?), matrix)?;
        let metadata = frames.metadata;
        let read_frame = Box::new(move || Ok(frames.read_frame()?.map(Ok)));
        Ok(Self { read_frame, metadata, termination: None })
    }

    /// The Y4M header's fields, or their defaults for other inputs.
    pub fn metadata(&self) -> Metadata {
        self.metadata
    }

    /// How the input ended, once it has.
    pub fn termination(&self) -> Option<Termination> {
        self.termination
    }

    /// Returns the frame of an input that must have exactly one.
    pub fn read_only_frame(mut self) -> Result<Frame> {
        let frame = self.next().context("the input has no frame")??;
        if frame.sensor().format == Format::Jpeg {
            ensure!(self.next().is_none(), "expected one JPEG, got more");
            return Ok(frame);
        }
        // The total length helps to find a wrong format or size.
        let frame_bytes = frame.bytes().len() as u64;
        let mut total_bytes = frame_bytes;
        for extra_frame in self {
            extra_frame?;
            total_bytes += frame_bytes;
        }
        ensure!(
            total_bytes == frame_bytes,
            "expected one frame of {frame_bytes} bytes, got {total_bytes}"
        );
        Ok(frame)
    }
}

impl Iterator for FrameReader {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Result<Frame>> {
        if self.termination.is_some() {
            return None;
        }
        let item = (self.read_frame)();
        self.termination = match &item {
            Err(_) => Some(Termination::Failed),
            Ok(None) => Some(Termination::Complete),
            Ok(Some(Err(error))) if error.is::<TruncatedInput>() => {
                Some(Termination::TruncatedJpeg)
            }
            Ok(Some(_)) => None,
        };
        item.transpose().map(Result::flatten)
    }
}
