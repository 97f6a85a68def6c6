//! `Resampler` against a full decode and `image`'s resize, and in QEMU.

use fastrand::Rng;
use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};
use jpeg_encoder::SamplingFactor::{F_1_1, F_1_2, F_2_1, F_2_2};
use salient::emulator::Board;
use salient::input::Frame;
use salient::pipeline::with_image;
use salient_core::{
    Error, Format, ImageFormat, ImageLayout, JpegError, Rect, Resampler, Rotation, Sensor,
};
use salient_tests::firmware::build_harness;
use salient_tests::frames::{capture, load_sample};
use salient_tests::{get_repo_path, jpeg};

const TENSOR: ImageLayout = ImageLayout::new(ImageFormat::Rgb888, 96, 96);
const BOX_LENGTHS: [u16; 6] = [48, 90, 96, 130, 250, 400];

fn resample(
    frame: &Frame,
    region: Rect,
    layout: ImageLayout,
    chunk_bytes: usize,
) -> Result<Vec<u8>, Error> {
    let sensor = frame.sensor();
    let mut scratch = vec![0xa5; Resampler::scratch_bytes(&sensor, layout)];
    let mut pixels = vec![0xa5; layout.bytes()];
    let mut resampler = Resampler::new(&sensor, region, layout, &mut scratch, &mut pixels)?;
    frame.bytes().chunks(chunk_bytes).try_for_each(|chunk| resampler.push(chunk))?;
    Ok(resampler.finish()?.to_vec())
}

fn capture_vga(scene: &RgbImage, format: Format) -> Frame {
    match format {
        Format::Jpeg => jpeg::capture(scene, (640, 480)),
        _ => capture(scene, Sensor::new(format, 640, 480)),
    }
}

/// A square near the centre of a VGA frame, aligned to no block.
fn make_box(length: u16) -> Rect {
    Rect { x: ((640 - length) / 2) | 1, y: ((480 - length) / 2) | 3, width: length, height: length }
}

fn decode_frame(frame: &Frame) -> RgbImage {
    with_image(frame, |image| Ok(image.to_rgb())).unwrap()
}

/// The PSNR in dB of `pixels` against a bilinear resize of `region` of `decoded` to `layout`.
fn measure_psnr(pixels: &[u8], decoded: &RgbImage, region: Rect, layout: ImageLayout) -> f64 {
    let [x, y, width, height] = [region.x, region.y, region.width, region.height].map(u32::from);
    let cropped = imageops::crop_imm(decoded, x, y, width, height).to_image();
    let [width, height] = [layout.size.width, layout.size.height].map(u32::from);
    let expected = imageops::resize(&cropped, width, height, FilterType::Triangle);
    let squares = pixels.iter().zip(&*expected).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2));
    10.0 * (255.0 * 255.0 * pixels.len() as f64 / squares.sum::<f64>().max(1.0)).log10()
}

#[test]
fn a_vga_box_is_near_a_full_decode_and_resize_in_every_format() {
    let scene = load_sample("coffee");
    // `Gray16` is normalized to the region's range, which the core's tests cover.
    let formats = Format::ALL.iter().filter(|&&format| format != Format::Gray16);
    for &format in formats.chain([&Format::Jpeg]) {
        let frame = capture_vga(&scene, format);
        let decoded = decode_frame(&frame);
        let psnrs = BOX_LENGTHS.map(make_box).map(|region| {
            measure_psnr(&resample(&frame, region, TENSOR, 1000).unwrap(), &decoded, region, TENSOR)
        });
        println!("{format:?}: {psnrs:.1?}");
        // Bayer is read at half resolution.
        let is_bayer = salient::reference::frame::Mosaic::from_format(format).is_some();
        let floor = if is_bayer { 30.0 } else { 35.0 };
        assert!(psnrs.iter().all(|&psnr| psnr >= floor), "{format:?}: {psnrs:.1?}");
    }
}

