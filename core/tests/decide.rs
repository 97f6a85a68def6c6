use fastrand::Rng;
use proptest::prelude::*;
use salient_core::decide::{self, Crop, MAX_OBJECTS, Objects, Steadier};
use salient_core::{Map, Rect, Size};

use crate::{RandomizedBuffer, seeded};

/// Gives `work` a map parsed from digits, with cells of 10 pixels.
pub fn with_map<R>(rows: &[&str], work: impl FnOnce(Map<'_>) -> R) -> R {
    let cells =
        Vec::from_iter(rows.concat().chars().map(|c| 28 * c.to_digit(10).unwrap_or(0) as u8));
    let size = Size::new(rows[0].len() as u16, rows.len() as u16);
    work(Map::new(&cells, size, Size::new(10 * size.width, 10 * size.height), 255).unwrap())
}

/// A map of one cell that covers `frame`.
pub fn make_uniform_map(frame: Size) -> Map<'static> {
    Map::new(&[255], Size::new(1, 1), frame, 255).unwrap()
}

pub fn objects(map: Map<'_>) -> Objects {
    decide::objects(&map, &mut vec![0; decide::objects_scratch_bytes(map.size())]).unwrap()
}

fn is_inside(rect: Rect, frame: Size) -> bool {
    let fits = |start: u16, len: u16, frame_len| {
        len > 0 && start.checked_add(len).is_some_and(|end| end <= frame_len)
    };
    fits(rect.x, rect.width, frame.width) && fits(rect.y, rect.height, frame.height)
}

#[test]
fn objects_come_best_first_with_their_measures() {
    let found = with_map(&["9.....", "9..999", "9..999", "..2..."], objects);
    let measures =
        Vec::from_iter(found.iter().map(|o| (o.bounds, o.centroid, o.area, o.degrees, o.score)));
    let wide = (Rect { x: 30, y: 10, width: 30, height: 20 }, [45, 20], 600, 0, 170);
    let tall = (Rect { x: 0, y: 0, width: 10, height: 30 }, [5, 15], 300, 90, 86);
    assert_eq!(measures, [wide, tall]);
}

#[test]
fn a_slope_down_to_the_right_is_a_clockwise_angle() {
    assert_eq!(with_map(&["99..", "999.", ".999", "..99"], objects)[0].degrees, 45);
    assert_eq!(with_map(&["..99", ".999", "999.", "99.."], objects)[0].degrees, -45);
}

#[test]
fn too_many_objects_leave_the_largest() {
    let found = with_map(&["9.9.9.9.9.9.9.9.9.9.999"], objects);
    assert_eq!((found.len(), found[0].bounds.x), (MAX_OBJECTS, 200));
}

#[test]
fn with_no_subject_there_is_no_object_a_centred_crop_and_even_weights() {
    with_map(&["9...."], |map| {
        let (map, mut weights) = (map.with_strength(Map::PRESENT - 1), [0; 2]);
        decide::zone_weights(&map, Size::new(2, 1), 4, &mut weights).unwrap();
        assert_eq!(
            (objects(map).len(), Crop::new(1, 1).unwrap().largest(&map).x, weights),
            (0, 20, [15, 15])
        );
    });
}

#[test]
fn ties_go_to_the_centre() {
    for row in ["99999", "..9..", "9.9.9"] {
        assert_eq!(with_map(&[row], |map| Crop::new(2, 1).unwrap().largest(&map).x), 15, "{row}");
    }
}

