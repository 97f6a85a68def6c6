//! Short loops along a row, in the shape that compiles well.

use core::ops::RangeInclusive;

use super::{prevent_unroll, zip_apply};
use crate::invariant::DebugUnwrap;
use crate::memory::copy_prefix;
use crate::scale::InterpolationWeights;

/// Turns each code into the `i8` `code / 2 - 64`, four to a word.
#[inline(never)]
pub(crate) fn quantize_codes(codes: &mut [u8]) {
    for four in codes.as_chunks_mut().0 {
        #[cfg(scalar)]
        prevent_unroll();
        let halves = (u32::from_ne_bytes(*four) >> 1) & 0x7f7f_7f7f;
        *four = ((halves + 0x4040_4040) ^ 0x8080_8080).to_ne_bytes();
    }
}

/// Fills `values` with the linear interpolation of the rows `before` and `after`.
#[inline(never)]
pub(crate) fn lerp_rows(
    weights: InterpolationWeights,
    before: &[u8],
    after: &[u8],
    values: &mut [u8],
) {
    if values.len().min(before.len()).min(after.len()) >= 32 {
        return_if_avx2!(super::avx2::lerp_rows(weights.fraction_q8, before, after, values));
    }
    super::portable::lerp_rows(weights, before, after, values);
}

/// Doubles a row's width, bilinearly. Each value lies a quarter of the way from its cell in `near_row`
/// towards the neighbour on its side, and a quarter of the way towards the row `far_row`.
#[inline(never)]
pub(crate) fn upsample_2x(near_row: &[i8], far_row: &[i8], values: &mut [i8]) {
    let column = |near: i8, far: i8| 3 * i32::from(near) + i32::from(far);
    let ([first, between @ .., last], [near, near_row @ ..], [far, far_row @ ..]) =
        (values, near_row, far_row)
    else {
        return;
    };
    let mut left = column(*near, *far);
    *first = ((left + 2) >> 2) as i8;
    for (pair, (&near, &far)) in
        between.as_chunks_mut().0.iter_mut().zip(near_row.iter().zip(far_row))
    {
        super::prevent_unroll_on_m0();
        let right = column(near, far);
        let sum = left + right + 8;
        *pair = each!([left, right], |nearest| ((sum + 2 * nearest) >> 4) as i8);
        left = right;
    }
    *last = ((left + 2) >> 2) as i8;
}

/// For each of `columns`, copies the `len` values at `column × steps[0]` to offsets that are
/// `steps[1]` apart. `len` is that of a kernel's row: 6, 8, 9, 12 or 16.
#[inline(never)]
pub(crate) fn gather_columns(
    len: usize,
    columns: &[u8],
    source: &[i8],
    destination: &mut [i8],
    steps: [usize; 2],
) {
    // With steps this small, the compiler sees that no position overflows.
    let steps = each!([0, 1], |i| usize::from(steps[i] as u8));
    match len {
        6 => gather_runs::<6>(columns, source, destination, steps),
        8 => gather_runs::<8>(columns, source, destination, steps),
        9 => gather_runs::<9>(columns, source, destination, steps),
        12 => gather_runs::<12>(columns, source, destination, steps),
        _ => gather_runs::<16>(columns, source, destination, steps),
    }
    .debug_unwrap();
}

#[inline(always)]
fn gather_runs<const LEN: usize>(
    columns: &[u8],
    source: &[i8],
    destination: &mut [i8],
    [source_stride, destination_stride]: [usize; 2],
) -> Option<()> {
    let (max_start, max_index) =
        (source.len().checked_sub(LEN)?, destination.len().checked_sub(LEN)?);
    let mut index = 0;
    for &column in columns {
        prevent_unroll();
        let start = usize::from(column) * source_stride;
        if start > max_start || index > max_index {
            return None;
        }
        let source = source.get(start..)?.first_chunk::<LEN>()?;
        let destination = destination.get_mut(index..)?.first_chunk_mut::<LEN>()?;
        // In pieces, or a processor without unaligned words would call `memcpy`.
        let (first, rest) = destination.split_at_mut(LEN.min(8));
        first.copy_from_slice(&source[..first.len()]);
        rest.copy_from_slice(&source[first.len()..]);
        index += destination_stride;
    }
    Some(())
}

/// Fills `row` with every `step`th of `cells`, from `first` on. `step` may be negative.
#[inline(never)]
pub(crate) fn read_strided<T: Copy>(cells: &[T], first: usize, step: isize, row: &mut [T]) {
    if step == 1 {
        return copy_unaligned(cells.get(first..).debug_unwrap(), row);
    }
    if step == -1 {
        let start = (first + 1).wrapping_sub(row.len());
        return copy_reversed(cells.get(start..first + 1).debug_unwrap(), row);
    }
    let mut index = first;
    for cell in row {
        prevent_unroll();
        let Some(&value) = cells.get(index) else { return None.debug_unwrap() };
        (*cell, index) = (value, index.wrapping_add_signed(step));
    }
}

