//! `salient verify`.

mod board_log;
mod motion;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use salient::emulator::{Board, Emulator, Run, protocol::Stage};
use salient::input::Frame;
use salient::io::escape_path;
use salient::pipeline::video::TrackerSettings;
use salient::verify::{self, BoardLog, Check, Report};
use salient::{Method, Pipeline};
use salient_core::LogLine;
use serde_json::{Map, Value, json};

use crate::console;
use crate::input::{Input, process_frames};
use crate::options::{InputArgs, ScoringArgs, TrackingArgs};
use crate::origin::Origin;
use board_log::Replay;

/// Checks the core against the f64 reference, and firmware or a board against the host
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  salient verify photos/
  salient verify photos/ --firmware harness.elf --board mps2-an386
  salient verify frame.bin --raw rgb565be --size 320x240 --against map.bin
  salient verify clip.bin --raw yuyv --size 320x240 --fps 10 --against serial.log")]
pub struct Args {
    /// The harness, to run in QEMU
    #[arg(long, value_name = "ELF", requires = "board")]
    firmware: Option<PathBuf>,
    /// The board that QEMU emulates
    #[arg(long, value_enum, value_name = "NAME", requires = "firmware")]
    board: Option<Board>,
    /// How long the firmware may take for one frame
    #[arg(long, value_name = "SECONDS", default_value_t = 10, requires = "firmware")]
    timeout: u16,
    /// A board's output: the cells of one frame's map, or its log of a clip
    #[arg(long, value_name = "FILE", conflicts_with = "firmware")]
    against: Option<PathBuf>,
    /// The board ran no scorer: its method was NONE
    #[arg(long, requires = "against", conflicts_with = "method")]
    motion_only: bool,
    /// Prints one JSON object for each frame and method
    #[arg(long)]
    json: bool,
    /// The methods to check [default: all; with --against, fused]
    #[arg(short, long, value_enum, value_delimiter = ',')]
    method: Vec<Method>,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    scoring: ScoringArgs,
    #[command(flatten)]
    tracking: TrackingArgs,
}

/// The result for one frame and method.
struct FrameVerification {
    method: Method,
    report: Report,
    run: Option<Run>,
    /// If there was another map to compare: how it differs.
    compared: Option<Option<String>>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.scoring.require_core("verify")?;
        let (pipeline, files) =
            (self.scoring.build_pipeline()?, self.inputs.list_inputs(None, false)?);
        let methods = match (&self.method[..], &self.against) {
            ([], Some(_)) => &[Method::default()],
            ([], None) => &Method::ALL[..],
            (methods, _) => methods,
        };
        self.scoring.papers.require_used_by(methods)?;
        let is_clip = |input: &&Input| input.is_video && input.source.is_regular_file();
        let board_output = self
            .against
            .as_ref()
            .map(|path| fs::read(path).with_context(|| escape_path(path)))
            .transpose()?;
        if let Some((path, bytes)) = self.against.as_ref().zip(board_output.as_ref()) {
            ensure!(methods.len() == 1, "--against takes one method");
            if let Some(log) = BoardLog::parse(bytes).with_context(|| escape_path(path))? {
                let settings = TrackerSettings {
                    is_motion_only: self.motion_only,
                    ..self.tracking.build_settings()?
                };
                let pipeline = Pipeline { method: methods[0], ..pipeline };
                return Replay {
                    pipeline,
                    args: &self.tracking,
                    settings: &settings,
                    inputs: &files,
                }
                .verify(&log, self.json);
            }
            let is_still = self.inputs.is_one_file() && !is_clip(&&files[0]);
            ensure!(
                is_still && !self.motion_only,
                "{}: a video needs a board's log, but no line has {:?}",
                escape_path(path),
                LogLine::PREFIX
            );
        }
        ensure!(self.tracking.load_state.is_none(), "--load-state needs --against a board's log");
        if let Some(option) = self.tracking.find_video_option() {
            ensure!(files.iter().any(|input| is_clip(&input)), "{option} needs a clip as a file");
        }
        let mut emulator = self
            .firmware
            .as_ref()
            .zip(self.board)
            .map(|(elf, board)| Emulator::new(elf, board))
            .transpose()?;
        emulator
            .iter_mut()
            .for_each(|emulator| emulator.timeout = Duration::from_secs(self.timeout.into()));
        let verify_methods = |frame: &Frame| -> Result<Vec<_>> {
            methods
                .iter()
                .map(|&method| {
                    self.verify_frame(
                        &Pipeline { method, ..pipeline },
                        frame,
                        emulator.as_ref(),
                        board_output.as_deref(),
                    )
                })
                .collect()
        };

