//! For AArch64.
//!
//! Memory is reached through `ld1` and `st1`. On bare metal the compiler may not assume that an
//! unaligned access works, and would fetch a vector a byte at a time.

use core::arch::aarch64::*;
use core::arch::asm;

use super::layer::{Batch, DepthwiseRow, FILTER_SHIFT, Matrix};
use super::portable;

/// Defines functions that move an array to a vector, and back.
macro_rules! transfers {
    ($($load:ident, $store:ident: $array:ty, $vector:ty, $lanes:literal;)+) => {$(
        #[inline(always)]
        #[allow(dead_code)]
        fn $load(values: &$array) -> $vector {
            let vector;
            // SAFETY: this reads `values`.
            unsafe {
                asm!(
                    concat!("ld1 {{{:v}.", $lanes, "}}, [{}]"),
                    out(vreg) vector,
                    in(reg) values,
                    options(pure, readonly, nostack, preserves_flags),
                );
            }
            vector
        }

        #[inline(always)]
        #[allow(dead_code)]
        fn $store(vector: $vector, values: &mut $array) {
            // SAFETY: this writes `values`.
            unsafe {
                asm!(
                    concat!("st1 {{{:v}.", $lanes, "}}, [{}]"),
                    in(vreg) vector,
                    in(reg) values,
                    options(nostack, preserves_flags),
                );
            }
        }
    )+};
}

transfers! {
    load_8, store_8: [i8; 8], int8x8_t, "8b";
    load_16, store_16: [i8; 16], int8x16_t, "16b";
    load_wide, store_wide: [i16; 8], int16x8_t, "8h";
}

