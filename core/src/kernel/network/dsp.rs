//! For Cortex-M4, M7 and M33: two 16-bit multiplications an instruction.
//!
//! The loops need all fourteen registers. The compiler does not hand out r6 and r7, so each saves
//! and restores them, and keeps on the stack what it needs only between rows or channels.

use core::arch::asm;

use bytemuck::must_cast;

use super::layer::{Batch, DepthwiseRow, FILTER_SHIFT, MAX_INPUTS, Matrix, SLIDE_BIAS};
use super::portable;
use crate::kernel::dsp::qadd8;
use crate::memory::alloc_slice;

/// For each channel, the bytes from the first of four cells' inputs to its own. `sxtb16` unpacks
/// four weights as (0, 2) and (1, 3), so here each four inputs have that order too.
static INPUT_OFFSETS: [u16; MAX_INPUTS] = {
    let (mut offsets, mut c) = ([0; MAX_INPUTS], 0);
    while c < MAX_INPUTS {
        offsets[c] = (c / 8 * size_of::<Batch>() + 2 * [0, 2, 1, 3, 4, 6, 5, 7][c % 8]) as u16;
        c += 1;
    }
    offsets
};

/// The maximum inputs of a layer with a [`Cache`]. Each eight more would take 80 bytes of flash.
const MAX_CACHED_INPUTS: usize = 64;

/// A layer's rows, widened to 16 bits once rather than for each four cells.
pub(super) struct Cache<'w>(&'w [Batch]);

impl<'w> Cache<'w> {
    /// Returns `None` if the rows are too long, or do not fit `workspace`.
    #[inline(never)]
    pub(super) fn new(matrix: &Matrix<'_>, workspace: &mut &'w mut [u8]) -> Option<Self> {
        if matrix.inputs > MAX_CACHED_INPUTS || !matrix.rows.len().is_multiple_of(Batch::LEN) {
            return None;
        }
        let rows = alloc_slice(workspace, matrix.rows.len() / Batch::LEN).ok()?;
        // With eight channels, consecutive values stay consecutive.
        super::widen(matrix.rows, 8, rows);
        Some(Self(rows))
    }

    /// `matrix` is the one that it was made from.
    #[inline(always)]
    pub(super) fn multiply(&self, matrix: &Matrix<'_>, inputs: &[Batch], outputs: &mut [i8]) {
        if matrix.inputs <= MAX_CACHED_INPUTS && matrix.rows.len() == self.0.len() * Batch::LEN {
            // SAFETY: those are the conditions, and batches are aligned.
            unsafe {
                multiply_rows::<i16, MAX_CACHED_INPUTS>(
                    self.0.as_ptr().cast(),
                    matrix,
                    inputs,
                    outputs,
                );
            }
        }
    }
}

#[inline(always)]
pub(super) fn multiply(matrix: &Matrix<'_>, inputs: &[Batch], outputs: &mut [i8]) {
    // SAFETY: these are the matrix's own rows, and `for_each_four` skips longer ones.
    unsafe { multiply_rows::<i8, MAX_INPUTS>(matrix.rows.as_ptr(), matrix, inputs, outputs) }
}

