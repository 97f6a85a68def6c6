//! Decisions on single frames: empty scenes, off-center subjects and scale.

use fastrand::Rng;
use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};
use salient::{Method, Pipeline};
use salient_core::Size;
use salient_core::decide::Crop;
use salient_tests::data::compute_iou;
use salient_tests::frames::{
    QVGA, add_noise, capture, load_qvga_sample, load_sample, make_ball_scene, make_frame,
};

#[test]
fn an_empty_scene_has_no_object() {
    let rng = &mut Rng::with_seed(1);
    let make_gradient = |color: fn(u8, u8) -> [u8; 3]| {
        RgbImage::from_fn(320, 240, |x, y| Rgb(color((x / 8) as u8, (y / 8) as u8)))
    };
    let scenes = [
        (
            "a wall",
            add_noise(
                &make_gradient(|x, y| [180 + x / 2 - y / 3, 172 + x / 2, 160 + x / 2]),
                1.0,
                2.0,
                rng,
            ),
        ),
        (
            "the sky",
            add_noise(&make_gradient(|_, y| [90 + 2 * y, 140 + y + y / 2, 225]), 1.0, 1.0, rng),
        ),
        ("gravel", load_qvga_sample("gravel")),
        ("noise", add_noise(&make_gradient(|_, _| [110; 3]), 1.0, 30.0, rng)),
        ("a covered lens", add_noise(&make_gradient(|_, _| [4; 3]), 1.0, 4.0, rng)),
    ];
    for (name, scene) in scenes {
        for method in Method::ALL {
            let saliency =
                Pipeline { method, ..Pipeline::default() }.run(&capture(&scene, QVGA)).unwrap();
            assert_eq!(saliency.objects().unwrap(), [], "{name}, {method}");
        }
    }
}

#[test]
fn every_method_finds_a_subject_in_any_corner() {
    for (method, (x, y)) in Method::ALL
        .into_iter()
        .flat_map(|m| [(60, 60), (260, 60), (60, 180), (260, 180)].map(|center| (m, center)))
    {
        let (scene, expected) = make_ball_scene(x, y);
        let objects = Pipeline { method, ..Pipeline::default() }
            .run(&make_frame(scene))
            .unwrap()
            .objects()
            .unwrap();
        assert!(
            objects.first().is_some_and(|first| compute_iou(first.bounds, expected) > 0.5),
            "{method} at {x}, {y}: {objects:?}"
        );
    }
}

#[test]
fn a_photo_at_half_size_gives_about_the_same_crop() {
    for photo in ["coffee", "astronaut"].map(load_sample) {
        let half =
            imageops::resize(&photo, photo.width() / 2, photo.height() / 2, FilterType::Triangle);
        let [full_size, half] = [photo, half].map(|image| {
            let saliency = Pipeline::default().run(&make_frame(image)).unwrap();
            let Size { width, .. } = saliency.frame;
            f64::from(Crop::new(9, 16).unwrap().largest(&saliency.map().unwrap()).x)
                / f64::from(width)
        });
        assert!((full_size - half).abs() < 0.03, "{full_size} against {half}");
    }
}
