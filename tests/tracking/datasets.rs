//! The floors of `docs/video.md`.

use salient::pipeline::video::TrackerSettings;
use salient_tests::video::clips::{Clip, Sampling, score_set};
use salient_tests::video::traps::{load_sequences, measure_tracker_rates};
use salient_tests::video::{TrackerRun, crossing};

/// What saving and restoring around every frame may cost.
const MAX_SNAPSHOT_LOSS: f64 = 0.02;

fn create_snapshot_run() -> TrackerRun {
    TrackerRun { uses_snapshots: true, ..TrackerRun::default() }
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_fixed_cameras_reach_their_floors() {
    let (clips, run) = (Clip::open_set("FIXED"), TrackerRun::default());
    let score = score_set(&clips, &run, Sampling::FULL_RATE);
    let [low_rate, restored] =
        [run, create_snapshot_run()].map(|run| score_set(&clips, &run, Sampling::LOW_RATE).f1);
    println!("FIXED: {score:.3?}; at 2 fps {low_rate:.3}, and with snapshots {restored:.3}");
    assert!(score.f1 >= 0.82 && score.get_id_retention() >= 0.97);
    assert!(low_rate >= 0.78 && restored >= low_rate - MAX_SNAPSHOT_LOSS);
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_moving_cameras_reach_their_floor() {
    let score = score_set(&Clip::open_set("MOVING"), &TrackerRun::default(), Sampling::FULL_RATE);
    println!("MOVING: {score:.3?}");
    assert!(score.f1 >= 0.74 && score.get_id_retention() >= 0.97);
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_crossing_people_keep_their_ids() {
    let idf1 = crossing::measure_idf1(&TrackerRun::default());
    println!("CROSSING: IDF1 {idf1:.3}");
    assert!(idf1 >= 0.64);
}

#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_traps_reach_their_floor_and_the_sensitivity_is_monotonic() {
    let sequences = load_sequences();
    let rates = [0, 25, 50, 75, 100].map(|sensitivity| {
        let settings =
            TrackerSettings { sensitivity: Some(sensitivity), ..TrackerSettings::default() };
        measure_tracker_rates(&sequences, &TrackerRun { settings, ..TrackerRun::default() })
    });
    let accuracy = rates[2].get_balanced_accuracy();
    let restored =
        measure_tracker_rates(&sequences, &create_snapshot_run()).get_balanced_accuracy();
    println!("TRAPS: {accuracy:.3}, and with snapshots {restored:.3}; {rates:.3?}");
    assert!(accuracy >= 0.81 && restored >= accuracy - MAX_SNAPSHOT_LOSS);
    assert!(
        rates.is_sorted_by(|a, b| a.recall < b.recall && a.false_alarm_rate <= b.false_alarm_rate)
    );
}
