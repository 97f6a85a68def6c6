//! For Cortex-M0 and M0+, where the compiler runs out of registers.

use core::arch::asm;

use super::layer::{Batch, Matrix};
use super::portable;
pub(super) use super::scalar::{add_relu, depthwise, widen};

#[inline(always)]
pub(super) fn multiply(matrix: &Matrix<'_>, inputs: &[Batch], outputs: &mut [i8]) {
    portable::multiply_by(matrix, inputs, outputs, |row, four| [dot_products(row, four)]);
}

/// The sums live in high registers, which can only be added to. That leaves six low ones: three
/// pointers, an offset, a weight and an input.
#[inline(always)]
fn dot_products(row: &[i8], four: &[Batch]) -> [i32; 4] {
    let mut dots = [0; 4];
    if four.is_empty() || row.len() != 8 * four.len() {
        return dots;
    }
    // SAFETY: this reads eight weights of `row` for each batch of `four`, of which there is at
    // least one. It writes only the registers that it names.
    unsafe {
        asm!(
            "mov lr, r3",
            "movs r3, #0",
            ".irp sum, r8, r9, r10, r12",
            "mov \\sum, r3",
            ".endr",
            ".macro salient_term, cell, sum",
            "ldrsh r5, [\\cell, r3]",
            "muls r5, r4",
            "add \\sum, r5",
            ".endm",
            "2:",
            "movs r2, #32",
            "adds r2, r1",
            ".irp k, 0, 1, 2, 3, 4, 5, 6, 7",
            "ldrb r4, [r0, #\\k]",
            "sxtb r4, r4",
            "movs r3, #2 * \\k",
            "salient_term r1, r8",
            "salient_term r2, r10",
            "movs r3, #2 * \\k + 16",
            "salient_term r1, r9",
            "salient_term r2, r12",
            ".endr",
            ".purgem salient_term",
            "adds r0, #8",
            "adds r1, #64",
            "cmp r0, lr",
            "beq 3f",
            "b 2b",
            "3:",
            "mov r0, r8",
            "mov r1, r9",
            "mov r2, r10",
            "mov r3, r12",
            inout("r0") row.as_ptr() => dots[0],
            inout("r1") four.as_ptr() => dots[1],
            out("r2") dots[2],
            inout("r3") row.as_ptr_range().end => dots[3],
            out("r4") _,
            out("r5") _,
            out("r8") _,
            out("r9") _,
            out("r10") _,
            out("r12") _,
            out("lr") _,
            options(pure, readonly, nostack),
        );
    }
    dots
}
