//! Each stage and whole frames on the desktop: `cargo bench --bench desktop`.

use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput};
use salient::emulator::protocol::Stage;
use salient::metrics::Scores;
use salient::{Method, Pipeline};
use salient_core::decide::Crop;
use salient_core::{Format, Intake, Sensor};
use salient_tests::frames::{capture, load_sample, make_frame};

fn main() {
    let quick = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    let mut criterion = quick.configure_from_args();
    bench_methods(&mut criterion);
    bench_intake(&mut criterion);
    bench_decisions(&mut criterion);
}

fn bench_methods(criterion: &mut Criterion) {
    let photo = make_frame(load_sample("coffee"));
    for method in Method::ALL {
        let pipeline = Pipeline { method, ..Pipeline::default() };
        let mut group = criterion.benchmark_group(method.to_string());
        group.bench_function("photo to full-size map", |b| {
            b.iter(|| pipeline.run(&photo).unwrap().to_image())
        });
        // A stage lasts from the result before it to its own. The first includes the intake.
        let time_stages = || {
            let (mut times, mut last) = ([Duration::ZERO; Stage::ALL.len()], Instant::now());
            let mut lap = |stage: Stage| {
                times[stage as usize] += std::mem::replace(&mut last, Instant::now()).elapsed()
            };
            pipeline
                .trace_stages(&photo, &mut |trace| {
                    Stage::ended_by(&trace).into_iter().for_each(&mut lap)
                })
                .unwrap();
            lap(Stage::Map);
            times
        };
        for stage in
            Stage::ALL.into_iter().filter(|&stage| !time_stages()[stage as usize].is_zero())
        {
            let time = |runs| (0..runs).map(|_| time_stages()[stage as usize]).sum();
            group.bench_function(format!("{stage:?}"), |b| b.iter_custom(time));
        }
    }
}

fn bench_intake(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("intake");
    for (format, width, height) in [(Format::Rgb565Be, 320, 240), (Format::Nv12, 1920, 1080)] {
        let sensor = Sensor::new(format, width, height);
        let (bytes, mut memory) = (
            capture(&load_sample("coffee"), sensor).bytes().to_vec(),
            vec![0; sensor.intake_bytes()],
        );
        let mut intake = Intake::new(&sensor, &mut memory).unwrap();
        group.throughput(Throughput::Bytes(bytes.len() as u64));
        group.bench_function(format!("{format:?} {width}x{height}"), |b| {
            b.iter(|| intake.whole(&bytes).is_ok())
        });
    }
}

fn bench_decisions(criterion: &mut Criterion) {
    let saliency = Pipeline::default().run(&make_frame(load_sample("coffee"))).unwrap();
    let (map, image, crop) =
        (saliency.map().unwrap(), saliency.to_image().unwrap(), Crop::new(9, 16).unwrap());
    criterion.bench_function("upscale", |b| b.iter(|| saliency.to_image()));
    criterion.bench_function("objects", |b| b.iter(|| saliency.objects()));
    criterion.bench_function("crop", |b| b.iter(|| crop.largest(&map)));
    criterion.bench_function("metrics", |b| b.iter(|| Scores::of(&image, &image)));
}
