//! Eq. 6, 7 and 8: from the regions' measures to each cell's score.

use bytemuck::{Pod, Zeroable};

use super::by_color::{Cell, CellsByColor, HistogramBin};
use super::centroids::{Centroids, spatial_weight};
use super::region::{Histogram, Region};
use crate::invariant::DebugUnwrap;
use crate::kernel::{self, Pair};
use crate::math::MinMaxNormalizer;
use crate::memory::{alloc_slice, alloc_value, bytes_for};
use crate::score::Trace;
use crate::score::region_stats::ByRegion;
use crate::segment::MAX_REGIONS;
use crate::{Error, Preset};

pub(super) const SCRATCH_BYTES: usize =
    bytes_for::<Term>(MAX_REGIONS) + bytes_for::<ByRegion<Scored>>(1) + CellsByColor::VISIT_BYTES;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Scored {
    measures: Histogram,
    saliency_q15: u16,
}

/// One region's part in the means of a colour.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Term {
    center: Pair,
    /// The bin's frequency, and that times each of the region's measures.
    values: [u32; 3],
}

/// Fills `map`, and stretches it to its range.
pub(super) fn score_cells(
    by_color: &mut CellsByColor<'_>,
    preset: Preset,
    regions: &[Region],
    histograms: &[Histogram],
    mut scratch: &mut [u8],
    map: &mut [u8],
    probe: &mut impl FnMut(Trace<'_>),
) -> Result<(), Error> {
    let width = by_color.size.dimensions().0;
    let index_of = |cell: &Cell| usize::from(cell.y) * width + usize::from(cell.x);
    let terms = alloc_slice(&mut scratch, regions.len())?;
    // For each region of the colour at hand: its cells' measures, and their score.
    let by_region: &mut ByRegion<Scored> = alloc_value(&mut scratch)?;
    let (mut min, mut max) = (u16::MAX, 0);
    let mut score = |measures: Histogram| {
        let saliency_q15 = measures.saliency_q15();
        (min, max) = (min.min(saliency_q15), max.max(saliency_q15));
        Scored { measures, saliency_q15 }
    };
    let mut store = |cell: &mut Cell, Scored { measures, saliency_q15 }| {
        probe(Trace::Cell(index_of(cell), measures));
        if let Some(high) = map.get_mut(index_of(cell)) {
            [*high, cell.tag] = saliency_q15.to_be_bytes();
        }
    };
    let centroids = Centroids::new(by_color.size);
    by_color.for_each(
        scratch,
        |_| 0,
        |_, cells, bins| {
            let terms = compute_terms(bins, regions, histograms, terms);
            if preset == Preset::Paper {
                for cell in cells {
                    store(cell, score(weighted_means(centroids.of_cell(*cell), terms)));
                }
                return;
            }
            // Each cell lies at its region's centre, so those of one bin share their means.
            for (bin, term) in bins.iter().zip(terms) {
                let region = usize::from(bin.region);
                // Half the colours lie in one region, and then the means are its own measures.
                let only = histograms.get(region).copied().filter(|_| terms.len() == 1);
                by_region[region % 128] =
                    score(only.unwrap_or_else(|| weighted_means(term.center, terms)));
            }
            for cell in cells {
                store(cell, by_region[usize::from(cell.tag % 128)]);
            }
        },
    )?;

    let normalizer = MinMaxNormalizer::from_values([min, max].into_iter());
    for cell in &*by_color.cells {
        if let Some(value) = map.get_mut(index_of(cell)) {
            *value = normalizer.apply(u16::from_be_bytes([*value, cell.tag]));
        }
    }
    Ok(())
}

/// A term for each of a colour's bins.
fn compute_terms<'t>(
    bins: &[HistogramBin],
    regions: &[Region],
    histograms: &[Histogram],
    terms: &'t mut [Term],
) -> &'t [Term] {
    let frequencies = bins.iter().filter_map(|bin| {
        let Region { center, per_cell_q24 } = *regions.get(usize::from(bin.region))?;
        Some((
            center,
            u32::from(bin.count) * per_cell_q24,
            histograms.get(usize::from(bin.region))?,
        ))
    });
    // Scaled so that they total under 2¹⁶, which leaves a weighted mean as it is.
    let total: u32 = frequencies.clone().map(|(_, frequency, _)| frequency).sum();
    for (term, (center, frequency, measures)) in terms.iter_mut().zip(frequencies) {
        let weight = (frequency << total.leading_zeros().min(31)) >> 16;
        let apply_weight = |value_q15: u16| (weight * u32::from(value_q15) + (1 << 14)) >> 15;
        let values = [
            weight,
            apply_weight(measures.distinctiveness_q15),
            apply_weight(measures.compactness_q15),
        ];
        *term = Term { center, values };
    }
    terms.get(..bins.len()).debug_unwrap()
}

/// Eq. 6 and 7 as weighted means: Σᵢ C(p, Hᵢ) RD(Hᵢ) / Σᵢ C(p, Hᵢ), and the same of RC.
fn weighted_means(position: Pair, terms: &[Term]) -> Histogram {
    let sums = kernel::sum_by(terms, |term| {
        let spatial_weight = spatial_weight(position, term.center);
        each!([0, 1, 2], |i| spatial_weight * term.values[i])
    });
    // The other two sums are at most the first, so they fit 16 bits when it is scaled to fill them.
    let shift = (sums[0] | 1).leading_zeros();
    let [weights, distinctiveness, compactness] = sums.map(|sum| (sum << shift) >> 16);
    let reciprocal_q31 = kernel::reciprocal_q31(weights.max(1 << 15));
    let mean_q15 = |sum: u32| ((sum * reciprocal_q31 + (1 << 15)) >> 16) as u16;
    Histogram {
        distinctiveness_q15: mean_q15(distinctiveness),
        compactness_q15: mean_q15(compactness),
    }
}
