//! Tracks a clip, which is one video or a sequence of inputs, a frame at a time.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use salient::Pipeline;
use salient::input::Frame;
use salient::io::y4m::{self, Metadata};
use salient::io::{Termination, escape_path};
use salient::output::{Commit, Target};
use salient::pipeline::video::TrackerSettings;

use crate::command::{FrameCommand, TrackedFrame};
use crate::console::{self, Table};
use crate::input::Input;
use crate::options::{SequenceArgs, Targets};
use crate::origin::Origin;
use crate::session::Session;

/// What is the same for every clip of a run.
pub struct Job<'a, C> {
    pub command: &'a C,
    pub pipeline: Pipeline<'static>,
    pub args: &'a SequenceArgs,
    pub settings: &'a TrackerSettings,
    pub targets: &'a Targets,
    /// From `--save-state`.
    pub state_target: Option<&'a Target>,
}

/// Where a frame's rendering goes.
enum Sink<'a> {
    None,
    Image(&'a Target),
    /// The writer starts at the first frame, whose input has the metadata.
    Video {
        stream: Option<&'a mut dyn Write>,
        writer: Option<y4m::Writer<&'a mut dyn Write>>,
    },
}

/// The state of one clip.
struct Clip<'a, C: FrameCommand> {
    job: &'a Job<'a, C>,
    session: Session<'a>,
    state: C::VideoState,
    table: &'a mut Table,
    /// The frames that have been read, including bad ones.
    frame_count: usize,
    /// Whether an input of the current Y4M output has ended inside a JPEG.
    is_truncated: bool,
}

impl<C: FrameCommand> Job<'_, C> {
    /// Tracks `inputs`, each with its index in the run, as one camera's frames. A bad frame is
    /// reported and skipped. Any other error ends the clip, and leaves its Y4M and its state unwritten.
    pub fn process_clip(&self, inputs: &[(usize, &Input)], table: &mut Table) -> Result<()> {
        let mut memory = Vec::new();
        let mut clip = Clip {
            job: self,
            session: Session::new(self.pipeline, &self.args.tracking, self.settings, &mut memory)?,
            state: C::VideoState::default(),
            table,
            frame_count: 0,
            is_truncated: false,
        };
        match self.targets {
            Targets::Sequence(target) => {
                clip.write_video(target, |clip, sink| clip.process_inputs(inputs, sink))
            }
            _ => clip.process_inputs(inputs, &mut Sink::None),
        }?;
        if let Some(target) = self.state_target
            && !clip.is_truncated
            && let Some(state) = clip.session.save_state()?
        {
            target.write(&state.into_bytes())?;
        }
        Ok(())
    }
}

