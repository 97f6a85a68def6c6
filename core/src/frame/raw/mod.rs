//! Uncompressed frames.
//!
//! `plane` locates a frame's planes, `sampler` selects the macropixels that a cell reads,
//! `accumulate` adds them to the cell's sums, and `convert` turns a row of sums into sRGB. `intake`
//! drives these as chunks arrive.

pub(super) mod accumulate;
pub(super) mod agc;
mod bayer;
pub(super) mod convert;
mod intake;
pub(super) mod length;
pub(super) mod plane;
pub(super) mod sampler;

pub use intake::Intake;
