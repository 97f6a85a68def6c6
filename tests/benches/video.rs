//! The accuracy benchmark's video scores, for `docs/video.md`.

use std::process::Command;
use std::time::Instant;

use plotters::prelude::*;
use salient::pipeline::video::{TrackerSettings, VideoPipeline};
use salient::{Method, Pipeline};
use salient_core::Rect;
use salient_tests::frames::load_qvga_sample;
use salient_tests::video::clips::{Clip, Sampling, Score, score_set};
use salient_tests::video::disturbances::{draw_yard, list_disturbances};
use salient_tests::video::traps::{
    Rates, Sequence, load_sequences, measure_rates, measure_tracker_rates,
};
use salient_tests::video::{Boxes, TrackerRun, crossing, decode_video, probe_sensor};
use salient_tests::{get_repo_path, run_command};

pub fn print_scores() {
    let run = TrackerRun::default();
    let snapshot_run = TrackerRun { uses_snapshots: true, ..run.clone() };
    for set in ["FIXED", "MOVING"] {
        let clips = Clip::open_set(set);
        for method in Method::ALL {
            let run = TrackerRun { pipeline: Pipeline { method, ..run.pipeline }, ..run.clone() };
            let score = score_set(&clips, &run, Sampling::FULL_RATE);
            println!(
                "{set}, {method}: box F1 {:.3}, id retention {:.4}",
                score.f1,
                score.get_id_retention()
            );
        }
        compare_with_gsoc(set, &clips, Sampling::FULL_RATE);
        if set == "FIXED" {
            compare_with_gsoc("FIXED at 2 fps", &clips, Sampling::LOW_RATE);
            println!(
                "FIXED at 2 fps, with snapshots: {:.3}",
                score_set(&clips, &snapshot_run, Sampling::LOW_RATE).f1
            );
        }
    }
    println!("CROSSING: IDF1 {:.3}", crossing::measure_idf1(&run));

    let sequences = load_sequences();
    let differencing = measure_rates(&sequences, detect_by_frame_differencing);
    for (name, rates) in [
        ("tracker", measure_tracker_rates(&sequences, &run)),
        ("with snapshots", measure_tracker_rates(&sequences, &snapshot_run)),
        ("frame differencing", differencing),
    ] {
        println!(
            "TRAPS, {name}: balanced accuracy {:.3}; {rates:.3?}",
            rates.get_balanced_accuracy()
        );
    }
    plot_sensitivity(&sequences, differencing);

    let samples = ["coffee", "astronaut", "gravel"].map(|name| (name, load_qvga_sample(name)));
    for (name, background) in [("yard", draw_yard())].into_iter().chain(samples) {
        let counts =
            list_disturbances().into_iter().map(|clip| (clip.count_arrivals(&background), clip));
        let wrong = counts.filter(|(count, clip)| !clip.expected_arrivals.contains(count));
        let wrong = Vec::from_iter(wrong.map(|(count, clip)| (clip.name, count)));
        println!("Disturbances on {name}: {} of 17 are right; wrong: {wrong:?}", 17 - wrong.len());
    }
}

fn compare_with_gsoc(title: &str, clips: &[Clip], sampling: Sampling) {
    let (mut own_scores, mut peer_scores, mut ratios) = (Vec::new(), Vec::new(), Vec::new());
    for clip in clips {
        let (peer_boxes, peer_seconds) = run_gsoc(clip, sampling);
        let own = clip.score(&clip.track(&TrackerRun::default(), sampling), sampling);
        let peer = clip.score(&peer_boxes, sampling);
        let [own_ms, peer_ms] =
            [measure_seconds(clip, sampling), peer_seconds].map(|seconds| 1e3 * seconds);
        println!(
            "  {}: {:.3} in {own_ms:.2} ms; GSOC {:.3} in {peer_ms:.2} ms",
            clip.name, own.f1, peer.f1
        );
        own_scores.push(own);
        peer_scores.push(peer);
        ratios.push(own_ms / peer_ms);
    }
    let [own, peer] = [own_scores, peer_scores].map(|scores| Score::combine(&scores).f1);
    let ratio = ratios.iter().sum::<f64>() / ratios.len() as f64;
    println!("{title}: box F1 {own:.3} against GSOC's {peer:.3}, in {ratio:.3} of its time");
}

