//! Decodes JPEG files, and rejects truncated ones, which `zune_jpeg` by default pads with grey.

use std::io::Read;

use anyhow::{Context, Result, anyhow};
use image::{GrayImage, RgbImage};
use moxcms::DataColorSpace;
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::color_space::{self, Samples, parse_profile};
use super::decoded::{Decoded, parse_orientation};
use crate::image::limits::{check_size, reserve_pixels};

const START_MARKER: [u8; 2] = [0xff, 0xd8];
const END_MARKER: [u8; 2] = [0xff, 0xd9];
/// All-ones bits, which are no Huffman code. A complete scan ends before them. A truncated scan
/// reads them and fails, whereas a progressive one would take a marker as its normal end.
const INVALID_CODES: &[u8] = [[0xff, 0]; 16].as_flattened();
/// The allowance for metadata segments in [`read_file`].
const MAX_METADATA_BYTES: u64 = 32 << 20;
/// A coefficient takes at most 27 bits, and byte stuffing can double that.
const MAX_BYTES_PER_SAMPLE: u64 = 7;

/// Whether damaged entropy-coded data is an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Validation {
    Strict,
    /// For a frame that the core has validated.
    Lenient,
}

/// Reads no more of `source` than its image can occupy. What follows is an appended video, or
/// padding.
pub(super) fn read_file(mut source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if (source.by_ref().take(MAX_METADATA_BYTES).read_to_end(&mut bytes)? as u64)
        < MAX_METADATA_BYTES
    {
        return Ok(bytes);
    }
    let mut limit = u64::MAX;
    if let Some(info) = read_headers(&bytes).ok().and_then(|decoder| decoder.info()) {
        check_size((info.width.into(), info.height.into()))?;
        let [width, height] = [info.width, info.height].map(|n| u64::from(n).next_multiple_of(32));
        limit = width * height * u64::from(info.components) * MAX_BYTES_PER_SAMPLE;
    }
    source.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn decode(mut bytes: Vec<u8>, validation: Validation) -> Result<Decoded> {
    // Cameras omit the end marker, so only the scan shows whether every block is present.
    bytes.truncate(bytes.strip_suffix(&END_MARKER).unwrap_or(&bytes).len());
    bytes.try_reserve_exact(INVALID_CODES.len() + END_MARKER.len())?;
    bytes.extend(INVALID_CODES.iter().chain(&END_MARKER));
    let mut decoder = read_headers(&bytes)?;
    let (info, stored) = decoder.info().zip(decoder.input_colorspace()).context("no header")?;
    let (width, height) = (info.width.into(), info.height.into());
    let profile = decoder.icc_profile();
    let cmyk_profile = parse_profile(profile.as_deref(), DataColorSpace::Cmyk)
        .filter(|_| stored.num_components() == 4);
    let output_space = match stored {
        ColorSpace::Luma => ColorSpace::Luma,
        _ if cmyk_profile.is_some() => ColorSpace::CMYK,
        _ => ColorSpace::RGB,
    };
    // A multi-scan image is also buffered as 16-bit coefficients.
    let is_single_pass =
        decoder.buffers_all_coefficients() == Some(false) && cmyk_profile.is_none();
    let bytes_per_pixel = output_space.num_components() as u64 * if is_single_pass { 1 } else { 3 };
    let _reservation = reserve_pixels((width, height), bytes_per_pixel)?;
    let options = decoder.options().set_strict_mode(validation == Validation::Strict);
    decoder.set_options(options.jpeg_set_out_colorspace(output_space));
    let mut samples = decoder.decode().map_err(describe_error)?;
    if let Some(profile) = cmyk_profile {
        // JPEG stores CMYK inverted.
        samples.iter_mut().for_each(|sample| *sample = !*sample);
        samples = color_space::ColorSpace::Cmyk(profile).convert_to_srgb(&Samples {
            bytes: &samples,
            sample_bytes: 1,
            has_extra_channel: false,
            is_premultiplied: false,
        })?;
    }
    let pixels = match output_space {
        ColorSpace::Luma => GrayImage::from_raw(width, height, samples).map(Into::into),
        _ => RgbImage::from_raw(width, height, samples).map(Into::into),
    };
    Ok(Decoded {
        pixels: pixels.context("too few pixels")?,
        orientation: parse_orientation(decoder.exif().map(Vec::as_slice)),
        profile,
        has_more_frames: false,
    })
}

/// Parses the headers leniently: stray bytes between them lose no data.
fn read_headers(mut bytes: &[u8]) -> Result<JpegDecoder<ZCursor<&[u8]>>> {
    // Some USB cameras repeat the start marker.
    while let Some(rest) = bytes.strip_prefix(&START_MARKER)
        && rest.starts_with(&START_MARKER)
    {
        bytes = rest;
    }
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers().map_err(describe_error)?;
    Ok(decoder)
}

fn describe_error(error: DecodeErrors) -> anyhow::Error {
    match error {
        DecodeErrors::Unsupported(_) => anyhow!("{error}"),
        _ => anyhow!("the JPEG is cut short or damaged: {error}"),
    }
}
