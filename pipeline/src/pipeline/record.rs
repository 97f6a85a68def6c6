//! Records the core's intermediate results for one frame.

use anyhow::Result;
use salient_core::color::{Color, Lab};
use salient_core::score::{Histogram, Orientation, Segment, Trace};
use salient_core::segment::{Centre, Responses};
use salient_core::{Rect, Size};

use crate::input::Frame;
use crate::reference::Plane;
use crate::{Pipeline, Saliency};

/// Every stage of the core for one frame, as [`Trace`] describes them. The stages that
/// a method lacks are empty, and those of `fused` are upright, and mirrored if `is_mirrored` is set.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Record {
    pub saliency: Saliency,
    /// The size of the stages after the grid.
    pub size: Size,
    pub grid: Vec<[u8; 3]>,
    pub scene: Vec<[u8; 3]>,
    /// The scene's bounds in the grid.
    pub scene_bounds: Rect,
    pub is_mirrored: bool,
    pub view: Vec<[u8; 3]>,
    pub lab: Vec<Lab>,
    pub palette: Vec<Color>,
    pub entries: Vec<u16>,
    pub responses: Vec<Responses>,
    pub centroids: Vec<Centre>,
    pub clusters: Vec<u8>,
    pub mean_shift_modes: Vec<Lab>,
    pub coarse_regions: Vec<u8>,
    pub regions: Vec<u8>,
    pub histograms: Vec<Histogram>,
    pub cell_measures: Vec<Histogram>,
    pub segments: Vec<Segment>,
    pub color_features: Vec<[i8; 2]>,
    pub prior_logits: Vec<i8>,
    pub refiner_inputs: Vec<[i8; 4]>,
}

impl Record {
    /// Runs the core.
    pub fn of(pipeline: &Pipeline<'_>, frame: &Frame) -> Result<Self> {
        let (mut record, mut transposed) = (Self::default(), false);
        record.saliency = pipeline.with_grid(frame, |grid| {
            record.grid = grid.cells().to_vec();
            let saliency = pipeline.score(grid, &mut |trace| {
                transposed |=
                    matches!(trace, Trace::View(.., Orientation { transposed: true, .. }));
                record.store_stage(trace);
            })?;
            Ok(saliency.within(frame.sensor().size))
        })?;
        if transposed {
            record.transpose();
        }
        Ok(record)
    }

    /// One of the stages that has a value for each cell.
    pub fn plane<T: Copy>(&self, cells: &[T]) -> Plane<T> {
        Plane::new(self.size, cells.iter().copied())
    }

    fn transpose(&mut self) {
        let Size { width, height } = self.size;
        self.view = self.plane(&self.view).transposed().cells;
        self.lab = self.plane(&self.lab).transposed().cells;
        self.entries = self.plane(&self.entries).transposed().cells;
        self.refiner_inputs = self.plane(&self.refiner_inputs).transposed().cells;
        self.prior_logits =
            Plane::new(Size::new(width / 2, height / 2), self.prior_logits.drain(..))
                .transposed()
                .cells;
        self.size = Size::new(height, width);
    }

    fn store_stage(&mut self, trace: Trace<'_>) {
        match trace {
            Trace::Scene(cells, bounds) => {
                (self.scene, self.scene_bounds, self.size) = (cells.into(), bounds, bounds.size());
            }
            Trace::View(cells, size, orientation) => {
                (self.view, self.size, self.is_mirrored) =
                    (cells.into(), size, orientation.mirrored);
            }
            Trace::Lab(cells) => self.lab = cells.into(),
            Trace::Palette(colors, entries) => {
                (self.palette, self.entries) =
                    (colors.into(), entries.iter().map(|&entry| entry.into()).collect())
            }
            Trace::ExactPalette(colors, entries) => {
                (self.palette, self.entries) = (colors.into(), entries.into())
            }
            Trace::Responses(bank) => self.responses = bank.all().collect(),
            Trace::Clusters(centroids, labels) => {
                (self.centroids, self.clusters) = (centroids.into(), labels.into())
            }
            Trace::Shifted(cells) => self.mean_shift_modes = cells.into(),
            Trace::CoarseRegions(labels) => self.coarse_regions = labels.into(),
            Trace::Regions(labels) => self.regions = labels.into(),
            Trace::Histograms(regions) => self.histograms = regions.into(),
            Trace::Cell(index, measures) => {
                self.cell_measures.resize(self.lab.len(), measures);
                self.cell_measures[index] = measures;
            }
            Trace::Segments(regions) => self.segments = regions.into(),
            Trace::ColorFeatures(features) => self.color_features = features.into(),
            Trace::Prior(logits) => self.prior_logits = logits.into(),
            Trace::RefinerInputs(row) => {
                let cells = row.chunks(row.len() / usize::from(self.size.width));
                self.refiner_inputs
                    .extend(cells.map(|cell| std::array::from_fn(|i| *cell.get(i).unwrap_or(&0))));
            }
            _ => {}
        }
    }
}
