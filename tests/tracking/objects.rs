//! Arrivals, ids and departures at a video's frame rate.

use image::{Rgb, RgbImage};
use salient::{Method, Pipeline};
use salient_tests::frames::load_qvga_sample;
use salient_tests::video::{TrackerRun, count_arrivals};

use super::{
    BLUE, SCENES, assert_nothing_moved, crop_view, find_id, get_moved, load_panorama, make_rect,
    paint_box, render_frames, track_frames,
};

#[test]
fn every_method_reports_one_arrival_and_one_departure_for_a_small_plain_object() {
    let (scene, get_bounds) = (load_qvga_sample("coffee"), |time: u16| {
        make_rect(4 * time.saturating_sub(10), 200, 12, 12)
    });
    for method in Method::ALL {
        let results = TrackerRun {
            pipeline: Pipeline { method, ..Pipeline::default() },
            ..TrackerRun::default()
        }
        .track(render_frames(110, |time| {
            paint_box(&scene, get_bounds(time), |rgb| if time < 10 { rgb } else { BLUE })
        }));
        let id = find_id(&results[14], get_bounds(14)).unwrap();
        for time in 14..85 {
            assert_eq!(
                find_id(&results[usize::from(time)], get_bounds(time)),
                Some(id),
                "{method}, {time}"
            );
            assert_eq!(results[usize::from(time)].objects[0].id, id);
        }
        let arrived =
            results.iter().flat_map(|step| &step.objects).filter(|tracked| tracked.arrived);
        assert_eq!(Vec::from_iter(arrived.map(|tracked| tracked.id)), [id]);
        assert_eq!(Vec::from_iter(results.iter().flat_map(|result| result.departed.clone())), [id]);
    }
}

#[test]
fn an_object_that_is_in_the_first_frame_arrives_once() {
    for (name, start) in SCENES.into_iter().zip([150, 60, 0]) {
        let (scene, get_bounds) =
            (load_qvga_sample(name), |time: u16| make_rect(start + 4 * time, 120, 40, 40));
        let results = track_frames(30, |time| paint_box(&scene, get_bounds(time), |_| BLUE));
        assert!(find_id(&results[29], get_bounds(29)).is_some(), "{name}");
        assert_eq!(count_arrivals(&results), 1, "{name}");
    }
}

#[test]
fn an_object_that_fades_in_and_creeps_has_moved() {
    let (scene, get_bounds) =
        (load_qvga_sample("gravel"), |time: u16| make_rect(100 + time / 4, 100, 25, 40));
    // It fades in, so that no cell ever changes by much.
    let results = track_frames(120, |time| {
        let mix = |own: u8, blue: u8| {
            (u16::from(own) * (30 - time.min(30)) + u16::from(blue) * time.min(30)) / 30
        };
        paint_box(&scene, get_bounds(time), |rgb| [0, 1, 2].map(|c| mix(rgb[c], BLUE[c]) as u8))
    });
    assert!(find_id(&results[119], get_bounds(119)).is_some());
}

#[test]
fn a_plain_object_that_stops_keeps_its_box_and_its_id() {
    // On a fine texture, a plain object at rest resembles the ghost of a textured one.
    let texture = RgbImage::from_fn(320, 240, |x, y| {
        Rgb([30 + (((x / 5).pow(2) + 7 * (y / 5).pow(2)) % 40) as u8; 3])
    });
    let cases = SCENES.map(|name| (name, load_qvga_sample(name), BLUE));
    for (name, scene, color) in cases.into_iter().chain([("texture", texture, [230; 3])]) {
        let get_bounds = |time: u16| make_rect(25 + 10 * time.min(20), 95, 55, 55);
        let results = track_frames(150, |time| {
            paint_box(&scene, get_bounds(time), |rgb| if time < 5 { rgb } else { color })
        });
        let id = find_id(&results[20], get_bounds(20)).unwrap();
        let lost_time = (25..150)
            .find(|&time| find_id(&results[usize::from(time)], get_bounds(time)) != Some(id));
        assert_eq!(lost_time, None, "{name}");
    }
}

#[test]
fn what_moves_is_found_during_a_pan() {
    let (panorama, get_bounds) =
        (load_panorama("gravel"), |time: u16| make_rect(60 + 2 * time, 100, 40, 50));
    let results = track_frames(50, |time| {
        paint_box(&crop_view(&panorama, [6 * time, 50], 320), get_bounds(time), |_| BLUE)
    });
    let id = find_id(&results[15], get_bounds(15));
    assert!(
        id.is_some()
            && (15..50).all(|time| find_id(&results[usize::from(time)], get_bounds(time)) == id)
    );
}

