//! `verify --against` for a clip: replays it on the host, and compares a board's log.

use std::iter;

use anyhow::{Context, Result};
use salient::Pipeline;
use salient::input::Frame;
use salient::io::escape_path;
use salient::io::y4m::Metadata;
use salient::pipeline::video::TrackerSettings;
use salient::verify::{BoardLog, FieldMismatch};
use salient_core::LogLine;
use serde_json::json;

use crate::console;
use crate::input::Input;
use crate::options::TrackingArgs;
use crate::origin::Origin;
use crate::session::Session;

/// How a log differs from the host's results.
enum Difference {
    Field(FieldMismatch),
    /// A logged frame is past the clip's end, or the host rejects it.
    Frame {
        index: u32,
        cause: String,
    },
}

/// One run of the host over a board's frames.
pub struct Replay<'a> {
    pub pipeline: Pipeline<'static>,
    pub args: &'a TrackingArgs,
    pub settings: &'a TrackerSettings,
    /// One camera's frames, in order.
    pub inputs: &'a [Input],
}

type Frames = Box<dyn Iterator<Item = (Result<Frame>, Option<Metadata>)>>;

fn read_frames(input: &Input) -> Result<Frames> {
    if !input.is_video {
        return Ok(Box::new(iter::once((input.read_still(), None))));
    }
    let frames = input.open_frames().with_context(|| escape_path(input.path()))?;
    let metadata = frames.metadata();
    Ok(Box::new(frames.map(move |frame| (frame, Some(metadata)))))
}

impl Replay<'_> {
    fn find_difference(&self, log: &BoardLog) -> Result<Option<Difference>> {
        let mut memory = Vec::new();
        let mut session = Session::new(self.pipeline, self.args, self.settings, &mut memory)?;
        let mut frame_index = 0;
        for input in self.inputs {
            for (frame, metadata) in read_frames(input)? {
                let result = match frame {
                    Ok(frame) => session.track_frame(&frame, input, metadata)?,
                    Err(error) => Err(error),
                };
                let difference = match result {
                    Ok(result) => log
                        .find_mismatch(&LogLine {
                            frame_index,
                            objects: &result.objects,
                            departed: &result.departed,
                            cut: result.cut,
                            map: result.saliency.map()?,
                        })
                        .map(Difference::Field),
                    // A board has no report for a bad frame either.
                    Err(error) => log.has_frame(frame_index).then(|| Difference::Frame {
                        index: frame_index,
                        cause: format!("the host rejects it: {error:#}"),
                    }),
                };
                if difference.is_some() || frame_index == log.last_frame_index() {
                    return Ok(difference);
                }
                frame_index += 1;
            }
        }
        let cause = format!("the clip has only {frame_index} frames");
        Ok(Some(Difference::Frame { index: log.last_frame_index(), cause }))
    }

    /// Prints whether every frame in `log` equals the host's, or else the first that does not.
    pub fn verify(&self, log: &BoardLog, as_json: bool) -> Result<()> {
        let path = self.inputs.first().context("there is no input")?.path();
        let (origin, difference) = (Origin { path, frame: None }, self.find_difference(log)?);
        let (frame_index, field, description) = match &difference {
            None => (None, None, None),
            Some(Difference::Field(mismatch)) => {
                (Some(mismatch.frame_index), Some(&mismatch.field), Some(mismatch.to_string()))
            }
            Some(Difference::Frame { index, cause }) => {
                (Some(*index), None, Some(format!("frame {index} is logged, but {cause}")))
            }
        };
        let (method, frame_count, ok) =
            (self.pipeline.method, log.frame_count(), difference.is_none());
        if !ok {
            console::mark_failed();
        }
        if as_json {
            return console::print_line(origin.to_json(json!({
                "method": method.to_string(), "ok": ok, "logged_frames": frame_count,
                "identical": ok, "difference": description,
                "first_differing_frame": frame_index, "field": field,
            })));
        }
        console::print_line(format_args!(
            "{:6} {method:10} {origin}: {frame_count} logged frames; {}",
            if ok { "ok" } else { "FAILED" },
            description.as_deref().unwrap_or("identical to the host")
        ))
    }
}
