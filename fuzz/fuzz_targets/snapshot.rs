//! Any bytes with a valid header either restore a tracker that runs and saves, or are refused.

#![no_main]

use salient_core::track::Tracker;
use salient_core::{Grid, Rect, Size};

const SIZE: Size = Size::new(9, 7);

libfuzzer_sys::fuzz_target!(|input: (u32, bool, &[u8])| {
    let (elapsed_ms, keeps_window, bytes) = input;
    // The checksum and the grid would otherwise stop nearly every input.
    let window: &[u8] = if keeps_window { &[0, 0, 0, 0, 9, 0, 7, 0] } else { &[] };
    let body = [&[9, 0, 7, 0], window, bytes].concat();
    let (length, checksum) =
        ((body.len() as u16).to_le_bytes(), adler2::adler32_slice(&body).to_le_bytes());
    let snapshot = [&b"SALT\x01\x00"[..], &length, &checksum, &body].concat();

    let (mut memory, mut scratch) =
        ([0xa5; Tracker::bytes(SIZE)], [0xa5; Tracker::scratch_bytes(SIZE)]);
    let mut tracker = Tracker::new(SIZE, &mut memory).unwrap();
    let _ = tracker.restore(bytes, elapsed_ms);
    let is_restored = tracker.restore(&snapshot, elapsed_ms).is_ok();
    for time in 0..3 {
        let mut cells = [[90; 3]; SIZE.area()];
        cells[20 + time..24 + time].fill([250, 20, 20]);
        tracker.watch(&Grid::new(&mut cells, SIZE).unwrap(), &mut scratch).unwrap();
        for tracked in tracker.update(None, &mut scratch).unwrap() {
            assert!(tracked.id > 0 && Rect::whole(SIZE).contains(tracked.object.bounds));
        }
        assert!(is_restored || time > 0 || tracker.was_cut());
        let mut buffer = [0; Tracker::snapshot_bytes(SIZE)];
        tracker.save(&mut buffer).unwrap();
        tracker.restore(&buffer, elapsed_ms).unwrap();
    }
});
