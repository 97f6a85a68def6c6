//! The core through its public API. Overflow checks are on.

mod build;
mod crop;
mod decide;
mod decide_formulas;
mod detector;
mod framer;
mod fused;
mod geometry;
mod gray16;
mod intake;
mod refinement;
mod resample;
mod score;
mod segment;
mod snapshot;
mod steadier;
mod tracker;
mod weights;

use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use salient_core::{Format, Intake, Range, Rect, Rotation, Sensor, Size};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Exactly `len` random bytes, at a random alignment.
struct RandomizedBuffer(Vec<u8>, usize);

impl RandomizedBuffer {
    fn new(len: usize, rng: &mut Rng) -> Self {
        let offset = rng.usize(..4);
        let mut bytes = vec![0; offset + len];
        rng.fill(&mut bytes);
        Self(bytes, offset)
    }

    fn bytes(&mut self) -> &mut [u8] {
        &mut self.0[self.1..]
    }
}

/// Any valid sensor: tiny, thin, odd, or large enough for the largest grid.
fn sensors() -> impl Strategy<Value = Sensor> {
    let length = || prop_oneof![Just(1_u16), 1_u16..8, 1_u16..100, 150_u16..340];
    let grid = prop_oneof![Just(64), Just(160), 1_u16..=160];
    let settings = (any::<bool>(), 0..4_usize, 0_u16..255, [0_u16..4096, 0_u16..4096, 0_u16..4096]);
    (prop::sample::select(Format::ALL), length(), length(), 0_u32..9, grid, settings).prop_map(
        |(format, width, height, padding, grid, (full, turns, black_level, gains_q8))| {
            let mut plain = Sensor::new(format, width, height);
            if plain.frame_bytes().is_err() {
                plain = Sensor::new(format, width.next_multiple_of(2), height.next_multiple_of(2));
            }
            let range = if full { Range::Full } else { Range::Limited };
            let (stride, rotation) = (plain.stride + padding, Rotation::ALL[turns]);
            let whole = Sensor { stride, range, rotation, grid, black_level, gains_q8, ..plain };
            let Size { width, height } = plain.size;
            let window =
                Some(Rect { x: width / 3, y: height / 5, width: width / 2, height: height / 2 });
            let part = Sensor { window, padded_height: Some(height + padding as u16), ..whole };
            if padding % 3 == 1 && part.frame_bytes().is_ok() { part } else { whole }
        },
    )
}

/// Noise, extreme values, uniform blocks, or a nearly flat frame.
fn generate_frame(sensor: &Sensor, rng: &mut Rng) -> Vec<u8> {
    let (kind, block_size, seed) = (rng.u8(..5), rng.u32(1..200), rng.u64(..));
    let byte = |i: u32| {
        let block = (i % sensor.stride / block_size, i / sensor.stride * 3 / block_size, i % 3);
        let mut block_rng =
            Rng::with_seed(seed ^ u64::from(block.0 << 16 | block.1 << 2 | block.2));
        match kind {
            0 => rng.u8(..),
            1 => 255 * rng.u8(..2),
            2 => block_rng.u8(..),
            3 => 255 * block_rng.u8(..2),
            _ => (seed as u8).saturating_add(u8::from(rng.u8(..) == 0)),
        }
    };
    (0..sensor.frame_bytes().unwrap()).map(byte).collect()
}

/// Gives `work` the grid of one frame.
fn with_grid<R>(
    sensor: &Sensor,
    frame: &[u8],
    work: impl FnOnce(salient_core::Grid<'_>) -> R,
) -> R {
    let mut memory = vec![0; sensor.intake_bytes()];
    work(Intake::new(sensor, &mut memory).unwrap().whole(frame).unwrap())
}

/// An RGB888 frame with a pixel for each character of `rows`, and its sensor.
fn parse_frame(rows: &[&str]) -> (Sensor, Vec<u8>) {
    let color = |c: char| match c {
        'R' => [220, 30, 30],
        'G' => [30, 180, 60],
        'B' => [30, 40, 200],
        _ => [128; 3],
    };
    let sensor = Sensor::new(Format::Rgb888, rows[0].len() as u16, rows.len() as u16);
    (sensor, rows.iter().flat_map(|row| row.chars().flat_map(color)).collect())
}
