//! Zhou, Li, Chen, Cai and Latecki, "Salient object detection via background contrast".

mod measures;

use super::region_stats::{
    RegionStats, compute_region_stats, compute_strength, measure_texture_q4,
};
use super::{BackgroundParameters, Scorer, Trace, coarse, scene};
use crate::color::{Lab, LabGrid};
use crate::error::require;
use crate::invariant::DebugUnwrap;
use crate::math::{LOG2_E_Q12, MinMaxNormalizer, exp2_neg_q15, log2_q12};
use crate::memory::{
    alloc_slice, alloc_value, alloc_zeroed, bytes_for, const_max, copy_prefix, require_length,
};
use crate::segment::{Centre, FilterBank, KMeans, MAX_REGIONS};
use crate::{Error, Grid, Map, Preset, Size};
use measures::Regions;
pub use measures::Segment;

/// Background contrast: a subject differs in colour from the regions that line the frame's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Background {
    /// Each is within its range.
    parameters: BackgroundParameters,
}

impl Background {
    /// The paper's parameters, with [`Preset::Chip`].
    pub const DEFAULT: Self = Self { parameters: BackgroundParameters::of(Preset::Chip) };
    /// The paper's parameters, with [`Preset::Paper`].
    pub const PAPER: Self = Self { parameters: BackgroundParameters::of(Preset::Paper) };

    /// The paper's α, and its η in thousandths of the frame's side. The preset is that of
    /// `k_means`.
    ///
    /// # Errors
    /// Unless `alpha` is at most 100 and `eta_permille` is 10 to 1000.
    pub const fn new(k_means: KMeans, alpha: u8, eta_permille: u16) -> Result<Self, Error> {
        Self::with(BackgroundParameters {
            clusters: k_means.clusters as u16,
            rounds: k_means.rounds as u16,
            alpha: alpha as u16,
            eta_permille,
            ..BackgroundParameters::of(k_means.preset)
        })
    }

    /// The method with any parameters.
    ///
    /// # Errors
    /// If one is outside its range.
    pub const fn with(parameters: BackgroundParameters) -> Result<Self, Error> {
        require!("tau, in thousandths,", parameters.tau_permille, 1, 1000);
        require!("eta, in thousandths,", parameters.eta_permille, 10, 1000);
        require!("the number of candidates", parameters.candidates, 1, 16);
        require!("sigma, in percent,", parameters.sigma_percent, 25, 400);
        require!("alpha", parameters.alpha, 0, 100);
        match (KMeans::with(parameters), FilterBank::check_scale(parameters.filter_scale_percent)) {
            (Ok(_), Ok(())) => Ok(Self { parameters }),
            (Err(error), _) | (_, Err(error)) => Err(error),
        }
    }

    /// The scratch for a grid of this size with [`Preset::Chip`], whatever the parameters.
    pub const fn scratch_bytes(grid: Size) -> usize {
        Self::DEFAULT.scratch_bytes_for(grid)
    }

    /// The scratch for a grid of this size with this preset, whatever the parameters.
    pub const fn scratch_bytes_for(&self, grid: Size) -> usize {
        let (size, k_means) =
            (coarse::size(grid, self.parameters.preset), KMeans::unchecked(self.parameters));
        let centres = bytes_for::<Centre>(KMeans::MAX_CLUSTERS as usize);
        let measuring = bytes_for::<Segment>(MAX_REGIONS) + measures::SCRATCH_BYTES;
        bytes_for::<[u8; 3]>(self.rgb_cells(grid))
            + bytes_for::<Lab>(size.area())
            + bytes_for::<u8>(size.area())
            + const_max([
                FilterBank::bytes(size) + centres + k_means.scratch_bytes_for(size),
                k_means.regions_scratch_bytes(size),
                2 * bytes_for::<RegionStats>(MAX_REGIONS)
                    + const_max([coarse::REFINE_BYTES, measuring]),
            ])
    }

    /// The cells whose RGB is kept for Eq. 3. [`Preset::Chip`] compares Lab instead.
    const fn rgb_cells(&self, grid: Size) -> usize {
        match self.parameters.preset {
            Preset::Chip => 0,
            Preset::Paper => grid.area(),
        }
    }

