use fastrand::Rng;
use proptest::prelude::*;
use salient_core::{Error, Format, Fused, Rotation, Sensor, Size};

use crate::score::{assert_scorer_invariants, score};
use crate::weights::{any_weights, with_checksum};
use crate::{seeded, sensors};

const FORMAT_1: &[u8] = include_bytes!("data/format-1.bin");
const FILES: [&[u8]; 3] =
    [FORMAT_1, include_bytes!("../weights/small.bin"), include_bytes!("../weights/medium.bin")];

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn fused_holds_the_invariants_with_any_weights_that_load(sensor in sensors(), seed: u64, changes in 0..300, file in 0..3_usize) {
        let (rng, mut file) = (&mut Rng::with_seed(seed), FILES[file].to_vec());
        for _ in 0..changes {
            let offset = rng.usize(12..file.len());
            // A sign never changes a filter's L1 norm, so most of these files load.
            file[offset] = if rng.u8(..) == 0 { rng.u8(..) } else { file[offset].wrapping_neg() };
        }
        let file = with_checksum(file);
        // Too many rejected files fail the test.
        prop_assume!(Fused::new(&file).is_ok());
        assert_scorer_invariants(&Fused::new(&file).unwrap(), &sensor, seed);
    }

    #[test]
    fn fused_holds_the_invariants_with_any_architecture(sensor in sensors(), seed: u64) {
        assert_scorer_invariants(&Fused::new(&any_weights(seed)).unwrap(), &sensor, seed);
    }
}

#[test]
fn the_common_scratch_covers_both_models_and_format_1() {
    for file in FILES {
        assert!(
            Fused::new(file).unwrap().model_scratch_bytes()
                <= Fused::scratch_bytes(Size::new(64, 48))
        );
    }
}

#[test]
fn a_file_that_cannot_run_is_refused_with_its_cause() {
    let file = Fused::BUILT_IN.file();
    let with_byte = |offset: usize, byte: u8| {
        let mut file = file.to_vec();
        file[offset] = byte;
        file
    };
    assert_eq!(Fused::new(&with_byte(4, 3)).err(), Some(Error::WeightsVersion { found: 3 }));
    // A wide view, no height, a stride of 3, a huge kernel, an unknown cue, and odd channels.
    for (offset, byte) in [(12, 192), (13, 0), (15, 3), (14, 9), (16, 4), (20, 17), (20, 0)] {
        assert_eq!(
            Fused::new(&with_checksum(with_byte(offset, byte))).err(),
            Some(Error::WeightsDesign)
        );
    }
    let mut overflowing = file.to_vec();
    // The first block's filters follow the header, the descriptor and the stem.
    overflowing[12 + 24 + 16 * (8 + 32)..][..9 * 16].fill(127);
    let rechecksummed =
        [&file[..20], &file[..file.len() - 1], &[file, &[0]].concat(), &overflowing]
            .map(|file| with_checksum(file.to_vec()));
    for damaged in
        [vec![], with_byte(0, 0), with_byte(5000, !file[5000])].iter().chain(&rechecksummed)
    {
        assert_eq!(Fused::new(damaged).err(), Some(Error::Weights));
    }
}

#[test]
fn a_rotated_sensor_gives_the_rotated_map() {
    fn rotate<T: Copy>(cells: &[T], width: usize) -> Vec<T> {
        (0..width).rev().flat_map(|x| cells.chunks(width).map(move |row| row[x])).collect()
    }
    for (mut width, mut height) in [(64, 48), (48, 64)] {
        let pixel = |i: usize| {
            let (x, y) = (i % width, i / width);
            if x.abs_diff(15) + y.abs_diff(30) < 12 {
                [200, 40, 30]
            } else {
                [x as u8, 90, 3 * y as u8]
            }
        };
        let (mut pixels, mut expected) = (Vec::from_iter((0..width * height).map(pixel)), None);
        for rotation in Rotation::ALL {
            let sensor =
                Sensor { rotation, ..Sensor::new(Format::Rgb888, width as u16, height as u16) };
            let scratch = &mut vec![0; Fused::scratch_bytes(sensor.grid_size())];
            let (map, _) =
                score(&Fused::BUILT_IN, &sensor, pixels.as_flattened(), scratch).unwrap();
            assert!(
                map.contains(&255) && expected.is_none_or(|expected| map == expected),
                "{rotation:?}"
            );
            (pixels, expected) = (rotate(&pixels, width), Some(rotate(&map, width)));
            (width, height) = (height, width);
        }
    }
}
