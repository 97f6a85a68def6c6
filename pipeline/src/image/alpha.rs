//! Premultiplied alpha.

use image::{ColorType, DynamicImage, Rgba};

/// Divides the colour channels by alpha, and keeps the colour type.
pub(super) fn unpremultiply_alpha(image: DynamicImage) -> DynamicImage {
    let color = image.color();
    let mut pixels = image.into_rgba32f();
    for Rgba([rgb @ .., alpha]) in pixels.pixels_mut() {
        *rgb = rgb.map(|value| (value / alpha.max(f32::EPSILON)).min(1.0));
    }
    let image = DynamicImage::from(pixels);
    match color {
        ColorType::La8 => image.into_luma_alpha8().into(),
        ColorType::La16 => image.into_luma_alpha16().into(),
        ColorType::Rgba8 => image.into_rgba8().into(),
        _ => image.into_rgba16().into(),
    }
}