/// The median time from a decoded frame to its objects.
fn measure_seconds(clip: &Clip, sampling: Sampling) -> f64 {
    let settings =
        TrackerSettings { frame_interval_ms: Some(sampling.interval_ms), ..Default::default() };
    let (sensor, mut memory) = (probe_sensor(&clip.path), Vec::new());
    let mut video =
        VideoPipeline::new(Pipeline::default(), sensor, &settings, &mut memory).unwrap();
    let frames = Vec::from_iter(decode_video(&clip.path).step_by(sampling.step));
    let mut times = Vec::from_iter(frames.iter().map(|frame| {
        let start = Instant::now();
        video.process_frame(frame).unwrap();
        start.elapsed()
    }));
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

/// GSOC's boxes, and its median seconds a frame.
fn run_gsoc(clip: &Clip, sampling: Sampling) -> (Vec<Boxes>, f64) {
    let mut python = Command::new(get_repo_path("target/peers/bin/python"));
    python.arg(get_repo_path("tests/peers/gsoc.py")).arg(&clip.path).arg(sampling.step.to_string());
    let (frames, seconds): (Vec<Vec<[u16; 4]>>, f64) =
        serde_json::from_str(&run_command(&mut python)).unwrap();
    let to_box = |[x, y, width, height]: [u16; 4]| (Rect { x, y, width, height }, 0);
    (frames.into_iter().map(|boxes| boxes.into_iter().map(to_box).collect()).collect(), seconds)
}

/// A frame is positive if more than 5 cells of a 64×48 grey grid changed by more than 15. Two rows
/// at the top and two at the bottom are left out, where traps print the time.
fn detect_by_frame_differencing(sequence: &Sequence) -> Vec<bool> {
    let grids = Vec::from_iter(sequence.frames.iter().map(|frame| {
        let image = image::RgbImage::from_raw(320, 240, frame.bytes().to_vec()).unwrap();
        image::imageops::thumbnail(&image::imageops::grayscale(&image), 64, 48).into_raw()
    }));
    let differs = |[previous, current]: &[Vec<u8>; 2]| {
        (2 * 64..46 * 64).filter(|&index| previous[index].abs_diff(current[index]) > 15).count() > 5
    };
    [false].into_iter().chain(grids.array_windows().map(differs)).collect()
}

/// Writes `docs/sensitivity.svg`.
fn plot_sensitivity(sequences: &[Sequence], differencing: Rates) {
    let to_point = |rates: Rates| (100.0 * rates.false_alarm_rate, 100.0 * rates.recall);
    let points = [0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100].map(|sensitivity| {
        let settings =
            TrackerSettings { sensitivity: Some(sensitivity), ..TrackerSettings::default() };
        let rates =
            measure_tracker_rates(sequences, &TrackerRun { settings, ..TrackerRun::default() });
        println!("  sensitivity {sensitivity}: {rates:.3?}");
        (to_point(rates), sensitivity.to_string())
    });
    let path = get_repo_path("docs/sensitivity.svg");
    let area = SVGBackend::new(&path, (560, 400)).into_drawing_area();
    area.fill(&WHITE).unwrap();
    let mut builder = ChartBuilder::on(&area);
    builder.margin(15).x_label_area_size(40).y_label_area_size(50);
    let mut chart = builder.build_cartesian_2d(0.0..60.0, 20.0..100.0).unwrap();
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0)
        .x_desc("False alarms, % of empty photos")
        .y_desc("Recall, %")
        .draw()
        .unwrap();
    chart.draw_series([PathElement::new(points.clone().map(|point| point.0), BLUE)]).unwrap();
    let peer = (to_point(differencing), "frame differencing".to_owned());
    for ((point, label), color) in
        points.into_iter().map(|point| (point, BLUE)).chain([(peer, RED)])
    {
        let marker = EmptyElement::at(point) + Circle::new((0, 0), 3, color.filled());
        chart.draw_series([marker + Text::new(label, (6, 3), ("sans-serif", 13))]).unwrap();
    }
    area.present().unwrap();
}
