//! Automatic gain control for `Format::Gray16`, on scenes like a radiometric thermal sensor's.

use fastrand::Rng;
use salient_core::{Format, Intake, Sensor};

const SENSOR: Sensor = Sensor::new(Format::Gray16, 64, 48);
/// About 20 °C, in hundredths of a kelvin.
const AMBIENT_CODE: i32 = 29_300;
const BODY_CODE: i32 = 30_700;

/// A room whose temperature rises by about 3 K from left to right.
fn get_room_code(x: i32, _: i32) -> i32 {
    AMBIENT_CODE + 5 * x
}

/// Pushes `scene` with noise of up to `noise` codes, and returns the level of each cell.
fn capture_levels(
    intake: &mut Intake<'_>,
    scene: impl Fn(i32, i32) -> i32,
    noise: i32,
    rng: &mut Rng,
) -> Vec<u8> {
    let codes = (0..64 * 48).map(|i| (scene(i % 64, i / 64) + rng.i32(-noise..=noise)) as u16);
    let frame = Vec::from_iter(codes.flat_map(u16::to_le_bytes));
    intake.whole(&frame).unwrap().cells().iter().map(|cell| cell[0]).collect()
}

fn with_intake(test: impl FnOnce(&mut Intake<'_>, &mut Rng)) {
    let mut memory = [0; SENSOR.intake_bytes()];
    test(&mut Intake::new(&SENSOR, &mut memory).unwrap(), &mut Rng::with_seed(1));
}

/// The difference in level between the room's right and left walls.
fn measure_contrast(levels: &[u8]) -> i32 {
    i32::from(levels[63]) - i32::from(levels[0])
}

#[test]
fn any_range_of_codes_spans_the_same_levels() {
    for (offset, slope) in [(0, 2), (0, 16), (AMBIENT_CODE, 5), (0, 1040), (65_000, 8)] {
        with_intake(|intake, rng| {
            let levels = capture_levels(intake, |x, _| offset + slope * x, 0, rng);
            assert!(matches!([levels[0], levels[63]], [42 | 43, 212 | 213]), "slope {slope}");
        });
    }
}

#[test]
fn dead_pixels_do_not_reduce_the_contrast() {
    with_intake(|intake, rng| {
        let scene = |x, y| match (x, y) {
            (10 | 30, 10) => 65_535,
            (20, 20) => 0,
            _ => get_room_code(x, y),
        };
        assert_eq!(measure_contrast(&capture_levels(intake, scene, 0, rng)), 171);
    });
}

#[test]
fn noise_does_not_move_the_window_of_a_static_scene() {
    let scenes: [fn(i32, i32) -> i32; 2] = [get_room_code, |_, _| AMBIENT_CODE];
    for (scene, noise) in scenes.into_iter().flat_map(|scene| [(scene, 8), (scene, 200)]) {
        with_intake(|intake, rng| {
            let noisy = capture_levels(intake, scene, noise, rng);
            let expected = capture_levels(intake, scene, 0, rng);
            let deviations = noisy.iter().zip(&expected).map(|(a, b)| a.abs_diff(*b));
            assert!(deviations.max().unwrap() <= 8, "noise of {noise} codes is amplified");
            (0..100).for_each(|_| drop(capture_levels(intake, scene, noise, rng)));
            assert_eq!(capture_levels(intake, scene, 0, rng), expected);
        });
    }
}

#[test]
fn a_warm_body_changes_the_background_by_at_most_a_level_a_frame() {
    for body_width in [2, 12, 40] {
        with_intake(|intake, rng| {
            let scene = |x, y| if x < body_width { BODY_CODE } else { get_room_code(x, y) };
            let first = capture_levels(intake, get_room_code, 0, rng);
            let mut previous = first[63];
            for _ in 0..100 {
                let levels = capture_levels(intake, scene, 0, rng);
                assert!(levels[0] == 255 && levels[63].abs_diff(previous) <= 1);
                previous = levels[63];
            }
            // A body that covers under a sixteenth of the frame does not move the window at all.
            assert_eq!(previous == first[63], body_width == 2);
        });
    }
}

#[test]
fn the_window_follows_a_slow_drift_without_clipping() {
    with_intake(|intake, rng| {
        let mut levels = Vec::new();
        for frame in 0..1500 {
            levels = capture_levels(intake, |x, y| get_room_code(x, y) + frame / 2, 0, rng);
        }
        assert!(levels[63] < 255 && measure_contrast(&levels) > 60, "{:?}", &levels[..64]);
    });
}

#[test]
fn the_window_narrows_after_a_hot_object_leaves() {
    with_intake(|intake, rng| {
        capture_levels(intake, |x, y| if y < 5 { 33_000 } else { get_room_code(x, y) }, 0, rng);
        let initial = measure_contrast(&capture_levels(intake, get_room_code, 0, rng));
        (0..600).for_each(|_| drop(capture_levels(intake, get_room_code, 0, rng)));
        let settled = capture_levels(intake, get_room_code, 0, rng);
        assert!(initial < 16 && measure_contrast(&settled) > 16);
        assert_eq!(capture_levels(intake, get_room_code, 0, rng), settled);
    });
}

#[test]
fn the_window_is_fitted_again_after_a_blank_frame() {
    with_intake(|intake, rng| {
        capture_levels(intake, |_, _| 0, 0, rng);
        assert_eq!(measure_contrast(&capture_levels(intake, get_room_code, 0, rng)), 171);
    });
}
