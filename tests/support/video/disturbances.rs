//! Seventeen synthetic clips of what deployed cameras see, each with its expected arrivals.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use fastrand::Rng;
use image::imageops::{self, FilterType};
use image::{Rgb, Rgb32FImage, RgbImage};
use salient::input::Frame;
use salient_core::{Format, Sensor};

use super::{TrackerRun, count_arrivals};

const SENSOR: Sensor = Sensor::new(Format::Rgb888, 320, 240);

/// Draws the frame at an index onto a copy of the background. Values are 8-bit codes.
type Painter = fn(&mut Rgb32FImage, f32);

/// A clip, on any background.
pub struct Disturbance {
    /// What happens in it.
    pub name: &'static str,
    /// How many objects should arrive.
    pub expected_arrivals: RangeInclusive<usize>,
    frame_rate: u32,
    frame_count: u16,
    paint: Painter,
}

impl Disturbance {
    /// How many objects arrive on `background`, with sensor noise of σ 2.
    pub fn count_arrivals(&self, background: &RgbImage) -> usize {
        let background = map_pixels(&Rgb32FImage::new(320, 240), |x, y, _| {
            background[(x as u32, y as u32)].0.map(f32::from)
        });
        let rng = &mut Rng::with_seed(1);
        let noise = Vec::from_iter(
            (0..100_003).map(|_| (0..12).map(|_| 2.0 * rng.f32() - 1.0).sum::<f32>()),
        );
        let frames = (0..self.frame_count).map(|index| {
            let mut image = background.clone();
            (self.paint)(&mut image, index.into());
            let noisy = image.pixels().zip(&noise[rng.usize(..20_000)..]);
            Frame::Raw(
                SENSOR,
                noisy
                    .flat_map(|(pixel, noise)| pixel.0.map(|value| (value + noise) as u8))
                    .collect(),
            )
        });
        count_arrivals(&TrackerRun::default().with_interval(1000 / self.frame_rate).track(frames))
    }
}

/// All of the clips.
pub fn list_disturbances() -> Vec<Disturbance> {
    let create = |name, frame_rate, frame_count, expected_arrivals, paint: Painter| Disturbance {
        name,
        expected_arrivals,
        frame_rate,
        frame_count,
        paint,
    };
    vec![
        create("walker", 10, 130, 1..=1, |image, t| draw_person(image, 4.0 * t - 170.0, 125.0)),
        create("slow walker", 25, 800, 1..=1, |image, t| {
            draw_person(image, t / 15.0 - 23.0, 125.0)
        }),
        create("runner", 2, 32, 1..=1, |image, t| draw_person(image, 62.0 * (t - 20.0), 125.0)),
        create("walker and a black frame", 10, 130, 1..=1, |image, t| {
            draw_person(image, 3.0 * t - 80.0, 125.0);
            scale_light(image, |_, _| f32::from(t != 65.0));
        }),
        create("walker under flicker", 10, 130, 1..=1, |image, t| {
            draw_person(image, 4.0 * t - 170.0, 125.0);
            scale_light(image, |_, y| 1.0 + 0.15 * (TAU * (y - 3.0 * t) / 80.0).sin());
        }),
        create("walker after eight parked", 10, 190, 9..=9, |image, t| {
            for index in (0..8_u8).filter(|_| t >= 20.0) {
                let x = 12.0 + 76.0 * f32::from(index % 4) + 2.0 * (t - 20.0).min(8.0);
                fill_box(
                    image,
                    [x, 10.0 + 55.0 * f32::from(index / 4), 30.0, 30.0],
                    [205.0, 45.0, 35.0],
                );
            }
            draw_person(image, 3.0 * t - 260.0, 160.0);
        }),
        create("grey on grey", 10, 150, 1..=1, |image, t| {
            *image = map_pixels(image, |_, _, color| [147.0 + 0.1 * get_mean(color); 3]);
            fill_box(image, [2.5 * t - 75.0, 75.0, 40.0, 115.0], [130.0; 3]);
        }),
        create("distant boat", 10, 300, 1..=1, |image, t| {
            fill_box(image, [t / 2.0 - 30.0, 166.0, 10.0, 5.0], [230.0; 3])
        }),
        create("doorstep", 2, 66, 1..=1, draw_close_visitor),
        create("slow pan", 25, 60, 0..=0, |image, t| {
            warp(image, |_, _| [(t - 10.0).max(0.0), 0.0])
        }),
        create("clock", 10, 300, 0..=0, draw_clock),
        create("infrared switch", 10, 210, 0..=0, |image, t| match t {
            ..60.0 => {}
            ..135.0 => {
                convert_to_infrared(image);
                scale_light(image, |_, _| 1.0 - 0.5 * 0.7_f32.powf(t - 60.0));
            }
            _ => scale_light(image, |_, _| 1.0 + 0.5 * 0.7_f32.powf(t - 135.0)),
        }),
        create("headlights", 10, 130, 0..=0, |image, t| {
            scale_light(image, |x, y| {
                0.25 + 0.8
                    * (-((x - 8.0 * t + 450.0) / 50.0).powi(2) - ((y - 165.0) / 35.0).powi(2))
                        .max(-20.0)
                        .exp()
            });
        }),
        create("rain", 10, 300, 0..=0, |image, t| {
            convert_to_infrared(image);
            let rng = &mut Rng::with_seed(t as u64);
            for _ in (0..3).filter(|_| t >= 30.0) {
                let [x, y] = [320.0 * rng.f32(), 240.0 * rng.f32()];
                draw_thread(image, [x, y], [x + 6.0, y + 40.0], 0.55);
            }
        }),
        create("spider web", 10, 400, 0..=1, |image, t| {
            convert_to_infrared(image);
            let sway = 7.0 * (t / 2.3).sin() + 4.0 * (t / 5.1).sin();
            draw_thread(image, [0.0, 100.0], [52.0 + sway, 52.0 + sway], 0.65);
            draw_thread(image, [52.0 + sway, 52.0 + sway], [100.0, 0.0], 0.65);
        }),
        create("wind", 2, 80, 0..=1, |image, t| {
            let gusts = [0, 1].map(|axis| create_smooth_noise(2 * t as u64 + axis, 30));
            let get_strength = |x: f32, y: f32| 4.0 * ((140.0 - x.max(y)) / 20.0).clamp(0.0, 1.0);
            warp(image, |x, y| {
                [0, 1].map(|axis| get_strength(x, y) * gusts[axis][(x as u32, y as u32)][0])
            });
        }),
        create("cuts between two speakers", 24, 192, 0..=4, |image, t| {
            let (x, shirt) = if t % 96.0 < 48.0 {
                (25.0, [135.0, 40.0, 45.0])
            } else {
                (225.0, [65.0, 100.0, 145.0])
            };
            fill_box(image, [0.0, 0.0, 320.0, 240.0], [60.0, 50.0, 38.0]);
            fill_box(image, [x, 125.0, 70.0, 115.0], shirt);
            fill_box(image, [x + 14.0, 68.0, 42.0, 57.0], [205.0, 150.0, 115.0]);
        }),
    ]
}

