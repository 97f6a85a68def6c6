//! Compares a board's map with the host's, and diagnoses a mismatch.

use std::fmt;

use anyhow::{Result, ensure};
use salient_core::{Format, Preset, Range, Rect, Rotation, Sensor, Size};

use crate::input::Frame;
use crate::{Method, Pipeline, Saliency};

/// Where and by how much a map differs from the host's. Coordinates are in cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// How many cells differ.
    pub cells: usize,
    /// The box around them.
    pub bounds: Rect,
    /// The column and row of the largest difference.
    pub worst: [u16; 2],
    /// The host's value there, and the other map's.
    pub values: [u8; 2],
    /// An option with which the host would give the other map.
    pub hint: Option<String>,
}

impl Mismatch {
    pub(super) fn between(host: &Saliency, other: &[u8]) -> Option<Self> {
        let width = usize::from(host.size.width);
        let pairs = host
            .cells
            .iter()
            .zip(other)
            .enumerate()
            .filter(|(_, (expected, actual))| expected != actual);
        let differences: Vec<_> = pairs
            .map(|(i, (&a, &b))| {
                ([i % width, i / width].map(|coordinate| coordinate as u16), [a, b])
            })
            .collect();
        let &(worst, values) = differences.iter().max_by_key(|(_, [a, b])| a.abs_diff(*b))?;
        let [(x, width), (y, height)] = [0, 1].map(|axis| {
            let coordinates = differences.iter().map(|(position, _)| position[axis]);
            let (first, last) = coordinates.fold((u16::MAX, 0), |(first, last), coordinate| {
                (first.min(coordinate), last.max(coordinate))
            });
            (first, last - first + 1)
        });
        Some(Self {
            cells: differences.len(),
            bounds: Rect { x, y, width, height },
            worst,
            values,
            hint: None,
        })
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            cells,
            bounds: Rect { x, y, width, height },
            worst: [column, row],
            values: [expected, actual],
            ..
        } = *self;
        let (right, bottom) = (x + width - 1, y + height - 1);
        write!(f, "{cells} cells differ, in columns {x} to {right} and rows {y} to {bottom}; ")?;
        write!(f, "most at column {column}, row {row}: {actual} where the host has {expected}")?;
        self.hint.iter().try_for_each(|hint| write!(f, "; it matches with {hint}"))
    }
}

/// Compares `dump`, the cells of a board's map, with the host's map of the same frame.
pub fn against_dump(
    pipeline: &Pipeline<'_>,
    frame: &Frame,
    dump: &[u8],
) -> Result<Option<Mismatch>> {
    let host = pipeline.trace_stages(frame, &mut |_| ())?;
    let Size { width, height } = host.size;
    ensure!(
        dump.len() == host.cells.len(),
        "expected {} bytes for a {width}x{height} map, got {}",
        host.cells.len(),
        dump.len()
    );
    let mismatch = Mismatch::between(&host, dump);
    Ok(mismatch
        .map(|mismatch| Mismatch { hint: find_matching_option(pipeline, frame, dump), ..mismatch }))
}

/// Changes each commonly confused setting in turn, and returns the option that reproduces `dump`.
fn find_matching_option(pipeline: &Pipeline<'_>, frame: &Frame, dump: &[u8]) -> Option<String> {
    let matches_dump = |pipeline: Pipeline<'_>, frame: &Frame| {
        pipeline.trace_stages(frame, &mut |_| ()).is_ok_and(|map| map.cells == dump)
    };
    if let Some(method) = Method::ALL
        .into_iter()
        .find(|&method| matches_dump(Pipeline { method, ..*pipeline }, frame))
    {
        return Some(format!("--method {method}"));
    }
    let models = crate::pipeline::Model::ALL.map(|model| (model, model.get_scorer()));
    if let Some((name, _)) =
        models.into_iter().find(|&(_, fused)| matches_dump(Pipeline { fused, ..*pipeline }, frame))
    {
        return Some(format!("--model {name}"));
    }
    if let Some(preset) =
        Preset::ALL.into_iter().find(|&preset| matches_dump(pipeline.with_preset(preset), frame))
    {
        return Some(format!("--preset {preset:?}").to_lowercase());
    }
    if let Some(rotation) = Rotation::ALL
        .into_iter()
        .find(|&rotation| matches_dump(Pipeline { rotation, ..*pipeline }, frame))
    {
        return Some(format!("--rotation {}", 90 * rotation as u16));
    }
    let Frame::Raw(sensor, bytes) = frame else { return None };
    let formats = Format::ALL
        .iter()
        .map(|&format| (Sensor { format, ..*sensor }, format!("--raw {format:?}")));
    let ranges = [Range::Full, Range::Limited]
        .map(|range| (Sensor { range, ..*sensor }, format!("--range {range:?}")));
    let matching = formats
        .chain(ranges)
        .find(|(sensor, _)| matches_dump(*pipeline, &Frame::Raw(*sensor, bytes.clone())));
    matching.map(|(_, option)| option.to_lowercase())
}
