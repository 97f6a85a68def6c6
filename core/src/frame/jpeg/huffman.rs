//! Huffman tables, and two lookups in them: one code to decode it, or several codes to skip them.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};

use super::standard_tables::STANDARD_TABLES;
use crate::error::JpegError;
use crate::invariant::DebugUnwrap;
use crate::kernel::huffman::{
    AC_LOOKUP_BITS, Code, ComponentCoding, DC_LOOKUP_BITS, SKIP_LOOKUP_BITS, SkipCursor, SkipLookup,
};

/// The number of codes of each length from 1 to 16.
type CodeCounts = [u8; 16];

pub(crate) type DcTable = Table<DC_LOOKUP_BITS, { table_bytes(DC_LOOKUP_BITS, 16) }>;
/// Baseline has 162 AC symbols.
pub(super) type AcTable = Table<AC_LOOKUP_BITS, { table_bytes(AC_LOOKUP_BITS, 162) }>;

const fn table_bytes(lookup_bits: u32, symbol_count: usize) -> usize {
    (2 << lookup_bits) + 2 + size_of::<CodeCounts>() + symbol_count
}

/// A Huffman table with a direct lookup of the short codes, which have up to `LOOKUP_BITS` bits.
/// It is an array of bytes, since generic fields cannot be `Pod`:
///
/// - for each prefix, its [`Code`], or [`Code::LONG`];
/// - the number of prefixes that short codes occupy, and the number of short codes;
/// - the [`CodeCounts`] and the symbols, as in the DHT segment.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Table<const LOOKUP_BITS: u32, const BYTES: usize>([u8; BYTES]);

impl<const LOOKUP_BITS: u32, const BYTES: usize> Table<LOOKUP_BITS, BYTES> {
    const SHORT_PREFIX_COUNT_OFFSET: usize = 2 << LOOKUP_BITS;
    const SHORT_CODE_COUNT_OFFSET: usize = Self::SHORT_PREFIX_COUNT_OFFSET + 1;
    const COUNTS_OFFSET: usize = Self::SHORT_CODE_COUNT_OFFSET + 1;
    const SYMBOLS_OFFSET: usize = Self::COUNTS_OFFSET + size_of::<CodeCounts>();

    /// The code in the high bits of `word`, if it is a short one.
    pub(super) fn lookup_short(&self, word: u32) -> Option<Code> {
        Code::decode(self.0.as_chunks().0[(word >> (32 - LOOKUP_BITS)) as usize])
    }

    /// The length of the long code in the high bits of `word`, and that code with a length of 0 if
    /// it is valid. The table is canonical: the codes of one length are consecutive numbers.
    #[cold]
    pub(super) fn search_long(&self, word: u32) -> (u32, Option<Code>) {
        let mut first_code = u32::from(self.0[Self::SHORT_PREFIX_COUNT_OFFSET]);
        let mut first_symbol =
            Self::SYMBOLS_OFFSET + usize::from(self.0[Self::SHORT_CODE_COUNT_OFFSET]);
        for len in LOOKUP_BITS + 1..17 {
            let count = self.0[Self::COUNTS_OFFSET + len as usize - 1];
            let index = (word >> (32 - len)).wrapping_sub(2 * first_code);
            if index < count.into() {
                let symbol = self.0.get(first_symbol + index as usize).copied().debug_unwrap();
                return (len, Code::decode(Code::encode(0, symbol)));
            }
            first_code = 2 * first_code + u32::from(count);
            first_symbol += usize::from(count);
        }
        (16, None)
    }

    /// Returns whether the table changed. A sensor sends the same tables with every frame.
    fn define(&mut self, counts: &CodeCounts, symbols: &[u8]) -> Result<bool, JpegError> {
        let (lookup, stored) = self.0.split_at_mut(Self::COUNTS_OFFSET);
        let stored =
            stored.get_mut(..counts.len() + symbols.len()).ok_or(JpegError::Unsupported)?;
        if stored.strip_prefix(counts) == Some(symbols) {
            return Ok(false);
        }
        // Kraft's inequality.
        if counts.iter().fold(0, |codes, &count| 2 * codes + u32::from(count)) > 1 << 16 {
            return Err(JpegError::Header);
        }
        stored.iter_mut().zip(counts.iter().chain(symbols)).for_each(|(old, new)| *old = *new);
        let (mut entries, mut symbols) = (lookup.as_chunks_mut().0.iter_mut(), symbols.iter());
        let (mut prefix_count, mut code_count) = (0, 0);
        for (len, &count) in (1..LOOKUP_BITS + 1).zip(counts) {
            for &symbol in symbols.by_ref().take(count.into()) {
                let prefixes_per_code = 1 << (LOOKUP_BITS - len);
                let code = Code::encode(len, symbol);
                entries.by_ref().take(prefixes_per_code).for_each(|entry| *entry = code);
                prefix_count += prefixes_per_code as u8;
                code_count += 1;
            }
        }
        entries.for_each(|entry| *entry = Code::LONG);
        self.0[Self::SHORT_PREFIX_COUNT_OFFSET] = prefix_count;
        self.0[Self::SHORT_CODE_COUNT_OFFSET] = code_count;
        Ok(true)
    }
}