/// The inverse of [`read_strided`].
#[inline(never)]
pub(crate) fn write_strided(row: &[u8], cells: &mut [u8], first: usize, step: isize) {
    if step == 1 {
        return copy_prefix(row, cells.get_mut(first..).debug_unwrap());
    }
    if step == -1 {
        let start = (first + 1).wrapping_sub(row.len());
        return copy_reversed(row, cells.get_mut(start..first + 1).debug_unwrap());
    }
    let mut index = first;
    for &value in row {
        prevent_unroll();
        let Some(cell) = cells.get_mut(index) else { return None.debug_unwrap() };
        (*cell, index) = (value, index.wrapping_add_signed(step));
    }
}

/// [`copy_prefix`]. A Cortex-M4 loads and stores unaligned words, but its `memcpy` shifts them.
#[inline(always)]
fn copy_unaligned<T: Copy>(source: &[T], destination: &mut [T]) {
    let mut copied = 0;
    if cfg!(arm_dsp) {
        zip_apply(destination.as_chunks_mut::<4>().0, source.as_chunks().0, |four, &values| {
            (*four, copied) = (values, copied + 4);
        });
    }
    copy_prefix(source.get(copied..).debug_unwrap(), destination.get_mut(copied..).debug_unwrap());
}

/// Copies between slices of equal length, in reverse order.
#[inline(always)]
fn copy_reversed<T: Copy>(source: &[T], destination: &mut [T]) {
    let (source_rest, source) = source.as_rchunks::<4>();
    let (destination, destination_rest) = destination.as_chunks_mut();
    zip_apply(destination, source.iter().rev(), |four, &[a, b, c, d]| *four = [d, c, b, a]);
    zip_apply(destination_rest, source_rest.iter().rev(), |target, &value| *target = value);
}

/// The sum of `count` of the `bytes`: every `step`th, from `first` on.
#[inline(never)]
pub(crate) fn sum_strided(bytes: &[u8], first: usize, step: isize, count: usize) -> u32 {
    // Forwards over just their range, so that the bounds check ends the loop.
    let Some(step_count) = count.checked_sub(1) else { return 0 };
    let last = first.wrapping_add_signed(step * step_count as isize);
    let range = bytes.get(first.min(last)..first.max(last) + 1).debug_unwrap();
    super::step_by(step.unsigned_abs().max(1), range).map(u32::from).sum()
}

/// A bit for each of up to 64 `values`, which is set if it is in `range`.
#[inline(always)]
pub(crate) fn mask_in_range(range: RangeInclusive<i8>, values: &[i8]) -> u64 {
    values.iter().rfold(0, |bits, value| {
        prevent_unroll();
        bits << 1 | u64::from(range.contains(value))
    })
}

/// Exchanges each of `blocks` with the 2×2 values in its column of two `rows`. A block's values
/// go row by row, or if it is `transposed` column by column.
#[inline(never)]
pub(crate) fn swap_blocks(
    blocks: &mut [[i8; 4]],
    transposed: bool,
    columns: &[u8],
    rows: &mut [i8],
) {
    let pairs = rows.as_chunks_mut::<2>().0;
    let (upper, lower) = pairs.split_at_mut(pairs.len() / 2);
    let orient = |[a, b, c, d]: [i8; 4]| if transposed { [a, c, b, d] } else { [a, b, c, d] };
    for (block, &column) in blocks.iter_mut().zip(columns) {
        prevent_unroll();
        let x = usize::from(column);
        let (Some(upper), Some(lower)) = (upper.get_mut(x), lower.get_mut(x)) else {
            return None.debug_unwrap();
        };
        let stored = orient(bytemuck::must_cast([*upper, *lower]));
        [*upper, *lower] = bytemuck::must_cast(orient(core::mem::replace(block, stored)));
    }
}

/// Visits the `bytes` that are not zero, with their indices. It skips zeros a word at a time,
/// and reads only whole words.
#[inline(always)]
pub(crate) fn for_each_nonzero(bytes: &mut [u8], mut visit: impl FnMut(usize, &mut u8)) {
    const WORD: usize = size_of::<usize>();
    const LOW_BITS: usize = usize::MAX / 255 * 127;
    let start = bytes.as_ptr().addr();
    for word in bytes.as_chunks_mut::<WORD>().0 {
        prevent_unroll();
        let value @ 1.. = usize::from_le_bytes(*word) else { continue };
        // Most words are zero, and an index from the address costs them nothing.
        let first_index = word.as_ptr().addr() - start;
        let mut top_bits = (((value & LOW_BITS) + LOW_BITS) | value) & !LOW_BITS;
        while top_bits != 0 {
            prevent_unroll();
            let byte = top_bits.trailing_zeros() as usize / 8 % WORD;
            visit(first_index + byte, &mut word[byte]);
            top_bits &= top_bits - 1;
        }
    }
}
