//! The per-pixel half of the [`salient`](https://docs.rs/salient) crate, which re-exports it: codecs,
//! frame streams, the calls of the core, the `f64` reference and the metrics.
//!
//! It is a separate crate so that a release build can optimize it, and leave the rest unoptimized.

pub mod annotate;
pub mod image;
pub mod input;
pub mod io;
pub mod metrics;
pub mod pipeline;
pub mod reference;

pub use pipeline::{Engine, Method, Pipeline, Record, Saliency};
