use bytemuck::{Pod, Zeroable};

use super::binning::{BINS, Binning};
use super::{Lab, LabGrid};
use crate::Error;
use crate::error::require;
use crate::invariant::DebugUnwrap;
use crate::kernel::{self, Quad};
use crate::math::div_round;
use crate::memory::{alloc_value, alloc_zeroed, bytes_for, const_max, require_length};

/// One entry of a palette.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Color(pub(super) Quad);

impl Color {
    /// A value to fill a new buffer with.
    pub const UNUSED: Self = Self(Quad([0; 4]));

    /// The mean colour of its cells.
    pub fn lab(self) -> Lab {
        let [l, a, b, _] = self.0.0;
        Lab([l as u8, a as u8, b as u8])
    }

    /// How many cells have it.
    pub fn count(self) -> u16 {
        self.0.0[3] as u16
    }

    /// The squared ΔE to `other`.
    pub(crate) fn squared_distance(self, other: Self) -> u32 {
        kernel::squared_color_distance(self.0, other.0)
    }

    /// The ΔE to each of `others`.
    pub(crate) fn distances(self, others: &[Self], distances_q6: &mut [u16]) {
        kernel::color_distances(self.0, bytemuck::must_cast_slice(others), distances_q6);
    }
}

/// Builds a frame's own palette.
///
/// Each channel's range in this frame is cut into equal bins. The most populated bins become the
/// palette, and each other bin joins the nearest of them.
///
/// Two things bound the work. Bins with 255 cells or more count as equally populated. And when many
/// bins are left over, each compares only those that are nearest in lightness.
/// [`quantize_exactly`](Self::quantize_exactly) does without both.
///
/// ```
/// use salient_core::color::{Color, Lab, LabGrid, Quantizer};
/// use salient_core::{Grid, Size};
///
/// let (red, blue, bluer) = ([200, 30, 30], [30, 30, 200], [30, 30, 240]);
/// let mut pixels = [red, red, red, blue, blue, bluer];
/// let grid = LabGrid::from(Grid::new(&mut pixels, Size::new(3, 2))?);
///
/// let quantizer = Quantizer::new(16, 100, 2)?;
/// let mut scratch = vec![0; quantizer.scratch_bytes()];
/// let (mut colors, mut index) = ([Color::UNUSED; 2], [0; 6]);
/// let palette = quantizer.quantize(&grid, &mut scratch, &mut colors, &mut index)?;
/// assert_eq!(palette[usize::from(index[0])].lab(), Lab::from_srgb(red));
/// // There was room for two colours, so the rarest has joined its nearest.
/// assert_eq!(index[5], index[3]);
/// # Ok::<(), salient_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Quantizer {
    pub(super) bins: u8,
    pub(super) coverage_percent: u8,
    pub(crate) max_colors: u8,
}

/// The total number of comparisons for merging the dropped bins.
const SEARCH_BUDGET: usize = 1 << 14;
/// The minimum number of comparisons for one dropped bin.
const MIN_SEARCH_WIDTH: usize = 8;

/// The colour histogram: for each bin, first its count (saturating at 255) and then its palette
/// entry.
type Bins = [u8; BINS];
/// A bin's entry while it waits to be merged.
const DROPPED: u8 = u8::MAX;

/// How many bins have each count.
type CountHistogram = [u16; 256];

/// The sums of L, a and b, and the cell count.
type ColorSums = [u32; 4];

impl Quantizer {
    /// The paper's q = 16 and α = 95 %, with at most 208 colours.
    pub const DEFAULT: Self = Self { bins: 16, coverage_percent: 95, max_colors: 208 };
    pub(crate) const LARGEST: Self = Self { max_colors: Self::MAX_COLORS, ..Self::DEFAULT };
    /// The largest palette.
    pub const MAX_COLORS: u8 = 255;

