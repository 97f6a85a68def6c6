//! Whether the reference rounds as the core does.

/// Whether an iterative stage rounds its intermediate results.
///
/// Mean shift, k-means and the network amplify one rounding into a different result. To be
/// comparable with the core, the reference must round between their steps as the core does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Nothing is rounded.
    Full,
    /// Colours, centroids, activations, scores and bin counts have the core's resolution.
    FixedPoint,
}

impl Precision {
    /// In fixed point, rounds `value` to a multiple of 1 / `steps`.
    pub(super) fn round(self, value: f64, steps: f64) -> f64 {
        match self {
            Self::Full => value,
            Self::FixedPoint => (value * steps + 0.5).floor() / steps,
        }
    }
}
