use fastrand::Rng;
use proptest::prelude::*;
use salient_core::decide::{Crop, Object};
use salient_core::track::{Framer, Selection, Tracked};
use salient_core::{Format, Rect, Sensor};

use crate::seeded;

const WIDEST: Rect = square(40, 0, 240);

const fn square(x: u16, y: u16, length: u16) -> Rect {
    Rect { x, y, width: length, height: length }
}

fn create_framer() -> Framer {
    Framer::new(Crop::new(1, 1).unwrap(), &Sensor::new(Format::Gray8, 320, 240))
}

/// Where the window comes to rest.
fn settle(framer: &mut Framer, subject: Option<Rect>) -> Rect {
    (0..300).map(|_| framer.follow(subject)).fold(Rect::default(), |_, window| window)
}

#[test]
fn the_zoom_and_the_margin_set_the_windows_size() {
    let first = |mut framer: Framer| framer.follow(Some(square(150, 110, 20)));
    assert_eq!(first(create_framer()), square(100, 60, 120));
    assert_eq!(first(create_framer().zoom(1).unwrap()), WIDEST);
    assert_eq!(first(create_framer().zoom(24).unwrap()), square(140, 100, 40));
    assert_eq!(first(create_framer().zoom(24).unwrap().margin(100)), square(130, 90, 60));
}

#[test]
fn with_no_subject_the_window_waits_60_frames_and_then_zooms_out() {
    let mut framer = create_framer();
    let close = framer.follow(Some(square(10, 10, 20)));
    let waited = (0..100).take_while(|_| framer.follow(None) == close).count();
    assert!((59..=61).contains(&waited), "{waited}");
    assert_eq!([settle(&mut framer, None), framer.widest()], [WIDEST; 2]);
}

#[test]
fn the_widest_window_is_in_the_middle_of_the_sensors_window() {
    let window = Some(Rect { x: 30, y: 20, width: 200, height: 100 });
    let sensor = Sensor { window, ..Sensor::new(Format::Gray8, 320, 240) };
    let widest = |width, height| Framer::new(Crop::new(width, height).unwrap(), &sensor).widest();
    assert_eq!(widest(1, 1), square(80, 20, 100));
    assert_eq!(widest(4, 1), Rect { x: 30, y: 45, width: 200, height: 50 });
}

#[test]
fn the_window_zooms_in_only_when_the_subject_has_shrunk_to_half() {
    let mut framer = create_framer().zoom(8).unwrap();
    let settle_width =
        |framer: &mut Framer, length| settle(framer, Some(square(140, 100, length))).width;
    assert_eq!([80, 41, 40].map(|length| settle_width(&mut framer, length)), [160, 160, 80]);
}

#[test]
fn a_subject_too_large_for_any_window_moves_it_only_by_going_far() {
    let mut framer = create_framer();
    let create_subject = |x| Some(Rect { x, y: 0, width: 250, height: 240 });
    assert_eq!([0, 20, 60].map(|x| settle(&mut framer, create_subject(x)).x), [5, 5, 65]);
}

#[test]
fn the_window_jumps_after_a_reset_and_pans_from_a_given_start() {
    let (subject, target) = (Some(square(290, 210, 20)), square(200, 120, 120));
    let mut framer = create_framer().starting_at(square(0, 0, 120));
    assert_eq!(framer.follow(subject), square(2, 1, 120));
    // 6.4 pixels a frame, after accelerating for 4 frames.
    let frame_count = (0..100).take_while(|_| framer.follow(subject).x < 100).count();
    assert!((15..=17).contains(&frame_count), "{frame_count}");
    framer.reset();
    assert_eq!(framer.follow(subject), target);
}

#[test]
fn a_steady_walk_gives_a_steady_pan_with_room_ahead() {
    for step in 1..=6 {
        let mut framer = create_framer();
        let subjects = Vec::from_iter((40..=220).step_by(step).map(|x| square(x, 100, 40)));
        let windows = Vec::from_iter(subjects.iter().map(|&subject| framer.follow(Some(subject))));
        assert!(subjects.iter().zip(&windows).all(|(&subject, window)| window.contains(subject)));
        for [previous, next] in windows[windows.len() - 8..].array_windows() {
            assert!(usize::from(next.x - previous.x).abs_diff(step) <= 1, "{step}: {windows:?}");
        }
        let room_ahead = windows.last().unwrap().x + 120 - (subjects.last().unwrap().x + 40);
        assert!(room_ahead >= 10, "{step}: {room_ahead}");
    }
}

