//! The core's JPEG intake, against `image`'s full decode.

use std::fs;

use fastrand::Rng;
use image::{Rgb, RgbImage};
use jpeg_encoder::SamplingFactor::{F_1_1, F_1_2, F_2_1, F_2_2};
use salient::Pipeline;
use salient::emulator::Board;
use salient::input::Frame;
use salient::io::{FrameReader, Source};
use salient::reference::{self, Plane};
use salient::verify::against_firmware;
use salient_core::{Error, Format, Intake, JpegError, JpegIntake, Rect, Rotation, Sensor, Size};
use salient_tests::data::DataSet;
use salient_tests::firmware::{build_for_size, build_harness, make_emulator};
use salient_tests::frames::{add_noise, load_sample};
use salient_tests::get_repo_path;
use salient_tests::jpeg::{SIZES, capture, encode, measure_cost, measure_max_f};

const QVGA: Sensor = Sensor::new(Format::Jpeg, 320, 240);

type Cells = Result<Vec<[u8; 3]>, Error>;

fn encode_photo() -> Vec<u8> {
    encode(&load_sample("coffee"), (320, 240), |_| ())
}

/// A noisy photo at quality 100, whose blocks have every coefficient.
fn encode_noise() -> (Sensor, Vec<u8>) {
    let noise = add_noise(&load_sample("coffee"), 1.0, 50.0, &mut Rng::with_seed(1));
    let mut jpeg = Vec::new();
    image::codecs::jpeg::JpegEncoder::new_with_quality(&mut jpeg, 100)
        .encode_image(&noise)
        .unwrap();
    (Sensor::new(Format::Jpeg, noise.width() as u16, noise.height() as u16), jpeg)
}

fn decode_cells(sensor: &Sensor, jpeg: &[u8]) -> Cells {
    let mut memory = vec![0; sensor.intake_bytes()];
    Ok(JpegIntake::new(sensor, &mut memory)?.whole(jpeg)?.cells().to_vec())
}

fn decode_in_chunks(intake: &mut JpegIntake<'_>, mut jpeg: &[u8], rng: &mut Rng) -> Cells {
    let max_chunk_bytes = [1, 7, 300, 5000][rng.usize(..4)];
    while !jpeg.is_empty() {
        let _ =
            intake.push(jpeg.split_off(..rng.usize(..=max_chunk_bytes).min(jpeg.len())).unwrap());
    }
    Ok(intake.finish()?.cells().to_vec())
}

fn measure_error(sensor: &Sensor, jpeg: &[u8]) -> f64 {
    let cells = decode_cells(sensor, jpeg).unwrap();
    let grid = Plane::new(sensor.grid_size(), cells.iter().map(|cell| cell.map(f64::from)));
    reference::jpeg::measure_mean_error(sensor, jpeg, &grid).unwrap()
}

fn find_marker(jpeg: &[u8], marker: u8) -> usize {
    jpeg.windows(2).position(|pair| pair == [0xff, marker]).unwrap()
}

/// Inserts `padding` before each restart marker.
fn pad_restart_intervals(jpeg: &[u8], padding: &[u8]) -> Vec<u8> {
    let pad = |(offset, &byte): (usize, &u8)| {
        let is_marker = matches!(jpeg[offset..], [0xff, 0xd0..0xd8, ..]);
        [if is_marker { padding } else { &[] }, &[byte]].concat()
    };
    jpeg.iter().enumerate().flat_map(pad).collect()
}

#[test]
fn a_photos_grid_is_near_the_full_decode_at_every_size_and_sampling() {
    let scene = load_sample("coffee");
    for (size, max_error) in
        [((96, 96), 4.5), ((321, 243), 4.0), ((640, 480), 4.0), ((1283, 719), 1.6)]
    {
        for sampling in [F_1_1, F_2_1, F_2_2, F_1_2] {
            let jpeg = encode(&scene, size, |encoder| encoder.set_sampling_factor(sampling));
            let error = measure_error(&Sensor::new(Format::Jpeg, size.0, size.1), &jpeg);
            assert!(error < max_error, "{size:?} {sampling:?}: {error}");
        }
    }
}