/// A sky, a lawn, a road, a shed and a tree.
pub fn draw_yard() -> RgbImage {
    let mut image = Rgb32FImage::new(320, 240);
    fill_box(&mut image, [0.0, 0.0, 320.0, 65.0], [165.0, 190.0, 225.0]);
    fill_box(&mut image, [0.0, 65.0, 320.0, 175.0], [75.0, 115.0, 55.0]);
    fill_box(&mut image, [0.0, 145.0, 320.0, 55.0], [118.0, 116.0, 120.0]);
    fill_box(&mut image, [180.0, 35.0, 110.0, 90.0], [145.0, 105.0, 80.0]);
    fill_box(&mut image, [200.0, 55.0, 45.0, 30.0], [45.0, 55.0, 70.0]);
    let (fine, coarse) = (create_smooth_noise(1, 4), create_smooth_noise(2, 16));
    RgbImage::from_fn(320, 240, |x, y| {
        let is_tree = x.abs_diff(62).pow(2) + y.abs_diff(70).pow(2) < 46 * 46;
        let color = if is_tree { [40.0, 78.0, 42.0] } else { image[(x, y)].0 };
        Rgb(color
            .map(|value| (value * (1.0 + 0.07 * fine[(x, y)][0] + 0.06 * coarse[(x, y)][0])) as u8))
    })
}

/// Noise of about unit variance, interpolated from a lattice with `spacing` pixels.
fn create_smooth_noise(seed: u64, spacing: u32) -> Rgb32FImage {
    let rng = &mut Rng::with_seed(seed);
    let lattice = Rgb32FImage::from_fn(320 / spacing, 240 / spacing, |_, _| Rgb([rng.f32(); 3]));
    map_pixels(&imageops::resize(&lattice, 320, 240, FilterType::CatmullRom), |_, _, color| {
        color.map(|value| 4.2 * (value - 0.5))
    })
}

fn map_pixels(
    image: &Rgb32FImage,
    compute: impl Fn(f32, f32, [f32; 3]) -> [f32; 3],
) -> Rgb32FImage {
    Rgb32FImage::from_fn(320, 240, |x, y| Rgb(compute(x as f32, y as f32, image[(x, y)].0)))
}

fn get_mean(color: [f32; 3]) -> f32 {
    color.iter().sum::<f32>() / 3.0
}

