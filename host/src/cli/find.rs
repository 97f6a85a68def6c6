//! `salient find`.

use std::path::PathBuf;

use anyhow::Result;
use salient::Saliency;
use salient::pipeline::video::FrameResult;
use salient_core::decide::Object;
use salient_core::{Rect, Size};
use serde_json::{Value, json};

use crate::command::{FrameCommand, FrameOutput, TrackedFrame};
use crate::origin::Origin;
use crate::rendering::{Drawing, Rendering};
use crate::runner::RunnerArgs;

/// Lists each input's objects, best first; in a video, those that moved come first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  salient find photos/ --json
  salient find photo.jpg -o boxes.png
  salient find card/ --sequence --json
  ffmpeg -i clip.mp4 -vf scale=out_color_matrix=bt709 -pix_fmt yuv420p -f yuv4mpegpipe - |
    salient find - --matrix bt709 --json")]
pub struct Args {
    /// Prints one JSON object a line
    #[arg(long)]
    json: bool,
    /// Also draws the boxes: to a file, a directory that gets STEM.png, or `-` for standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    runner: RunnerArgs,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let pipeline = self.runner.method.build_pipeline_for_decisions()?;
        self.runner.run(self, pipeline, self.output.as_deref())
    }
}

impl FrameCommand for Args {
    type VideoState = ();

    fn get_heading(&self) -> Option<&'static str> {
        (!self.json).then_some("confidence      x      y  width height  score  file")
    }

    fn process_still(&self, origin: Origin<'_>, saliency: Saliency) -> Result<FrameOutput> {
        let objects = saliency.objects()?;
        let lines = match self.json {
            true => vec![format_json(origin, &saliency, &objects).to_string()],
            false => format_rows(origin, &saliency, &objects),
        };
        Ok(FrameOutput { lines, rendering: Rendering::Drawing(Drawing::Objects(objects.into())) })
    }

    fn process_tracked(&self, (): &mut (), frame: TrackedFrame<'_>) -> Result<FrameOutput> {
        let TrackedFrame { origin, result, .. } = frame;
        let FrameResult { objects: tracks, departed, cut, saliency, .. } = result;
        let objects = Vec::from_iter(tracks.iter().map(|tracked| tracked.object));
        let lines = if self.json {
            let mut line = format_json(origin, &saliency, &objects);
            if !self.runner.video.no_steady {
                for (index, tracked) in tracks.iter().enumerate() {
                    let fields = &mut line["objects"][index];
                    fields["id"] = tracked.id.into();
                    fields["moved"] = tracked.moved.into();
                    fields["arrived"] = tracked.arrived.into();
                }
                line["departed"] = departed.into();
                line["cut"] = cut.into();
            }
            vec![line.to_string()]
        } else {
            format_rows(origin, &saliency, &objects)
        };
        Ok(FrameOutput { lines, rendering: Rendering::Drawing(Drawing::Tracks(tracks)) })
    }
}

/// Scales 0 to 255 to 0 to 1, rounded to three decimals.
fn normalize_score(score: u8) -> f64 {
    (f64::from(score) / 0.255).round() / 1000.0
}

fn format_json(origin: Origin<'_>, saliency: &Saliency, objects: &[Object]) -> Value {
    let objects = Vec::from_iter(objects.iter().map(|object| {
        let Object { bounds: Rect { x, y, width, height }, centroid, area, degrees, score } =
            *object;
        json!({
            "x": x, "y": y, "width": width, "height": height, "score": normalize_score(score),
            "centroid": centroid, "area": area, "degrees": degrees,
        })
    }));
    let (Size { width, height }, confidence) = (saliency.frame, normalize_score(saliency.strength));
    origin.to_json(
        json!({ "width": width, "height": height, "confidence": confidence, "objects": objects }),
    )
}

/// Returns a row for each object, or one row if there is none.
fn format_rows(origin: Origin<'_>, saliency: &Saliency, objects: &[Object]) -> Vec<String> {
    let confidence = normalize_score(saliency.strength);
    if objects.is_empty() {
        return vec![format!("{confidence:10.2}{}  {origin}", "      -".repeat(5))];
    }
    Vec::from_iter(objects.iter().map(|object| {
        let (Rect { x, y, width, height }, score) = (object.bounds, normalize_score(object.score));
        format!("{confidence:10.2} {x:6} {y:6} {width:6} {height:6} {score:6.2}  {origin}")
    }))
}