    /// `bins` for each channel (the paper's q), and a palette that covers `coverage_percent` of
    /// the cells (its α) unless that takes more than `max_colors`.
    ///
    /// # Errors
    /// Unless `bins` is 1 to 16, `coverage_percent` 1 to 100 and `max_colors` at least 1.
    pub const fn new(bins: u8, coverage_percent: u8, max_colors: u8) -> Result<Self, Error> {
        Self::checked(bins as u16, coverage_percent as u16, max_colors)
    }

    pub(crate) const fn checked(
        bins: u16,
        coverage_percent: u16,
        max_colors: u8,
    ) -> Result<Self, Error> {
        require!("the number of bins", bins, 1, 16);
        require!("the coverage, in percent,", coverage_percent, 1, 100);
        require!("the number of colours", max_colors, 1, Self::MAX_COLORS);
        Ok(Self { bins: bins as u8, coverage_percent: coverage_percent as u8, max_colors })
    }

    /// The scratch for [`quantize`](Self::quantize), whatever the grid.
    pub const fn scratch_bytes(&self) -> usize {
        bytes_for::<Bins>(1)
            + const_max([
                bytes_for::<CountHistogram>(1),
                bytes_for::<ColorSums>(self.max_colors as usize),
            ])
    }

    /// Writes the palette to `colors`, which needs room for `max_colors`, and each cell's entry
    /// to `index`. Returns the part of `colors` that is in use.
    ///
    /// # Errors
    /// If a buffer is too short.
    pub fn quantize<'c>(
        &self,
        grid: &LabGrid<'_>,
        scratch: &mut [u8],
        colors: &'c mut [Color],
        index: &mut [u8],
    ) -> Result<&'c [Color], Error> {
        let scratch = &mut require_length(scratch, self.scratch_bytes())?;
        let colors = require_length(colors, self.max_colors.into())?;
        let index = require_length(index, grid.cells.len())?;
        let binning = Binning::new(grid.cells, self.bins);

        let bins: &mut Bins = alloc_value(scratch)?;
        count_cells(grid.cells, &binning, bins, index);
        // Until it has the means, the palette holds the positions of the kept bins.
        let positions: &mut [Quad] = bytemuck::must_cast_slice_mut(colors);
        let count_histogram = alloc_value(&mut &mut **scratch)?;
        let (kept, dropped) =
            self.keep_most_populated(bins, count_histogram, grid.cells.len(), |entry, bin| {
                if let Some(position) = positions.get_mut(usize::from(entry)) {
                    *position = binning.position(bin);
                }
            });
        let (positions, sums) =
            (require_length(positions, kept)?, alloc_zeroed::<ColorSums>(scratch, kept)?);
        let search_width = (SEARCH_BUDGET / dropped.max(1)).max(MIN_SEARCH_WIDTH) / 8 * 8;

        assign_entries(grid.cells, &binning, bins, index, &mut |bin| {
            find_nearest_kept(positions, &binning, bin, search_width)
        });
        sum_colors(grid.cells, index, sums);
        let colors = require_length(colors, kept)?;
        set_means(colors, sums);
        Ok(colors)
    }

    /// Turns counts into palette entries, in the order of the bins. Returns how many bins were
    /// kept, and how many that hold cells were dropped.
    ///
    /// `visit_bin` sees every bin that holds cells, with the next free entry. So the last bin that
    /// it sees for an entry in use is the one that was kept.
    fn keep_most_populated(
        &self,
        bins: &mut Bins,
        count_histogram: &mut CountHistogram,
        cells: usize,
        mut visit_bin: impl FnMut(u8, usize),
    ) -> (usize, usize) {
        let bins = bins.get_mut(..usize::from(self.bins) * 256).debug_unwrap();
        count_histogram.fill(0);
        let mut occupied = 0;
        kernel::for_each_nonzero(bins, |_, count| {
            count_histogram[usize::from(*count)] += 1;
            occupied += 1;
        });

        // Drop the least populated bins for as long as the rest still cover enough, or are too
        // many.
        let mut uncovered_budget = cells * usize::from(100 - self.coverage_percent) / 100;
        let (mut kept, mut min_count, mut ties): (usize, _, _) = (occupied, 0, 0);
        for (count, &bins) in count_histogram.iter().enumerate().skip(1) {
            let affordable = if count < 255 { uncovered_budget / count.max(1) } else { 0 };
            let excess = kept.saturating_sub(self.max_colors.into());
            let dropped = affordable.max(excess).min(bins.into());
            uncovered_budget = uncovered_budget.saturating_sub(dropped * count);
            kept -= dropped;
            (min_count, ties) = (count as u8, usize::from(bins) - dropped);
            if ties > 0 {
                break;
            }
        }

        // Of the bins at the threshold, keep an even spread rather than the darkest.
        let (tied, mut tie_accumulator) = (usize::from(count_histogram[usize::from(min_count)]), 0);
        let mut next = 0;
        kernel::for_each_nonzero(bins, |bin_index, bin| {
            visit_bin(next, bin_index);
            tie_accumulator += if *bin == min_count { ties } else { 0 };
            let wins_tie = tie_accumulator >= tied;
            tie_accumulator -= if wins_tie { tied } else { 0 };
            let keep = (*bin > min_count) | wins_tie;
            *bin = core::hint::select_unpredictable(keep, next, DROPPED);
            next += u8::from(keep);
        });
        (kept, occupied - kept)
    }
}

