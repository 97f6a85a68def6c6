//! `Resampler` on raw frames. JPEG and image quality need an encoder and a reference resizer, so the
//! workspace's `tests/resample.rs` has them.

use fastrand::Rng;
use proptest::prelude::*;
use salient_core::{Error, Format, ImageFormat, ImageLayout, Rect, Resampler, Rotation, Sensor};

use crate::{RandomizedBuffer, generate_frame, seeded, sensors};

fn resample(sensor: &Sensor, region: Rect, layout: ImageLayout, frame: &[u8]) -> Vec<u8> {
    let mut scratch = vec![0; Resampler::scratch_bytes(sensor, layout)];
    let mut pixels = vec![0; layout.bytes()];
    let resampler = Resampler::new(sensor, region, layout, &mut scratch, &mut pixels).unwrap();
    resampler.whole(frame).unwrap().to_vec()
}

fn choose_region(sensor: &Sensor, rng: &mut Rng) -> Rect {
    let (x, y) = (rng.u16(..sensor.size.width), rng.u16(..sensor.size.height));
    let (width, height) = (rng.u16(1..=sensor.size.width - x), rng.u16(1..=sensor.size.height - y));
    Rect { x, y, width, height }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn chunks_and_uninitialized_buffers_do_not_change_the_image(sensor in sensors(), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (frame, region) = (generate_frame(&sensor, rng), choose_region(&sensor, rng));
        let format = *rng.choice(ImageFormat::ALL).unwrap();
        let layout = ImageLayout::new(format, rng.u16(1..60), rng.u16(1..60));
        let mut scratch = RandomizedBuffer::new(Resampler::scratch_bytes(&sensor, layout), rng);
        let mut pixels = RandomizedBuffer::new(layout.bytes(), rng);
        let mut resampler =
            Resampler::new(&sensor, region, layout, scratch.bytes(), pixels.bytes()).unwrap();
        let (mut rest, max_length) = (&frame[..], rng.usize(1..700));
        while !rest.is_empty() {
            let chunk = rest.split_off(..rng.usize(..=max_length).min(rest.len())).unwrap();
            resampler.push(chunk).unwrap();
        }
        prop_assert_eq!(resampler.finish().unwrap(), resample(&sensor, region, layout, &frame));
    }
}

#[test]
fn a_96_pixel_region_of_yuyv_keeps_every_pixel() {
    let sensor = Sensor::new(Format::Yuyv, 320, 240);
    let get_luma = |x: usize, y: usize| (x * 37 + y * 101) as u8;
    let frame = Vec::from_iter((0..320 * 240).flat_map(|i| [get_luma(i % 320, i / 320), 128]));
    let region = Rect { x: 101, y: 7, width: 96, height: 96 };
    let image = resample(&sensor, region, ImageLayout::new(ImageFormat::Gray8, 96, 96), &frame);
    assert!(image.into_iter().eq((0..96 * 96).map(|i| get_luma(101 + i % 96, 7 + i / 96))));
}

#[test]
fn the_image_is_set_upright() {
    for (rotation, width, height, expected) in [
        (Rotation::None, 3, 2, [1, 2, 3, 4, 5, 6]),
        (Rotation::Quarter, 2, 3, [4, 1, 5, 2, 6, 3]),
        (Rotation::Half, 3, 2, [6, 5, 4, 3, 2, 1]),
        (Rotation::ThreeQuarters, 2, 3, [3, 6, 2, 5, 1, 4]),
    ] {
        let sensor = Sensor { rotation, ..Sensor::new(Format::Gray8, 3, 2) };
        let layout = ImageLayout::new(ImageFormat::Gray8, width, height);
        let image = resample(&sensor, Rect::whole(sensor.size), layout, &[1, 2, 3, 4, 5, 6]);
        assert_eq!(image, expected, "{rotation:?}");
    }
}

