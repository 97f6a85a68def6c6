//! [`SampledRow::write_samples`] for Cortex-M3 and later, for the two shapes that a QVGA frame has. The
//! compiler spills most of these loops' values.

use core::arch::asm;
use core::mem::offset_of;

use super::row::{BLOCK_Q16, SampledRow};
use super::tables::{COSINES_Q6, LEVEL_SHIFT_Q3};

/// The loops' constants, so that one register addresses them all.
#[repr(C)]
struct Constants {
    /// For each component, the level shift and then its weights.
    words: [i32; 8],
    /// Of frequencies 1 and 2.
    cosines_q6: [[i8; 32]; 2],
}

/// The head of a loop over samples, which falls through if the sample is a block's first. `position`
/// has x in its high half, so the addition carries at a block's end.
macro_rules! begin_sample {
    () => {
        "b 2f
         4:
         adds {position}, {step}
         bcc 3f"
    };
}

/// The tail of that loop. The low half of `position` counts the remaining samples down.
macro_rules! end_sample {
    () => {
        "lsls {t}, {position}, #16
         bne 4b"
    };
}

/// `None`, with nothing written, if the row has another shape or a step of a block or more.
#[inline(always)]
pub(super) fn try_write_samples<const COEFFICIENTS: usize, const N: usize>(
    row: &SampledRow<'_, COEFFICIENTS, N>,
    cells: &mut [[u8; 3]],
    channel: usize,
) -> Option<()> {
    const LEVEL_SHIFT_Q21: i32 = LEVEL_SHIFT_Q3 << 18;
    let words = match (N, row.weights.as_flattened()) {
        (1, &[a, b, c, d, e, f]) => [LEVEL_SHIFT_Q21, a, b, c, d, e, f, 0],
        (2, &[a, b, c, d, e, f]) => [LEVEL_SHIFT_Q21, a, b, c, LEVEL_SHIFT_Q21, d, e, f],
        _ => return None,
    };
    let last_index = u32::from(u16::try_from(cells.len().checked_sub(1)?).ok()?);
    if !(1..BLOCK_Q16).contains(&row.step_q16) || channel + N > 3 {
        return None;
    }
    let last_x_q16 = row.x_q16.checked_add(last_index * row.step_q16)?;
    let range = (row.x_q16 / BLOCK_Q16) as usize..(last_x_q16 / BLOCK_Q16) as usize + 1;
    let (first, second) = (row.blocks[0].get(range.clone())?, row.blocks[N - 1].get(range)?);
    let constants = Constants { words, cosines_q6: const { [COSINES_Q6[1], COSINES_Q6[2]] } };
    let (position, step) = (row.x_q16 << 16 | last_index, (row.step_q16 << 16) - 1);
    let output = cells.as_mut_ptr().cast::<u8>().wrapping_add(channel);
    if N == 1 {
        // SAFETY: it writes one byte of each cell, and reads the blocks up to `last_x_q16`.
        unsafe {
            asm!(
                begin_sample!(),
                // A block. `u0`, `u1` and `u2` are the sums by horizontal frequency.
                "2:",
                "ldrd {u0}, {weight}, [{constants}]",
                "ldrsh {t}, [{block}], #12",
                "mla {u0}, {t}, {weight}, {u0}",
                "ldrd {u1}, {weight}, [{constants}, #8]",
                "ldrsh {t}, [{block}, #-10]",
                "mul {u1}, {t}, {u1}",
                "ldrsh {t}, [{block}, #-8]",
                "mla {u0}, {t}, {weight}, {u0}",
                "ldrd {weight}, {u2}, [{constants}, #16]",
                "ldrsh {t}, [{block}, #-6]",
                "mla {u0}, {t}, {weight}, {u0}",
                "ldrsh {t}, [{block}, #-4]",
                "mla {u1}, {t}, {u2}, {u1}",
                "ldrsh {t}, [{block}, #-2]",
                "mul {u2}, {t}, {last_weight}",
                // A sample.
                "3:",
                "add {t}, {constants}, {position}, lsr #27",
                "ldrsb {weight}, [{t}, #{cosines} + 32]",
                "ldrsb {t}, [{t}, #{cosines}]",
                "mla {t}, {u1}, {t}, {u0}",
                "mla {t}, {u2}, {weight}, {t}",
                "usat {t}, #8, {t}, asr #21",
                "strb {t}, [{output}], #3",
                end_sample!(),
                cosines = const offset_of!(Constants, cosines_q6),
                constants = in(reg) &constants,
                last_weight = in(reg) words[6],
                step = in(reg) step,
                position = inout(reg) position => _,
                block = inout(reg) first.as_ptr() => _,
                output = inout(reg) output => _,
                u0 = out(reg) _, u1 = out(reg) _, u2 = out(reg) _,
                weight = out(reg) _, t = out(reg) _,
                options(nostack),
            );
        }
    } else {
        /// The vertical pass of one component's block, whose words are at byte `offset`.
        #[rustfmt::skip]
        macro_rules! sum_block {
            ($block:literal, $u0:literal, $u1:literal, $offset:literal) => {
                concat!(
                    "ldrd ", $u0, ", {weight}, [{constants}, #", $offset, "]\n",
                    "ldrsh {t}, [", $block, "], #6\n",
                    "mla ", $u0, ", {t}, {weight}, ", $u0, "\n",
                    "ldrd ", $u1, ", {weight}, [{constants}, #", $offset, " + 8]\n",
                    "ldrsh {t}, [", $block, ", #-4]\n",
                    "mul ", $u1, ", {t}, ", $u1, "\n",
                    "ldrsh {t}, [", $block, ", #-2]\n",
                    "mla ", $u0, ", {t}, {weight}, ", $u0,
                )
            };
        }
        // SAFETY: it writes two bytes of each cell, and reads the blocks up to `last_x_q16`.
        unsafe {
            asm!(
                begin_sample!(),
                // A block of each component.
                "2:",
                sum_block!("{first}", "{first_u0}", "{first_u1}", 0),
                sum_block!("{second}", "{second_u0}", "{second_u1}", 16),
                // A sample of each.
                "3:",
                "add {t}, {constants}, {position}, lsr #27",
                "ldrsb {weight}, [{t}, #{cosines}]",
                "mla {t}, {second_u1}, {weight}, {second_u0}",
                "usat {t}, #8, {t}, asr #21",
                "strb {t}, [{output}, #1]",
                "mla {t}, {first_u1}, {weight}, {first_u0}",
                "usat {t}, #8, {t}, asr #21",
                "strb {t}, [{output}], #3",
                end_sample!(),
                cosines = const offset_of!(Constants, cosines_q6),
                constants = in(reg) &constants,
                step = in(reg) step,
                position = inout(reg) position => _,
                first = inout(reg) first.as_ptr() => _,
                second = inout(reg) second.as_ptr() => _,
                output = inout(reg) output => _,
                first_u0 = out(reg) _, first_u1 = out(reg) _,
                second_u0 = out(reg) _, second_u1 = out(reg) _,
                weight = out(reg) _, t = out(reg) _,
                options(nostack),
            );
        }
    }
    Some(())
}
