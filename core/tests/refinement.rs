use fastrand::Rng;
use proptest::prelude::*;
use salient_core::score::Refinement;
use salient_core::{Error, Fused, Map, Rect, Rotation, Size};

use crate::decide::maps;
use crate::seeded;

const SIZE: Size = Size::new(64, 48);
const FRAME: Size = Size::new(640, 480);

/// Cells of `value` inside `subject`, and 0 outside.
fn make_cells(subject: Rect, value: u8) -> Vec<u8> {
    let cell = |index: u16| Rect { x: index % 64, y: index / 64, width: 1, height: 1 };
    (0..64 * 48).map(|index| value * u8::from(subject.contains(cell(index)))).collect()
}

fn plan(cells: &[u8], strength: u8) -> Option<Refinement> {
    Refinement::new(&Map::new(cells, SIZE, FRAME, strength).unwrap())
}

#[test]
fn the_region_is_the_subject_and_a_margin_within_the_window() {
    let cells = make_cells(Rect { x: 2, y: 12, width: 16, height: 20 }, 255);
    let map = Map::new(&cells, SIZE, FRAME, 255).unwrap().placed_at(100, 50).unwrap();
    let pass = Refinement::new(&map).unwrap();
    assert_eq!(pass.region(), Rect { x: 100, y: 130, width: 220, height: 280 });
    assert_eq!(pass.size(), Size::new(48, 64));
    assert_eq!(Refinement::new(&map.with_rotation(Rotation::Quarter)).unwrap().size(), SIZE);
}

#[test]
fn no_pass_is_planned_without_a_subject_or_for_one_that_fills_the_map() {
    assert_eq!(plan(&make_cells(Rect { x: 9, y: 9, width: 9, height: 9 }, 255), 127), None);
    assert_eq!(plan(&[0; 64 * 48], 255), None);
    assert_eq!(plan(&[255; 64 * 48], 255), None);
}

#[test]
fn the_merge_is_the_weighted_mean_of_the_logits() {
    let logit = |value: u8| ((f64::from(value) + 0.5) / (255.5 - f64::from(value))).ln();
    for (first, second) in [(255, 255), (255, 0), (128, 128), (200, 40), (100, 250)] {
        let mut cells = make_cells(Rect { x: 20, y: 20, width: 9, height: 9 }, first);
        let (pass, second_cells) = (plan(&cells, 200).unwrap(), [second]);
        let second_map = Map::new(&second_cells, Size::new(1, 1), FRAME, 255).unwrap();
        let merged = pass.merge(&second_map, &mut cells).unwrap();
        let expected = 256.0 / (1.0 + (-(3.0 * logit(first) + 5.0 * logit(second)) / 8.0).exp());
        let actual = merged.cells()[24 * 64 + 24];
        assert!((f64::from(actual) - expected).abs() < 3.0, "{actual} against {expected}");
        assert_eq!((merged.cells()[0], merged.strength()), (0, 200));
    }
}

#[test]
fn the_second_maps_top_left_is_the_scenes_however_the_sensor_is_mounted() {
    let second = Map::new(&[255, 0, 0, 0], Size::new(2, 2), FRAME, 255).unwrap();
    let corners = Rotation::ALL.map(|rotation| {
        let mut cells = make_cells(Rect { x: 20, y: 14, width: 20, height: 20 }, 200);
        let map = Map::new(&cells, SIZE, FRAME, 255).unwrap().with_rotation(rotation);
        let merged = Refinement::new(&map).unwrap().merge(&second, &mut cells).unwrap();
        let corners = [(20, 14), (39, 14), (39, 33), (20, 33)];
        corners.iter().position(|(x, y)| merged.cells()[y * 64 + x] > 200)
    });
    // Clockwise from the top left.
    assert_eq!(corners, [0, 3, 2, 1].map(Some));
}

#[test]
fn a_region_with_no_subject_leaves_the_first_map() {
    let first = make_cells(Rect { x: 20, y: 14, width: 20, height: 20 }, 255);
    let (pass, mut cells) = (plan(&first, 255).unwrap(), first.clone());
    let (mut memory, mut scratch) = ([90; Refinement::BYTES], vec![0; Fused::scratch_bytes(SIZE)]);
    let refined = pass.apply(&Fused::SMALL, &mut memory, &mut scratch, &mut cells).unwrap();
    assert_eq!(refined.cells(), first);
    let refused = pass.apply(&Fused::SMALL, &mut memory[1..], &mut scratch, &mut cells);
    assert_eq!(refused, Err(Error::BufferTooSmall { needed: Refinement::BYTES }));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_map_has_a_region_inside_its_frame((mut cells, size, frame) in maps(), seed: u64, rotation in 0_usize..4) {
        let (rng, mut second) = (&mut Rng::with_seed(seed), [0; 64 * 48]);
        cells[..rng.usize(..size.area())].fill(0);
        rng.fill(&mut second);
        let map = Map::new(&cells, size, frame, 255).unwrap().with_rotation(Rotation::ALL[rotation]);
        if let Some(pass) = Refinement::new(&map) {
            prop_assert!(Rect::whole(frame).contains(pass.region()) && pass.region().area() > 0);
            let second = Map::new(&second, pass.size(), pass.size(), 255).unwrap();
            prop_assert_eq!(pass.merge(&second, &mut cells).unwrap().size(), size);
        }
    }
}
