//! Draws maps, boxes and tiles on an image.

use image::{GrayImage, Rgb, RgbImage, imageops};
use salient_core::Rect;
use salient_core::decide::Object;
use salient_core::track::Tracked;

use crate::reference::Plane;

/// Dims `image`, and tints it from red to yellow where `map` is salient.
pub fn overlay(image: &mut RgbImage, map: &GrayImage) {
    for (Rgb(pixel), &value) in image.pixels_mut().zip(map.iter()) {
        let value = u16::from(value);
        let tint = [(2 * value).min(255), (2 * value).saturating_sub(255) * 3 / 4, 0];
        *pixel = [0, 1, 2].map(|i| ((u16::from(pixel[i]) + tint[i]) / 2) as u8);
    }
}

/// Outlines the objects: the first in green, and the others in yellow.
pub fn boxes(image: &mut RgbImage, objects: &[Object]) {
    for (rank, object) in objects.iter().enumerate().rev() {
        draw_outline(image, object.bounds, if rank == 0 { [0, 255, 64] } else { [255, 220, 0] });
    }
}

/// Outlines a video's objects: each that moved in a colour of its own, and the others in white.
pub fn tracked(image: &mut RgbImage, objects: &[Tracked]) {
    const COLORS: [[u8; 3]; 5] =
        [[0, 255, 64], [255, 220, 0], [0, 220, 255], [255, 60, 220], [255, 120, 0]];
    for tracked in objects.iter().rev() {
        let color =
            if tracked.moved { COLORS[tracked.id as usize % COLORS.len()] } else { [255; 3] };
        draw_outline(image, tracked.object.bounds, color);
    }
}

fn draw_outline(image: &mut RgbImage, Rect { x, y, width, height }: Rect, color: [u8; 3]) {
    let thickness = image.width().max(image.height()).div_ceil(256);
    let [left, top, right, bottom] = [x, y, x + width, y + height].map(u32::from);
    for (x, y) in (top..bottom).flat_map(|y| (left..right).map(move |x| (x, y))) {
        if (x - left).min(y - top).min(right - 1 - x).min(bottom - 1 - y) < thickness {
            image[(x, y)] = Rgb(color);
        }
    }
}

/// Copies `tile` into `sheet`, with its top left corner at `x` and `y`.
pub fn paste_tile(sheet: &mut RgbImage, tile: &RgbImage, x: u32, y: u32) {
    imageops::replace(sheet, tile, x.into(), y.into());
}

/// Scales `plane` by nearest neighbour, so that its longer side has `length` pixels.
pub fn upscale_plane(plane: &Plane<[u8; 3]>, length: u32) -> RgbImage {
    let (columns, rows) = (u32::from(plane.size.width), u32::from(plane.size.height));
    let [width, height] = [columns, rows].map(|count| (count * length).div_ceil(columns.max(rows)));
    let find_cell = |pixel: u32, cell_count: u32, pixel_count: u32| {
        ((2 * pixel + 1) * cell_count / (2 * pixel_count)) as isize
    };
    RgbImage::from_fn(width, height, |x, y| {
        Rgb(*plane.get_clamped(find_cell(x, columns, width), find_cell(y, rows, height)))
    })
}

/// A white image.
pub fn create_sheet((width, height): (u32, u32)) -> RgbImage {
    RgbImage::from_pixel(width, height, Rgb([255; 3]))
}
