//! The coefficient order and the basis of the 8×8 discrete cosine transform (DCT).

include!(concat!(env!("OUT_DIR"), "/dct_tables.rs"));

/// The coefficients of a block.
pub(crate) const BLOCK_COEFFICIENTS: usize = 64;

/// Added to eight times a sample of the inverse DCT (IDCT): the level shift of 128, and half a code
/// for rounding. The DC coefficient is eight times its block's mean.
pub(crate) const LEVEL_SHIFT_Q3: i32 = 8 * 128 + 4;

/// The horizontal and vertical frequency of each coefficient, in the order of the scan.
pub(crate) const ZIGZAG: [(u8, u8); BLOCK_COEFFICIENTS] = {
    let mut order = [(0, 0); BLOCK_COEFFICIENTS];
    let (mut index, mut diagonal, mut step) = (0, 0, 0);
    while index < BLOCK_COEFFICIENTS {
        let remainder = diagonal - step;
        if step < 8 && remainder < 8 {
            order[index] = if diagonal % 2 == 0 { (step, remainder) } else { (remainder, step) };
            index += 1;
        }
        (diagonal, step) = if remainder == 0 { (diagonal + 1, 0) } else { (diagonal, step + 1) };
    }
    order
};