/// Cells, size and frame, up to the limits.
pub fn maps() -> impl Strategy<Value = (Vec<u8>, Size, Size)> {
    let axis = || {
        let cells = prop_oneof![Just(1_u16), Just(160), 1_u16..=160];
        cells.prop_flat_map(|cells| {
            (Just(cells), prop_oneof![cells..cells + 40, cells..2000, Just(u16::MAX)])
        })
    };
    (axis(), axis(), any::<u64>(), 0_u8..=4).prop_map(
        |((columns, width), (rows, height), seed, density)| {
            let (rng, size) = (&mut Rng::with_seed(seed), Size::new(columns, rows));
            let cell = |_| {
                if density == 4 {
                    255
                } else if rng.u8(..3) < density {
                    rng.u8(..)
                } else {
                    0
                }
            };
            ((0..size.area()).map(cell).collect(), size, Size::new(width, height))
        },
    )
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn windows_stay_inside_the_frame_and_on_the_alignment(
        (cells, size, frame) in maps(),
        aspect in prop::array::uniform2(prop_oneof![1_u16..20, 1_u16..]),
        alignment in prop_oneof![Just(1), Just(16), 1_u16..=1024],
        [x, y, width, height] in any::<[u16; 4]>(),
        margin: u8,
    ) {
        let crop = Crop::new(aspect[0], aspect[1]).unwrap().aligned(alignment).unwrap();
        let map = Map::new(&cells, size, frame, 255).unwrap();
        for window in [crop.largest(&map), crop.tight(&map, Rect { x, y, width, height }, margin)] {
            prop_assert!(is_inside(window, frame), "{window:?}");
            prop_assert!(window.x % alignment == 0 && window.y % alignment == 0);
            prop_assert!(window.width % alignment == 0 || frame.width < alignment);
            prop_assert!(window.height % alignment == 0 || frame.height < alignment);
        }
    }

    #[test]
    fn a_tight_window_holds_its_object(corner in [400_u16..600, 400_u16..600], dimensions in [1_u16..100, 1_u16..100], alignment in 1_u16..=16) {
        let bounds = Rect { x: corner[0], y: corner[1], width: dimensions[0], height: dimensions[1] };
        let window = Crop::new(4, 3).unwrap().aligned(alignment).unwrap().tight(&make_uniform_map(Size::new(1000, 1000)), bounds, 0);
        prop_assert!(window.x <= bounds.x && window.x + window.width >= bounds.x + bounds.width);
        prop_assert!(window.y <= bounds.y && window.y + window.height >= bounds.y + bounds.height);
    }

    #[test]
    fn a_mirrored_map_gives_the_mirrored_crop(seed: u64, width in 300_u16..2000) {
        let (rng, size, frame) = (&mut Rng::with_seed(seed), Size::new(64, 48), Size::new(width, 240));
        let subject = rng.usize(..60)..rng.usize(..80);
        let mut cells = Vec::from_iter((0..size.area()).map(|i| if subject.contains(&(i % 64)) { rng.u8(..) } else { 0 }));
        let window = |cells: &[u8]| Crop::new(9, 16).unwrap().largest(&Map::new(cells, size, frame, 255).unwrap());
        let original = window(&cells);
        cells.chunks_mut(64).for_each(<[u8]>::reverse);
        prop_assert!((width - original.width - original.x).abs_diff(window(&cells).x) <= 1);
    }

    #[test]
    fn objects_lie_in_the_frame_whatever_the_scratch_holds((cells, size, frame) in maps(), seed: u64) {
        let (rng, map) = (&mut Rng::with_seed(seed), Map::new(&cells, size, frame, 255).unwrap());
        let (mut memory, mut scratch) = (RandomizedBuffer::new(Steadier::bytes(size), rng), RandomizedBuffer::new(decide::objects_scratch_bytes(size), rng));
        let mut steadier = Steadier::new(size, memory.bytes()).unwrap();
        for _ in 0..2 {
            prop_assert_eq!(steadier.update(&map, scratch.bytes()).unwrap(), (map, objects(map)));
        }
        prop_assert!(objects(map).iter().all(|object| is_inside(object.bounds, frame)));
        for object in objects(map) {
            prop_assert!(object.area <= object.bounds.area());
            prop_assert_eq!(object.bounds.clamp_point(object.centroid), object.centroid);
        }
        prop_assert!(objects(map).is_sorted_by(|a, b| a.score >= b.score));
    }

    #[test]
    fn zone_weights_fill_their_bits((cells, size, frame) in maps(), zones in prop_oneof![[1_u16..40, 1_u16..40], [4096_u16..4097, 1_u16..2]], bits in 1_u8..=16) {
        let zones = Size::new(zones[0], zones[1]);
        let mut weights = vec![7; zones.area()];
        decide::zone_weights(&Map::new(&cells, size, frame, 255).unwrap(), zones, bits, &mut weights).unwrap();
        prop_assert_eq!(weights.into_iter().max(), Some(u16::MAX >> (16 - bits)));
    }
}