#[test]
fn each_image_format_has_its_documented_bytes() {
    let sensor = Sensor::new(Format::Rgb888, 1, 1);
    let cases: [(_, &[u8]); 6] = [
        (ImageFormat::Rgb888, &[255, 130, 8]),
        (ImageFormat::Rgb565Be, &[0b1111_1100, 0b0000_0001]),
        (ImageFormat::Rgb565Le, &[0b0000_0001, 0b1111_1100]),
        (ImageFormat::Gray8, &[154]),
        (ImageFormat::Rgb888Signed, &[127, 2, -120_i8 as u8]),
        (ImageFormat::Gray8Signed, &[26]),
    ];
    for (format, pixel) in cases {
        let layout = ImageLayout::new(format, 3, 2);
        let image = resample(&sensor, Rect::whole(sensor.size), layout, &[255, 130, 8]);
        assert_eq!(image, pixel.repeat(6), "{format:?}");
    }
}

#[test]
fn a_gray16_region_is_normalized_to_its_own_range() {
    let sensor = Sensor::new(Format::Gray16, 2, 256);
    let layout = ImageLayout::new(ImageFormat::Gray8, 1, 256);
    for (offset, slope) in [(29_000, 1), (29_000, 7), (0, 257), (65_535, -100)] {
        let codes = (0..256).flat_map(|y: i32| [(offset + slope * y) as u16, 12_345]);
        let frame = Vec::from_iter(codes.flat_map(u16::to_le_bytes));
        let image = resample(&sensor, Rect { x: 0, y: 0, width: 1, height: 256 }, layout, &frame);
        let is_near = |(y, level): (u8, &u8)| level.abs_diff(if slope > 0 { y } else { !y }) <= 2;
        assert!((0..=255).zip(&image).all(is_near), "slope {slope}: {image:?}");
    }
}

#[test]
fn the_maximum_dimensions_work() {
    let sensor = Sensor::new(Format::Gray8, 65_535, 1);
    let frame = Vec::from_iter((0..65_535).map(|x| (x >> 8) as u8));
    for (x, width, expected) in [(0, 65_535, [0, 255]), (65_279, 2, [254, 255])] {
        let layout = ImageLayout::new(ImageFormat::Gray8, ImageLayout::MAX_DIMENSION, 1);
        let image = resample(&sensor, Rect { x, y: 0, width, height: 1 }, layout, &frame);
        assert!(image.is_sorted() && [image[0], image[8191]] == expected);
    }
}

#[test]
fn invalid_arguments_and_frames_are_rejected() {
    const SENSOR: Sensor = Sensor::new(Format::Gray8, 8, 8);
    const LAYOUT: ImageLayout = ImageLayout::new(ImageFormat::Rgb888, 4, 4);
    const SCRATCH_BYTES: usize = Resampler::scratch_bytes(&SENSOR, LAYOUT);
    let get_error = |region, layout, [scratch_bytes, pixel_bytes, frame_bytes]: [usize; 3]| {
        let (mut scratch, mut pixels) = (vec![0; scratch_bytes], vec![0; pixel_bytes]);
        let resampler = Resampler::new(&SENSOR, region, layout, &mut scratch, &mut pixels);
        resampler.and_then(|resampler| resampler.whole(&vec![0; frame_bytes])).unwrap_err()
    };
    let (whole, lengths) = (Rect::whole(SENSOR.size), [SCRATCH_BYTES, 48, 64]);
    for region in [Rect { x: 1, ..whole }, Rect { y: 65_535, ..whole }, Rect::default()] {
        assert!(matches!(get_error(region, LAYOUT, lengths), Error::Setting { .. }));
    }
    for width in [0, ImageLayout::MAX_DIMENSION + 1] {
        let layout = ImageLayout::new(ImageFormat::Gray8, width, 1);
        assert!(matches!(get_error(whole, layout, lengths), Error::Setting { .. }));
    }
    for (lengths, expected) in [
        ([SCRATCH_BYTES - 1, 48, 64], Error::BufferTooSmall { needed: SCRATCH_BYTES }),
        ([SCRATCH_BYTES, 47, 64], Error::BufferTooSmall { needed: 48 }),
        ([SCRATCH_BYTES, 48, 63], Error::FrameLength { expected: 64, actual: 63 }),
        ([SCRATCH_BYTES, 48, 65], Error::FrameLength { expected: 64, actual: 65 }),
    ] {
        assert_eq!(get_error(whole, LAYOUT, lengths), expected);
    }
}
