//! Each tuned kernel against its portable reference. The Arm ones run in the emulator, where
//! `tests/firmware.rs` demands the host's bytes.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn colour_kernels_equal_their_twins(colors in vec([0_i16..=100, 0_i16..=255, 0_i16..=200, 1_i16..=99], 10..40)) {
        let quads: std::vec::Vec<_> = colors.into_iter().map(Quad).collect();
        let (color, others, mut expected, mut actual) = (quads[0], &quads[1..], [7; 39], [7; 39]);
        color_distances(color, others, &mut actual);
        portable::color_distances(color, others, &mut expected);
        prop_assert_eq!(actual, expected);
        prop_assert_eq!(find_nearest(color, others), portable::find_nearest(color, others));
    }

    #[test]
    fn lab_in_steps_equals_its_twin(mut cells in vec(any::<[u8; 3]>(), 0..100)) {
        let expected = std::vec::Vec::from_iter(cells.iter().copied().map(lab));
        to_lab(&mut cells);
        prop_assert_eq!(cells, expected);
    }

    #[test]
    fn extremes_equal_their_twin(cells in vec(any::<[u8; 3]>(), 0..70)) {
        prop_assert_eq!(channel_bounds(&cells), portable::channel_bounds(&cells));
    }

    #[test]
    fn the_logarithm_equals_its_twin(value: u32, shift in 0..32) {
        prop_assert_eq!(log2_q12(value >> shift), math::log2_q12(value >> shift));
    }

    #[test]
    fn for_each_keyed_visits_each_item_once(items in vec(any::<u8>(), 0..1200)) {
        let mut results = std::vec![1; items.len()];
        let key = |&item: &u8, result| usize::from(item) + result;
        for_each_keyed(&items, &mut results, key, |&item, key, result| *result += key + usize::from(item));
        prop_assert!(items.iter().zip(results).all(|(&item, result)| result == 2 + 2 * usize::from(item)));
    }

    #[test]
    fn mix_equals_its_twin(pairs in vec(any::<(u8, u8)>(), 0..150), fraction_q8 in 0_u16..256) {
        let (before, after): (std::vec::Vec<_>, std::vec::Vec<_>) = pairs.into_iter().unzip();
        let weights = crate::scale::InterpolationWeights { before: 0, after: 1, fraction_q8 };
        let (mut expected, mut actual) = ([7; 140], [7; 140]);
        portable::lerp_rows(weights, &before, &after, &mut expected);
        lerp_rows(weights, &before, &after, &mut actual);
        prop_assert_eq!(actual, expected);
    }

    #[test]
    fn accumulate_rgb888_adds_only_the_cells_that_it_counts(
        bytes in vec(any::<u8>(), 6..400),
        start_q16 in 0_u32..1 << 16,
        step_q16 in 1_u32 << 16..8 << 16,
        mut sums in vec([0_u32..4096, 0_u32..4096], 0..30),
    ) {
        let (rows, mut expected) = ([&bytes[..], &bytes[6..]], sums.clone());
        let cell_count = accumulate_rgb888(rows, start_q16, step_q16, &mut sums);
        for (cell, [even, odd]) in (0..).zip(&mut expected[..cell_count]) {
            for row in rows {
                let [red, green, blue] = row.as_chunks().0[(start_q16 + cell * step_q16) as usize >> 16];
                *even += u32::from(red) + (u32::from(blue) << 16);
                *odd += u32::from(green);
            }
        }
        prop_assert_eq!(sums, expected);
    }

    #[test]
    fn stretch_equals_its_twin(row in vec(any::<u8>(), 1..=160), len in 0_usize..700) {
        let (mut expected, mut actual) = (std::vec![0; len], std::vec![0; len]);
        portable::resize_row(&row, &mut expected);
        resize_row(&row, &mut actual);
        prop_assert_eq!(actual, expected);
    }
}

#[test]
fn a_rounded_f32_root_equals_every_entry_of_the_table() {
    for (index, &root) in crate::math::SQRT.iter().enumerate() {
        let computed = (1024.0 * (index as f32).sqrt()).round_ties_even() as u16;
        assert_eq!(computed, root, "{index}");
    }
}

#[test]
fn the_reciprocal_without_division_equals_its_twin() {
    for value in 1 << 15..1 << 16 {
        assert_eq!(armv6m::reciprocal_q31(value), portable::reciprocal_q31(value), "{value}");
    }
}
