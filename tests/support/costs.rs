//! What the firmware costs, as the harness measures it.

use rayon::prelude::*;
use salient::emulator::{Board, Emulator, Run};
use salient::input::Frame;
use salient::reference::Precision;
use salient::reference::network::Network;
use salient::{Method, Pipeline};
use salient_core::{Fused, Sensor};

use crate::firmware::measure_flash_bytes;
use crate::frames::{QVGA, capture, load_sample, worst_case_frames};

/// A pipeline, and the name of its minimal firmware in `tests/no-panic`.
pub type BenchmarkCase = (&'static str, Pipeline<'static>);

/// Each method, and each model of `fused`.
pub fn list_benchmark_cases() -> [BenchmarkCase; 4] {
    let with = |method| Pipeline { method, ..Pipeline::default() };
    [
        ("regional", with(Method::Regional)),
        ("background", with(Method::Background)),
        ("fused", with(Method::Fused)),
        ("fused-small", Pipeline { fused: Fused::SMALL, ..Pipeline::default() }),
    ]
}

/// One method on one board, for QVGA RGB565.
pub struct Costs {
    /// The run of median cost among the photos.
    pub median: Run,
    /// The most expensive run over the photos and the worst-case frames, and the frame's name.
    pub worst: (&'static str, Run),
    /// The maximum instructions for the decisions.
    pub worst_decisions: u32,
    /// The deepest stack.
    pub stack_bytes: u32,
    /// The flash.
    pub flash_bytes: u32,
}

impl Costs {
    /// Runs `photos` and every worst-case frame.
    pub fn measure(
        harness: &Emulator,
        board: Board,
        (name, pipeline): &BenchmarkCase,
        photos: &[Frame],
    ) -> Self {
        let run = |frame: &Frame| harness.run(pipeline, frame).unwrap();
        let mut runs: Vec<_> = photos.par_iter().map(|photo| ("a photo", run(photo))).collect();
        runs.sort_by_key(|(_, run)| run.instructions());
        let median = runs[runs.len() / 2].1.clone();
        runs.par_extend(
            worst_case_frames()
                .into_par_iter()
                .map(|(name, image)| (name, run(&capture(&image, QVGA)))),
        );
        let find_max =
            |cost: fn(&Run) -> u32| runs.iter().max_by_key(|(_, run)| cost(run)).unwrap().clone();
        Self {
            median,
            worst: find_max(Run::instructions),
            worst_decisions: find_max(|run| run.reply.decision_instructions)
                .1
                .reply
                .decision_instructions,
            stack_bytes: find_max(|run| run.reply.stack_bytes).1.reply.stack_bytes,
            flash_bytes: measure_flash_bytes(name, board),
        }
    }
}

/// The multiply-adds from the view to the prior.
pub fn count_multiply_adds(fused: Fused<'_>) -> u32 {
    Network::new(fused, Precision::Full).multiply_adds() as u32
}

/// The run of median cost.
pub fn find_median_run(harness: &Emulator, pipeline: &Pipeline<'_>, photos: &[Frame]) -> Run {
    let mut runs: Vec<_> =
        photos.par_iter().map(|photo| harness.run(pipeline, photo).unwrap()).collect();
    runs.sort_by_key(Run::instructions);
    runs.swap_remove(runs.len() / 2)
}

/// The repository's three photos.
pub fn load_sample_frames() -> Vec<Frame> {
    ["astronaut", "coffee", "gravel"].map(|name| capture(&load_sample(name), QVGA)).into()
}

/// The instructions to take one frame in, and those of its most expensive push.
pub fn measure_intake(harness: &Emulator, sensor: Sensor, chunk_bytes: u32) -> (u32, u32) {
    let mut harness = harness.clone();
    harness.chunk_bytes = Some(chunk_bytes);
    // Intake's cost does not depend on the pixel values.
    let mut bytes = vec![0; sensor.frame_bytes().unwrap() as usize];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    let pipeline = Pipeline { method: Method::Background, ..Pipeline::default() };
    let reply = harness.run(&pipeline, &Frame::Raw(sensor, bytes)).unwrap().reply;
    (reply.instructions[0], reply.longest_push)
}

/// Every twentieth photo of ECSSD.
pub fn load_dataset_frames() -> Vec<Frame> {
    crate::data::DataSet::open("ECSSD").every(20).map(|photo, _| capture(&photo, QVGA))
}

/// [`load_dataset_frames`] if `SALIENT_DATA` is set, and otherwise [`load_sample_frames`].
pub fn load_typical_frames() -> Vec<Frame> {
    if crate::data::is_available() { load_dataset_frames() } else { load_sample_frames() }
}