/// A gradient has only low frequencies, so a pixel that is misplaced or never written shows.
#[test]
fn any_jpeg_region_size_and_sampling_puts_every_pixel_at_its_position() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..60 {
        let (width, height) = (rng.u16(1..200), rng.u16(1..200));
        let scene = RgbImage::from_fn(width.into(), height.into(), |x, y| {
            Rgb([30 + x, 30 + y, 230 - x].map(|value| value as u8))
        });
        let bytes = jpeg::encode(&scene, (width, height), |encoder| {
            encoder.set_sampling_factor([F_1_1, F_2_1, F_2_2, F_1_2][rng.usize(..4)]);
            encoder.set_restart_interval(rng.u16(..9));
        });
        let frame = Frame::Raw(Sensor::new(Format::Jpeg, width, height), bytes);
        let (x, y) = (rng.u16(..width), rng.u16(..height));
        let region = Rect { x, y, width: rng.u16(1..=width - x), height: rng.u16(1..=height - y) };
        let max_length = [12, 100][rng.usize(..2)];
        let [width, height] = [(); 2].map(|()| rng.u16(4..max_length));
        let layout = ImageLayout::new(ImageFormat::Rgb888, width, height);
        let pixels = resample(&frame, region, layout, usize::MAX).unwrap();
        let psnr = measure_psnr(&pixels, &scene, region, layout);
        assert!(psnr > 33.0, "{region:?} to {layout:?}: {psnr}");
        assert_eq!(resample(&frame, region, layout, rng.usize(1..300)), Ok(pixels));
    }
}

#[test]
fn other_encoders_jpegs_are_near_a_full_decode_and_resize() {
    let sensor = Sensor::new(Format::Jpeg, 100, 75);
    let region = Rect::whole(sensor.size);
    for entry in std::fs::read_dir(get_repo_path("tests/data/jpeg")).unwrap() {
        let path = entry.unwrap().path();
        let frame = Frame::Raw(sensor, std::fs::read(&path).unwrap());
        let pixels = resample(&frame, region, TENSOR, 100).unwrap();
        let psnr = measure_psnr(&pixels, &decode_frame(&frame), region, TENSOR);
        assert!(psnr >= 35.0, "{}: {psnr}", path.display());
    }
}

#[test]
fn a_corrupt_jpeg_never_panics_and_a_truncated_one_is_an_error() {
    let (rng, valid) = (&mut Rng::with_seed(1), include_bytes!("data/jpeg/ffmpeg-422.jpg"));
    let sensor = Sensor::new(Format::Jpeg, 100, 75);
    let region = Rect { x: 5, y: 5, width: 60, height: 20 };
    let layout = ImageLayout::new(ImageFormat::Rgb565Le, 20, 24);
    let truncated = Frame::Raw(sensor, valid[..valid.len() - 30].into());
    assert_eq!(resample(&truncated, region, layout, 100), Err(JpegError::Torn.into()));
    for _ in 0..300 {
        let (mut bytes, prefix_length) = (valid.to_vec(), [300, valid.len()][rng.usize(..2)]);
        (0..rng.u8(1..4)).for_each(|_| bytes[rng.usize(..prefix_length)] = rng.u8(..));
        let frame = Frame::Raw(sensor, bytes);
        let chunked = resample(&frame, region, layout, rng.usize(1..300));
        assert_eq!(chunked, resample(&frame, region, layout, usize::MAX));
    }
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn cortex_m4_keeps_its_resampling_budgets() {
    let (harness, scene) = (build_harness(Board::Mps2An386), load_sample("coffee"));
    for (format, max_instructions, max_ram_bytes) in
        [(Format::Rgb565Be, 2_500_000, 5 * 1024), (Format::Jpeg, 13_000_000, 8 * 1024)]
    {
        let frame = capture_vga(&scene, format);
        for length in BOX_LENGTHS {
            let run = harness.run_resampler(&frame, make_box(length), TENSOR).unwrap();
            let ram_bytes = run.reply.scratch_bytes + run.reply.stack_bytes;
            println!(
                "{format:?}, {length}: {} instructions, {ram_bytes} bytes",
                run.instructions()
            );
            assert!(run.instructions() <= max_instructions && ram_bytes <= max_ram_bytes);
        }
    }
}

#[test]
#[ignore = "needs QEMU and the bare-metal targets: use tests/run"]
fn every_board_gives_the_hosts_pixels() {
    use Format::*;
    let formats = [Rgb565Be, Yuyv, I420, Bggr10p, Gray16, Jpeg, Jpeg];
    let frames = formats.map(|format| capture_vga(&load_sample("coffee"), format));
    for &board in Board::all() {
        let mut harness = build_harness(board);
        harness.chunk_bytes = Some(1000);
        for (index, frame) in frames.iter().enumerate() {
            let sensor = Sensor { rotation: Rotation::ALL[index % 4], ..frame.sensor() };
            let frame = Frame::Raw(sensor, frame.bytes().to_vec());
            let region = Rect { height: 70, ..make_box(BOX_LENGTHS[index % 6]) };
            let layout = ImageLayout::new(ImageFormat::ALL[index % 6], 96, 80);
            let run = harness.run_resampler(&frame, region, layout).unwrap();
            let expected = resample(&frame, region, layout, usize::MAX).unwrap();
            assert!(run.cells == expected, "{board:?}, {:?}", sensor.format);
        }
    }
}
