//! `fused`'s floors on the published data sets. They need `SALIENT_DATA`: see `docs/accuracy.md`.

use salient::verify::check_stages;
use salient::{Engine, Pipeline, Record};
use salient_core::Fused;
use salient_tests::data::DataSet;
use salient_tests::frames::make_frame;
use salient_tests::{hard_scenes, load_format_1};

/// For ASD and ECSSD, the minimum max F and the maximum MAE.
fn check_floors(fused: Fused<'_>, floors: [(f64, f64); 2]) {
    for (name, (max_f, mae)) in ["ASD", "ECSSD"].into_iter().zip(floors) {
        let set = DataSet::open(name);
        let pipeline = Pipeline { fused, ..Pipeline::default() };
        let scores = set.scores(|photo| pipeline.run(&make_frame(photo)).unwrap());
        assert_eq!(scores.images, 1000);
        assert!(scores.max_f() >= max_f, "{name}: max F {}", scores.max_f());
        assert!(scores.mae <= mae, "{name}: MAE {}", scores.mae);
    }
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_medium_holds_its_floors() {
    check_floors(Fused::MEDIUM, [(0.905, 0.059), (0.823, 0.105)]);
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_small_holds_its_floors() {
    check_floors(Fused::SMALL, [(0.895, 0.067), (0.785, 0.127)]);
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_format_1_holds_the_scores_that_it_was_released_with() {
    check_floors(load_format_1(), [(0.904, 0.058), (0.818, 0.107)]);
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_both_models_follow_the_reference() {
    for (name, fused) in [("ASD", Fused::SMALL), ("ECSSD", Fused::MEDIUM)] {
        let set = DataSet::open(name);
        let pipeline = Pipeline { fused, ..Pipeline::default() };
        let [core, reference] = [Engine::Fixed, Engine::Reference].map(|engine| {
            set.scores(|photo| Pipeline { engine, ..pipeline }.run(&make_frame(photo)).unwrap())
                .max_f()
        });
        assert!((core - reference).abs() <= 0.005, "{name}: {core} against {reference}");
        let failed = set.map(|photo, _| {
            let frame = make_frame(photo);
            let checks = check_stages(&pipeline, &frame, &Record::of(&pipeline, &frame).unwrap());
            checks.into_iter().find(|check| !check.ok())
        });
        assert_eq!(failed.into_iter().flatten().next(), None, "{name}");
    }
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_decisions_hold_their_floors_in_plain_and_hard_scenes() {
    let (set, pipeline) = (DataSet::open("ECSSD"), Pipeline::default());
    let measured = hard_scenes::measure(&set, &pipeline, 128);
    for (name, min) in [
        ("right", 80.0),
        ("right, small", 68.0),
        ("right, off centre", 70.0),
        ("photos with an object", 95.0),
        ("empty squares with none", 72.0),
        ("empty squares with none, at 96 %", 78.0),
    ] {
        assert!(measured[name] >= min, "{name}: {measured:#?}");
    }
    for (name, max) in [
        ("changed by a shift", 4.5),
        ("changed by a mirror", 4.0),
        ("lost to a lamp", 5.0),
        ("lost to haze", 5.0),
        ("lost to blue haze", 5.0),
        ("lost to ochre haze", 5.0),
        ("lost to underwater haze", 5.0),
        ("lost to bars", 5.0),
        ("lost to night", 12.0),
        ("invented by bars", 8.0),
        ("invented by a round lens", 8.0),
        ("invented by a vignette", 8.0),
    ] {
        assert!(measured[name] <= max, "{name}: {measured:#?}");
    }
    let (grayscale_loss, crop_loss) =
        (hard_scenes::measure_grayscale_loss(&set, &pipeline), set.measure_crop_loss(&pipeline));
    assert!(grayscale_loss <= 0.06, "grey costs {grayscale_loss} of max F");
    assert!(crop_loss <= 0.04, "a crop loses {crop_loss} of the subject");
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_small_holds_its_floors_in_colored_haze_and_a_round_lens() {
    let pipeline = Pipeline { fused: Fused::SMALL, ..Pipeline::default() };
    let measured = hard_scenes::measure(&DataSet::open("ECSSD"), &pipeline, 128);
    for (name, max) in [
        ("lost to blue haze", 5.0),
        ("lost to ochre haze", 5.0),
        ("lost to underwater haze", 5.0),
        ("invented by a round lens", 8.0),
    ] {
        assert!(measured[name] <= max, "{name}: {measured:#?}");
    }
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_the_second_pass_holds_its_floors() {
    let set = DataSet::open("ECSSD");
    for (fused, min_max_f) in [(Fused::MEDIUM, 0.832), (Fused::SMALL, 0.795)] {
        let pipeline = Pipeline { fused, refine: true, ..Pipeline::default() };
        let max_f = set.scores(|photo| pipeline.run(&make_frame(photo)).unwrap()).max_f();
        assert!(max_f >= min_max_f, "max F {max_f}, against {min_max_f}");
    }
}
