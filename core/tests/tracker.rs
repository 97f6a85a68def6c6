use fastrand::Rng;
use proptest::prelude::*;
use salient_core::track::Tracker;
use salient_core::{Background, Error, Fused, Grid, Map, Rect, Regional, Rotation, Scorer, Size};

use crate::{RandomizedBuffer, generate_frame, seeded, sensors, with_grid};

/// Squares come, wander and go over a texture that is now and then shifted, relit or replaced.
/// Checks that ids are never shared or reused, and that each that arrives departs once.
fn run_busy_scene(frames: u32, seed: u64) {
    const SIZE: Size = Size::new(32, 24);
    let rng = &mut Rng::with_seed(seed);
    let (mut memory, mut scratch) =
        (vec![0; Tracker::bytes(SIZE)], vec![0; Tracker::scratch_bytes(SIZE)]);
    let mut tracker = Tracker::new(SIZE, &mut memory).unwrap();
    let (mut squares, mut scene, mut pan) = ([[0_i32; 4]; 10], 0, 0);
    let (mut newest, mut present, mut ended) = (0, Vec::new(), std::collections::HashSet::new());
    for time in 0..frames {
        scene += u32::from(rng.u32(..700) == 0);
        pan += u32::from(time % 1000 > 900);
        let texture = |index: u32| {
            ((index % 32 + pan) / 3 * 37 + index / 96 * 101 + scene * (index / 64)) % 120
        };
        let mut cells = Vec::from_iter(
            (0..32 * 24).map(|index| [(texture(index) * (8 + time / 300 % 3) / 8) as u8; 3]),
        );
        for (index, [x, y, dx, dy]) in squares.iter_mut().enumerate() {
            if rng.u32(..60) == 0 {
                (*x, *y, *dx, *dy) =
                    (rng.i32(0..128), rng.i32(0..96), rng.i32(-3..4), rng.i32(-3..4));
            }
            (*x, *y) = (*x + *dx, *y + *dy);
            for (x, y) in (0..9).map(|index| (*x / 4 + index % 3, *y / 4 + index / 3)) {
                if (0..32).contains(&x) && (0..24).contains(&y) {
                    cells[(32 * y + x) as usize] = [250, 25 * index as u8, 0];
                }
            }
        }
        tracker.watch(&Grid::new(&mut cells, SIZE).unwrap(), &mut scratch).unwrap();
        let objects = tracker.update(None, &mut scratch).unwrap().to_vec();
        for id in tracker.departed() {
            present.swap_remove(present.iter().position(|other| other == id).unwrap());
            ended.insert(*id);
        }
        for (index, tracked) in objects.iter().enumerate() {
            assert!(objects[..index].iter().all(|other| other.id != tracked.id));
            assert!(tracked.id > 0 && !ended.contains(&tracked.id));
            assert_eq!(present.contains(&tracked.id), tracked.moved && !tracked.arrived);
            present.extend(tracked.arrived.then_some(tracked.id));
            newest = newest.max(tracked.id);
        }
    }
    assert!(newest > frames / 100, "only {newest} ids");
}

#[test]
fn ids_are_never_shared_or_reused() {
    run_busy_scene(5000, 1);
}

#[test]
#[ignore = "slow"]
fn a_million_frames_wrap_no_counter() {
    run_busy_scene(1_000_000, 2);
}

#[test]
fn a_grid_of_another_size_and_short_buffers_are_refused() {
    let size = Size::new(8, 6);
    let needed = Tracker::bytes(size);
    let (mut memory, mut scratch) = (vec![0; needed], vec![0; Tracker::scratch_bytes(size)]);
    assert_eq!(Tracker::new(size, &mut memory[1..]).err(), Some(Error::BufferTooSmall { needed }));
    let (mut tracker, mut cells) = (Tracker::new(size, &mut memory).unwrap(), [[0; 3]; 48]);
    let turned = tracker.watch(&Grid::new(&mut cells, Size::new(6, 8)).unwrap(), &mut scratch);
    assert_eq!(turned, Err(Error::Setting { name: "the grid's width", min: 8, max: 8 }));
    let needed = scratch.len();
    let short = tracker.watch(&Grid::new(&mut cells, size).unwrap(), &mut scratch[1..]);
    assert_eq!(short, Err(Error::BufferTooSmall { needed }));
}

