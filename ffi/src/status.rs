use core::ffi::c_char;

use salient_core::{Error, JpegError};

/// `SALIENT_OK` or a `SALIENT_ERROR_` code.
pub type salient_status_t = u32;

/// Success.
pub const SALIENT_OK: salient_status_t = 0;
/// A pointer is null or misaligned.
pub const SALIENT_ERROR_POINTER: salient_status_t = 1;
/// A buffer is too short.
pub const SALIENT_ERROR_SHORT_BUFFER: salient_status_t = 2;
/// Two buffers overlap.
pub const SALIENT_ERROR_OVERLAP: salient_status_t = 3;
/// A constant is unknown, a number is outside its range, or an option is missing.
pub const SALIENT_ERROR_SETTING: salient_status_t = 4;
/// The width, height or stride does not suit the pixel format.
pub const SALIENT_ERROR_FRAME_SHAPE: salient_status_t = 5;
/// The frame had too few bytes or too many.
pub const SALIENT_ERROR_FRAME_LENGTH: salient_status_t = 6;
/// The object is not initialized, or no frame was begun.
pub const SALIENT_ERROR_ORDER: salient_status_t = 7;
/// The weights are damaged, too large, or of an unknown version.
pub const SALIENT_ERROR_WEIGHTS: salient_status_t = 8;
/// The call interrupted another one on the same object, or the last frame is still pending.
pub const SALIENT_ERROR_BUSY: salient_status_t = 9;
/// The frame holds no JPEG, or the JPEG's header is damaged.
pub const SALIENT_ERROR_JPEG_HEADER: salient_status_t = 10;
/// The JPEG is progressive.
pub const SALIENT_ERROR_JPEG_PROGRESSIVE: salient_status_t = 11;
/// The JPEG is of another kind that is not baseline.
pub const SALIENT_ERROR_JPEG_UNSUPPORTED: salient_status_t = 12;
/// The JPEG's size is not the sensor's.
pub const SALIENT_ERROR_JPEG_SIZE: salient_status_t = 13;
/// The JPEG's scan is truncated or damaged.
pub const SALIENT_ERROR_JPEG_TORN: salient_status_t = 14;
/// `SALIENT_FORMAT_JPEG` needs `SALIENT_OPTION_JPEG` or `salient_jpeg_intake_init`, which take no
/// other format.
pub const SALIENT_ERROR_WRONG_INTAKE: salient_status_t = 15;
/// The call needs a frame, and none is pending.
pub const SALIENT_ERROR_NO_FRAME: salient_status_t = 16;
/// The snapshot is damaged, of an unknown version, or for another grid.
pub const SALIENT_ERROR_SNAPSHOT: salient_status_t = 17;

/// A static string that describes a status.
#[unsafe(no_mangle)]
pub extern "C" fn salient_status_message(status: salient_status_t) -> *const c_char {
    let message = match status {
        SALIENT_OK => c"ok",
        SALIENT_ERROR_POINTER => c"a pointer is null or misaligned",
        SALIENT_ERROR_SHORT_BUFFER => c"a buffer is too short",
        SALIENT_ERROR_OVERLAP => c"two buffers overlap",
        SALIENT_ERROR_SETTING => c"a constant, a number or an option is invalid",
        SALIENT_ERROR_FRAME_SHAPE => c"the width, height or stride does not suit the format",
        SALIENT_ERROR_FRAME_LENGTH => c"the frame had too few bytes or too many",
        SALIENT_ERROR_ORDER => c"the object is not initialized, or no frame was begun",
        SALIENT_ERROR_WEIGHTS => c"the weights are damaged, too large, or of an unknown version",
        SALIENT_ERROR_BUSY => c"the last frame is still being processed",
        SALIENT_ERROR_JPEG_HEADER => c"not a JPEG, or its header is damaged",
        SALIENT_ERROR_JPEG_PROGRESSIVE => c"the JPEG is progressive",
        SALIENT_ERROR_JPEG_UNSUPPORTED => c"the JPEG is not baseline",
        SALIENT_ERROR_JPEG_SIZE => c"the JPEG's size is not the sensor's",
        SALIENT_ERROR_JPEG_TORN => c"the JPEG's scan is torn",
        SALIENT_ERROR_WRONG_INTAKE => c"JPEG, and only JPEG, needs the JPEG intake or option",
        SALIENT_ERROR_NO_FRAME => c"no frame is pending",
        SALIENT_ERROR_SNAPSHOT => {
            c"the snapshot is damaged, of an unknown version, or for another grid"
        }
        _ => c"unknown status",
    };
    message.as_ptr()
}

/// A status other than `SALIENT_OK`.
pub(crate) struct Failure(pub(crate) salient_status_t);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::BufferTooSmall { .. } => SALIENT_ERROR_SHORT_BUFFER,
            Error::FrameLength { .. } => SALIENT_ERROR_FRAME_LENGTH,
            Error::FrameSize | Error::OddSize | Error::Stride { .. } => SALIENT_ERROR_FRAME_SHAPE,
            Error::Weights | Error::WeightsDesign | Error::WeightsVersion { .. } => {
                SALIENT_ERROR_WEIGHTS
            }
            Error::Jpeg(JpegError::NoStart | JpegError::Header) => SALIENT_ERROR_JPEG_HEADER,
            Error::Jpeg(JpegError::Progressive) => SALIENT_ERROR_JPEG_PROGRESSIVE,
            Error::Jpeg(JpegError::Size { .. }) => SALIENT_ERROR_JPEG_SIZE,
            Error::Jpeg(JpegError::Torn) => SALIENT_ERROR_JPEG_TORN,
            Error::Jpeg(_) => SALIENT_ERROR_JPEG_UNSUPPORTED,
            Error::WrongIntake => SALIENT_ERROR_WRONG_INTAKE,
            Error::Snapshot | Error::SnapshotVersion { .. } | Error::SnapshotGrid { .. } => {
                SALIENT_ERROR_SNAPSHOT
            }
            Error::NoFrame => SALIENT_ERROR_NO_FRAME,
            _ => SALIENT_ERROR_SETTING,
        })
    }
}

#[inline(always)]
pub(crate) fn run_to_status(call: impl FnOnce() -> Result<(), Failure>) -> salient_status_t {
    call().map_or_else(|Failure(status)| status, |()| SALIENT_OK)
}
