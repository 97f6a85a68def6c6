//! `salient crop`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use salient::Saliency;
use salient::image::resize;
use salient::io::y4m::Metadata;
use salient_core::decide::Crop;
use salient_core::track::{Framer, Selection};
use salient_core::{ImageFormat, ImageLayout, Rect, Rotation, Size};
use serde_json::json;

use crate::command::{FrameCommand, FrameOutput, TrackedFrame};
use crate::options::{RAW_EXTENSION, parse_numbers, parse_rect, parse_size};
use crate::origin::Origin;
use crate::rendering::Rendering;
use crate::runner::RunnerArgs;

/// The maximum zoom factor of a video's window with `--tight`.
const MAX_VIDEO_ZOOM: u8 = 4;

/// Finds the largest window of an aspect ratio that best holds the subject
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  salient crop photo.jpg --aspect 9:16 -o story.jpg
  salient crop photos/ --aspect 1:1 --tight -o subjects/ --format jpg
  salient crop photo.jpg --resize 1200x630 --keep 410,220 -o card.jpg
  salient crop clip.y4m --aspect 9:16 --follow group -o story.y4m
  salient crop photo.jpg --tight --resize 96x96 --pixel-format rgb888-i8 -o tensor.bin
  salient crop photo.jpg --aspect 16:9 --align 16 --json")]
pub struct Args {
    /// The window's aspect ratio as displayed, such as 16:9, 1.91:1 or 1200x630
    #[arg(short, long, value_name = "W:H", value_parser = parse_aspect, required_unless_present = "resize")]
    aspect: Option<[f64; 2]>,
    /// Scales the output to exactly this size, which also sets the aspect ratio
    #[arg(long, value_name = "WxH", value_parser = parse_size, requires = "output")]
    resize: Option<Size>,
    /// A point or a box that must stay in the window
    #[arg(long, value_name = "X,Y[,W,H]", value_parser = parse_point_or_box)]
    keep: Option<Rect>,
    /// Also writes the window: to a file, a directory that gets STEM.png, or `-` for standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The image format for an output directory or standard output [default: png]
    #[arg(long, requires = "output", value_parser = ["png", "jpg", "webp", "tif"])]
    format: Option<String>,
    /// Writes headerless upright pixels of the --resize size, exactly as firmware's resampler does
    #[arg(long, value_name = "FORMAT", requires = "resize", conflicts_with = "format")]
    #[arg(value_parser = create_pixel_format_parser())]
    pixel_format: Option<ImageFormat>,
    /// Takes exactly this window, whatever is in it
    #[arg(long, value_name = "X,Y,W,H", value_parser = parse_rect, requires = "pixel_format")]
    #[arg(conflicts_with_all = ["aspect", "keep", "align", "tight"])]
    region: Option<Rect>,
    /// Makes the corner, the width and the height multiples of this
    #[arg(long, value_name = "PIXELS", default_value_t = 1)]
    align: u16,
    /// Takes the smallest window around the best object, if there is one
    #[arg(long)]
    tight: bool,
    /// The margin on each side of that object
    #[arg(long, value_name = "PERCENT", default_value_t = 10, requires = "tight")]
    margin: u8,
    /// In a video: the window's top speed, in thousandths of the longer side per frame
    #[arg(long, value_name = "PERMILLE", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..=1000))]
    speed: u16,
    /// In a video: `auto` stays on one object, `group` frames all, and an id from `find` only that
    #[arg(long, value_name = "auto|group|ID", default_value = "auto", value_parser = parse_selection, conflicts_with = "no_steady")]
    follow: Selection,
    /// Prints one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    runner: RunnerArgs,
}

fn parse_aspect(text: &str) -> Result<[f64; 2]> {
    parse_numbers::<f64, 2>(text, &[':', '/', 'x', 'X', '×'])
        .filter(|terms| terms.iter().all(|term| term.is_normal() && *term > 0.0))
        .context("expected two numbers above zero, such as 16:9, 1.91:1 or 1200x630")
}

fn parse_point_or_box(text: &str) -> Result<Rect> {
    let point = parse_numbers(text, &[',']).map(|[x, y]| [x, y, 1, 1]);
    let [x, y, width, height] = point
        .or(parse_numbers(text, &[',']))
        .filter(|&[.., width, height]| width > 0 && height > 0)
        .context("expected pixels as X,Y or X,Y,WIDTH,HEIGHT, such as 410,220")?;
    Ok(Rect { x, y, width, height })
}

fn create_pixel_format_parser() -> impl TypedValueParser<Value = ImageFormat> {
    let get_name = |format: &ImageFormat| -> &'static str {
        format!("{format:?}").replace("Signed", "-i8").to_lowercase().leak()
    };
    PossibleValuesParser::new(ImageFormat::ALL.iter().map(get_name)).try_map(move |text| {
        ImageFormat::ALL
            .iter()
            .copied()
            .find(|format| get_name(format) == text)
            .ok_or("unknown format")
    })
}

fn parse_selection(text: &str) -> Result<Selection> {
    match text {
        "auto" => Some(Selection::Automatic),
        "group" => Some(Selection::Group),
        _ => text.parse().ok().filter(|&id| id > 0).map(Selection::Id),
    }
    .context("expected auto, group, or an id from 1 up")
}

