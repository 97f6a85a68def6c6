//! The definition of the decoding loop.

use super::ring::{BlockRing, Slot};
use super::types::{Code, InputBytes, SKIP_LOOKUP_BITS, SkipCursor, SkipLookup, peek_bits};

/// Decodes `ring`'s blocks from bit `position` on, until it stops. Returns the position after the
/// last complete block.
///
/// It calls `resolve` at a long code, after a block's last coefficient if no
/// end-of-block code follows, and if a block has bits beyond `end`. The arguments are the position
/// at which the block starts, the cursor, and the block's tables and coefficients. `resolve` returns
/// the position and the coefficient index to continue from, or `None` to stop.
#[inline(always)]
pub(crate) fn decode_blocks<T>(
    ring: &mut BlockRing<'_, T>,
    bytes: &InputBytes,
    [mut position, end]: [u32; 2],
    mut resolve: impl FnMut(u32, SkipCursor, &T, &mut [i16]) -> Option<(u32, u32)>,
) -> u32 {
    let mut start = (position, 0);
    while let Some(cursor) = decode_short_codes(ring, bytes, start, &mut position, end)
        && let Some(slot) = ring.slots.get(ring.slot_index)
        && let Some(block) = get_block(slot, ring.batch)
        && let Some(next_start) = resolve(position, cursor, &slot.tables, block)
    {
        start = next_start;
    }
    position
}

/// The coefficients of `slot`'s next block. `None` if the ring stops there.
#[inline(always)]
fn get_block<'b, T>(slot: &Slot<'_, T>, batch: &'b mut [i16]) -> Option<&'b mut [i16]> {
    let ac_count = usize::from(slot.first_offset.unsigned_abs() as u8);
    let coefficients =
        batch.get_mut(..slot.last_index + 1).filter(|_| slot.last_index < slot.limit)?;
    coefficients
        .split_at_mut_checked(slot.last_index.checked_sub(ac_count)?)
        .map(|(_, block)| block)
}

/// Continues the next block at `start`, and decodes further blocks. Returns the cursor in the first
/// that it cannot complete, or `None` if the ring stops. It is out of line and calls nothing, so
/// that its values stay in registers.
#[inline(never)]
fn decode_short_codes<T>(
    ring: &mut BlockRing<'_, T>,
    bytes: &InputBytes,
    mut start: (u32, u32),
    block_start: &mut u32,
    end: u32,
) -> Option<SkipCursor> {
    let BlockRing { batch, slots, slot_index } = ring;
    let batch = &mut **batch;
    loop {
        for slot in slots.get_mut(*slot_index..).filter(|slots| !slots.is_empty())? {
            let block = get_block(slot, batch)?;
            let cursor = read_block(bytes, start, slot, block);
            if !cursor.has_read_end_of_block() || cursor.position() > end {
                return Some(cursor);
            }
            let dc = block.first_mut()?;
            *dc = dc.wrapping_add(slot.predictor.get());
            slot.predictor.set(*dc);
            slot.last_index += slot.stride;
            (start, *block_start) = ((cursor.position(), 0), cursor.position());
            *slot_index += 1;
        }
        *slot_index = 0;
    }
}

/// Reads the coefficients from `index` on into `block`, and skips the others, up to a long code.
#[inline(always)]
fn read_block<T>(
    bytes: &InputBytes,
    (mut position, mut index): (u32, u32),
    slot: &Slot<'_, T>,
    block: &mut [i16],
) -> SkipCursor {
    if let (0, [dc, ..]) = (index, &mut *block) {
        let word = peek_bits(bytes, position);
        let code = Code::lookup(slot.dc_lookup, word);
        if code.len() == 0 {
            return SkipCursor::new(position, SkipCursor::MISS);
        }
        *dc = code.extract_value(word);
        (position, index) = (position + code.len() + code.value_len(), 1);
    }
    let mut last_index = (index as usize).wrapping_sub(1);
    while last_index < block.len().wrapping_sub(1) {
        let word = peek_bits(bytes, position);
        let code = Code::lookup(slot.ac_lookup, word);
        position += code.len() + code.value_len();
        last_index += code.advance() as usize;
        let Some(coefficient) = block.get_mut(last_index) else { break };
        *coefficient = code.extract_value(word);
    }
    let cursor = SkipCursor::new(position, last_index as u32 + 1);
    if last_index < 63 { skip_short_codes(bytes, slot.skip_lookup, cursor) } else { cursor }
}

/// Skips AC coefficients from `start` until the next one's index is 64 or more.
#[inline(always)]
pub(crate) fn skip_short_codes(
    bytes: &InputBytes,
    table: &SkipLookup,
    start: SkipCursor,
) -> SkipCursor {
    let SkipCursor(mut cursor) = start;
    loop {
        // A word holds the bits of one step, and the prefix of a second.
        let mut word = peek_bits(bytes, cursor);
        for _ in 0..2 {
            let step =
                u32::from(u16::from_le_bytes(table[(word >> (32 - SKIP_LOOKUP_BITS)) as usize]));
            cursor += step.rotate_right(SkipCursor::INDEX_BITS);
            if cursor.cast_signed() < 0 {
                return SkipCursor(cursor);
            }
            word = word.wrapping_shl(step >> SkipCursor::INDEX_BITS);
        }
    }
}
