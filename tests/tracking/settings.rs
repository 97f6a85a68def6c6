//! What counts as an event, and a pan-tilt head's reports.

use image::{GrayImage, Luma};
use salient::Pipeline;
use salient::input::Frame;
use salient::pipeline::video::{TrackerSettings, VideoPipeline};
use salient_tests::frames::load_qvga_sample;
use salient_tests::video::count_arrivals;

use super::{
    BLUE, SCENES, SENSOR, assert_nothing_moved, crop_view, find_id, get_moved, load_panorama,
    make_rect, paint_box, track_with,
};

#[test]
fn an_object_that_stops_lingers_as_long_as_set_and_leaves_no_ghost() {
    let scene = load_qvga_sample("gravel");
    for linger in [20, 270] {
        let restart_time = 30 + linger + 30;
        let get_bounds = |time: u16| {
            make_rect(5 * (time.min(30) + time.saturating_sub(restart_time)), 90, 30, 60)
        };
        let draw =
            |time| paint_box(&scene, get_bounds(time), |rgb| if time < 5 { rgb } else { BLUE });
        let results = track_with(
            TrackerSettings { linger: Some(linger), ..TrackerSettings::default() },
            restart_time + 50,
            draw,
        );
        let (id, get_result) = (find_id(&results[20], get_bounds(20)).unwrap(), |time: u16| {
            &results[usize::from(time)]
        });
        assert_eq!(find_id(get_result(30 + linger - 8), get_bounds(30)), Some(id));
        assert_eq!(get_moved(get_result(30 + linger + 6)), []);
        assert!(find_id(get_result(restart_time + 20), get_bounds(restart_time + 20)).is_some());
        assert_eq!(get_moved(get_result(restart_time + 20)).len(), 1);
    }
}

#[test]
fn objects_outside_the_area_limits_are_left_out() {
    let scene = load_qvga_sample("gravel");
    let draw = |time| {
        let small = paint_box(&scene, make_rect(5 * time, 20, 15, 15), |_| BLUE);
        paint_box(&small, make_rect(5 * time, 120, 40, 40), |_| BLUE)
    };
    for (min_area, max_area, expected_rows) in [
        (0, u32::MAX, vec![1, 0]),
        (600, u32::MAX, vec![1]),
        (0, 600, vec![0]),
        (3000, u32::MAX, vec![]),
    ] {
        let settings = TrackerSettings {
            min_area: Some(min_area),
            max_area: Some(max_area),
            ..TrackerSettings::default()
        };
        let moved = get_moved(&track_with(settings, 30, draw)[29]);
        assert_eq!(
            Vec::from_iter(moved.iter().map(|tracked| tracked.object.bounds.y / 100)),
            expected_rows
        );
    }
}

#[test]
fn an_object_arrives_after_the_minimum_duration() {
    let scene = load_qvga_sample("gravel");
    for (interval_ms, expected_frame) in [(100, 15), (500, 7)] {
        let settings = TrackerSettings {
            frame_interval_ms: Some(interval_ms),
            min_duration_ms: Some(1000),
            ..TrackerSettings::default()
        };
        let results =
            track_with(settings, 20, |time| {
                paint_box(&scene, make_rect(8 * time, 90, 30, 60), |rgb| {
                    if time < 5 { rgb } else { BLUE }
                })
            });
        assert_eq!(
            results.iter().position(|result| !get_moved(result).is_empty()),
            Some(expected_frame)
        );
    }
}

#[test]
fn nothing_in_the_ignore_mask_is_an_object_or_wakes_the_scorer() {
    let scene = load_qvga_sample("gravel");
    let mask = GrayImage::from_fn(320, 240, |x, y| Luma([if x + 2 * y < 500 { 255 } else { 0 }]));
    let settings = TrackerSettings { ignore_mask: Some(mask), ..TrackerSettings::default() };
    let draw =
        |y, time: u16| {
            paint_box(&scene, make_rect(160 + 2 * time, y, 30, 40), |rgb| {
                if time < 3 { rgb } else { BLUE }
            })
        };
    let inside = track_with(settings.clone(), 60, |time| draw(30, time));
    assert!(inside.iter().all(|result| result.objects.is_empty()));
    assert_eq!(inside.iter().filter(|result| result.scored).count(), 1);
    assert_eq!(count_arrivals(&track_with(settings, 60, |time| draw(190, time))), 1);
}

/// The frames with a right box, while a servo turns by `gain` of the subject's offset in each.
fn count_right_boxes(name: &str, gain: f32) -> usize {
    let (panorama, mut memory, mut view_x) = (load_panorama(name), Vec::new(), 200_u16);
    let mut video =
        VideoPipeline::new(Pipeline::default(), SENSOR, &TrackerSettings::default(), &mut memory)
            .unwrap();
    let is_right = |time: &u16| {
        let subject_x = 345 + (125.0 * (f32::from(*time) / 40.0).sin()) as i32;
        let bounds = make_rect((subject_x - i32::from(view_x)) as u16, 100, 30, 60);
        let image = paint_box(&crop_view(&panorama, [view_x, 100], 320), bounds, |rgb| {
            if *time < 3 { rgb } else { BLUE }
        });
        let result = video.process_frame(&Frame::Raw(SENSOR, image.into_raw())).unwrap();
        let offset = get_moved(&result)
            .first()
            .map_or(0, |first| i32::from(first.object.bounds.center()[0]) - 160);
        let turn = (gain * offset as f32) as i16;
        view_x = view_x.saturating_add_signed(turn).min(480);
        video.tracker_mut().report_camera_turn([turn.into(), 0]);
        find_id(&result, bounds).is_some()
    };
    (0..240).filter(is_right).count()
}

#[test]
fn a_servo_that_reports_its_turns_keeps_90_percent_of_the_right_boxes() {
    for name in SCENES {
        let [fixed, following] = [0.0, 0.15].map(|gain| count_right_boxes(name, gain));
        println!("{name}: {fixed} right boxes with a fixed camera, and {following} with a servo");
        assert!(fixed >= 225 && 10 * following >= 9 * fixed, "{name}: {following} against {fixed}");
    }
}

#[test]
fn reported_turns_over_a_still_scene_are_not_motion() {
    for name in SCENES {
        let (panorama, mut memory) = (load_panorama(name), Vec::new());
        let mut video = VideoPipeline::new(
            Pipeline::default(),
            SENSOR,
            &TrackerSettings::default(),
            &mut memory,
        )
        .unwrap();
        let process = |time: u16| {
            video.tracker_mut().report_camera_turn([7, 2]);
            let image = crop_view(&panorama, [7 * time, 2 * time], 320);
            video.process_frame(&Frame::Raw(SENSOR, image.into_raw())).unwrap()
        };
        assert_nothing_moved(&Vec::from_iter((0..60).map(process)), name);
    }
}