/// Fills `skips` with the longest step over the codes of `table` in each prefix.
fn build_skip_lookup(skips: &mut SkipLookup, table: &AcTable) {
    const MAX_STEP_BITS: u32 = 16;
    for (prefix, entry) in (0..).zip(skips) {
        let (mut bit_count, mut advance) = (0, 0);
        // One more code advances by at most 16, so an entry advances by under 64.
        while bit_count < SKIP_LOOKUP_BITS && advance < 48 {
            let word: u32 = prefix << (32 - SKIP_LOOKUP_BITS + bit_count);
            let short = table.lookup_short(word).map(|code| (code.len(), Some(code)));
            let (len, Some(code)) = short.unwrap_or_else(|| table.search_long(word)) else {
                break;
            };
            let (code_end, value_end) = (bit_count + len, bit_count + len + code.value_len());
            if code_end > SKIP_LOOKUP_BITS || value_end > MAX_STEP_BITS {
                break;
            }
            (bit_count, advance) = (value_end, advance + code.advance());
        }
        *entry = SkipCursor::encode_step(bit_count, advance);
    }
}

/// Both lookups of one AC table.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct AcTables {
    pub(super) codes: AcTable,
    pub(super) skips: SkipLookup,
}

/// The direct lookups of a component's tables, with its `predictor`.
#[inline(always)]
pub(super) fn get_coding<'a>(
    (dc_table, ac_tables): (&'a DcTable, &'a AcTables),
    predictor: &'a Cell<i16>,
) -> Option<ComponentCoding<'a>> {
    let dc_lookup = dc_table.0.as_chunks().0.first_chunk()?;
    let ac_lookup = ac_tables.codes.0.as_chunks().0.first_chunk()?;
    Some(ComponentCoding { dc_lookup, ac_lookup, skip_lookup: &ac_tables.skips, predictor })
}

/// The four tables that baseline allows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HuffmanTables {
    ac: [AcTables; 2],
    dc: [DcTable; 2],
    /// By class and id: 1 if this frame has defined the table.
    is_defined: [[u8; 2]; 2],
}

impl HuffmanTables {
    pub(super) fn begin_image(&mut self) {
        self.is_defined = [[0; 2]; 2];
    }

    pub(crate) fn select(&self, dc_id: u8, ac_id: u8) -> (&DcTable, &AcTables) {
        (&self.dc[usize::from(dc_id % 2)], &self.ac[usize::from(ac_id % 2)])
    }

    /// `class_and_id` has four bits of each. The class is 0 for DC and 1 for AC.
    pub(super) fn define(
        &mut self,
        class_and_id: u8,
        counts: &CodeCounts,
        symbols: &[u8],
    ) -> Result<(), JpegError> {
        let [class @ 0..2, id @ 0..2] = [class_and_id >> 4, class_and_id & 15].map(usize::from)
        else {
            return Err(JpegError::Unsupported);
        };
        if class == 0 {
            self.dc[id].define(counts, symbols)?;
        } else if self.ac[id].codes.define(counts, symbols)? {
            let AcTables { codes, skips } = &mut self.ac[id];
            build_skip_lookup(skips, codes);
        }
        self.is_defined[class][id] = 1;
        Ok(())
    }

    /// Gives each table that this frame has not defined the standard's contents.
    pub(super) fn define_defaults(&mut self) {
        for &(class_and_id, ref counts, symbols) in STANDARD_TABLES {
            let (class, id) = (usize::from(class_and_id >> 4 & 1), usize::from(class_and_id & 1));
            if self.is_defined[class][id] == 0 {
                let result = self.define(class_and_id, counts, symbols);
                debug_assert!(result.is_ok());
            }
        }
    }
}