impl<C: FrameCommand> Clip<'_, C> {
    /// Runs `process` with a sink for `target`, which is committed only if it has a frame.
    fn write_video(
        &mut self,
        target: &Target,
        process: impl FnOnce(&mut Self, &mut Sink<'_>) -> Result<()>,
    ) -> Result<()> {
        self.is_truncated = false;
        target.stream(|stream| {
            let mut sink = Sink::Video { stream: Some(stream), writer: None };
            process(self, &mut sink)?;
            Ok(match sink {
                Sink::Video { writer: None, .. } => Commit::Discard,
                _ if self.is_truncated => Commit::CreateOnly,
                _ => Commit::Replace,
            })
        })
    }

    /// `shared_sink` takes the frames of each input that has no target of its own.
    fn process_inputs(
        &mut self,
        inputs: &[(usize, &Input)],
        shared_sink: &mut Sink<'_>,
    ) -> Result<()> {
        let bar = console::create_progress_bar(Some(inputs.len()));
        let read_still = |(_, input): &(_, &Input)| (!input.is_video).then(|| input.read_still());
        // Decoding takes most of a sequence's time, so each thread decodes one image ahead.
        let thread_count = if inputs.len() > 1 { rayon::current_num_threads() } else { 1 };
        for chunk in inputs.chunks(thread_count) {
            let stills: Vec<_> = match chunk {
                [input] => vec![read_still(input)],
                _ => chunk.par_iter().map(read_still).collect(),
            };
            for (&(index, input), still) in chunk.iter().zip(stills) {
                match (still, self.job.targets.get(index)) {
                    (Some(frame), Some(target)) => {
                        self.process_frame(input, frame, None, &mut Sink::Image(target))
                    }
                    (Some(frame), None) => self.process_frame(input, frame, None, shared_sink),
                    (None, Some(target)) => {
                        self.write_video(target, |clip, sink| clip.process_video(input, sink))
                    }
                    (None, None) => self.process_video(input, shared_sink),
                }?;
                bar.inc(1);
            }
        }
        Ok(())
    }

    fn process_video(&mut self, input: &Input, sink: &mut Sink<'_>) -> Result<()> {
        let get_name = || escape_path(input.path());
        let mut frames = input.open_frames().with_context(get_name)?;
        let first_index = self.frame_count;
        while let Some(frame) = frames.next() {
            let frame =
                frame.with_context(|| format!("{}: frame {}", get_name(), self.frame_count));
            if frames.termination() == Some(Termination::Failed) {
                return frame.map(drop);
            }
            self.process_frame(input, frame, Some(frames.metadata()), sink)?;
        }
        ensure!(self.frame_count > first_index, "{}: the video has no frame", get_name());
        self.is_truncated |= frames.termination() == Some(Termination::TruncatedJpeg);
        Ok(())
    }

    /// `metadata` is `None` for a still of a sequence.
    fn process_frame(
        &mut self,
        input: &Input,
        frame: Result<Frame>,
        metadata: Option<Metadata>,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let index = self.frame_count;
        self.frame_count += 1;
        let get_context = || format!("{}: frame {index}", escape_path(input.path()));
        let tracked = match frame {
            Ok(frame) => {
                if self.job.args.no_steady {
                    self.session.reset();
                }
                let result = self.session.track_frame(&frame, input, metadata)?;
                result.with_context(get_context).map(|result| (frame, result))
            }
            Err(error) => Err(error),
        };
        // A camera's stream continues after a torn frame.
        let Ok((frame, result)) = tracked.inspect_err(console::report_error) else {
            return Ok(());
        };

        let (command, mut metadata) = (self.job.command, metadata.unwrap_or_default());
        metadata.frame_rate = self.job.args.tracking.fps.unwrap_or(metadata.frame_rate);
        let tracked = TrackedFrame {
            origin: Origin { path: input.path(), frame: Some(index) },
            sensor: self.job.pipeline.configure_sensor(&frame),
            metadata,
            writes_video: matches!(sink, Sink::Video { .. }),
            result,
        };
        let output = command.process_tracked(&mut self.state, tracked).with_context(get_context)?;
        output.lines.iter().try_for_each(|line| self.table.print_row(line))?;
        match sink {
            Sink::None => Ok(()),
            Sink::Image(target) => {
                let saved = output.rendering.save_image(&frame, target).with_context(get_context);
                saved.flatten().unwrap_or_else(|error| console::report_error(&error));
                Ok(())
            }
            Sink::Video { stream, writer } => {
                let planes = match output.rendering.to_planes(&frame, metadata.is_interlaced()) {
                    // The full-resolution decoder is stricter than the core's.
                    Err(error) if frame.sensor().format == salient_core::Format::Jpeg => {
                        console::report_error(&error.context(get_context()));
                        return Ok(());
                    }
                    planes => planes.with_context(get_context)?,
                };
                if let Some(stream) = stream.take() {
                    *writer = Some(y4m::Writer::new(stream, command.adjust_metadata(metadata)));
                }
                writer.iter_mut().try_for_each(|writer| writer.write_frame(&planes))
            }
        }
    }
}
