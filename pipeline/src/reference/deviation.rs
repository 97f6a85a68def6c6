use salient_core::Preset;

/// A deviation from a paper's printed text, or the second of two interpretations of it. With none
/// enabled, the reference implements the papers as printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deviation {
    /// Letterbox bars are cropped, and the contrast is normalized.
    Scene,
    /// Regions are found at half the size.
    HalfSize,
    /// A small region is merged across its weakest edge, not into the neighbour of nearest colour.
    WeakestEdge,
    /// Mean shift stops after a step that changed only the window's colour.
    EarlyStop,
    /// Eq. 6 and 7 are weighted means, not sums.
    WeightedMean,
    /// The bins span the frame's own range, not all of Lab.
    FrameRange,
    /// The palette has at most 208 colours. A rare colour is merged into the nearest palette colour
    /// of similar lightness, which bounds the search.
    PaletteCap,
    /// In Eq. 2 a cell lies at its region's centroid.
    RegionCentroid,
    /// Eq. 3 compares a colour with 32 samples of the frame, not with the whole palette.
    Samples,
    /// Eq. 4 takes each side of the frame as 1, where the paper counts pixels.
    NormalizedAxes,
    /// The filters see lightness at half weight.
    HalfLightness,
    /// K-means is fitted on a lattice of 9×9 cells.
    Lattice,
    /// The regions are the clusters' connected components, not whole clusters.
    ConnectedComponents,
    /// Eq. 2 divides by the area once, not twice.
    MeanResponse,
    /// Every region is a background candidate by weight, rather than the best N.
    WeightedCandidates,
    /// Eq. 3 is in Lab, not RGB.
    LabContrast,
    /// Eq. 4's distributions are ratios of the region, not counts of pixels.
    NormalizedDistributions,
    /// Eq. 3 and 4 are divided by their greatest value, and not also shifted to start at zero.
    NoOffset,
    /// The map holds the fifth root of Eq. 7.
    Root,
}

impl Deviation {
    /// Those that apply to `regional`.
    pub const REGIONAL: &[Self] = {
        use Deviation::*;
        &[
            WeightedMean,
            FrameRange,
            Scene,
            HalfSize,
            WeakestEdge,
            EarlyStop,
            PaletteCap,
            RegionCentroid,
            Samples,
            NormalizedAxes,
        ]
    };

    /// Those that apply to `background`.
    pub const BACKGROUND: &[Self] = {
        use Deviation::*;
        &[
            MeanResponse,
            ConnectedComponents,
            NormalizedDistributions,
            NoOffset,
            Scene,
            HalfSize,
            WeakestEdge,
            HalfLightness,
            Lattice,
            WeightedCandidates,
            LabContrast,
            Root,
        ]
    };
}

/// The set of enabled deviations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The preset that selects them.
    pub preset: Preset,
    /// A deviation whose state is the opposite of the preset's.
    pub toggled: Option<Deviation>,
}

impl From<Preset> for Variant {
    fn from(preset: Preset) -> Self {
        Self { preset, toggled: None }
    }
}

impl Variant {
    /// Whether `deviation` is enabled.
    pub fn uses(self, deviation: Deviation) -> bool {
        use Deviation::*;
        let in_both = matches!(
            deviation,
            WeightedMean
                | FrameRange
                | ConnectedComponents
                | MeanResponse
                | NormalizedDistributions
                | NoOffset
        );
        (in_both || self.preset == Preset::Chip) != (self.toggled == Some(deviation))
    }
}
