//! Scores a panorama or a tall strip in overlapping tiles. On one grid its subject would cover
//! only a few cells, and one near an end would be classified as background.

use anyhow::Result;
use salient_core::{Rect, Sensor, Size};

use crate::Saliency;
use crate::image::Image;
use crate::input::Frame;

/// An image is tiled if its longer side is more than this many times its shorter.
const MAX_UNTILED_ASPECT: u32 = 4;
/// A tile's aspect ratio is 2:1, unless the image would be more than this many tiles long.
const MAX_LENGTH_IN_TILES: u32 = 16;
/// The stride is a tile's length divided by this, so that a subject is near one tile's centre.
const STRIDE_DIVISOR: u32 = 3;
/// The points along each axis of a cell at which the tiles' maps are sampled.
const SAMPLES_PER_AXIS: u32 = 4;

pub(super) fn needs_tiling(Size { width, height }: Size) -> bool {
    u32::from(width.max(height)) > MAX_UNTILED_ASPECT * u32::from(width.min(height))
}

/// Merges the maps that `score` makes of the tiles, each weighted by its squared strength.
pub(super) fn score_tiles(
    image: &Image,
    score: impl Fn(&Frame) -> Result<Saliency>,
) -> Result<Saliency> {
    let frame = image.size();
    let size = Sensor { grid: Sensor::MAX_GRID, ..image.sensor() }.grid_size();
    let mut merged = Saliency { size, frame, ..Saliency::default() };
    let mut weighted = vec![0.0_f32; size.area()];
    for tile in list_tiles(frame) {
        let map = score(&Frame::Image(Image::new(image.crop(tile))?))?;
        (merged.strength, merged.rotation) = (merged.strength.max(map.strength), map.rotation);
        let weight = f32::from(map.strength).powi(2);
        for (index, max) in (0..).zip(&mut weighted) {
            let (x, y) = (index % u32::from(size.width), index / u32::from(size.width));
            let columns =
                sample_axis(x, [size.width, frame.width], tile.x, [map.size.width, tile.width]);
            let rows =
                sample_axis(y, [size.height, frame.height], tile.y, [map.size.height, tile.height]);
            let positions = rows.iter().flat_map(|y| columns.iter().map(move |x| (x, y)));
            let sum: f32 = positions
                .map(|(x, y)| f32::from(map.cells[y * usize::from(map.size.width) + x]))
                .sum();
            *max = max.max(sum / SAMPLES_PER_AXIS.pow(2) as f32 * weight);
        }
    }
    let max_weight = f32::from(merged.strength.max(1)).powi(2);
    merged.cells = weighted.iter().map(|value| (value / max_weight).round() as u8).collect();
    Ok(merged)
}

fn list_tiles(Size { width, height }: Size) -> impl Iterator<Item = Rect> {
    let (long, short) = (u32::from(width.max(height)), u32::from(width.min(height)));
    let length = (2 * short).max(long / MAX_LENGTH_IN_TILES);
    let step_count = (STRIDE_DIVISOR * (long - length)).div_ceil(length);
    (0..=step_count).map(move |step| {
        let (start, length) = ((step * (long - length) / step_count) as u16, length as u16);
        if width > height {
            Rect { x: start, y: 0, width: length, height }
        } else {
            Rect { x: 0, y: start, width, height: length }
        }
    })
}

/// Along one axis, returns the tile's cell at each sample point of the image's `cell` that is in
/// the tile. `image` and `tile` are each a cell count and a pixel count.
fn sample_axis(cell: u32, image: [u16; 2], tile_start: u16, tile: [u16; 2]) -> Vec<usize> {
    let ([cells, pixels], [tile_cells, tile_pixels]) = (image.map(f64::from), tile.map(f64::from));
    (0..SAMPLES_PER_AXIS)
        .map(|index| f64::from(cell) + (f64::from(index) + 0.5) / f64::from(SAMPLES_PER_AXIS))
        .map(|point| (point * pixels / cells - f64::from(tile_start)) / tile_pixels)
        .filter(|ratio| (0.0..1.0).contains(ratio))
        .map(|ratio| (ratio * tile_cells) as usize)
        .collect()
}
