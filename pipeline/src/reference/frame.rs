//! From a sensor's bytes to sRGB.

use image::{Rgb, RgbImage};
use salient_core::{Format, Matrix, Range, Sensor};

use super::{Color, Plane, mean};

/// The N-rooks pattern: the vertical stratum of a cell's left half that each sampled row reads.
fn select_strata(row_count: usize) -> &'static [usize] {
    match row_count {
        8 => &[0, 5, 2, 7, 4, 1, 6, 3],
        4 => &[1, 3, 0, 2],
        _ => &[0, 1, 2][..row_count],
    }
}

/// The number of rows that are sampled in a cell of `height` rows.
fn count_sampled_rows(height: usize) -> usize {
    if height >= 8 { 8 } else { height.min(4) }
}

/// Each cell is the mean of two samples from each of up to eight rows, the one the mirror image
/// of the other. `bytes` is one whole frame.
pub fn compute_grid(sensor: &Sensor, bytes: &[u8]) -> Plane<Color> {
    if sensor.format == Format::Jpeg {
        return super::jpeg::decode_grid(sensor, bytes);
    }
    let mut cells = average_cells(sensor, bytes);
    if sensor.format == Format::Gray16 {
        let to_level = fit_code_window(&cells);
        cells.cells.iter_mut().for_each(|cell| *cell = cell.map(&to_level));
    }
    cells
}

/// The grid, whose cells are still 16-bit codes if the format is `Gray16`.
fn average_cells(sensor: &Sensor, bytes: &[u8]) -> Plane<Color> {
    let (frame, size, window) = (Reader { sensor, bytes }, sensor.grid_size(), sensor.scored());
    Plane::from_fn(size, |x, y| {
        frame.average_color(|[step_x, step_y], count_rows| {
            let (left, width) =
                locate_span(x, size.width, window.x / step_x, window.width / step_x);
            let (top, height) =
                locate_span(y, size.height, window.y / step_y, window.height / step_y);
            let row_count = count_rows(height);
            let locate_center =
                |index: usize, count: usize, length: usize| (2 * index + 1) * length / (2 * count);
            let locate_taps = |(row, &stratum): (usize, &usize)| {
                let x = locate_center(stratum, 2 * row_count, width);
                let y = top + locate_center(row, row_count, height);
                [(left + x, y), (left + width - 1 - x, y)]
            };
            select_strata(row_count).iter().enumerate().flat_map(locate_taps).collect::<Vec<_>>()
        })
    })
}

/// The mapping from 16-bit codes to 8-bit levels that an intake fits to its first `grid`.
fn fit_code_window(grid: &Plane<Color>) -> impl Fn(f64) -> f64 + use<> {
    let codes = Vec::from_iter(grid.cells.iter().map(|cell| cell[0]));
    let select = |mut values: Vec<f64>, rank: usize| {
        values.sort_by(f64::total_cmp);
        rank.checked_sub(1).map_or(0.0, |index| values[index])
    };
    let (count, outlier_count) = (codes.len(), codes.len() / 512);
    let [min, max] =
        [1 + outlier_count, count - outlier_count].map(|rank| select(codes.clone(), rank));
    let noise = select(codes.array_windows().map(|[a, b]| (a - b).abs()).collect(), count / 2);
    let span = (1.5 * (max - min)).floor().max((64.0 * noise).clamp(64.0, 131_072.0));
    move |code| 255.0 * (0.5 + (code - (min + max) / 2.0) / span).clamp(0.0, 1.0)
}

/// Every pixel. Those that share their chroma or their Bayer block share its colour.
pub fn decode_image(sensor: &Sensor, bytes: &[u8]) -> RgbImage {
    let frame = Reader { sensor, bytes };
    let to_level =
        (sensor.format == Format::Gray16).then(|| fit_code_window(&average_cells(sensor, bytes)));
    RgbImage::from_fn(sensor.size.width.into(), sensor.size.height.into(), |x, y| {
        let (x, y) = (x as usize, y as usize);
        let color = match frame.get_packed_yuv_order() {
            Some(order) => {
                let codes = order.map(|offset| frame.read_byte(x / 2 * 4 + offset, y));
                frame.convert_yuv([codes[x % 2], codes[2], codes[3]])
            }
            None => frame.average_color(|[step_x, step_y], _| {
                [(x / usize::from(step_x), y / usize::from(step_y))]
            }),
        };
        let color = to_level.as_ref().map_or(color, |to_level| color.map(to_level));
        Rgb(color.map(|value| value.round() as u8))
    })
}

