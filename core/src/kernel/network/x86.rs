//! For x86-64 desktops with AVX2.

use core::arch::x86_64::*;

use bytemuck::{must_cast, must_cast_ref};
use heapless::Vec;

use super::layer::{Batch, DepthwiseRow, FILTER_SHIFT, MAX_INPUTS, Matrix};
use super::portable;
pub(super) use super::portable::add_relu;
use crate::invariant::DebugUnwrap;

/// A layer's weights, transposed so that each output has a lane and no sum crosses lanes. This takes
/// 19 KiB of stack, and is done once for all of the layer's cells.
#[derive(Default)]
pub(super) struct Columns {
    /// For each group of eight outputs: their multipliers, their offsets, and then their two weights
    /// for each pair of inputs. Outputs 0-3 and 8-11 are a group and 4-7 and 12-15 the next, because
    /// `vpackssdw` interleaves two vectors in runs of four.
    vectors: Vec<__m256i, { MAX_INPUTS / 8 * (2 + MAX_INPUTS / 2) }>,
}

impl Columns {
    #[inline(always)]
    pub(super) fn multiply(&mut self, matrix: &Matrix<'_>, inputs: &[Batch], outputs: &mut [i8]) {
        return_if_avx2!(self.multiply_avx2(matrix, inputs, outputs));
        portable::multiply(matrix, inputs, outputs);
    }

    #[target_feature(enable = "avx2")]
    fn multiply_avx2(&mut self, matrix: &Matrix<'_>, inputs: &[Batch], outputs: &mut [i8]) {
        // Not sooner, or moving the layer would copy all of this.
        if self.vectors.is_empty() {
            self.fill(matrix);
        }
        match matrix.requantization.len() {
            1 => multiply::<1>(matrix, &self.vectors, inputs, outputs),
            4 => multiply::<4>(matrix, &self.vectors, inputs, outputs),
            _ => multiply::<16>(matrix, &self.vectors, inputs, outputs),
        }
    }

    /// A layer of 1 or 4 outputs has one group, whose unused lanes repeat the last output.
    #[inline(never)]
    #[target_feature(enable = "avx2")]
    fn fill(&mut self, matrix: &Matrix<'_>) {
        let (output_count, len) = (matrix.requantization.len(), matrix.inputs / 16);
        let mut append =
            |vectors: &[__m256i]| self.vectors.extend_from_slice(vectors).ok().debug_unwrap();
        for group in 0..output_count.div_ceil(8) {
            let outputs = each!([0, 1, 2, 3, 8, 9, 10, 11], |lane| {
                (group / 2 * 16 + group % 2 * 4 + lane).min(output_count - 1)
            });
            let parts = outputs.map(|output| matrix.requantization[output].parts());
            append(&[must_cast(parts.map(|part| part.0)), must_cast(parts.map(|part| part.1))]);
            let rows = outputs.map(|output| &matrix.rows.as_chunks().0[output * len..][..len]);
            for k in 0..len {
                append(&transpose_pairs(rows.map(|row| &row[k])));
            }
        }
    }
}

#[inline(always)]
pub(super) fn depthwise(depthwise_row: DepthwiseRow<'_>, outputs: &mut [Batch]) {
    return_if_avx2!(depthwise_avx2(depthwise_row, outputs));
    portable::depthwise(depthwise_row, outputs);
}

#[inline(always)]
pub(super) fn widen(values: &[i8], channels: usize, inputs: &mut [Batch]) {
    return_if_avx2!(widen_avx2(values, channels, inputs));
    portable::widen(values, channels, inputs);
}

