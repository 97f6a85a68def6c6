use proptest::prelude::*;
use salient_core::Rect;

use crate::seeded;

fn list_pixels(rect: Rect) -> Vec<[u16; 2]> {
    let rows = rect.y..rect.bottom();
    rows.flat_map(|y| (rect.x..rect.right()).map(move |x| [x, y])).collect()
}

fn to_rect([x, y, width, height]: [u16; 4]) -> Rect {
    Rect { x, y, width, height }
}

#[test]
fn expansion_stops_at_the_coordinate_limits() {
    assert_eq!(to_rect([3, 10, 4, 4]).expanded(5, 2), to_rect([0, 8, 12, 8]));
    assert_eq!(to_rect([65_530, 0, 4, 4]).expanded(5, 0), to_rect([65_525, 0, 10, 4]));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn box_arithmetic_agrees_with_sets_of_pixels(
        a in prop::array::uniform4(1_u16..12).prop_map(to_rect),
        b in prop::array::uniform4(1_u16..12).prop_map(to_rect),
    ) {
        let (in_a, in_b) = (list_pixels(a), list_pixels(b));
        let in_both = Vec::from_iter(in_a.iter().copied().filter(|pixel| in_b.contains(pixel)));
        prop_assert_eq!(&a.intersection(b).map_or(Vec::new(), list_pixels), &in_both);
        let expected_iou = in_both.len() as f64 / (in_a.len() + in_b.len() - in_both.len()) as f64;
        prop_assert!((f64::from(a.iou_q15(b)) / 32768.0 - expected_iou).abs() < 1e-4);
        prop_assert!(a.union(b).contains(a) && a.union(b).contains(b));
        prop_assert_eq!(a.union(b) == a, a.contains(b));
        prop_assert!(in_a.contains(&a.center()) && in_a.contains(&a.clamp_point(b.center())));
    }

    #[test]
    fn box_arithmetic_does_not_overflow(a: [u16; 4], b: [u16; 4]) {
        let (a, b) = (to_rect(a), to_rect(b));
        prop_assert!(a.iou_q15(b) <= 1 << 15);
        prop_assert!(a.union(b).area() >= a.overlap_area(b));
    }
}
