//! Tells a camera where the subject is, on the microcontroller beside the sensor.
//!
//! Everything is integer arithmetic in the caller's buffers, so every target gives the same
//! bytes. Nothing allocates, recurses or panics.
//!
//! ```
//! use salient_core::{Format, Intake, Regional, Scorer, Sensor, Size, decide};
//!
//! const SENSOR: Sensor = Sensor::new(Format::Gray8, 320, 240);
//! const GRID: Size = SENSOR.grid_size();
//! let mut memory = [0; SENSOR.intake_bytes()];
//! let mut scratch = [0; Regional::scratch_bytes(GRID)];
//! let mut cells = [0; GRID.area()];
//!
//! let mut intake = Intake::new(&SENSOR, &mut memory)?;
//! for y in 0..240 {
//!     let mut row = [30; 320];
//!     if (100..160).contains(&y) {
//!         row[120..200].fill(220);
//!     }
//!     intake.push(&row)?;
//! }
//! let map = Regional::DEFAULT.score(intake.finish()?, &mut scratch, &mut cells)?;
//! let subject = decide::objects(&map, &mut scratch)?[0].bounds;
//! assert_eq!((subject.x, subject.y, subject.width, subject.height), (120, 100, 80, 60));
//! # Ok::<(), salient_core::Error>(())
//! ```
//!
//! # The way of a frame
//!
//! | Step | Start at |
//! | --- | --- |
//! | Bytes are averaged into a small grid as they arrive | [`Sensor`], [`Intake`], [`JpegIntake`] |
//! | Lab, and an adaptive palette | [`color`] |
//! | Regions, by mean shift or k-means | [`segment`] |
//! | A saliency map | [`Fused`], [`Regional`], [`Background`] |
//! | Objects, crops, zone weights, steady video | [`decide`] |
//! | A region's pixels, for a classifier or a thumbnail | [`Resampler`] |
//! | Motion, ids that last, smooth framing | [`track`] |
//!
//! Buffers are plain bytes. They may have any alignment and hold anything.

#![no_std]
// Every toolchain that builds `core` for Xtensa accepts unstable features.
#![cfg_attr(all(mac16, not(external_assembly)), feature(asm_experimental_arch))]

#[cfg(any(test, feature = "simd"))]
extern crate std;

#[macro_use]
mod each;

mod detector;
mod error;
mod geometry;
mod invariant;
mod kernel;
#[cfg(feature = "lens")]
mod lens;
mod map;
mod math;
mod memory;
mod nn;
mod preset;
mod scale;

pub mod color;
pub mod decide;
mod frame;
pub mod score;
pub mod segment;
pub mod track;

pub use detector::{Capture, Config, Detector, LogLine, Method, Processor, Report};
pub use error::{Error, JpegError};
pub use frame::{
    AnyIntake, Format, Grid, ImageFormat, ImageLayout, Intake, JpegIntake, Matrix, Range,
    Resampler, Sensor,
};
pub use geometry::{Rect, Rotation, Size};
#[cfg(feature = "lens")]
pub use lens::{Bearing, Lens};
pub use map::{Map, Upscaler};
pub use preset::Preset;
pub use score::{Background, Fused, Regional, Scorer};
