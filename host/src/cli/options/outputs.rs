//! Decides where each output goes, and checks that nothing is overwritten by accident.

use std::ffi::OsStr;
use std::path::{Path, PathBuf, is_separator};

use anyhow::{Result, ensure};
use salient::io::{escape_path, is_stream, y4m};
use salient::output::{self, Target};

use crate::console;
use crate::input::Input;

/// The extension of headerless pixels in an output directory. A named file may have any.
pub const RAW_EXTENSION: &str = "bin";

#[derive(clap::Args)]
pub struct OutputArgs {
    /// Replaces files that exist, though never an input or a read-only file
    #[arg(short, long)]
    force: bool,
}

/// The destinations of `-o`.
pub enum Targets {
    None,
    /// One for each input: Y4M for a video, and otherwise an image.
    PerInput(Vec<Target>),
    /// One Y4M for all the frames of a sequence.
    Sequence(Target),
}

impl Targets {
    /// The target of the input at `index`, if it has its own.
    pub fn get(&self, index: usize) -> Option<&Target> {
        if let Self::PerInput(targets) = self { targets.get(index) } else { None }
    }
}

impl OutputArgs {
    /// Returns the output path of each input: `output` itself, or `output/STEM.extension`.
    pub fn resolve_paths(
        inputs: &[Input],
        is_one_file: bool,
        output: &Path,
        extension: &str,
    ) -> Result<Vec<PathBuf>> {
        if is_stream(output) {
            ensure!(is_one_file, "standard output takes one image or video: give one input");
            return Ok(vec![output.into()]);
        }
        let names_directory = output.is_dir()
            || output.extension().is_none()
            || output.to_string_lossy().ends_with(is_separator);
        if is_one_file && !names_directory {
            if inputs.iter().any(|input| input.is_video) {
                ensure!(
                    y4m::has_extension(output),
                    "{}: the input is a video, so name it .y4m",
                    escape_path(output)
                );
            } else if extension != RAW_EXTENSION {
                output::get_image_format(output)?;
            }
            return Ok(vec![output.into()]);
        }
        let names_file = !names_directory
            && (y4m::has_extension(output) || output::get_image_format(output).is_ok());
        ensure!(
            !output.is_file() && !names_file,
            "{}: the output of several inputs must be a directory",
            escape_path(output)
        );
        let resolve_path = |input: &Input| {
            let mut name = input.path().file_stem().unwrap_or_default().to_owned();
            name.extend([".", if input.is_video { "y4m" } else { extension }].map(OsStr::new));
            output.join(name)
        };
        Ok(inputs.iter().map(resolve_path).collect())
    }

    /// Rejects an existing file without `--force`. Standard output gets the format `extension`.
    pub fn create_target(&self, path: &Path, extension: &str) -> Result<Target> {
        Target::new(path, self.force, extension).inspect(console::register_target)
    }

    /// Creates the only target of a command that reads `input_paths`.
    pub fn create_only_target(&self, path: &Path, input_paths: &[&Path]) -> Result<Target> {
        output::check_distinct(input_paths, &[(path, path)])?;
        self.create_target(path, "png")
    }
}
