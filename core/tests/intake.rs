use fastrand::Rng;
use proptest::prelude::*;
use salient_core::{Error, Format, Intake, Matrix, Range, Sensor, Size};

use crate::{RandomizedBuffer, generate_frame, seeded, sensors, with_grid};

fn compute_cells(sensor: &Sensor, frame: &[u8]) -> Vec<[u8; 3]> {
    with_grid(sensor, frame, |grid| grid.cells().to_vec())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn any_chunks_after_a_partial_frame_give_the_whole_frames_grid(sensor in sensors(), seed: u64, max_chunk_bytes in 1_usize..700) {
        let rng = &mut Rng::with_seed(seed);
        let (frame, mut memory) = (generate_frame(&sensor, rng), RandomizedBuffer::new(sensor.intake_bytes(), rng));
        let mut intake = Intake::new(&sensor, memory.bytes()).unwrap();
        intake.push(&frame[rng.usize(..frame.len())..]).unwrap();
        intake.abandon();
        let mut rest = &frame[..];
        while !rest.is_empty() {
            intake.push(rest.split_off(..rng.usize(..=max_chunk_bytes).min(rest.len())).unwrap()).unwrap();
        }
        prop_assert_eq!(intake.finish().unwrap().cells().to_vec(), compute_cells(&sensor, &frame));
    }

    #[test]
    fn skipping_unread_rows_changes_nothing(sensor in sensors(), seed: u64) {
        let frame = generate_frame(&sensor, &mut Rng::with_seed(seed));
        let mut memory = vec![0; sensor.intake_bytes()];
        let mut intake = Intake::new(&sensor, &mut memory).unwrap();
        while let Some(row) = frame[intake.skip() as usize..].chunks(sensor.stride as usize).next() {
            intake.push(row).unwrap();
        }
        prop_assert_eq!(intake.finish().unwrap().cells().to_vec(), compute_cells(&sensor, &frame));
    }
}

#[test]
fn each_format_reads_red_from_its_documented_bytes() {
    use Format::*;
    let (y, u, v) = (76, 85, 255);
    let frames: [(Format, Vec<u8>); 22] = [
        (Rgb565Be, [0xf8, 0].repeat(4)),
        (Rgb565Le, [0, 0xf8].repeat(4)),
        (Yuyv, [y, u, y, v].repeat(2)),
        (Uyvy, [u, y, v, y].repeat(2)),
        (Yvyu, [y, v, y, u].repeat(2)),
        (Nv12, vec![y, y, y, y, u, v]),
        (Nv21, vec![y, y, y, y, v, u]),
        (Rgb888, [255, 0, 0].repeat(4)),
        (Bgr888, [0, 0, 255].repeat(4)),
        (Xrgb8888, [0, 0, 255, 77].repeat(4)),
        (I420, vec![y, y, y, y, u, v]),
        (Rgbx8888, [255, 0, 0, 77].repeat(4)),
        (Rggb10, vec![255, 3, 0, 0xfc, 0, 0, 0, 0]),
        (Bggr12, vec![0, 0, 0, 0, 0, 0xf0, 255, 15]),
        (Grbg10p, vec![0, 255, 9, 9, 0b1111_1100, 0, 0, 9, 9, 0]),
        (Gbrg12p, vec![0, 0, 0, 255, 0, 15]),
        (Rggb16, vec![0xf0, 255, 15, 0, 0, 0, 0, 0]),
        (Gbrg16, vec![0, 0, 0, 0, 0xc0, 255, 0, 0]),
        (Rggb8, vec![255, 0, 0, 0]),
        (Grbg8, vec![0, 255, 0, 0]),
        (Gbrg8, vec![0, 0, 255, 0]),
        (Bggr8, vec![0, 0, 0, 255]),
    ];
    for (format, frame) in frames {
        let red = compute_cells(&Sensor::new(format, 2, 2), &frame)[0];
        assert!(matches!(red, [254 | 255, 0, 0]), "{format:?} gives {red:?}");
    }
}

#[test]
fn each_matrix_decodes_its_own_color_bars() {
    // Red, green and blue in limited range, from ITU-R BT.601 and BT.709.
    for (matrix, bars) in [
        (Matrix::Bt601, [[81, 90, 240], [145, 54, 34], [41, 240, 110]]),
        (Matrix::Bt709, [[63, 102, 240], [173, 42, 26], [32, 240, 118]]),
    ] {
        let sensor = Sensor { matrix, range: Range::Limited, ..Sensor::new(Format::Nv12, 2, 2) };
        for (channel, [y, u, v]) in bars.into_iter().enumerate() {
            let rgb = compute_cells(&sensor, &[y, y, y, y, u, v])[0];
            let is_near = |i: usize| rgb[i].abs_diff(if i == channel { 255 } else { 0 }) <= 1;
            assert!((0..3).all(is_near), "{matrix:?} gives {rgb:?}");
        }
    }
}

#[test]
fn limited_range_spans_16_to_235() {
    let sensor = Sensor { range: Range::Limited, ..Sensor::new(Format::Gray8, 4, 1) };
    assert_eq!(compute_cells(&sensor, &[0, 16, 126, 235]), [[0; 3], [0; 3], [128; 3], [255; 3]]);
}

#[test]
fn a_frame_of_the_wrong_length_leaves_the_next_unaffected() {
    let sensor = Sensor::new(Format::Gray8, 2, 1);
    let mut memory = vec![0; sensor.intake_bytes()];
    let mut intake = Intake::new(&sensor, &mut memory).unwrap();
    for wrong in [&[][..], &[9], &[9, 9, 9]] {
        let error = Error::FrameLength { expected: 2, actual: wrong.len() as u32 };
        assert_eq!(intake.whole(wrong).err(), Some(error));
        intake.push(&[10, 20]).unwrap();
        assert_eq!(intake.finish().unwrap().cells(), [[10; 3], [20; 3]]);
    }
}

#[test]
fn the_maximum_dimensions_work() {
    for (width, height, size) in [(65_535, 2, Size::new(160, 1)), (2, 65_535, Size::new(1, 160))] {
        let sensor = Sensor { grid: 160, ..Sensor::new(Format::Xrgb8888, width, height) };
        assert_eq!(sensor.grid_size(), size);
        assert_eq!(compute_cells(&sensor, &vec![255; 8 * 65_535]), [[255; 3]; 160]);
    }
}

#[test]
fn an_invalid_sensor_or_short_memory_is_rejected() {
    let error = |sensor: Sensor, len| Intake::new(&sensor, &mut vec![0; len]).err();
    let qvga = Sensor::new(Format::Yuyv, 320, 240);
    let needed = qvga.intake_bytes();
    assert_eq!(error(qvga, needed - 1), Some(Error::BufferTooSmall { needed }));
    assert_eq!(error(Sensor { stride: 639, ..qvga }, needed), Some(Error::Stride { minimum: 640 }));
    assert_eq!(error(Sensor { stride: u32::MAX, ..qvga }, needed), Some(Error::FrameSize));
    assert_eq!(error(Sensor::new(Format::Gray8, 0, 240), needed), Some(Error::FrameSize));
    assert_eq!(error(Sensor::new(Format::Nv12, 320, 241), needed), Some(Error::OddSize));
    for grid in [0, 161] {
        assert!(matches!(error(Sensor { grid, ..qvga }, needed), Some(Error::Setting { .. })));
    }
}
