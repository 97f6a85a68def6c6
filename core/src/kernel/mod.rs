//! The hot loops, and the crate's only `unsafe`.
//!
//! `portable` defines what each kernel computes. The other modules give the same bytes faster on
//! one kind of processor. `build.rs` sets `armv6m`, `thumb2`, `arm_dsp`, `helium`, `neon`, `rv32`,
//! and `scalar` for microcontrollers with no vector unit.

#[macro_use]
mod dispatch;

#[cfg(any(armv6m, test))]
mod armv6m;
#[cfg(all(feature = "simd", target_arch = "x86_64"))]
mod avx2;
pub(crate) mod dct;
#[cfg(arm_dsp)]
#[allow(unsafe_code)]
mod dsp;
mod hints;
pub(crate) mod huffman;
mod lab;
mod network;
// Where a tuned kernel takes over, its portable reference goes unused.
#[allow(dead_code)]
mod portable;
mod rows;
mod slices;
#[cfg(test)]
mod tests;
mod types;

use crate::math;

#[cfg(arm_dsp)]
pub(crate) use dsp::{dot, squared_color_distance, squared_distance};
pub(crate) use hints::{IS_BRANCH_COSTLY, prevent_unroll, unrolled, vectorized};
use hints::{clamp, prevent_unroll_on_m0};
pub(crate) use lab::lab;
pub(crate) use network::{
    Batch, Dense, Filters, Matrix, Requantization, broadcast_add_relu, depthwise, widen,
};
#[cfg(not(arm_dsp))]
pub(crate) use portable::{dot, squared_color_distance, squared_distance};
pub(crate) use rows::{
    for_each_nonzero, gather_columns, lerp_rows, mask_in_range, quantize_codes, read_strided,
    sum_strided, swap_blocks, upsample_2x, write_strided,
};
pub(crate) use slices::{
    blur_and_transpose, count_pairs, dilate, fill_zeros, find_first_at_least, find_rank_bin,
    find_run_end, shift_in_place, step_by, sum_by, swap_pairs, zip_apply,
};
pub(crate) use types::{ChannelBounds, Pair, Quad};

#[cfg(armv6m)]
pub(crate) use armv6m::reciprocal_q31;
#[cfg(not(armv6m))]
pub(crate) use portable::reciprocal_q31;

/// Visits each item once with its `key`, for work such as counting, whose order does not matter.
/// A key fits 16 bits.
///
/// A desktop finds a block's keys first, in vectors. Neighbours tend to need the same counter, and
/// it would wait for each update before it began the next. So it interleaves the block's quarters.
#[inline(always)]
pub(crate) fn for_each_keyed<A, B: Copy>(
    items: &[A],
    results: &mut [B],
    key: impl Fn(&A, B) -> usize,
    mut visit: impl FnMut(&A, usize, &mut B),
) {
    #[cfg(feature = "simd")]
    let (items, results) = {
        const QUARTER_LEN: usize = 128;
        let len = items.len().min(results.len());
        let (blocks, rest) = items[..len].as_chunks::<{ 4 * QUARTER_LEN }>();
        let (first, last) = results[..len].as_chunks_mut::<{ 4 * QUARTER_LEN }>();
        for (items, results) in blocks.iter().zip(first) {
            // The array is local to the closure, so its stores cannot alias what `key` captures.
            let keys = vectorized(
                #[inline(always)]
                || {
                    let mut keys = [0; 4 * QUARTER_LEN];
                    for (slot, (item, &result)) in keys.iter_mut().zip(items.iter().zip(&*results))
                    {
                        *slot = key(item, result) as u16;
                    }
                    keys
                },
            );
            for i in 0..QUARTER_LEN {
                for index in [i, i + QUARTER_LEN, i + 2 * QUARTER_LEN, i + 3 * QUARTER_LEN] {
                    visit(&items[index], keys[index].into(), &mut results[index]);
                }
            }
        }
        (rest, last)
    };
    for (item, result) in items.iter().zip(results) {
        prevent_unroll();
        visit(item, key(item, *result), result);
    }
}

