//! The inverse DCT of blocks' lowest coefficients, sampled along a horizontal line.

use super::tables::{COSINES_Q6, LEVEL_SHIFT_Q3, ZIGZAG};
use crate::kernel::unrolled;

/// A block's width and height, as a distance between positions.
pub(crate) const BLOCK_Q16: u32 = 1 << 16;

/// The DCT's basis function of `frequency`, at a position in the block.
pub(crate) fn evaluate_basis_q6(frequency: usize, position_q16: u32) -> i32 {
    COSINES_Q6[frequency % COSINES_Q6.len()][(position_q16 >> 11) as usize % 32].into()
}

/// A horizontal line through adjacent blocks of `N` components, which is one or two. A block has
/// its first `COEFFICIENTS` in zigzag order.
pub(crate) struct SampledRow<'a, const COEFFICIENTS: usize, const N: usize> {
    pub(crate) blocks: [&'a [[i16; COEFFICIENTS]]; N],
    /// Each coefficient's gain, times its vertical basis function on the line. Those of horizontal
    /// frequency 0 are Q18. The others are Q12, until the horizontal pass multiplies them.
    pub(crate) weights: [[i32; COEFFICIENTS]; N],
    /// From the first block's left edge to the first sample.
    pub(crate) x_q16: u32,
    pub(crate) step_q16: u32,
}

impl<const COEFFICIENTS: usize, const N: usize> SampledRow<'_, COEFFICIENTS, N> {
    /// The portable version of [`super::write_samples`]. The sums of a valid frame fit. Those of a
    /// corrupt one may wrap.
    #[inline(always)]
    pub(super) fn write_samples<const FREQUENCIES: usize>(
        &self,
        cells: &mut [[u8; 3]],
        channel: usize,
    ) {
        let (mut x_q16, mut cells) = (self.x_q16, cells.iter_mut());
        for (first, last) in self.blocks[0].iter().zip(self.blocks[N - 1]) {
            let spectra: [[i32; FREQUENCIES]; 2] =
                [idct_vertical(first, &self.weights[0]), idct_vertical(last, &self.weights[N - 1])];
            while x_q16 < BLOCK_Q16 {
                let Some(cell) = cells.next() else { return };
                cell[channel] = idct_horizontal(&spectra[0], x_q16);
                if N == 2 {
                    cell[channel + N - 1] = idct_horizontal(&spectra[1], x_q16);
                }
                x_q16 += self.step_q16;
            }
            x_q16 -= BLOCK_Q16;
        }
    }
}

/// The vertical pass of the IDCT for one row, which leaves a sum for each horizontal frequency.
fn idct_vertical<const COEFFICIENTS: usize, const FREQUENCIES: usize>(
    block: &[i16; COEFFICIENTS],
    weights: &[i32; COEFFICIENTS],
) -> [i32; FREQUENCIES] {
    let mut spectrum = [0; FREQUENCIES];
    spectrum[0] = LEVEL_SHIFT_Q3 << 18;
    unrolled::<COEFFICIENTS>(|index| {
        let sum = &mut spectrum[usize::from(ZIGZAG[index % ZIGZAG.len()].0) % FREQUENCIES];
        *sum = sum.wrapping_add(weights[index].wrapping_mul(block[index].into()));
    });
    spectrum
}

/// The horizontal pass of the IDCT for one sample.
fn idct_horizontal<const FREQUENCIES: usize>(spectrum: &[i32; FREQUENCIES], x_q16: u32) -> u8 {
    let mut sample_q21 = 0_i32;
    unrolled::<FREQUENCIES>(|u| {
        let basis = if u == 0 { 1 } else { evaluate_basis_q6(u, x_q16) };
        sample_q21 = sample_q21.wrapping_add(spectrum[u].wrapping_mul(basis));
    });
    (sample_q21 >> 21).clamp(0, 255) as u8
}
