//! Converts a complete row of sums to sRGB cells.

use super::accumulate::{MAX_SUMMED_BITS, Sums};
use super::agc::pack_code;
use super::bayer::BayerIsp;
use super::plane::Plane;
use crate::frame::format::Format;
use crate::frame::sensor::Sensor;
use crate::frame::yuv::{NEUTRAL_CHROMA, YuvToRgb};
use crate::kernel;
use crate::math::div_round;

/// Fills `cells` from `sums` of `row_count` rows of `plane`, and clears `sums` for the next row.
///
/// Two cases leave an intermediate value in a cell's first two bytes: the luma and U of a planar
/// format until its last plane arrives, and the mean code of [`Format::Gray16`].
pub(crate) fn convert_row(
    sensor: &Sensor,
    plane: &Plane,
    row_count: u32,
    sums: &mut [Sums],
    cells: &mut [[u8; 3]],
) {
    use Format::*;
    let (row, format) = (Row { sums, cells }, sensor.format);
    let sample_weight_q16 = div_round(1 << 16, 2 * row_count);
    let mean_q4 = |sum: u32| (sum * sample_weight_q16 + (1 << 11)) >> 12;
    // In a register, the rounding term becomes part of a multiply-add. As a constant it does not.
    let half_q16 = core::hint::black_box(1 << 15);
    let scale = |sum: u32, gain_q16: u32| ((sum * gain_q16 + half_q16) >> 16) as u8;
    let mean = |sum: u32| scale(sum, sample_weight_q16);
    // Formats that differ by a swap of two lanes share a match arm.
    let rotation_if = |is_swapped: bool| if is_swapped { 16 } else { 0 };
    match (format, plane.index) {
        (Rgb565Be | Rgb565Le, _) => {
            let [gain_5_bits, gain_6_bits] = each!([31, 63], |max| 255 * sample_weight_q16 / max);
            row.convert(|[fields, _], _| {
                let (red, green, blue) = ((fields >> 11) & 0x3ff, fields >> 21, fields & 0x7ff);
                [scale(red, gain_5_bits), scale(green, gain_6_bits), scale(blue, gain_5_bits)]
            });
        }
        (Rgb888 | Rgbx8888 | Bgr888 | Xrgb8888, _) => {
            let rotation = rotation_if(matches!(format, Bgr888 | Xrgb8888));
            row.convert(|[even, odd], _| {
                let (red, blue) = split_lanes(even.rotate_left(rotation));
                [mean(red), mean(split_lanes(odd).0), mean(blue)]
            });
        }
        (Gray16, _) => row.convert(|[sum, _], _| pack_code(div_round(sum, 2 * row_count) as u16)),
        (Nv12 | Nv21 | I420, 0) | (I420, 1) => {
            row.convert(|[sum, _], [luma, ..]| {
                [if plane.index == 0 { mean(sum) } else { luma }, mean(sum), 0]
            });
        }
        (Yuyv | Uyvy | Yvyu | Gray8 | Nv12 | Nv21 | I420, _) => {
            let matrix = YuvToRgb::new(sensor.matrix, sensor.range);
            let rotation = rotation_if(matches!(format, Yvyu | Nv21));
            let chroma_q4 = |sums: u32| {
                let (u, v) = split_lanes(sums.rotate_left(rotation));
                [mean_q4(u), mean_q4(v)]
            };
            let luma_q4 = |sums: u32| mean_q4(split_lanes(sums).0 + split_lanes(sums).1) / 2;
            row.convert(|[even, odd], [y, u, _]| {
                let (y_q4, [u_q4, v_q4]) = match format {
                    Gray8 => (mean_q4(even), [u32::from(NEUTRAL_CHROMA) << 4; 2]),
                    I420 => (u32::from(y) << 4, [u32::from(u) << 4, mean_q4(even)]),
                    Nv12 | Nv21 => (u32::from(y) << 4, chroma_q4(even)),
                    Uyvy => (luma_q4(odd), chroma_q4(even)),
                    _ => (luma_q4(even), chroma_q4(odd)),
                };
                matrix.convert::<4>([y_q4, u_q4, v_q4])
            });
        }
        _ => {
            let Some((red_column, red_row)) = format.red_site() else { return };
            let (rotation, bit_depth) =
                (rotation_if(red_column == 1), plane.macropixel.bit_depth());
            let (isp, bits) = (BayerIsp::new(sensor, bit_depth), bit_depth.min(MAX_SUMMED_BITS));
            let mean_14_bits = |sum: u32| (sum * sample_weight_q16 + (2 << bits)) >> (2 + bits);
            row.convert(|[even, odd], _| {
                let (red_sums, blue_sums) = if red_row == 0 { (even, odd) } else { (odd, even) };
                let (red, first_green) = split_lanes(red_sums.rotate_left(rotation));
                let (second_green, blue) = split_lanes(blue_sums.rotate_left(rotation));
                isp.convert([2 * red, first_green + second_green, 2 * blue].map(mean_14_bits))
            });
        }
    }
}

struct Row<'a> {
    sums: &'a mut [Sums],
    cells: &'a mut [[u8; 3]],
}

impl Row<'_> {
    fn convert(self, convert_cell: impl Fn(Sums, [u8; 3]) -> [u8; 3]) {
        kernel::zip_apply(self.sums, self.cells, |sums, cell| {
            // Three byte stores: the compiler would otherwise pack the bytes into a word first.
            [cell[0], cell[1], cell[2]] = convert_cell(core::mem::take(sums), *cell);
        });
    }
}

fn split_lanes(word: u32) -> (u32, u32) {
    (word & 0xffff, word >> 16)
}