#[test]
fn other_encoders_files_are_near_the_full_decode() {
    let mut jpeg = Vec::new();
    image::codecs::jpeg::JpegEncoder::new(&mut jpeg)
        .encode_image(&image::imageops::thumbnail(&load_sample("astronaut"), 100, 75))
        .unwrap();
    let mut files = vec![("image".into(), jpeg)];
    for entry in fs::read_dir(get_repo_path("tests/data/jpeg")).unwrap().map(Result::unwrap) {
        files.push((entry.file_name(), fs::read(entry.path()).unwrap()));
    }
    for (name, jpeg) in files {
        let error = measure_error(&Sensor::new(Format::Jpeg, 100, 75), &jpeg);
        assert!(error < 6.5, "{name:?}: {error}");
    }
}

/// Ramps have only low frequencies, so a misplaced or unwritten cell has a large error.
#[test]
fn any_size_window_and_grid_puts_every_cell_at_its_position() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..150 {
        let max_length = [20, 200, 700][rng.usize(..3)];
        let (width, height) = (rng.u16(1..max_length), rng.u16(1..max_length));
        let ramp =
            |position: u32, length: u16| (30 + 190 * position / u32::from(length).max(100)) as u8;
        let scene = RgbImage::from_fn(width.into(), height.into(), |x, y| {
            Rgb([ramp(x, width), ramp(y, height), 255 - ramp(x, width)])
        });
        let (x, y) = (rng.u16(..width), rng.u16(..height));
        let window = Rect { x, y, width: rng.u16(1..=width - x), height: rng.u16(1..=height - y) };
        let sensor = Sensor {
            window: rng.bool().then_some(window),
            grid: if rng.bool() { rng.u16(1..=160) } else { rng.u16(1..20) },
            ..Sensor::new(Format::Jpeg, width, height)
        };
        let jpeg = encode(&scene, (width, height), |encoder| {
            encoder.set_sampling_factor([F_1_1, F_2_1, F_2_2, F_1_2][rng.usize(..4)]);
            encoder.set_restart_interval(rng.u16(..9));
        });
        // The encoder's rounding, and the steeper ramp's increase over two pixels, or half a
        // block where cells are larger than that.
        let offset_pixels = if sensor.grid < width.max(height) / 8 { 4.0 } else { 2.0 };
        let max_error = 1.2 + offset_pixels * 190.0 / f64::from(width.min(height).max(100));
        assert!(
            measure_error(&sensor, &jpeg) < max_error,
            "{sensor:?}: {}",
            measure_error(&sensor, &jpeg)
        );
        let mut uninitialized = vec![0xa5; sensor.intake_bytes() + 1];
        let mut intake = JpegIntake::new(&sensor, &mut uninitialized[1..]).unwrap();
        assert_eq!(
            decode_in_chunks(&mut intake, &jpeg, rng),
            decode_cells(&sensor, &jpeg),
            "{sensor:?}"
        );
    }
}

#[test]
fn blocks_with_every_coefficient_are_decoded() {
    let (sensor, jpeg) = encode_noise();
    assert!(measure_error(&Sensor { grid: 12, ..sensor }, &jpeg) < 1.5);
}

