//! Compares each of the core's stages with the reference's, from the same input.

use anyhow::Result;

use super::checker::{Check, StageChecker, lab_to_f64, max_difference};
use crate::input::Frame;
use crate::reference::{self, Plane};
use crate::{Method, Pipeline, Record, Saliency};

/// The comparison of one frame's stages with the reference's.
#[derive(Clone, Debug)]
pub struct Report {
    /// Each stage, from the core's input to it.
    pub checks: Vec<Check>,
    /// The mean difference between the two maps, of 255, when each engine runs on its own.
    /// One rounding can move a region's border, so this has no tolerance.
    pub end_to_end: f64,
    /// The core's map.
    pub saliency: Saliency,
}

impl Report {
    /// Runs both engines.
    pub fn of(pipeline: &Pipeline<'_>, frame: &Frame) -> Result<Self> {
        let record = Record::of(pipeline, frame)?;
        let checks = check_stages(pipeline, frame, &record);
        let (saliency, reference) = (record.saliency, pipeline.run_reference(frame, None));
        let differences = saliency.cells.iter().zip(&reference.cells).map(|(a, b)| a.abs_diff(*b));
        let end_to_end = differences.map(f64::from).sum::<f64>() / saliency.cells.len() as f64;
        Ok(Self { checks, end_to_end, saliency })
    }

    /// Whether every stage is within its tolerance.
    pub fn ok(&self) -> bool {
        self.checks.iter().all(Check::ok)
    }
}

/// Checks `record`, which the core made of `frame`.
pub fn check_stages(pipeline: &Pipeline<'_>, frame: &Frame, record: &Record) -> Vec<Check> {
    let grid = Plane::new(record.saliency.size, record.grid.iter().map(|rgb| rgb.map(f64::from)));
    let (sensor, bytes) = (pipeline.configure_sensor(frame), frame.bytes());
    let lab = record.plane(&record.lab).map(lab_to_f64);
    let scene = pipeline.prepare_reference_scene(&grid, None);
    let mut checker = StageChecker { record, lab, scene, checks: Vec::new() };
    if sensor.format == salient_core::Format::Jpeg {
        let distance = reference::jpeg::measure_mean_error(&sensor, &bytes, &grid);
        checker.check("JPEG grid", distance.unwrap_or(f64::INFINITY), 20.0);
    } else {
        let expected = reference::frame::compute_grid(&sensor, &bytes);
        checker.check("grid", max_difference(&grid.cells, &expected.cells), 2.25);
    }
    let scene = checker.check_scene(&grid);
    match pipeline.method {
        Method::Regional => checker.check_regional(pipeline.regional, &scene),
        Method::Background => checker.check_background(pipeline.background, &scene),
        Method::Fused => checker.check_fused(pipeline, &scene),
    }
    checker.checks
}
