//! The two papers' methods: their floors on the data sets, which need `SALIENT_DATA`, and the
//! reference's parts against SciPy and scikit-learn.

use std::fs;
use std::process::Command;

use image::imageops;
use salient::emulator::Board;
use salient::reference::mean_shift::{MeanShift, Point};
use salient::reference::{Color, Plane, Precision, color, distance, filters, k_means};
use salient::verify::{against_firmware, check_stages};
use salient::{Engine, Method, Pipeline, Record};
use salient_core::{Preset, Size};
use salient_tests::data::{DataSet, compute_presence_ratio};
use salient_tests::frames::{QVGA, capture, load_sample, make_frame};
use salient_tests::{firmware::build_harness, get_repo_path, hard_scenes, run_command};
use serde_json::{Value, json};

fn make_pipeline(method: Method, preset: Preset) -> Pipeline<'static> {
    Pipeline { method, ..Pipeline::default() }.with_preset(preset)
}

/// The core reaches `max_f` and `mae`, the reference agrees, and `verify` passes.
fn check_floors(pipeline: Pipeline<'_>, name: &str, max_f: f64, mae: f64) {
    let set = DataSet::open(name);
    let [core, reference] = [Engine::Fixed, Engine::Reference].map(|engine| {
        set.scores(|photo| Pipeline { engine, ..pipeline }.run(&make_frame(photo)).unwrap())
    });
    let scores = format!(
        "{} on {name}: max F {:.4}, MAE {:.4}; the reference's max F {:.4}",
        pipeline.method,
        core.max_f(),
        core.mae,
        reference.max_f()
    );
    println!("{scores}");
    assert!(core.images == 1000 && core.max_f() >= max_f && core.mae <= mae, "{scores}");
    assert!((core.max_f() - reference.max_f()).abs() <= 0.005, "{scores}");

    let sample_step = if pipeline.regional.preset == Preset::Chip { 1 } else { 10 };
    let failed_checks = set.every(sample_step).map(|photo, _| {
        let frame = make_frame(photo);
        check_stages(&pipeline, &frame, &Record::of(&pipeline, &frame).unwrap())
            .into_iter()
            .find(|check| !check.ok())
    });
    assert_eq!(Vec::from_iter(failed_checks.into_iter().flatten()), [], "{name}");
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_regional_chip_preset_meets_its_floors() {
    check_floors(make_pipeline(Method::Regional, Preset::Chip), "ASD", 0.834, 0.136);
    check_floors(make_pipeline(Method::Regional, Preset::Chip), "ECSSD", 0.633, 0.254);
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_background_chip_preset_meets_its_floors() {
    check_floors(make_pipeline(Method::Background, Preset::Chip), "ASD", 0.812, 0.114);
    check_floors(make_pipeline(Method::Background, Preset::Chip), "ECSSD", 0.656, 0.196);
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_regional_paper_preset_meets_its_floors() {
    check_floors(
        Pipeline { grid: 160, ..make_pipeline(Method::Regional, Preset::Paper) },
        "ASD",
        0.837,
        0.130,
    );
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_background_paper_preset_meets_its_floors() {
    check_floors(
        Pipeline { grid: 160, ..make_pipeline(Method::Background, Preset::Paper) },
        "ASD",
        0.777,
        0.127,
    );
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_presence_and_box_accuracy_meet_their_floors() {
    let set = DataSet::open("ECSSD");
    for (method, floors) in
        [(Method::Regional, [0.975, 0.445, 0.13]), (Method::Background, [0.963, 0.405, 0.185])]
    {
        let pipeline = make_pipeline(method, Preset::Chip);
        let (photos, empty) = set.strengths(&pipeline, 128);
        let ratios = [
            compute_presence_ratio(&photos),
            set.measure_box_accuracy(&pipeline),
            1.0 - compute_presence_ratio(&empty),
        ];
        println!("{method}: with an object, first box correct, empty with none: {ratios:.3?}");
        assert!(ratios.iter().zip(floors).all(|(&ratio, floor)| ratio >= floor), "{method}");
    }
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_chip_preset_is_robust_to_highlight_haze_and_letterbox() {
    let set = DataSet::open("ECSSD").every(5);
    for method in [Method::Regional, Method::Background] {
        let compute_map =
            |photo| make_pipeline(method, Preset::Chip).run(&make_frame(photo)).unwrap();
        let clean = set.scores(compute_map).max_f();
        for add_distortion in [hard_scenes::add_lamp, hard_scenes::add_haze] {
            let max_f_loss =
                clean - set.scores(|photo| compute_map(add_distortion(&photo))).max_f();
            assert!(max_f_loss < 0.015, "{method} loses {max_f_loss}");
        }
        let salient_bars =
            set.map(|photo, _| compute_map(hard_scenes::add_bars(&photo, 80)).cells[0] > 0);
        assert!(salient_bars.iter().filter(|&&is_salient| is_salient).count() <= 2, "{method}");
    }
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn every_board_matches_the_host_with_the_paper_preset() {
    let frame = capture(&load_sample("coffee"), QVGA);
    for &board in Board::all() {
        for method in [Method::Regional, Method::Background] {
            let mut pipeline = make_pipeline(method, Preset::Paper);
            (pipeline.regional.bins, pipeline.background.clusters) = (12, 5);
            let (host, run) = (
                pipeline.run(&frame).unwrap(),
                build_harness(board).run(&pipeline, &frame).unwrap(),
            );
            assert_eq!(against_firmware(&host, &run).unwrap(), None, "{board:?}, {method}");
        }
    }
}

fn load_lab_thumbnail(width: u16, height: u16) -> Plane<Color> {
    let photo = imageops::thumbnail(&load_sample("coffee"), width.into(), height.into());
    Plane::new(Size::new(width, height), photo.pixels().map(|rgb| color::lab(rgb.0.map(f64::from))))
}

/// Checks that `tests/peers/parts.py` gives the `expected` rows for a task.
fn assert_peer_agrees<const N: usize>(task: &str, request: Value, expected: &[[f64; N]]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, request.to_string()).unwrap();
    let mut python = Command::new(get_repo_path("target/peers/bin/python"));
    let stdout =
        run_command(python.arg(get_repo_path("tests/peers/parts.py")).arg(task).arg(file.path()));
    let rows: Vec<Vec<f64>> = serde_json::from_str(&stdout).unwrap();
    assert_eq!(rows.len(), expected.len());
    for (row, &expected) in rows.into_iter().zip(expected) {
        assert!(
            distance(row[..].try_into().unwrap(), expected) < 1e-6,
            "{row:?} is not {expected:?}"
        );
    }
}

#[test]
#[ignore = "needs SciPy: use tests/run"]
fn the_filters_agree_with_scipy() {
    let lab = load_lab_thumbnail(48, 32);
    for sigma in [0.25, 0.5, 1.0] {
        let request = json!({ "lab": lab.cells, "width": 48, "sigma": sigma });
        assert_peer_agrees("filters", request, &filters::filter_bank(&lab, sigma).cells);
    }
}

#[test]
#[ignore = "needs scikit-learn: use tests/run"]
fn k_means_agrees_with_scikit_learn() {
    let responses = filters::filter_bank(&load_lab_thumbnail(48, 32), 0.5);
    let seeds = k_means::choose_seeds(&k_means::sample_lattice(&responses), 6, Precision::Full);
    let request = json!({ "points": responses.cells, "seeds": seeds });
    assert_peer_agrees(
        "k-means",
        request,
        &k_means::fit_centroids(&responses.cells, seeds, 100, Precision::Full),
    );
}

#[test]
#[ignore = "needs scikit-learn: use tests/run"]
fn mean_shift_agrees_with_scikit_learn() {
    // No cell is exactly at this radius, where the result would depend on rounding.
    let (lab, method) = (
        load_lab_thumbnail(18, 12),
        MeanShift { spatial_radius: 3.0001, color_radius: 12.0, steps: 100, stops_early: false },
    );
    let to_joint_vector = |Point { position: [x, y], color: [l, a, b] }| [x, y, l, a, b];
    let points = Plane::from_fn(lab.size, |x, y| {
        to_joint_vector(Point { position: [x as f64, y as f64], color: *lab.get_clamped(x, y) })
    });
    let request = json!({ "points": points.cells, "spatial_radius": method.spatial_radius, "color_radius": method.color_radius });
    assert_peer_agrees(
        "mean-shift",
        request,
        &method.modes(&lab, Precision::Full).map(|&mode| to_joint_vector(mode)).cells,
    );
}