/// Fills `bins` with the colour histogram, and `low_bytes` with the low byte of each cell's bin.
#[inline(never)]
fn count_cells(cells: &[Lab], binning: &Binning, bins: &mut Bins, low_bytes: &mut [u8]) {
    kernel::fill_zeros(bins);
    kernel::for_each_keyed(
        cells,
        low_bytes,
        |cell, _| binning.bin(cell),
        |_, bin, low_byte| {
            let count = &mut bins[bin % BINS];
            (*count, *low_byte) = (count.saturating_add(1), bin as u8);
        },
    );
}

/// Replaces each low byte of a bin in `index` with that bin's palette entry. `merge` gives a
/// dropped bin's.
#[inline(never)]
fn assign_entries(
    cells: &[Lab],
    binning: &Binning,
    bins: &mut Bins,
    index: &mut [u8],
    merge: &mut impl FnMut(usize) -> u8,
) {
    let bin = |cell: &Lab, low_byte| binning.bin_with_low_byte(cell, low_byte);
    kernel::for_each_keyed(cells, index, bin, |_, bin, entry| {
        let bin_entry = &mut bins[bin % BINS];
        if *bin_entry == DROPPED {
            *bin_entry = merge(bin);
        }
        *entry = *bin_entry;
    });
}

/// The nearest to `bin` among the `search_width` kept bins nearest in index, which is
/// ordered by lightness.
#[inline(never)]
fn find_nearest_kept(positions: &[Quad], binning: &Binning, bin: usize, search_width: usize) -> u8 {
    let search_width = search_width.min(positions.len());
    let middle = positions.partition_point(|position| (position.0[3] as usize) < bin);
    let first = middle.saturating_sub(search_width / 2).min(positions.len() - search_width);
    let candidates = positions.get(first..first + search_width).debug_unwrap();
    first as u8 + kernel::find_nearest(binning.position(bin), candidates) as u8
}

/// Adds each cell to the `sums` of its entry in `index`.
#[inline(never)]
fn sum_colors(cells: &[Lab], index: &mut [u8], sums: &mut [ColorSums]) {
    kernel::for_each_keyed(
        cells,
        index,
        |_, entry| entry.into(),
        |Lab(cell), entry, _| {
            if let Some(total) = sums.get_mut(entry) {
                kernel::accumulate_color(total, cell);
            }
        },
    );
}

fn set_means(colors: &mut [Color], sums: &[ColorSums]) {
    kernel::zip_apply(colors, sums, |color, &[l, a, b, count]| {
        let mean = |total| div_round(total, count) as u8;
        *color = Color(Lab([mean(l), mean(a), mean(b)]).with_count(count as i16));
    });
}