#[test]
fn jitter_leaves_the_window_still_before_and_after_a_walk() {
    let (mut framer, rng) = (create_framer(), &mut Rng::with_seed(1));
    let mut jitter = |framer: &mut Framer, x: u16| {
        let subject = square(x + rng.u16(..20), 90 + rng.u16(..20), 36 + rng.u16(..8));
        framer.follow(Some(subject))
    };
    let first = jitter(&mut framer, 50);
    assert!((0..300).all(|_| jitter(&mut framer, 50) == first));
    let walk = (50..180).step_by(3).chain([180; 40]);
    let last = walk.map(|x| jitter(&mut framer, x)).fold(first, |_, window| window);
    assert!(last.x > first.x + 100);
    assert!((0..300).all(|_| jitter(&mut framer, 180) == last));
}

const LEFT: Rect = square(20, 100, 30);
const RIGHT: Rect = square(270, 100, 30);

fn create_object(id: u32, bounds: Rect) -> Tracked {
    Tracked {
        object: Object { bounds, ..Object::default() },
        id,
        moved: true,
        ..Tracked::default()
    }
}

fn follow_for(framer: &mut Framer, frame_count: usize, objects: &[Tracked]) -> Rect {
    (0..frame_count).fold(Rect::default(), |_, _| framer.follow_objects(objects, false))
}

#[test]
fn the_subject_stays_when_the_order_changes_or_it_is_briefly_missing() {
    let (mut framer, left, right) =
        (create_framer(), create_object(1, LEFT), create_object(2, RIGHT));
    let window = follow_for(&mut framer, 1, &[left, right]);
    assert_eq!(follow_for(&mut framer, 100, &[right, left]), window);
    assert_eq!(follow_for(&mut framer, 12, &[right]), window);
    assert_eq!(follow_for(&mut framer, 1, &[right, left]), window);
    assert_eq!(framer.subject_id(), Some(1));
    assert!(follow_for(&mut framer, 13, &[right]).contains(RIGHT));
    assert_eq!(framer.subject_id(), Some(2));
}

#[test]
fn a_stationary_subject_yields_to_one_that_has_moved() {
    let (mut framer, stationary) =
        (create_framer(), Tracked { moved: false, ..create_object(1, LEFT) });
    let window = follow_for(&mut framer, 1, &[stationary]);
    let objects = [create_object(2, RIGHT), stationary];
    assert!(follow_for(&mut framer, 1, &objects).x <= window.x + 2);
    assert!(follow_for(&mut framer, 60, &objects).contains(RIGHT));
}

#[test]
fn the_caller_can_select_an_id_or_the_group() {
    let objects = [create_object(1, LEFT), create_object(2, square(150, 100, 30))];
    let mut framer = create_framer();
    let covered = |framer: &mut Framer, selection| {
        framer.select(selection);
        let window = follow_for(framer, 200, &objects);
        objects.map(|tracked| window.contains(tracked.object.bounds))
    };
    assert_eq!(covered(&mut framer, Selection::Id(2)), [false, true]);
    assert_eq!(covered(&mut framer, Selection::Automatic), [false, true]);
    assert_eq!(covered(&mut framer, Selection::Group), [true, true]);
    assert_eq!(covered(&mut framer, Selection::Id(1)), [true, false]);
    assert_eq!(follow_for(&mut framer, 200, &objects[1..]), WIDEST);
}