fn scale_light(image: &mut Rgb32FImage, get_gain: impl Fn(f32, f32) -> f32) {
    *image = map_pixels(image, |x, y, color| {
        let gain = get_gain(x, y);
        color.map(|value| value * gain)
    });
}

/// Grey, with bright foliage and a lamp's falloff.
fn convert_to_infrared(image: &mut Rgb32FImage) {
    *image = map_pixels(image, |x, y, color| {
        let falloff = 1.0 - 1.4 * ((x / 320.0 - 0.5).powi(2) + (y / 240.0 - 0.5).powi(2));
        [(0.7 * get_mean(color) + (1.2 * (color[1] - color[2])).clamp(0.0, 50.0)) * falloff; 3]
    });
}

fn warp(image: &mut Rgb32FImage, get_offset: impl Fn(f32, f32) -> [f32; 2]) {
    *image = map_pixels(image, |x, y, _| {
        let [dx, dy] = get_offset(x, y);
        let reflect = |position: f32, last: f32| last - (last - position.abs()).abs();
        imageops::interpolate_bilinear(image, reflect(x + dx, 319.0), reflect(y + dy, 239.0))
            .unwrap()
            .0
    });
}

fn fill_box(image: &mut Rgb32FImage, [x, y, width, height]: [f32; 4], color: [f32; 3]) {
    for row in y as u32..((y + height) as u32).min(240) {
        for column in x as u32..((x + width) as u32).min(320) {
            image[(column, row)] = Rgb(color);
        }
    }
}

fn draw_person(image: &mut Rgb32FImage, x: f32, y: f32) {
    fill_box(image, [x + 5.0, y, 11.0, 13.0], [200.0, 150.0, 120.0]);
    fill_box(image, [x, y + 13.0, 21.0, 27.0], [35.0, 40.0, 125.0]);
    fill_box(image, [x + 3.0, y + 40.0, 15.0, 22.0], [25.0; 3]);
}

/// A translucent white line, as of a raindrop or a web in the camera's own light.
fn draw_thread(image: &mut Rgb32FImage, [x0, y0]: [f32; 2], [x1, y1]: [f32; 2], opacity: f32) {
    let [dx, dy] = [x1 - x0, y1 - y0];
    *image = map_pixels(image, |x, y, color| {
        let along = (((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
        let distance = ((x - x0 - along * dx).powi(2) + (y - y0 - along * dy).powi(2)).sqrt();
        color.map(|value| value + (255.0 - value) * opacity * (1.0 - distance / 3.5).max(0.0))
    });
}

/// Someone who steps up to the camera, covers most of the frame and shifts about for 8 seconds.
fn draw_close_visitor(image: &mut Rgb32FImage, t: f32) {
    let (left, cloth) = (
        (200.0 * (t - 39.0) - 260.0).min(30.0) + (6.0 * t.sin()).round(),
        create_smooth_noise(3, 12),
    );
    *image = map_pixels(image, |x, y, color| {
        let half_width = if y < 65.0 { 60.0 } else { 125.0 };
        let is_covered = t < 56.0 && (x - left - 125.0).abs() < half_width;
        if is_covered {
            [60.0, 70.0, 130.0]
                .map(|value| value * (1.0 + 0.15 * cloth[((x - left) as u32, y as u32)][0]))
        } else {
            color
        }
    });
}

/// Sixteen white digits with black outlines, which count the seconds.
fn draw_clock(image: &mut Rgb32FImage, t: f32) {
    const SEGMENTS: [[f32; 4]; 7] = [
        [0., 0., 7., 2.],
        [5., 0., 2., 7.],
        [5., 6., 2., 7.],
        [0., 11., 7., 2.],
        [0., 6., 2., 7.],
        [0., 0., 2., 7.],
        [0., 5.5, 7., 2.],
    ];
    const DIGITS: [u8; 10] = [0x3f, 0x06, 0x5b, 0x4f, 0x66, 0x6d, 0x7d, 0x07, 0x7f, 0x6f];
    let text = (2_027_010_909_581_285 + (t / 10.0) as u64).to_string();
    for (outline, color) in [(1.0, [0.0; 3]), (0.0, [255.0; 3])] {
        for (digit, position) in text.bytes().zip(0_u8..) {
            let is_lit = |&(_, segment): &([f32; 4], u8)| {
                DIGITS[usize::from(digit - b'0')] >> segment & 1 != 0
            };
            for ([x, y, width, height], _) in SEGMENTS.into_iter().zip(0..).filter(is_lit) {
                let corner = [7.0 + 9.0 * f32::from(position) + x - outline, 221.0 + y - outline];
                fill_box(
                    image,
                    [corner[0], corner[1], width + 2.0 * outline, height + 2.0 * outline],
                    color,
                );
            }
        }
    }
}
