//! What a camera adds to a scene must not change the result.

use image::{Rgb, RgbImage};
use salient::input::Frame;
use salient::verify::check_stages;
use salient::{Method, Pipeline, Record};
use salient_core::{Format, Fused, Rect, Sensor};
use salient_tests::data::{compute_iou, mean};
use salient_tests::frames::{capture, load_sample, make_frame};
use salient_tests::hard_scenes::{
    COLOR_CASTS, add_bars, add_colored_haze, add_haze, add_lamp, add_round_lens,
};

fn find_first_box(method: Method, image: RgbImage) -> Rect {
    Pipeline { method, ..Pipeline::default() }.run(&make_frame(image)).unwrap().objects().unwrap()
        [0]
    .bounds
}

/// Scores `frame`, and checks each stage against the reference.
fn record_and_verify(pipeline: &Pipeline<'_>, frame: &Frame) -> Record {
    let record = Record::of(pipeline, frame).unwrap();
    assert_eq!(check_stages(pipeline, frame, &record).into_iter().find(|check| !check.ok()), None);
    record
}

#[test]
fn haze_of_any_color_gives_the_same_scene() {
    let photo = load_sample("coffee");
    let scenes = COLOR_CASTS.map(|cast| {
        record_and_verify(&Pipeline::default(), &make_frame(add_colored_haze(&photo, cast))).scene
    });
    for scene in &scenes[1..] {
        let values = scene.as_flattened().iter().zip(scenes[0].as_flattened());
        let mean_error = mean(values.map(|(a, &b)| a.abs_diff(b).into()));
        assert!(mean_error < 6.0, "{mean_error}");
    }
}

#[test]
fn the_black_around_a_round_lens_is_neither_scored_nor_salient() {
    let bright = RgbImage::from_fn(320, 240, |x, y| Rgb([100 + (x / 4 + y / 4) as u8; 3]));
    // Off centre and clipped at the top and bottom, as a fisheye lens is.
    let clipped = RgbImage::from_fn(320, 240, |x, y| {
        let is_inside = x.abs_diff(155).pow(2) + y.abs_diff(120).pow(2) < 145 * 145;
        if is_inside { bright[(x, y)] } else { Rgb([16; 3]) }
    });
    for image in [add_round_lens(&bright), clipped] {
        let record = record_and_verify(&Pipeline::default(), &make_frame(image));
        // The corner is now a reflection of the gradient's brighter half.
        assert!(record.scene.last().unwrap()[1] > 122);
        assert!(record.saliency.objects().unwrap().is_empty() && record.saliency.cells[0] == 0);
    }
    let subject = find_first_box(Method::Fused, add_round_lens(&load_sample("coffee")));
    assert!(compute_iou(subject, find_first_box(Method::Fused, load_sample("coffee"))) > 0.5);
}

#[test]
fn a_disc_on_black_that_does_not_fill_the_frame_is_a_subject() {
    let disc = RgbImage::from_fn(320, 240, |x, y| {
        Rgb([200 * u8::from(x.abs_diff(160).pow(2) + y.abs_diff(120).pow(2) < 90 * 90); 3])
    });
    let expected = Rect { x: 70, y: 30, width: 180, height: 180 };
    assert!(compute_iou(find_first_box(Method::Fused, disc), expected) > 0.8);
}

#[test]
fn highlight_haze_and_letterbox_do_not_move_the_subject() {
    let mut photo = load_sample("gravel");
    let (width, height) = photo.dimensions();
    for (x, y, pixel) in photo.enumerate_pixels_mut() {
        if x.abs_diff(width / 2).pow(2) + y.abs_diff(height / 2).pow(2) < (height / 4).pow(2) {
            *pixel = Rgb([220, 40, 30]);
        }
    }
    for method in Method::ALL {
        let expected = find_first_box(method, photo.clone());
        for (name, image, left) in [
            ("lamp", add_lamp(&photo), 0),
            ("haze", add_haze(&photo), 0),
            ("bars", add_bars(&photo, 80), 80),
        ] {
            let actual = find_first_box(method, image);
            assert!(
                compute_iou(actual, Rect { x: expected.x + left, ..expected }) > 0.75,
                "{method}, {name}: {actual:?}"
            );
        }
    }
}

#[test]
fn letterbox_is_cropped_with_partially_covered_cells() {
    let photo = load_sample("astronaut");
    // The pixels that have content, and the cells that are kept, of 5 pixels each.
    for (content, kept_cells) in
        [(40..200, 8..40), (42..200, 9..40), (5..197, 1..39), (40..240, 0..48)]
    {
        let (start, len) = (kept_cells.start, kept_cells.end - kept_cells.start);
        let whole = Rect { x: 0, y: 0, width: 48, height: 48 };
        let expected =
            [Rect { x: start, width: len, ..whole }, Rect { y: start, height: len, ..whole }];
        for (axis, expected) in expected.into_iter().enumerate() {
            let image = make_frame(RgbImage::from_fn(240, 240, |x, y| {
                let is_content = content.contains(&[x, y][axis]);
                Rgb(photo[(x, y)].0.map(|value| if is_content { 150 + value / 8 } else { 16 }))
            }));
            let pipeline = Pipeline { grid: 48, ..Pipeline::default() };
            let record = Record::of(&pipeline, &image).unwrap();
            assert_eq!(record.scene_bounds, expected, "{content:?}");
            assert!(check_stages(&pipeline, &image, &record).iter().all(|check| check.ok()));
        }
    }
}

