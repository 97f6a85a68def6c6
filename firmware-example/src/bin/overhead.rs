//! Counts the instructions of a `Detector`, and of the separate steps that it wraps.

#![no_std]
#![no_main]

#[path = "../scene.rs"]
mod scene;

use core::hint::black_box;

use firmware_example::{Stopwatch, measure_stack};
use salient_core::track::Tracker;
use salient_core::{Config, Detector, Error, Fused, Intake, Method, Scorer, Size, decide};
use scene::SENSOR;
use semihosting::{println, process};

const GRID: Size = SENSOR.grid_size();
const STILL: Config = Config::new(SENSOR, Method::FUSED_SMALL);
const VIDEO: Config = STILL.with_video();
/// The last of these frames is idle, which is the cheapest frame and so the largest ratio.
const IDLE_FRAME_COUNT: usize = 20;

type Frame = [scene::Row; scene::HEIGHT];

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut MEMORY: [u8; VIDEO.bytes()] = [0; _];
    static mut FRAME: Frame = [[0; _]; _];

    FRAME.iter_mut().enumerate().for_each(|(y, row)| scene::render_row(y, None, row));
    let peripherals = cortex_m::Peripherals::take().expect("the peripherals are taken once");
    let mut benchmark = Benchmark { stopwatch: Stopwatch::new(peripherals.SYST), frame: FRAME };
    benchmark.run_all(MEMORY).expect("valid frames and buffers");
    process::exit(0)
}

struct Benchmark {
    stopwatch: Stopwatch,
    frame: &'static Frame,
}

impl Benchmark {
    fn run_all(&mut self, memory: &mut [u8]) -> Result<(), Error> {
        for (name, config, count) in [("still", STILL, 1), ("idle", VIDEO, IDLE_FRAME_COUNT)] {
            let mut detector = Detector::new(&config, memory)?;
            self.measure(name, "detector", count, |frame| {
                frame.iter().try_for_each(|row| detector.push(row))?;
                black_box(detector.process()?);
                Ok(())
            })?;
        }

        let (intake_memory, memory) = memory.split_at_mut(SENSOR.intake_bytes());
        let (tracker_memory, memory) = memory.split_at_mut(Tracker::bytes(GRID));
        let (cells, scratch) = memory.split_at_mut(GRID.area());
        let mut intake = Intake::new(&SENSOR, intake_memory)?;
        self.measure("still", "steps", 1, |frame| {
            frame.iter().try_for_each(|row| intake.push(row))?;
            let map = Fused::SMALL.score(intake.finish()?, scratch, cells)?;
            black_box(decide::objects(&map, scratch)?);
            Ok(())
        })?;
        let mut tracker = Tracker::new(GRID, tracker_memory)?;
        self.measure("idle", "steps", IDLE_FRAME_COUNT, |frame| {
            frame.iter().try_for_each(|row| intake.push(row))?;
            black_box(tracker.track(intake.finish()?, &Fused::SMALL, scratch, cells)?);
            black_box(tracker.map(cells)?);
            Ok(())
        })
    }

    /// Prints the last frame's instructions, and the peak stack of all frames.
    fn measure(
        &mut self,
        scenario: &str,
        api: &str,
        frame_count: usize,
        mut process_frame: impl FnMut(&Frame) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (ticks, stack_bytes) = measure_stack(|| {
            (0..frame_count).try_fold(0, |_, _| {
                self.stopwatch.take_ticks();
                process_frame(black_box(self.frame)).map(|()| self.stopwatch.take_ticks())
            })
        });
        println!(
            "{scenario} {api} {} {stack_bytes}",
            self.stopwatch.convert_to_instructions(ticks?)
        );
        Ok(())
    }
}
