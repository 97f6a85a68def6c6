//! The first paper's quantization, with no shortcut.

use core::cmp::Reverse;

use bytemuck::{Pod, Zeroable};

use super::binning::{BINS, Binning};
use super::{Color, Lab, LabGrid, Quantizer};
use crate::Error;
use crate::kernel::{self, Quad};
use crate::math::div_round;
use crate::memory::{alloc_value, bytes_for, require_length};

/// The cells of one bin, or of one palette entry.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct HistogramBin {
    lab: [u32; 3],
    count: u16,
    id: u16,
}

impl HistogramBin {
    fn add(&mut self, lab: [u32; 3], count: u16) {
        self.lab.iter_mut().zip(lab).for_each(|(total, value)| *total += value);
        self.count += count;
    }

    /// With `shift` bits after the point.
    fn mean(&self, shift: u32) -> Quad {
        let [l, a, b] = self.lab.map(|sum| div_round(sum << shift, self.count.into()) as i16);
        Quad([l, a, b, self.count as i16])
    }
}

impl Quantizer {
    /// The scratch for [`quantize_exactly`](Self::quantize_exactly), whatever the grid.
    pub const EXACT_SCRATCH_BYTES: usize = bytes_for::<HistogramBin>(BINS) + bytes_for::<u16>(BINS);

    /// The maximum number of colours that [`quantize_exactly`](Self::quantize_exactly) finds in
    /// `cells` cells.
    pub const fn max_exact_colors(cells: usize) -> usize {
        if cells < BINS { cells } else { BINS }
    }

    /// As [`quantize`](Self::quantize), but as the paper prints it. The palette has as many colours
    /// as the coverage takes, the most common first, and each other bin joins the one whose mean is
    /// nearest its own. `colors` needs room for [`max_exact_colors`](Self::max_exact_colors).
    ///
    /// # Errors
    /// If a buffer is too short.
    pub fn quantize_exactly<'c>(
        &self,
        grid: &LabGrid<'_>,
        scratch: &mut [u8],
        colors: &'c mut [Color],
        index: &mut [u16],
    ) -> Result<&'c [Color], Error> {
        let scratch = &mut require_length(scratch, Self::EXACT_SCRATCH_BYTES)?;
        let colors = require_length(colors, Self::max_exact_colors(grid.cells.len()))?;
        let index = require_length(index, grid.cells.len())?;
        let bins = build_histogram(grid, self.bins, alloc_value(scratch)?, index);
        let needed = (grid.cells.len() * usize::from(self.coverage_percent)).div_ceil(100);
        let count = sort_most_populated(bins, needed);
        let (kept, rest) = bins.split_at_mut(count.min(bins.len()));

        // Until the end, the palette holds the kept bins' own means, in sixteenths.
        let colors = require_length(colors, count)?;
        let entries: &mut [u16; BINS] = alloc_value(scratch)?;
        for ((entry, bin), color) in (0..).zip(&*kept).zip(&mut *colors) {
            (entries[usize::from(bin.id) % BINS], color.0) = (entry, bin.mean(4));
        }
        for bin in rest {
            let mean_q4 = bin.mean(4);
            let candidates = (0..).zip(&*colors).zip(&mut *kept);
            let nearest = candidates
                .min_by_key(|((_, color), _)| kernel::squared_color_distance(mean_q4, color.0));
            if let Some(((entry, _), nearest)) = nearest {
                entries[usize::from(bin.id) % BINS] = entry;
                nearest.add(bin.lab, bin.count);
            }
        }
        colors.iter_mut().zip(kept).for_each(|(color, bin)| color.0 = bin.mean(0));
        index.iter_mut().for_each(|entry| *entry = entries[usize::from(*entry) % BINS]);
        Ok(colors)
    }
}

/// The global histogram, without its empty bins. Leaves each cell's bin in `index`.
fn build_histogram<'b>(
    grid: &LabGrid<'_>,
    q: u8,
    bins: &'b mut [HistogramBin; BINS],
    index: &mut [u16],
) -> &'b mut [HistogramBin] {
    let binning = Binning::new(grid.cells, q);
    bytemuck::fill_zeroes(bins);
    for (cell @ Lab(lab), id) in grid.cells.iter().zip(index) {
        *id = binning.bin(cell) as u16;
        bins[usize::from(*id) % BINS].add(lab.map(u32::from), 1);
    }
    let mut occupied = 0;
    for id in 0..BINS {
        if bins[id].count > 0 {
            bins[occupied % BINS] = HistogramBin { id: id as u16, ..bins[id] };
            occupied += 1;
        }
    }
    &mut bins[..occupied.min(BINS)]
}

/// Sorts the most populated bins to the front until they hold `needed` cells, and returns their
/// number.
/// The library's sort would recurse.
fn sort_most_populated(mut bins: &mut [HistogramBin], needed: usize) -> usize {
    let (mut count, mut covered) = (0, 0);
    let rank = |bin: &HistogramBin| (bin.count, Reverse(bin.id));
    while covered < needed
        && let Some((first, rest)) = bins.split_first_mut()
    {
        if let Some(best) =
            rest.iter_mut().max_by_key(|bin| rank(bin)).filter(|bin| rank(bin) > rank(first))
        {
            core::mem::swap(first, best);
        }
        (count, covered, bins) = (count + 1, covered + usize::from(first.count), rest);
    }
    count
}
