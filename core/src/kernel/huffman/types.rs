//! The layouts of the input and of the lookup tables.

/// Enough for the longest block: 64 codes of 16 bits, each with 15 bits of value.
pub(crate) const INPUT_CAPACITY: usize = 256;

/// With a spare word, so that a word can be loaded at any index below the capacity.
pub(crate) type InputBytes = [u8; INPUT_CAPACITY + 4];

/// The bits of the prefix that indexes each kind of table.
pub(crate) const DC_LOOKUP_BITS: u32 = 5;
pub(crate) const AC_LOOKUP_BITS: u32 = 7;
pub(crate) const SKIP_LOOKUP_BITS: u32 = 9;

/// For each prefix, its [`Code`], or [`Code::LONG`] if that is longer than the prefix.
pub(crate) type DcLookup = [[u8; 2]; 1 << DC_LOOKUP_BITS];
pub(crate) type AcLookup = [[u8; 2]; 1 << AC_LOOKUP_BITS];

/// For each prefix, a [`SkipCursor::encode_step`] over the AC codes in it and their values.
pub(crate) type SkipLookup = [[u8; 2]; 1 << SKIP_LOOKUP_BITS];

/// At least 25 bits from `position` on, from the most significant bit down. `position` wraps.
#[inline(always)]
pub(crate) fn peek_bits(bytes: &InputBytes, position: u32) -> u32 {
    let index = position as usize / 8 % INPUT_CAPACITY;
    u32::from_be_bytes([bytes[index], bytes[index + 1], bytes[index + 2], bytes[index + 3]])
        << (position % 8)
}

/// A decoded Huffman code. From the low bits up: four for the length of the value that follows it,
/// four for its own length, and eight for its advance of the coefficient index.
#[derive(Clone, Copy)]
pub(crate) struct Code(u32);

impl Code {
    /// The advance of an end-of-block code. A block has 64 coefficients, so an index from here to
    /// 64 more shows that one was read.
    pub(crate) const END_OF_BLOCK: u32 = 128;

    /// The entry for a prefix of a long code. It reads no bits, and its advance ends a loop.
    pub(crate) const LONG: [u8; 2] = [0, SkipCursor::MISS as u8];

    /// A symbol has a run of zeros in its high four bits, and the value's length in its low four.
    /// With no value it ends the block, unless the run is 15: that is 16 zeros.
    pub(crate) fn encode(len: u32, symbol: u8) -> [u8; 2] {
        let (run, value_len) = (u32::from(symbol >> 4), u32::from(symbol & 15));
        let advance = if value_len == 0 && run != 15 { Self::END_OF_BLOCK } else { run + 1 };
        ((advance << 8 | len << 4 | value_len) as u16).to_le_bytes()
    }

    /// `None` for [`Self::LONG`].
    pub(crate) fn decode(entry: [u8; 2]) -> Option<Self> {
        (entry != Self::LONG).then_some(Self(u16::from_le_bytes(entry).into()))
    }

    /// The entry for the prefix in the high bits of `word`, which may be [`Self::LONG`].
    #[inline(always)]
    pub(super) fn lookup<const N: usize>(lookup: &[[u8; 2]; N], word: u32) -> Self {
        Self(u16::from_le_bytes(lookup[(word >> (32 - N.ilog2())) as usize]).into())
    }

    pub(crate) fn len(self) -> u32 {
        self.0 >> 4 & 15
    }

    pub(crate) fn value_len(self) -> u32 {
        self.0 & 15
    }

    pub(crate) fn advance(self) -> u32 {
        self.0 >> 8
    }

    /// The value after this code, which is in the high bits of `word`.
    #[inline(always)]
    pub(crate) fn extract_value(self, word: u32) -> i16 {
        // A value whose first bit is 0 is negative, in ones' complement.
        let signed = (((word << self.len()) as i32 >> 1) ^ i32::MIN) >> (31 - self.value_len());
        (signed + i32::from(signed < 0)) as i16
    }
}

/// A bit position in the low bits, and the next coefficient's index in the high nine, so that one
/// addition advances both. The index has a bias, which makes the cursor negative from index 64 on.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct SkipCursor(pub(super) u32);

impl SkipCursor {
    pub(super) const INDEX_BITS: u32 = 9;
    const POSITION_BITS: u32 = 32 - Self::INDEX_BITS;
    const INDEX_BIAS: u32 = 256 - 64;
    /// The advance of a step over no bits, because the first code is too long.
    pub(crate) const MISS: u32 = 255;

    pub(crate) const fn new(position: u32, index: u32) -> Self {
        Self(position + ((index + Self::INDEX_BIAS) << Self::POSITION_BITS))
    }

    /// A table entry that advances the position by `bit_count`, at most 16, and the index by
    /// `advance`. Rotated right by [`Self::INDEX_BITS`], it has the layout of a cursor.
    pub(crate) fn encode_step(bit_count: u32, advance: u32) -> [u8; 2] {
        let advance = if bit_count == 0 { Self::MISS } else { advance };
        ((bit_count << Self::INDEX_BITS | advance) as u16).to_le_bytes()
    }

    pub(crate) fn position(self) -> u32 {
        self.0 % (1 << Self::POSITION_BITS)
    }

    pub(crate) fn index(self) -> u32 {
        (self.0 >> Self::POSITION_BITS) - Self::INDEX_BIAS
    }

    pub(crate) fn has_read_end_of_block(self) -> bool {
        (self.0 >> Self::POSITION_BITS) / 64 == (Code::END_OF_BLOCK + Self::INDEX_BIAS) / 64
    }
}
