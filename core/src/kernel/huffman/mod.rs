//! The part of JPEG's entropy decoding that needs only direct lookups. The caller decodes each
//! code that is too long for its table.

#[cfg_attr(thumb2, allow(dead_code))]
mod portable;
mod ring;
#[cfg(thumb2)]
#[allow(unsafe_code)]
mod thumb2;
mod types;

#[cfg(not(thumb2))]
pub(crate) use portable::decode_blocks;
pub(crate) use portable::skip_short_codes;
pub(crate) use ring::{BlockRing, ComponentCoding, MAX_MCU_BLOCKS};
#[cfg(thumb2)]
pub(crate) use thumb2::decode_blocks;
pub(crate) use types::{
    AC_LOOKUP_BITS, Code, DC_LOOKUP_BITS, INPUT_CAPACITY, InputBytes, SKIP_LOOKUP_BITS, SkipCursor,
    SkipLookup, peek_bits,
};
