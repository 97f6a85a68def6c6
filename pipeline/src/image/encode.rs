//! Encodes an image in the format that a file extension names.

use std::io::{Cursor, Seek, Write};

use anyhow::{Context, Result, bail, ensure};
use image::codecs::bmp::BmpEncoder;
use image::codecs::gif::GifEncoder;
use image::codecs::png::PngEncoder;
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::codecs::webp::WebPEncoder;
use image::{ColorType, DynamicImage, ImageEncoder, ImageFormat};

use super::format::TIFF_ICC_PROFILE_TAG;

const JPEG_QUALITY: u8 = 90;

/// Encodes `image`, with its ICC `profile` if the format of `extension` can hold one.
pub fn encode(extension: &str, image: &DynamicImage, profile: Option<&[u8]>) -> Result<Vec<u8>> {
    fn write_with_profile(
        mut encoder: impl ImageEncoder,
        image: &DynamicImage,
        profile: Option<&[u8]>,
    ) -> Result<()> {
        if let Some(profile) = profile {
            encoder.set_icc_profile(profile.into())?;
        }
        Ok(image.write_with_encoder(encoder)?)
    }
    let format = ImageFormat::from_extension(extension).context("the format is unknown")?;
    let color = image.color();
    match color {
        ColorType::Rgb32F => return encode(extension, &image.to_rgb16().into(), profile),
        ColorType::Rgba32F => return encode(extension, &image.to_rgba16().into(), profile),
        _ => {}
    }
    if matches!(format, ImageFormat::Jpeg | ImageFormat::Pnm) && color.has_alpha() {
        let opaque = image.to_rgba8().pixels().all(|pixel| pixel[3] == 255);
        ensure!(opaque, "the format would lose the transparency: use .png");
    }
    let mut bytes = Cursor::new(Vec::new());
    match format {
        ImageFormat::Png => write_with_profile(PngEncoder::new(&mut bytes), image, profile)?,
        // Few readers take grey with alpha, and a grey profile does not describe RGB.
        ImageFormat::Tiff if color == ColorType::La8 => {
            encode_tiff(&image.to_rgba8().into(), None, &mut bytes)?
        }
        ImageFormat::Tiff if color == ColorType::La16 => {
            encode_tiff(&image.to_rgba16().into(), None, &mut bytes)?
        }
        ImageFormat::Tiff => encode_tiff(image, profile, &mut bytes)?,
        ImageFormat::WebP => {
            write_with_profile(WebPEncoder::new_lossless(&mut bytes), image, profile)?
        }
        ImageFormat::Jpeg => encode_jpeg(image, profile, &mut bytes)?,
        ImageFormat::Pnm => encode_pnm(extension, image, &mut bytes)?,
        ImageFormat::Gif => image.to_rgba8().write_with_encoder(GifEncoder::new(&mut bytes))?,
        ImageFormat::Bmp => image.write_with_encoder(BmpEncoder::new(&mut bytes))?,
        _ => bail!("{format:?} cannot be written"),
    }
    Ok(bytes.into_inner())
}

/// Writes one uncompressed strip of 8-bit or 16-bit samples.
fn encode_tiff(
    image: &DynamicImage,
    profile: Option<&[u8]>,
    bytes: impl Write + Seek,
) -> Result<()> {
    use tiff_core::PhotometricInterpretation::{MinIsBlack, Rgb};
    use tiff_core::{ExtraSample, Tag, TagValue};
    use tiff_writer::{ImageBuilder, TiffWriter, WriteOptions};
    let color = image.color();
    let mut builder = ImageBuilder::new(image.width(), image.height())
        .samples_per_pixel(color.channel_count().into())
        .bits_per_sample(color.bits_per_pixel() / u16::from(color.channel_count()))
        .photometric(if color.has_color() { Rgb } else { MinIsBlack })
        .extra_samples(Vec::from_iter(color.has_alpha().then_some(ExtraSample::UnassociatedAlpha)))
        .strips(image.height());
    if let Some(profile) = profile {
        builder = builder.tag(Tag::new(TIFF_ICC_PROFILE_TAG, TagValue::Undefined(profile.into())));
    }
    let mut writer = TiffWriter::new(bytes, WriteOptions::default())?;
    let page = writer.add_image(builder)?;
    match image.as_flat_samples_u16() {
        Some(flat) => writer.write_block(&page, 0, flat.samples)?,
        None => writer.write_block_raw(&page, 0, image.as_bytes())?,
    }
    Ok(writer.finish().map(drop)?)
}

/// The extension selects the subtype. The encoder's default is PAM, which few programs read.
fn encode_pnm(extension: &str, image: &DynamicImage, bytes: impl Write) -> Result<()> {
    let (encoder, binary) = (PnmEncoder::new(bytes), SampleEncoding::Binary);
    let (pixels, subtype): (DynamicImage, _) = match (extension, image.color().has_color()) {
        ("pbm", _) => {
            let mut bits = image.to_luma8();
            bits.iter_mut().for_each(|value| *value /= 128);
            (bits.into(), PnmSubtype::Bitmap(binary))
        }
        ("pam", _) => (image.to_rgb8().into(), PnmSubtype::ArbitraryMap),
        ("ppm", _) | ("pnm", true) => (image.to_rgb8().into(), PnmSubtype::Pixmap(binary)),
        _ => (image.to_luma8().into(), PnmSubtype::Graymap(binary)),
    };
    Ok(pixels.write_with_encoder(encoder.with_subtype(subtype))?)
}

/// `jpeg_encoder` is several times faster than `image`'s own.
fn encode_jpeg(image: &DynamicImage, profile: Option<&[u8]>, bytes: impl Write) -> Result<()> {
    use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
    let mut encoder = Encoder::new(bytes, JPEG_QUALITY);
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    if let Some(profile) = profile {
        encoder.add_icc_profile(profile)?;
    }
    let (width, height) = (image.width().try_into()?, image.height().try_into()?);
    Ok(match image {
        DynamicImage::ImageRgb8(rgb) => encoder.encode(rgb, width, height, ColorType::Rgb),
        DynamicImage::ImageRgba8(rgba) => encoder.encode(rgba, width, height, ColorType::Rgba),
        _ if image.color().has_color() => {
            encoder.encode(&image.to_rgb8(), width, height, ColorType::Rgb)
        }
        _ => encoder.encode(&image.to_luma8(), width, height, ColorType::Luma),
    }?)
}
