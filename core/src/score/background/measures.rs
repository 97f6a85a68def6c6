//! Eq. 1 to 4: each region's background saliency, colour contrast and compactness.

use bytemuck::{Pod, Zeroable};

use crate::geometry::MAX_GRID;
use crate::invariant::DebugUnwrap;
use crate::math::{div_round, gaussian_q15, log2_q12, min_max, ratio_q15};
use crate::memory::{alloc_slice, bytes_for, const_max};
use crate::score::region_stats::{RegionStats, Run, for_each_run};
use crate::segment::{BackgroundParameters, MAX_REGIONS};
use crate::{Error, Preset, Size};

pub(super) const SCRATCH_BYTES: usize = const_max([
    bytes_for::<Bounds>(MAX_REGIONS) + bytes_for::<u16>(2 * MAX_GRID as usize),
    bytes_for::<u32>(MAX_GRID as usize + 1) + bytes_for::<u16>(MAX_GRID as usize),
    bytes_for::<Candidate>(MAX_REGIONS),
]);

/// The measures of a region, over its coarse cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Segment {
    /// Eq. 2, without τ.
    pub response_q14: u32,
    /// Eq. 2, scaled to the frame's range.
    pub background_q15: u32,
    /// The logarithm to base 2 of Eq. 3, or [`NO_CONTRAST`](Self::NO_CONTRAST).
    pub log_contrast_q12: i32,
    /// Eq. 4.
    pub compactness_q15: u32,
}

impl Segment {
    /// Stands for the logarithm of zero.
    pub const NO_CONTRAST: i32 = -1 << 24;
}

/// What is measured.
pub(super) struct Regions<'a> {
    pub(super) parameters: &'a BackgroundParameters,
    pub(super) size: Size,
    pub(super) labels: &'a [u8],
    /// In the colours that Eq. 3 compares.
    pub(super) region_stats: &'a [RegionStats],
}

/// A region as Eq. 3 compares it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Candidate {
    color_q6: [u16; 3],
    /// Its part in each of the N factors.
    weight_q15: u16,
}

/// The first column, the first row, and the complements of the last ones: all four are minima.
type Bounds = [u8; 4];

