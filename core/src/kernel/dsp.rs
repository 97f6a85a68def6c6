//! For Cortex-M4, M7 and M33: two 16-bit multiplications an instruction.

use core::arch::asm;

use bytemuck::must_cast;

use super::{Pair, Quad};

/// Defines a function that is one instruction from registers to a register.
macro_rules! instruction {
    ($name:ident($($operand:ident),+) $(, $option:ident)?) => {
        #[inline(always)]
        pub(super) fn $name($($operand: i32),+) -> i32 {
            let result;
            // SAFETY: `build.rs` compiles this module only for processors with the instruction.
            // It touches no memory, and no flag that the options promise to keep.
            unsafe {
                asm!(
                    concat!(stringify!($name), " {result}" $(, ", {", stringify!($operand), "}")+),
                    result = lateout(reg) result,
                    $($operand = in(reg) $operand,)+
                    options(pure, nomem, nostack $(, $option)?),
                );
            }
            result
        }
    };
}

// `qsub16` rather than `ssub16`: it sets no flag, and these differences never saturate.
instruction!(qsub16(a, b), preserves_flags);
#[cfg(scalar)]
instruction!(qadd8(a, b), preserves_flags);
#[cfg(scalar)]
instruction!(uqsub8(a, b), preserves_flags);
instruction!(smuad(a, b));
instruction!(smlad(a, b, sum));
instruction!(smlabb(a, b, sum));

#[inline(always)]
pub(crate) fn squared_distance(a: Pair, b: Pair) -> u32 {
    let difference = qsub16(must_cast(a), must_cast(b));
    smuad(difference, difference) as u32
}

#[inline(always)]
pub(crate) fn squared_color_distance(a: Quad, b: Quad) -> u32 {
    let (a, b): ([i32; 2], [i32; 2]) = (must_cast(a), must_cast(b));
    let (first_two, third) = (qsub16(a[0], b[0]), qsub16(a[1], b[1]));
    smlabb(third, third, smuad(first_two, first_two)) as u32
}

#[inline(always)]
pub(crate) fn dot<const N: usize>(a: &[Pair; N], b: &[Pair; N]) -> i32 {
    let first = smuad(must_cast(a[0]), must_cast(b[0]));
    a.iter().zip(b).skip(1).fold(first, |sum, (&a, &b)| smlad(must_cast(a), must_cast(b), sum))
}

/// Four cells fill three words, and keep their channels' lanes.
#[cfg(scalar)]
#[inline(always)]
pub(super) fn channel_bounds(cells: &[[u8; 3]]) -> super::ChannelBounds {
    let Some(last) = cells.last_chunk::<4>() else { return super::portable::channel_bounds(cells) };
    let [mut min, mut max]: [[i32; 3]; 2] = must_cast([*last; 2]);
    for &four in cells.as_chunks::<4>().0 {
        super::prevent_unroll();
        let words: [i32; 3] = must_cast(four);
        min = each!([0, 1, 2], |i| min[i].wrapping_sub(uqsub8(min[i], words[i])));
        max = each!([0, 1, 2], |i| max[i].wrapping_add(uqsub8(words[i], max[i])));
    }
    // With a known length, the compiler would unroll all of that loop.
    super::portable::channel_bounds(core::hint::black_box(&must_cast::<_, [[u8; 3]; 8]>([
        min, max,
    ])))
}
