//! From a sensor's bytes to a small RGB grid, or to an image of a region.
//!
//! `format`, `sensor` and `yuv` describe the bytes. `raw` and `jpeg` each decode one kind of frame
//! as its chunks arrive, and `any_intake` selects between them. `resample` reads a region of a
//! frame at any size with the same decoders.

mod any_intake;
mod format;
mod grid;
mod jpeg;
mod raw;
mod resample;
mod sensor;
mod yuv;

pub use any_intake::AnyIntake;
pub use format::Format;
pub use grid::Grid;
pub use jpeg::JpegIntake;
pub use raw::Intake;
pub use resample::{ImageFormat, ImageLayout, Resampler};
pub use sensor::Sensor;
pub use yuv::{Matrix, Range};
