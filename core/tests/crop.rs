use proptest::prelude::*;
use salient_core::decide::Crop;
use salient_core::{Map, Rect, Rotation, Size};

use crate::decide::{maps, objects, with_map};
use crate::seeded;

fn crop(width: u16, height: u16) -> Crop {
    Crop::new(width, height).unwrap()
}

/// A figure with a small head, and most of its weight below.
const FIGURE: [&str; 8] = ["....", "....", ".9..", ".9..", "9999", "9999", "9999", "9999"];

#[test]
fn a_subject_that_is_too_tall_keeps_its_head() {
    with_map(&FIGURE, |map| {
        let bounds = Rect { x: 0, y: 20, width: 40, height: 60 };
        let with_head = Rect { x: 0, y: 18, width: 40, height: 32 };
        assert_eq!(crop(5, 4).largest(&map), with_head);
        assert_eq!(crop(5, 4).tight(&map, bounds, 10), with_head);
    });
}

#[test]
fn the_head_is_kept_however_the_sensor_is_mounted() {
    let upright = FIGURE.concat().into_bytes();
    // For each rotation, the grid's size and the figure's cell at a column and a row.
    type Source = fn(usize, usize) -> usize;
    let mounts: [(_, _, Source); 3] = [
        (Rotation::Quarter, Size::new(8, 4), |x, y| 4 * x + 3 - y),
        (Rotation::Half, Size::new(4, 8), |x, y| 31 - 4 * y - x),
        (Rotation::ThreeQuarters, Size::new(8, 4), |x, y| 4 * (7 - x) + y),
    ];
    let corners = mounts.map(|(rotation, size, source)| {
        let width = usize::from(size.width);
        let cells = Vec::from_iter(
            (0..32).map(|i| 255 * u8::from(upright[source(i % width, i / width)] == b'9')),
        );
        let map = Map::new(&cells, size, Size::new(10 * size.width, 10 * size.height), 255);
        let shape = if width == 4 { crop(5, 4) } else { crop(4, 5) };
        let map = map.unwrap().with_rotation(rotation);
        let window = shape.largest(&map);
        assert_eq!(shape.tight(&map, objects(map)[0].bounds, 10), window, "{rotation:?}");
        (window.x, window.y)
    });
    assert_eq!(corners, [(18, 0), (0, 30), (30, 0)]);
}

#[test]
fn of_two_subjects_that_do_not_fit_together_one_is_whole_and_centred() {
    let window = |row| with_map(&[row], |map| crop(6, 1).largest(&map).x);
    assert_eq!(window("...9999.8888..."), 20);
    assert_eq!(window("...8888.9999..."), 70);
    assert_eq!(window("......99.99...."), 55);
}

#[test]
fn a_faint_cell_beside_the_subject_does_not_move_the_window() {
    let window =
        |row| with_map(&[row, "......99....", "......99...."], |map| crop(2, 1).largest(&map).x);
    assert_eq!([window("......99...."), window("...1..99....")], [40, 40]);
}

#[test]
fn a_kept_point_moves_the_window_no_further_than_it_takes() {
    with_map(&["........99"], |map| {
        let keeping = |x| crop(3, 1).keeping(Rect { x, y: 5, width: 1, height: 1 }).largest(&map).x;
        assert_eq!([keeping(75), keeping(60), keeping(0)], [70, 60, 0]);
    });
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn windows_stay_in_the_sensors_window_and_hold_what_is_kept(
        (cells, size, frame) in maps(),
        [x, y, offset_x, offset_y] in any::<[u16; 4]>(),
        aspect in [1_u16..20, 1_u16..20],
        alignment in prop_oneof![Just(1_u16), Just(16), 1_u16..=1024],
        rotation in 0_usize..4,
        strength: u8,
    ) {
        let (x, y) = (x.min(u16::MAX - frame.width), y.min(u16::MAX - frame.height));
        let map = Map::new(&cells, size, frame, strength).unwrap().placed_at(x, y).unwrap();
        let map = map.with_rotation(Rotation::ALL[rotation]);
        let point = Rect { x: x + offset_x % frame.width, y: y + offset_y % frame.height, width: 1, height: 1 };
        let shape = crop(aspect[0], aspect[1]).aligned(alignment).unwrap().keeping(point);
        for window in [shape.largest(&map), shape.tight(&map, Rect { x, y, width: 1, height: 1 }, 0)] {
            prop_assert!(map.window().contains(window) && window.size().area() > 0, "{window:?}");
            prop_assert!(window.x % alignment == 0 || frame.width < 2 * alignment);
            prop_assert!(window.y % alignment == 0 || frame.height < 2 * alignment);
            prop_assert!(window.contains(point) || alignment > 1, "{window:?} {point:?}");
        }
    }

    #[test]
    fn a_map_gives_the_same_crop_at_any_size_and_position(
        (cells, size, _) in maps(), scale in 2_u16..40, corner in [0_u16..999, 0_u16..999], aspect in [1_u16..20, 1_u16..20],
    ) {
        // The pixels of a cell in the smaller frame.
        let unit = 10;
        let window = |scale: u16, [x, y]: [u16; 2]| {
            let frame = Size::new(size.width * unit * scale, size.height * unit * scale);
            let (wide, high) = (aspect[0].min(size.width), aspect[1].min(size.height));
            let shape = if wide > high { crop(size.width, high) } else { crop(wide, size.height) };
            let window = shape.largest(&Map::new(&cells, size, frame, 255).unwrap().placed_at(x, y).unwrap());
            [(window.x - x) / scale, (window.y - y) / scale]
        };
        let (small, large) = (window(1, [0, 0]), window(scale, corner));
        prop_assert!(small[0].abs_diff(large[0]) <= 1 && small[1].abs_diff(large[1]) <= 1);
    }
}
