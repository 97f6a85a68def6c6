//! The formats that the `image` crate decodes with no further handling.

use std::io::Cursor;

use anyhow::Result;
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};

use super::decoded::{Decoded, parse_orientation};
use crate::image::limits::{MAX_PIXELS, reserve_pixels};

pub(super) fn decode(bytes: &[u8], format: ImageFormat) -> Result<Decoded> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::default();
    limits.max_alloc = Some(8 * MAX_PIXELS);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    // Compositing a GIF's frames and interleaving a WebP's planes take further buffers.
    let buffer_count = match format {
        ImageFormat::Gif => 4,
        ImageFormat::WebP => 3,
        _ => 1,
    };
    let bytes_per_pixel = u64::from(decoder.color_type().bytes_per_pixel());
    let _reservation = reserve_pixels(decoder.dimensions(), buffer_count * bytes_per_pixel)?;
    let has_more_frames = match format {
        ImageFormat::Gif => GifDecoder::new(Cursor::new(bytes))?
            .into_frames()
            .nth(1)
            .is_some_and(|next| next.is_ok()),
        ImageFormat::Png => PngDecoder::new(Cursor::new(bytes))?.is_apng()?,
        ImageFormat::WebP => WebPDecoder::new(Cursor::new(bytes))?.has_animation(),
        _ => false,
    };
    let orientation = parse_orientation(decoder.exif_metadata()?.as_deref());
    let profile = decoder.icc_profile()?;
    let pixels = DynamicImage::from_decoder(decoder)?;
    Ok(Decoded { pixels, orientation, profile, has_more_frames })
}
