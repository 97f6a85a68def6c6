//! Liu, Le Meur, Luo and Shen, "Saliency detection using regional histograms", 2013.

mod by_color;
mod cells;
mod centroids;
mod measures;
mod region;

use super::region_stats::{
    RegionStats, compute_region_stats, compute_strength, measure_texture_q4,
};
use super::{RegionalParameters, Scorer, Trace, coarse, scene};
use crate::color::{Color, Lab, LabGrid, Quantizer};
use crate::invariant::DebugUnwrap;
use crate::memory::{alloc_slice, bytes_for, const_max, require_length};
use crate::segment::{MAX_REGIONS, MeanShift};
use crate::{Error, Grid, Map, Preset, Size};
use by_color::CellsByColor;
use centroids::Centroids;
pub use region::Histogram;
use region::Region;

/// Regional histograms: a subject's colours are rare in the frame and gather near its middle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Regional {
    /// Holds the paper's q and α.
    pub quantizer: Quantizer,
    /// Holds the paper's β. Its [`Preset`] is that of the whole method.
    pub mean_shift: MeanShift,
}

const STATS_BYTES: usize = bytes_for::<RegionStats>(MAX_REGIONS);

impl Regional {
    /// The paper's parameters, with [`Preset::Chip`].
    pub const DEFAULT: Self =
        Self { quantizer: Quantizer::DEFAULT, mean_shift: MeanShift::DEFAULT };
    /// The paper's parameters, with [`Preset::Paper`].
    pub const PAPER: Self = Self { mean_shift: MeanShift::PAPER, ..Self::DEFAULT };

    /// The method with any parameters.
    ///
    /// # Errors
    /// If one is outside its range.
    pub const fn with(parameters: RegionalParameters) -> Result<Self, Error> {
        let RegionalParameters { bins, coverage_percent, .. } = parameters;
        match (
            Quantizer::checked(bins, coverage_percent, Quantizer::DEFAULT.max_colors),
            MeanShift::with(parameters),
        ) {
            (Ok(quantizer), Ok(mean_shift)) => Ok(Self { quantizer, mean_shift }),
            (Err(error), _) | (_, Err(error)) => Err(error),
        }
    }

    /// The scratch for a grid of this size with [`Preset::Chip`], whatever the parameters.
    pub const fn scratch_bytes(grid: Size) -> usize {
        Self::DEFAULT.scratch_bytes_for(grid)
    }

    /// The scratch for a grid of this size with this preset, whatever the parameters.
    pub const fn scratch_bytes_for(&self, grid: Size) -> usize {
        let (coarse, colors) = (coarse::size(grid, self.mean_shift.preset), self.max_colors());
        let (index, quantizing) = match self.mean_shift.preset {
            Preset::Chip => (0, Quantizer::LARGEST.scratch_bytes()),
            Preset::Paper => (bytes_for::<u16>(grid.area()), Quantizer::EXACT_SCRATCH_BYTES),
        };
        let segmenting = bytes_for::<u8>(coarse.area())
            + const_max([
                bytes_for::<Lab>(coarse.area()) + self.mean_shift.scratch_bytes_for(coarse),
                bytes_for::<u8>(grid.area())
                    + const_max([coarse::REFINE_BYTES, CellsByColor::sort_bytes(colors)]),
            ]);
        let scoring = bytes_for::<Region>(MAX_REGIONS)
            + bytes_for::<Histogram>(MAX_REGIONS)
            + const_max([measures::SCRATCH_BYTES, cells::SCRATCH_BYTES]);
        bytes_for::<Color>(colors)
            + index
            + const_max([quantizing, STATS_BYTES + const_max([segmenting, scoring])])
    }

    const fn max_colors(&self) -> usize {
        match self.mean_shift.preset {
            Preset::Chip => Quantizer::MAX_COLORS as usize,
            Preset::Paper => Quantizer::max_exact_colors(usize::MAX),
        }
    }

    /// Fills `labels` for the coarse cells. Returns the regions, and the texture of the modes.
    fn segment<'s>(
        &self,
        grid: &LabGrid<'_>,
        mut scratch: &mut [u8],
        labels: &mut [u8],
        mut stats_memory: &'s mut [u8],
        probe: &mut impl FnMut(Trace<'_>),
    ) -> Result<(&'s [RegionStats], u32), Error> {
        let mut modes = coarse::grid(grid, self.mean_shift.preset, &mut scratch)?;
        let count = self.mean_shift.segment(&mut modes, scratch, labels)?;
        probe(Trace::Shifted(modes.cells));
        probe(Trace::CoarseRegions(labels));
        let region_stats =
            compute_region_stats(modes.channels(), modes.size, labels, count, &mut stats_memory)?;
        Ok((region_stats, measure_texture_q4(&modes)))
    }
}

impl Scorer for Regional {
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
        let preset = self.mean_shift.preset;
        let (grid, placement) = scene::prepare(grid, preset, scratch)?;
        probe(Trace::Scene(grid.cells, placement.scene));
        let size = grid.size;
        let cells = require_length(map, size.area())?;
        let grid = LabGrid::from(grid);
        probe(Trace::Lab(grid.cells));

        let colors = alloc_slice(&mut scratch, self.max_colors())?;
        let (colors, wide_index) = match preset {
            // Until it is scored, the map holds each cell's palette entry.
            Preset::Chip => {
                let colors = self.quantizer.quantize(&grid, scratch, colors, cells)?;
                probe(Trace::Palette(colors, cells));
                (colors, None)
            }
            Preset::Paper => {
                let index = alloc_slice(&mut scratch, size.area())?;
                let colors = self.quantizer.quantize_exactly(&grid, scratch, colors, index)?;
                probe(Trace::ExactPalette(colors, index));
                (colors, Some(&*index))
            }
        };

        let stats_memory = scratch.split_off_mut(..STATS_BYTES).debug_unwrap();
        let mut work = &mut *scratch;
        let coarse_labels = alloc_slice(&mut work, coarse::size(size, preset).area())?;
        let (region_stats, texture_q4) =
            self.segment(&grid, work, coarse_labels, stats_memory, probe)?;
        let labels = alloc_slice(&mut work, size.area())?;
        coarse::refine(coarse_labels, region_stats, &grid, work, labels)?;
        probe(Trace::Regions(labels));

        // The labels move into `by_color`, which frees their bytes.
        let mut by_color = match wide_index {
            Some(index) => CellsByColor::sort(grid, colors, index, labels, work)?,
            None => CellsByColor::sort(grid, colors, cells, labels, work)?,
        };
        let count = region_stats.len();
        let (regions, histograms) =
            (alloc_slice(&mut scratch, count)?, alloc_slice(&mut scratch, count)?);
        let centroids = Centroids::new(coarse::size(size, preset));
        for (region, stats) in regions.iter_mut().zip(region_stats) {
            *region = Region { center: centroids.of_region(stats), per_cell_q24: 0 };
        }
        measures::measure_regions(&mut by_color, preset, regions, scratch, histograms)?;
        probe(Trace::Histograms(histograms));
        cells::score_cells(&mut by_color, preset, regions, histograms, scratch, cells, probe)?;

        let best = histograms.iter().enumerate().max_by_key(|(_, region)| region.saliency_q15());
        placement.make_map(
            map,
            compute_strength(region_stats, best.map_or(0, |(region, _)| region), texture_q4),
        )
    }
}