/// One row at a time. Its loop is unrolled for `MAX_LEN` inputs, and a shorter row jumps into it.
///
/// # Safety
///
/// `rows` points to as many weights as `matrix.rows` has: `i8`, or word-aligned `i16` in the order
/// of [`INPUT_OFFSETS`]. `matrix.inputs` is at most `MAX_LEN`, unless that is [`MAX_INPUTS`].
#[inline(always)]
unsafe fn multiply_rows<Weight, const MAX_LEN: usize>(
    rows: *const Weight,
    matrix: &Matrix<'_>,
    inputs: &[Batch],
    outputs: &mut [i8],
) {
    matrix.for_each_four(inputs, outputs, |four, outputs| {
        let requantization = matrix.requantization.as_ptr_range();
        // SAFETY: for each output, this reads eight weights for each of the batches in `four`, and
        // updates a byte in each quarter of `outputs`. `for_each_four` has checked those lengths.
        // `four` is not longer than the unrolled loop. Weights of 8 bits need not be aligned.
        unsafe {
            asm!(
                // The weights go to r8 to r11, and a cell's inputs to r4 to r7.
                ".macro salient_batch, first",
                ".if {weight_bytes} == 2",
                "ldm r0!, {{r8-r11}}",
                ".else",
                "ldr r9, [r0], #4",
                "ldr r11, [r0], #4",
                "sxtb16 r8, r9",
                "sxtb16 r9, r9, ror #8",
                "sxtb16 r10, r11",
                "sxtb16 r11, r11, ror #8",
                ".endif",
                ".irp dot, r2, r3, r12, lr",
                "ldm r1!, {{r4-r7}}",
                ".if \\first",
                "smuad \\dot, r4, r8",
                ".else",
                "smlad \\dot, r4, r8, \\dot",
                ".endif",
                "smlad \\dot, r5, r9, \\dot",
                "smlad \\dot, r6, r10, \\dot",
                "smlad \\dot, r7, r11, \\dot",
                ".endr",
                ".endm",
                // The multiplier is in r10, the offset in r11, and the cells' outputs are r8 apart.
                ".macro salient_add, saturate, bits, dot, address:vararg",
                "mla \\dot, \\dot, r10, r11",
                "ldrsb r7, \\address",
                "add r7, r7, \\dot, asr #16",
                "\\saturate r7, #\\bits, r7",
                "strb r7, \\address",
                ".endm",
                ".macro salient_finish, saturate, bits",
                "salient_add \\saturate, \\bits, r3, [r5, r8]",
                "salient_add \\saturate, \\bits, r12, [r5, r8, lsl #1]",
                "salient_add \\saturate, \\bits, lr, [r5, r9]",
                "mla r2, r2, r10, r11",
                "ldrsb r7, [r5]",
                "add r7, r7, r2, asr #16",
                "\\saturate r7, #\\bits, r7",
                "strb r7, [r5], #1",
                "strd r4, r5, [sp, #4]",
                "cmp r4, r6",
                "bne 2b",
                ".endm",

                "push {{r6, r7}}",
                "movw r7, #:lower16:(4f - 3f)", // the bytes of one batch's code
                "mul r10, r10, r7",
                "mov r6, r2",
                "mov r7, r3",
                "add r9, r8, r8, lsl #1",
                "push {{r1, r4-r10}}",
                "2:",
                "salient_batch 1",
                "ldr r4, [sp, #28]",
                "add pc, r4",
                "nop.n", // `pc` reads as what follows this
                "3:",
                "salient_batch 0",
                "4:",
                ".rept {max_batches} - 2",
                "salient_batch 0",
                ".endr",
                "ldm sp, {{r1, r4-r9}}",
                "ldr r10, [r4], #4",
                "ldr r11, [r4], #4",
                "cbz r7, 5f",
                "salient_finish usat, 7",
                "b 6f",
                "5:",
                "salient_finish ssat, 8",
                "6:",
                "add sp, #32",
                "pop {{r6, r7}}",
                ".purgem salient_batch",
                ".purgem salient_add",
                ".purgem salient_finish",
                max_batches = const MAX_LEN / 8,
                weight_bytes = const size_of::<Weight>(),
                inout("r0") rows => _,
                inout("r1") four.as_ptr() => _,
                inout("r2") requantization.end => _,
                inout("r3") u32::from(matrix.has_relu) => _,
                inout("r4") requantization.start => _,
                inout("r5") outputs.as_mut_ptr() => _,
                inout("r8") matrix.requantization.len() => _,
                out("r9") _,
                inout("r10") MAX_LEN / 8 - four.len() => _,
                out("r11") _,
                out("r12") _,
                out("lr") _,
            );
        }
    });
}

#[inline(always)]
pub(super) fn depthwise(depthwise_row: DepthwiseRow<'_>, outputs: &mut [Batch]) {
    if depthwise_row.stride == 1 {
        slide::<1>(depthwise_row, outputs)
    } else {
        slide::<2>(depthwise_row, outputs)
    }
}

