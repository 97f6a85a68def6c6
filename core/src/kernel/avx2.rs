//! For x86-64 desktops.

use core::arch::x86_64::*;

use bytemuck::must_cast;

use super::{Quad, portable};
use crate::geometry::MAX_GRID;
use crate::invariant::DebugUnwrap;
use crate::memory::copy_prefix;
use crate::scale::LinearMapping;

/// For each of four colours, the two halves of its squared distance from `color`.
#[inline]
#[target_feature(enable = "avx2")]
fn squares(color: Quad, four: __m256i) -> __m256i {
    let differences = _mm256_sub_epi16(four, must_cast([color; 4]));
    let uncounted = _mm256_blend_epi16::<0x88>(differences, _mm256_setzero_si256());
    _mm256_madd_epi16(uncounted, uncounted)
}

/// The squared distances of eight colours from `color`, in the order 0, 1, 4, 5, 2, 3, 6, 7.
#[inline]
#[target_feature(enable = "avx2")]
fn eight_squares(color: Quad, eight: [Quad; 8]) -> __m256i {
    let [low, high]: [__m256i; 2] = must_cast(eight);
    _mm256_hadd_epi32(squares(color, low), squares(color, high))
}

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn color_distances(color: Quad, others: &[Quad], distances_q6: &mut [u16]) {
    let (eights, rest) = others.as_chunks::<8>();
    for (&eight, out) in eights.iter().zip(distances_q6.as_chunks_mut::<8>().0) {
        let square = eight_squares(color, eight);
        let square = _mm256_permute4x64_epi64::<0b11_01_10_00>(square);
        // `sqrt_q6`. A rounded `f32` root equals every entry of its table.
        let all = _mm256_set1_epi32;
        let from = |min: i32, count: i32| {
            _mm256_and_si256(_mm256_cmpgt_epi32(square, all(min - 1)), all(count))
        };
        let halvings = _mm256_add_epi32(from(2048, 2), from(32_760, 1));
        let shift = _mm256_add_epi32(halvings, halvings);
        let rounding = _mm256_srli_epi32::<1>(_mm256_sllv_epi32(all(1), shift));
        let index =
            _mm256_cvtepi32_ps(_mm256_srlv_epi32(_mm256_add_epi32(square, rounding), shift));
        let root = _mm256_cvtps_epi32(_mm256_mul_ps(_mm256_sqrt_ps(index), _mm256_set1_ps(1024.0)));
        let distance = _mm256_srlv_epi32(root, _mm256_sub_epi32(all(4), halvings));
        let [low, high]: [__m128i; 2] = must_cast(distance);
        *out = must_cast(_mm_packus_epi32(low, high));
    }
    let unfilled = distances_q6.get_mut(8 * eights.len()..).debug_unwrap();
    portable::color_distances(color, rest, unfilled);
}

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn find_nearest(color: Quad, others: &[Quad]) -> u32 {
    let (eights, rest) = others.as_chunks::<8>();
    let mut indices = _mm256_setr_epi32(0, 1, 4, 5, 2, 3, 6, 7);
    let mut best = _mm256_set1_epi32(-1);
    for &eight in eights {
        let square = eight_squares(color, eight);
        best = _mm256_min_epu32(best, _mm256_or_si256(_mm256_slli_epi32::<8>(square), indices));
        indices = _mm256_add_epi32(indices, _mm256_set1_epi32(8));
    }
    let of_rest = portable::find_nearest(color, rest).saturating_add(8 * eights.len() as u32);
    must_cast::<_, [u32; 8]>(best).into_iter().fold(of_rest, u32::min)
}

/// 32 values at a time, of at least 32. The last 32 may overlap the others.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn lerp_rows(fraction_q8: u16, before: &[u8], after: &[u8], values: &mut [u8]) {
    let len = values.len().min(before.len()).min(after.len());
    if fraction_q8 == 0 {
        return copy_prefix(&before[..len], values);
    }
    // The weights are unsigned bytes, so the values have to be signed ones.
    let weights = _mm256_set1_epi16((fraction_q8 << 8 | (256 - fraction_q8)) as i16);
    let flip = |bytes| _mm256_xor_si256(bytes, _mm256_set1_epi8(i8::MIN));
    let apply_weights = |pairs| {
        _mm256_mulhrs_epi16(_mm256_maddubs_epi16(weights, pairs), _mm256_set1_epi16(1 << 7))
    };
    let mixed = |before: [u8; 32], after: [u8; 32]| {
        let (a, b) = (flip(must_cast(before)), flip(must_cast(after)));
        let (low, high) =
            (apply_weights(_mm256_unpacklo_epi8(a, b)), apply_weights(_mm256_unpackhi_epi8(a, b)));
        must_cast(flip(_mm256_packs_epi16(low, high)))
    };
    for part in [0..len, len - 32..len] {
        let [before, after] = each!([before, after], |row| row[part.clone()].as_chunks().0);
        for (values, (&before, &after)) in
            values[part].as_chunks_mut::<32>().0.iter_mut().zip(before.iter().zip(after))
        {
            *values = mixed(before, after);
        }
    }
}

