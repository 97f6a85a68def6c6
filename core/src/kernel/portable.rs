//! Each kernel in plain Rust.

use super::{ChannelBounds, Pair, Quad, prevent_unroll};
use crate::invariant::DebugUnwrap;
use crate::math::sqrt_q6;
use crate::scale::{InterpolationWeights, LinearMapping};

/// The squared distance between two points.
#[inline(always)]
pub(crate) fn squared_distance(a: Pair, b: Pair) -> u32 {
    square(a.0[0] - b.0[0]) + square(a.0[1] - b.0[1])
}

/// The squared distance between two colours.
#[inline(always)]
pub(crate) fn squared_color_distance(a: Quad, b: Quad) -> u32 {
    square(a.0[0] - b.0[0]) + square(a.0[1] - b.0[1]) + square(a.0[2] - b.0[2])
}

#[inline(always)]
fn square(value: i16) -> u32 {
    (i32::from(value) * i32::from(value)) as u32
}

/// The dot product.
#[inline(always)]
pub(crate) fn dot<const N: usize>(a: &[Pair; N], b: &[Pair; N]) -> i32 {
    let [a, b] = [a, b].map(|pairs| bytemuck::must_cast_slice::<Pair, i16>(pairs));
    a.iter().zip(b).fold(0, |sum, (&a, &b)| sum + i32::from(a) * i32::from(b))
}

#[inline(never)]
pub(super) fn channel_bounds(cells: &[[u8; 3]]) -> ChannelBounds {
    let (mut min, mut max) = ([255_u32; 3], [0_u32; 3]);
    for cell in cells {
        prevent_unroll();
        min = each!([0, 1, 2], |i| min[i].min(cell[i].into()));
        max = each!([0, 1, 2], |i| max[i].max(cell[i].into()));
    }
    [min, max].map(|values| values.map(|value| value as u8))
}

/// [`channel_bounds`] for a vector unit: sixteen cells fill whole vectors, and keep their channels' lanes.
#[inline(always)]
pub(super) fn channel_bounds_simd(cells: &[[u8; 3]]) -> ChannelBounds {
    let Some(last) = cells.last_chunk::<16>() else { return channel_bounds(cells) };
    let mut lanes: [[u8; 48]; 2] = bytemuck::must_cast([*last; 2]);
    for values in cells.as_flattened().as_chunks::<48>().0 {
        for (i, &value) in values.iter().enumerate() {
            (lanes[0][i], lanes[1][i]) = (lanes[0][i].min(value), lanes[1][i].max(value));
        }
    }
    channel_bounds(lanes.as_flattened().as_chunks().0)
}

#[inline(always)]
pub(super) fn color_distances(color: Quad, others: &[Quad], distances_q6: &mut [u16]) {
    for (distance_q6, &other) in distances_q6.iter_mut().zip(others) {
        *distance_q6 = sqrt_q6(super::squared_color_distance(color, other)) as u16;
    }
}

#[inline(always)]
pub(super) fn find_nearest(color: Quad, others: &[Quad]) -> u32 {
    let key = |(index, &other): (u32, &Quad)| {
        super::prevent_unroll_on_m0();
        super::squared_color_distance(color, other) << 8 | index
    };
    (0..).zip(others).map(key).fold(u32::MAX, u32::min)
}

/// One over a value from 2¹⁵ to 2¹⁶, rounded down.
#[inline(always)]
pub(crate) fn reciprocal_q31(value: u32) -> u32 {
    (1 << 31) / value.max(1)
}

#[inline(always)]
pub(super) fn lerp_rows(
    weights: InterpolationWeights,
    before: &[u8],
    after: &[u8],
    values: &mut [u8],
) {
    for (value, (&before, &after)) in values.iter_mut().zip(before.iter().zip(after)) {
        #[cfg(scalar)]
        prevent_unroll();
        *value = weights.lerp(before, after);
    }
}

#[inline(always)]
pub(super) fn resize_row(row: &[u8], pixels: &mut [u8]) {
    let scale = LinearMapping::new(row.len(), pixels.len());
    let cell = |x: usize| row.get(x).copied().debug_unwrap();
    for (x, pixel) in pixels.iter_mut().enumerate() {
        let weights = scale.locate(x);
        *pixel = weights.lerp(cell(weights.before), cell(weights.after));
    }
}
