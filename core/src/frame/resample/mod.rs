//! Resamples a region of a frame to an image of any size, as chunks arrive.
//!
//! There are two stages. While the frame arrives, `raw` or `jpeg` reduces the region with a box
//! filter, sampled in the `pattern` of the intake, to at most the image's size. If the region is
//! smaller than the image along an axis, `upsample` then enlarges the result in place, bilinearly.

mod code_range;
mod image;
mod jpeg;
mod layout;
mod pattern;
mod raw;
mod resampler;
mod upsample;

pub use layout::{ImageFormat, ImageLayout};
pub use resampler::Resampler;