#[test]
fn ids_last_through_a_crossing_and_missed_frames() {
    let scene = load_qvga_sample("gravel");
    for speed in [2, 5] {
        let frames = 240 / speed;
        let get_bounds = |time: u16| {
            [make_rect(20 + speed * time, 100, 30, 50), make_rect(270 - speed * time, 105, 30, 50)]
        };
        let results = track_frames(frames, |time| match time {
            0..3 | 14..18 => scene.clone(),
            _ => paint_box(
                &paint_box(&scene, get_bounds(time)[0], |_| BLUE),
                get_bounds(time)[1],
                |_| [200, 40, 40],
            ),
        });
        let get_ids = |time: u16| {
            get_bounds(time).map(|expected| find_id(&results[usize::from(time)], expected).unwrap())
        };
        assert_ne!(get_ids(12)[0], get_ids(12)[1]);
        assert_eq!(get_ids(12), get_ids(frames - 1), "at speed {speed}");
        assert!(results.iter().all(|result| result.departed.is_empty()));
    }
}

#[test]
fn two_objects_that_meet_and_turn_back_keep_their_ids() {
    let scene = load_qvga_sample("gravel");
    let get_bounds = |time: u16| {
        let offset = 4 * time.min(60 - time);
        [make_rect(20 + offset, 100, 30, 50), make_rect(280 - offset, 105, 30, 50)]
    };
    let results = track_frames(55, |time| {
        let boxes = get_bounds(time).into_iter().zip([BLUE, [200, 40, 40]]).filter(|_| time >= 3);
        boxes.fold(scene.clone(), |image, (bounds, color)| paint_box(&image, bounds, |_| color))
    });
    let get_ids = |time: u16| {
        get_bounds(time).map(|expected| find_id(&results[usize::from(time)], expected).unwrap())
    };
    assert_eq!(get_ids(12), get_ids(54));
}

#[test]
fn an_object_that_enters_where_another_has_left_gets_a_new_id() {
    let scene = load_qvga_sample("gravel");
    let get_bounds =
        |time: u16| make_rect(if time < 45 { 80 + 6 * time } else { 590 - 6 * time }, 100, 30, 50);
    let results = track_frames(60, |time| {
        paint_box(&scene, get_bounds(time), |rgb| if time < 3 { rgb } else { BLUE })
    });
    let [first, second] =
        [20, 59].map(|time| find_id(&results[usize::from(time)], get_bounds(time)).unwrap());
    assert!(first != second && count_arrivals(&results) == 2);
}

/// A slow object lets the tracker skip every other frame, so both parities matter.
#[test]
fn beside_a_slow_object_a_cut_and_an_arrival_are_not_missed() {
    let (before, after) = (load_qvga_sample("gravel"), load_qvga_sample("astronaut"));
    for event_time in [30, 31] {
        let draw_slow =
            |time| {
                paint_box(&before, make_rect(20 + time, 30, 40, 60), |rgb| {
                    if time < 3 { rgb } else { BLUE }
                })
            };
        let cut = track_frames(
            35,
            |time| if time < event_time { draw_slow(time) } else { after.clone() },
        );
        assert_eq!(cut.iter().rposition(|result| result.cut), Some(event_time.into()));

        let joined = track_frames(event_time + 3, |time| {
            let bounds = make_rect(6 * time, 170, 30, 50 * u16::from(time >= event_time));
            paint_box(&draw_slow(time), bounds, |_| BLUE)
        });
        assert_eq!(count_arrivals(&joined), 2, "at frame {event_time}");
    }
}

#[test]
fn a_cut_ends_every_id() {
    for (from, to) in [("coffee", "astronaut"), ("astronaut", "gravel"), ("gravel", "coffee")] {
        let (before, after) = (load_qvga_sample(from), load_qvga_sample(to));
        let draw = |time| {
            if time < 20 {
                paint_box(&before, make_rect(5 * time, 190, 30, 30), |_| BLUE)
            } else {
                after.clone()
            }
        };
        let results = track_frames(50, draw);
        let old = Vec::from_iter(results[19].objects.iter().map(|tracked| tracked.id));
        assert!(results[20].departed.contains(&old[0]), "{from}");
        assert!(
            results[20..].iter().flat_map(|step| &step.objects).all(|new| !old.contains(&new.id))
        );
        assert_nothing_moved(&results[20..], to);
    }
}

