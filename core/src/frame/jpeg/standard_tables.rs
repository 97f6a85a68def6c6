//! The Huffman tables of T.81 Annex K, which Motion JPEG frames use without sending them.

const DC_SYMBOLS: &[u8] = &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];

/// Tables K.3 to K.6: each one's class and id, its code counts by length, and its symbols.
pub(super) const STANDARD_TABLES: &[(u8, [u8; 16], &[u8])] = &[
    (0x00, [0, 1, 5, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0], DC_SYMBOLS),
    (0x01, [0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0], DC_SYMBOLS),
    (
        0x10,
        [0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125],
        &append_rare_symbols(&[
            0x01, 0x02, 0x03, 0x00, 0x04, 0x11, 0x05, 0x12, 0x21, 0x31, 0x41, 0x06, 0x13, 0x51,
            0x61, 0x07, 0x22, 0x71, 0x14, 0x32, 0x81, 0x91, 0xa1, 0x08, 0x23, 0x42, 0xb1, 0xc1,
            0x15, 0x52, 0xd1, 0xf0, 0x24, 0x33, 0x62, 0x72, 0x82,
        ]),
    ),
    (
        0x11,
        [0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119],
        &append_rare_symbols(&[
            0x00, 0x01, 0x02, 0x03, 0x11, 0x04, 0x05, 0x21, 0x31, 0x06, 0x12, 0x41, 0x51, 0x07,
            0x61, 0x71, 0x13, 0x22, 0x32, 0x81, 0x08, 0x14, 0x42, 0x91, 0xa1, 0xb1, 0xc1, 0x09,
            0x23, 0x33, 0x52, 0xf0, 0x15, 0x62, 0x72, 0xd1, 0x0a, 0x16, 0x24, 0x34, 0xe1, 0x25,
            0xf1,
        ]),
    ),
];

/// The standard gives 16-bit codes to the symbols that are not `common`, in ascending order.
const fn append_rare_symbols(common: &[u8]) -> [u8; 162] {
    let (mut symbols, mut is_listed, mut len) = ([0; 162], [false; 256], 0);
    while len < common.len() {
        (symbols[len], is_listed[common[len] as usize]) = (common[len], true);
        len += 1;
    }
    let mut symbol = 0;
    while symbol < 256 {
        if !is_listed[symbol] && matches!(symbol & 15, 1..=10) {
            symbols[len] = symbol as u8;
            len += 1;
        }
        symbol += 1;
    }
    symbols
}