#[test]
fn the_window_jumps_at_a_cut_and_to_a_replacement_outside_it() {
    for selection in [Selection::Automatic, Selection::Group] {
        let mut framer = create_framer();
        framer.select(selection);
        let window = follow_for(&mut framer, 30, &[create_object(1, LEFT)]);
        // A new id inside the window is no reason to jump.
        assert_eq!(
            follow_for(&mut framer, 30, &[create_object(2, Rect { x: 40, ..LEFT })]),
            window
        );
        assert!(follow_for(&mut framer, 1, &[create_object(3, RIGHT)]).contains(RIGHT));
        follow_for(&mut framer, 20, &[]);
        assert_eq!(follow_for(&mut framer, 1, &[create_object(4, LEFT)]), window);
        assert_eq!(framer.follow_objects(&[], true), WIDEST);
        assert_eq!(follow_for(&mut framer, 1, &[create_object(5, LEFT)]), window);
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_subject_that_fits_and_moves_below_the_top_speed_is_never_clipped(
        aspect in [1_u16..3, 1_u16..3],
        alignment in prop::sample::select(&[1_u16, 2, 16][..]),
        zoom in 1_u8..5,
        margin in 0_u8..80,
        permille in 5_u16..60,
        seed: u64,
    ) {
        let (sensor, rng) = (Sensor::new(Format::Gray8, 640, 480), &mut Rng::with_seed(seed));
        let crop = Crop::new(aspect[0], aspect[1]).unwrap().aligned(alignment).unwrap();
        let mut framer = Framer::new(crop, &sensor).zoom(zoom).unwrap().margin(margin).speed(permille).unwrap();
        let speed = 640 * i32::from(permille) / 1000;
        let max_length = i32::from(framer.widest().width.min(framer.widest().height) - alignment);
        let (mut edges, mut steps) = ([[300, 340], [200, 240]], [[0; 2]; 2]);
        for frame_index in 0..400 {
            if rng.u8(..20) == 0 {
                steps = steps.map(|_| [rng.i32(-speed..=speed); 2].map(|step| (step + rng.i32(-1..=1)).clamp(-speed, speed)));
            }
            for (([start, end], steps), limit) in edges.iter_mut().zip(steps).zip([640, 480]) {
                let (new_start, new_end) = (*start + steps[0], *end + steps[1]);
                if new_start >= 0 && new_end <= limit && (1..=max_length).contains(&(new_end - new_start)) {
                    (*start, *end) = (new_start, new_end);
                }
            }
            let [[x, width], [y, height]] = edges.map(|[start, end]| [start as u16, (end - start) as u16]);
            let subject = Rect { x, y, width, height };
            let window = framer.follow(Some(subject));
            prop_assert!(window.contains(subject), "frame {frame_index}: {subject:?} is not in {window:?}");
            prop_assert!(sensor.scored().contains(window));
        }
    }

    #[test]
    fn a_window_respects_its_speed_limits_and_comes_to_rest_on_the_subject(
        size in [100_u16..4000, 100_u16..4000],
        aspect in [1_u16..5, 1_u16..5],
        zoom in 1_u8..5,
        permille in 10_u16..60,
        seed: u64,
    ) {
        let (sensor, rng) = (Sensor::new(Format::Gray8, size[0], size[1]), &mut Rng::with_seed(seed));
        let framer = Framer::new(Crop::new(aspect[0], aspect[1]).unwrap(), &sensor);
        let mut framer = framer.zoom(zoom).unwrap().speed(permille).unwrap();
        let speed = i32::from(size[0].max(size[1])) * i32::from(permille) / 1000 + 1;
        let (mut path, mut touches_subject) = (Vec::new(), Vec::new());
        for _ in 0..6 {
            let (width, height) = (rng.u16(1..20), rng.u16(1..20));
            let (x, y) = (rng.u16(..size[0] - width), rng.u16(..size[1] - height));
            let (subject, frames) = (Rect { x, y, width, height }, [5, 200][rng.usize(..2)]);
            path.extend((0..frames).map(|_| framer.follow(Some(subject))));
            touches_subject.extend(path[touches_subject.len()..].iter().map(|window| {
                window.contains(subject) && !window.contains(subject.expanded(1, 1))
            }));
            if frames == 200 {
                let rest = path[path.len() - 1];
                prop_assert!(rest.contains(subject), "{subject:?} is not in {rest:?}");
                prop_assert_eq!(framer.follow(Some(subject)), rest);
            }
        }
        prop_assert!(path.iter().all(|&window| sensor.scored().contains(window)));
        let path = Vec::from_iter(path.iter().map(|r| [r.x, r.y, r.width, r.height].map(i32::from)));
        for (index, [a, b, c]) in path.array_windows().enumerate() {
            // Only keeping the subject whole may override the acceleration limit.
            let is_exempt = touches_subject[index + 1..][..2].contains(&true);
            for part in 0..4 {
                prop_assert!((b[part] - a[part]).abs() <= speed + 1);
                let acceleration = (a[part] - 2 * b[part] + c[part]).abs();
                prop_assert!(is_exempt || acceleration <= speed / 4 + 3, "{a:?} {b:?} {c:?}");
            }
        }
    }
}
