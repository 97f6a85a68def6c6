//! Reads saliency maps and ground-truth masks.

use std::path::Path;

use anyhow::Result;
use image::buffer::ConvertBuffer;
use image::{DynamicImage, GrayImage, ImageBuffer, Luma, Rgba};

use super::Image;

/// Reads another tool's saliency map.
pub fn open_map(path: &Path) -> Result<GrayImage> {
    Ok(match Image::open(path)?.into_upright() {
        DynamicImage::ImageRgb8(rgb) => rgb.convert(),
        image => image.into_luma8(),
    })
}

/// Reads a ground-truth mask: 255 for the subject, and 0 for the rest.
///
/// In a grey mask the subject is above 128, as in PySODMetrics, or is 1 if nothing is above 1.
/// In a coloured one it is whatever is at least half as bright as the brightest channel.
pub fn open_mask(path: &Path) -> Result<GrayImage> {
    let image = Image::open(path)?.into_upright();
    let to_code = |subject: bool| if subject { 255 } else { 0 };
    if let DynamicImage::ImageLuma8(mut gray) = image {
        let threshold =
            if gray.iter().fold(0, |peak, &value| value.max(peak)) > 1 { 128 } else { 0 };
        gray.iter_mut().for_each(|value| *value = to_code(*value > threshold));
        return Ok(gray);
    }
    let image: ImageBuffer<Rgba<u16>, _> = match image {
        DynamicImage::ImageRgb8(rgb) => rgb.convert(),
        DynamicImage::ImageRgba8(rgba) => rgba.convert(),
        image => image.into_rgba16(),
    };
    let get_level = |[r, g, b, a]: [u16; 4]| u32::from(r.max(g).max(b)) * u32::from(a) / 65_535;
    let peak = image.pixels().map(|pixel| get_level(pixel.0)).max().unwrap_or(0);
    let gray = image.pixels().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
    let threshold = if gray && peak > 257 { 128 * 257 } else { peak.saturating_sub(1) / 2 };
    Ok(GrayImage::from_fn(image.width(), image.height(), |x, y| {
        Luma([to_code(get_level(image[(x, y)].0) > threshold)])
    }))
}
