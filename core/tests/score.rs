use fastrand::Rng;
use proptest::prelude::*;
use salient_core::color::Quantizer;
use salient_core::score::{BackgroundParameters, RegionalParameters};
use salient_core::segment::{KMeans, MeanShift};
use salient_core::{Background, Error, Map, Preset, Regional, Scorer, Sensor, Size, Upscaler};

use crate::{RandomizedBuffer, generate_frame, seeded, sensors, with_grid};

pub fn score(
    scorer: &impl Scorer,
    sensor: &Sensor,
    frame: &[u8],
    scratch: &mut [u8],
) -> Result<(Vec<u8>, u8), Error> {
    let mut cells = vec![scratch[0]; sensor.grid_size().area()];
    let map = with_grid(sensor, frame, |grid| scorer.score(grid, scratch, &mut cells))?;
    Ok((map.cells().to_vec(), map.strength()))
}

/// The advertised scratch is enough and is needed, what it holds does not matter, and a flat
/// frame gives zeros.
pub fn assert_scorer_invariants(scorer: &impl Scorer, sensor: &Sensor, seed: u64) {
    let (rng, needed) = (&mut Rng::with_seed(seed), scorer.scratch_needed(sensor.grid_size()));
    let (frame, mut randomized) = (generate_frame(sensor, rng), RandomizedBuffer::new(needed, rng));
    let clean = score(scorer, sensor, &frame, &mut vec![0; needed]).unwrap();
    assert_eq!(score(scorer, sensor, &frame, randomized.bytes()), Ok(clean));
    assert_eq!(
        score(scorer, sensor, &frame, &mut randomized.bytes()[1..]),
        Err(Error::BufferTooSmall { needed })
    );
    // These bytes repeat every two bits, so packed formats are flat too.
    let flat = score(scorer, sensor, &vec![seed as u8 % 4 * 0x55; frame.len()], randomized.bytes());
    assert_eq!(flat, Ok((vec![0; sensor.grid_size().area()], 0)));
}

#[test]
fn the_constant_scratch_sizes_are_what_the_default_methods_need() {
    for grid in [Size::new(1, 1), Size::new(64, 48), Size::new(90, 160)] {
        assert_eq!(Regional::scratch_bytes(grid), Regional::DEFAULT.scratch_needed(grid));
        assert_eq!(Background::scratch_bytes(grid), Background::DEFAULT.scratch_needed(grid));
    }
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn regional_holds_the_invariants_with_any_parameters(
        sensor in sensors(), seed: u64,
        (bins, percent, max_colors) in prop_oneof![Just((16, 100, 255)), (1_u8..=16, 1_u8..=100, 1_u8..)],
        (radius, steps, permille) in (1_u8..=100, 1_u8..=8, prop_oneof![Just(10), 10_u16..=1000]),
    ) {
        let quantizer = Quantizer::new(bins, percent, max_colors).unwrap();
        let method = Regional { quantizer, mean_shift: MeanShift::new(radius, steps, permille).unwrap() };
        assert_scorer_invariants(&method, &sensor, seed);
    }

    #[test]
    fn background_holds_the_invariants_with_any_parameters(
        sensor in sensors(), seed: u64, clusters in 1_u8..=16, rounds in 1_u8..=32, alpha in 0_u8..=100, eta in 10_u16..=1000,
    ) {
        let method = Background::new(KMeans::new(clusters, rounds).unwrap(), alpha, eta).unwrap();
        assert_scorer_invariants(&method, &sensor, seed);
    }

    #[test]
    fn an_upscaled_map_has_every_row_and_no_new_extreme(seed: u64, dimensions in [1_u16..=160, 1_u16..=160], to in [1_u16..700, 1_u16..200]) {
        let (rng, size, to) = (&mut Rng::with_seed(seed), Size::new(dimensions[0], dimensions[1]), Size::new(to[0], to[1]));
        let cells = Vec::from_iter((0..size.area()).map(|_| rng.u8(50..=60)));
        let mut scratch = RandomizedBuffer::new(Upscaler::scratch_bytes(to.width), rng);
        let mut upscaler = Upscaler::new(Map::new(&cells, size, size, 0).unwrap(), to, scratch.bytes()).unwrap();
        for _ in 0..to.height {
            let row = upscaler.next_row().unwrap();
            prop_assert!(row.len() == to.width.into() && row.iter().all(|value| (50..=60).contains(value)));
        }
        prop_assert_eq!(upscaler.next_row(), None);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn regional_holds_the_invariants_with_the_paper_preset(
        sensor in sensors(), seed: u64, bins in prop_oneof![Just(16), 1_u16..=16], coverage_percent in prop_oneof![Just(100), 1_u16..=100],
        min_area_permille in 10_u16..=1000, spatial_radius_tenths in 10_u16..=40, color_radius in 1_u16..=100, steps in 1_u16..=4,
    ) {
        let preset = Preset::Paper;
        let parameters = RegionalParameters { preset, bins, coverage_percent, min_area_permille, spatial_radius_tenths, color_radius, steps };
        assert_scorer_invariants(&Regional::with(parameters).unwrap(), &sensor, seed);
    }

    #[test]
    fn background_holds_the_invariants_with_the_paper_preset(
        sensor in sensors(), seed: u64, filter_scale_percent in 25_u16..=100, clusters in 1_u16..=16, rounds in 1_u16..=9,
        candidates in 1_u16..=16, sigma_percent in 25_u16..=400, alpha in 0_u16..=100,
    ) {
        let paper = BackgroundParameters::of(Preset::Paper);
        let parameters = BackgroundParameters { filter_scale_percent, clusters, rounds, candidates, sigma_percent, alpha, ..paper };
        assert_scorer_invariants(&Background::with(parameters).unwrap(), &sensor, seed);
    }
}