/// Sixteen channels at a time along the whole row, so that each column is loaded once.
#[inline]
#[target_feature(enable = "avx2")]
fn depthwise_avx2(
    DepthwiseRow { filters, rows, channels, stride }: DepthwiseRow<'_>,
    outputs: &mut [Batch],
) {
    // The upper two rows are interleaved bytes for `vpmaddubsw`. The third is widened to 16 bits.
    let load_column = |above: [i8; 16], level: [i8; 16], below: [i8; 16]| {
        let [above, level] = each!([above, level], |row| _mm256_cvtepu8_epi16(must_cast(row)));
        let interleaved = _mm256_or_si256(above, _mm256_slli_epi16::<8>(level));
        [interleaved, _mm256_cvtepi8_epi16(must_cast(below))]
    };
    let step = channels / 16;
    let filters = &filters.as_chunks().0[..9 * step];
    let len = rows[0].len().min(rows[1].len()).min(rows[2].len()) / 16;
    let [above, level, below] = each!([0, 1, 2], |y| &rows[y].as_chunks().0[..len]);
    for first in 0..step {
        let get_weights = |tap: usize| filters[tap * step + first];
        let weights = each!([0, 1, 2], |x| {
            load_column(get_weights(x), get_weights(x + 3), get_weights(x + 6))
        });
        let mut next_index = first;
        let mut read_column = || {
            let index = next_index;
            next_index += step;
            load_column(above[index], level[index], below[index])
        };
        let filter = |columns: [[__m256i; 2]; 3]| {
            let mut sums = _mm256_set1_epi16(1 << (FILTER_SHIFT - 1));
            for (values, weights) in columns.iter().zip(&weights) {
                sums = _mm256_add_epi16(sums, _mm256_maddubs_epi16(values[0], weights[0]));
                sums = _mm256_add_epi16(sums, _mm256_mullo_epi16(values[1], weights[1]));
            }
            must_cast(_mm256_srai_epi16::<{ FILTER_SHIFT as i32 }>(sums))
        };
        let pairs = outputs.as_chunks_mut().0[first..].iter_mut().step_by(step);
        let mut left = read_column();
        if stride == 1 {
            let mut middle = read_column();
            for [Batch(low), Batch(high)] in pairs {
                for (low, high) in low.iter_mut().zip(high) {
                    let right = read_column();
                    [*low, *high] = filter([left, middle, right]);
                    (left, middle) = (middle, right);
                }
            }
        } else {
            for [Batch(low), Batch(high)] in pairs {
                for (low, high) in low.iter_mut().zip(high) {
                    let (middle, right) = (read_column(), read_column());
                    [*low, *high] = filter([left, middle, right]);
                    left = right;
                }
            }
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn widen_avx2(values: &[i8], channels: usize, inputs: &mut [Batch]) {
    portable::for_each_four(values, channels, inputs, |values, four| {
        let len = four.len();
        for (k, batch) in four.iter_mut().enumerate() {
            *batch = must_cast(each!([0, 2], |cell| {
                let pair = [values[cell * len + k], values[(cell + 1) * len + k]];
                _mm256_cvtepi8_epi16(must_cast(pair))
            }));
        }
    });
}

/// For each pair of columns, a vector of the eight rows' two weights, widened to 16 bits.
#[inline]
#[target_feature(enable = "avx2")]
fn transpose_pairs(rows: [&[i8; 16]; 8]) -> [__m256i; 8] {
    // In each word, the first pair goes to the even bytes and the second to the odd bytes.
    let order = must_cast([[0_u8, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15]; 2]);
    let mut words = each!([0, 1, 2, 3], |row| {
        _mm256_shuffle_epi8(must_cast([*rows[row], *rows[row + 4]]), order)
    });
    // Two perfect shuffles transpose the 4×4 words in each half.
    for _ in 0..2 {
        words = must_cast(each!([0, 1], |i| {
            let (a, b) = (words[i], words[i + 2]);
            [_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)]
        }));
    }
    must_cast(each!([0, 1, 2, 3], |i| {
        each!([_mm256_slli_epi16::<8>(words[i]), words[i]], |high| _mm256_srai_epi16::<8>(high))
    }))
}

/// `N` outputs of four cells at a time.
#[inline]
#[target_feature(enable = "avx2")]
fn multiply<const N: usize>(
    matrix: &Matrix<'_>,
    vectors: &[__m256i],
    inputs: &[Batch],
    outputs: &mut [i8],
) {
    let (floor, parts) = (_mm_set1_epi8(matrix.min_output()), matrix.requantization.len() / N);
    matrix.for_each_four(inputs, outputs, |four, outputs| {
        let (mut vectors, outputs) = (vectors, outputs.as_chunks_mut::<N>().0);
        let mut next_group = || vectors.split_off(..2 + 4 * four.len())?.split_first_chunk::<2>();
        for part in 0..parts {
            let Some(first) = next_group() else { return };
            let Some(second) = (if N > 8 { next_group() } else { Some(first) }) else { return };
            for (cell, dots) in dot_products([first.1, second.1], four).into_iter().enumerate() {
                let [low, high] = each!([0, 1], |group| {
                    let [multipliers, offsets] = *[first.0, second.0][group];
                    let scaled = _mm256_mullo_epi32(dots[group], multipliers);
                    _mm256_srai_epi32::<16>(_mm256_add_epi32(scaled, offsets))
                });
                let values = _mm256_packs_epi32(low, high);
                let (output, mut bytes) = (&mut outputs[cell * parts + part], [0; 16]);
                bytes[..N].copy_from_slice(output);
                let [low, high] =
                    must_cast(_mm256_adds_epi16(_mm256_cvtepi8_epi16(must_cast(bytes)), values));
                bytes = must_cast(_mm_max_epi8(_mm_packs_epi16(low, high), floor));
                output.copy_from_slice(&bytes[..N]);
            }
        }
    });
}

/// Of two groups of eight rows, with each of four cells.
#[inline]
#[target_feature(enable = "avx2")]
fn dot_products(groups: [&[__m256i]; 2], four: &[Batch]) -> [[__m256i; 2]; 4] {
    let mut dots = [[_mm256_setzero_si256(); 2]; 4];
    let [first, second] = each!([0, 1], |group| groups[group].as_chunks::<4>().0);
    // Half of each batch in a pass. With more in one iteration, the compiler runs out of registers.
    for half in [0, 2] {
        for (batch, (first, second)) in four.iter().zip(first.iter().zip(second)) {
            let pairs: &[[i32; 4]; 4] = must_cast_ref(batch);
            for k in half..half + 2 {
                dots = each!([0, 1, 2, 3], |cell| {
                    let pair = _mm256_set1_epi32(pairs[cell][k]);
                    each!([0, 1], |group| {
                        let products = _mm256_madd_epi16([first[k], second[k]][group], pair);
                        _mm256_add_epi32(dots[cell][group], products)
                    })
                });
            }
        }
    }
    dots
}
