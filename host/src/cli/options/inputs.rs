//! The positional inputs.

use std::path::{Path, PathBuf};

use anyhow::Result;
use salient::io::{
    FileFilter, escape_path, is_compressed_video, is_directory, is_stream, list_directory, y4m,
};

use super::raw::RawArgs;
use crate::console;
use crate::input::Input;

#[derive(clap::Args)]
pub struct InputArgs {
    /// Images, Y4M videos, raw frames, or directories of them; `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    raw: RawArgs,
}

impl InputArgs {
    pub fn is_one_file(&self) -> bool {
        matches!(&self.paths[..], [path] if !is_directory(path))
    }

    /// Lists the inputs, with each directory expanded. A directory that cannot be listed is
    /// reported. `output` and `writes_images`, which means that an image format was chosen, decide
    /// whether raw frames are a video where their count does not.
    pub fn list_inputs(&self, output: Option<&Path>, writes_images: bool) -> Result<Vec<Input>> {
        let sensor = self.raw.build_sensor()?;
        let filter = if sensor.is_some() { FileFilter::All } else { FileFilter::ImagesAndVideos };
        let mut paths = Vec::new();
        for path in &self.paths {
            if !is_directory(path) {
                paths.push(path.clone());
                continue;
            }
            match list_directory(path, filter) {
                Ok(mut files) => {
                    if sensor.is_none() {
                        skip_compressed_videos(&mut files);
                    }
                    paths.extend(files);
                }
                Err(error) => console::report_error(&error),
            }
        }
        let writes_y4m = output.is_some_and(y4m::has_extension);
        let is_raw_pipe_video = writes_y4m || !writes_images && output.is_none_or(is_stream);
        let create_input = |path| {
            let mut input = Input::new(path, sensor, self.raw.matrix, is_raw_pipe_video);
            input.is_video |= sensor.is_some() && writes_y4m && self.is_one_file();
            input
        };
        Ok(paths.into_iter().map(create_input).collect())
    }
}

/// A directory of nothing else keeps its first, whose error explains how to read it.
fn skip_compressed_videos(files: &mut Vec<PathBuf>) {
    let mut videos = Vec::from_iter(files.extract_if(.., |file| is_compressed_video(file)));
    if files.is_empty() {
        files.push(videos.remove(0));
    }
    for video in videos {
        console::print_warning(format_args!(
            "{}: skipped, since it is a compressed video",
            escape_path(&video)
        ));
    }
}
