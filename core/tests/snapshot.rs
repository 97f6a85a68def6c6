use fastrand::Rng;
use proptest::prelude::*;
use salient_core::track::{Tracked, Tracker};
use salient_core::{Error, Grid, Size};

use crate::seeded;

const SIZE: Size = Size::new(64, 48);
/// Saved after frame 11 of [`draw_frame`], when one object had arrived.
const FORMAT_1: &[u8] = include_bytes!("data/snapshot-1.bin");

/// A red square crosses a textured scene from frame 4 on, and a blue one from frame 14.
fn draw_frame(time: usize) -> Vec<[u8; 3]> {
    let draw_cell = |index: usize| match (index % 64, index / 64) {
        (x, 10..18) if time >= 4 && (2 * time..2 * time + 8).contains(&x) => [220, 30, 30],
        (x, 30..38) if time >= 14 && (time..time + 8).contains(&x) => [30, 30, 220],
        (x, y) => [70 + x / 5 * 37 % 60, 90 + (x / 3 * 11 + y / 4 * 29) % 70, 60 + y]
            .map(|value| value as u8),
    };
    (0..SIZE.area()).map(draw_cell).collect()
}

fn track_frame(tracker: &mut Tracker<'_>, size: Size, mut cells: Vec<[u8; 3]>) -> Vec<Tracked> {
    let mut scratch = vec![0; Tracker::scratch_bytes(size)];
    tracker.watch(&Grid::new(&mut cells, size).unwrap(), &mut scratch).unwrap();
    tracker.update(None, &mut scratch).unwrap().to_vec()
}

fn save_snapshot(tracker: &Tracker<'_>, size: Size) -> Vec<u8> {
    let mut buffer = vec![0xa5; Tracker::snapshot_bytes(size)];
    let length = tracker.save(&mut buffer).unwrap();
    buffer[..length].to_vec()
}

/// Checks that the first object keeps id 1 without arriving again, and that the second gets id 2.
#[track_caller]
fn assert_ids_continue(snapshot: &[u8]) {
    let mut memory = vec![0x5a; Tracker::bytes(SIZE)];
    let mut tracker = Tracker::new(SIZE, &mut memory).unwrap();
    tracker.restore(snapshot, 33).unwrap();
    let mut arrivals = Vec::new();
    for time in 12..22 {
        let objects = track_frame(&mut tracker, SIZE, draw_frame(time));
        let first = objects.iter().find(|tracked| tracked.id == 1 && tracked.moved).unwrap();
        assert!(usize::from(first.object.bounds.x).abs_diff(2 * time) <= 1 && !tracker.was_cut());
        arrivals.extend(objects.iter().filter(|tracked| tracked.arrived).map(|tracked| tracked.id));
    }
    assert_eq!(arrivals, [2]);
}

#[test]
fn ids_continue_from_a_snapshot_of_at_most_4_kib() {
    let mut memory = vec![0; Tracker::bytes(SIZE)];
    let mut tracker = Tracker::new(SIZE, &mut memory).unwrap();
    for time in 0..12 {
        track_frame(&mut tracker, SIZE, draw_frame(time));
    }
    assert_eq!(Tracker::snapshot_bytes(SIZE), 4096);
    assert_eq!(tracker.save(&mut [0; 4095]), Err(Error::BufferTooSmall { needed: 4096 }));
    assert_ids_continue(&[save_snapshot(&tracker, SIZE), vec![0xff; 9]].concat());
}

#[test]
fn a_stored_snapshot_of_format_1_opens() {
    assert_ids_continue(FORMAT_1);
}

#[test]
fn a_damaged_or_foreign_snapshot_is_an_error_that_leaves_a_fresh_tracker() {
    let flip_bit = |index: usize| {
        Vec::from_iter(
            FORMAT_1.iter().enumerate().map(|(other, &byte)| byte ^ u8::from(other == index) << 1),
        )
    };
    let mut cases = vec![(SIZE, flip_bit(4), Error::SnapshotVersion { found: 3 })];
    cases.push((Size::new(48, 64), FORMAT_1.to_vec(), Error::SnapshotGrid { found: SIZE }));
    cases.extend(
        [0, 6, 8, 12, 100, FORMAT_1.len() - 1]
            .map(|index| (SIZE, flip_bit(index), Error::Snapshot)),
    );
    cases.extend(
        [0, 11, 12, FORMAT_1.len() - 1]
            .map(|length| (SIZE, FORMAT_1[..length].to_vec(), Error::Snapshot)),
    );
    cases.extend([0, 0xff].map(|byte| (SIZE, vec![byte; 4096], Error::Snapshot)));
    for (size, snapshot, expected) in cases {
        let mut memories = [(); 2].map(|()| vec![0; Tracker::bytes(size)]);
        let [mut used, mut fresh] =
            memories.each_mut().map(|memory| Tracker::new(size, memory).unwrap());
        for time in 0..10 {
            track_frame(&mut used, size, draw_frame(time));
        }
        assert_eq!(used.restore(&snapshot, 33), Err(expected));
        assert_eq!(used.objects(), []);
        for time in 2..8 {
            assert_eq!(
                track_frame(&mut used, size, draw_frame(time)),
                track_frame(&mut fresh, size, draw_frame(time))
            );
        }
        assert_eq!(save_snapshot(&used, size), save_snapshot(&fresh, size));
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_model_fits_and_opens(width in prop_oneof![1_u16..4, 1_u16..=160], height in prop_oneof![1_u16..4, 1_u16..=160], seed: u64) {
        let (size, rng) = (Size::new(width, height), &mut Rng::with_seed(seed));
        let mut memory = vec![0; Tracker::bytes(size)];
        let mut tracker = Tracker::new(size, &mut memory).unwrap();
        tracker.set_frame_interval_ms(1000).unwrap();
        for _ in 0..3 {
            let noise = (0..size.area()).map(|_| [(); 3].map(|()| 255 * rng.u8(..2)));
            track_frame(&mut tracker, size, noise.collect());
            let snapshot = save_snapshot(&tracker, size);
            prop_assert_eq!(tracker.restore(&snapshot, 1000), Ok(()));
        }
    }

    #[test]
    fn a_forged_snapshot_is_refused_or_tracks_inside_the_grid(seed: u64) {
        let (rng, mut snapshot) = (&mut Rng::with_seed(seed), FORMAT_1.to_vec());
        for _ in 0..rng.u8(1..6) {
            snapshot[rng.usize(24..140)] = rng.u8(..);
        }
        let checksum = adler2::adler32_slice(&snapshot[12..]);
        snapshot[8..12].copy_from_slice(&checksum.to_le_bytes());
        let mut memory = vec![0; Tracker::bytes(SIZE)];
        let mut tracker = Tracker::new(SIZE, &mut memory).unwrap();
        prop_assert!(matches!(tracker.restore(&snapshot, rng.u32(..) >> rng.u32(..32)), Ok(()) | Err(Error::Snapshot)));
        for tracked in (12..15).flat_map(|time| track_frame(&mut tracker, SIZE, draw_frame(time))) {
            prop_assert!(salient_core::Rect::whole(SIZE).contains(tracked.object.bounds) && tracked.id > 0);
        }
    }
}
