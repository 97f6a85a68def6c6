//! `Steadier` on sequences of whole scenes.

use fastrand::Rng;
use image::RgbImage;
use salient::Pipeline;
use salient_core::Rect;
use salient_core::decide::{self, Steadier};
use salient_tests::data::compute_iou;
use salient_tests::frames::{QVGA, add_noise, capture, load_qvga_sample, make_ball_scene};

/// Each frame's first box: unfiltered, and through a `Steadier`.
fn find_first_boxes(scenes: impl Iterator<Item = RgbImage>) -> [Vec<Option<Rect>>; 2] {
    let grid = QVGA.grid_size();
    let (mut memory, mut scratch) =
        (vec![0; Steadier::bytes(grid)], vec![0; decide::objects_scratch_bytes(grid)]);
    let (mut steadier, mut boxes) =
        (Steadier::new(grid, &mut memory).unwrap(), [Vec::new(), Vec::new()]);
    for scene in scenes {
        let saliency = Pipeline::default().run(&capture(&scene, QVGA)).unwrap();
        let steady = steadier.update(&saliency.map().unwrap(), &mut scratch).unwrap().1;
        for (boxes, objects) in boxes.iter_mut().zip([saliency.objects().unwrap(), steady]) {
            boxes.push(objects.first().map(|first| first.bounds));
        }
    }
    boxes
}

#[test]
fn jitter_of_a_static_scene_is_reduced_fourfold() {
    let measure_jitter = |boxes: Vec<Option<Rect>>| -> u32 {
        let edges = boxes
            .into_iter()
            .map(Option::unwrap)
            .map(|b| [b.x, b.y, b.x + b.width, b.y + b.height]);
        Vec::from_iter(edges)
            .windows(2)
            .flat_map(|pair| (0..4).map(|i| u32::from(pair[0][i].abs_diff(pair[1][i]))))
            .sum()
    };
    let rng = &mut Rng::with_seed(1);
    let jitters = ["coffee", "astronaut"].map(load_qvga_sample).map(|scene| {
        find_first_boxes((0..100).map(|_| add_noise(&scene, 0.5, 10.0, rng))).map(measure_jitter)
    });
    let [raw, steady] = [0, 1].map(|i| jitters[0][i] + jitters[1][i]);
    assert!(raw > 0 && 4 * steady <= raw, "{raw} pixels became {steady}");
}

#[test]
fn step_response_settles_within_5_frames() {
    for jump in [15, 40, 180] {
        let ((before, _), (after, expected)) =
            (make_ball_scene(70, 120), make_ball_scene(70 + jump, 120));
        let [raw, steady] =
            find_first_boxes((0..15).map(|i| if i < 10 { before.clone() } else { after.clone() }));
        let (raw, steady) = (raw[14].unwrap(), steady[14].unwrap());
        assert!(compute_iou(raw, expected) > 0.7);
        assert!(
            steady.x.abs_diff(raw.x) <= 5 && steady.width.abs_diff(raw.width) <= 10,
            "a jump of {jump}: {steady:?}"
        );
    }
}

#[test]
fn scene_cut_resets_the_filter() {
    let [raw, steady] = find_first_boxes(
        ["coffee", "coffee", "gravel", "astronaut"].map(load_qvga_sample).into_iter(),
    );
    assert_eq!(steady, raw);
}
