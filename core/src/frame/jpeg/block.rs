//! Entropy decoding of one block: its coefficients one at a time, or only where it ends.

use core::hint::cold_path;

use super::bits::BitReader;
use super::huffman::{AcTable, AcTables, DcTable, Table};
use crate::kernel;
use crate::kernel::huffman::{BlockRing, Code, SkipCursor, decode_blocks, skip_short_codes};

/// Reads the difference between a block's DC coefficient and the previous block's.
#[inline(always)]
pub(crate) fn read_dc_difference(bits: &mut BitReader<'_>, table: &DcTable) -> Option<i16> {
    Some(read_code(bits, table)?.1)
}

/// Reads an AC coefficient. Returns its distance in zigzag order from the previous one, and its
/// value. At the end of a block the distance is above 64.
#[inline(always)]
pub(crate) fn read_ac(bits: &mut BitReader<'_>, tables: &AcTables) -> Option<(usize, i16)> {
    let (code, value) = read_code(bits, &tables.codes)?;
    Some((code.advance() as usize, value))
}

/// Decodes `ring`'s blocks until it stops or `input` is exhausted, and consumes the complete ones.
/// `None` if a block is invalid.
#[inline(always)]
pub(super) fn decode_ring(
    ring: &mut BlockRing<'_, (&DcTable, &AcTables)>,
    input: &mut BitReader<'_>,
) -> Option<()> {
    let (bits, mut is_valid) = (*input, true);
    input.position = decode_blocks(
        ring,
        bits.bytes(),
        [bits.position, bits.end],
        #[inline(always)]
        |block_start, cursor, &tables, block| {
            let mut bits = bits.with_position(block_start);
            let index = read_long_code(&mut bits, cursor, tables, block);
            if bits.has_overrun() {
                // Bits beyond the input may have been decoded as coefficients.
                kernel::zip_apply(block, 0.., |coefficient, _| *coefficient = 0);
                return None;
            }
            is_valid = index.is_some();
            Some((bits.position, index?))
        },
    );
    is_valid.then_some(())
}

/// Reads past the point at which [`decode_blocks`] stopped with `cursor`, in the block at `bits`.
/// Returns the next coefficient's index, or `None` if the block is invalid.
#[inline(always)]
fn read_long_code(
    bits: &mut BitReader<'_>,
    cursor: SkipCursor,
    (dc_table, ac_tables): (&DcTable, &AcTables),
    block: &mut [i16],
) -> Option<u32> {
    let block_start = core::mem::replace(&mut bits.position, cursor.position());
    let (index, value) = match cursor.index().checked_sub(SkipCursor::MISS) {
        Some(0) => (1, read_dc_difference(bits, dc_table)?),
        Some(index) => {
            let (advance, value) = read_ac(bits, ac_tables)?;
            (index + advance as u32, value)
        }
        None if cursor.has_read_end_of_block() => return Some(cursor.index()),
        None => {
            bits.position = block_start;
            read_dc_difference(bits, dc_table)?;
            return skip_by_code(bits, &ac_tables.codes).and(Some(Code::END_OF_BLOCK));
        }
    };
    if let Some(coefficient) = block.get_mut(index as usize - 1) {
        *coefficient = value;
    }
    Some(index)
}

/// Reads a code and the value that follows it. `None` if the code is invalid.
#[inline(always)]
fn read_code<const LOOKUP_BITS: u32, const BYTES: usize>(
    bits: &mut BitReader<'_>,
    table: &Table<LOOKUP_BITS, BYTES>,
) -> Option<(Code, i16)> {
    let word = bits.peek();
    let (code, word) = match table.lookup_short(word) {
        Some(code) => (code, word),
        None => {
            cold_path();
            let (len, code) = table.search_long(word);
            bits.position += len;
            (code?, bits.peek())
        }
    };
    bits.position += code.len() + code.value_len();
    Some((code, code.extract_value(word)))
}

/// Skips a block's AC coefficients. `None` if the block is invalid.
#[inline(always)]
pub(crate) fn skip_ac(bits: &mut BitReader<'_>, tables: &AcTables) -> Option<()> {
    let start = bits.position;
    let mut cursor = SkipCursor::new(start, 1);
    while cursor.index() < 64 {
        cursor = skip_short_codes(bits.bytes(), &tables.skips, cursor);
        if let Some(index) = cursor.index().checked_sub(SkipCursor::MISS) {
            cold_path();
            bits.position = cursor.position();
            let advance = read_code(bits, &tables.codes)?.0.advance();
            cursor = SkipCursor::new(bits.position, index + advance);
        }
    }
    if cursor.has_read_end_of_block() {
        bits.position = cursor.position();
        return Some(());
    }
    bits.position = start;
    skip_by_code(bits, &tables.codes)
}

/// Skips a block's AC coefficients one code at a time. `None` if the block is invalid. A full block
/// needs this: it has no end-of-block code, so a step over several codes may run into the next.
#[inline(always)]
fn skip_by_code(bits: &mut BitReader<'_>, table: &AcTable) -> Option<()> {
    cold_path();
    let (mut index, mut is_all_zero_bits) = (1, true);
    while index < 64 {
        let (start, word) = (bits.position, bits.peek());
        index += read_code(bits, table)?.0.advance();
        is_all_zero_bits &= word.leading_zeros() >= bits.position - start;
    }
    // The zeros that pad a truncated frame's buffer would decode as full blocks. No image does so.
    (index >= Code::END_OF_BLOCK || index == 64 && !is_all_zero_bits).then_some(())
}