/// The start and the length of the whole macropixels at a cell's centre, along an axis that has
/// `length` macropixels from `start` on.
fn locate_span(cell: isize, cell_count: u16, start: u16, length: u16) -> (usize, usize) {
    let (cell, cell_count, length) = (cell as usize, usize::from(cell_count), usize::from(length));
    let span = length / cell_count;
    // (cell + ½) · length / cell_count − span / 2, rounded half down.
    let offset = ((2 * cell + 1) * length - span * cell_count + cell_count - 1) / (2 * cell_count);
    (usize::from(start) + offset, span)
}

/// The weights of red and of blue in luma, K_R and K_B.
pub fn get_luma_weights(matrix: Matrix) -> [f64; 2] {
    match matrix {
        Matrix::Bt601 => [0.299, 0.114],
        Matrix::Bt709 => [0.2126, 0.0722],
    }
}

/// The layout of a Bayer format.
#[derive(Clone, Copy, Debug)]
pub struct Mosaic {
    /// The column and the row of red in the 2×2 sites.
    pub red: [usize; 2],
    /// The depth of a code.
    pub bits: usize,
    /// Whether it is in MIPI's packing.
    pub packed: bool,
}

impl Mosaic {
    /// `None` unless `format` is a Bayer format.
    pub fn from_format(format: Format) -> Option<Self> {
        use Format::*;
        let by_red_site = [
            [Rggb8, Rggb10, Rggb12, Rggb16, Rggb10p, Rggb12p],
            [Grbg8, Grbg10, Grbg12, Grbg16, Grbg10p, Grbg12p],
            [Gbrg8, Gbrg10, Gbrg12, Gbrg16, Gbrg10p, Gbrg12p],
            [Bggr8, Bggr10, Bggr12, Bggr16, Bggr10p, Bggr12p],
        ];
        let position = by_red_site.as_flattened().iter().position(|&other| other == format)?;
        let (site, depth) = (position / 6, position % 6);
        Some(Self {
            red: [site % 2, site / 2],
            bits: [8, 10, 12, 16, 10, 12][depth],
            packed: depth > 3,
        })
    }
}

/// A `code` of `bit_depth` bits, with all but its highest 12 cleared.
fn truncate_to_12_bits(code: usize, bit_depth: usize) -> f64 {
    (code - code % (1 << bit_depth.saturating_sub(12))) as f64
}

struct Reader<'a> {
    sensor: &'a Sensor,
    bytes: &'a [u8],
}

