//! Changes that are not motion.

use fastrand::Rng;
use image::{Rgb, RgbImage};
use rayon::prelude::*;
use salient_tests::frames::{add_noise, load_qvga_sample};
use salient_tests::video::disturbances::{draw_yard, list_disturbances};

use super::{
    SCENES, assert_nothing_moved, crop_view, load_panorama, make_rect, paint_box, track_frames,
};

#[test]
fn noise_and_steps_of_exposure_are_not_motion() {
    for name in SCENES {
        let (scene, rng) = (load_qvga_sample(name), &mut Rng::with_seed(1));
        let gains = [1.0, 0.6, 1.1, 0.8, 0.85, 0.9, 0.6, 0.63, 1.0, 1.1];
        assert_nothing_moved(
            &track_frames(100, |time| add_noise(&scene, gains[usize::from(time / 10)], 4.0, rng)),
            name,
        );
    }
}

#[test]
fn flicker_and_a_change_of_white_balance_are_not_motion() {
    let scene = load_qvga_sample("astronaut");
    let apply_gain = |gain: &dyn Fn(u32, usize) -> f32| {
        RgbImage::from_fn(320, 240, |x, y| {
            Rgb([0, 1, 2].map(|c| (f32::from(scene[(x, y)][c]) * gain(y, c)) as u8))
        })
    };
    let bands =
        |time| apply_gain(&|y, _| 0.9 + 0.08 * (y as f32 / 15.0 + f32::from(time) * 0.9).sin());
    assert_nothing_moved(&track_frames(60, bands), "bands");
    let tint =
        |time| apply_gain(&|_, channel| if time < 20 { 1.0 } else { [0.75, 1.0, 1.2][channel] });
    assert_nothing_moved(&track_frames(40, tint), "tint");
}

#[test]
fn a_shadow_is_not_motion() {
    for name in SCENES {
        let scene = load_qvga_sample(name);
        let shade = |rgb: [u8; 3]| rgb.map(|value| (f32::from(value) * 0.65).round() as u8);
        assert_nothing_moved(
            &track_frames(50, |time| {
                paint_box(&scene, make_rect(5 * time, 90, 60, 80 * u16::from(time > 5)), shade)
            }),
            name,
        );
    }
}

#[test]
fn a_shake_a_pan_and_a_zoom_are_not_motion() {
    for name in SCENES {
        let (panorama, rng) = (load_panorama(name), &mut Rng::with_seed(1));
        let shaken = track_frames(80, |_| {
            crop_view(&panorama, [200 + rng.u16(..9), 100 + rng.u16(..9)], 320)
        });
        assert_nothing_moved(&shaken, &format!("{name}, shaken"));
        for speed in [1, 3, 11] {
            let panned = track_frames(60, |time| {
                crop_view(&panorama, [speed * (time.clamp(10, 50) - 10), 100 + time / 4], 320)
            });
            assert_nothing_moved(&panned, &format!("{name}, panned by {speed}"));
        }
        let zoomed = track_frames(50, |time| {
            crop_view(&panorama, [100 + 2 * time, 20 + 3 * time / 2], 560 - 4 * u32::from(time))
        });
        assert_nothing_moved(&zoomed, &format!("{name}, zoomed"));
    }
}

#[test]
fn an_idle_scene_is_rarely_scored_and_keeps_its_objects() {
    let (scene, rng) = (load_qvga_sample("coffee"), &mut Rng::with_seed(1));
    let results = track_frames(100, |_| add_noise(&scene, 1.0, 4.0, rng));
    assert!(results.iter().filter(|result| result.scored).count() <= 5);
    assert!(!results[99].objects.is_empty() && results[99].objects == results[10].objects);
}

#[test]
#[ignore = "slow"]
fn at_least_16_of_17_disturbance_clips_give_the_expected_arrivals() {
    let (disturbances, yard) = (list_disturbances(), draw_yard());
    let counts = disturbances.par_iter().map(|clip| (clip, clip.count_arrivals(&yard)));
    let wrong = counts.filter(|(clip, count)| !clip.expected_arrivals.contains(count));
    let wrong: Vec<_> = wrong.map(|(clip, count)| (clip.name, count)).collect();
    assert!(disturbances.len() == 17 && wrong.len() <= 1, "{wrong:?}");
    let required = [
        "walker",
        "slow walker",
        "walker after eight parked",
        "grey on grey",
        "distant boat",
        "slow pan",
    ];
    assert!(wrong.iter().all(|(name, _)| !required.contains(name)), "{wrong:?}");
}
