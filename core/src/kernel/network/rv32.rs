//! For 32-bit RISC-V. Its registers hold the [packed](super::packing) sums of four rows with four
//! cells, but the compiler would spill them.

use core::arch::asm;

use super::layer::{Batch, Matrix};
use super::packing::{Packed, pack, unpack};
use super::portable::requantize;
pub(super) use super::scalar::{add_relu, depthwise, multiply, widen};
use crate::memory::alloc_slice;

/// A layer's operands in words, which RISC-V loads only if they are aligned.
pub(super) struct Cache<'w> {
    /// The multiplier and the offset of each of four rows.
    requantization: &'w [[[i32; 2]; 4]],
    /// Room for each batch of four cells.
    inputs: &'w mut [[Packed; 8]],
}

impl<'w> Cache<'w> {
    /// Returns `None` if the row count is not a multiple of 4, or `workspace` is too short.
    #[inline(never)]
    pub(super) fn new(matrix: &Matrix<'_>, workspace: &mut &'w mut [u8]) -> Option<Self> {
        let (_, []) = matrix.requantization.as_chunks::<4>() else { return None };
        let requantization = alloc_slice(workspace, matrix.requantization.len()).ok()?;
        for (words, bytes) in requantization.iter_mut().zip(matrix.requantization) {
            *words = bytes.parts().into();
        }
        let inputs = alloc_slice(workspace, matrix.inputs / 8).ok()?;
        Some(Self { requantization: requantization.as_chunks().0, inputs })
    }

    /// `matrix` is the one that it was made from.
    #[inline(always)]
    pub(super) fn multiply(&mut self, matrix: &Matrix<'_>, inputs: &[Batch], outputs: &mut [i8]) {
        let (min_output, count) = (i32::from(matrix.min_output()), matrix.requantization.len());
        matrix.for_each_four(inputs, outputs, |four, mut outputs| {
            for (packed, Batch([a, b, c, d])) in self.inputs.iter_mut().zip(four) {
                each!([0, 1, 2, 3, 4, 5, 6, 7], |k| packed[k] = pack([a[k], b[k], c[k], d[k]]));
            }
            let mut cell = || Some(outputs.split_off_mut(..count)?.as_chunks_mut::<4>().0);
            let (Some(a), Some(b), Some(c), Some(d)) = (cell(), cell(), cell(), cell()) else {
                return;
            };
            let (mut rows, outputs) = (matrix.rows, a.iter_mut().zip(b).zip(c.iter_mut().zip(d)));
            for (requantization, ((a, b), (c, d))) in self.requantization.iter().zip(outputs) {
                let Some(rows) = rows.split_off(..4 * 8 * self.inputs.len()) else { return };
                let (sums, outputs) = (dot_products(rows, self.inputs), [a, b, c, d]);
                each!([0, 1, 2, 3], |row| {
                    let (dots, parts) = (unpack(sums[row]), requantization[row].into());
                    each!([0, 1, 2, 3], |cell| requantize(
                        dots[cell],
                        parts,
                        min_output,
                        &mut outputs[cell][row]
                    ))
                });
            }
        });
    }
}

/// Of four rows, with each of four cells.
#[inline(always)]
fn dot_products(rows: &[i8], inputs: &[[Packed; 8]]) -> [Packed; 4] {
    let mut sums = [[0; 3]; 4];
    if inputs.is_empty() || rows.len() != 4 * 8 * inputs.len() {
        return sums;
    }
    let ([a, b, c, d], batches) = (&mut sums, inputs.as_ptr_range());
    let row = |index: usize| rows.as_ptr().wrapping_add(index * 8 * inputs.len());
    // SAFETY: this reads eight weights of each row for each item of `inputs`, of which there is at
    // least one.
    unsafe {
        asm!(
            // The packed inputs are in s6 to s8.
            ".macro salient_term, sum, input",
            "mul t4, ra, \\input",
            "add \\sum, \\sum, t4",
            ".endm",
            ".macro salient_row, weight, a, b, c",
            "lb ra, \\weight",
            "salient_term \\a, s6",
            "salient_term \\b, s7",
            "salient_term \\c, s8",
            ".endm",

            "2:",
            ".irp k, 0, 1, 2, 3, 4, 5, 6, 7",
            "lw s6, 12 * \\k(t5)",
            "lw s7, 12 * \\k + 4(t5)",
            "lw s8, 12 * \\k + 8(t5)",
            "salient_row \\k(t0), a0, a1, a2",
            "salient_row \\k(t1), a3, a4, a5",
            "salient_row \\k(t2), a6, a7, s2",
            "salient_row \\k(t3), s3, s4, s5",
            ".endr",
            ".irp row, t0, t1, t2, t3",
            "addi \\row, \\row, 8",
            ".endr",
            "addi t5, t5, 96",
            "bne t5, t6, 2b",
            ".purgem salient_term",
            ".purgem salient_row",
            inout("a0") a[0], inout("a1") a[1], inout("a2") a[2],
            inout("a3") b[0], inout("a4") b[1], inout("a5") b[2],
            inout("a6") c[0], inout("a7") c[1], inout("s2") c[2],
            inout("s3") d[0], inout("s4") d[1], inout("s5") d[2],
            inout("t0") row(0) => _,
            inout("t1") row(1) => _,
            inout("t2") row(2) => _,
            inout("t3") row(3) => _,
            inout("t5") batches.start => _,
            in("t6") batches.end,
            out("ra") _,
            out("t4") _,
            out("s6") _,
            out("s7") _,
            out("s8") _,
            options(pure, readonly, nostack),
        );
    }
    sums
}
