//! Compares the motion network with the reference, on the core's own background model.

use anyhow::Result;
use salient_core::track::{MotionTrace, Tracker};
use salient_core::{Rect, Sensor};

use super::checker::{Check, max_abs};
use crate::Pipeline;
use crate::input::Frame;
use crate::pipeline::video::TrackerSettings;
use crate::reference::motion::{MotionCell, MotionInput, segment};
use crate::reference::{Plane, Precision};

/// Runs a tracker over a clip, and checks each frame in which its network runs.
#[derive(Debug)]
pub struct MotionVerifier<'a> {
    /// For its settings.
    pub tracker: Tracker<'a>,
    pipeline: Pipeline<'a>,
}

impl<'a> MotionVerifier<'a> {
    /// Prepares for frames from `sensor`. `memory` is resized to hold the tracker.
    pub fn new(
        pipeline: Pipeline<'a>,
        sensor: Sensor,
        settings: &TrackerSettings,
        memory: &'a mut Vec<u8>,
    ) -> Result<Self> {
        let sensor = Sensor { grid: pipeline.grid, ..sensor };
        let grid = sensor.grid_size();
        let (memory, mask_bits) = settings.allocate(&sensor, Tracker::bytes(grid), memory);
        let mut tracker = Tracker::new(grid, memory)?;
        settings.apply(&mut tracker, mask_bits)?;
        Ok(Self { tracker, pipeline })
    }

    /// Takes the next frame. Returns the largest error of a logit, if the network ran.
    pub fn check_frame(&mut self, frame: &Frame) -> Result<Option<Check>> {
        let Self { tracker, pipeline } = self;
        pipeline.with_grid(frame, |grid| {
            let (mut scratch, mut check) = (vec![0; Tracker::scratch_bytes(grid.size())], None);
            tracker.trace(&grid, &mut scratch, &mut |trace| {
                let colors = Plane::new(grid.size(), grid.cells().iter().copied());
                check = Some(Check {
                    stage: "motion",
                    error: measure_error(&colors, trace),
                    tolerance: 0.0,
                });
            })?;
            tracker.update(None, &mut scratch)?;
            Ok(check)
        })
    }
}

fn measure_error(colors: &Plane<[u8; 3]>, trace: MotionTrace<'_>) -> f64 {
    let cells = colors.cells.iter().zip(trace.model).map(|(color, cell)| {
        let [background @ .., deviation_q2, previous_luma] = cell.map(f64::from);
        MotionCell {
            frame: color.map(f64::from),
            background,
            deviation: deviation_q2 / 4.0,
            previous_luma,
        }
    });
    let (grid, window) = (Plane::new(colors.size, cells), trace.window);
    let input = MotionInput {
        cells: Plane::from_fn(window.size(), |x, y| {
            *grid.get_clamped(x + window.x as isize, y + window.y as isize)
        }),
        is_portrait: grid.size.width < grid.size.height,
        model_age: trace.model_age.into(),
        interval_ms: trace.interval_ms.into(),
    };
    let (logits, cut_logit) = segment(&input, Precision::FixedPoint);
    let expected = Plane::from_fn(grid.size, |x, y| {
        let cell = Rect { x: x as u16, y: y as u16, width: 1, height: 1 };
        match window.contains(cell) {
            true => *logits.get_clamped(x - window.x as isize, y - window.y as isize),
            false => decode_logit(0),
        }
    });
    let errors = trace
        .mask
        .iter()
        .zip(&expected.cells)
        .map(|(&value, expected)| decode_logit(value) - expected);
    max_abs(errors.chain([f64::from(trace.cut_logit_q4) / 16.0 - cut_logit]))
}

fn decode_logit(mask_value: u8) -> f64 {
    (f64::from(mask_value) - 128.0) / 16.0
}
