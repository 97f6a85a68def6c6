//! The inverse DCT (IDCT) of a whole block, evaluated at any number of pixels.

use bytemuck::{Zeroable, must_cast, must_cast_mut};

use super::bits::BitReader;
use super::block::read_ac;
use super::huffman::AcTables;
use crate::kernel::dct::{BASIS_Q12, LEVEL_SHIFT_Q3, ZIGZAG};
use crate::kernel::{self, Pair};

/// Eight values, one for each frequency along an axis.
type Vector = [Pair; 4];

/// A block's dequantized coefficients, by vertical and then horizontal frequency.
pub(crate) struct Spectrum {
    rows: [Vector; 8],
    /// The rows after these are zero.
    row_count: usize,
}

impl Spectrum {
    /// Reads the AC coefficients of a valid block from `bits`. It drops the frequencies that
    /// `lengths` pixels along x and y cannot represent.
    pub(crate) fn decode(
        dc: i16,
        mut bits: BitReader<'_>,
        tables: &AcTables,
        quantizers: &[u16],
        lengths: [u32; 2],
    ) -> Self {
        let mut spectrum = Self { rows: Zeroable::zeroed(), row_count: 1 };
        let coefficients: &mut [[i16; 8]; 8] = must_cast_mut(&mut spectrum.rows);
        let (mut index, mut value) = (0, dc);
        while let (Some(&(u, v)), Some(&quantizer)) = (ZIGZAG.get(index), quantizers.get(index))
            && u32::from(u + v) + 1 < lengths[0] + lengths[1]
        {
            if u32::from(u) < lengths[0] && u32::from(v) < lengths[1] {
                let (u, v) = (usize::from(u % 8), usize::from(v % 8));
                coefficients[v][u] = saturate(i32::from(value) * i32::from(quantizer));
                spectrum.row_count = spectrum.row_count.max(v + 1);
            }
            // After the last coefficient this reads past the block, and the loop ends.
            let Some((advance, next_value)) = read_ac(&mut bits, tables) else { break };
            (index, value) = (index + advance, next_value);
        }
        spectrum
    }

    /// Evaluates the block at the centres of `width` × `height` pixels, each at most 32, and calls
    /// `write` with each one's x, y and sample.
    #[inline(always)]
    pub(crate) fn apply_idct(
        &self,
        [width, height]: [u32; 2],
        mut write: impl FnMut(u32, u32, u8),
    ) {
        // A pixel's centre, in 64ths of the block, is an odd multiple of these.
        let [x_step_q8, y_step_q8] = each!([width, height], |length| (32 << 8) / length.max(1));
        let get_basis = |index: u32, step_q8: u32| -> Vector {
            must_cast(BASIS_Q12[(((2 * index + 1) * step_q8 + 128) >> 8) as usize % 64])
        };
        let mut column_q3 = Vector::zeroed();
        for x in 0..width {
            let (basis, values): (_, &mut [i16; 8]) =
                (get_basis(x, x_step_q8), must_cast_mut(&mut column_q3));
            kernel::zip_apply(values, self.rows.iter().take(self.row_count), |value, row| {
                *value = saturate((kernel::dot(row, &basis) + (1 << 8)) >> 9);
            });
            for y in 0..height {
                kernel::prevent_unroll();
                // Eight products of an `i16` and at most √2 in Q12 fit an `i32`.
                let sum_q18 = kernel::dot(&column_q3, &get_basis(y, y_step_q8));
                write(x, y, ((sum_q18 + (LEVEL_SHIFT_Q3 << 15)) >> 18).clamp(0, 255) as u8);
            }
        }
    }
}

fn saturate(value: i32) -> i16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}
