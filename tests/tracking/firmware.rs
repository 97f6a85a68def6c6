//! The tracker against its reference, and on emulated boards.

use fastrand::Rng;
use image::{RgbImage, imageops};
use salient::emulator::protocol::clip::FrameReport;
use salient::emulator::{Board, Emulator};
use salient::input::Frame;
use salient::pipeline::video::TrackerSettings;
use salient::verify::MotionVerifier;
use salient::{Method, Pipeline};
use salient_core::{Config, Detector, Format, Sensor};
use salient_tests::firmware::{build_harness, measure_flash_bytes};
use salient_tests::frames::{QVGA, add_noise, capture, load_qvga_sample, worst_case_frames};
use salient_tests::video::clips::Clip;
use salient_tests::video::decode_rgb565;
use salient_tests::video::traps::load_sequences;

use super::{BLUE, crop_view, load_panorama, make_rect, paint_box};

/// An object crosses a still scene, the light changes, the camera shakes and pans, and there is a cut.
fn make_eventful_clip(sensor: Sensor) -> Vec<Frame> {
    let (panorama, after_cut, rng) =
        (load_panorama("coffee"), load_qvga_sample("astronaut"), &mut Rng::with_seed(1));
    let draw = |time: u16| {
        let corner = match time {
            0..20 => [100, 100],
            20..30 => [98 + rng.u16(..5), 98 + rng.u16(..5)],
            _ => [100 + 7 * (time - 30), 100],
        };
        let image = if time < 45 { crop_view(&panorama, corner, 320) } else { after_cut.clone() };
        let image = paint_box(&image, make_rect(5 * time, 100, 30, 60), |_| BLUE);
        capture(&add_noise(&image, if time < 12 { 1.0 } else { 0.8 }, 2.0, rng), sensor)
    };
    (0..50).map(draw).collect()
}