/// A tracker's objects and map after a bright square has crossed a plain scene for a while.
fn track_crossing_square(scored: Option<&Map<'_>>) -> (Vec<Rect>, Vec<u8>, u8) {
    const SIZE: Size = Size::new(32, 24);
    let (mut memory, mut scratch) = ([0; Tracker::bytes(SIZE)], [0; Tracker::scratch_bytes(SIZE)]);
    let mut tracker = Tracker::new(SIZE, &mut memory).unwrap();
    for time in 0..12 {
        let mut frame = [[[60; 3]; 32]; 24];
        if time > 0 {
            frame[4..8].iter_mut().for_each(|row| row[time..time + 4].fill([200; 3]));
        }
        tracker.watch(&Grid::new(frame.as_flattened_mut(), SIZE).unwrap(), &mut scratch).unwrap();
        tracker.update(scored, &mut scratch).unwrap();
        assert_eq!(tracker.was_cut(), time == 0);
    }
    let mut cells = [9; SIZE.area()];
    let map = tracker.map(&mut cells).unwrap();
    assert_eq!(map.rotation(), Rotation::None);
    let boxes = tracker.objects().iter().map(|tracked| tracked.object.bounds);
    (boxes.collect(), map.cells().to_vec(), map.strength())
}

#[test]
fn the_trackers_map_is_the_scorers_with_what_moves_at_full_value() {
    let size = Size::new(32, 24);
    let moving = Rect { x: 11, y: 4, width: 4, height: 4 };
    let still = Rect { x: 20, y: 15, width: 6, height: 5 };
    let paint_map = |areas: &[(Rect, u8)]| {
        Vec::from_iter((0..32 * 24).map(|index| {
            let cell = Rect { x: index % 32, y: index / 32, width: 1, height: 1 };
            areas.iter().find(|(area, _)| area.contains(cell)).map_or(0, |&(_, value)| value)
        }))
    };
    // The network may round one corner of the square.
    let assert_map =
        |scored: Option<&Map<'_>>, expected_boxes: &[Rect], expected_cells: Vec<u8>| {
            let (boxes, cells, strength) = track_crossing_square(scored);
            assert_eq!((&boxes[..], strength), (expected_boxes, 255));
            let differences =
                Vec::from_iter(cells.into_iter().zip(expected_cells).filter(|(a, b)| a != b));
            assert!(matches!(differences[..], [] | [(0, 255)]), "{differences:?}");
        };
    assert_map(None, &[moving], paint_map(&[(moving, 255)]));

    let cells = paint_map(&[(still, 180)]);
    let map = Map::new(&cells, size, size, 150).unwrap();
    assert_map(Some(&map), &[moving, still], paint_map(&[(moving, 255), (still, 180)]));
}

#[test]
fn a_pale_square_of_any_size_arrives_once_in_a_grey_scene() {
    const SIZE: Size = Size::new(64, 48);
    let (mut memory, mut scratch) =
        (vec![0; Tracker::bytes(SIZE)], vec![0; Tracker::scratch_bytes(SIZE)]);
    for (length, start_time) in [2, 4, 8].into_iter().flat_map(|length| [(length, 1), (length, 10)])
    {
        let mut tracker = Tracker::new(SIZE, &mut memory).unwrap();
        let mut arrival_count = 0;
        for time in 0..start_time + 16 {
            let mut frame = [[[60; 3]; 64]; 48];
            for row in frame[20..][..length].iter_mut().filter(|_| time >= start_time) {
                row[10 + time - start_time..][..length].fill([200; 3]);
            }
            tracker
                .watch(&Grid::new(frame.as_flattened_mut(), SIZE).unwrap(), &mut scratch)
                .unwrap();
            let objects = tracker.update(None, &mut scratch).unwrap();
            arrival_count += objects.iter().filter(|tracked| tracked.arrived).count();
        }
        assert_eq!(arrival_count, 1, "{length} cells, from frame {start_time}");
    }
}

#[test]
fn an_idle_scene_is_scored_at_first_now_and_then_and_after_a_reset() {
    let size = Size::new(8, 6);
    let (mut memory, mut scratch) =
        (vec![0; Tracker::bytes(size)], vec![0; Tracker::scratch_bytes(size)]);
    let mut tracker = Tracker::new(size, &mut memory).unwrap();
    let map = Map::new(&[0; 48], size, size, 0).unwrap();
    let scored = Vec::from_iter((0..300).filter(|&time| {
        if time == 290 {
            tracker.reset();
        }
        let should_score =
            tracker.watch(&Grid::new(&mut [[90; 3]; 48], size).unwrap(), &mut scratch);
        tracker.update(should_score.unwrap().then_some(&map), &mut scratch).unwrap();
        should_score.unwrap()
    }));
    assert_eq!(scored, [0, 128, 256, 290]);
}

