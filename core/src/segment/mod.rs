//! Segments a grid into regions: by mean shift for the first paper, by k-means for the second.
//!
//! Regions are 4-connected and numbered from 0. Every one has at least a minimum area, which
//! bounds their number: with [`Preset::Paper`](crate::Preset::Paper) a smaller one joins its
//! neighbour of nearest mean colour, and otherwise the one across its weakest edge.

mod disjoint_set;
mod filter_bank;
mod gaussian;
mod k_means;
mod mean_shift;
mod merge;
mod parameters;
mod regions;

pub(crate) use disjoint_set::DisjointSet;
pub use filter_bank::{FilterBank, Responses};
pub use k_means::{Centre, KMeans};
pub use mean_shift::MeanShift;
pub use parameters::{BackgroundParameters, RegionalParameters};
pub use regions::MAX_REGIONS;