#[test]
fn the_same_image_gives_the_same_grid_with_any_markers_and_padding() {
    let baseline = encode_photo();
    let (tables, scan, end) =
        (find_marker(&baseline, 0xc4), find_marker(&baseline, 0xda), baseline.len() - 2);
    let thumbnail = encode(&load_sample("gravel"), (16, 16), |_| ());
    let restarts =
        encode(&load_sample("coffee"), (320, 240), |encoder| encoder.set_restart_interval(7));
    let variants = [
        [&baseline[..tables], &baseline[scan..]].concat(),
        [&[0, 0xff, 0xd8, 1, 0xff, 0xd9, 0xff], &baseline[..]].concat(),
        [&baseline[..scan], &[0xff, 0xff], &baseline[scan..]].concat(),
        [&baseline[..], &[0xff; 700]].concat(),
        [&baseline[..end], &[0; 700]].concat(),
        baseline[..end].to_vec(),
        [&baseline[..2], &baseline[..]].concat(),
        pad_restart_intervals(&restarts, &[0xff, 0]),
        pad_restart_intervals(&restarts, &[0x12, 0x34, 0xff]),
        pad_restart_intervals(&restarts, &[0; 600]),
        restarts,
        encode(&load_sample("coffee"), (320, 240), |encoder| {
            encoder.add_app_segment(1, thumbnail).unwrap();
        }),
    ];
    let mut memory = vec![0; QVGA.intake_bytes()];
    let (mut intake, rng) = (JpegIntake::new(&QVGA, &mut memory).unwrap(), &mut Rng::with_seed(1));
    let expected = Ok(decode_cells(&QVGA, &baseline).unwrap());
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(decode_in_chunks(&mut intake, variant, rng), expected, "variant {index}");
    }

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, [&variants.concat()[..], &baseline[..5000], &baseline].concat()).unwrap();
    let frames =
        FrameReader::open_raw(&Source::new(file.path().into()), Sensor::new(Format::Jpeg, 0, 0))
            .unwrap();
    let mut grids = Vec::from_iter(frames.map(|frame| match frame {
        Ok(frame) => decode_cells(&frame.sensor(), &frame.bytes()),
        Err(error) => Err(error.downcast().unwrap()),
    }));
    assert_eq!(grids.remove(variants.len()), Err(JpegError::Torn.into()));
    assert!(grids == vec![expected; variants.len() + 1]);
}

