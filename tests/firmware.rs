//! Firmware in QEMU against the host.

use image::{GrayImage, Luma, Rgb, RgbImage};
use rayon::prelude::*;
use salient::emulator::Board;
use salient::pipeline::video::TrackerSettings;
use salient::verify::against_firmware;
use salient::{Method, Pipeline};
use salient_core::{Format, Fused, Matrix, Range, Rotation, Sensor};
use salient_tests::firmware::{
    build, build_for_size, build_harness, make_cross_build_command, make_emulator,
};
use salient_tests::frames::{QVGA, capture, load_sample, worst_case_frames};
use salient_tests::get_repo_path;

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn every_board_gives_the_hosts_bytes_for_every_method_and_format() {
    let photos = [load_sample("coffee"), load_sample("astronaut")];
    let capture_case = |(i, &format): (usize, &Format)| {
        let (width, height) = [(320, 240), (122, 170), (200, 200)][i % 3];
        let base = Sensor::new(format, width, height);
        let (stride, range) = (base.stride + i as u32 % 4, Range::ALL[i % 2]);
        let matrix = Matrix::ALL[i / 2 % 2];
        capture(
            &photos[i % 2],
            Sensor { stride, range, matrix, black_level: 16, gains_q8: [450, 256, 380], ..base },
        )
    };
    let mut frames: Vec<_> = Format::ALL.iter().enumerate().map(capture_case).collect();
    frames.extend(worst_case_frames().iter().map(|(_, image)| capture(image, QVGA)));

    for &board in Board::all() {
        let mut harness = build_harness(board);
        harness.chunk_bytes = Some(255);
        frames.par_iter().enumerate().for_each(|(i, frame)| {
            for method in Method::ALL {
                let pipeline =
                    Pipeline { method, rotation: Rotation::ALL[i % 4], ..Pipeline::default() };
                let (host, run) =
                    (pipeline.run(frame).unwrap(), harness.run(&pipeline, frame).unwrap());
                assert_eq!(
                    against_firmware(&host, &run).unwrap(),
                    None,
                    "{board:?}, {method}, frame {i}"
                );
            }
        });
    }
}

