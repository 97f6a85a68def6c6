//! Images encoded in sensor formats, and worst-case frames.

use fastrand::Rng;
use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};
use salient::image::Image;
use salient::input::Frame;
use salient::reference::frame::{Mosaic, get_luma_weights};
use salient_core::{Format, Range, Sensor};

/// The budgets' sensor.
pub const QVGA: Sensor = Sensor::new(Format::Rgb565Be, 320, 240);

/// `samples/NAME.jpg`.
pub fn load_sample(name: &str) -> RgbImage {
    image::open(crate::get_repo_path(&format!("samples/{name}.jpg"))).unwrap().into_rgb8()
}

/// An image as the CLI gives it to the core.
pub fn make_frame(image: RgbImage) -> Frame {
    Frame::Image(Image::new(image.into()).unwrap())
}

/// Encodes `scene` as a frame of `sensor`. Padding bytes are 0xa5.
pub fn capture(scene: &RgbImage, sensor: Sensor) -> Frame {
    let (width, height) = (u32::from(sensor.size.width), u32::from(sensor.size.height));
    let scene = imageops::resize(scene, width, height, FilterType::Triangle);
    let row_count = u32::from(sensor.padded_height.unwrap_or(sensor.size.height));
    let mut bytes = vec![0xa5; sensor.frame_bytes().unwrap() as usize];
    for (x, y, &Rgb(rgb)) in scene.enumerate_pixels() {
        if let Some(mosaic) = Mosaic::from_format(sensor.format) {
            let row = &mut bytes[(y * sensor.stride) as usize..];
            write_site(&sensor, mosaic, rgb, [x as usize, y as usize], row);
            continue;
        }
        let mut write_bytes = |row: u32, values: &[u8], offset: u32| {
            bytes[(row * sensor.stride + offset) as usize..][..values.len()]
                .copy_from_slice(values);
        };
        let ([r, g, b], [luma, u, v]) = (rgb, convert_to_yuv(rgb, &sensor));
        let quantize = |value: u8, max: u16| (u16::from(value) * max + 127) / 255;
        let rgb565 = quantize(r, 31) << 11 | quantize(g, 63) << 5 | quantize(b, 31);
        let (u_first, v_first) = if x % 2 == 0 { (u, v) } else { (v, u) };
        let pixel: &[u8] = match sensor.format {
            Format::Rgb565Be => &rgb565.to_be_bytes(),
            Format::Rgb565Le => &rgb565.to_le_bytes(),
            Format::Yuyv => &[luma, u_first],
            Format::Uyvy => &[u_first, luma],
            Format::Yvyu => &[luma, v_first],
            Format::Nv12 | Format::Nv21 => {
                write_bytes(
                    row_count + y / 2,
                    &[if sensor.format == Format::Nv12 { u_first } else { v_first }],
                    x,
                );
                &[luma]
            }
            Format::Rgb888 => &rgb,
            Format::Bgr888 => &[b, g, r],
            Format::Xrgb8888 => &[b, g, r, 0x5a],
            Format::Gray8 => &[luma],
            // A thermal sensor's codes span a small part of 16 bits.
            Format::Gray16 => &(29_000 + 4 * u16::from(luma)).to_le_bytes(),
            Format::Rgbx8888 => &[r, g, b, 0x5a],
            Format::I420 => {
                write_bytes(row_count, &[u], y / 2 * (sensor.stride / 2) + x / 2);
                write_bytes(row_count, &[v], (row_count / 2 + y / 2) * (sensor.stride / 2) + x / 2);
                &[luma]
            }
            format => unreachable!("no encoder for {format:?}"),
        };
        write_bytes(y, pixel, x * pixel.len() as u32);
    }
    Frame::Raw(sensor, bytes)
}

/// Equals `value.round() as u8`, which on x86-64 is a library call.
pub(crate) fn round_to_u8(value: f32) -> u8 {
    (f64::from(value) + 0.5) as u8
}

fn convert_to_yuv(rgb: [u8; 3], sensor: &Sensor) -> [u8; 3] {
    let [r, g, b] = rgb.map(|code| f32::from(code) / 255.0);
    let [k_red, k_blue] = get_luma_weights(sensor.matrix).map(|weight| weight as f32);
    let y = k_red * r + (1.0 - k_red - k_blue) * g + k_blue * b;
    let (black, luma, chroma) =
        if sensor.range == Range::Full { (0.0, 255.0, 255.0) } else { (16.0, 219.0, 224.0) };
    let encode_chroma = |value: f32, k: f32| 128.0 + chroma * (value - y) / (2.0 - 2.0 * k);
    [black + luma * y, encode_chroma(b, k_blue), encode_chroma(r, k_red)].map(round_to_u8)
}

