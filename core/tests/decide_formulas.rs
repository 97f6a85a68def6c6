//! The decisions' numbers, against their definitions in `f64`.

use fastrand::Rng;
use proptest::prelude::*;
use salient_core::decide::{self, Crop};
use salient_core::{Map, Rect, Size};

use crate::decide::{make_uniform_map, objects};
use crate::seeded;

/// Up to four overlapping boxes of uneven values, which make blobs of any outline.
fn generate_boxes(rng: &mut Rng) -> (Vec<u8>, Size) {
    let size = Size::new(rng.u16(1..50), rng.u16(1..50));
    let (width, height) = (usize::from(size.width), usize::from(size.height));
    let mut cells = vec![0; size.area()];
    for _ in 0..rng.u8(1..=4) {
        let (left, top) = (rng.usize(..width), rng.usize(..height));
        let (right, bottom) = (rng.usize(left..width), rng.usize(top..height));
        for row in cells.chunks_mut(width).take(bottom + 1).skip(top) {
            row[left..=right].fill_with(|| rng.u8(128..));
        }
    }
    (cells, size)
}

/// Each blob's columns, rows and values, by flood fill.
fn flood_fill_blobs(mut cells: Vec<u8>, width: usize) -> Vec<Vec<[f64; 3]>> {
    let mut blobs = Vec::new();
    while let Some(first) = cells.iter().position(|&value| value > 0) {
        let (mut blob, mut stack) = (Vec::new(), vec![first]);
        while let Some(index) = stack.pop() {
            if let Some(value @ 1..) = cells.get_mut(index).map(std::mem::take) {
                let (x, y) = (index % width, index / width);
                blob.push([x as f64, y as f64, value.into()]);
                stack.extend([index.wrapping_sub(width), index + width]);
                stack.extend((x > 0).then(|| index - 1));
                stack.extend((x + 1 < width).then_some(index + 1));
            }
        }
        blobs.push(blob);
    }
    blobs
}

