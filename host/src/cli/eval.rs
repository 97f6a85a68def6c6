//! `salient eval`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use salient::input::Frame;
use salient::io::escape_path;
use salient::metrics::{self, Scores};
use salient::{Method, Pipeline, draw};
use serde_json::json;

use crate::options::{OutputArgs, ScoringArgs};
use crate::{batch, console};

/// Scores the methods, or any tool's maps, against masks of the same stem
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  salient eval --images ECSSD/images --masks ECSSD/masks --plot curves.svg
  salient eval --maps other-tool/ --masks ECSSD/masks --json")]
pub struct Args {
    /// The images
    #[arg(long, value_name = "DIR", required_unless_present = "maps")]
    images: Option<PathBuf>,
    /// The ground-truth masks
    #[arg(long, value_name = "DIR")]
    masks: PathBuf,
    /// Scores these maps instead
    #[arg(long, value_name = "DIR", conflicts_with_all = ["method", "refine"])]
    maps: Option<PathBuf>,
    /// Draws the precision-recall curves, as SVG or PNG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Prints one JSON object for each method
    #[arg(long)]
    json: bool,
    /// The methods to score
    #[arg(short, long, value_enum, value_delimiter = ',', default_values_t = Method::ALL)]
    method: Vec<Method>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    scoring: ScoringArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.scoring.papers.require_used_by(&self.method)?;
        let pipeline = self.scoring.build_pipeline()?;
        let directory = self.maps.as_ref().or(self.images.as_ref()).context("nothing to score")?;
        let pairs = salient::io::pair_by_stem(directory, &self.masks)?;
        let plot = self.plot.as_ref().map(|plot| {
            draw::plot::check_format(plot)?;
            let input_paths = pairs.all.iter().chain(&self.scoring.weights).map(PathBuf::as_path);
            self.output.create_only_target(plot, &Vec::from_iter(input_paths))
        });
        let plot = plot.transpose()?;
        pairs.unmatched.iter().for_each(console::report_error);

        let names = match &self.maps {
            Some(directory) => vec![escape_path(directory)],
            None => self.method.iter().map(Method::to_string).collect(),
        };
        let mut totals: Vec<_> = names.into_iter().map(|name| (name, Scores::default())).collect();
        batch::process_in_parallel(
            pairs.matched.iter(),
            |pair| self.score_pair(&pipeline, pair),
            |scores| {
                totals.iter_mut().zip(&scores).for_each(|((_, total), scores)| total.merge(scores));
                Ok(())
            },
        )?;
        ensure!(totals[0].1.images > 0, "{}: nothing could be scored", escape_path(directory));
        if let Some(plot) = &plot {
            draw::plot::save(plot, &totals)?;
        }
        self.print_totals(&totals)
    }

    fn score_pair(
        &self,
        pipeline: &Pipeline<'_>,
        [path, mask_path]: &[PathBuf; 2],
    ) -> Result<Vec<Scores>> {
        let mask = salient::image::open_mask(mask_path).with_context(|| escape_path(mask_path))?;
        let maps = if self.maps.is_some() {
            salient::image::open_map(path)
                .map(|map| vec![metrics::resize_map(map, mask.dimensions())])
        } else {
            Frame::open(path).and_then(|frame| {
                self.method
                    .iter()
                    .map(|&method| Pipeline { method, ..*pipeline }.run(&frame)?.to_image())
                    .collect()
            })
        };
        let maps = maps.with_context(|| escape_path(path))?;
        let ((width, height), (mask_width, mask_height)) =
            (maps[0].dimensions(), mask.dimensions());
        ensure!(
            (width, height) == (mask_width, mask_height),
            "{} is {width}x{height}, but its mask {} is {mask_width}x{mask_height}",
            escape_path(path),
            escape_path(mask_path)
        );
        Ok(maps.iter().map(|map| Scores::of(map, &mask)).collect())
    }

    fn print_totals(&self, totals: &[(String, Scores)]) -> Result<()> {
        let mut table = console::Table::new(Some(
            "images   max F  adaptive F  precision  recall     MAE       S   max E  method",
        ));
        totals.iter().try_for_each(|(method, scores)| {
            let Scores { images, adaptive, mae, s_measure, .. } = *scores;
            let (max_f, max_e) = (scores.max_f(), scores.max_e());
            let (f, precision, recall) = (adaptive.f, adaptive.precision, adaptive.recall);
            if !self.json {
                return table.print_row(format_args!(
                    "{images:6} {max_f:7.4} {f:11.4} {precision:10.4} {recall:7.4} {mae:7.4} {s_measure:7.4} {max_e:7.4}  {method}"
                ));
            }
            console::print_line(json!({
                "method": method, "images": images, "max_f": max_f, "adaptive_f": f, "mae": mae,
                "s_measure": s_measure, "max_e": max_e,
                "adaptive_precision": precision, "adaptive_recall": recall,
                "precision": Vec::from_iter(scores.curve.iter().map(|point| point.precision)),
                "recall": Vec::from_iter(scores.curve.iter().map(|point| point.recall)),
            }))
        })
    }
}
