use salient_core::decide::{Steadier, objects_scratch_bytes};
use salient_core::{Error, Map, Rect, Size};

/// For each of `frames`, which are cells and a strength: the steadied ones, and the best box.
/// A cell is 10 pixels across and 20 down.
fn run_steadier(size: Size, frames: &[(Vec<u8>, u8)]) -> Vec<(Vec<u8>, u8, Option<Rect>)> {
    let (mut memory, mut scratch) =
        (vec![0; Steadier::bytes(size)], vec![0; objects_scratch_bytes(size)]);
    let mut steadier = Steadier::new(size, &mut memory).unwrap();
    let frame = Size::new(10 * size.width, 20 * size.height);
    Vec::from_iter(frames.iter().map(|(cells, strength)| {
        let map = Map::new(cells, size, frame, *strength).unwrap();
        let (map, objects) = steadier.update(&map, &mut scratch).unwrap();
        (map.cells().to_vec(), map.strength(), objects.first().map(|best| best.bounds))
    }))
}

#[test]
fn a_new_frames_weight_grows_with_the_square_of_the_change() {
    for size in [Size::new(2, 1), Size::new(64, 48)] {
        let after_200 = |value| {
            let frames = [200, value].map(|value| (vec![value; size.area()], 255));
            run_steadier(size, &frames)[1].0[0]
        };
        // Changes of 8, 30, 45 and 60 % get weights of 1/8, 1/4, 9/16 and 1.
        assert_eq!([184, 140, 110, 80].map(after_200), [198, 185, 149, 80]);
    }
}

#[test]
fn the_strength_is_steadied_too_unless_it_jumps() {
    let after_250 =
        |strength| run_steadier(Size::new(1, 1), &[(vec![200], 250), (vec![200], strength)])[1].1;
    assert_eq!([170, 123, 122].map(after_250), [240, 234, 122]);
}

#[test]
fn an_edge_stays_until_it_is_off_by_more_than_a_cell() {
    let line = |salient: std::ops::Range<usize>| {
        (Vec::from_iter((0..40).map(|index| 255 * u8::from(salient.contains(&index)))), 255)
    };
    for (size, cell) in [(Size::new(40, 1), 10), (Size::new(1, 40), 20)] {
        let edges = |then: std::ops::Range<usize>| {
            let frames = [vec![line(10..30)], vec![line(then); 30]].concat();
            let Rect { x, y, width, height } = run_steadier(size, &frames)[30].2.unwrap();
            if cell == 10 { [x, x + width] } else { [y, y + height] }.map(|edge| edge / cell)
        };
        assert_eq!([11..29, 12..31, 9..32].map(edges), [[10, 30], [12, 30], [10, 32]]);
    }
}

#[test]
fn a_subject_near_the_threshold_does_not_flicker() {
    let size = Size::new(4, 1);
    let (mut memory, mut scratch) = ([0; 64], [0; 64]);
    let mut steadier = Steadier::new(size, &mut memory).unwrap();
    let mut present = |strength| {
        let map = Map::new(&[0, 255, 0, 0], size, size, strength).unwrap();
        !steadier.update(&map, &mut scratch).unwrap().1.is_empty()
    };
    assert!((0..100).all(|time| present(if time / 20 % 2 == 0 { 140 } else { 110 })));
    assert!(!(0..20).fold(true, |_, _| present(80)));
    assert!((0..50).all(|_| !present(120)));
}

#[test]
fn a_reset_or_another_window_restarts_the_average_and_a_larger_map_is_refused() {
    let size = Size::new(2, 1);
    let (mut memory, mut scratch) = ([0; 64], [0; 64]);
    let mut steadier = Steadier::new(size, &mut memory).unwrap();
    let mut first_cell = |steadier: &mut Steadier<'_>, value, size, x| {
        let cells = [value; 3];
        let map = Map::new(&cells, size, size, 255)?.placed_at(x, 0)?;
        Ok(steadier.update(&map, &mut scratch)?.0.cells()[0])
    };
    assert_eq!(first_cell(&mut steadier, 200, size, 0), Ok(200));
    assert_eq!(first_cell(&mut steadier, 190, size, 5), Ok(190));
    steadier.reset();
    assert_eq!(first_cell(&mut steadier, 180, size, 5), Ok(180));
    let needed = Steadier::bytes(Size::new(3, 1));
    let refused = first_cell(&mut steadier, 180, Size::new(3, 1), 5);
    assert_eq!(refused, Err(Error::BufferTooSmall { needed }));
}

#[test]
fn an_object_fits_its_box_while_the_deadband_holds_the_edges() {
    let size = Size::new(8, 1);
    let (mut memory, mut scratch) = ([0; 64], [0; 64]);
    let mut steadier = Steadier::new(size, &mut memory).unwrap();
    let mut update = |cells: [u8; 8]| {
        let map = Map::new(&cells, size, Size::new(80, 10), 255).unwrap();
        steadier.update(&map, &mut scratch).unwrap().1[0]
    };
    let first = update([0, 0, 120, 255, 120, 0, 0, 0]);
    let grown = (0..30).map(|_| update([0, 0, 200, 255, 200, 0, 0, 0])).last().unwrap();
    assert_eq!((grown.bounds, grown.area), (first.bounds, first.bounds.area()));
}
