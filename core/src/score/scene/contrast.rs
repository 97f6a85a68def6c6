//! Contrast normalization by quantiles, and removal of a low-contrast scene's colour cast.

use crate::math::div_round;
use crate::memory::{alloc_value, bytes_for};
use crate::{Error, Grid, kernel};

/// The low and the high level are the quantiles 1 / this and 1 − 1 / this.
const OUTLIER_DIVISOR: usize = 32;
/// The code that the low level is mapped to.
const TARGET_LOW: i32 = 20;
/// The code that the high level is mapped to.
const TARGET_HIGH: i32 = 224;
const MAX_GAIN: i32 = 6;

/// The cast is left alone if any channel's levels are this many codes apart.
const NO_CAST_SPAN: i32 = 104;
/// The correction ramps up to full over this many codes below [`NO_CAST_SPAN`], so that video does
/// not flicker at the threshold.
const CAST_RAMP: i32 = 32;
/// A full correction moves each channel's low level to this code, which leaves room for outliers.
const NEUTRAL_LOW: i32 = 64;
/// The cast is estimated from one row and one column in this many.
const CAST_SAMPLE_STEP: usize = 3;

type Histogram = [u16; 256];
pub(super) const SCRATCH_BYTES: usize = bytes_for::<Histogram>(3);

/// The low level of `lows` and the high level of `highs`, which each count `count` cells.
#[inline(never)]
fn find_levels(lows: &Histogram, highs: &Histogram, count: usize) -> [i32; 2] {
    let rank = count / OUTLIER_DIVISOR + 1;
    let low = kernel::find_rank_bin(rank, lows.iter().copied()) as i32;
    [low, 255 - kernel::find_rank_bin(rank, highs.iter().copied().rev()) as i32]
}

/// Stretches the cells so that every scene has the same low and high level. A lamp is among the
/// outliers, and grey haze only raises the low level.
pub(super) fn normalize(cells: &mut [[u8; 3]], mut scratch: &mut [u8]) -> Result<(), Error> {
    // Of each cell's minimum channel, and then of its maximum channel.
    let histograms: &mut [u16; 2 * 256] = alloc_value(&mut scratch)?;
    bytemuck::write_zeroes(histograms);
    let bins = |&[red, green, blue]: &[u8; 3]| {
        [red.min(green).min(blue).into(), 256 + usize::from(red.max(green).max(blue))]
    };
    kernel::count_pairs(histograms, cells.iter().map(bins));
    let [minima, maxima] = bytemuck::must_cast_mut::<_, [Histogram; 2]>(histograms);
    let [low, high] = find_levels(minima, maxima, cells.len());
    let span = (high - low).max((TARGET_HIGH - TARGET_LOW) / MAX_GAIN);
    let gain_q15 = div_round(((TARGET_HIGH - TARGET_LOW) << 15) as u32, span as u32) as i32;
    let lookup_table = minima;
    kernel::zip_apply(lookup_table, 0.., |entry, code: i32| {
        let value_q16 = (2 * code - low - high) * gain_q15 + ((TARGET_LOW + TARGET_HIGH + 1) << 15);
        *entry = (value_q16 >> 16).clamp(0, 255) as u16;
    });
    for value in cells.as_flattened_mut() {
        *value = lookup_table[usize::from(*value)] as u8;
    }
    Ok(())
}

/// Gives all channels the same low level, if each has little contrast. Coloured haze adds a
/// different offset to each channel, which would otherwise limit the gain of [`normalize`].
pub(super) fn remove_color_cast(grid: &mut Grid<'_>, mut scratch: &mut [u8]) -> Result<(), Error> {
    let histograms: &mut [Histogram; 3] = alloc_value(&mut scratch)?;
    bytemuck::write_zeroes(histograms);
    let ((width, height), mut count) = (grid.size.dimensions(), 0);
    // Counted from both ends, so that a mirrored or rotated scene has the same samples.
    let sample = |len: usize| {
        (1..len / 2).step_by(CAST_SAMPLE_STEP).flat_map(move |index| [index, len - 1 - index])
    };
    for y in sample(height) {
        for cell in sample(width).filter_map(|x| grid.cells.get(y * width + x)) {
            each!([0, 1, 2], |i| histograms[i][usize::from(cell[i])] += 1);
            count += 1;
        }
    }
    let levels = each!([0, 1, 2], |i| find_levels(&histograms[i], &histograms[i], count));
    let max_span = levels.iter().fold(0, |max, [low, high]| max.max(high - low));
    let weight = (NO_CAST_SPAN - max_span).min(CAST_RAMP);
    if count > 0 && weight > 0 {
        let offsets = levels.map(|[low, _]| (weight * (low - NEUTRAL_LOW)).div_euclid(CAST_RAMP));
        for cell in &mut *grid.cells {
            kernel::prevent_unroll();
            *cell = each!([0, 1, 2], |i| (i32::from(cell[i]) - offsets[i]).clamp(0, 255) as u8);
        }
    }
    Ok(())
}
