//! Runs a video's frames through the core's [`Detector`], as firmware does.

use anyhow::{Result, ensure};
use image::GrayImage;
use salient_core::track::{Tracked, Tracker};
use salient_core::{Detector, Map, Sensor, Size};

use super::ignore_mask::rasterize_ignore_mask;
use crate::input::Frame;
use crate::{Engine, Pipeline, Saliency};

/// The settings of a [`Tracker`]. `None` keeps its default.
#[derive(Clone, Debug, Default)]
pub struct TrackerSettings {
    /// See [`Tracker::set_frame_interval_ms`].
    pub frame_interval_ms: Option<u32>,
    /// See [`Tracker::set_sensitivity`].
    pub sensitivity: Option<u8>,
    /// See [`Tracker::set_linger`].
    pub linger: Option<u16>,
    /// See [`Tracker::min_area`].
    pub min_area: Option<u32>,
    /// See [`Tracker::max_area`].
    pub max_area: Option<u32>,
    /// See [`Tracker::min_duration_ms`].
    pub min_duration_ms: Option<u32>,
    /// See [`rasterize_ignore_mask`].
    pub ignore_mask: Option<GrayImage>,
    /// Runs no scorer, as [`Method::NONE`](salient_core::Method::NONE).
    pub is_motion_only: bool,
}

impl TrackerSettings {
    /// Fills `memory` with `length` zeros and then the ignore mask's bits, and returns both parts.
    pub fn allocate<'a>(
        &self,
        sensor: &Sensor,
        length: usize,
        memory: &'a mut Vec<u8>,
    ) -> (&'a mut [u8], &'a [u8]) {
        memory.clear();
        memory.resize(length, 0);
        if let Some(mask) = &self.ignore_mask {
            memory.extend(rasterize_ignore_mask(mask, sensor));
        }
        let (memory, mask_bits) = memory.split_at_mut(length);
        (memory, &*mask_bits)
    }

    /// Configures `tracker`. `mask_bits` are those that [`allocate`](Self::allocate) returned.
    pub fn apply<'a>(&self, tracker: &mut Tracker<'a>, mask_bits: &'a [u8]) -> Result<()> {
        tracker.set_ignore_mask(self.ignore_mask.is_some().then_some(mask_bits))?;
        self.frame_interval_ms.map_or(Ok(()), |ms| tracker.set_frame_interval_ms(ms))?;
        self.sensitivity.map_or(Ok(()), |sensitivity| tracker.set_sensitivity(sensitivity))?;
        self.linger.inspect(|&frame_count| tracker.set_linger(frame_count));
        tracker.min_area = self.min_area.unwrap_or(tracker.min_area);
        tracker.max_area = self.max_area.unwrap_or(tracker.max_area);
        tracker.min_duration_ms = self.min_duration_ms.unwrap_or(tracker.min_duration_ms);
        Ok(())
    }
}

/// A [`Report`](salient_core::Report) that owns its data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameResult {
    /// Those that moved come first.
    pub objects: Vec<Tracked>,
    /// See [`Tracker::departed`].
    pub departed: Vec<u32>,
    /// See [`Tracker::was_cut`].
    pub cut: bool,
    /// Whether the scorer ran.
    pub scored: bool,
    /// See [`Tracker::map`].
    pub saliency: Saliency,
}

/// A [`Pipeline`] with the state of one camera's video.
#[derive(Debug)]
pub struct VideoPipeline<'a> {
    detector: Detector<'a>,
    pipeline: Pipeline<'a>,
    sensor: Sensor,
}

impl<'a> VideoPipeline<'a> {
    /// Prepares for frames from `sensor`. `memory` is resized to hold the detector and the mask.
    pub fn new(
        pipeline: Pipeline<'a>,
        sensor: Sensor,
        settings: &TrackerSettings,
        memory: &'a mut Vec<u8>,
    ) -> Result<Self> {
        let mut config = pipeline.build_config(sensor)?.with_video();
        if settings.is_motion_only {
            config = config.with_method(salient_core::Method::NONE);
        }
        config.check()?;
        let (memory, mask_bits) = settings.allocate(config.sensor(), config.bytes(), memory);
        let mut video = Self { detector: Detector::new(&config, memory)?, pipeline, sensor };
        settings.apply(video.tracker_mut(), mask_bits)?;
        Ok(video)
    }

    /// The tracker, for changes between frames.
    pub fn tracker_mut(&mut self) -> &mut Tracker<'a> {
        self.detector.tracker_mut().expect("the detector is configured for video")
    }

    /// Processes the next frame. After an error the tracker is unchanged.
    pub fn process_frame(&mut self, frame: &Frame) -> Result<FrameResult> {
        let [actual, expected] = [frame.sensor(), self.sensor]
            .map(|Sensor { size: Size { width, height }, .. }| [width, height]);
        ensure!(
            actual == expected,
            "its size is {}x{}, but the first frame's is {}x{}",
            actual[0],
            actual[1],
            expected[0],
            expected[1]
        );
        ensure!(frame.sensor() == self.sensor, "its pixel format differs from the first frame's");
        frame.push_to(self.detector.intake_mut());
        let pipeline = &self.pipeline;
        let report = match pipeline.engine {
            Engine::Fixed => self.detector.process(),
            Engine::Reference => self.detector.process_with(|_, _, cells| {
                let reference = pipeline.run_reference(frame, None);
                let window = reference.covered();
                cells.copy_from_slice(&reference.cells);
                let map = Map::new(cells, reference.size, window.size(), reference.strength)?;
                Ok(map.placed_at(window.x, window.y)?.with_rotation(reference.rotation))
            }),
        }?;
        Ok(FrameResult {
            objects: report.objects.to_vec(),
            departed: report.departed.to_vec(),
            cut: report.cut,
            scored: report.scored,
            saliency: Saliency::from(report.map).within(self.sensor.size),
        })
    }

    /// Returns the tracker's [snapshot](Tracker::save).
    pub fn save_snapshot(&mut self) -> Result<Vec<u8>> {
        let grid = Sensor { grid: self.pipeline.grid, ..self.sensor }.grid_size();
        let mut snapshot = vec![0; Tracker::snapshot_bytes(grid)];
        let length = self.tracker_mut().save(&mut snapshot)?;
        snapshot.truncate(length);
        Ok(snapshot)
    }
}