#[test]
fn update_without_watch_is_an_error() {
    let size = Size::new(8, 6);
    let (mut memory, mut scratch) =
        (vec![0; Tracker::bytes(size)], vec![0; Tracker::scratch_bytes(size)]);
    let mut tracker = Tracker::new(size, &mut memory).unwrap();
    assert_eq!(tracker.update(None, &mut scratch), Err(Error::NoFrame));
    tracker.watch(&Grid::new(&mut [[90; 3]; 48], size).unwrap(), &mut scratch).unwrap();
    assert_eq!(tracker.update(None, &mut scratch), Ok(&[][..]));
    assert_eq!(tracker.update(None, &mut scratch), Err(Error::NoFrame));
}

#[test]
fn linger_follows_the_frame_interval_until_it_is_set() {
    let mut memory = vec![0; Tracker::bytes(Size::new(8, 6))];
    let mut tracker = Tracker::new(Size::new(8, 6), &mut memory).unwrap();
    for (interval_ms, expected) in [(500, 20), (33, 300), (60_000, 1), (100, 100)] {
        tracker.set_frame_interval_ms(interval_ms).unwrap();
        assert_eq!(tracker.linger, expected);
    }
    tracker.linger = 7;
    tracker.set_frame_interval_ms(500).unwrap();
    assert_eq!(tracker.linger, 7);
    assert!(tracker.set_frame_interval_ms(0).is_err() && tracker.set_sensitivity(101).is_err());
    assert_eq!(tracker.set_ignore_mask(Some(&[0; 5])), Err(Error::BufferTooSmall { needed: 6 }));
}

#[test]
fn every_methods_scratch_is_enough_on_the_default_grid() {
    for size in (1..=64).flat_map(|length| [Size::new(64, length), Size::new(length, 64)]) {
        let methods = [
            Regional::scratch_bytes(size),
            Background::scratch_bytes(size),
            Fused::SMALL.model_scratch_bytes(),
        ];
        assert!(methods.iter().all(|&bytes| bytes >= Tracker::scratch_bytes(size)), "{size:?}");
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_video_gives_objects_in_the_window_whatever_the_memory_held(sensor in sensors(), seed: u64) {
        let (size, rng) = (sensor.grid_size(), &mut Rng::with_seed(seed));
        let mut frames = vec![generate_frame(&sensor, rng)];
        for _ in 0..7 {
            let (mut next, other) = (frames[frames.len() - 1].clone(), generate_frame(&sensor, rng));
            let (start, end) = (rng.usize(..next.len()), rng.usize(..next.len()));
            match rng.u8(..4) {
                0 => next.rotate_left(start.min(sensor.stride as usize * 3)),
                _ if start < end => next[start..end].copy_from_slice(&other[start..end]),
                _ => {}
            }
            frames.push(next);
        }
        let [first, second] = [(); 2].map(|()| {
            let mut memory = RandomizedBuffer::new(Tracker::bytes(size), rng);
            let scratch_bytes = Tracker::scratch_bytes(size).max(Regional::DEFAULT.scratch_needed(size));
            let (mut scratch, mut cells) = (RandomizedBuffer::new(scratch_bytes, rng), RandomizedBuffer::new(size.area(), rng));
            let mut tracker = Tracker::new(size, memory.bytes()).unwrap();
            tracker.set_frame_interval_ms([1, 33, 500, u32::MAX][seed as usize % 4]).unwrap();
            Vec::from_iter(frames.iter().map(|frame| with_grid(&sensor, frame, |grid| {
                let objects = tracker.track(grid, &Regional::DEFAULT, scratch.bytes(), cells.bytes());
                (objects.unwrap().to_vec(), tracker.map(cells.bytes()).unwrap().cells().to_vec())
            })))
        });
        for (objects, _) in &first {
            prop_assert!(objects.is_sorted_by_key(|tracked| !tracked.moved));
            for object in objects.iter().map(|tracked| tracked.object) {
                prop_assert!(object.area > 0 && sensor.scored().contains(object.bounds));
                prop_assert!(object.area <= object.bounds.area());
                prop_assert_eq!(object.bounds.clamp_point(object.centroid), object.centroid);
            }
        }
        prop_assert_eq!(first, second);
    }
}
