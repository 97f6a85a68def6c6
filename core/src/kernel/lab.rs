//! From sRGB to CIELAB: the steps, and two orders to take them in.

use super::{Pair, dot};
use crate::math::{LAB_CURVE, SRGB_TO_LINEAR};

/// From linear sRGB to XYZ over the white point: the coefficients of red and of blue. Green has the rest
/// of 2¹⁴, so greys have no chroma.
const TO_XYZ_Q14: [Pair; 3] = [Pair([7110, 3110]), Pair([3484, 1183]), Pair([291, 14299])];

/// One cell.
#[inline(always)]
pub(crate) fn lab([red, green, blue]: [u8; 3]) -> [u8; 3] {
    let [x, y, z] = xyz_q28([linear_q14(red), linear_q14(green), linear_q14(blue)]);
    let apply_curve = |value_q28| curve_q15(value_q28, lookup_curve(value_q28));
    encode_lab([apply_curve(x), apply_curve(y), apply_curve(z)])
}

/// Many cells, a step at a time. That separates the lookups from the arithmetic, which vectorizes.
/// It takes too much stack for a microcontroller.
#[cfg(feature = "simd")]
#[inline(always)]
pub(super) fn convert_batched(cells: &mut [[u8; 3]]) {
    const BATCH: usize = 32;
    let (mut values, mut knots) = ([[0; BATCH]; 3], [[[0; 2]; BATCH]; 3]);
    let (batches, rest) = cells.as_chunks_mut::<BATCH>();
    for batch in batches {
        for (n, cell) in batch.iter().enumerate() {
            (0..3).for_each(|i| values[i][n] = linear_q14(cell[i]));
        }
        super::vectorized(
            #[inline(always)]
            || {
                let [first, second, third] = &mut values;
                for ((a, b), c) in first.iter_mut().zip(second).zip(third) {
                    [*a, *b, *c] = xyz_q28([*a, *b, *c]);
                }
            },
        );
        for (knots, &value) in knots.as_flattened_mut().iter_mut().zip(values.as_flattened()) {
            *knots = lookup_curve(value);
        }
        super::vectorized(
            #[inline(always)]
            || {
                for (n, cell) in batch.iter_mut().enumerate() {
                    let apply_curve = |i: usize| curve_q15(values[i][n], knots[i][n]);
                    *cell = encode_lab([apply_curve(0), apply_curve(1), apply_curve(2)]);
                }
            },
        );
    }
    rest.iter_mut().for_each(|cell| *cell = lab(*cell));
}

#[inline(always)]
fn linear_q14(code: u8) -> u32 {
    SRGB_TO_LINEAR[usize::from(code)].into()
}

/// White is just under 2²⁸.
#[inline(always)]
fn xyz_q28([red, green, blue]: [u32; 3]) -> [u32; 3] {
    let above_green = Pair([red.wrapping_sub(green) as i16, blue.wrapping_sub(green) as i16]);
    let row = |coefficients: Pair| {
        (green << 14).wrapping_add_signed(dot(&[coefficients], &[above_green]))
    };
    [row(TO_XYZ_Q14[0]), row(TO_XYZ_Q14[1]), row(TO_XYZ_Q14[2])]
}

/// The two entries that a value lies between, in the table of Lab's cube root and straight toe.
#[inline(always)]
fn lookup_curve(value_q28: u32) -> [u16; 2] {
    let index = (value_q28 >> 19) as usize % 512;
    LAB_CURVE[index..].first_chunk().copied().unwrap_or_default()
}

#[inline(always)]
fn curve_q15(value_q28: u32, [low, high]: [u16; 2]) -> i32 {
    let (low, high) = (i32::from(low), i32::from(high));
    low + (((high - low) * ((value_q28 >> 11) & 0xff) as i32) >> 8)
}

#[inline(always)]
fn encode_lab([x_q15, y_q15, z_q15]: [i32; 3]) -> [u8; 3] {
    let round =
        |value_q15: i32, offset: i32| ((value_q15 + (offset << 15) + (1 << 14)) >> 15) as u8;
    [round(116 * y_q15, -16), round(500 * (x_q15 - y_q15), 128), round(200 * (y_q15 - z_q15), 128)]
}
