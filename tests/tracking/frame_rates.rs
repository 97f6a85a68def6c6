//! Bursts, low frame rates and sleep.

use image::RgbImage;
use salient::Pipeline;
use salient::pipeline::video::{FrameResult, TrackerSettings, VideoPipeline};
use salient_tests::frames::load_qvga_sample;
use salient_tests::video::{TrackerRun, count_arrivals};

use super::{BLUE, SCENES, SENSOR, find_id, get_moved, make_rect, paint_box, render_frames};

fn track_at(
    interval_ms: u32,
    frame_count: u16,
    draw: impl FnMut(u16) -> RgbImage,
) -> Vec<FrameResult> {
    TrackerRun::default().with_interval(interval_ms).track(render_frames(frame_count, draw))
}

#[test]
fn a_burst_from_a_cold_start_gives_a_box_in_its_second_frame_and_keeps_its_id() {
    for name in SCENES {
        let (scene, get_bounds) =
            (load_qvga_sample(name), |time: u16| make_rect(10 + 70 * time, 150, 30, 60));
        let results = track_at(1000, 5, |time| paint_box(&scene, get_bounds(time), |_| BLUE));
        let id = find_id(&results[1], get_bounds(1));
        assert!(id.is_some(), "{name}");
        for time in 2..5 {
            assert_eq!(
                find_id(&results[usize::from(time)], get_bounds(time)),
                id,
                "{name}, frame {time}"
            );
        }
        assert_eq!(get_moved(&results[4]).len(), 1, "{name}");
    }
}

#[test]
fn the_default_linger_is_ten_seconds_at_any_frame_rate() {
    let scene = load_qvga_sample("gravel");
    for frame_rate in [2, 5, 25] {
        let draw = |time: u16| {
            paint_box(&scene, make_rect(12 * time.min(10), 90, 30, 60), |rgb| {
                if time < 4 { rgb } else { BLUE }
            })
        };
        let results = track_at(1000 / u32::from(frame_rate), 10 + 12 * frame_rate, draw);
        let last = results.iter().rposition(|result| !get_moved(result).is_empty()).unwrap();
        assert!(
            last.abs_diff(10 + 10 * usize::from(frame_rate)) <= 2,
            "{frame_rate} fps: frame {last}"
        );
        assert_eq!(count_arrivals(&results), 1, "{frame_rate} fps");
    }
}

#[test]
fn a_visitor_that_covers_most_of_the_frame_is_no_cut() {
    for name in SCENES {
        let (scene, bounds) = (load_qvga_sample(name), make_rect(0, 20, 255, 220));
        let results = track_at(500, 12, |time| {
            paint_box(&scene, bounds, |rgb| if time < 10 { rgb } else { BLUE })
        });
        assert!(!results[10].cut && find_id(&results[10], bounds).is_some(), "{name}");
    }
}

#[test]
fn snapshots_of_a_still_scene_with_colored_edges_give_no_arrival() {
    for name in SCENES {
        let (scene, run) =
            (load_qvga_sample(name), TrackerRun { uses_snapshots: true, ..TrackerRun::default() });
        let results = run.with_interval(2000).track(render_frames(60, |_| scene.clone()));
        assert_eq!(count_arrivals(&results), 0, "{name}");
    }
}

#[test]
fn after_a_long_sleep_an_object_elsewhere_is_a_new_arrival_with_a_later_id() {
    let (scene, mut memory) = (load_qvga_sample("gravel"), Vec::new());
    let settings = TrackerSettings { frame_interval_ms: Some(1000), ..TrackerSettings::default() };
    let mut snapshot = None::<Vec<u8>>;
    let mut wake = |x: Option<u16>, elapsed_ms: u32| {
        let mut video =
            VideoPipeline::new(Pipeline::default(), SENSOR, &settings, &mut memory).unwrap();
        snapshot
            .iter()
            .for_each(|snapshot| video.tracker_mut().restore(snapshot, elapsed_ms).unwrap());
        let draw = |_| paint_box(&scene, make_rect(x.unwrap_or(320), 90, 30, 60), |_| BLUE);
        let result = video.process_frame(&render_frames(1, draw).next().unwrap()).unwrap();
        snapshot = Some(video.save_snapshot().unwrap());
        (
            Vec::from_iter(get_moved(&result).iter().map(|tracked| (tracked.id, tracked.arrived))),
            result.departed,
        )
    };
    assert_eq!(wake(None, 1000), (vec![], vec![]));
    assert_eq!(wake(Some(20), 1000), (vec![(1, true)], vec![]));
    assert_eq!(wake(Some(90), 1000), (vec![(1, false)], vec![]));
    assert_eq!(wake(Some(260), 3_600_000), (vec![(2, true)], vec![1]));
}
