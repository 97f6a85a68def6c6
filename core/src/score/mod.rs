//! From a grid to a saliency map: the three methods, and a second pass for any of them.

mod background;
mod coarse;
mod fused;
mod layout;
mod refinement;
mod region_stats;
mod regional;
mod scene;
mod scorer;
mod trace;

pub use crate::segment::{BackgroundParameters, RegionalParameters};
pub use background::{Background, Segment};
pub use fused::Fused;
#[doc(hidden)]
pub use fused::Orientation;
pub use refinement::Refinement;
pub use regional::{Histogram, Regional};
pub use scorer::Scorer;
#[doc(hidden)]
pub use trace::Trace;