/// Slides along one channel at a time, as [`SLIDE_BIAS`] describes.
#[inline(always)]
fn slide<const STRIDE: usize>(depthwise_row: DepthwiseRow<'_>, outputs: &mut [Batch]) {
    let DepthwiseRow { filters, rows: [above, level, below], channels, .. } = depthwise_row;
    let outputs = outputs.as_mut_ptr_range();
    // SAFETY: for each channel, this reads nine weights, an entry of `INPUT_OFFSETS`, and a value from
    // each row for every cell but the padding. It writes one input of each cell in `outputs`.
    // `DepthwiseRow::new` has checked those lengths.
    unsafe {
        asm!(
            // The left taps are in r11 and r12, and the others in r8 to r10. r0 is at the column
            // in the row above, and r1 and r2 lead from there to the other rows.
            ".macro salient_column, sums",
            "ldrsb r5, [r0, r1]",
            "mla r6, r5, r9, \\sums",
            "smlabt r7, r5, r11, lr",
            "ldrsb r5, [r0, r2]",
            "mla r6, r5, r10, r6",
            "smlabb r7, r5, r12, r7",
            "ldrsb r5, [r0]",
            "mla r6, r5, r8, r6",
            "smlabb r7, r5, r11, r7",
            "add r0, r3",
            ".endm",
            ".macro salient_store, cell",
            "asrs r5, r6, #16 + {shift}",
            "strh r5, [r4, #16 * \\cell]",
            ".endm",
            ".macro salient_cell, cell",
            ".if {STRIDE} == 2",
            // The cell's own column needs only the middle taps.
            "ldrsb r5, [r0, r1]",
            "smlabb r7, r5, r9, r7",
            "ldrsb r5, [r0, r2]",
            "smlabb r7, r5, r10, r7",
            "ldrsb r5, [r0]",
            "smlabb r7, r5, r8, r7",
            "add r0, r3",
            "add r6, lr, r7, lsl #16",
            ".else",
            "add r6, r7, r6, lsl #16",
            ".endif",
            "salient_column r6",
            "salient_store \\cell",
            ".endm",
            ".macro salient_taps, left, others",
            "ldrsb \\left, [r7]",
            "ldrsb \\others, [r7, r3]",
            "ldrsb r5, [r7, r3, lsl #1]",
            "add \\others, \\others, r5, lsl #16",
            ".endm",

            "push {{r6, r7}}",
            "subs r1, r0",
            "subs r2, r0",
            "add r0, r3",
            "sub r9, r9, r3, lsl #3", // the last four cells' batches
            "subs r6, r3, #1", // the channel, from the last
            "push {{r0, r4-r6, r8, r9}}",
            "2:",
            "ldm sp, {{r0, r4-r7}}",
            "add r0, r6",
            "add r7, r6",
            "ldrh r5, [r5, r6, lsl #1]",
            "add r4, r5",
            "add r6, r3, r3, lsl #1",
            "salient_taps r11, r8",
            "add r7, r6",
            "salient_taps r12, r9",
            "pkhbt r11, r11, r12, lsl #16",
            "add r7, r6",
            "salient_taps r12, r10",
            ".if {STRIDE} == 2",
            "mov r7, lr",
            ".else",
            "salient_column lr",
            ".endif",
            "b 4f",
            "3:",
            "salient_cell 3",
            "add r4, r4, r3, lsl #3",
            "4:",
            ".irp cell, 0, 1, 2",
            "salient_cell \\cell",
            ".endr",
            "ldr r5, [sp, #20]",
            "cmp r4, r5",
            "blo 3b",
            ".if {STRIDE} == 2",
            "salient_cell 3",
            ".else",
            // The column to the right of the last cell is padding.
            "add r6, r7, r6, lsl #16",
            "salient_store 3",
            ".endif",
            "ldr r6, [sp, #12]",
            "subs r6, #1",
            "str r6, [sp, #12]",
            "bpl 2b",
            "add sp, #24",
            "pop {{r6, r7}}",
            ".purgem salient_column",
            ".purgem salient_store",
            ".purgem salient_cell",
            ".purgem salient_taps",
            shift = const FILTER_SHIFT,
            STRIDE = const STRIDE,
            inout("r0") above.as_ptr() => _,
            inout("r1") level.as_ptr() => _,
            inout("r2") below.as_ptr() => _,
            in("r3") channels,
            inout("r4") outputs.start => _,
            inout("r5") INPUT_OFFSETS.as_ptr() => _,
            inout("r8") filters.as_ptr() => _,
            inout("r9") outputs.end => _,
            out("r10") _,
            out("r11") _,
            out("r12") _,
            in("lr") SLIDE_BIAS,
        );
    }
}

#[inline(always)]
pub(super) fn widen(values: &[i8], channels: usize, inputs: &mut [Batch]) {
    portable::for_each_four(values, channels, inputs, |values, four| {
        let four = four.as_mut_ptr_range();
        // SAFETY: for each batch in `four`, this reads eight of each cell's `values`, and writes
        // the batch. `for_each_four` has checked their number.
        unsafe {
            asm!(
                "2:",
                ".rept 4",
                "ldr r5, [{values}]",
                "ldr r9, [{values}, #4]",
                "add {values}, {len}",
                "sxtb16 r4, r5",
                "sxtb16 r5, r5, ror #8",
                "sxtb16 r8, r9",
                "sxtb16 r9, r9, ror #8",
                "stm {batch}!, {{r4, r5, r8, r9}}",
                ".endr",
                "add {values}, {back}",
                "cmp {batch}, {end}",
                "bne 2b",
                values = inout(reg) values.as_ptr() => _,
                len = in(reg) 2 * values.len(),
                back = in(reg) 8_usize.wrapping_sub(size_of_val(values)),
                batch = inout(reg) four.start => _,
                end = in(reg) four.end,
                out("r4") _,
                out("r5") _,
                out("r8") _,
                out("r9") _,
                options(nostack),
            );
        }
    });
}

#[inline(always)]
pub(super) fn add_relu(values: &mut [i8; 16], addends: &[i8; 16]) {
    // Adding −128 saturates for all that is negative, and flipping the top bit takes it back.
    const MIN: i32 = must_cast([i8::MIN; 4]);
    let [a, b]: [[i32; 4]; 2] = must_cast([*values, *addends]);
    *values = must_cast(each!([0, 1, 2, 3], |i| qadd8(qadd8(a[i], b[i]), MIN) ^ MIN));
}