/// Returns `ratio` in integers that are as large as fit.
fn quantize_ratio(ratio: [f64; 2]) -> [u16; 2] {
    let max_factor = f64::from(u16::MAX) / ratio[0].max(ratio[1]);
    // An integer factor keeps a ratio of integers exact.
    let factor = if max_factor < 1.0 { max_factor } else { max_factor.floor() };
    ratio.map(|term| ((term * factor).round() as u16).max(1))
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let pipeline = self.runner.method.build_pipeline_for_decisions()?;
        if let Some(size) = self.resize {
            resize::check_output_size(size)?;
            let ratio = f64::from(size.width) / f64::from(size.height);
            // 1200x630 is commonly called 1.91:1, and is 0.3 % off.
            ensure!(
                self.aspect
                    .is_none_or(|[width, height]| (width / height / ratio - 1.0).abs() < 0.01),
                "--aspect and --resize have different aspect ratios: give one of them"
            );
        }
        self.build_crop([1, 1], 1)?;
        self.runner.run(self, pipeline, self.output.as_deref())
    }

    /// The windows are displayed at the requested aspect ratio if pixels are at `pixel_aspect`.
    /// They are aligned to `min_alignment`, a power of two, as well as to `--align`.
    fn build_crop(&self, pixel_aspect: [u32; 2], min_alignment: u16) -> Result<Crop> {
        let resized = self.resize.map(|size| [size.width, size.height].map(f64::from));
        let mut ratio = resized.or(self.aspect).context("give --aspect")?;
        let is_transposed = matches!(
            self.runner.method.scoring.rotation,
            Rotation::Quarter | Rotation::ThreeQuarters
        );
        if self.pixel_format.is_some() && is_transposed {
            // The size is that of the upright output.
            ratio.reverse();
        }
        if !pixel_aspect.contains(&0) {
            ratio = [0, 1].map(|axis| ratio[axis] * f64::from(pixel_aspect[1 - axis]));
        }
        let [width, height] = quantize_ratio(ratio);
        let factor = min_alignment.checked_shr(self.align.trailing_zeros()).unwrap_or(0).max(1);
        let crop = Crop::new(width, height)?.aligned(self.align.saturating_mul(factor))?;
        Ok(self.keep.map_or(crop, |keep| crop.keeping(keep)))
    }

    fn find_still_window(&self, crop: Crop, saliency: &Saliency) -> Result<Rect> {
        let map = saliency.map()?;
        let best = if self.tight { saliency.objects()?.first().copied() } else { None };
        Ok(match best {
            Some(best) => crop.tight(&map, best.bounds, self.margin),
            None => crop.largest(&map),
        })
    }

    /// Checks `--keep`, and describes the output.
    fn build_output(
        &self,
        origin: Origin<'_>,
        saliency: &Saliency,
        window: Rect,
        size: Option<Size>,
    ) -> Result<FrameOutput> {
        let window @ Rect { x, y, width, height } = self.region.unwrap_or(window);
        if let Some(keep) = self.keep {
            let scored = saliency.covered();
            ensure!(
                scored.contains(keep),
                "--keep lies outside the {}x{} pixels that were scored",
                scored.width,
                scored.height
            );
            ensure!(window.contains(keep), "--keep does not fit in a window of {width}x{height}");
        }
        let line = if self.json {
            origin.to_json(json!({ "x": x, "y": y, "width": width, "height": height })).to_string()
        } else {
            format!("{x:6} {y:6} {width:6} {height:6}  {origin}")
        };
        let rendering = match self.pixel_format.zip(size) {
            Some((format, Size { width, height })) => {
                let layout = ImageLayout::new(format, width, height);
                Rendering::Tensor { window, layout, rotation: saliency.rotation }
            }
            None => Rendering::Crop { window, size },
        };
        Ok(FrameOutput { lines: vec![line], rendering })
    }

    fn create_framer(&self, frame: &TrackedFrame<'_>) -> Result<(Framer, Crop)> {
        // 4:2:0 chroma covers two rows, and in interlaced video two rows of one field.
        let min_alignment = match frame.writes_video {
            true if frame.metadata.is_interlaced() => 4,
            true => 2,
            false => 1,
        };
        let crop = self.build_crop(frame.metadata.pixel_aspect, min_alignment)?;
        let zoom = if self.tight { MAX_VIDEO_ZOOM } else { 1 };
        let mut framer =
            Framer::new(crop, &frame.sensor).zoom(zoom)?.margin(self.margin).speed(self.speed)?;
        framer.select(self.follow);
        Ok((framer, crop))
    }
}

impl FrameCommand for Args {
    type VideoState = Option<(Framer, Crop)>;

    fn get_heading(&self) -> Option<&'static str> {
        (!self.json).then_some("     x      y  width height  file")
    }

    fn get_image_extension(&self) -> Option<&str> {
        self.pixel_format.map(|_| RAW_EXTENSION).or(self.format.as_deref())
    }

    fn adjust_metadata(&self, mut metadata: Metadata) -> Metadata {
        if self.resize.is_some() {
            metadata.pixel_aspect = [1, 1];
        }
        metadata
    }

    fn process_still(&self, origin: Origin<'_>, saliency: Saliency) -> Result<FrameOutput> {
        let window = self.find_still_window(self.build_crop([1, 1], 1)?, &saliency)?;
        self.build_output(origin, &saliency, window, self.resize)
    }

    fn process_tracked(
        &self,
        state: &mut Self::VideoState,
        frame: TrackedFrame<'_>,
    ) -> Result<FrameOutput> {
        let (framer, crop) = match state {
            Some(state) => state,
            None => state.insert(self.create_framer(&frame)?),
        };
        let mut window = framer.follow_objects(&frame.result.objects, frame.result.cut);
        // A scene without an object starts at the window that its first frame would get as a still.
        if self.runner.video.no_steady || frame.result.cut && frame.result.objects.is_empty() {
            window = self.find_still_window(*crop, &frame.result.saliency)?;
            *framer = framer.starting_at(window);
        }
        let size = self.resize.or(frame.writes_video.then(|| framer.widest().size()));
        self.build_output(frame.origin, &frame.result.saliency, window, size)
    }
}