    /// Section 2.1: fills `labels` with the regions of `grid`, and returns their number.
    fn segment(
        &self,
        grid: &LabGrid<'_>,
        scratch: &mut [u8],
        labels: &mut [u8],
        probe: &mut impl FnMut(Trace<'_>),
    ) -> Result<usize, Error> {
        let (k_means, mut work) = (KMeans::unchecked(self.parameters), &mut *scratch);
        let centres = alloc_slice(&mut work, KMeans::MAX_CLUSTERS.into())?;
        let memory = work.split_off_mut(..FilterBank::bytes(grid.size)).debug_unwrap();
        let bank = FilterBank::with(self.parameters, grid, memory)?;
        probe(Trace::Responses(&bank));
        let centres = k_means.cluster(&bank, work, centres, labels)?;
        probe(Trace::Clusters(centres, labels));
        let count = k_means.label_regions(grid, scratch, labels)?;
        probe(Trace::CoarseRegions(labels));
        Ok(count)
    }

    /// Eq. 5 to 7, as a logarithm to base 2: S = (CCS · FS) (CS · FS), where FS = exp(−α BS).
    #[inline(never)]
    fn log_saliency_q12(&self, segment: &Segment) -> i32 {
        let foreground_q15 =
            u32::from(self.parameters.alpha) * ((segment.background_q15 * LOG2_E_Q12) >> 12);
        segment.log_contrast_q12 + log2_q12(segment.compactness_q15) - (foreground_q15 >> 2) as i32
    }

    /// Replaces each label with its region's saliency, and returns the most salient region.
    fn write_saliency(
        &self,
        segments: &[Segment],
        mut scratch: &mut [u8],
        labels: &mut [u8],
    ) -> Result<usize, Error> {
        // Eq. 7 spans many powers of ten, so a root of it fills eight bits better.
        let root = if self.parameters.preset == Preset::Chip { 5 } else { 1 };
        let logs = segments.iter().map(|segment| self.log_saliency_q12(segment));
        let (best, max_log) = logs.clone().enumerate().max_by_key(|&(_, log)| log).debug_unwrap();
        // Where no region has any contrast, all stay at zero.
        let max_log = max_log.max(Segment::NO_CONTRAST / 2);
        let scores = logs.map(|log| exp2_neg_q15(max_log.abs_diff(log) / root) as u16);
        let normalizer = MinMaxNormalizer::from_values(scores.clone());
        let values: &mut [u8; 256] = alloc_value(&mut scratch)?;
        values.iter_mut().zip(scores).for_each(|(value, score)| *value = normalizer.apply(score));
        labels.iter_mut().for_each(|label| *label = values[usize::from(*label)]);
        Ok(best)
    }
}

impl Scorer for Background {
    fn scratch_needed(&self, grid: Size) -> usize {
        self.scratch_bytes_for(grid)
    }

    fn score<'m>(
        &self,
        grid: Grid<'_>,
        scratch: &mut [u8],
        cells: &'m mut [u8],
    ) -> Result<Map<'m>, Error> {
        self.trace(grid, scratch, cells, &mut super::scorer::ignore_trace)
    }

    fn trace<'m>(
        &self,
        grid: Grid<'_>,
        scratch: &mut [u8],
        cells: &'m mut [u8],
        probe: &mut impl FnMut(Trace<'_>),
    ) -> Result<Map<'m>, Error> {
        let mut scratch = require_length(scratch, self.scratch_bytes_for(grid.size))?;
        let map = require_length(cells, grid.size.area())?;
        let preset = self.parameters.preset;
        let (grid, placement) = scene::prepare(grid, preset, scratch)?;
        probe(Trace::Scene(grid.cells, placement.scene));
        let size = grid.size;
        // Until it is scored, the map holds each cell's region.
        let labels = require_length(map, size.area())?;
        let rgb = alloc_slice(&mut scratch, self.rgb_cells(size))?;
        copy_prefix(grid.cells, rgb);
        let grid = LabGrid::from(grid);
        probe(Trace::Lab(grid.cells));

        let coarse = coarse::grid(&grid, preset, &mut scratch)?;
        let coarse_labels = alloc_slice(&mut scratch, coarse.cells.len())?;
        let count = self.segment(&coarse, scratch, coarse_labels, probe)?;
        let region_stats = compute_region_stats(
            coarse.channels(),
            coarse.size,
            coarse_labels,
            count,
            &mut scratch,
        )?;
        coarse::refine(coarse_labels, region_stats, &grid, scratch, labels)?;
        probe(Trace::Regions(labels));

        let compared = match preset {
            Preset::Chip => region_stats,
            Preset::Paper => compute_region_stats(rgb, size, labels, count, &mut scratch)?,
        };
        let regions = Regions {
            parameters: &self.parameters,
            size: coarse.size,
            labels: coarse_labels,
            region_stats: compared,
        };
        let segments = alloc_zeroed(&mut scratch, count)?;
        regions.measure_background(scratch, segments)?;
        regions.measure_contrast(scratch, segments)?;
        regions.measure_compactness(scratch, segments)?;
        probe(Trace::Segments(segments));

        let best = self.write_saliency(segments, scratch, labels)?;
        placement.make_map(map, compute_strength(region_stats, best, measure_texture_q4(&coarse)))
    }
}
