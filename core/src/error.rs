use core::fmt;

use crate::geometry::Size;

/// Everything that can go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// A buffer is shorter than its `const fn` says.
    BufferTooSmall {
        /// The length that is enough.
        needed: usize,
    },
    /// A frame had too few bytes or too many.
    FrameLength {
        /// What the [`Sensor`](crate::Sensor) describes.
        expected: u32,
        /// What had been pushed.
        actual: u32,
    },
    /// A side is zero, or the frame takes 4 GiB or more.
    FrameSize,
    /// The pixel format works in pairs of columns or rows, and the frame has an odd number.
    OddSize,
    /// The stride is shorter than a row's pixels.
    Stride {
        /// The bytes in a row's pixels.
        minimum: u32,
    },
    /// A setting is outside its range.
    Setting {
        /// What it is called.
        name: &'static str,
        /// The least it may be.
        min: u16,
        /// The most it may be.
        max: u16,
    },
    /// The bytes are not a weights file, or it is cut short or damaged.
    Weights,
    /// The weights file describes a network that is too large, or of a shape that cannot run.
    WeightsDesign,
    /// The weights file is of a format that this release does not know.
    WeightsVersion {
        /// The file's version.
        found: u32,
    },
    /// A JPEG frame cannot be decoded.
    Jpeg(JpegError),
    /// [`Format::Jpeg`](crate::Format::Jpeg) needs a [`JpegIntake`](crate::JpegIntake), which
    /// takes no other format.
    WrongIntake,
    /// The bytes are not a tracker's snapshot, or it is truncated or damaged.
    Snapshot,
    /// The snapshot is of a format that this release does not know.
    SnapshotVersion {
        /// The snapshot's version.
        found: u16,
    },
    /// The snapshot was saved by a tracker with another grid.
    SnapshotGrid {
        /// The snapshot's grid.
        found: crate::Size,
    },
    /// The call needs a frame, and none is pending.
    NoFrame,
    /// A [`Config`](crate::Config) lacks an option that is needed, or has two that conflict.
    Configuration {
        /// Which options.
        reason: &'static str,
    },
}

/// Returns [`Error::Setting`] from the enclosing function unless the value is in range.
/// A macro, because `?` does not work in a `const fn`.
macro_rules! require {
    ($name:literal, $value:expr, $min:expr, $max:expr) => {
        let (value, min, max) = ($value as u16, $min as u16, $max as u16);
        if value < min || value > max {
            return Err($crate::Error::Setting { name: $name, min, max });
        }
    };
}
pub(crate) use require;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BufferTooSmall { needed } => write!(f, "a buffer needs a length of {needed}"),
            Self::FrameLength { expected, actual } => {
                write!(f, "expected a frame of {expected} bytes, got {actual}")
            }
            Self::FrameSize => f.write_str("a frame needs at least one pixel, and under 4 GiB"),
            Self::OddSize => f.write_str(
                "YUV formats need an even width; NV12, NV21, I420 and Bayer an even height too",
            ),
            Self::Stride { minimum } => write!(f, "the stride must be at least {minimum} bytes"),
            Self::Setting { name, min, max } => write!(f, "{name} must be from {min} to {max}"),
            Self::Weights => f.write_str("not a weights file, or a damaged one"),
            Self::WeightsDesign => {
                f.write_str("the weights' network is too large, or of a shape that cannot run")
            }
            Self::WeightsVersion { found } => {
                write!(f, "weights format {found} is unknown to this release")
            }
            Self::Jpeg(error) => error.fmt(f),
            Self::WrongIntake => {
                f.write_str("JPEG frames vary in length, and they alone need the JPEG intake")
            }
            Self::Snapshot => f.write_str("not a tracker's snapshot, or a damaged one"),
            Self::SnapshotVersion { found } => {
                write!(f, "snapshot format {found} is unknown to this release")
            }
            Self::SnapshotGrid { found: crate::Size { width, height } } => {
                write!(f, "the snapshot is for another grid, of {width}×{height} cells")
            }
            Self::NoFrame => f.write_str("no frame is pending"),
            Self::Configuration { reason } => f.write_str(reason),
        }
    }
}

impl core::error::Error for Error {}

/// Why a [`JpegIntake`](crate::JpegIntake) rejected a frame. The next frame is unaffected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum JpegError {
    /// The frame has no start-of-image marker.
    NoStart,
    /// The segments before the scan are corrupt or truncated.
    Header,
    /// It is progressive, which cannot be decoded without holding the frame.
    Progressive,
    /// It uses an unsupported coding process or sampling: see `docs/jpeg.md`.
    Unsupported,
    /// Its size is not the sensor's.
    Size {
        /// The JPEG's size.
        found: Size,
    },
    /// The scan is truncated or corrupt.
    Torn,
}

impl From<JpegError> for Error {
    fn from(error: JpegError) -> Self {
        Self::Jpeg(error)
    }
}

impl fmt::Display for JpegError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoStart => "not a JPEG: there is no start marker",
            Self::Header => "the JPEG's header is corrupt or truncated",
            Self::Progressive => "the JPEG is progressive, and only baseline can be streamed",
            Self::Unsupported => {
                "the JPEG is not baseline: it must be 8-bit, Huffman-coded, grey or of three \
                 components, and in one scan"
            }
            Self::Size { found: Size { width, height } } => {
                return write!(f, "the JPEG's size is {width}x{height}, which is not the sensor's");
            }
            Self::Torn => "the JPEG's scan is torn: it is truncated or corrupt",
        })
    }
}