#[test]
fn subject_on_black_is_not_cropped_as_letterbox() {
    let disc = RgbImage::from_fn(320, 240, |x, y| {
        Rgb([200 * u8::from(x.abs_diff(160).pow(2) + y.abs_diff(120).pow(2) < 130 * 130); 3])
    });
    let record = Record::of(&Pipeline::default(), &make_frame(disc)).unwrap();
    assert_eq!(record.scene_bounds, Rect::whole(record.saliency.size));
}

#[test]
fn fine_stripes_average_out_in_the_grid() {
    for (period, is_vertical) in (8..=16).flat_map(|period| [(period, false), (period, true)]) {
        let stripes = RgbImage::from_fn(1600, 1200, |x, y| {
            let phase =
                std::f32::consts::TAU * (if is_vertical { x } else { y }) as f32 / period as f32;
            Rgb([(128.0 + 100.0 * phase.sin()) as u8; 3])
        });
        let record = Record::of(&Pipeline::default(), &make_frame(stripes)).unwrap();
        // The exact mean of a cell's 25 pixels would deviate by up to 22.
        assert!(record.grid.iter().all(|cell| cell[0].abs_diff(128) <= 30), "{period}");
    }
}

/// A frame of 1600×1200, with stripes `degrees` from vertical. A grey subject covers the pixels for
/// which `is_subject` holds.
fn make_striped_frame(period: f32, degrees: f32, is_subject: fn(u32, u32) -> bool) -> Frame {
    let (sine, cosine) = f64::from(degrees).to_radians().sin_cos();
    let mut pixels = Vec::with_capacity(1600 * 1200);
    for y in 0..1200 {
        pixels.extend((0..1600).map(|x| {
            let phase = (f64::from(x) * cosine + f64::from(y) * sine) / f64::from(period) + 4096.0;
            if is_subject(x, y) { 130 } else { [60, 200][(2.0 * phase) as usize % 2] }
        }));
    }
    Frame::Raw(Sensor::new(Format::Gray8, 1600, 1200), pixels)
}

#[test]
fn horizontal_and_vertical_stripes_give_no_object() {
    let periods = (2..=20_u8).map(f32::from).chain([33.3, 50.0, 120.0]);
    for (period, degrees) in periods.flat_map(|period| [(period, 0.0), (period, 90.0)]) {
        let frame = make_striped_frame(period, degrees, |_, _| false);
        for method in Method::ALL {
            let record = record_and_verify(&Pipeline { method, ..Pipeline::default() }, &frame);
            assert_eq!(record.saliency.strength, 0, "{method}, {period}, {degrees}");
        }
    }
}

#[test]
fn slanted_stripes_give_no_object() {
    for degrees in [3.0, 15.0, 30.0, 45.0, 71.0, 112.0, 135.0, 170.0] {
        for period in [5.0, 9.0, 13.0, 18.0, 24.0, 33.3, 50.0, 120.0] {
            let frame = make_striped_frame(period, degrees, |_, _| false);
            for fused in [Fused::MEDIUM, Fused::SMALL] {
                let saliency = Pipeline { fused, ..Pipeline::default() }.run(&frame).unwrap();
                assert!(saliency.objects().unwrap().is_empty(), "{period}, {degrees}");
            }
            record_and_verify(&Pipeline::default(), &frame);
        }
    }
}

#[test]
fn a_subject_or_a_pole_in_front_of_stripes_is_kept() {
    let is_square = |x: u32, y: u32| x.abs_diff(800).max(y.abs_diff(600)) < 50;
    let is_pole = |x: u32, _| x.abs_diff(800) < 100;
    for frame in [
        make_striped_frame(120.0, 0.0, is_square),
        make_striped_frame(120.0, 30.0, is_square),
        make_striped_frame(4000.0, 0.0, is_pole),
        make_striped_frame(100.0, 90.0, is_pole),
    ] {
        let scene = record_and_verify(&Pipeline::default(), &frame).scene;
        assert!(scene.iter().any(|&cell| cell != scene[0]));
    }
}

#[test]
fn window_matches_a_cropped_image_in_frame_coordinates() {
    let whole = Sensor::new(Format::Rgb888, 400, 300);
    let (window, image) =
        (Rect { x: 60, y: 30, width: 300, height: 250 }, capture(&load_sample("coffee"), whole));
    let cropped = make_frame(
        salient::pipeline::with_image(&image, |image| Ok(image.crop(window))).unwrap().into_rgb8(),
    );
    let windowed = capture(&load_sample("coffee"), Sensor { window: Some(window), ..whole });
    let [expected, actual] =
        [cropped, windowed].map(|frame| Pipeline::default().run(&frame).unwrap());
    assert_eq!(expected.cells, actual.cells);
    let bounds = expected.objects().unwrap()[0].bounds;
    assert_eq!(
        actual.objects().unwrap()[0].bounds,
        Rect { x: bounds.x + 60, y: bounds.y + 30, ..bounds }
    );
    assert_eq!(actual.to_image().unwrap().dimensions(), (400, 300));
}