#[test]
fn jfif_then_adobe_then_component_ids_choose_the_color_space() {
    let (components, as_ycbcr) = ([100, 100, 200], [201, 58, 50]);
    let mut jpeg = Vec::new();
    let encoder = jpeg_encoder::Encoder::new(&mut jpeg, 100);
    encoder.encode(&components.repeat(64), 8, 8, jpeg_encoder::ColorType::Ycbcr).unwrap();
    let make_segment = |marker: u8, data: &[u8]| {
        [&[0xff, marker], &(data.len() as u16 + 2).to_be_bytes(), data].concat()
    };
    let jfif = make_segment(0xe0, b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0");
    let avi = make_segment(0xe0, b"AVI1\0\0\0\0\0\0\0\0\0\0");
    let make_adobe = |tail: &[u8]| make_segment(0xee, &[b"Adobe\0\x64\0\0\0\0", tail].concat());
    for (segments, ids, is_rgb) in [
        (vec![], [1, 2, 3], false),
        (vec![], *b"RGB", true),
        (avi, *b"RGB", true),
        (jfif.clone(), *b"RGB", false),
        ([jfif.clone(), make_adobe(&[0])].concat(), *b"RGB", false),
        ([make_adobe(&[0]), jfif].concat(), [1, 2, 3], false),
        (make_adobe(&[0]), [1, 2, 3], true),
        (make_adobe(&[1]), *b"RGB", false),
        (make_adobe(&[0, 1]), [1, 2, 3], true),
        (make_adobe(&[[1].as_slice(), &[0; 600]].concat()), [1, 2, 3], false),
        (make_adobe(&[]), [1, 2, 3], false),
    ] {
        let mut body = jpeg[2 + 18..].to_vec();
        let (frame, scan) = (find_marker(&body, 0xc0), find_marker(&body, 0xda));
        for (index, id) in ids.into_iter().enumerate() {
            [body[frame + 10 + 3 * index], body[scan + 5 + 2 * index]] = [id; 2];
        }
        let file = [&jpeg[..2], &segments, &body].concat();
        let cell = decode_cells(&Sensor::new(Format::Jpeg, 8, 8), &file).unwrap()[0];
        assert_eq!(cell, if is_rgb { components } else { as_ycbcr }, "{segments:?} {ids:?}");
    }
}

#[test]
fn a_frame_with_no_tables_gets_the_standards_after_one_with_its_own() {
    let sensor = Sensor::new(Format::Jpeg, 100, 75);
    let baseline = encode(&load_sample("coffee"), (100, 75), |_| ());
    let without_tables =
        [&baseline[..find_marker(&baseline, 0xc4)], &baseline[find_marker(&baseline, 0xda)..]]
            .concat();
    let mut memory = vec![0; sensor.intake_bytes()];
    let mut intake = JpegIntake::new(&sensor, &mut memory).unwrap();
    intake.whole(include_bytes!("data/jpeg/cjpeg-440-optimized-restarts.jpg")).unwrap();
    assert_eq!(
        intake.whole(&without_tables).unwrap().cells(),
        decode_cells(&sensor, &baseline).unwrap()
    );
}

#[test]
fn an_invalid_frame_returns_its_error_and_the_next_is_unaffected() {
    let (scene, valid) = (load_sample("coffee"), encode_photo());
    let restarts = encode(&scene, (320, 240), |encoder| encoder.set_restart_interval(20));
    let half = &valid[..valid.len() / 2];
    let mut memory = vec![0; QVGA.intake_bytes()];
    let (mut intake, rng) = (JpegIntake::new(&QVGA, &mut memory).unwrap(), &mut Rng::with_seed(1));
    for (jpeg, error) in [
        (vec![], JpegError::NoStart),
        (valid[2..].into(), JpegError::NoStart),
        (valid[..300].into(), JpegError::Header),
        (
            encode(&scene, (320, 240), |encoder| encoder.set_progressive(true)),
            JpegError::Progressive,
        ),
        (include_bytes!("data/arithmetic.jpg").into(), JpegError::Unsupported),
        (encode(&scene, (240, 320), |_| ()), JpegError::Size { found: Size::new(240, 320) }),
        (half.into(), JpegError::Torn),
        (valid[..valid.len() - 3].into(), JpegError::Torn),
        ([half, &[0xff, 0xd9]].concat(), JpegError::Torn),
        ([half, &[0; 50_000]].concat(), JpegError::Torn),
        ([half, &valid].concat(), JpegError::Torn),
        ([&valid[..3000], &valid[4024..]].concat(), JpegError::Torn),
        (
            [&restarts[..find_marker(&restarts, 0xd1)], &restarts[find_marker(&restarts, 0xd2)..]]
                .concat(),
            JpegError::Torn,
        ),
        // A lost marker makes the whole next interval parse as padding.
        (
            [
                &restarts[..find_marker(&restarts, 0xd1)],
                &restarts[find_marker(&restarts, 0xd1) + 2..],
            ]
            .concat(),
            JpegError::Torn,
        ),
    ] {
        assert_eq!(decode_in_chunks(&mut intake, &jpeg, rng), Err(error.into()));
        assert_eq!(decode_in_chunks(&mut intake, &valid, rng), decode_cells(&QVGA, &valid));
    }
    assert_eq!(Intake::new(&QVGA, &mut memory).err(), Some(Error::WrongIntake));
    assert_eq!(
        decode_cells(&Sensor { format: Format::Gray8, ..QVGA }, &valid),
        Err(Error::WrongIntake)
    );
}

#[test]
fn corruption_never_panics_and_does_not_depend_on_the_chunks() {
    let rng = &mut Rng::with_seed(1);
    let valid = include_bytes!("data/jpeg/ffmpeg-422.jpg");
    for grid in [3, 10, 20, 64] {
        let sensor = Sensor { grid, ..Sensor::new(Format::Jpeg, 100, 75) };
        let mut memory = vec![0; sensor.intake_bytes()];
        let mut intake = JpegIntake::new(&sensor, &mut memory).unwrap();
        for _ in 0..500 {
            let mut jpeg = valid.to_vec();
            let prefix_length = [300, valid.len()][rng.usize(..2)];
            (0..rng.u8(1..4)).for_each(|_| jpeg[rng.usize(..prefix_length)] = rng.u8(..));
            assert_eq!(decode_in_chunks(&mut intake, &jpeg, rng), decode_cells(&sensor, &jpeg));
        }
    }
}

#[test]
fn a_jpeg_is_scored_like_raw_pixels_under_a_window_and_a_rotation() {
    let rect = Rect { x: 100, y: 40, width: 480, height: 400 };
    let window = Some(rect);
    let sensor = Sensor { window, ..Sensor::new(Format::Jpeg, 640, 480) };
    let jpeg = Frame::Raw(sensor, encode(&load_sample("coffee"), (640, 480), |_| ()));
    let pixels =
        salient::pipeline::with_image(&jpeg, |image| Ok(image.to_rgb().into_raw())).unwrap();
    let raw = Frame::Raw(Sensor { window, ..Sensor::new(Format::Rgb888, 640, 480) }, pixels);
    let run = |frame, rotation| Pipeline { rotation, ..Pipeline::default() }.run(frame).unwrap();
    let rotated = run(&jpeg, Rotation::Half);
    assert_eq!(rotated.map().unwrap().window(), rect);
    let sum_differences = |rotation| -> u32 {
        let pairs = rotated.cells.iter().zip(run(&raw, rotation).cells);
        pairs.map(|(a, b)| u32::from(a.abs_diff(b))).sum()
    };
    assert!(sum_differences(Rotation::Half) < sum_differences(Rotation::None));
}

#[test]
fn jpeg_intake_takes_at_most_4_kib_more_than_a_raw_intake() {
    let raw = Sensor { format: Format::Gray8, ..QVGA }.intake_bytes() + size_of::<Intake<'_>>();
    assert!(QVGA.intake_bytes() + size_of::<JpegIntake<'_>>() <= raw + 4096);
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_max_f_is_near_that_of_the_decoded_images() {
    let photos = DataSet::open("ECSSD");
    for size in [SIZES[0], SIZES[1]] {
        let [decoded, streamed] = measure_max_f(&photos.every(4), size);
        println!("{size:?}: max F {decoded:.4} decoded, {streamed:.4} streamed");
        assert!(decoded - streamed < 0.01);
    }
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_cortex_m4_meets_its_instructions_per_byte() {
    let board = Board::Mps2An386;
    let (harness, for_size) =
        (build_harness(board), make_emulator(&build_for_size("harness", board), board));
    let photos = DataSet::open("ECSSD");
    let photos = photos.every(100).map(|photo, _| photo);
    for (size, max_per_byte) in SIZES.into_iter().zip([42.0, 35.0, 37.0, 37.0, 41.0]) {
        let frames = Vec::from_iter(photos.iter().map(|photo| capture(photo, size)));
        let (per_byte, max_push) = measure_cost(&harness, &frames);
        let bytes = frames.iter().map(|frame| frame.bytes().len()).sum::<usize>() / frames.len();
        println!("{size:?}: {bytes} bytes, {per_byte:.1} per byte, {max_push} in the longest push");
        assert!(per_byte <= max_per_byte);
        let growth = measure_cost(&for_size, &frames).0 / per_byte;
        assert!(growth <= 1.25, "opt-level s takes {growth:.2} times as many");
    }
}

#[test]
#[ignore = "needs QEMU and the bare-metal targets: use tests/run"]
fn every_board_gives_the_hosts_bytes_for_jpeg() {
    let (scene, sizes) = (load_sample("coffee"), [(96, 96), (320, 240), (640, 480), (1280, 720)]);
    let mut frames = Vec::from(sizes.map(|size| capture(&scene, size)));
    // The tuned kernels' other paths: a window, restarts, long codes, and blocks with no end code.
    let window = Some(Rect { x: 21, y: 9, width: 280, height: 200 });
    let restarts = encode(&scene, (320, 240), |encoder| {
        encoder.set_sampling_factor(F_2_2);
        encoder.set_restart_interval(7);
    });
    frames.push(Frame::Raw(Sensor { window, ..QVGA }, restarts));
    let (noise_sensor, noise) = encode_noise();
    frames.push(Frame::Raw(noise_sensor, noise));
    let pipeline = Pipeline::default();
    for &board in Board::all() {
        let harness = build_harness(board);
        for frame in &frames {
            let (host, run) =
                (pipeline.run(frame).unwrap(), harness.run(&pipeline, frame).unwrap());
            assert_eq!(against_firmware(&host, &run).unwrap(), None, "{board:?}");
        }
    }
}
