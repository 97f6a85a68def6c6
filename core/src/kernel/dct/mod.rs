//! JPEG's 8×8 discrete cosine transform (DCT): its tables, and its inverse along a row of samples.

mod row;
mod tables;
#[cfg(thumb2)]
#[allow(unsafe_code)]
mod thumb2;

pub(crate) use row::{BLOCK_Q16, SampledRow, evaluate_basis_q6};
pub(crate) use tables::{BASIS_Q12, BLOCK_COEFFICIENTS, LEVEL_SHIFT_Q3, ZIGZAG};

/// Writes each of `row`'s samples to `N` channels of one of `cells`, from `channel` on. The
/// coefficients have `FREQUENCIES` frequencies along each axis.
#[inline(never)]
pub(crate) fn write_samples<const COEFFICIENTS: usize, const FREQUENCIES: usize, const N: usize>(
    row: &SampledRow<'_, COEFFICIENTS, N>,
    cells: &mut [[u8; 3]],
    channel: usize,
) {
    let channel = channel.min(3 - N);
    #[cfg(thumb2)]
    if thumb2::try_write_samples(row, cells, channel).is_some() {
        return;
    }
    row.write_samples::<FREQUENCIES>(cells, channel);
}
