//! Four dot products from three multiplications per weight.
//!
//! A dot product needs at most 24 bits, so three 32-bit sums have room for four. Each word holds
//! one cell's input, plus the fourth cell's shifted left by 24, 16 or 8 bits. Multiplication by a
//! weight and addition are linear modulo 2³², so the sums hold the dot products in the same form.

use super::layer::MAX_INPUTS;

/// One value for each of four cells.
pub(super) type Packed = [i32; 3];

// A weight's magnitude is at most 128, and an input's is under 512.
const _: () = assert!(MAX_INPUTS * 128 * 512 <= 1 << 23);

#[inline(always)]
pub(super) fn pack(inputs: [i16; 4]) -> Packed {
    let [a, b, c, d] = each!([0, 1, 2, 3], |cell| i32::from(inputs[cell]));
    [a.wrapping_add(d << 24), b.wrapping_add(d << 16), c.wrapping_add(d << 8)]
}

/// The inverse of [`pack`], for values of up to 24 bits. Each word gives eight more bits of the
/// fourth value, which are what overlaps the next word's own value.
#[inline(always)]
pub(super) fn unpack(sums: Packed) -> [i32; 4] {
    let mut shifted_fourth = 0;
    let [a, b, c] = each!([0, 1, 2], |word| {
        let value = (sums[word] << 8).wrapping_sub(shifted_fourth) >> 8;
        shifted_fourth = sums[word].wrapping_sub(value);
        value
    });
    [a, b, c, shifted_fourth >> 8]
}
