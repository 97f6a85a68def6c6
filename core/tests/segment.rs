use fastrand::Rng;
use proptest::prelude::*;
use salient_core::color::{Color, Lab, LabGrid, Quantizer};
use salient_core::score::BackgroundParameters;
use salient_core::segment::{Centre, FilterBank, KMeans, MAX_REGIONS, MeanShift};
use salient_core::{Grid, Preset, Size};

use crate::{RandomizedBuffer, generate_frame, parse_frame, seeded, sensors, with_grid};

/// Labels as letters, in the order in which they appear.
fn labels_to_letters(labels: &[u8], width: usize) -> Vec<String> {
    let mut seen = Vec::new();
    let mut letter = |label: &u8| {
        if !seen.contains(label) {
            seen.push(*label);
        }
        char::from(b'a' + seen.iter().position(|other| other == label).unwrap() as u8)
    };
    labels.chunks(width).map(|row| row.iter().map(&mut letter).collect()).collect()
}

fn run_mean_shift(image: &[&str], min_area_permille: u16) -> Vec<String> {
    let (sensor, frame) = parse_frame(image);
    with_grid(&sensor, &frame, |grid| {
        let (size, method) = (grid.size(), MeanShift::new(8, 1, min_area_permille).unwrap());
        let (mut scratch, mut labels) =
            (vec![0; MeanShift::scratch_bytes(size)], vec![0; size.area()]);
        method.segment(&mut grid.into(), &mut scratch, &mut labels).unwrap();
        labels_to_letters(&labels, size.width.into())
    })
}

#[test]
fn regions_are_connected_along_rows_and_columns_only() {
    let image = ["R.R..", "R.R..", "RRR..", "...RR"];
    let regions = ["abacc", "abacc", "aaacc", "dddee"];
    assert_eq!(run_mean_shift(&image, 10), regions);
}

#[test]
fn a_region_under_the_minimum_area_joins_the_neighbour_nearest_in_colour() {
    let image = ["...BBB", "..GBBB", "...BBB"];
    let regions = ["aaabbb", "aaabbb", "aaabbb"];
    assert_eq!(run_mean_shift(&image, 100), regions);
}

#[test]
fn unused_clusters_stay_empty() {
    let (sensor, frame) = parse_frame(&["RRRR"; 3]);
    with_grid(&sensor, &frame, |grid| {
        let (grid, mut memory, mut labels) =
            (LabGrid::from(grid), [0; FilterBank::bytes(Size::new(4, 3))], [9; 12]);
        let bank = FilterBank::new(&grid, &mut memory).unwrap();
        KMeans::DEFAULT
            .cluster(&bank, &mut [0; KMeans::SCRATCH_BYTES], &mut [Centre::UNUSED; 6], &mut labels)
            .unwrap();
        assert_eq!(labels, [0; 12]);
    });
}

#[test]
fn no_filter_is_a_multiple_of_another() {
    let (mut pixels, size) = ([[0; 3]; 32 * 24], Size::new(32, 24));
    Rng::with_seed(1).fill(pixels.as_flattened_mut());
    let (grid, mut memory) =
        (LabGrid::from(Grid::new(&mut pixels, size).unwrap()), vec![0; FilterBank::bytes(size)]);
    for preset in Preset::ALL {
        let bank = FilterBank::with(BackgroundParameters::of(preset), &grid, &mut memory).unwrap();
        let centred = |filter: usize| {
            let values = Vec::from_iter(bank.all().map(|cell| f64::from(cell.values_q3()[filter])));
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            Vec::from_iter(values.iter().map(|value| value - mean))
        };
        let planes = Vec::from_iter((0..17).map(centred));
        let dot =
            |a: usize, b: usize| planes[a].iter().zip(&planes[b]).map(|(a, b)| a * b).sum::<f64>();
        for (a, b) in (0..17).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let correlation = dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
            assert!(correlation.abs() < 0.995, "{preset:?}: {a} and {b}: {correlation}");
        }
    }
}

#[test]
fn a_full_palette_merges_the_rarest_colour_into_its_nearest() {
    let (sensor, frame) = parse_frame(&["....BBBG"]);
    with_grid(&sensor, &frame, |grid| {
        let (quantizer, mut colors, mut index) =
            (Quantizer::new(16, 100, 2).unwrap(), [Color::UNUSED; 2], [0; 8]);
        let mut scratch = vec![0; quantizer.scratch_bytes()];
        let colors =
            quantizer.quantize(&grid.into(), &mut scratch, &mut colors, &mut index).unwrap();
        assert_eq!(labels_to_letters(&index, 8), ["aaaabbba"]);
        assert_eq!(colors[usize::from(index[4])].lab(), Lab::from_srgb([30, 40, 200]));
    });
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_palette_counts_every_cell_once(sensor in sensors(), seed: u64, bins in 1_u8..=16, percent in 1_u8..=100, max_colors in 1_u8..) {
        let (rng, quantizer) = (&mut Rng::with_seed(seed), Quantizer::new(bins, percent, max_colors).unwrap());
        with_grid(&sensor, &generate_frame(&sensor, rng), |grid| {
            let (mut colors, mut index) = (vec![Color::UNUSED; max_colors.into()], vec![0; grid.size().area()]);
            let mut scratch = RandomizedBuffer::new(quantizer.scratch_bytes(), rng);
            let colors = quantizer.quantize(&grid.into(), scratch.bytes(), &mut colors, &mut index).unwrap();
            let mut counts = vec![0; colors.len()];
            index.iter().for_each(|&entry| counts[usize::from(entry)] += 1);
            assert_eq!(Vec::from_iter(colors.iter().map(|color| color.count())), counts);
            assert!(!counts.contains(&0));
        });
    }

    #[test]
    fn every_region_has_the_minimum_area(sensor in sensors(), seed: u64, radius in 1_u8..=100, permille in prop_oneof![Just(10), 10_u16..=1000]) {
        let (rng, method) = (&mut Rng::with_seed(seed), MeanShift::new(radius, 1, permille).unwrap());
        with_grid(&sensor, &generate_frame(&sensor, rng), |grid| {
            let mut labels = vec![0; grid.size().area()];
            let mut scratch = RandomizedBuffer::new(MeanShift::scratch_bytes(grid.size()), rng);
            let mut areas = vec![0; method.segment(&mut grid.into(), scratch.bytes(), &mut labels).unwrap()];
            labels.iter().for_each(|&label| areas[usize::from(label)] += 1);
            assert!(areas.len() <= MAX_REGIONS);
            assert!(areas.iter().all(|area| 1000 * area >= labels.len() * usize::from(permille)));
        });
    }
}
