//! One input of a command, classified as a still image or a video.

use std::iter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use salient::input::Frame;
use salient::io::{FrameReader, Source, escape_path};
use salient_core::{Matrix, Sensor};

use crate::origin::Origin;
use crate::{batch, console};

enum Encoding {
    Image,
    /// With the matrix from `--matrix`.
    Y4m(Option<Matrix>),
    Raw(Sensor),
}

pub struct Input {
    pub source: Source,
    encoding: Encoding,
    pub is_video: bool,
}

impl Input {
    /// `sensor` is from `--raw`. A raw file is a video if it has several frames. A raw pipe cannot
    /// be counted, so `is_raw_pipe_video` decides.
    pub fn new(
        path: PathBuf,
        sensor: Option<Sensor>,
        matrix: Option<Matrix>,
        is_raw_pipe_video: bool,
    ) -> Self {
        let source = Source::new(path);
        let (encoding, is_video) = match sensor {
            Some(sensor) if source.is_regular_file() => {
                let frames = FrameReader::open_raw(&source, sensor);
                (Encoding::Raw(sensor), frames.is_ok_and(|mut frames| frames.nth(1).is_some()))
            }
            Some(sensor) => (Encoding::Raw(sensor), is_raw_pipe_video),
            None if source.is_y4m() => (Encoding::Y4m(matrix), true),
            None => (Encoding::Image, false),
        };
        Self { source, encoding, is_video }
    }

    pub fn path(&self) -> &Path {
        self.source.path()
    }

    pub fn is_image(&self) -> bool {
        matches!(self.encoding, Encoding::Image)
    }

    /// Reads an image, or a raw input of exactly one frame. Errors name the input.
    pub fn read_still(&self) -> Result<Frame> {
        let frame = match self.encoding {
            Encoding::Image => self.source.read_image().map(|image| {
                if image.has_more_frames() {
                    console::print_warning(format_args!(
                        "{}: only the first of its frames or pages is used: it is read as a still image",
                        escape_path(self.path())
                    ));
                }
                Frame::Image(image)
            }),
            Encoding::Y4m(_) => Err(anyhow!("expected an image, got a video")),
            Encoding::Raw(_) => self.open_frames().and_then(FrameReader::read_only_frame),
        };
        frame.with_context(|| escape_path(self.path()))
    }

    /// Opens a raw or Y4M input.
    pub fn open_frames(&self) -> Result<FrameReader> {
        match self.encoding {
            Encoding::Image => Err(anyhow!("expected a video, got an image")),
            Encoding::Y4m(matrix) => FrameReader::open_y4m(&self.source, matrix),
            Encoding::Raw(sensor) => FrameReader::open_raw(&self.source, sensor),
        }
    }

    /// Iterates over the frames of any input, each with its origin. Errors name the input.
    fn read_frames(&self) -> Box<dyn Iterator<Item = (Origin<'_>, Result<Frame>)> + Send + '_> {
        let path = self.path();
        if self.is_image() {
            return Box::new(iter::once((Origin { path, frame: None }, self.read_still())));
        }
        let frames: Box<dyn Iterator<Item = _> + Send> = match self.open_frames() {
            Ok(frames) => Box::new(frames),
            Err(error) => Box::new(iter::once(Err(error))),
        };
        Box::new(frames.enumerate().map(move |(index, frame)| {
            (Origin { path, frame: Some(index) }, frame.with_context(|| escape_path(path)))
        }))
    }
}

/// Runs `process` on every frame of `inputs` independently, as [`batch::process_in_parallel`] does.
pub fn process_frames<'a, R: Send>(
    inputs: &'a [Input],
    process: impl Fn(&Frame) -> Result<R> + Sync,
    mut emit: impl FnMut(Origin<'_>, R) -> Result<()>,
) -> Result<()> {
    let process = |(origin, frame): (Origin<'a>, Result<Frame>)| {
        Ok((origin, process(&frame?).with_context(|| origin.to_string())?))
    };
    let emit = |(origin, result)| emit(origin, result);
    if inputs.iter().all(Input::is_image) {
        // Decoding is then parallel too.
        let decode_and_process = |input: &'a Input| {
            process((Origin { path: input.path(), frame: None }, input.read_still()))
        };
        return batch::process_in_parallel(inputs.iter(), decode_and_process, emit);
    }
    batch::process_in_parallel(inputs.iter().flat_map(Input::read_frames), process, emit)
}
