//! Visualization: overlays, boxes, every stage of a frame, and plots.

#[cfg(feature = "plots")]
mod explain;
#[cfg(feature = "plots")]
pub mod plot;

pub use salient_pipeline::annotate::{boxes, overlay, tracked};
#[cfg(feature = "plots")]
pub use {explain::explain, plot::font};
