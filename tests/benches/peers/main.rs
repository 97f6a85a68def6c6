//! salient beside other tools, in one run: `cargo bench --bench peers`. It needs `tests/setup`,
//! libvips' `vips`, and ECSSD. It draws `target/peers.svg`, and fails if a method is slower than its
//! limit. With `-- maps` it times only the methods.

mod plot;

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use image::{RgbImage, imageops};
use salient::Pipeline;
use salient::input::Frame;
use salient_tests::costs::list_benchmark_cases;
use salient_tests::data::DataSet;
use salient_tests::frames::make_frame;
use salient_tests::{get_repo_path, run_command, run_peer};

/// For each of [`list_benchmark_cases`], the maximum time as a multiple of spectral residual's.
const LIMITS: [f64; 4] = [1.5, 1.1, 1.0, 0.9];

fn main() {
    // Decoding alone has to be a process too. `image::open` would run unoptimized code.
    if let [_, task, path] = &Vec::from_iter(env::args())[..]
        && task == "decode"
    {
        return drop(salient::image::Image::open(path.as_ref()).unwrap());
    }
    let set = DataSet::open("ECSSD");
    let data = salient_tests::data::get_directory("ECSSD");
    let (photos, directory) = (set.map(|photo, _| photo), tempfile::tempdir().unwrap());
    let slow = bench_maps(&set, &photos, &data);
    if env::args().all(|argument| argument != "maps") {
        run_command(Command::new(env!("CARGO")).args([
            "build",
            "--release",
            "--package",
            "salient",
        ]));
        env::set_current_dir(&directory).unwrap();
        bench_large_photo(&photos);
        bench_directories(&data);
    }
    assert!(slow.is_empty(), "over their limits: {slow:?}");
}

/// The minimum of several runs, in seconds.
fn measure_min_time(runs: usize, mut work: impl FnMut()) -> f64 {
    let once = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..runs).map(once).fold(f64::MAX, f64::min)
}

fn time_command(runs: usize, program: impl AsRef<Path>, line: &str, paths: &[&Path]) -> f64 {
    measure_min_time(runs, || {
        drop(run_command(Command::new(program.as_ref()).args(line.split(' ')).args(paths)))
    })
}

fn time_salient(runs: usize, line: &str, paths: &[&Path]) -> f64 {
    time_command(runs, get_repo_path("target/release/salient"), line, paths)
}

fn print_ratio(label: &str, seconds: f64, peer_seconds: f64) {
    println!(
        "{label}: {:.2} ({:.3} ms against {:.3} ms)",
        seconds / peer_seconds,
        1e3 * seconds,
        1e3 * peer_seconds
    );
}

/// The mean over the frames of each one's minimum time in three passes, as `peers.py` takes it.
fn measure_frame_time(pipeline: &Pipeline<'_>, frames: &[Frame]) -> f64 {
    let mut min_time = vec![f64::MAX; frames.len()];
    for _ in 0..3 {
        for (min_time, frame) in min_time.iter_mut().zip(frames) {
            *min_time =
                min_time.min(measure_min_time(1, || drop(pipeline.run(frame).unwrap().to_image())));
        }
    }
    min_time.iter().sum::<f64>() / frames.len() as f64
}

/// Returns the methods that are over their limits.
fn bench_maps(set: &DataSet, photos: &[RgbImage], data: &Path) -> Vec<&'static str> {
    let frames: Vec<_> = photos.iter().cloned().map(make_frame).collect();
    // Interleaved, so that a change in load affects every method equally.
    let (mut spectral, mut min_time) = (f64::MAX, [f64::MAX; LIMITS.len()]);
    for _ in 0..4 {
        spectral = spectral
            .min(run_peer("spectral", &[&data.join("images")])["seconds"].as_f64().unwrap());
        for (min_time, (_, pipeline)) in min_time.iter_mut().zip(list_benchmark_cases()) {
            *min_time = min_time.min(measure_frame_time(&pipeline, &frames));
        }
    }
    let (mut points, mut slow) = (Vec::new(), Vec::new());
    for (((name, pipeline), seconds), limit) in
        list_benchmark_cases().into_iter().zip(min_time).zip(LIMITS)
    {
        print_ratio(&format!("{name} against spectral residual"), seconds, spectral);
        let scores = set.scores(|photo| pipeline.run(&make_frame(photo)).unwrap());
        points.push((name.to_owned(), seconds / spectral, scores.max_f()));
        slow.extend((seconds > limit * spectral).then_some(name));
    }
    plot::draw(&get_repo_path("target/peers.svg"), &points);
    slow
}

fn bench_large_photo(photos: &[RgbImage]) {
    // A mosaic, since an enlarged photo would be too smooth to be a fair JPEG.
    let mut mosaic = RgbImage::new(4000, 3000);
    for (i, photo) in (0..).zip(photos.iter().filter(|photo| photo.width() == 400).take(150)) {
        imageops::replace(&mut mosaic, photo, i % 10 * 400, i / 10 * 200);
    }
    let large = salient::output::Target::new("large.jpg".as_ref(), true, "").unwrap();
    large.save(&mosaic.into(), None).unwrap();
    let vips = time_command(
        9,
        "vips",
        "smartcrop large.jpg vips.jpg[Q=90,subsample-mode=on] 1688 3000",
        &[],
    );
    print_ratio(
        "crop against vips smartcrop",
        time_salient(9, "crop large.jpg --aspect 9:16 -f -o ours.jpg", &[]),
        vips,
    );
    let decode = time_command(9, env::current_exe().unwrap(), "decode large.jpg", &[]);
    print_ratio("find against decoding", time_salient(9, "find large.jpg", &[]), decode);
}

fn bench_directories(data: &Path) {
    let (images, masks) = (data.join("images"), data.join("masks"));
    let [two, one] =
        [2, 1].map(|jobs| time_salient(3, &format!("map -f -o maps --jobs {jobs}"), &[&images]));
    print_ratio("a directory on 2 cores against 1", two, one);
    let peer_seconds = run_peer("metrics", &["maps".as_ref(), &masks])["seconds"].as_f64().unwrap();
    print_ratio(
        "eval against PySODMetrics",
        time_salient(3, "eval --jobs 1 --maps maps --masks", &[&masks]),
        peer_seconds,
    );

    let photo = get_repo_path("samples/coffee.jpg");
    for line in [
        "map -f -o a.png",
        "verify",
        "explain -f -o a.png",
        "map -f -o a.png -m regional --engine reference --grid 600",
    ] {
        println!("{line}: {:.0} ms", 1e3 * time_salient(3, line, &[&photo]));
    }
    fs::write("video", salient_tests::frames::load_example_frame().bytes().repeat(1000)).unwrap();
    let video = time_salient(3, "find video --jobs 1 --raw rgb565be --size 320x240", &[]);
    println!("QVGA video on one thread: {:.0} frames a second", 1000.0 / video);
}