#[test]
fn the_motion_network_equals_its_reference_on_any_grid() {
    for (width, height, grid) in
        [(320, 240, 64), (90, 160, 64), (200, 70, 37), (160, 120, 160), (9, 1, 64)]
    {
        let (sensor, mut memory) = (Sensor::new(Format::Rgb888, width, height), Vec::new());
        let mut verifier = MotionVerifier::new(
            Pipeline { grid, ..Pipeline::default() },
            sensor,
            &TrackerSettings { frame_interval_ms: Some(100), ..Default::default() },
            &mut memory,
        )
        .unwrap();
        let frames = make_eventful_clip(sensor).into_iter().take(16).step_by(3);
        let checks =
            Vec::from_iter(frames.filter_map(|frame| verifier.check_frame(&frame).unwrap()));
        assert!(
            checks.len() >= 3 && checks.iter().all(|check| check.ok()),
            "{width}x{height}: {checks:?}"
        );
    }
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn every_board_tracks_as_the_host_does() {
    let clip = make_eventful_clip(QVGA);
    for (&board, method) in Board::all().iter().zip(Method::ALL.into_iter().cycle()) {
        let pipeline = Pipeline { method, ..Pipeline::default() };
        let mut harness = build_harness(board);
        harness.snapshot_period = Some(27);
        let mut run =
            harness.run_clip(&pipeline, &Default::default(), clip.iter().cloned().map(Ok)).unwrap();
        assert_eq!(
            (0..clip.len()).find_map(|frame| run.describe_difference(frame)),
            None,
            "{board:?}"
        );
        run.board[9].tracks.ids[0][0] += 1;
        assert!(run.describe_difference(9).is_some());
    }
}

/// Each frame's instructions without the scorer's, and with them.
fn count_instructions(
    harness: &Emulator,
    interval_ms: u32,
    frames: impl IntoIterator<Item = Frame>,
) -> Vec<[u32; 2]> {
    let settings = TrackerSettings { frame_interval_ms: Some(interval_ms), ..Default::default() };
    let run =
        harness.run_clip(&Pipeline::default(), &settings, frames.into_iter().map(Ok)).unwrap();
    assert_eq!((0..run.host.len()).find_map(|frame| run.describe_difference(frame)), None);
    let count = |report: &FrameReport| {
        let motion =
            report.intake_instructions + report.video_instructions + report.snapshot_instructions;
        [motion, motion + report.scorer_instructions]
    };
    run.board.iter().map(count).collect()
}

fn compute_means(counts: &[[u32; 2]]) -> [u32; 2] {
    [0, 1].map(|column| {
        (counts.iter().map(|count| u64::from(count[column])).sum::<u64>() / counts.len() as u64)
            as u32
    })
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn video_costs_stay_in_their_budgets_on_cortex_m4() {
    let harness = build_harness(Board::Mps2An386);
    let eventful = count_instructions(&harness, 33, make_eventful_clip(QVGA));
    let (active, panning) = (compute_means(&eventful[1..30]), compute_means(&eventful[35..45]));

    // Part of each worst-case image comes and goes over a shaking scene.
    let (panorama, images) = (load_panorama("gravel"), worst_case_frames());
    let busy = (0..2 * images.len()).map(|time| {
        let mut image = crop_view(&panorama, [100 + time as u16 % 3, 100 + time as u16 % 2], 320);
        let part = imageops::crop_imm(&images[time / 2].1, 0, 0, 320, 100 * (time as u32 % 2));
        imageops::replace(&mut image, &*part, 0, 70);
        capture(&image, QVGA)
    });
    let all = [eventful, count_instructions(&harness, 33, busy)].concat();
    let worst = [0, 1].map(|column| all.iter().map(|count| count[column]).max().unwrap());

    let (still, rng) = (load_qvga_sample("coffee"), &mut Rng::with_seed(1));
    let idle = count_instructions(
        &harness,
        33,
        (0..100).map(|_| capture(&add_noise(&still, 1.0, 4.0, rng), QVGA)),
    );
    let idle = [compute_means(&idle[1..])[0], compute_means(&idle)[1]];

    let ram = [salient_core::Method::NONE, salient_core::Method::FUSED]
        .map(|method| Config::new(QVGA, method).with_video().bytes() + size_of::<Detector<'_>>());
    let flash = ["motion", "video"].map(|name| measure_flash_bytes(name, Board::Mps2An386));
    println!(
        "Motion only, and with fused: idle {idle:?}, active {active:?}, panning {panning:?}, worst {worst:?}, RAM {ram:?}, flash {flash:?}"
    );
    assert!(idle[0] <= 450_000 && idle[1] <= 800_000);
    assert!(active[0] <= 3_500_000 && active[1] <= 4_500_000);
    assert!(worst[0] <= 4_500_000 && worst[1] <= 12_000_000);
    assert!(ram[0] <= 72 * 1024 && ram[1] <= 88 * 1024);
    assert!(flash[0] <= 80 * 1024 && flash[1] <= 216 * 1024);
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_fixed_cameras_stay_in_the_instruction_budget() {
    let harness = build_harness(Board::Mps2An386);
    let measure = |clip: Clip| {
        let frames = Vec::from_iter(decode_rgb565(&clip.path)).into_iter().skip(120).take(60);
        compute_means(&count_instructions(&harness, 40, frames)[1..])
    };
    let means = compute_means(&Vec::from_iter(Clip::open_set("FIXED").into_iter().map(measure)));
    println!("Motion only, and with fused: {means:?}");
    assert!(means[0] <= 2_500_000 && means[1] <= 4_500_000);
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_a_wake_up_of_three_frames_stays_in_the_instruction_budget() {
    let mut harness = build_harness(Board::Mps2An386);
    harness.snapshot_period = Some(3);
    let mut wake_ups = Vec::new();
    for sequence in load_sequences() {
        let frames = sequence.frames.iter().take(30).map(|frame| {
            capture(&RgbImage::from_raw(320, 240, frame.bytes().to_vec()).unwrap(), QVGA)
        });
        // The first three frames start from no snapshot.
        let counts = count_instructions(&harness, 1000, frames);
        let later = counts.as_chunks::<3>().0.iter().skip(1);
        wake_ups.extend(later.map(|frames| compute_means(frames).map(|mean| 3 * mean)));
    }
    let means = compute_means(&wake_ups);
    println!("Of {} wake-ups, motion only and with fused: {means:?}", wake_ups.len());
    assert!(means[0] <= 10_000_000);
}
