//! `salient map`.

use std::path::PathBuf;

use anyhow::Result;
use salient::Saliency;

use crate::command::{FrameCommand, FrameOutput, TrackedFrame};
use crate::origin::Origin;
use crate::rendering::{Drawing, Rendering};
use crate::runner::RunnerArgs;

/// Writes each input's saliency map: 8-bit grey, at the image's size
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  salient map photo.jpg -o map.png
  salient map photos/ -o maps/ --overlay
  salient map clip.y4m -o maps.y4m
  salient map frame.bin --raw yuyv --size 640x480 --range limited -o map.png")]
pub struct Args {
    /// A file, a directory that gets STEM.png, or `-` for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Draws the map over the image
    #[arg(long)]
    overlay: bool,
    #[command(flatten)]
    runner: RunnerArgs,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        self.runner.run(self, self.runner.method.build_pipeline()?, Some(&self.output))
    }
}

impl FrameCommand for Args {
    type VideoState = ();

    fn process_still(&self, _: Origin<'_>, saliency: Saliency) -> Result<FrameOutput> {
        let rendering = match self.overlay {
            true => Rendering::Drawing(Drawing::Overlay(saliency)),
            false => Rendering::Map(saliency),
        };
        Ok(FrameOutput { lines: Vec::new(), rendering })
    }

    fn process_tracked(&self, (): &mut (), frame: TrackedFrame<'_>) -> Result<FrameOutput> {
        self.process_still(frame.origin, frame.result.saliency)
    }
}