        let (mut passed, mut total) = (0, 0);
        let mut emit = |origin: Origin<'_>, verifications: Vec<FrameVerification>| {
            verifications.iter().try_for_each(|verification| {
                (passed, total) = (passed + usize::from(verification.ok()), total + 1);
                if !verification.ok() {
                    console::mark_failed();
                }
                if self.json {
                    console::print_line(origin.to_json(verification.to_json()))
                } else {
                    console::print_line(verification.to_text(origin))
                }
            })
        };
        if self.against.is_some() {
            emit(
                Origin { path: files[0].path(), frame: None },
                verify_methods(&files[0].read_still()?)?,
            )?;
        } else {
            process_frames(&files, verify_methods, emit)?;
        }
        for input in files.iter().filter(is_clip) {
            let result = motion::verify_motion(pipeline, input, &self.tracking, self.json);
            match result.with_context(|| escape_path(input.path())) {
                Ok(ok) => (passed, total) = (passed + usize::from(ok), total + 1),
                Err(error) => console::report_error(&error),
            }
        }
        if let Some(emulator) = &emulator {
            for (input, &method) in files
                .iter()
                .filter(is_clip)
                .flat_map(|input| methods.iter().map(move |method| (input, method)))
            {
                match self
                    .verify_clip(&Pipeline { method, ..pipeline }, input, emulator)
                    .with_context(|| escape_path(input.path()))
                {
                    Ok(ok) => (passed, total) = (passed + usize::from(ok), total + 1),
                    Err(error) => console::report_error(&error),
                }
            }
            if matches!(&files[..], [input] if !input.source.is_regular_file())
                && total > methods.len()
            {
                console::print_warning("tracking was not checked: that needs the clip as a file");
            }
        }
        if self.json || total == 0 {
            Ok(())
        } else {
            console::print_line(format_args!("{passed} of {total} passed"))
        }
    }

    /// Prints whether the board tracked as the host did in every frame.
    fn verify_clip(
        &self,
        pipeline: &Pipeline<'_>,
        input: &Input,
        emulator: &Emulator,
    ) -> Result<bool> {
        let frames = input.open_frames()?;
        let settings = self.tracking.build_clip_settings(frames.metadata().frame_rate)?;
        let run = emulator.run_clip(pipeline, &settings, frames)?;
        let (method, origin, frames) =
            (pipeline.method, Origin { path: input.path(), frame: None }, run.board.len());
        let difference = (0..frames).find_map(|frame| {
            Some(format!("in frame {frame} {}", run.describe_difference(frame)?))
        });
        let costs = || run.board.iter().map(|report| u64::from(report.video_instructions));
        let (mean, max, ok) = (
            costs().sum::<u64>() / frames as u64,
            costs().max().unwrap_or(0),
            difference.is_none(),
        );
        if !ok {
            console::mark_failed();
        }
        if self.json {
            console::print_line(origin.to_json(json!({
                "method": method.to_string(), "ok": ok, "tracked_frames": frames, "identical": ok,
                "difference": difference, "video_instructions": { "mean": mean, "most": max },
            })))?;
        } else {
            let status = if ok { "ok" } else { "FAILED" };
            let summary = difference.unwrap_or("objects and ids identical to the host".into());
            console::print_line(format_args!(
                "{status:6} {method:10} {origin}: {frames} frames tracked; {summary}\n       \
                 video adds {mean} instructions (not cycles) a frame, and at most {max}"
            ))?;
        }
        Ok(ok)
    }

    fn verify_frame(
        &self,
        pipeline: &Pipeline<'_>,
        frame: &Frame,
        emulator: Option<&Emulator>,
        map_dump: Option<&[u8]>,
    ) -> Result<FrameVerification> {
        let report = Report::of(pipeline, frame)?;
        let run = emulator.map(|emulator| emulator.run(pipeline, frame)).transpose()?;
        let mut compared =
            run.as_ref().map(|run| verify::against_firmware(&report.saliency, run)).transpose()?;
        if let Some((path, dump)) = self.against.as_ref().zip(map_dump) {
            let mismatch =
                verify::against_dump(pipeline, frame, dump).with_context(|| escape_path(path))?;
            compared = Some(mismatch.map(|mismatch| mismatch.to_string()));
        }
        Ok(FrameVerification { method: pipeline.method, report, run, compared })
    }
}

