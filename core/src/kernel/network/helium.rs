//! For Cortex-M52, M55 and M85. The compiler finds these instructions too, but spends as many
//! again on the short loops around them.

use core::arch::asm;

use super::layer::{Batch, DepthwiseRow, FILTER_SHIFT, MAX_INPUTS, Matrix, Requantization};
pub(super) use super::portable::{add_relu, widen};
use crate::kernel::prevent_unroll;

/// Two rows at a time. The loop is unrolled for the longest row, and a shorter one jumps into it.
#[inline(always)]
pub(super) fn multiply(matrix: &Matrix<'_>, inputs: &[Batch], outputs: &mut [i8]) {
    let count = matrix.requantization.len();
    // A layer with one row computes and stores it twice.
    let row_step = usize::from(count.is_multiple_of(2));
    // The offsets of each cell's two outputs, and their minimum value.
    let constants = [
        each!([0, 1, 2, 3], |cell| [cell * count, cell * count + row_step].map(|i| i as i16)),
        [[matrix.min_output().into(); 2]; 4],
    ];
    matrix.for_each_four(inputs, outputs, |four, outputs| {
        let requantization = matrix.requantization.as_ptr_range();
        if row_step == 0 && count > 1 {
            return;
        }
        // SAFETY: `build.rs` compiles this module only for processors with Helium. For each
        // output, this reads eight weights for each of the batches in `four`, and updates a byte
        // in each quarter of `outputs`. `for_each_four` has checked those lengths, and that `four`
        // is not longer than the unrolled loop. It saves and restores r6 and r7, which the
        // compiler does not hand out.
        unsafe {
            asm!(
                // These instructions accumulate only in even registers.
                ".macro salient_cell, instruction, first, second",
                "vldrh.u16 q2, [r5], #16",
                "\\instruction \\first, q0, q2",
                "\\instruction \\second, q1, q2",
                ".endm",
                ".macro salient_batch, instruction",
                "vldrb.s16 q0, [r1], #8",
                "vldrb.s16 q1, [r3], #8",
                "salient_cell \\instruction, r0, r8",
                "salient_cell \\instruction, r2, r10",
                "salient_cell \\instruction, r4, r12",
                "salient_cell \\instruction, r6, lr",
                ".endm",
                ".macro salient_scale, dots",
                "vmul.i32 \\dots, \\dots, r0",
                "vadd.i32 \\dots, \\dots, r2",
                ".endm",

                "push {{r6, r7}}",
                "mov r6, r10",
                "push {{r4, r5, r6, r8}}",
                "mov r7, r2",
                "vldrh.u16 q3, [r0]",
                "vldrh.u16 q4, [r0, #16]",
                "vmov.i16 q5, #127",
                "movw r0, #:lower16:(4f - 3f)", // the bytes of one batch's code
                "mul r11, r11, r0",
                "2:",
                "mov r1, r3",
                "add r3, r8",
                "salient_batch vmlav.s16",
                "add pc, r11",
                "nop.n", // `pc` reads as what follows this
                "3:",
                "salient_batch vmlava.s16",
                "4:",
                ".rept {max_batches} - 2",
                "salient_batch vmlava.s16",
                ".endr",
                "vmov q0[2], q0[0], r0, r4",
                "vmov q0[3], q0[1], r2, r6",
                "vmov q1[2], q1[0], r8, r12",
                "vmov q1[3], q1[1], r10, lr",
                "ldm sp, {{r4, r5, r6, r8}}",
                "ldr r0, [r9]",
                "ldr r2, [r9, #4]",
                "add r9, r6",
                "salient_scale q0",
                "ldr r0, [r9], #4",
                "ldr r2, [r9], #4",
                "salient_scale q1",
                // Both rows go in one vector, in the order of the outputs at r7.
                "vshrnb.i32 q0, q0, #16",
                "vshrnt.i32 q0, q1, #16",
                "vldrb.s16 q2, [r7, q3]",
                "vqadd.s16 q2, q2, q0",
                "vmax.s16 q2, q2, q4",
                "vmin.s16 q2, q2, q5",
                "vstrb.16 q2, [r7, q3]",
                "adds r7, #2",
                "cmp r9, r4",
                "bne 2b",
                "add sp, #16",
                "pop {{r6, r7}}",
                ".purgem salient_cell",
                ".purgem salient_batch",
                ".purgem salient_scale",
                max_batches = const MAX_INPUTS / 8,
                inout("r0") constants.as_ptr() => _,
                out("r1") _,
                inout("r2") outputs.as_mut_ptr() => _,
                inout("r3") matrix.rows.as_ptr() => _,
                inout("r4") requantization.end => _,
                inout("r5") four.as_ptr() => _,
                inout("r8") row_step * 8 * four.len() => _,
                inout("r9") requantization.start => _,
                inout("r10") row_step * size_of::<Requantization>() => _,
                inout("r11") MAX_INPUTS / 8 - four.len() => _,
                out("r12") _,
                out("lr") _,
                out("q0") _,
                out("q1") _,
                out("q2") _,
                out("q3") _,
                out("q4") _,
                out("q5") _,
            );
        }
    });
}