#[inline(always)]
fn load_batch(batch: &Batch) -> [int16x8_t; 4] {
    let (a, b, c, d);
    // SAFETY: this reads `batch`.
    unsafe {
        asm!(
            "ld1 {{v0.8h-v3.8h}}, [{}]",
            in(reg) batch,
            out("v0") a,
            out("v1") b,
            out("v2") c,
            out("v3") d,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    [a, b, c, d]
}

#[inline(always)]
pub(super) fn multiply(matrix: &Matrix<'_>, inputs: &[Batch], outputs: &mut [i8]) {
    // SAFETY: `build.rs` compiles this module only for processors with NEON.
    unsafe {
        match matrix.requantization.len() {
            1 => portable::multiply_by(matrix, inputs, outputs, |row, four| dots::<1>(row, four)),
            4 => portable::multiply_by(matrix, inputs, outputs, |rows, four| dots::<4>(rows, four)),
            _ => multiply_by_eights(matrix, inputs, outputs),
        }
    }
}

/// For each of `ROWS` rows, its dot products with the four cells.
#[target_feature(enable = "neon")]
#[inline]
fn dots<const ROWS: usize>(rows: &[i8], four: &[Batch]) -> [[i32; 4]; ROWS] {
    partial_sums::<ROWS>(rows, four).map(|cells| {
        let dots = totals(cells);
        [
            vgetq_lane_s32::<0>(dots),
            vgetq_lane_s32::<1>(dots),
            vgetq_lane_s32::<2>(dots),
            vgetq_lane_s32::<3>(dots),
        ]
    })
}

/// For each row and cell, four sums that add up to their dot product.
#[target_feature(enable = "neon")]
#[inline]
fn partial_sums<const ROWS: usize>(rows: &[i8], four: &[Batch]) -> [[int32x4_t; 4]; ROWS] {
    let (rows, mut sums) = (rows.as_chunks::<8>().0, [[vdupq_n_s32(0); 4]; ROWS]);
    if rows.len() != ROWS * four.len() {
        return sums;
    }
    for (k, batch) in four.iter().enumerate() {
        let cells = load_batch(batch);
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: the length was checked above.
            let weights = vmovl_s8(load_8(unsafe { rows.get_unchecked(row * four.len() + k) }));
            *sums = each!([0, 1, 2, 3], |cell| {
                let low = vmlal_s16(sums[cell], vget_low_s16(weights), vget_low_s16(cells[cell]));
                vmlal_high_s16(low, weights, cells[cell])
            });
        }
    }
    sums
}

/// The total of each vector's lanes.
#[target_feature(enable = "neon")]
#[inline]
fn totals([a, b, c, d]: [int32x4_t; 4]) -> int32x4_t {
    vpaddq_s32(vpaddq_s32(a, b), vpaddq_s32(c, d))
}

#[target_feature(enable = "neon")]
#[inline]
fn multiply_by_eights(matrix: &Matrix<'_>, inputs: &[Batch], outputs: &mut [i8]) {
    let (floor, eights) = (vdup_n_s8(matrix.min_output()), matrix.requantization.len() / 8);
    let requantization: &[[i8; 16]] =
        bytemuck::must_cast_slice(matrix.requantization.as_chunks::<2>().0);
    matrix.for_each_four(inputs, outputs, |four, outputs| {
        let (mut rows, outputs) = (matrix.rows, outputs.as_chunks_mut::<8>().0);
        for (eighth, requantization) in requantization.as_chunks::<4>().0.iter().enumerate() {
            let [low, high] = each!([0, 2], |first| {
                let Some(rows) = rows.split_off(..4 * 8 * four.len()) else { return };
                let [a, b] =
                    each!([0, 1], |i| vreinterpretq_s32_s8(load_16(&requantization[first + i])));
                let (multipliers, offsets) = (vuzp1q_s32(a, b), vuzp2q_s32(a, b));
                let [a, b, c, d] = partial_sums(rows, four);
                each!([0, 1, 2, 3], |cell| {
                    vmlaq_s32(offsets, totals([a[cell], b[cell], c[cell], d[cell]]), multipliers)
                })
            });
            for cell in 0..4 {
                let Some(output) = outputs.get_mut(cell * eights + eighth) else { return };
                let values = vshrn_high_n_s32::<16>(vshrn_n_s32::<16>(low[cell]), high[cell]);
                let sums = vqaddq_s16(values, vmovl_s8(load_8(output)));
                store_8(vmax_s8(vqmovn_s16(sums), floor), output);
            }
        }
    });
}

#[inline(always)]
pub(super) fn depthwise(depthwise_row: DepthwiseRow<'_>, outputs: &mut [Batch]) {
    // SAFETY: `build.rs` compiles this module only for processors with NEON.
    portable::depthwise_by(
        depthwise_row,
        outputs,
        load_16,
        |weights, values, [low, high]| unsafe {
            let (mut first, mut second) = (vdupq_n_s16(0), vdupq_n_s16(0));
            for (&weights, values) in weights.iter().zip(values) {
                let values = load_16(values);
                first = vmlal_s8(first, vget_low_s8(weights), vget_low_s8(values));
                second = vmlal_high_s8(second, weights, values);
            }
            store_wide(vrshrq_n_s16::<{ FILTER_SHIFT as i32 }>(first), low);
            store_wide(vrshrq_n_s16::<{ FILTER_SHIFT as i32 }>(second), high);
        },
    );
}

#[inline(always)]
pub(super) fn widen(values: &[i8], channels: usize, inputs: &mut [Batch]) {
    portable::widen_by(values, channels, inputs, |narrow, wide| {
        // SAFETY: `build.rs` compiles this module only for processors with NEON.
        store_wide(unsafe { vmovl_s8(load_8(narrow)) }, wide);
    });
}

#[inline(always)]
pub(super) fn add_relu(values: &mut [i8; 16], addends: &[i8; 16]) {
    // SAFETY: `build.rs` compiles this module only for processors with NEON.
    let sums = unsafe { vmaxq_s8(vqaddq_s8(load_16(values), load_16(addends)), vdupq_n_s8(0)) };
    store_16(sums, values);
}
