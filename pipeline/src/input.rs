//! One input frame: a decoded image, or the bytes of a sensor.

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use salient_core::{AnyIntake, Sensor};

use crate::image::Image;

/// Whether `path` is `-`, which means standard input or output.
pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// One frame, from an image file or from a sensor.
#[derive(Clone, Debug)]
pub enum Frame {
    /// Passed to the core upright, opaque and as RGB888.
    Image(Image),
    /// Passed to the core unchanged.
    Raw(Sensor, Vec<u8>),
}

impl Frame {
    /// Decodes an image file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if is_stream(path) { Image::read(std::io::stdin()) } else { Image::open(path) }
            .map(Self::Image)
    }

    /// The layout of [`bytes`](Self::bytes).
    pub fn sensor(&self) -> Sensor {
        match self {
            Self::Image(image) => image.sensor(),
            Self::Raw(sensor, _) => *sensor,
        }
    }

    /// The bytes that are passed to the core.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Image(image) => image.to_rgb().into_raw().into(),
            Self::Raw(_, bytes) => bytes.into(),
        }
    }

    /// Pushes the frame's bytes, discarding any partial frame. `finish` reports any error in them.
    pub(crate) fn push_to(&self, intake: &mut AnyIntake<'_>) {
        intake.abandon();
        let _ = match self {
            Self::Image(image) => image.push_to(intake),
            Self::Raw(_, bytes) => intake.push(bytes),
        };
    }
}