/// Sixteen pixels at a time, of at least 16. They lie at most a cell apart, so one shuffle fetches
/// their cells. The last 16 may overlap the others.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn resize_row(row: &[u8], pixels: &mut [u8]) {
    // With the last cell repeated, every fetch is in range.
    let mut cells = [row.last().copied().debug_unwrap(); MAX_GRID as usize + 16];
    cells[..row.len()].copy_from_slice(row);
    let mapping = LinearMapping::new(row.len(), pixels.len());
    // `LinearMapping::locate`, with its offset split so that the saturation needs only 16 bits.
    let offset_q8 = LinearMapping::CENTER_OFFSET_Q24.div_ceil(1 << 16);
    let origin_q24 = mapping.step_q24 / 2 + (offset_q8 << 16) - LinearMapping::CENTER_OFFSET_Q24;
    let centers_q24: [__m256i; 2] = must_cast(each!([0, 1], |parity| {
        each!([0, 2, 4, 6, 8, 10, 12, 14], |x| origin_q24 + (x + parity) * mapping.step_q24)
    }));
    for x in (0..pixels.len()).step_by(16) {
        let x = x.min(pixels.len() - 16);
        let shift_q24 = _mm256_set1_epi32((x as u32 * mapping.step_q24) as i32);
        let [even, odd] = each!([0, 1], |parity| _mm256_add_epi32(centers_q24[parity], shift_q24));
        let positions_q8 = _mm256_subs_epu16(
            _mm256_blend_epi16::<0xaa>(_mm256_srli_epi32::<16>(even), odd),
            _mm256_set1_epi16(offset_q8 as i16),
        );
        // Bit 15 of an index makes the shuffle write 0 to the high byte.
        let first = mapping.locate(x).before;
        let bias = _mm256_set1_epi16(first as i16 | i16::MIN);
        let indices = _mm256_sub_epi16(_mm256_srli_epi16::<8>(positions_q8), bias);
        let [before, after] = each!([0, 1], |offset| {
            let source = cells[first..first + 17][offset..].as_chunks::<16>().0[0];
            _mm256_shuffle_epi8(must_cast([source; 2]), indices)
        });
        let fractions_q15 = _mm256_srli_epi16::<1>(_mm256_slli_epi16::<8>(positions_q8));
        let steps = _mm256_mulhrs_epi16(_mm256_sub_epi16(after, before), fractions_q15);
        let [low, high] = must_cast(_mm256_add_epi16(before, steps));
        pixels[x..x + 16].copy_from_slice(&must_cast::<_, [u8; 16]>(_mm_packus_epi16(low, high)));
    }
}

/// Four cells at a time. It loads four bytes for each pixel, and so leaves the row's last pixel.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn accumulate_rgb888(
    [left, right]: [&[u8]; 2],
    start_q16: u32,
    step_q16: u32,
    sums: &mut [[u32; 2]],
) -> usize {
    // With equal lengths, one bounds check covers both pixels.
    let len = left.len().min(right.len());
    let [left, right] = each!([left, right], |row| &row[..len]);
    // Pairs the two pixels' bytes 0, 2 and 1, and then zeros.
    let order = must_cast([[0_i8, 4, 2, 6, 1, 5, -1, -1, 8, 12, 10, 14, 9, 13, -1, -1]; 2]);
    let (mut position_q16, mut cell_count) = (start_q16, 0);
    for four in sums.as_chunks_mut::<4>().0 {
        let [[a, b], [c, d], [e, f], [g, h]] = each!([0, 1, 2, 3], |_cell| {
            let offset = 3 * (position_q16 >> 16) as usize;
            position_q16 = position_q16.wrapping_add(step_q16);
            each!([left, right], |row| match row.get(offset..offset + 4) {
                Some(pixel) => i32::from_le_bytes(pixel.as_chunks().0[0]),
                None => return cell_count,
            })
        });
        let pairs = _mm256_shuffle_epi8(_mm256_setr_epi32(a, b, c, d, e, f, g, h), order);
        let addends = _mm256_maddubs_epi16(pairs, _mm256_set1_epi8(1));
        *four = must_cast(_mm256_add_epi16(must_cast(*four), addends));
        cell_count += 4;
    }
    cell_count
}

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn prefetch(bytes: &[u8]) {
    for line in bytes.chunks(64) {
        _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast());
    }
}