#[test]
#[ignore = "needs QEMU and the RISC-V targets: use tests/run"]
fn the_risc_v_board_also_runs_firmware_for_the_larger_instruction_sets() {
    let (pipeline, frame) = (Pipeline::default(), capture(&load_sample("coffee"), QVGA));
    for target in ["riscv32imac-unknown-none-elf", "riscv32imafc-unknown-none-elf"] {
        let (mut command, elf) = make_cross_build_command("harness", "generic-rv32", target);
        salient_tests::run_command(&mut command);
        let run = make_emulator(&elf, Board::VirtRv32).run(&pipeline, &frame).unwrap();
        assert_eq!(against_firmware(&pipeline.run(&frame).unwrap(), &run).unwrap(), None);
    }
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn every_board_gives_the_hosts_bytes_for_other_networks() {
    let window = Some(salient_core::Rect { x: 40, y: 10, width: 150, height: 200 });
    let frames =
        [QVGA, Sensor { window, ..QVGA }].map(|sensor| capture(&load_sample("coffee"), sensor));
    // Those that fit the harness's memory.
    let architectures = (0..).map(salient_tests::weights::any_weights);
    let fits_memory =
        |file: &Vec<u8>| file.len() + Fused::new(file).unwrap().model_scratch_bytes() < 150_000;
    let mut files = Vec::from_iter(architectures.filter(fits_memory).take(4));
    files.extend([Fused::SMALL, salient_tests::load_format_1()].map(|fused| fused.file().to_vec()));
    for &board in Board::all() {
        let harness = build_harness(board);
        for (i, file) in files.iter().enumerate() {
            let pipeline = Pipeline { fused: Fused::new(file).unwrap(), ..Pipeline::default() };
            let frame = &frames[i % 2];
            let (host, run) =
                (pipeline.run(frame).unwrap(), harness.run(&pipeline, frame).unwrap());
            assert_eq!(against_firmware(&host, &run).unwrap(), None, "{board:?}, file {i}");
        }
    }
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn firmware_runs_custom_weights_and_a_mismatch_is_detected() {
    let file = salient_tests::make_custom_weights();
    let custom = Pipeline { fused: Fused::new(&file).unwrap(), ..Pipeline::default() };
    let frame = capture(&load_sample("coffee"), QVGA);
    let (host, mut run) = (
        custom.run(&frame).unwrap(),
        build_harness(Board::Mps2An386).run(&custom, &frame).unwrap(),
    );
    assert_eq!(against_firmware(&host, &run).unwrap(), None);
    assert!(against_firmware(&Pipeline::default().run(&frame).unwrap(), &run).unwrap().is_some());
    run.reply.decisions.zones[0] ^= 1;
    assert!(against_firmware(&host, &run).unwrap().is_some());
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn each_tracker_setting_changes_a_clip_equally_on_the_board_and_the_host() {
    // A square enters at frame 10, and stops at frame 25.
    let render_frame = |index: u32| {
        let image = RgbImage::from_fn(64, 48, |x, y| {
            let is_square = index >= 10 && x.abs_diff(2 * index.min(25)).max(y.abs_diff(24)) < 6;
            Rgb([if is_square { 230 } else { 30 + ((x * x + 7 * y * y) % 40) as u8 }; 3])
        });
        Ok(capture(&image, Sensor::new(Format::Gray8, 64, 48)))
    };
    let (harness, default) = (build_harness(Board::Mps2An386), TrackerSettings::default);
    let track_on_board = |settings: &TrackerSettings| {
        let run = harness.run_clip(&Pipeline::default(), settings, (0..36).map(render_frame));
        let run = run.unwrap();
        assert_eq!((0..36).find_map(|index| run.describe_difference(index)), None, "{settings:?}");
        run.host
    };
    let default_tracks = track_on_board(&default());
    for settings in [
        TrackerSettings { frame_interval_ms: Some(1000), ..default() },
        TrackerSettings { sensitivity: Some(100), ..default() },
        TrackerSettings { linger: Some(2), ..default() },
        TrackerSettings { min_area: Some(1000), ..default() },
        TrackerSettings { max_area: Some(20), ..default() },
        TrackerSettings { min_duration_ms: Some(400), ..default() },
        TrackerSettings {
            ignore_mask: Some(GrayImage::from_pixel(1, 1, Luma([255]))),
            ..default()
        },
    ] {
        assert!(track_on_board(&settings) != default_tracks, "no effect: {settings:?}");
    }
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn the_example_reports_the_hosts_subject_one_arrival_and_one_departure() {
    let board = Board::Mps2An386;
    let output = make_emulator(&build("firmware-example", board), board)
        .boot(&get_repo_path("samples"))
        .unwrap();
    let subject = Pipeline::default()
        .run(&salient_tests::frames::load_example_frame())
        .unwrap()
        .objects()
        .unwrap()[0]
        .bounds;
    assert!(output.contains(&format!("subject: {subject:?}")), "{output}");
    let events = Vec::from_iter(output.lines().filter_map(|line| line.strip_prefix("frame ")));
    let fields = Vec::from_iter(events.iter().map(|event| Vec::from_iter(event.split(' '))));
    let [arrival, departure] = &fields[..] else { panic!("{output}") };
    assert_eq!(
        (arrival[1], arrival[2], departure[2]),
        (departure[1], "arrived", "departed"),
        "{output}"
    );
    assert!(output.contains(" 0 dropped"), "{output}");
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn a_size_optimized_build_adds_at_most_25_percent_of_instructions() {
    let (board, frame) = (Board::Mps2An386, salient_tests::frames::load_example_frame());
    let small = make_emulator(&build_for_size("harness", board), board);
    let fast = build_harness(board);
    for method in Method::ALL {
        let pipeline = Pipeline { method, ..Pipeline::default() };
        let [small, fast] = [&small, &fast].map(|harness| harness.run(&pipeline, &frame).unwrap());
        assert_eq!(small.cells, fast.cells);
        let ratio = f64::from(small.instructions()) / f64::from(fast.instructions());
        assert!(ratio <= 1.25, "{method}: {ratio}");
    }
}