impl Reader<'_> {
    /// The mean colour of the macropixels whose positions `select_taps` returns. Its arguments are a
    /// macropixel's size in pixels, and a function from a cell's height to its sampled row count.
    fn average_color<A: AsRef<[(usize, usize)]>>(
        &self,
        select_taps: impl Fn([u16; 2], fn(usize) -> usize) -> A,
    ) -> Color {
        let average = |macropixel_size, count_rows, read: &dyn Fn(usize, usize) -> Color| {
            mean(select_taps(macropixel_size, count_rows).as_ref().iter().map(|&(x, y)| read(x, y)))
        };
        let average_pixels = |len: usize, order: [usize; 3]| {
            average([1, 1], count_sampled_rows, &|x, y| {
                order.map(|offset| self.read_byte(len * x + offset, y))
            })
        };
        let average_rgb565 = |high_offset: usize| {
            average([1, 1], count_sampled_rows, &|x, y| {
                let word = (256.0 * self.read_byte(2 * x + high_offset, y)
                    + self.read_byte(2 * x + 1 - high_offset, y)) as u16;
                [(word >> 11, 31.0), (word >> 5 & 63, 63.0), (word & 31, 31.0)]
                    .map(|(field, max)| 255.0 * f64::from(field) / max)
            })
        };
        let (stride, height) = (self.sensor.stride as usize, self.sensor.size.height);
        let padded_height = usize::from(self.sensor.padded_height.unwrap_or(height));
        // Given where U and V begin after the first plane, and the steps in x and y.
        let average_planar = |starts: [usize; 2], [step_x, step_y]: [usize; 2]| {
            let [u, v, _] = average([2, 2], |height| height.min(4), &|x, y| {
                let [u, v] = starts
                    .map(|start| self.read_byte(start + step_x * x + step_y * y, padded_height));
                [u, v, 0.0]
            });
            self.convert_yuv([average_pixels(1, [0; 3])[0], u, v])
        };
        if let Some(order) = self.get_packed_yuv_order() {
            return self.convert_yuv(average([2, 1], count_sampled_rows, &|x, y| {
                let [y0, y1, u, v] = order.map(|offset| self.read_byte(4 * x + offset, y));
                [(y0 + y1) / 2.0, u, v]
            }));
        }
        match self.sensor.format {
            Format::Rgb565Be => average_rgb565(0),
            Format::Rgb565Le => average_rgb565(1),
            Format::Nv12 => average_planar([0, 1], [2, stride]),
            Format::Nv21 => average_planar([1, 0], [2, stride]),
            Format::I420 => average_planar([0, padded_height / 2 * (stride / 2)], [1, stride / 2]),
            Format::Rgbx8888 => average_pixels(4, [0, 1, 2]),
            Format::Rgb888 => average_pixels(3, [0, 1, 2]),
            Format::Bgr888 => average_pixels(3, [2, 1, 0]),
            Format::Xrgb8888 => average_pixels(4, [2, 1, 0]),
            Format::Gray8 => self.convert_yuv([average_pixels(1, [0; 3])[0], 128.0, 128.0]),
            Format::Gray16 => {
                let read =
                    |x, y| [self.read_byte(2 * x, y) + 256.0 * self.read_byte(2 * x + 1, y); 3];
                average([1, 1], count_sampled_rows, &read).map(f64::round)
            }
            format => {
                let mosaic = Mosaic::from_format(format).expect("the other formats are Bayer");
                let [red_x, red_y] = mosaic.red;
                let count_row_pairs: fn(usize) -> usize = if mosaic.packed {
                    |pairs| pairs.min(2)
                } else {
                    |pairs| if pairs >= 4 { 4 } else { pairs.min(2) }
                };
                let raw = average([2, 2], count_row_pairs, &|x, y| {
                    let site = |dx: usize, dy: usize| {
                        self.read_site(mosaic, 2 * x + (red_x ^ dx), 2 * y + (red_y ^ dy))
                    };
                    [site(0, 0), (site(1, 0) + site(0, 1)) / 2.0, site(1, 1)]
                });
                self.apply_isp(raw, truncate_to_12_bits((1 << mosaic.bits) - 1, mosaic.bits))
            }
        }
    }

    /// The byte offsets of Y₀, Y₁, U and V in a macropixel.
    fn get_packed_yuv_order(&self) -> Option<[usize; 4]> {
        match self.sensor.format {
            Format::Yuyv => Some([0, 2, 1, 3]),
            Format::Uyvy => Some([1, 3, 0, 2]),
            Format::Yvyu => Some([0, 2, 3, 1]),
            _ => None,
        }
    }

    /// The code of a Bayer site.
    fn read_site(&self, Mosaic { bits, packed, .. }: Mosaic, x: usize, y: usize) -> f64 {
        let (byte, low_bits) = (|offset| self.read_byte(offset, y) as usize, bits - 8);
        let code = match (bits, packed) {
            (8, _) => byte(x),
            (_, false) => (byte(2 * x) + 256 * byte(2 * x + 1)) % (1 << bits),
            (_, true) => {
                let site_count = 8 / low_bits;
                let (group, position) = (x / site_count * (site_count + 1), x % site_count);
                (byte(group + position) << low_bits)
                    + (byte(group + site_count) >> (low_bits * position)) % (1 << low_bits)
            }
        };
        truncate_to_12_bits(code, bits)
    }

    fn read_byte(&self, offset: usize, row: usize) -> f64 {
        self.bytes[row * self.sensor.stride as usize + offset].into()
    }

    /// Inverts Y = K_R·R + (1 − K_R − K_B)·G + K_B·B.
    fn convert_yuv(&self, [y, u, v]: Color) -> Color {
        let (y, chroma) = match self.sensor.range {
            Range::Full => (y, 1.0),
            Range::Limited => ((y - 16.0) * 255.0 / 219.0, 255.0 / 224.0),
        };
        let [k_red, k_blue] = get_luma_weights(self.sensor.matrix);
        let red = y + 2.0 * (1.0 - k_red) * chroma * (v - 128.0);
        let blue = y + 2.0 * (1.0 - k_blue) * chroma * (u - 128.0);
        [red, (y - k_red * red - k_blue * blue) / (1.0 - k_red - k_blue), blue]
            .map(|value| value.clamp(0.0, 255.0))
    }

    /// Black level, white balance and the sRGB curve.
    fn apply_isp(&self, raw: Color, white: f64) -> Color {
        let black = f64::from(self.sensor.black_level);
        std::array::from_fn(|i| {
            let gain = f64::from(self.sensor.gains_q8[i]) / 256.0;
            let linear = (gain * (raw[i] - black) / (white - black)).clamp(0.0, 1.0);
            255.0
                * if linear <= 0.003_130_8 {
                    12.92 * linear
                } else {
                    1.055 * linear.powf(1.0 / 2.4) - 0.055
                }
        })
    }
}
