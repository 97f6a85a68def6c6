//! Times the installed Python package beside the Rust call, on a QVGA frame:
//! `cargo bench` in `python/`, with `python3` on the path being the one that has the package.

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use salient_core::{Config, Detector, Format, Method, Sensor};

const MAX_RATIO: f64 = 1.2;
const ROUND_COUNT: usize = 7;
const CALL_COUNT: usize = 2000;

fn main() {
    let run_python = |task: &str| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/overhead.py");
        let output = Command::new("python3").args([script, task]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let frame = run_python("frame");
    let config = Config::new(Sensor::new(Format::Rgb888, 320, 240), Method::FUSED);
    let mut memory = vec![0; config.bytes()];
    let mut detector = Detector::new(&config, &mut memory).unwrap();

    // The minimum over interleaved rounds is insensitive to the machine's load.
    let mut seconds = [f64::MAX; 3];
    for _ in 0..ROUND_COUNT {
        for _ in 0..CALL_COUNT {
            let start = Instant::now();
            black_box(detector.detect(black_box(&frame)).unwrap());
            seconds[0] = seconds[0].min(start.elapsed().as_secs_f64());
        }
        let output = String::from_utf8(run_python("time")).unwrap();
        for (seconds, line) in seconds[1..].iter_mut().zip(output.lines()) {
            *seconds = seconds.min(line.parse().unwrap());
        }
    }
    for (name, time) in ["Rust", "Detector.detect", "find_objects"].into_iter().zip(seconds) {
        println!("{name}: {:.0} µs, {:.2} times Rust", 1e6 * time, time / seconds[0]);
    }
    assert!(seconds.iter().all(|time| time / seconds[0] <= MAX_RATIO), "over {MAX_RATIO} times");
}
