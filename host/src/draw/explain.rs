//! Renders every stage of one frame as a labelled contact sheet.

use anyhow::Result;
use image::RgbImage;
use plotters::prelude::*;
use salient_core::Size;
use salient_pipeline::annotate::{create_sheet, paste_tile, upscale_plane};

use super::{boxes, font, overlay};
use crate::input::Frame;
use crate::reference::{Plane, fused::sigmoid, mean};
use crate::{Method, Pipeline, Record, Saliency};

const TILE_SIZE: u32 = 256;
const GAP: u32 = 12;
const CAPTION_HEIGHT: u32 = 26;

type Panel = (String, Plane<[u8; 3]>);

/// Returns one labelled image of each stage of `frame` in the core.
pub fn explain(pipeline: &Pipeline<'_>, frame: &Frame) -> Result<RgbImage> {
    let record = Record::of(pipeline, frame)?;
    let (saliency, Size { width, height }) = (&record.saliency, record.saliency.size);
    let grid = Plane::new(saliency.size, record.grid.iter().copied());
    let mut panels = vec![(format!("grid, {width}×{height}"), grid.clone())];
    panels.extend(match pipeline.method {
        Method::Regional => render_regional(&record),
        Method::Background => render_background(&record),
        Method::Fused => render_fused(&record),
    });
    let map = Plane::new(saliency.size, saliency.cells.iter().map(|&value| [value; 3]));
    panels.push((format!("map, strength {}", saliency.strength), map));

    let mut tiles: Vec<_> = panels
        .iter()
        .map(|(caption, plane)| (caption.clone(), upscale_plane(plane, TILE_SIZE)))
        .collect();
    tiles.push(render_result(saliency, upscale_plane(&grid, TILE_SIZE))?);
    compose_sheet(&tiles)
}

fn render_regional(record: &Record) -> Vec<Panel> {
    let measures = record.plane(&record.cell_measures);
    vec![
        render_palette(record, &record.scene),
        render_regions(record),
        (
            "distinctiveness, Eq. 6".into(),
            render_normalized(&measures.map(|cell| cell.distinctiveness_q15.into())),
        ),
        (
            "compactness, Eq. 7".into(),
            render_normalized(&measures.map(|cell| cell.compactness_q15.into())),
        ),
    ]
}

fn render_background(record: &Record) -> Vec<Panel> {
    let segments =
        record.plane(&record.regions).map(|&region| record.segments[usize::from(region)]);
    let step = if record.clusters.len() == record.regions.len() { 1 } else { 2 };
    let coarse_width = record.size.width.div_ceil(step as u16) as isize;
    let clusters = Plane::from_fn(record.size, |x, y| {
        record.clusters[(y / step * coarse_width + x / step) as usize]
    });
    vec![
        (
            format!("{} clusters", record.centroids.len()),
            render_mean_colors(record, &record.scene, &clusters.cells),
        ),
        render_regions(record),
        ("background, Eq. 2".into(), render_normalized(&segments.map(|s| s.background_q15.into()))),
        (
            "colour contrast, Eq. 3".into(),
            render_normalized(&segments.map(|s| s.log_contrast_q12.max(0).into())),
        ),
        (
            "compactness, Eq. 4".into(),
            render_normalized(&segments.map(|s| s.compactness_q15.into())),
        ),
    ]
}

fn render_fused(record: &Record) -> Vec<Panel> {
    let inputs = record.plane(&record.refiner_inputs);
    let render_logits =
        |plane: usize| inputs.map(|cell| to_gray(sigmoid(f64::from(cell[plane]) / 16.0)));
    let panels = [
        ("input, normalized".into(), record.plane(&record.view)),
        ("learned prior".into(), render_logits(0)),
        render_palette(record, &record.view),
        ("global colour evidence".into(), render_logits(2)),
        ("local colour evidence".into(), render_logits(1)),
    ];
    panels.map(|(caption, plane): Panel| (caption, plane.mirrored_if(record.is_mirrored))).into()
}

fn render_palette(record: &Record, rgb: &[[u8; 3]]) -> Panel {
    (
        format!("palette, {} colours", record.palette.len()),
        render_mean_colors(record, rgb, &record.entries),
    )
}

/// Each region has its own hue, which distinguishes neighbours of one colour.
fn render_regions(record: &Record) -> Panel {
    let count = record.regions.iter().max().map_or(0, |&last| usize::from(last) + 1);
    let tint = |&region: &u8| {
        let lightness = 0.4 + 0.15 * f64::from(region % 3);
        HSLColor((f64::from(region) * 0.382).fract(), 0.55, lightness).to_rgba().rgb().into()
    };
    (format!("{count} regions"), record.plane(&record.regions).map(tint))
}

fn render_mean_colors(
    record: &Record,
    rgb: &[[u8; 3]],
    labels: &[impl Copy + Into<usize>],
) -> Plane<[u8; 3]> {
    let labels = record.plane(labels).map(|&label| label.into());
    let means: Vec<_> = labels
        .group_indices()
        .iter()
        .map(|cells| mean(cells.iter().map(|&p| rgb[p].map(f64::from))))
        .collect();
    labels.map(|&label| means[label].map(|value| value.round() as u8))
}

fn to_gray(ratio: f64) -> [u8; 3] {
    [(255.0 * ratio).round() as u8; 3]
}

fn render_normalized(plane: &Plane<f64>) -> Plane<[u8; 3]> {
    Plane::new(
        plane.size,
        crate::reference::normalize_min_max(&plane.cells).into_iter().map(to_gray),
    )
}

fn render_result(saliency: &Saliency, mut image: RgbImage) -> Result<(String, RgbImage)> {
    let frame = Size::new(image.width() as u16, image.height() as u16);
    let saliency = Saliency { frame, window: None, ..saliency.clone() };
    let objects = saliency.objects()?;
    overlay(&mut image, &saliency.to_image()?);
    boxes(&mut image, &objects);
    Ok((format!("objects: {}", objects.len()), image))
}

/// Two rows of tiles, each under its caption.
fn compose_sheet(tiles: &[(String, RgbImage)]) -> Result<RgbImage> {
    let columns = tiles.len().div_ceil(2) as u32;
    let row_height =
        CAPTION_HEIGHT + tiles.iter().map(|(_, tile)| tile.height()).max().unwrap_or(0) + GAP;
    let size = (GAP + columns * (TILE_SIZE + GAP), GAP / 2 + 2 * row_height);
    let mut sheet = create_sheet(size);
    for (index, (caption, tile)) in (0..).zip(tiles) {
        let (x, y) =
            (GAP + index % columns * (TILE_SIZE + GAP), GAP / 2 + index / columns * row_height);
        paste_tile(&mut sheet, tile, x, y + CAPTION_HEIGHT);
        let area = BitMapBackend::with_buffer(&mut sheet, size).into_drawing_area();
        area.draw_text(
            &format!("{}. {caption}", index + 1),
            &(font(), 20).into(),
            (x as i32, y as i32 + 4),
        )?;
    }
    Ok(sheet)
}
