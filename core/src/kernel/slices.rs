//! Operations on whole slices, in loops that stay small on a microcontroller.

use core::ops::Range;

use super::{prevent_unroll, unrolled};
use crate::geometry::MAX_GRID;
use crate::invariant::DebugUnwrap;

/// Calls `update` on each of `values` and the corresponding input, until either ends.
#[inline(always)]
pub(crate) fn zip_apply<T, I>(
    values: &mut [T],
    inputs: impl IntoIterator<Item = I>,
    mut update: impl FnMut(&mut T, I),
) {
    for (value, input) in values.iter_mut().zip(inputs) {
        prevent_unroll();
        update(value, input);
    }
}

/// `bytes.fill(0)`, for long slices. Rust's own routine for bare metal checks for the end after
/// every word.
#[inline(never)]
pub(crate) fn fill_zeros(bytes: &mut [u8]) {
    let (head, blocks, tail) = bytemuck::pod_align_to_mut::<_, [u32; 8]>(bytes);
    head.fill(0);
    for block in blocks {
        prevent_unroll();
        each!([0, 1, 2, 3, 4, 5, 6, 7], |i| block[i] = 0);
    }
    tail.fill(0);
}

/// The sums of the `N` terms that `terms` returns for each item.
#[inline(always)]
pub(crate) fn sum_by<I, const N: usize>(
    items: impl IntoIterator<Item = I>,
    mut terms: impl FnMut(I) -> [u32; N],
) -> [u32; N] {
    let mut totals = [0; N];
    for item in items {
        prevent_unroll();
        let terms = terms(item);
        unrolled::<N>(
            #[inline(always)]
            |i| totals[i] += terms[i],
        );
    }
    totals
}

/// Every `stride`th of `values`, from the first on.
#[inline(always)]
pub(crate) fn step_by(stride: usize, values: &[u8]) -> impl Iterator<Item = u8> {
    let mut index = 0;
    core::iter::from_fn(move || {
        prevent_unroll();
        let value = *values.get(index)?;
        index += stride;
        Some(value)
    })
}

/// Counts each item in the two bins of `histogram` that it names.
#[inline(always)]
pub(crate) fn count_pairs<const BINS: usize>(
    histogram: &mut [u16; BINS],
    items: impl Iterator<Item = [usize; 2]>,
) {
    for [first, second] in items {
        super::prevent_unroll_on_m0();
        histogram[first % BINS] += 1;
        histogram[second % BINS] += 1;
    }
}

/// The bin of a histogram that holds its `rank`th item, counting items from 1 and bins from 0.
#[inline(always)]
pub(crate) fn find_rank_bin(rank: usize, counts: impl Iterator<Item = impl Into<usize>>) -> usize {
    let mut cumulative = 0;
    let before = counts.map(Into::into).take_while(|count| {
        prevent_unroll();
        cumulative += count;
        cumulative < rank
    });
    before.count()
}

/// The index of the first value that is at least `threshold`.
#[inline(always)]
pub(crate) fn find_first_at_least(threshold: u8, values: &[u8]) -> Option<usize> {
    // Most of a map is far below the threshold, and is skipped four cells at a time.
    let high_bits = u32::from_ne_bytes([u8::MAX << threshold.max(1).ilog2(); 4]);
    let mut skipped = 0;
    for &four in values.as_chunks().0 {
        if u32::from_ne_bytes(four) & high_bits != 0 {
            break;
        }
        skipped += 4;
    }
    let reaches = |&value: &u8| {
        prevent_unroll();
        value >= threshold
    };
    Some(skipped + values.get(skipped..)?.iter().position(reaches)?)
}

/// The end of the run of values that reach `threshold`, within `range`. Its first is known to.
#[inline(always)]
pub(crate) fn find_run_end(threshold: u8, values: &[u8], range: Range<usize>) -> usize {
    let mut end = range.start + 1;
    while end < range.end && values.get(end).is_some_and(|&value| value >= threshold) {
        prevent_unroll();
        end += 1;
    }
    end
}

/// Exchanges the values at each pair of indices in turn.
#[inline(always)]
pub(crate) fn swap_pairs<T>(values: &mut [T], pairs: impl Iterator<Item = (usize, usize)>) {
    for (a, b) in pairs {
        prevent_unroll();
        (a < values.len() && b < values.len()).then(|| values.swap(a, b)).debug_unwrap();
    }
}

/// Sets `values[i]` to `values[i + step]` wherever both exist. `step` may have
/// wrapped below zero.
#[inline(always)]
pub(crate) fn shift_in_place<T: Copy>(values: &mut [T], step: usize) {
    // Each value is read before it is written.
    let (mut index, direction) =
        if step < values.len() { (0, 1) } else { (values.len() - 1, usize::MAX) };
    while let Some(&source) = values.get(index.wrapping_add(step))
        && let Some(value) = values.get_mut(index)
    {
        prevent_unroll();
        (*value, index) = (source, index.wrapping_add(direction));
    }
}

/// Averages each cell with the four on either side of it in its row, where cells beyond the row
/// count as zero, and writes the result transposed.
#[inline(never)]
pub(crate) fn blur_and_transpose(from: &[u8], to: &mut [u8], width: usize, height: usize) {
    const RADIUS: usize = 4;
    const SPAN: usize = 2 * RADIUS + 1;
    let mut padded = [0; SPAN + MAX_GRID as usize + RADIUS];
    for y in 0..height {
        let (Some(row), Some(middle)) = (
            from.get(y * width..).and_then(|rest| rest.get(..width)),
            padded[SPAN..].get_mut(..width),
        ) else {
            return;
        };
        middle.copy_from_slice(row);
        // The first indices precede the row, and nothing is written to them.
        let (mut sum, mut index) = (0, y.wrapping_sub(RADIUS * height));
        for (&leaving, &entering) in padded.iter().zip(&padded[SPAN..]).take(width + RADIUS) {
            prevent_unroll();
            sum = sum + u32::from(entering) - u32::from(leaving);
            if let Some(to) = to.get_mut(index) {
                *to = ((sum * (1_u32 << 16).div_ceil(SPAN as u32)) >> 16) as u8;
            }
            index = index.wrapping_add(height);
        }
    }
}

/// The maximum of each cell's 3×3 neighbourhood. `scratch` needs twice the length of `cells`.
#[inline(never)]
pub(crate) fn dilate<'s>(cells: &[u8], width: usize, scratch: &'s mut [u8]) -> &'s mut [u8] {
    let halves =
        scratch.get_mut(..2 * cells.len()).and_then(|both| both.split_at_mut_checked(cells.len()));
    let Some((vertical, result)) = halves else { return None.debug_unwrap() };
    let width = width.max(1);
    let get_row = |y: usize| cells.get(y * width..).and_then(|rest| rest.get(..width));
    for (y, (maxima, result)) in
        vertical.chunks_exact_mut(width).zip(result.chunks_exact_mut(width)).enumerate()
    {
        let own = get_row(y).debug_unwrap();
        let (above, below) =
            (get_row(y.saturating_sub(1)).unwrap_or(own), get_row(y + 1).unwrap_or(own));
        zip_apply(maxima, own.iter().zip(above).zip(below), |max, ((&own, &above), &below)| {
            *max = own.max(above).max(below);
        });
        let (mut left, mut middle) = (0, maxima.first().copied().unwrap_or(0));
        zip_apply(result, maxima.iter().skip(1).chain(&[0]), |max, &right| {
            (*max, left, middle) = (left.max(middle).max(right), middle, right);
        });
    }
    result
}
