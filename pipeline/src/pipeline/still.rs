//! Scores one frame, with the core or with the reference.

use std::fmt;

use anyhow::Result;
use salient_core::score::{BackgroundParameters, Refinement, RegionalParameters, Trace};
use salient_core::{
    AnyIntake, Background, Config, Detector, Error, Format, Fused, Grid, Method as CoreMethod,
    Preset, Regional, Rotation, Scorer, Sensor, Size,
};

use super::{resample_region, tiling};
use crate::input::Frame;
use crate::reference::scene::Scene;
use crate::reference::{Color, Deviation, Plane, Variant};
use crate::{Saliency, reference};

/// A way to score a frame. Its discriminant is the one that the harness takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Method {
    /// Regional histograms (Liu et al.)
    Regional,
    /// Background contrast (Zhou et al.)
    Background,
    /// A small neural network, refined by colour histograms
    #[default]
    Fused,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 3] = [Self::Regional, Self::Background, Self::Fused];
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The built-in weights of [`Method::Fused`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Model {
    /// The fastest and smallest
    Small,
    /// The most accurate
    #[default]
    Medium,
}

impl Model {
    /// Every model.
    pub const ALL: [Self; 2] = [Self::Small, Self::Medium];

    /// The fused method with this model's weights.
    pub fn get_scorer(self) -> Fused<'static> {
        match self {
            Self::Small => Fused::SMALL,
            Self::Medium => Fused::MEDIUM,
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Which implementation computes a map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Engine {
    /// The fixed-point core, as on the chip
    #[default]
    Fixed,
    /// The f64 reference
    Reference,
}

/// Everything that decides a frame's map.
#[derive(Clone, Copy, Debug)]
pub struct Pipeline<'w> {
    /// The method.
    pub method: Method,
    /// The implementation.
    pub engine: Engine,
    /// The cells on the grid's longer side.
    pub grid: u16,
    /// How the sensor is mounted.
    pub rotation: Rotation,
    /// The preset and parameters for [`Method::Regional`].
    pub regional: RegionalParameters,
    /// The preset and parameters for [`Method::Background`].
    pub background: BackgroundParameters,
    /// The weights for [`Method::Fused`].
    pub fused: Fused<'w>,
    /// Whether [`run`](Self::run) makes a second pass over the subject's region.
    pub refine: bool,
}

impl Default for Pipeline<'_> {
    fn default() -> Self {
        Self {
            method: Method::default(),
            engine: Engine::default(),
            grid: Sensor::DEFAULT_GRID,
            rotation: Rotation::None,
            regional: RegionalParameters::of(Preset::Chip),
            background: BackgroundParameters::of(Preset::Chip),
            fused: Fused::BUILT_IN,
            refine: false,
        }
    }
}

impl<'w> Pipeline<'w> {
    /// With a preset's own parameters for both papers' methods.
    #[must_use]
    pub fn with_preset(self, preset: Preset) -> Self {
        Self {
            regional: RegionalParameters::of(preset),
            background: BackgroundParameters::of(preset),
            ..self
        }
    }

    /// Fails if one of the papers' parameters is outside its range.
    pub fn validate_parameters(&self) -> Result<(), Error> {
        Regional::with(self.regional).and(Background::with(self.background)).map(drop)
    }

    /// The reference's preprocessing of `grid`, if the method has any.
    pub fn prepare_reference_scene(
        &self,
        grid: &Plane<Color>,
        toggled: Option<Deviation>,
    ) -> Option<Scene> {
        let preset = match self.method {
            Method::Regional => self.regional.preset,
            Method::Background => self.background.preset,
            Method::Fused => return Some(Scene::new(grid, true)),
        };
        Variant { preset, toggled }.uses(Deviation::Scene).then(|| Scene::new(grid, false))
    }

    /// The frame's map. What is transparent in an image is not salient, and an image longer than
    /// 4:1 is scored in tiles.
    pub fn run(&self, frame: &Frame) -> Result<Saliency> {
        self.validate_parameters()?;
        let score_whole = |frame: &Frame| {
            let saliency = self.run_single_pass(frame)?;
            if self.refine { self.refine_saliency(frame, saliency) } else { Ok(saliency) }
        };
        let Frame::Image(image) = frame else { return score_whole(frame) };
        let mut saliency = if tiling::needs_tiling(image.size()) {
            tiling::score_tiles(image, score_whole)?
        } else {
            score_whole(frame)?
        };
        image.apply_alpha(saliency.size, &mut saliency.cells, &mut saliency.strength);
        Ok(saliency)
    }

    fn run_single_pass(&self, frame: &Frame) -> Result<Saliency> {
        match self.engine {
            Engine::Fixed => self.run_detector(frame),
            Engine::Reference => Ok(self.run_reference(frame, None)),
        }
    }

    /// Scores the subject's region again, upright and at one pixel a cell, and merges the maps.
    fn refine_saliency(&self, frame: &Frame, mut saliency: Saliency) -> Result<Saliency> {
        let Some(pass) = Refinement::new(&saliency.map()?) else { return Ok(saliency) };
        let pixels = resample_region(frame, self.rotation, pass.region(), pass.layout())?;
        let Size { width, height } = pass.size();
        let region = Frame::Raw(Sensor::new(Format::Rgb888, width, height), pixels);
        let pipeline = Self { grid: width.max(height), rotation: Rotation::None, ..*self };
        pass.merge(&pipeline.run_single_pass(&region)?.map()?, &mut saliency.cells)?;
        Ok(saliency)
    }

    /// The reference's map, with one deviation from the papers [toggled](Variant::toggled) if given.
    pub fn run_reference(&self, frame: &Frame, toggled: Option<Deviation>) -> Saliency {
        let sensor = self.configure_sensor(frame);
        let grid = reference::frame::compute_grid(&sensor, &frame.bytes());
        let score = |scene: &_| match self.method {
            Method::Regional => {
                let mut method = reference::regional::Regional::new(self.regional);
                method.variant.toggled = toggled;
                method.saliency(scene)
            }
            Method::Background => {
                let mut method = reference::background::Background::new(self.background);
                method.variant.toggled = toggled;
                method.saliency(scene)
            }
            Method::Fused => reference::fused::saliency(scene, self.rotation, self.fused),
        };
        let (map, strength) = if let Some(scene) = self.prepare_reference_scene(&grid, toggled) {
            let (map, strength) = score(&scene.cells);
            (scene.make_map(&map), strength)
        } else {
            score(&grid)
        };
        let quantize = |value: f64| (255.0 * value).round() as u8;
        let cells = map.cells.iter().copied().map(quantize).collect();
        Saliency {
            cells,
            size: map.size,
            frame: sensor.size,
            window: sensor.window,
            rotation: self.rotation,
            strength: quantize(strength),
        }
    }

    /// The frame's sensor, with this pipeline's grid and rotation.
    pub fn configure_sensor(&self, frame: &Frame) -> Sensor {
        Sensor { grid: self.grid, rotation: self.rotation, ..frame.sensor() }
    }

    /// The configuration of a [`Detector`] for still frames from `sensor`.
    pub(crate) fn build_config(&self, sensor: Sensor) -> Result<Config<'w>> {
        let method = match self.method {
            Method::Regional => CoreMethod::regional(Regional::with(self.regional)?),
            Method::Background => CoreMethod::background(Background::with(self.background)?),
            Method::Fused => CoreMethod::fused(self.fused),
        };
        let sensor = Sensor { grid: self.grid, rotation: self.rotation, ..sensor };
        sensor.check()?;
        Ok(Config::new(sensor, method))
    }

    fn run_detector(&self, frame: &Frame) -> Result<Saliency> {
        let config = self.build_config(frame.sensor())?;
        let mut memory = vec![0; config.bytes()];
        let mut detector = Detector::new(&config, &mut memory)?;
        frame.push_to(detector.intake_mut());
        Ok(Saliency::from(detector.process()?.map).within(frame.sensor().size))
    }

    /// Runs the core's scorer, whatever the engine, and passes each stage to `probe`.
    pub fn trace_stages(
        &self,
        frame: &Frame,
        probe: &mut dyn FnMut(Trace<'_>),
    ) -> Result<Saliency> {
        self.with_grid(frame, |grid| self.score(grid, probe))
            .map(|map| map.within(frame.sensor().size))
    }

    /// Runs the intake on `frame`, and passes its grid to `visit`.
    pub fn with_grid<T>(
        &self,
        frame: &Frame,
        visit: impl FnOnce(Grid<'_>) -> Result<T>,
    ) -> Result<T> {
        let sensor = self.configure_sensor(frame);
        sensor.check()?;
        let mut memory = vec![0; sensor.intake_bytes()];
        let mut intake = AnyIntake::new(&sensor, &mut memory)?;
        frame.push_to(&mut intake);
        visit(intake.finish()?)
    }

    pub(crate) fn score(
        &self,
        grid: Grid<'_>,
        probe: &mut dyn FnMut(Trace<'_>),
    ) -> Result<Saliency> {
        match self.method {
            Method::Regional => trace_scorer(&Regional::with(self.regional)?, grid, probe),
            Method::Background => trace_scorer(&Background::with(self.background)?, grid, probe),
            Method::Fused => trace_scorer(&self.fused, grid, probe),
        }
    }
}

fn trace_scorer(
    scorer: &impl Scorer,
    grid: Grid<'_>,
    probe: &mut dyn FnMut(Trace<'_>),
) -> Result<Saliency> {
    let (mut scratch, mut cells) =
        (vec![0; scorer.scratch_needed(grid.size())], vec![0; grid.size().area()]);
    Ok(scorer.trace(grid, &mut scratch, &mut cells, &mut |trace| probe(trace))?.into())
}
