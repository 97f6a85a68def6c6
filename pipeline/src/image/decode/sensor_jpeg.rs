//! Decodes a sensor's JPEG frame, to the grid or to full resolution.

use anyhow::{Context, Result};
use image::buffer::ConvertBuffer;
use image::{DynamicImage, RgbImage};
use salient_core::{Error, Grid, JpegIntake, Range, Sensor};

use super::jpeg::{self, Validation};

/// Runs the core's JPEG intake.
pub(crate) fn with_grid<T>(
    sensor: &Sensor,
    jpeg: &[u8],
    consume: impl FnOnce(Grid<'_>) -> T,
) -> Result<T, Error> {
    let mut memory = vec![0; sensor.intake_bytes()];
    JpegIntake::new(sensor, &mut memory)?.whole(jpeg).map(consume)
}

/// Decodes every pixel of a frame that the core has accepted.
pub(crate) fn decode(sensor: &Sensor, jpeg: &[u8]) -> Result<RgbImage> {
    let decoded = jpeg::decode(jpeg.into(), Validation::Lenient);
    let mut image = match decoded.context("cannot decode the JPEG's pixels")?.pixels {
        DynamicImage::ImageLuma8(gray) => gray.convert(),
        pixels => pixels.into_rgb8(),
    };
    if sensor.range == Range::Limited {
        let expand_range = |code: u8| ((f32::from(code) - 16.0) * 255.0 / 219.0).round() as u8;
        image.iter_mut().for_each(|code| *code = expand_range(*code));
    }
    Ok(image)
}
