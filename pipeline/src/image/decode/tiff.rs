//! Decodes a TIFF's first page.

use anyhow::{Context, Result, bail, ensure};
use bytemuck::{Pod, pod_collect_to_vec, try_cast_vec};
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, Pixel};
use moxcms::DataColorSpace;
use tiff_reader::{ColorModel, ExtraSample, Ifd, OpenOptions, TiffFile};

use super::color_space::{ColorSpace, Samples, parse_profile};
use super::decoded::Decoded;
use super::fax;
use crate::image::alpha::unpremultiply_alpha;
use crate::image::format::TIFF_ICC_PROFILE_TAG;
use crate::image::limits::{MAX_PIXELS, reserve_pixels};

const SUBFILE_TYPE_TAG: u16 = 254;
const ORIENTATION_TAG: u16 = 274;

// Values of the SampleFormat tag.
const UNSIGNED: u16 = 1;
const SIGNED: u16 = 2;
const FLOAT: u16 = 3;

/// Whether `header` has BigTIFF's signature.
pub(super) fn is_bigtiff(header: &[u8]) -> bool {
    header.starts_with(b"II+\0") || header.starts_with(b"MM\0+")
}

pub(super) fn decode(bytes: Vec<u8>) -> Result<Decoded> {
    let options = OpenOptions {
        decode_output_bytes: usize::try_from(8 * MAX_PIXELS)?,
        block_cache_bytes: 0,
        ..OpenOptions::default()
    };
    let file = TiffFile::from_bytes_with_options(bytes, options)?;
    let page = file.ifd(0)?;
    let mut profile =
        page.tag(TIFF_ICC_PROFILE_TAG).and_then(|tag| tag.value.as_bytes()).map(Vec::from);
    let pixels = match page.compression() {
        2 | 3 => bail!("a TIFF with Group 3 fax compression is not supported; Group 4 is"),
        4 => fax::decode(file.raw_bytes().context("no bytes")?, page)?.into(),
        _ => decode_pixels(&file, page, &mut profile)?,
    };
    let orientation =
        get_u32(page, ORIENTATION_TAG).and_then(|code| Orientation::from_exif(code as u8));
    // Bit 0 marks a thumbnail or a pyramid level.
    let is_page = |ifd: &Ifd| get_u32(ifd, SUBFILE_TYPE_TAG).unwrap_or(0) & 1 == 0;
    Ok(Decoded {
        pixels,
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
        profile,
        has_more_frames: file.ifds()[1..].iter().any(is_page),
    })
}

fn get_u32(ifd: &Ifd, tag: u16) -> Option<u32> {
    ifd.tag(tag)?.value.as_u32()
}

/// Clears `profile` if the pixels are converted from its colour space.
fn decode_pixels(
    file: &TiffFile,
    page: &Ifd,
    profile: &mut Option<Vec<u8>>,
) -> Result<DynamicImage> {
    let (size, layout) = ((page.width(), page.height()), page.decoded_raster_layout()?);
    let (channel_count, sample_bytes) = (layout.samples_per_pixel, layout.bytes_per_sample);
    let _reservation = reserve_pixels(size, 4 * (channel_count * sample_bytes) as u64)?;
    let (model, extra_samples) = (page.color_model()?, page.extra_samples()?);
    ensure!(
        !matches!(model, ColorModel::Separated { .. }),
        "a TIFF of inks other than CMYK is not supported"
    );
    let is_gray = matches!(model, ColorModel::Grayscale { .. });
    let is_supported = match (layout.sample_format, sample_bytes, channel_count) {
        (UNSIGNED, 1 | 2, 1 | 2) => true,
        (UNSIGNED, 1 | 2, 3 | 4) => !is_gray,
        (FLOAT, 4, 3 | 4) => matches!(model, ColorModel::Rgb { .. }),
        _ => false,
    };
    let kind = match layout.sample_format {
        UNSIGNED => "unsigned",
        SIGNED => "signed",
        _ => "floating-point",
    };
    ensure!(
        is_supported,
        "a TIFF with {channel_count} {kind} {}-bit samples a pixel is not supported",
        8 * sample_bytes
    );

    let space = match model {
        ColorModel::Cmyk { .. } => {
            parse_profile(profile.as_deref(), DataColorSpace::Cmyk).map(ColorSpace::Cmyk)
        }
        ColorModel::CieLab { .. } => Some(ColorSpace::Lab),
        _ => (layout.sample_format == FLOAT)
            .then(|| ColorSpace::FloatRgb(parse_profile(profile.as_deref(), DataColorSpace::Rgb))),
    };
    let is_premultiplied = extra_samples == [ExtraSample::AssociatedAlpha];
    let samples = match &space {
        Some(space) => {
            let bits = page.raster_layout()?.bits_per_sample;
            ensure!(
                usize::from(bits) == 8 * sample_bytes,
                "a TIFF with {bits}-bit CMYK or Lab samples is not supported"
            );
            *profile = None;
            space.convert_to_srgb(&Samples {
                bytes: &file.read_image_bytes(0)?,
                sample_bytes,
                has_extra_channel: channel_count == 4,
                is_premultiplied,
            })?
        }
        None => file.read_decoded_image_bytes(0)?,
    };
    let image = match (sample_bytes, channel_count) {
        (1, 1) => make_buffer(size, samples).map(DynamicImage::ImageLuma8),
        (1, 2) => make_buffer(size, samples).map(DynamicImage::ImageLumaA8),
        (1, 3) => make_buffer(size, samples).map(DynamicImage::ImageRgb8),
        (1, _) => make_buffer(size, samples).map(DynamicImage::ImageRgba8),
        (_, 1) => make_buffer(size, samples).map(DynamicImage::ImageLuma16),
        (_, 2) => make_buffer(size, samples).map(DynamicImage::ImageLumaA16),
        (_, 3) => make_buffer(size, samples).map(DynamicImage::ImageRgb16),
        _ => make_buffer(size, samples).map(DynamicImage::ImageRgba16),
    };
    let image = image.context("too few pixels")?;
    Ok(match (&extra_samples[..], is_gray, sample_bytes) {
        _ if is_premultiplied && space.is_none() => unpremultiply_alpha(image),
        // An extra channel that is not alpha is dropped.
        ([ExtraSample::Unspecified], true, 1) => image.into_luma8().into(),
        ([ExtraSample::Unspecified], true, _) => image.into_luma16().into(),
        ([ExtraSample::Unspecified], false, 1) => image.into_rgb8().into(),
        ([ExtraSample::Unspecified], false, _) => image.into_rgb16().into(),
        _ => image,
    })
}

fn make_buffer<P: Pixel<Subpixel: Pod>>(
    (width, height): (u32, u32),
    samples: Vec<u8>,
) -> Option<ImageBuffer<P, Vec<P::Subpixel>>> {
    // Only 16-bit samples are copied, for their alignment.
    let samples = try_cast_vec(samples).unwrap_or_else(|(_, bytes)| pod_collect_to_vec(&bytes));
    ImageBuffer::from_raw(width, height, samples)
}