impl Regions<'_> {
    /// Eq. 1 without τ: 1 / √(1 + (x / η)²) + 1 / √(1 + ((x − W) / η)²), at
    /// the middle of cell `index` out of `len`.
    #[inline(never)]
    fn band_suppression_q14(&self, index: usize, len: usize) -> u16 {
        let eta_q15 = div_round(u32::from(self.parameters.eta_permille) << 15, 1000);
        let term = |index: usize| {
            let x_q15 = div_round((2 * index as u32 + 1) << 14, len as u32);
            div_round(eta_q15 << 14, (eta_q15 * eta_q15 + x_q15 * x_q15).isqrt())
        };
        (term(index) + term(len - 1 - index)) as u16
    }

    /// Eq. 2: BS is the mean of F(x) + F(y) over the region.
    pub(super) fn measure_background(
        &self,
        mut scratch: &mut [u8],
        segments: &mut [Segment],
    ) -> Result<(), Error> {
        let (width, height) = self.size.dimensions();
        // The prefix sums of F(x), so that a run's is one difference.
        let (prefix_sums, mut total) = (alloc_slice::<u32>(&mut scratch, width + 1)?, 0);
        for (x, prefix_sums) in prefix_sums.iter_mut().enumerate() {
            *prefix_sums = total;
            total += u32::from(self.band_suppression_q14(x.min(width - 1), width));
        }
        let row_weights = alloc_slice::<u16>(&mut scratch, height)?;
        (0..).zip(&mut *row_weights).for_each(|(y, f)| *f = self.band_suppression_q14(y, height));
        for_each_run(self.labels, width, |Run { region, columns, y }| {
            let prefix_sums = |x: usize| prefix_sums.get(x).copied().debug_unwrap();
            let sum_x = prefix_sums(columns.end) - prefix_sums(columns.start);
            let sum_y =
                columns.len() as u32 * u32::from(row_weights.get(y).copied().debug_unwrap());
            segments.get_mut(region).map(|own| own.response_q14 += sum_x + sum_y).debug_unwrap();
        });
        for (segment, stats) in segments.iter_mut().zip(self.region_stats) {
            segment.response_q14 = div_round(segment.response_q14, stats.area.into());
        }
        let (min, max) = min_max(segments.iter().map(|segment| segment.response_q14));
        // A lone subject near a corner responds a little more than the whole ground around it.
        // Scaling so small a difference to the full range would swap the two.
        let min_range_q14 = if self.parameters.preset == Preset::Chip { 1 << 12 } else { 0 };
        let min = min.min(max.saturating_sub(min_range_q14));
        for Segment { response_q14, background_q15, .. } in segments {
            *background_q15 = div_round((*response_q14 - min) << 15, max - min);
        }
        Ok(())
    }

    /// Eq. 3: CCS = Πⱼ max over the channels of (c(r) − c(Bⱼ))², over the N background candidates.
    pub(super) fn measure_contrast(
        &self,
        mut scratch: &mut [u8],
        segments: &mut [Segment],
    ) -> Result<(), Error> {
        let candidates = alloc_slice::<Candidate>(&mut scratch, segments.len())?;
        let count = u32::from(self.parameters.candidates);
        // BS × area. Adding 1 keeps it positive when all regions have the same BS.
        let priorities = segments
            .iter()
            .zip(self.region_stats)
            .map(|(a, b)| (a.background_q15 + 1) * u32::from(b.area));
        let total: u32 = priorities.clone().sum();
        for (i, ((candidate, priority), stats)) in
            candidates.iter_mut().zip(priorities.clone()).zip(self.region_stats).enumerate()
        {
            let weight_q15 = match self.parameters.preset {
                Preset::Chip => ratio_q15(priority.into(), total.into()) as u16,
                // The best N, but one region is always left to be the subject.
                Preset::Paper => {
                    let rank = priorities
                        .clone()
                        .enumerate()
                        .filter(|&(j, other)| (other, i) > (priority, j))
                        .count();
                    u16::from(rank < (count as usize).min(segments.len() - 1)) << 15
                }
            };
            *candidate = Candidate { color_q6: stats.color_q6(), weight_q15 };
        }
        for (segment, region) in segments.iter_mut().zip(&*candidates) {
            let factor_q12 = |candidate: &Candidate| {
                let difference =
                    |i: usize| u32::from(region.color_q6[i].abs_diff(candidate.color_q6[i]));
                difference(0).max(difference(1)).max(difference(2)).pow(2)
            };
            let log_q12 = |factor_q12| log2_q12(factor_q12) - (12 << 12);
            segment.log_contrast_q12 = match self.parameters.preset {
                // Adding 1 avoids a factor of zero between a region and itself.
                Preset::Chip => {
                    let logs = candidates.iter().map(|other| {
                        log_q12(factor_q12(other) + (1 << 12)) as u32 * u32::from(other.weight_q15)
                    });
                    (count * (logs.sum::<u32>() >> 15)) as i32
                }
                Preset::Paper => {
                    let factors =
                        candidates.iter().filter(|other| other.weight_q15 > 0).map(factor_q12);
                    let logs =
                        factors.map(|factor_q12| (factor_q12 > 0).then(|| log_q12(factor_q12)));
                    logs.sum::<Option<i32>>().unwrap_or(Segment::NO_CONTRAST)
                }
            };
        }
        Ok(())
    }

    /// Eq. 4: CS is the sum of N(x, μ, σ) + N(y, μ, σ) over the region, where μ is its box's
    /// middle.
    pub(super) fn measure_compactness(
        &self,
        mut scratch: &mut [u8],
        segments: &mut [Segment],
    ) -> Result<(), Error> {
        let (width, height) = self.size.dimensions();
        let bounds = alloc_slice::<Bounds>(&mut scratch, segments.len())?;
        bounds.fill([u8::MAX; 4]);
        for_each_run(self.labels, width, |Run { region, columns, y }| {
            let run = [columns.start as u8, y as u8, !(columns.end as u8 - 1), !(y as u8)];
            if let Some(bounds) = bounds.get_mut(region) {
                bounds.iter_mut().zip(run).for_each(|(bound, own)| *bound = own.min(*bound));
            }
        });

        // By the distance in half cells.
        let table_q15 = alloc_slice::<u16>(&mut scratch, 2 * width.max(height))?;
        let sigma_percent = width.min(height) as u32 * u32::from(self.parameters.sigma_percent);
        for (half_cells, value) in (0..).zip(&mut *table_q15) {
            *value = gaussian_q15(50 * half_cells, sigma_percent) as u16;
        }
        let gaussian = |index: usize, first: u8, last: u8| {
            let half_cells = (2 * index).abs_diff(usize::from(first) + usize::from(last));
            u32::from(table_q15.get(half_cells).copied().debug_unwrap())
        };
        for_each_run(self.labels, width, |Run { region, columns, y }| {
            if let (Some(segment), Some(&[left, top, right, bottom])) =
                (segments.get_mut(region), bounds.get(region))
            {
                let sum_y = columns.len() as u32 * gaussian(y, top, !bottom);
                segment.compactness_q15 +=
                    sum_y + columns.map(|x| gaussian(x, left, !right)).sum::<u32>();
            }
        });
        Ok(())
    }
}
