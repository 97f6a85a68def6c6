//! Prints the figures of `docs/accuracy.md`: `cargo bench --bench accuracy [-- TABLE...]`.

mod video;

use fastrand::Rng;
use image::RgbImage;
use salient::input::Frame;
use salient::{Engine, Method, Pipeline};
use salient_core::{Format, Fused, Sensor};
use salient_tests::data::{DataSet, compute_presence_ratio};
use salient_tests::frames::{add_noise, capture, make_frame};

struct Sets {
    /// The twentieth of DUTS-TR that training holds out.
    held_out: DataSet,
    asd: DataSet,
    ecssd: DataSet,
}

fn main() {
    let [duts, asd, ecssd] = ["DUTS-TR", "ASD", "ECSSD"].map(DataSet::open);
    let sets = Sets { held_out: duts.every(20), asd, ecssd };
    let selected: Vec<_> = std::env::args().skip(1).filter(|name| !name.starts_with('-')).collect();
    let tables = [
        ("engines", print_engines as fn(&Sets)),
        ("sensors", print_sensors),
        ("decisions", print_decisions),
        ("clips", |_| video::print_scores()),
        ("hard-scenes", print_hard_scenes),
    ];
    for (name, table) in tables {
        if selected.is_empty() || selected.iter().any(|selected| selected == name) {
            println!("\n## {name}\n");
            table(&sets);
        }
    }
}

fn make_pipelines() -> [Pipeline<'static>; 3] {
    Method::ALL.map(|method| Pipeline { method, ..Pipeline::default() })
}

fn print_engines(sets: &Sets) {
    let print = |pipeline: Pipeline<'_>, every: usize| {
        let score = |photo| pipeline.run(&make_frame(photo)).unwrap();
        let scores = [&sets.asd, &sets.ecssd].map(|set| set.every(every).scores(score).max_f());
        println!("{} {:?} {}: {scores:.3?}", pipeline.method, pipeline.engine, pipeline.grid);
    };
    println!("Max F on ASD and ECSSD.");
    for pipeline in make_pipelines() {
        [32, 64, 160].into_iter().for_each(|grid| print(Pipeline { grid, ..pipeline }, 1));
        print(Pipeline { engine: Engine::Reference, ..pipeline }, 1);
    }
    println!("On every fifth photo. A grid of 400 is their full size.");
    for (pipeline, grid) in
        make_pipelines()[..2].iter().flat_map(|pipeline| [(pipeline, 64), (pipeline, 400)])
    {
        print(Pipeline { engine: Engine::Reference, grid, ..*pipeline }, 5);
    }
}

fn print_sensors(sets: &Sets) {
    fn capture_as(format: Format, photo: &RgbImage) -> Frame {
        capture(photo, Sensor::new(format, photo.width() as u16, photo.height() as u16))
    }
    let degradations = [
        ("RGB565", (|photo| capture_as(Format::Rgb565Be, &photo)) as fn(RgbImage) -> Frame),
        ("dim and noisy", |photo| make_frame(add_noise(&photo, 0.3, 5.0, &mut Rng::with_seed(1)))),
        ("greyscale", |photo| capture_as(Format::Gray8, &photo)),
    ];
    println!("Max F lost on ECSSD.");
    for pipeline in make_pipelines() {
        let max_f = |degrade: fn(RgbImage) -> Frame| {
            sets.ecssd.scores(|photo| pipeline.run(&degrade(photo)).unwrap()).max_f()
        };
        let clean = max_f(make_frame);
        println!(
            "{}: {:.3?}",
            pipeline.method,
            degradations.map(|(name, degrade)| (name, clean - max_f(degrade)))
        );
    }
}

fn print_decisions(sets: &Sets) {
    // DUTS-TR's copy is at 144 pixels, so its squares are smaller in proportion.
    for (name, set, min_size) in
        [("held-out DUTS-TR", &sets.held_out, 46), ("ECSSD", &sets.ecssd, 128)]
    {
        for pipeline in make_pipelines() {
            let (photos, empty) = set.strengths(&pipeline, min_size);
            println!(
                "{name}, {}: box hits {:.3}, crop loss {:.3}, photos with an object {:.3}, {} empty squares without {:.3}",
                pipeline.method,
                set.measure_box_accuracy(&pipeline),
                set.measure_crop_loss(&pipeline),
                compute_presence_ratio(&photos),
                empty.len(),
                1.0 - compute_presence_ratio(&empty),
            );
        }
    }
}

fn print_hard_scenes(sets: &Sets) {
    use salient_tests::hard_scenes::{measure, measure_grayscale_loss};
    for (name, fused) in [("medium", Fused::MEDIUM), ("small", Fused::SMALL)] {
        let pipeline = Pipeline { fused, ..Pipeline::default() };
        let score = |photo| pipeline.run(&make_frame(photo)).unwrap();
        let scores = [&sets.held_out, &sets.asd, &sets.ecssd].map(|set| set.scores(score));
        println!(
            "{name}: max F and MAE on held-out DUTS-TR, ASD and ECSSD {:.4?}",
            scores.map(|set| (set.max_f(), set.mae))
        );
        println!("max F lost in grey {:.3}", measure_grayscale_loss(&sets.ecssd, &pipeline));
        println!("{:#.1?}", measure(&sets.ecssd, &pipeline, 128));
    }
}