impl FrameVerification {
    fn ok(&self) -> bool {
        self.report.ok() && !matches!(self.compared, Some(Some(_)))
    }

    fn to_text(&self, origin: Origin<'_>) -> String {
        let Self { method, report, .. } = self;
        let (status, stages) = (if self.ok() { "ok" } else { "FAILED" }, report.checks.len());
        let mut lines = vec![format!(
            "{status:6} {method:10} {origin}: {stages} stages; end to end {:.1} of 255 apart",
            report.end_to_end
        )];
        for Check { stage, error, tolerance } in report.checks.iter().filter(|check| !check.ok()) {
            lines.push(format!(
                "{stage} is {error:.4} from the reference; the tolerance is {tolerance}"
            ));
        }
        lines.extend(
            self.compared
                .clone()
                .map(|difference| difference.unwrap_or("identical to the host".into())),
        );
        if let Some(run @ Run { reply, .. }) = &self.run {
            let (instructions, ram, stack) =
                (run.instructions(), reply.scratch_bytes, reply.stack_bytes);
            lines.push(format!(
                "{instructions} instructions (not cycles), {ram} bytes of RAM, {stack} of stack"
            ));
            let stages = Vec::from_iter(
                list_stage_costs(run).map(|(stage, count)| format!("{stage} {count}")),
            );
            lines.push(format!(
                "{}; then decisions {}",
                stages.join(", "),
                reply.decision_instructions
            ));
        }
        lines.join("\n       ")
    }

    fn to_json(&self) -> Value {
        let checks = self.report.checks.iter().map(|check @ Check { stage, error, tolerance }| {
            json!({ "stage": stage, "ok": check.ok(), "error": error, "tolerance": tolerance })
        });
        let mut line = json!({
            "method": self.method.to_string(), "ok": self.ok(),
            "end_to_end": self.report.end_to_end, "stages": Vec::from_iter(checks),
        });
        if let Some(difference) = &self.compared {
            line["identical"] = difference.is_none().into();
            line["difference"] = difference.clone().into();
        }
        if let Some(run) = &self.run {
            line["instructions"] = run.instructions().into();
            line["instructions_by_stage"] =
                Map::from_iter(list_stage_costs(run).map(|(stage, count)| (stage, count.into())))
                    .into();
            line["decision_instructions"] = run.reply.decision_instructions.into();
            line["scratch_bytes"] = run.reply.scratch_bytes.into();
            line["stack_bytes"] = run.reply.stack_bytes.into();
        }
        line
    }
}

fn list_stage_costs(run: &Run) -> impl Iterator<Item = (String, u32)> {
    let counts = Stage::ALL.into_iter().zip(run.reply.instructions).filter(|&(_, count)| count > 0);
    counts.map(|(stage, count)| (format!("{stage:?}").to_lowercase(), count))
}