/// Writes the Bayer site at `x` and `y` into its `row`.
fn write_site(
    sensor: &Sensor,
    Mosaic { red, bits, packed }: Mosaic,
    rgb: [u8; 3],
    [x, y]: [usize; 2],
    row: &mut [u8],
) {
    let channel = (x + red[0]) % 2 + (y + red[1]) % 2;
    let code = f32::from(rgb[channel]) / 255.0;
    let linear = if code > 0.04045 { ((code + 0.055) / 1.055).powf(2.4) } else { code / 12.92 };
    let (black, white) = (f32::from(sensor.black_level), ((1 << bits) - 1) as f32);
    let above_black = (white - black) * linear * 256.0 / f32::from(sensor.gains_q8[channel]);
    let (code, low_bits) = ((black + above_black).min(white).round() as u16, bits - 8);
    match (bits, packed) {
        (8, _) => row[x] = code as u8,
        (_, false) => row[2 * x..][..2].copy_from_slice(&code.to_le_bytes()),
        (_, true) => {
            let sites_per_group = 8 / low_bits;
            let (group, shift) = (
                &mut row[x / sites_per_group * (sites_per_group + 1)..],
                x % sites_per_group * low_bits,
            );
            let mask = ((1 << low_bits) - 1) << shift;
            group[x % sites_per_group] = (code >> low_bits) as u8;
            group[sites_per_group] = group[sites_per_group] & !mask | (code << shift) as u8 & mask;
        }
    }
}

/// Scales every value by `gain`, then adds Gaussian noise of `sigma`.
pub fn add_noise(image: &RgbImage, gain: f32, sigma: f32, rng: &mut Rng) -> RgbImage {
    let mut image = image.clone();
    for value in image.iter_mut() {
        let normal =
            (-2.0 * (1.0 - rng.f32()).ln()).sqrt() * (std::f32::consts::TAU * rng.f32()).cos();
        *value = round_to_u8(gain * f32::from(*value) + sigma * normal);
    }
    image
}

/// QVGA images that run each loop to its bound. All but one are constant in each 5×5 cell, so
/// that downsampling does not smooth them.
pub fn worst_case_frames() -> Vec<(&'static str, RgbImage)> {
    let render_cells = |cell: &dyn Fn(u32, u32, &mut Rng) -> [u8; 3]| {
        let rng = &mut Rng::with_seed(1);
        let grid = RgbImage::from_fn(64, 48, |x, y| Rgb(cell(x, y, rng)));
        imageops::resize(&grid, 320, 240, FilterType::Nearest)
    };
    let pick_color = |rng: &mut Rng| [rng.u8(..), rng.u8(..), rng.u8(..)];
    let pick_from_palette =
        |count: u64, rng: &mut Rng| pick_color(&mut Rng::with_seed(rng.u64(..count)));
    let get_tile_color = |x: u32, y: u32, length: u32| {
        pick_color(&mut Rng::with_seed((y / length * 64 + x / length).into()))
    };
    vec![
        (
            "pixel noise",
            add_noise(
                &RgbImage::from_pixel(320, 240, Rgb([128; 3])),
                1.0,
                60.0,
                &mut Rng::with_seed(1),
            ),
        ),
        ("thousands of colours", render_cells(&|_, _, rng| pick_color(rng))),
        ("300 colours everywhere", render_cells(&|_, _, rng| pick_from_palette(300, rng))),
        ("12 colours everywhere", render_cells(&|_, _, rng| pick_from_palette(12, rng))),
        ("fine checks", render_cells(&|x, y, _| [255 * ((x + y) % 2) as u8; 3])),
        ("fine stripes", render_cells(&|x, _, _| [255 * (x % 2) as u8; 3])),
        ("most regions", render_cells(&|x, y, _| get_tile_color(x, y, 5))),
        // Each tile's border has a unique colour, which makes it a region. All have one palette inside.
        (
            "shared colours in 48 regions",
            render_cells(&|x, y, rng| {
                if x % 8 == 0 || y % 8 == 0 {
                    get_tile_color(x, y, 8)
                } else {
                    pick_from_palette(3, rng).map(|value| value / 8)
                }
            }),
        ),
    ]
}

/// `samples/NAME.jpg` at 320×240.
pub fn load_qvga_sample(name: &str) -> RgbImage {
    imageops::resize(&load_sample(name), 320, 240, FilterType::Triangle)
}

/// A red ball on gravel, and its box.
pub fn make_ball_scene(x: u16, y: u16) -> (RgbImage, salient_core::Rect) {
    let mut scene = load_qvga_sample("gravel");
    for (column, row, pixel) in scene.enumerate_pixels_mut() {
        if column.abs_diff(x.into()).pow(2) + row.abs_diff(y.into()).pow(2) < 35 * 35 {
            *pixel = Rgb([210, 40, 30]);
        }
    }
    (scene, salient_core::Rect { x: x - 35, y: y - 35, width: 70, height: 70 })
}

/// The frame that the Rust and C examples stream.
pub fn load_example_frame() -> Frame {
    Frame::Raw(
        QVGA,
        std::fs::read(crate::get_repo_path("samples/coffee-320x240.rgb565be")).unwrap(),
    )
}
