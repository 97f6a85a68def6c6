//! What each kernel computes, in plain Rust that a compiler can vectorize.

use super::layer::{Batch, DepthwiseRow, FILTER_SHIFT, Matrix};
use crate::kernel::{clamp, prevent_unroll};

#[inline(always)]
pub(super) fn multiply(matrix: &Matrix<'_>, inputs: &[Batch], outputs: &mut [i8]) {
    multiply_by(matrix, inputs, outputs, |row, four| [dot_products(row, four)]);
}

/// One row's, with each of four cells.
#[inline(always)]
fn dot_products(row: &[i8], four: &[Batch]) -> [i32; 4] {
    let mut dots = [0; 4];
    for (weights, batch) in row.as_chunks::<8>().0.iter().zip(four) {
        prevent_unroll();
        for (dot, inputs) in dots.iter_mut().zip(&batch.0) {
            let products = weights.iter().zip(inputs);
            *dot = products.fold(*dot, |sum, (&a, &b)| sum + i32::from(a) * i32::from(b));
        }
    }
    dots
}

/// [`multiply`], given the dot products of `ROWS` rows at a time with four cells.
#[inline(always)]
pub(super) fn multiply_by<const ROWS: usize>(
    matrix: &Matrix<'_>,
    inputs: &[Batch],
    outputs: &mut [i8],
    dot_products: impl Fn(&[i8], &[Batch]) -> [[i32; 4]; ROWS],
) {
    let (min_output, count) = (i32::from(matrix.min_output()), matrix.requantization.len());
    matrix.for_each_four(inputs, outputs, |four, mut outputs| {
        let mut cell = || Some(outputs.split_off_mut(..count)?.as_chunks_mut::<ROWS>().0);
        let (Some(a), Some(b), Some(c), Some(d)) = (cell(), cell(), cell(), cell()) else { return };
        let (mut rows, outputs) = (matrix.rows, a.iter_mut().zip(b).zip(c.iter_mut().zip(d)));
        for (requantization, ((a, b), (c, d))) in
            matrix.requantization.as_chunks::<ROWS>().0.iter().zip(outputs)
        {
            prevent_unroll();
            let Some(rows) = rows.split_off(..ROWS * 8 * four.len()) else { return };
            let dots = dot_products(rows, four);
            for row in 0..ROWS {
                let parts = requantization[row].parts();
                let outputs = [&mut a[row], &mut b[row], &mut c[row], &mut d[row]];
                each!([0, 1, 2, 3], |i| requantize(dots[row][i], parts, min_output, outputs[i]));
            }
        }
    });
}

/// Scales a dot product and adds it to `output`, with saturation.
#[inline(always)]
pub(super) fn requantize(
    dot: i32,
    (multiplier_q16, offset_q16): (i32, i32),
    min_output: i32,
    output: &mut i8,
) {
    let value = dot.wrapping_mul(multiplier_q16).wrapping_add(offset_q16) >> 16;
    *output = clamp(i32::from(*output) + value, min_output, 127) as i8;
}

#[inline(always)]
pub(super) fn widen(values: &[i8], channels: usize, inputs: &mut [Batch]) {
    widen_by(values, channels, inputs, |narrow, wide| {
        *wide = each!([0, 1, 2, 3, 4, 5, 6, 7], |k| narrow[k].into());
    });
}

/// [`widen`], given how to do eight values.
#[inline(always)]
pub(super) fn widen_by(
    values: &[i8],
    channels: usize,
    inputs: &mut [Batch],
    eight: impl Fn(&[i8; 8], &mut [i16; 8]),
) {
    for_each_four(
        values,
        channels,
        inputs,
        #[inline(always)]
        |mut values, four| {
            let mut cell = || values.split_off(..four.len());
            let (Some(a), Some(b), Some(c), Some(d)) = (cell(), cell(), cell(), cell()) else {
                return;
            };
            for (Batch(wide), ((a, b), (c, d))) in
                four.iter_mut().zip(a.iter().zip(b).zip(c.iter().zip(d)))
            {
                prevent_unroll();
                each!([0, 1, 2, 3], |cell| eight([a, b, c, d][cell], &mut wide[cell]));
            }
        },
    );
}

/// Gives `visit` the values of each four cells, and their batches, of which there is at least one.
#[inline(always)]
pub(super) fn for_each_four(
    values: &[i8],
    channels: usize,
    mut inputs: &mut [Batch],
    visit: impl Fn(&[[i8; 8]], &mut [Batch]),
) {
    let (mut values, len) = (values.as_chunks().0, channels / 8);
    while let Some(four @ [_, ..]) = inputs.split_off_mut(..len)
        && let Some(values) = values.split_off(..4 * len)
    {
        prevent_unroll();
        visit(values, four);
    }
}

#[inline(always)]
pub(super) fn depthwise(depthwise_row: DepthwiseRow<'_>, outputs: &mut [Batch]) {
    depthwise_by(
        depthwise_row,
        outputs,
        #[inline(always)]
        |weights| weights.map(i16::from),
        #[inline(always)]
        |weights, values, [low, high]| {
            let mut sums = [1 << (FILTER_SHIFT - 1); 16];
            for (weights, values) in weights.iter().zip(values) {
                for c in 0..16 {
                    sums[c] += weights[c] * i16::from(values[c]);
                }
            }
            [*low, *high] = bytemuck::must_cast(sums.map(|sum: i16| sum >> FILTER_SHIFT));
        },
    );
}

/// [`depthwise`], sixteen channels at a time along the whole row. It is given how to `load` a tap's
/// weights, and how to `filter` one cell's nine taps.
#[inline(always)]
pub(super) fn depthwise_by<W>(
    DepthwiseRow { filters, rows, channels, stride }: DepthwiseRow<'_>,
    outputs: &mut [Batch],
    load: impl Fn(&[i8; 16]) -> W,
    filter: impl Fn(&[W; 9], [&[i8; 16]; 9], [&mut [i16; 8]; 2]),
) -> Option<()> {
    let (filters, step) = (filters.as_chunks::<16>().0, channels / 16);
    let [above, level, below] = each!([0, 1, 2], |y| rows[y].as_chunks::<16>().0);
    let len = above.len().min(level.len()).min(below.len());
    let column = |at: usize| (at < len).then(|| [&above[at], &level[at], &below[at]]);
    for first in 0..step {
        let weights =
            each!([0, 1, 2, 3, 4, 5, 6, 7, 8], |tap| load(filters.get(tap * step + first)?));
        let mut at = first;
        for [low, high] in outputs.as_chunks_mut().0.iter_mut().skip(first).step_by(step) {
            for (low, high) in low.0.iter_mut().zip(&mut high.0) {
                let [[a, d, g], [b, e, h], [c, f, i]] =
                    each!([0, 1, 2], |x| column(at + x * step)?);
                filter(&weights, [a, b, c, d, e, f, g, h, i], [low, high]);
                at += stride * step;
            }
        }
    }
    Some(())
}

#[inline(always)]
pub(super) fn add_relu(values: &mut [i8; 16], addends: &[i8; 16]) {
    let addends = *addends;
    for (value, addend) in values.iter_mut().zip(addends) {
        *value = value.saturating_add(addend).max(0);
    }
}