/// The ratio of cell `cell` of `cells` that lies in zone `zone` of `zones`.
fn overlap_ratio(cell: usize, cells: u16, zone: usize, zones: u16) -> f64 {
    let edge = |zone: usize| zone as f64 * f64::from(cells) / f64::from(zones);
    (edge(zone + 1).min(cell as f64 + 1.0) - edge(zone).max(cell as f64)).max(0.0)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn objects_have_the_measures_of_their_blobs(seed: u64, scale in [3.0..9.0, 3.0..9.0], strength in 128_u8..) {
        let (cells, size) = generate_boxes(&mut Rng::with_seed(seed));
        let frame = Size::new((f64::from(size.width) * scale[0]) as u16, (f64::from(size.height) * scale[1]) as u16);
        let cell_size = [f64::from(frame.width) / f64::from(size.width), f64::from(frame.height) / f64::from(size.height)];
        let found = objects(Map::new(&cells, size, frame, strength).unwrap().placed_at(7, 3).unwrap());

        let mass = |blob: &[[f64; 3]]| blob.iter().map(|cell| cell[2]).sum::<f64>();
        let mut blobs = flood_fill_blobs(cells, size.width.into());
        let largest = blobs.iter().map(Vec::len).max().unwrap();
        blobs.retain(|blob| 16 * blob.len() >= largest);
        blobs.sort_by(|a, b| mass(b).total_cmp(&mass(a)));
        prop_assert_eq!(found.len(), blobs.len());
        for (object, blob) in found.iter().zip(&blobs) {
            let count = blob.len() as f64;
            let mean = |of: &dyn Fn(&[f64; 3]) -> f64| blob.iter().map(of).sum::<f64>() / count;
            let (x, y) = (mean(&|cell| cell[0]), mean(&|cell| cell[1]));
            let pixel = |axis: usize, index: f64| [7.0, 3.0][axis] + index * cell_size[axis];
            let edge = |axis: usize, past: f64, pick| pixel(axis, blob.iter().map(|cell| cell[axis] + past).reduce(pick).unwrap());
            let (min, max) = (f64::min as fn(f64, f64) -> f64, f64::max as fn(f64, f64) -> f64);
            let Rect { x: left, y: top, width, height } = object.bounds;
            for (name, actual, expected) in [
                ("left", left.into(), edge(0, 0.0, min)),
                ("top", top.into(), edge(1, 0.0, min)),
                ("right", (left + width).into(), edge(0, 1.0, max)),
                ("bottom", (top + height).into(), edge(1, 1.0, max)),
                ("column", object.centroid[0].into(), pixel(0, x + 0.5)),
                ("row", object.centroid[1].into(), pixel(1, y + 0.5)),
                ("area", f64::from(object.area), (count * cell_size[0] * cell_size[1]).min(object.bounds.area().into())),
                ("score", object.score.into(), f64::from(strength) * mass(blob) / mass(&blobs.concat())),
            ] {
                prop_assert!((actual - expected).abs() < 1.05, "{name}: {actual} against {expected}");
            }
            let cosine = mean(&|cell| (cell[0] - x).powi(2) - (cell[1] - y).powi(2));
            let sine = mean(&|cell| 2.0 * (cell[0] - x) * (cell[1] - y));
            let error = (f64::from(object.degrees) - sine.atan2(cosine).to_degrees() / 2.0).abs();
            prop_assert!(error.min(180.0 - error) < 0.7 || sine.hypot(cosine) < 1e-6, "{error} degrees off");
        }
    }

    #[test]
    fn a_zones_weight_is_its_mean(seed: u64, columns in 1_u16..12, rows in 1_u16..12) {
        let (cells, size) = generate_boxes(&mut Rng::with_seed(seed));
        let (zones, width) = (Size::new(columns, rows), usize::from(size.width));
        let mut weights = vec![0; zones.area()];
        decide::zone_weights(&Map::new(&cells, size, size, 255).unwrap(), zones, 8, &mut weights).unwrap();

        let totals = Vec::from_iter((0..zones.area()).map(|zone| {
            let (column, row) = (zone % usize::from(columns), zone / usize::from(columns));
            let inside = |index: usize| overlap_ratio(index % width, size.width, column, columns) * overlap_ratio(index / width, size.height, row, rows);
            cells.iter().enumerate().map(|(index, &value)| inside(index) * f64::from(value)).sum::<f64>()
        }));
        let max_sum = totals.iter().copied().fold(0.0, f64::max);
        for (&weight, total) in weights.iter().zip(totals) {
            // A zone's edges are placed to a 256th of a cell.
            prop_assert!((f64::from(weight) - 255.0 * total / max_sum).abs() < 8.0, "{weight}, {total}, {max_sum}");
        }
    }

    #[test]
    fn the_largest_window_has_its_aspect_and_spans_the_frame(frame in [20_u16..2000, 20_u16..2000], aspect in [1_u16..20, 1_u16..20]) {
        let map = Map::new(&[255], Size::new(1, 1), Size::new(frame[0], frame[1]), 255).unwrap();
        let window = Crop::new(aspect[0], aspect[1]).unwrap().largest(&map);
        let ([width, height], ratio) = (frame.map(f64::from), f64::from(aspect[0]) / f64::from(aspect[1]));
        prop_assert!((f64::from(window.width) - width.min(height * ratio)).abs() < 1.0);
        prop_assert!((f64::from(window.height) - height.min(width / ratio)).abs() < 1.0);
    }

    #[test]
    fn a_tight_window_is_centred_and_no_larger_than_its_margin_asks(dimensions in [1_u16..100, 1_u16..100], margin in 0_u8..100) {
        let bounds = Rect { x: 450, y: 430, width: dimensions[0], height: dimensions[1] };
        let window = Crop::new(2, 1).unwrap().tight(&make_uniform_map(Size::new(1000, 1000)), bounds, margin);
        let expected_width = f64::from(dimensions[0].max(2 * dimensions[1])) * (1.0 + f64::from(margin) / 50.0);
        prop_assert!((-0.01..2.0).contains(&(f64::from(window.width) - expected_width)), "{window:?}");
        prop_assert!(window.width.abs_diff(2 * window.height) <= 1);
        prop_assert!((2 * window.x + window.width).abs_diff(2 * bounds.x + bounds.width) <= 1);
        prop_assert!((2 * window.y + window.height).abs_diff(2 * bounds.y + bounds.height) <= 1);
    }
}