/// [`math::log2_q12`]. A desktop finds the leading bits fastest by converting to a float.
#[inline(always)]
pub(crate) fn log2_q12(value: u32) -> i32 {
    if !cfg!(feature = "simd") {
        return math::log2_q12(value);
    }
    let leading = (f64::from(value.max(1)).to_bits() >> 44) as i32;
    ((leading >> 8) - 1023) * 4096 + i32::from(math::LOG2[usize::from(leading as u8)])
}

/// Adds a colour to the sums of its channels, and counts it.
#[inline(always)]
pub(crate) fn accumulate_color(sums: &mut [u32; 4], &[l, a, b]: &[u8; 3]) {
    let addends = [l.into(), a.into(), b.into(), 1_u32];
    // No sum overflows, so two can share an addition.
    *sums = if cfg!(target_pointer_width = "64") {
        let [sums, addends]: [[u64; 2]; 2] = bytemuck::must_cast([*sums, addends]);
        bytemuck::must_cast([sums[0] + addends[0], sums[1] + addends[1]])
    } else {
        each!([0, 1, 2, 3], |i| sums[i] + addends[i])
    };
}

/// Converts sRGB cells in place.
#[inline(never)]
pub(crate) fn to_lab(cells: &mut [[u8; 3]]) {
    #[cfg(not(feature = "simd"))]
    for cell in cells {
        prevent_unroll();
        // By channel, or the compiler would pack them in a word and unpack them.
        let [l, a, b] = lab([cell[0], cell[1], cell[2]]);
        (cell[0], cell[1], cell[2]) = (l, a, b);
    }
    #[cfg(feature = "simd")]
    lab::convert_batched(cells);
}

/// The minimum and the maximum of each channel.
#[inline(never)]
pub(crate) fn channel_bounds(cells: &[[u8; 3]]) -> ChannelBounds {
    #[cfg(all(arm_dsp, scalar))]
    return dsp::channel_bounds(cells);
    #[cfg(all(not(arm_dsp), scalar))]
    return portable::channel_bounds(cells);
    #[cfg(not(scalar))]
    portable::channel_bounds_simd(cells)
}

/// The ΔE from `color` to each of `others`.
#[inline(never)]
pub(crate) fn color_distances(color: Quad, others: &[Quad], distances_q6: &mut [u16]) {
    return_if_avx2!(avx2::color_distances(color, others, distances_q6));
    portable::color_distances(color, others, distances_q6);
}

/// The first of the nearest of at most 256 `others`: its index in the low byte, and the squared
/// distance above that.
#[inline(never)]
pub(crate) fn find_nearest(color: Quad, others: &[Quad]) -> u32 {
    return_if_avx2!(avx2::find_nearest(color, others));
    portable::find_nearest(color, others)
}

/// Resamples a map's `row` to fill `pixels`.
#[inline(never)]
pub(crate) fn resize_row(row: &[u8], pixels: &mut [u8]) {
    if row.len().max(16) <= pixels.len() {
        return_if_avx2!(avx2::resize_row(row, pixels));
    }
    portable::resize_row(row, pixels);
}

/// Adds a three-byte pixel from each of `rows` to the first cells of `sums`: bytes 0 and 2 to the
/// halves of a cell's first word, and byte 1 to its second. Cell `i` reads the pixels at index
/// `start_q16 + i × step_q16`. Returns the number of cells that it added, which is 0 without AVX2.
#[inline(always)]
#[allow(unused_variables)]
pub(crate) fn accumulate_rgb888(
    rows: [&[u8]; 2],
    start_q16: u32,
    step_q16: u32,
    sums: &mut [[u32; 2]],
) -> usize {
    return_if_avx2!(avx2::accumulate_rgb888(rows, start_q16, step_q16, sums));
    0
}

/// Asks a desktop to fetch a row into its cache, unless it is so long that most of it is not read.
#[inline(always)]
#[allow(unused_variables)]
pub(crate) fn prefetch<'a>(row: impl FnOnce() -> Option<&'a [u8]>) {
    #[cfg(all(feature = "simd", target_arch = "x86_64"))]
    if let Some(row) = row()
        && row.len() <= 8192
    {
        return_if_avx2!(avx2::prefetch(row));
    }
}
