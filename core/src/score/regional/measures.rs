//! Eq. 3, 4 and 5: each region's distinctiveness and compactness.

use bytemuck::{Pod, Zeroable};

use super::by_color::{Cell, CellsByColor, HistogramBin};
use super::centroids::{Centroids, center_distance_q15, spatial_weight};
use super::region::{Histogram, Region};
use crate::color::Color;
use crate::kernel::Pair;
use crate::math::{div_round, ratio_q15};
use crate::memory::{alloc_value, alloc_zeroed, bytes_for};
use crate::segment::MAX_REGIONS;
use crate::{Error, Preset};

/// [`Preset::Chip`] takes the frame's histogram in Eq. 3 as this many colours of equal weight.
const SAMPLES: usize = 32;
type Samples = [Color; SAMPLES];

pub(super) const SCRATCH_BYTES: usize =
    bytes_for::<Samples>(1) + bytes_for::<Sums>(MAX_REGIONS) + CellsByColor::VISIT_BYTES;

/// A region's running sums. Packed, because scratch is only word-aligned.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Sums {
    area: u32,
    /// Eq. 3, times the area.
    contrast_q8: u32,
    /// Eq. 4's numerator and denominator, times the area. The numerator is doubled, for one
    /// more bit in their quotient.
    spread: u64,
    similarity: u64,
}

/// Fills `histograms`, and completes `regions`, which come with their centres.
pub(super) fn measure_regions(
    by_color: &mut CellsByColor<'_>,
    preset: Preset,
    regions: &mut [Region],
    mut scratch: &mut [u8],
    histograms: &mut [Histogram],
) -> Result<(), Error> {
    let samples = alloc_value(&mut scratch)?;
    let (colors, area) = (by_color.colors, by_color.cells.len());
    sample_colors(colors, area, samples);
    let sums = alloc_zeroed::<Sums>(&mut scratch, regions.len())?;
    let (centroids, center_distance_q15) =
        (Centroids::new(by_color.size), center_distance_q15(by_color.size, preset));
    by_color.for_each(scratch, center_distance_q15, |color, cells, bins| match preset {
        Preset::Chip => {
            add_color(sampled_contrast_q8(color, samples), bins, regions, sums, |center| {
                spread_by_region(center, color, bins, regions)
            })
        }
        Preset::Paper => {
            add_color(contrast_q8(color, colors, area), bins, regions, sums, |center| {
                spread_by_cell(center, cells, centroids, center_distance_q15)
            })
        }
    })?;

    let measures = sums.iter().map(|sums| {
        (div_round(sums.contrast_q8, sums.area), ratio_q15(sums.spread, sums.similarity).max(1))
    });
    let (max_distinctiveness, min_spread) =
        measures.clone().fold((0, u32::MAX), |best, one| (best.0.max(one.0), best.1.min(one.1)));
    for (histogram, (distinctiveness, spread)) in histograms.iter_mut().zip(measures) {
        *histogram = Histogram {
            distinctiveness_q15: ratio_q15(distinctiveness.into(), max_distinctiveness.into())
                as u16,
            compactness_q15: div_round(min_spread << 15, spread) as u16,
        };
    }
    for (region, sums) in regions.iter_mut().zip(sums) {
        region.per_cell_q24 = div_round(1 << 24, sums.area);
    }
    Ok(())
}

/// The colours at even steps through the cells, in the palette's order.
fn sample_colors(mut colors: &[Color], cells: usize, samples: &mut Samples) {
    let mut cumulative_count = 0;
    for (step, sample) in samples.iter_mut().enumerate() {
        while let [color, rest @ ..] = colors {
            *sample = *color;
            if (2 * step + 1) * cells / (2 * SAMPLES)
                < cumulative_count + usize::from(color.count())
            {
                break;
            }
            (colors, cumulative_count) = (rest, cumulative_count + usize::from(color.count()));
        }
    }
}

/// Eq. 3's inner sum, Σₖ ‖c − cₖ‖ H₀(k): the mean ΔE from `color` to the frame's `area` cells.
fn contrast_q8(color: Color, colors: &[Color], area: usize) -> u32 {
    let (mut distances_q6, mut total_q6) = ([0; SAMPLES], 0);
    for others in colors.chunks(SAMPLES) {
        color.distances(others, &mut distances_q6);
        let terms = others.iter().zip(distances_q6);
        total_q6 += terms
            .map(|(other, distance_q6)| u32::from(other.count()) * u32::from(distance_q6))
            .sum::<u32>();
    }
    // No ΔE reaches 2⁹, nor any area 2¹⁵.
    div_round(total_q6 << 2, area as u32)
}

/// The same, from samples of the frame.
fn sampled_contrast_q8(color: Color, samples: &Samples) -> u32 {
    let mut distances_q6 = [0; SAMPLES];
    color.distances(samples, &mut distances_q6);
    div_round(distances_q6.iter().map(|&distance| u32::from(distance)).sum(), SAMPLES as u32 / 4)
}

/// Eq. 4's two sums over the cells of one colour, for a region at `center`: Σ D_H and Σ D_H D_O.
fn spread_by_cell(
    center: Pair,
    cells: &[Cell],
    centroids: Centroids,
    center_distance_q15: impl Fn(Cell) -> u32,
) -> (u32, u64) {
    cells.iter().fold((0, 0), |(similarity, spread), &cell| {
        let spatial_weight = spatial_weight(center, centroids.of_cell(cell));
        (
            similarity + spatial_weight,
            spread + u64::from(spatial_weight * center_distance_q15(cell)),
        )
    })
}

/// The same, where D_H takes each cell to lie at its region's centre.
fn spread_by_region(
    center: Pair,
    color: Color,
    bins: &[HistogramBin],
    regions: &[Region],
) -> (u32, u64) {
    // Without these bits the bins' sums come to under 2¹⁶.
    let shift = color.count().max(1).ilog2();
    let (mut similarity, mut spread) = (0, 0);
    for bin in bins {
        let Some(region) = regions.get(usize::from(bin.region)) else { break };
        let spatial_weight = spatial_weight(center, region.center);
        similarity += spatial_weight * u32::from(bin.count);
        spread += spatial_weight * (bin.total >> shift);
    }
    (similarity, u64::from(spread) * u64::from(1_u32 << shift))
}

/// One colour's terms in Eq. 3 and 4, for each region that has it.
fn add_color(
    contrast_q8: u32,
    bins: &[HistogramBin],
    regions: &[Region],
    sums: &mut [Sums],
    spread: impl Fn(Pair) -> (u32, u64),
) {
    for bin in bins {
        let region = usize::from(bin.region);
        let (Some(region), Some(sums)) = (regions.get(region), sums.get_mut(region)) else {
            return;
        };
        let (similarity, spread) = spread(region.center);
        sums.area += u32::from(bin.count);
        sums.contrast_q8 += u32::from(bin.count) * contrast_q8;
        sums.similarity += u64::from(bin.count) * u64::from(similarity);
        sums.spread += (u64::from(bin.count) * spread) >> 14;
    }
}
