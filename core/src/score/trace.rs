use super::{Histogram, Orientation, Segment};
use crate::color::{Color, Lab};
use crate::segment::{Centre, FilterBank};
use crate::{Rect, Size};

/// A stage's result, as [`Scorer::trace`](super::Scorer::trace) shows it. Cells go row by row.
///
/// Coarse cells are at half the grid's size, rounded up, or with `Preset::Paper` at its full size.
/// [`Fused`](super::Fused) shows the cells of its view, not of the grid.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Trace<'a> {
    /// The cells between any black bars, after preprocessing, and their bounds in the grid.
    /// Later stages see only these.
    Scene(&'a [[u8; 3]], Rect),
    /// `fused`: the scene resampled and rotated.
    View(&'a [[u8; 3]], Size, Orientation),
    /// The cells in Lab.
    Lab(&'a [Lab]),
    /// The palette, and each cell's entry in it.
    Palette(&'a [Color], &'a [u8]),
    /// The same with `Preset::Paper`, whose palette has no cap.
    ExactPalette(&'a [Color], &'a [u16]),
    /// `background`: the filters over the coarse cells.
    Responses(&'a FilterBank<'a>),
    /// `background`: the centres of k-means, and each coarse cell's cluster.
    Clusters(&'a [Centre], &'a [u8]),
    /// `regional`: the coarse cells after mean shift.
    Shifted(&'a [Lab]),
    /// Each coarse cell's region.
    CoarseRegions(&'a [u8]),
    /// Each cell's region.
    Regions(&'a [u8]),
    /// `regional`: each region's measures.
    Histograms(&'a [Histogram]),
    /// `regional`: one cell's index, with its values in Eq. 6 and 7. Cells come in any order.
    Cell(usize, Histogram),
    /// `background`: each region's measures.
    Segments(&'a [Segment]),
    /// `fused`: for each palette entry, its ΔE from the border, and in 64ths how much of the
    /// colour lies on the border.
    ColorFeatures(&'a [[i8; 2]]),
    /// `fused`: the network's logits in sixteenths, at half the view's size.
    Prior(&'a [i8]),
    /// `fused`: one row of the refiner's inputs, interleaved: the prior, the local and the global
    /// log-likelihood ratio and, with colour cues, the contrast. Rows come in order. A local ratio
    /// that the refiner does not read is zero.
    RefinerInputs(&'a [i8]),
}