#[inline(always)]
pub(super) fn depthwise(depthwise_row: DepthwiseRow<'_>, outputs: &mut [Batch]) {
    match depthwise_row.channels {
        16 => filter::<16>(depthwise_row, outputs),
        32 => filter::<32>(depthwise_row, outputs),
        64 => filter::<64>(depthwise_row, outputs),
        96 => filter::<96>(depthwise_row, outputs),
        _ => debug_assert!(false, "no architecture has this channel count"),
    }
}

/// A batch at a time. With constant channels, three taps are in reach of one pointer.
#[inline(always)]
fn filter<const C: usize>(depthwise_row: DepthwiseRow<'_>, outputs: &mut [Batch]) {
    let (step, mut first, mut channel) = (depthwise_row.stride * C, C, 0);
    let rows = each!([0, 1, 2], |y| depthwise_row.rows[y].as_ptr());
    for batch in outputs {
        prevent_unroll();
        // SAFETY: this reads eight channels of the nine taps, and of the 3×3 cells around each
        // of four. `DepthwiseRow::new` has checked that they are there. It writes `batch`.
        unsafe {
            asm!(
                ".irp cell, 0, 1, 2, 3",
                "vmov.i16 q\\cell, #0",
                ".endr",
                "2:",
                "ldr r0, [{rows}], #4",
                "add r0, {at}",
                "add r1, r0, {step}",
                "add r2, r1, {step}",
                "add r3, r2, {step}",
                ".irp x, -1, 0, 1",
                "vldrb.s16 q4, [r4, #\\x * {C}]",
                ".irp cell, 0, 1, 2, 3",
                "vldrb.s16 q5, [r\\cell, #\\x * {C}]",
                "vmul.i16 q5, q5, q4",
                "vadd.i16 q\\cell, q\\cell, q5",
                ".endr",
                ".endr",
                "add r4, #3 * {C}",
                "cmp {rows}, {end}",
                "bne 2b",
                ".irp cell, 0, 1, 2, 3",
                "vrshr.s16 q\\cell, q\\cell, #{shift}",
                "vstrh.16 q\\cell, [{batch}, #16 * \\cell]",
                ".endr",
                C = const C,
                shift = const FILTER_SHIFT,
                rows = inout(reg) rows.as_ptr() => _,
                end = in(reg) rows.as_ptr_range().end,
                at = in(reg) first + channel,
                step = in(reg) step,
                batch = in(reg) &raw mut *batch,
                // A widening load takes its address only from r0 to r7.
                out("r0") _,
                out("r1") _,
                out("r2") _,
                out("r3") _,
                inout("r4") depthwise_row.filters.as_ptr().wrapping_add(C + channel) => _,
                out("q0") _,
                out("q1") _,
                out("q2") _,
                out("q3") _,
                out("q4") _,
                out("q5") _,
                options(nostack),
            );
        }
        channel += 8;
        if channel == C {
            (first, channel) = (first + 4 * step, 0);
        }
    }
}
