//! Any sensor and any chunks: no panic, and the same grid as from the whole frame.

#![no_main]

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use salient_core::{Background, Format, Intake, Range, Regional, Scorer, Sensor};

#[derive(Arbitrary, Debug)]
struct Case<'a> {
    format: usize,
    dimensions: [u16; 2],
    padding: i8,
    is_limited_range: bool,
    grid: u8,
    black_level: u16,
    gains_q8: [u16; 3],
    chunk_lengths: [u8; 4],
    pattern: &'a [u8],
}

libfuzzer_sys::fuzz_target!(|case: Case<'_>| {
    let default_sensor = Sensor::new(
        Format::ALL[case.format % Format::ALL.len()],
        case.dimensions[0],
        case.dimensions[1],
    );
    let sensor = Sensor {
        stride: default_sensor.stride.wrapping_add_signed(case.padding.into()),
        range: if case.is_limited_range { Range::Limited } else { Range::Full },
        grid: case.grid.into(),
        black_level: case.black_level,
        gains_q8: case.gains_q8,
        ..default_sensor
    };
    let Ok(len @ ..200_000) = sensor.frame_bytes() else { return };
    let mut memory = vec![0xa5; sensor.intake_bytes()];
    let mut intake = Intake::new(&sensor, &mut memory).unwrap();
    let frame = Vec::from_iter(case.pattern.iter().copied().cycle().take(len as usize));
    let expected = intake.whole(&frame).map(|grid| grid.cells().to_vec());

    // A new intake, since one for `Gray16` adapts its gain from frame to frame.
    let mut intake = Intake::new(&sensor, &mut memory).unwrap();
    let (mut remaining, mut lengths) = (&frame[..], case.chunk_lengths.into_iter().cycle());
    while !remaining.is_empty() {
        let len = remaining.len().min(1 + usize::from(lengths.next().unwrap()));
        intake.push(remaining.split_off(..len).unwrap()).unwrap();
    }
    let grid = intake.finish();
    assert_eq!(grid.as_ref().map(|grid| grid.cells()), expected.as_deref());

    let (Ok(grid), size) = (grid, sensor.grid_size()) else { return };
    let cells = &mut vec![0; size.area()];
    if case.is_limited_range {
        Regional::DEFAULT.score(grid, &mut vec![0; Regional::scratch_bytes(size)], cells).unwrap();
    } else {
        Background::DEFAULT
            .score(grid, &mut vec![0; Background::scratch_bytes(size)], cells)
            .unwrap();
    }
});
