//! The options that choose a method and its settings.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use salient::io::escape_path;
use salient::pipeline::Model;
use salient::{Engine, Method, Pipeline};
use salient_core::{Fused, Rotation, Sensor};

use super::papers::PaperArgs;

/// Exceeds the length of the largest network that a weights file can describe.
const MAX_WEIGHTS_BYTES: u64 = 32 << 20;

/// For the commands that run one method.
#[derive(clap::Args)]
#[command(next_help_heading = "Scoring")]
pub struct MethodArgs {
    #[arg(short, long, value_enum, default_value_t)]
    method: Method,
    #[command(flatten)]
    pub scoring: ScoringArgs,
}

impl MethodArgs {
    pub fn build_pipeline(&self) -> Result<Pipeline<'static>> {
        self.scoring.papers.require_used_by(&[self.method])?;
        Ok(Pipeline { method: self.method, ..self.scoring.build_pipeline()? })
    }

    /// Decisions are the core's, whichever engine makes the map.
    pub fn build_pipeline_for_decisions(&self) -> Result<Pipeline<'static>> {
        ensure!(
            self.scoring.grid <= Sensor::MAX_GRID,
            "--grid is at most {} here",
            Sensor::MAX_GRID
        );
        self.build_pipeline()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Scoring")]
pub struct ScoringArgs {
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
    /// The cells on the grid's longer side: up to 160, or any number for the reference
    #[arg(long, value_name = "N", default_value_t = Sensor::DEFAULT_GRID, value_parser = clap::value_parser!(u16).range(1..))]
    grid: u16,
    /// The clockwise rotation that would set the image upright; results are not rotated
    #[arg(long, value_name = "DEGREES", default_value = "0", value_parser = create_rotation_parser())]
    pub rotation: Rotation,
    /// The built-in weights of the fused method
    #[arg(long, value_name = "SIZE", conflicts_with = "weights", value_enum, default_value_t)]
    model: Model,
    /// Your own weights for the fused method
    #[arg(long, value_name = "FILE")]
    pub weights: Option<PathBuf>,
    /// Scores the subject's region again, for sharper edges at twice the cost
    #[arg(long)]
    pub refine: bool,
    #[command(flatten)]
    pub papers: PaperArgs,
}

fn create_rotation_parser() -> impl TypedValueParser<Value = Rotation> {
    PossibleValuesParser::new(["0", "90", "180", "270"])
        .try_map(|degrees| degrees.parse().map(|degrees: usize| Rotation::ALL[degrees / 90]))
}

impl ScoringArgs {
    /// Builds a pipeline with the default method.
    pub fn build_pipeline(&self) -> Result<Pipeline<'static>> {
        let Self { engine, grid, rotation, refine, .. } = *self;
        let max_grid = Sensor::MAX_GRID;
        ensure!(
            grid <= max_grid || engine == Engine::Reference,
            "a --grid over {max_grid} needs --engine reference"
        );
        ensure!(grid <= max_grid || !refine, "--refine needs a --grid of at most {max_grid}");
        let mut pipeline = Pipeline {
            engine,
            grid,
            rotation,
            refine,
            fused: self.model.get_scorer(),
            ..Pipeline::default()
        };
        if let Some(path) = &self.weights {
            let load = || -> Result<_> {
                let mut bytes = Vec::new();
                // The limit rejects a wrong file without reading all of it.
                let length =
                    File::open(path)?.take(MAX_WEIGHTS_BYTES + 1).read_to_end(&mut bytes)?;
                ensure!(
                    length as u64 <= MAX_WEIGHTS_BYTES,
                    "too large for a weights file: over 32 MiB"
                );
                Ok(Fused::new(bytes.leak())?)
            };
            pipeline.fused = load().with_context(|| escape_path(path))?;
        }
        self.papers.apply_to(pipeline)
    }

    /// For the commands that show or check the core itself.
    pub fn require_core(&self, command: &str) -> Result<()> {
        ensure!(
            self.engine == Engine::Fixed,
            "{command} runs the fixed-point core: remove --engine"
        );
        ensure!(!self.refine, "{command} shows a single pass: remove --refine");
        Ok(())
    }
}
