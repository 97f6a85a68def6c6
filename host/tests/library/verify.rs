//! The core against the reference, and `verify` against stages that are deliberately corrupted.

use std::fmt::Display;

use palette::{FromColor, Srgb};
use salient::input::Frame;
use salient::reference::color;
use salient::reference::distance;
use salient::verify::{Report, check_stages};
use salient::{Method, Pipeline, Record};
use salient_core::color::Lab;
use salient_core::score::{BackgroundParameters, RegionalParameters};
use salient_core::{Format, Matrix, Preset, Range, Rect, Rotation, Sensor, Size};
use salient_tests::frames::{QVGA, capture, load_sample, make_frame, worst_case_frames};

/// The checks of `verify` that fail, each with the name of its `case`.
fn find_failed_checks(case: impl Display, pipeline: &Pipeline<'_>, frame: &Frame) -> Vec<String> {
    let checks = Report::of(pipeline, frame).unwrap().checks.into_iter();
    let describe = |check| format!("{case}, {}: {check:?}", pipeline.method);
    checks.filter(|check| !check.ok()).map(describe).collect()
}

#[test]
fn lab_agrees_with_a_colour_library_and_the_core_with_both() {
    for rgb in
        (0..52 * 52 * 52).map(|i| [i % 52, i / 52 % 52, i / 52 / 52].map(|step| 5 * step as u8))
    {
        let expected = palette::Lab::<_, f64>::from_color(Srgb::from(rgb).into_format::<f64>());
        let actual = color::lab(rgb.map(f64::from));
        assert!(distance(actual, expected.into()) < 0.01, "{rgb:?}");
        let core = Lab::from_srgb(rgb).0.map(f64::from);
        assert!(
            (0..3).all(|i| (core[i] - [0.0, 128.0, 128.0][i] - actual[i]).abs() < 0.75),
            "{rgb:?}"
        );
    }
}