#[test]
fn a_blank_or_saturated_frame_loses_no_track() {
    let (scene, get_bounds) =
        (load_qvga_sample("gravel"), |time: u16| make_rect(4 * time, 90, 30, 60));
    for value in [0, 128, 255] {
        let results = track_frames(50, |time| match time {
            0..5 => scene.clone(),
            20..30 => RgbImage::from_pixel(320, 240, Rgb([value; 3])),
            _ => paint_box(&scene, get_bounds(time), |_| BLUE),
        });
        assert_eq!(
            find_id(&results[49], get_bounds(49)),
            Some(find_id(&results[19], get_bounds(19)).unwrap())
        );
        assert!(
            results[1..].iter().all(|result| !result.cut && result.departed.is_empty()),
            "{value}"
        );
        assert_eq!(count_arrivals(&results), 1, "{value}");
    }
}

#[test]
fn a_lasting_blank_frame_is_a_cut() {
    let scene = load_qvga_sample("coffee");
    let results =
        track_frames(80, |time| if time < 10 { scene.clone() } else { RgbImage::new(320, 240) });
    assert_eq!(results[1..].iter().filter(|result| result.cut).count(), 1);
    assert_eq!(results[79].objects, []);
}

#[test]
fn a_one_frame_glint_does_not_arrive() {
    let scene = load_qvga_sample("gravel");
    let glint = paint_box(&scene, make_rect(100, 100, 40, 40), |_| [255; 3]);
    assert_nothing_moved(
        &track_frames(30, |time| if time == 15 { &glint } else { &scene }.clone()),
        "glint",
    );
}

#[test]
fn many_parked_objects_hide_no_new_one() {
    let (scene, get_bounds) = (load_qvga_sample("gravel"), |time: u16| {
        make_rect(4 * time.saturating_sub(60), 205, 20, 25)
    });
    for parked_count in [8, 20] {
        let results = track_frames(100, |time| {
            let parked = (0..parked_count * u16::from(time >= 5)).map(|index| {
                make_rect(5 + 60 * (index % 5) + 2 * time.min(12), 5 + 48 * (index / 5), 30, 25)
            });
            let walker = (time >= 60).then(|| get_bounds(time));
            parked
                .chain(walker)
                .fold(scene.clone(), |image, bounds| paint_box(&image, bounds, |_| BLUE))
        });
        assert!(
            (80..100).all(|time| find_id(&results[usize::from(time)], get_bounds(time)).is_some()),
            "{parked_count}"
        );
    }
}

#[test]
fn what_reappears_in_one_position_stops_arriving_and_a_passer_by_still_arrives() {
    let (scene, get_bounds) = (load_qvga_sample("gravel"), |time: u16| {
        make_rect(4 * time.saturating_sub(400), 95, 30, 50)
    });
    let results = track_frames(470, |time| match (time, time % 40) {
        (400.., _) => paint_box(&scene, get_bounds(time), |_| BLUE),
        (_, phase @ 10..22) => {
            paint_box(&scene, make_rect(140 + 2 * phase.abs_diff(16), 100, 30, 30), |_| BLUE)
        }
        _ => scene.clone(),
    });
    assert_eq!(
        [0..100, 100..400, 400..470].map(|frames| count_arrivals(&results[frames])),
        [2, 0, 1]
    );
}

#[test]
fn a_cut_between_plain_backdrops_leaves_an_object_wherever_the_map_is_confident() {
    let draw_shot = |backdrop, x| {
        paint_box(&RgbImage::from_pixel(320, 240, Rgb(backdrop)), make_rect(x, 80, 70, 160), |_| {
            [200, 60, 50]
        })
    };
    for backdrop in [[60, 48, 36], [30, 90, 120]] {
        let results = track_frames(400, |time| {
            if time < 30 { draw_shot([60, 48, 36], 30) } else { draw_shot(backdrop, 220) }
        });
        for (time, result) in results.iter().enumerate() {
            let is_confident = result.saliency.strength >= 128;
            // An object may outlast its map by the one frame after the cut.
            let has_object = !result.objects.is_empty();
            assert!(is_confident == has_object || (has_object && time == 31), "frame {time}");
            assert!(
                time < 35 || result.objects.iter().all(|tracked| tracked.object.bounds.x > 200)
            );
        }
        assert_eq!(get_moved(&results[399]), []);
    }
}
