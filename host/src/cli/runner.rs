//! Runs `map`, `find` or `crop` over its inputs: stills in parallel, and then each video.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use salient::Pipeline;
use salient::io::{escape_path, is_stream, y4m};
use salient::output::{self, Target};

use crate::command::FrameCommand;
use crate::console::{self, Table};
use crate::input::Input;
use crate::options::{InputArgs, MethodArgs, OutputArgs, SequenceArgs, Targets};
use crate::origin::Origin;
use crate::{batch, video};

/// The options that the three commands share.
#[derive(clap::Args)]
pub struct RunnerArgs {
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    pub video: SequenceArgs,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    pub method: MethodArgs,
}

impl RunnerArgs {
    pub fn run(
        &self,
        command: &impl FrameCommand,
        pipeline: Pipeline<'static>,
        output: Option<&Path>,
    ) -> Result<()> {
        let mut inputs =
            self.inputs.list_inputs(output, command.get_image_extension().is_some())?;
        if let Some(extension) = command.get_image_extension() {
            reject_videos(&mut inputs, extension);
        }
        if inputs.is_empty() {
            return Ok(());
        }
        self.check_video_options(&inputs)?;
        let settings = &self.video.tracking.build_settings()?;
        let (targets, state_target) = self.create_targets(command, &inputs, output)?;
        let mut table = Table::new(command.get_heading());
        let job = video::Job {
            command,
            pipeline,
            args: &self.video,
            settings,
            targets: &targets,
            state_target: state_target.as_ref(),
        };
        let indexed = || inputs.iter().enumerate();
        if self.video.is_sequence() {
            return job.process_clip(&Vec::from_iter(indexed()), &mut table);
        }

        let (videos, stills): (Vec<_>, Vec<_>) = indexed().partition(|(_, input)| input.is_video);
        let process_still = |(index, input): (usize, &Input)| {
            let (frame, origin) = (input.read_still()?, Origin { path: input.path(), frame: None });
            let process = || {
                let output = command.process_still(origin, pipeline.run(&frame)?)?;
                let saved = match targets.get(index) {
                    Some(target) => output.rendering.save_image(&frame, target)?,
                    None => Ok(()),
                };
                anyhow::Ok(saved.map(|()| output.lines))
            };
            process().with_context(|| origin.to_string())?
        };
        batch::process_in_parallel(stills.into_iter(), process_still, |lines| {
            lines.iter().try_for_each(|line| table.print_row(line))
        })?;
        for video in videos {
            if let Err(error) = job.process_clip(&[video], &mut table) {
                console::report_error(&error);
            }
        }
        Ok(())
    }

    /// A still image is scored without a tracker, so a tracker's option would be lost on it.
    fn check_video_options(&self, inputs: &[Input]) -> Result<()> {
        let has_video = self.video.is_sequence() || inputs.iter().any(|input| input.is_video);
        ensure!(
            !(self.method.scoring.refine && has_video),
            "--refine applies only to still images"
        );
        if let Some(flag) = self.video.tracking.find_video_option()
            && !self.video.is_sequence()
            && inputs.iter().any(|input| !input.is_video)
        {
            let message = format!("{flag} applies to still images only with --sequence");
            ensure!(inputs.iter().any(|input| input.is_video), message);
            console::print_warning(message);
        }
        Ok(())
    }

    /// Returns the targets of `-o` and of `--save-state`, so that all are checked before any work.
    fn create_targets(
        &self,
        command: &impl FrameCommand,
        inputs: &[Input],
        output: Option<&Path>,
    ) -> Result<(Targets, Option<Target>)> {
        let extension = command.get_image_extension().unwrap_or("png");
        let is_one_file = self.inputs.is_one_file();
        let is_one_video = self.video.is_sequence()
            && output
                .is_some_and(|path| y4m::has_extension(path) || is_stream(path) && !is_one_file);
        let paths = match output {
            None => Vec::new(),
            Some(output) if is_one_video => vec![output.into()],
            Some(output) => OutputArgs::resolve_paths(inputs, is_one_file, output, extension)?,
        };

        let mut input_paths = Vec::from_iter(inputs.iter().map(Input::path));
        let mut outputs = Vec::from_iter(paths.iter().map(|path| &**path).zip(input_paths.clone()));
        input_paths.extend(self.method.scoring.weights.as_deref());
        input_paths.extend(self.video.tracking.ignore.as_deref());
        // The state may replace the one that was loaded, but no other output may.
        let [loaded, saved] =
            [&self.video.tracking.load_state, &self.video.save_state].map(Option::as_deref);
        output::check_distinct(&Vec::from_iter(loaded), &outputs)?;
        outputs.extend(saved.map(|path| (path, Path::new("--save-state"))));
        output::check_distinct(&input_paths, &outputs)?;
        let state_target = saved.map(|path| self.output.create_target(path, "")).transpose()?;

        let targets = paths.iter().map(|path| self.output.create_target(path, extension));
        let mut targets = targets.collect::<Result<Vec<_>>>()?;
        let targets = match output {
            None => Targets::None,
            Some(_) if is_one_video => Targets::Sequence(targets.remove(0)),
            Some(_) => Targets::PerInput(targets),
        };
        Ok((targets, state_target))
    }
}

/// Reports and removes each video, which cannot be written in the image format `extension`.
fn reject_videos(inputs: &mut Vec<Input>, extension: &str) {
    for video in inputs.extract_if(.., |input| input.is_video) {
        console::report_error(&anyhow!(
            "{}: a video can only be written as Y4M, not as .{extension}",
            escape_path(video.path())
        ));
    }
}