#[test]
fn core_matches_the_reference_in_every_format_size_and_rotation() {
    let (photo, sizes) = (
        load_sample("coffee"),
        [(320, 240), (94, 202), (2, 2), (640, 2), (2, 50), (38, 38), (1000, 600)],
    );
    let capture_case = |i: usize| {
        let base = Sensor::new(Format::ALL[i % Format::ALL.len()], sizes[i % 7].0, sizes[i % 7].1);
        let Size { width, height } = base.size;
        let window = Rect { x: width / 5, y: height / 3, width: width / 2, height: height / 2 };
        let base = Sensor {
            window: (i % 5 == 1 && width.min(height) > 4).then_some(window),
            padded_height: (i % 5 == 2).then_some(height + 6),
            ..base
        };
        let (stride, range) = (base.stride + i as u32 % 3, Range::ALL[i % 2]);
        let base = Sensor { matrix: Matrix::ALL[i / Format::ALL.len() % 2], ..base };
        capture(
            &photo,
            Sensor { stride, range, black_level: 16, gains_q8: [450, 256, 380], ..base },
        )
    };
    let flat = make_frame(image::RgbImage::new(80, 60));
    let frames = (0..7 * 15)
        .map(capture_case)
        .chain(worst_case_frames().into_iter().map(|(_, image)| capture(&image, QVGA)));
    let mut failures = Vec::new();
    for (i, frame) in frames.chain([flat]).enumerate() {
        for method in Method::ALL {
            let (rotation, grid) =
                (Rotation::ALL[i % 4], if i < 105 { [64, 64, 17, 160][i / 3 % 4] } else { 64 });
            let pipeline = Pipeline { method, rotation, grid, ..Pipeline::default() };
            failures.extend(find_failed_checks(i, &pipeline, &frame));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn core_matches_the_reference_with_any_architecture() {
    let photos = [
        make_frame(load_sample("coffee")),
        capture(&load_sample("astronaut"), Sensor::new(Format::Yuyv, 90, 160)),
    ];
    for seed in 0..24 {
        let file = salient_tests::weights::any_weights(seed);
        let pipeline =
            Pipeline { fused: salient_core::Fused::new(&file).unwrap(), ..Pipeline::default() };
        let photo = &photos[seed as usize % 2];
        let checks = check_stages(&pipeline, photo, &Record::of(&pipeline, photo).unwrap());
        assert_eq!(checks.into_iter().find(|check| !check.ok()), None, "{seed}");
    }
}

/// Every region scores nearly the same there, so normalizing the map amplifies any error.
#[test]
fn papers_match_the_reference_on_gradients_and_low_contrast() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut failures = Vec::new();
    for case in 0..300 {
        let (span, noise) = ([255, 12, 3][case % 3], rng.u32(1..4));
        let ends = [(); 3]
            .map(|()| rng.u32(..256 - span))
            .map(|min| [(); 2].map(|()| min + rng.u32(..=span)));
        let last = rng.u32(8..40);
        let image = make_frame(image::RgbImage::from_fn(last + 1, 64, |x, _| {
            image::Rgb(ends.map(|[left, right]| {
                ((left * (last - x) + right * x) / last + rng.u32(..noise)).min(255) as u8
            }))
        }));
        for method in [Method::Regional, Method::Background] {
            let pipeline =
                Pipeline { method, ..Pipeline::default() }.with_preset(Preset::ALL[case % 2]);
            failures.extend(find_failed_checks(case, &pipeline, &image));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn papers_match_the_reference_with_any_parameters() {
    let (rng, photos) =
        (&mut fastrand::Rng::with_seed(1), ["coffee", "astronaut", "gravel"].map(load_sample));
    let mut failures = Vec::new();
    for case in 0..150 {
        let (width, height) = [(40, 30), (1, 1), (2, 50), (160, 3), (9, 9)][case % 5];
        let image = make_frame(image::imageops::thumbnail(&photos[case % 3], width, height));
        let preset = Preset::ALL[case % 2];
        let regional = RegionalParameters {
            preset,
            bins: rng.u16(1..=16),
            coverage_percent: rng.u16(1..=100),
            min_area_permille: rng.u16(10..=200),
            spatial_radius_tenths: rng.u16(10..=60),
            color_radius: rng.u16(1..=40),
            steps: rng.u16(1..=20),
        };
        let background = BackgroundParameters {
            preset,
            filter_scale_percent: rng.u16(25..=100),
            clusters: rng.u16(1..=16),
            rounds: rng.u16(1..=40),
            tau_permille: rng.u16(1..=1000),
            eta_permille: rng.u16(10..=1000),
            candidates: rng.u16(1..=16),
            sigma_percent: rng.u16(25..=400),
            alpha: rng.u16(0..=100),
        };
        for method in [Method::Regional, Method::Background] {
            let pipeline =
                Pipeline { method, regional, background, grid: 160, ..Pipeline::default() };
            failures.extend(find_failed_checks(case, &pipeline, &image));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn corrupted_stage_fails_its_own_check() {
    use Method::*;
    type Corruption = fn(&mut Record);
    let cases: [(Method, &str, Corruption); _] = [
        (Regional, "grid", |r| r.grid[9][1] ^= 8),
        (Regional, "lab", |r| r.lab[9].0[2] += 2),
        (Regional, "palette size", |r| r.palette.push(r.palette[0])),
        (Regional, "palette colours", |r| r.palette.swap(0, 50)),
        (Regional, "palette entries", |r| r.entries.reverse()),
        (Regional, "mean shift", |r| r.mean_shift_modes[9].0[0] += 2),
        (Regional, "coarse regions", |r| r.coarse_regions.swap(0, 400)),
        (Regional, "regions", |r| r.regions.swap(0, 1400)),
        (Regional, "region measures", |r| r.histograms[0].compactness_q15 /= 2),
        (Regional, "cell measures", |r| r.cell_measures[9].distinctiveness_q15 /= 2),
        (Regional, "map", |r| r.saliency.cells[..4].iter_mut().for_each(|cell| *cell ^= 4)),
        (Regional, "strength", |r| r.saliency.strength ^= 8),
        (Background, "filter bank", |r| r.responses.swap(0, 400)),
        (Background, "k-means", |r| r.centroids.swap(0, 1)),
        (Background, "clusters", |r| r.clusters[9] ^= 1),
        (Background, "responses", |r| r.segments[0].response_q14 += 500),
        (Background, "map", |r| r.saliency.cells.reverse()),
        (Background, "background", |r| r.segments[0].background_q15 += 500),
        (Background, "contrast", |r| r.segments[0].log_contrast_q12 += 1200),
        (Background, "compactness", |r| r.segments[0].compactness_q15 /= 2),
        (Fused, "bars", |r| r.grid.chunks_mut(64).for_each(|row| [row[0], row[63]] = [[0; 3]; 2])),
        (Fused, "light", |r| r.scene[9][0] ^= 1),
        (Fused, "view", |r| r.view[9][0] ^= 32),
        (Fused, "cues", |r| r.color_features[0][1] += 4),
        (Fused, "prior", |r| r.prior_logits[9] ^= 1),
        (Fused, "enlarged prior", |r| r.refiner_inputs[9][0] ^= 2),
        (Fused, "votes", |r| r.refiner_inputs.iter_mut().for_each(|inputs| inputs[1] ^= 16)),
        (Fused, "map", |r| r.saliency.cells.reverse()),
        (Fused, "strength", |r| r.saliency.strength ^= 8),
    ];
    let photo = make_frame(load_sample("coffee"));
    for (method, stage, corrupt) in cases {
        // Format 1's network is the one with colour features.
        let pipeline =
            Pipeline { method, fused: salient_tests::load_format_1(), ..Pipeline::default() };
        let mut record = Record::of(&pipeline, &photo).unwrap();
        corrupt(&mut record);
        let failed =
            check_stages(&pipeline, &photo, &record).into_iter().filter(|check| !check.ok());
        assert!(
            Vec::from_iter(failed.map(|check| check.stage)).contains(&stage),
            "{method}: {stage}"
        );
    }
}
