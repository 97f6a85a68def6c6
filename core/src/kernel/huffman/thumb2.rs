//! [`portable::decode_blocks`](super::portable::decode_blocks) for Cortex-M3 and later. The
//! compiler spills most of this loop's values between blocks.

use core::arch::asm;
use core::mem::offset_of;

use super::ring::{BlockRing, Slot};
use super::types::{
    AC_LOOKUP_BITS, Code, DC_LOOKUP_BITS, InputBytes, SKIP_LOOKUP_BITS, SkipCursor,
};

/// The loop's values that have no register.
#[repr(C)]
struct Context {
    batch: *mut i16,
    end: u32,
    block_start: u32,
}

/// `word = peek_bits(bytes, position)`.
macro_rules! peek_bits {
    () => {
        "ubfx {word}, {position}, #3, #8
         ldr {word}, [{bytes}, {word}]
         and {t}, {position}, #7
         rev {word}, {word}
         lsl {word}, {word}, {t}"
    };
}

/// Adds the step for `word` to the cursor.
macro_rules! add_step {
    () => {
        "lsr {t}, {word}, #32 - {skip_bits}
         ldrh {t}, [{table}, {t}, lsl #1]
         adds {position}, {position}, {t}, ror #{index_bits}"
    };
}

#[inline(always)]
pub(crate) fn decode_blocks<T>(
    ring: &mut BlockRing<'_, T>,
    bytes: &InputBytes,
    [position, end]: [u32; 2],
    mut resolve: impl FnMut(u32, SkipCursor, &T, &mut [i16]) -> Option<(u32, u32)>,
) -> u32 {
    let slot_count = ring.slots.len();
    let (Some(last_slot), true) = (ring.slots.last_mut(), ring.slot_index < slot_count) else {
        return position;
    };
    last_slot.next_slot_offset = (1 - slot_count as isize) * size_of::<Slot<'_, T>>() as isize;
    let mut context = Context { batch: ring.batch.as_mut_ptr(), end, block_start: position };
    let first_slot = ring.slots.as_mut_ptr();
    let mut slot = first_slot.wrapping_add(ring.slot_index);
    let mut unresolved = None;
    // SAFETY: `slot` is one of the ring's, and the last of those leads to the first. Its block is
    // within the batch if `last_index` is below `limit`.
    unsafe {
        while let Slot { first_offset, last_index, limit, ref tables, .. } = *slot
            && last_index < limit
        {
            let first = context.batch.add(last_index).offset(first_offset);
            let block = core::slice::from_raw_parts_mut(first, (1 - first_offset) as usize);
            let start = match unresolved {
                Some(cursor) => resolve(context.block_start, cursor, tables, block),
                None => Some((position, 0)),
            };
            let Some(start) = start else { break };
            let cursor;
            (slot, cursor) = decode_short_codes(slot, bytes, start, &mut context);
            unresolved = Some(cursor);
        }
        ring.slot_index = slot.offset_from_unsigned(first_slot);
    }
    context.block_start
}

/// Continues `slot`'s block at `next_index`, and decodes further blocks. Returns where it stopped.
///
/// # Safety
/// `slot` must be in a closed ring over `context.batch`, with its `last_index` below its `limit`.
#[inline(always)]
unsafe fn decode_short_codes<'a, T>(
    mut slot: *mut Slot<'a, T>,
    bytes: &InputBytes,
    (mut position, next_index): (u32, u32),
    context: &mut Context,
) -> (*mut Slot<'a, T>, SkipCursor) {
    // SAFETY: each lookup is at an index of a fixed number of bits, which its array covers. `index`
    // rises from `first_offset`, and nothing is written once it is positive.
    unsafe {
        let (last, table) = (context.batch.add((*slot).last_index), (*slot).ac_lookup);
        let index = (*slot).first_offset + isize::from(next_index.wrapping_sub(1) as u8);
        asm!(
            "cmp {t}, #0",
            "beq 3f",
            "cmp {index}, #0",
            "blt 5f",
            "b 7f",
            // Complete a block: its DC coefficient, then its slot.
            "2:",
            "mov {position}, {t}",
            "ldrd {code}, {index}, [{slot}, #{predictor}]",
            "ldrh {t}, [{last}, {index}, lsl #1]",
            "ldrh {word}, [{code}]",
            "add {t}, {word}",
            "strh {t}, [{last}, {index}, lsl #1]",
            "strh {t}, [{code}]",
            "ldrd {t}, {word}, [{slot}, #{stride}]",
            "ldr {last}, [{slot}, #{last_index}]",
            "add {last}, {t}",
            "str {last}, [{slot}, #{last_index}]",
            "add {slot}, {word}",
            // Begin a block. `last` points at its last coefficient, and `index` counts from there.
            // Until the DC code, `value_len` holds the batch's address.
            "3:",
            "str {position}, [{context}, #{block_start}]",
            "ldrd {last}, {t}, [{slot}, #{last_index}]",
            "cmp {last}, {t}",
            "bhs 9f",
            "add {last}, {value_len}, {last}, lsl #1",
            "ldrd {code}, {table}, [{slot}]",
            "ldr {index}, [{slot}, #{first_offset}]",
            // The DC code, without its advance.
            peek_bits!(),
            "lsr {t}, {word}, #32 - {dc_bits}",
            "ldrb {code}, [{code}, {t}, lsl #1]",
            "cmp {code}, #0",
            "bne 6f",
            "movw {t}, #{long_dc_cursor} >> 16",
            "add {position}, {position}, {t}, lsl #16",
            "b 9f",
            // An AC code.
            "5:",
            peek_bits!(),
            "lsr {t}, {word}, #32 - {ac_bits}",
            "ldrh {code}, [{table}, {t}, lsl #1]",
            // Either code's value, as in `Code::extract_value`.
            "6:",
            "and {value_len}, {code}, #15",
            "ubfx {t}, {code}, #4, #4",
            "add {position}, {t}",
            "add {position}, {value_len}",
            "adds {index}, {index}, {code}, lsr #8",
            "bgt 7f",
            "lsl {word}, {word}, {t}",
            "eor {word}, {sign_bit}, {word}, asr #1",
            "rsb {value_len}, {value_len}, #31",
            "asr {t}, {word}, {value_len}",
            "add {t}, {t}, {word}, lsr #31",
            "strh {t}, [{last}, {index}, lsl #1]",
            "bne 5b",
            // Skip the other coefficients, with `position` as a `SkipCursor`.
            "7:",
            "ldrd {table}, {t}, [{slot}, #{skip_lookup}]",
            "add {position}, {position}, {index}, lsl #32 - {index_bits}",
            "adds {position}, {t}",
            "bmi 8f",
            "22:",
            peek_bits!(),
            add_step!(),
            "bmi 8f",
            "lsr {t}, {t}, #{index_bits}",
            "lsl {word}, {word}, {t}",
            add_step!(),
            "bpl 22b",
            // The block is complete if it ended with its code, and within the input. With any other
            // index, high bits remain in `t`.
            "8:",
            "sub {t}, {position}, #{end_of_block_cursor}",
            "bic {t}, #63 << (32 - {index_bits})",
            "ldrd {value_len}, {word}, [{context}]",
            "cmp {t}, {word}",
            "bls 2b",
            "9:",
            dc_bits = const DC_LOOKUP_BITS,
            ac_bits = const AC_LOOKUP_BITS,
            skip_bits = const SKIP_LOOKUP_BITS,
            index_bits = const SkipCursor::INDEX_BITS,
            long_dc_cursor = const SkipCursor::new(0, SkipCursor::MISS).0,
            end_of_block_cursor = const SkipCursor::new(0, Code::END_OF_BLOCK).0,
            skip_lookup = const offset_of!(Slot<'static, ()>, skip_lookup),
            predictor = const offset_of!(Slot<'static, ()>, predictor),
            first_offset = const offset_of!(Slot<'static, ()>, first_offset),
            last_index = const offset_of!(Slot<'static, ()>, last_index),
            stride = const offset_of!(Slot<'static, ()>, stride),
            block_start = const offset_of!(Context, block_start),
            bytes = in(reg) bytes,
            sign_bit = in(reg) i32::MIN,
            position = inout(reg) position,
            slot = inout(reg) slot,
            value_len = inout(reg) context.batch => _,
            t = inout(reg) next_index => _,
            context = in(reg) context,
            table = inout(reg) table => _,
            last = inout(reg) last => _,
            index = inout(reg) index => _,
            word = out(reg) _, code = out(reg) _,
            options(nostack),
        );
    }
    (slot, SkipCursor(position))
}
