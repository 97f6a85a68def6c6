//! `Detector` on a Cortex-M4: its cost beyond the calls that it wraps, and the trail camera recipe.

use salient::emulator::Board;
use salient_tests::firmware::{build, make_emulator, measure_flash_bytes};
use salient_tests::get_repo_path;

const BOARD: Board = Board::Mps2An386;

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn a_detector_adds_at_most_one_percent_of_instructions() {
    let emulator = make_emulator(&build("overhead", BOARD), BOARD);
    let output = emulator.boot(&get_repo_path("samples")).unwrap();
    println!("{output}");
    for scenario in ["still", "idle"] {
        let [detector, steps] = ["detector", "steps"].map(|api| {
            let (_, counts) = output.split_once(&format!("{scenario} {api} ")).unwrap();
            counts.split(' ').next().unwrap().parse::<f64>().unwrap()
        });
        assert!(steps > 100_000.0 && detector <= 1.01 * steps, "{output}");
    }
}

/// Any unconfigured method, intake or tracker in the link would exceed this too.
#[test]
#[ignore = "needs the Arm targets: use tests/run"]
fn a_detector_adds_at_most_one_kib_of_flash() {
    for scenario in ["still", "video"] {
        let [detector, steps] = ["detector", "steps"]
            .map(|api| measure_flash_bytes(&format!("{scenario}_{api}"), BOARD));
        println!("{scenario}: {detector} bytes against {steps}");
        assert!(detector <= steps + 1024, "{scenario}: {detector} bytes against {steps}");
    }
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn the_trail_camera_recipe_continues_across_system_resets() {
    let read_file = |path| std::fs::read_to_string(get_repo_path(path)).unwrap();
    let recipe = read_file("firmware-example/src/bin/trail_camera/recipe.rs");
    assert!(read_file("docs/recipes.md").contains(&recipe), "the manual's copy differs");

    let emulator = make_emulator(&build("trail_camera", BOARD), BOARD);
    let output = emulator.boot(&get_repo_path("samples")).unwrap();
    let wake_ups = Vec::from_iter(output.lines().filter_map(|line| line.strip_prefix("wake-up ")));
    assert_eq!(wake_ups.len(), 12, "{output}");
    // One frame shows no motion, and a new tracker's ids start at 1: both need the snapshot.
    let arrivals = Vec::from_iter(wake_ups.into_iter().filter(|line| !line.ends_with("empty")));
    let expected = [("3: 1", 40), ("10: 2", 250)];
    assert_eq!(arrivals.len(), expected.len(), "{output}");
    for (arrival, (expected_event, expected_x)) in arrivals.into_iter().zip(expected) {
        let (event, x) = arrival.split_once(" at x = ").unwrap();
        // A cell is 5 pixels wide.
        let error = x.parse::<u16>().unwrap().abs_diff(expected_x);
        assert!(event == expected_event && error <= 5, "{output}");
    }
}
