//! The three methods in plain `f64`, to be read beside the papers.
//!
//! It shares no arithmetic with the core, and has no limit on the grid. Each stage is a function
//! of its own, so that `verify` can give it the core's input to that stage.

mod aperture;
pub mod background;
pub mod coarse;
pub mod color;
mod deviation;
pub mod filters;
pub mod frame;
pub mod fused;
pub mod jpeg;
pub mod k_means;
mod math;
pub mod mean_shift;
pub mod motion;
pub mod network;
mod plane;
mod precision;
pub mod regional;
pub mod regions;
pub mod scene;
mod strength;
pub mod stripes;
pub mod u_net;

pub use deviation::{Deviation, Variant};
use math::{argmax, find_min_max, squared_distance};
pub use math::{distance, find_nearest, mean, normalize_min_max};
pub use plane::Plane;
pub use precision::Precision;
pub use strength::compute_strength;

/// Three channels: sRGB from 0 to 255, or CIELAB.
pub type Color = [f64; 3];

/// A map and its strength, both from 0 to 1.
pub type ScoredMap = (Plane<f64>, f64);
