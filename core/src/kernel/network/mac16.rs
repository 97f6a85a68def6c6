//! For Xtensa's MAC16 option, which the ESP32 and the ESP32-S3 have. One instruction multiplies two
//! 16-bit halves of registers and accumulates the product.

use super::layer::{Batch, MAX_INPUTS, Matrix};
use super::portable::requantize;
pub(super) use super::scalar::{add_relu, depthwise, widen};

/// One row's weights, each in the high byte of a 16-bit operand: Xtensa has no sign-extending byte
/// load. An input's magnitude is at most 2⁹, so the sums, which are 256 times too large, fit 32 bits.
#[repr(C, align(4))]
struct Row([[[i8; 2]; 8]; MAX_INPUTS / 8]);
const _: () = assert!(MAX_INPUTS < 128);

/// Takes one row at a time across all the cells, so that its weights are widened, and its
/// requantization is decoded, once.
#[inline(always)]
pub(super) fn multiply(matrix: &Matrix<'_>, inputs: &[Batch], outputs: &mut [i8]) {
    let (batch_count, output_count) = (matrix.inputs / 16 * 2, matrix.requantization.len());
    if !(2..=MAX_INPUTS / 8).contains(&batch_count) {
        return;
    }
    let (mut rows, min_output) = (matrix.rows.as_chunks::<8>().0, i32::from(matrix.min_output()));
    let mut row = Row([[[0; 2]; 8]; _]);
    let mut dots = [0; 4];
    for (row_index, requantization) in matrix.requantization.iter().enumerate() {
        let Some(weights) = rows.split_off(..batch_count) else { return };
        for (wide, narrow) in row.0.iter_mut().zip(weights) {
            each!([0, 1, 2, 3, 4, 5, 6, 7], |k| wide[k][1] = narrow[k]);
        }
        let parts = requantization.parts();
        let (mut inputs, mut output_index) = (inputs, row_index);
        while let Some(four) = inputs.split_off(..batch_count) {
            // SAFETY: `four` has `batch_count` batches, which is even and not zero, and `row` has
            // eight weights for each.
            unsafe { mac16_dot_products(&row, four.as_ptr(), batch_count, &mut dots) };
            each!([0, 1, 2, 3], |cell| if let Some(output) = outputs.get_mut(output_index) {
                requantize(dots[cell] >> 8, parts, min_output, output);
                output_index += output_count;
            });
        }
    }
}

// Rust 1.96 has no inline assembly for Xtensa, so `tests/xtensa/link` assembles the same file.
#[cfg(external_assembly)]
unsafe extern "C" {
    fn mac16_dot_products(row: &Row, four: *const Batch, batch_count: usize, dots: &mut [i32; 4]);
}

/// # Safety
///
/// `four` points to `batch_count` batches, which is even, not zero, and at most `row`'s length.
#[cfg(not(external_assembly))]
#[inline(always)]
unsafe fn mac16_dot_products(
    row: &Row,
    four: *const Batch,
    batch_count: usize,
    dots: &mut [i32; 4],
) {
    // SAFETY: this reads those batches and eight weights for each, and writes `dots`. The compiler
    // does not allocate the accumulator.
    unsafe {
        core::arch::asm!(
            include_str!("mac16.s"),
            inout("a2") &raw const *row => _,
            inout("a3") four => _,
            inout("a4") batch_count => _,
            in("a5") &raw mut *dots,
            out("a6") _,
            out("a8") _,
            out("a9") _,
            out("a10") _,
            out("a11") _,
            out("a12") _,
            out("a13") _,
            out("a14") _,
            options(nostack),
        );
    }
}
