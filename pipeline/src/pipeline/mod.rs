//! Runs the core or the reference on a still image or a video.

mod decode;
mod ignore_mask;
mod record;
mod resample;
mod saliency;
mod still;
mod tiling;
pub mod video;

pub use decode::with_image;
pub use ignore_mask::rasterize_ignore_mask;
pub use record::Record;
pub use resample::resample_region;
pub use saliency::Saliency;
pub use still::{Engine, Method, Model, Pipeline};
