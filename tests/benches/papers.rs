//! Prints the figures of `docs/methods.md`: `cargo bench --bench papers [-- TABLE...]`.

use std::env;
use std::time::Instant;

use salient::metrics::Scores;
use salient::output::Target;
use salient::reference::Deviation;
use salient::{Engine, Method, Pipeline, draw};
use salient_core::Preset;
use salient_tests::data::{DataSet, mean};
use salient_tests::frames::make_frame;
use salient_tests::{get_repo_path, run_peer};

const METHODS: [Method; 2] = [Method::Regional, Method::Background];

fn main() {
    let asd = DataSet::open("ASD");
    let selected = Vec::from_iter(env::args().skip(1).filter(|name| !name.starts_with('-')));
    for (name, table) in [
        ("experiments", print_experiments as fn(&DataSet)),
        ("departures", print_deviations),
        ("full-size", print_full_size_times),
    ] {
        if selected.is_empty() || selected.iter().any(|selected| selected == name) {
            println!("\n## {name}\n");
            table(&asd);
        }
    }
}

fn make_pipeline(method: Method, preset: Preset, grid: u16) -> Pipeline<'static> {
    Pipeline { method, grid, ..Pipeline::default() }.with_preset(preset)
}

/// Both papers' experiments. Draws `target/papers.svg`.
fn print_experiments(asd: &DataSet) {
    let mut curves = Vec::new();
    for method in METHODS {
        for (name, preset, grid) in [("paper", Preset::Paper, 160), ("chip", Preset::Chip, 64)] {
            let scores = asd.scores(|photo| {
                make_pipeline(method, preset, grid).run(&make_frame(photo)).unwrap()
            });
            curves.push((format!("{method}, {name}"), scores));
        }
    }
    curves.push(("spectral residual".into(), score_spectral_residual()));
    for (name, scores) in &curves {
        let (adaptive, top) = (scores.adaptive, scores.curve[255]);
        println!(
            "{name}: max F {:.3}; adaptive precision {:.3}, recall {:.3}, F {:.3}; at 255, precision {:.3}, recall {:.3}",
            scores.max_f(),
            adaptive.precision,
            adaptive.recall,
            adaptive.f,
            top.precision,
            top.recall
        );
    }
    let figure = Target::new(&get_repo_path("target/papers.svg"), true, "svg").unwrap();
    draw::plot::save(&figure, &curves).unwrap();
}

fn score_spectral_residual() -> Scores {
    let (asd, maps) = (salient_tests::data::get_directory("ASD"), tempfile::tempdir().unwrap());
    run_peer("spectral-maps", &[&asd.join("images"), maps.path()]);
    let mut total = Scores::default();
    for [map, mask] in salient::io::pair_by_stem(maps.path(), &asd.join("masks")).unwrap().matched {
        total.merge(&Scores::of(
            &salient::image::open_map(&map).unwrap(),
            &salient::image::open_mask(&mask).unwrap(),
        ));
    }
    total
}

fn print_deviations(_: &DataSet) {
    let duts = DataSet::open("DUTS-TR");
    println!("The reference's max F on every 20th photo of DUTS-TR, on a grid of 64.");
    println!("Each row is `paper` with one deviation toggled.");
    for (method, deviations) in
        METHODS.into_iter().zip([Deviation::REGIONAL, Deviation::BACKGROUND])
    {
        for toggled in [None].into_iter().chain(deviations.iter().copied().map(Some)) {
            let score = |photo| {
                make_pipeline(method, Preset::Paper, 64).run_reference(&make_frame(photo), toggled)
            };
            println!("{method} {toggled:?}: {:.3}", duts.every(20).scores(score).max_f());
        }
    }
}

fn print_full_size_times(asd: &DataSet) {
    println!("The reference with `paper`, at the photos' own size, on every 20th one.");
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for method in METHODS {
        let pipeline =
            Pipeline { engine: Engine::Reference, ..make_pipeline(method, Preset::Paper, 400) };
        let time = |photo, _| {
            let start = Instant::now();
            pipeline.run(&make_frame(photo)).unwrap();
            start.elapsed().as_secs_f64()
        };
        println!("{method}: {:.2} s a photo", mean(one_core.install(|| asd.every(20).map(time))));
    }
}
