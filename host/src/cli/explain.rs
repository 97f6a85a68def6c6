//! `salient explain`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use salient::io::{escape_path, is_directory, is_stream};
use salient::{draw, output};

use crate::input::Input;
use crate::options::{MethodArgs, OutputArgs, RawArgs};

/// Draws one image of every stage of the core for one frame
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  salient explain photo.jpg --method regional -o stages.png
  salient explain frame.bin --raw rgb565be --size 320x240 -o stages.png")]
pub struct Args {
    /// An image, or one raw frame
    input: PathBuf,
    /// The image to write, or `-` for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    output_args: OutputArgs,
    #[command(flatten)]
    raw: RawArgs,
    #[command(flatten)]
    method: MethodArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.method.scoring.require_core("explain")?;
        ensure!(
            !is_directory(&self.input),
            "{}: explain takes one file, not a directory",
            escape_path(&self.input)
        );
        if !is_stream(&self.output) {
            output::get_image_format(&self.output)?;
        }
        let weights = self.method.scoring.weights.as_deref();
        let input_paths = Vec::from_iter([&*self.input].into_iter().chain(weights));
        let target = self.output_args.create_only_target(&self.output, &input_paths)?;
        let pipeline = self.method.build_pipeline()?;
        let input = Input::new(self.input, self.raw.build_sensor()?, self.raw.matrix, false);
        target.save(&draw::explain(&pipeline, &input.read_still()?)?.into(), None)
    }
}
