//! Converts CMYK, CIELAB and floating-point RGB to sRGB.

use anyhow::Result;
use moxcms::TransferCharacteristics::Srgb;
use moxcms::{
    ColorProfile, DataColorSpace, Lab, Layout, RenderingIntent, TransformOptions, Vector3d,
};

use super::cmyk_table::CmykTable;

/// The colour space of a file's samples.
pub(super) enum ColorSpace {
    /// With the profile of its press. 0 is no ink.
    Cmyk(ColorProfile),
    /// With its profile. Without one it is linear, with sRGB's primaries.
    FloatRgb(Option<ColorProfile>),
    /// As TIFF encodes it: L is unsigned, and a and b are signed.
    Lab,
}

/// Interleaved samples in native byte order.
pub(super) struct Samples<'a> {
    pub(super) bytes: &'a [u8],
    /// 1 or 2 for integers, and 4 for `f32`.
    pub(super) sample_bytes: usize,
    /// Whether an alpha or unspecified channel follows the colour channels.
    pub(super) has_extra_channel: bool,
    /// Whether the colour channels are multiplied by that channel.
    pub(super) is_premultiplied: bool,
}

/// From interleaved colour channels, with 1 as full scale, to sRGB on the same scale.
type Transform = Box<dyn Fn(&[f32], &mut [f32]) -> Result<()>>;

/// Parses an ICC profile, if it is valid and describes `space`.
pub(super) fn parse_profile(bytes: Option<&[u8]>, space: DataColorSpace) -> Option<ColorProfile> {
    ColorProfile::new_from_slice(bytes?).ok().filter(|profile| profile.color_space == space)
}

impl ColorSpace {
    /// Returns sRGB samples, each pixel followed by any extra channel. They are 8-bit if `samples`
    /// are, and otherwise 16-bit.
    pub(super) fn convert_to_srgb(&self, samples: &Samples<'_>) -> Result<Vec<u8>> {
        const CHUNK_PIXELS: usize = 4096;
        let Samples { bytes, sample_bytes, has_extra_channel, is_premultiplied } = *samples;
        let color_count = if matches!(self, Self::Cmyk(_)) { 4 } else { 3 };
        let extra_count = usize::from(has_extra_channel);
        let pixel_bytes = (color_count + extra_count) * sample_bytes;
        let mut output =
            Vec::with_capacity(bytes.len() / pixel_bytes * (3 + extra_count) * sample_bytes.min(2));
        let (transform, mut colors, mut rgb) = (self.build_transform()?, Vec::new(), Vec::new());
        for chunk in bytes.chunks(CHUNK_PIXELS * pixel_bytes) {
            let pixels = chunk.chunks_exact(pixel_bytes);
            let read_extra =
                |pixel: &[u8]| read_sample(&pixel[pixel_bytes - sample_bytes..], false);
            colors.clear();
            for pixel in pixels.clone() {
                let alpha =
                    if is_premultiplied { read_extra(pixel).max(f32::EPSILON) } else { 1.0 };
                for (channel, sample) in pixel.chunks(sample_bytes).enumerate().take(color_count) {
                    let is_signed = matches!(self, Self::Lab) && channel > 0;
                    let min = if is_signed { -1.0 } else { 0.0 };
                    colors.push((read_sample(sample, is_signed) / alpha).max(min).min(1.0));
                }
            }
            rgb.resize(3 * pixels.len(), 0.0);
            transform(&colors, &mut rgb)?;
            for (pixel, rgb) in pixels.zip(rgb.chunks(3)) {
                for value in rgb.iter().copied().chain(has_extra_channel.then(|| read_extra(pixel)))
                {
                    match sample_bytes {
                        1 => output.push((255.0 * value + 0.5) as u8),
                        _ => output.extend(quantize_u16(value).to_ne_bytes()),
                    }
                }
            }
        }
        Ok(output)
    }

    fn build_transform(&self) -> Result<Transform> {
        Ok(match self {
            Self::Cmyk(profile) => {
                // A release build does not optimize `moxcms`, so it converts only the table's nodes.
                let table = CmykTable::new(build_icc_transform(profile, Layout::Rgba)?)?;
                // Black point compensation, as viewers apply it: full ink becomes black.
                let black = Srgb.linearize(table.interpolate([1.0; 4])[1].min(0.5).into());
                let compensate = tabulate(|value| {
                    Srgb.gamma((Srgb.linearize(value) - black).max(0.0) / (1.0 - black))
                });
                Box::new(move |cmyk, rgb| {
                    for (rgb, &cmyk) in rgb.as_chunks_mut().0.iter_mut().zip(cmyk.as_chunks().0) {
                        *rgb = table.interpolate(cmyk).map(&compensate);
                    }
                    Ok(())
                })
            }
            Self::FloatRgb(Some(profile)) => build_icc_transform(profile, Layout::Rgb)?,
            Self::FloatRgb(None) => {
                let encode = tabulate(|linear| Srgb.gamma(linear));
                Box::new(move |linear, rgb| {
                    rgb.iter_mut().zip(linear).for_each(|(value, &linear)| *value = encode(linear));
                    Ok(())
                })
            }
            Self::Lab => {
                let from_xyz = ColorProfile::new_srgb().colorant_matrix().inverse();
                let convert_to_linear = move |lab: Lab| {
                    let xyz = lab.to_xyz();
                    from_xyz.mul_vector(Vector3d { v: [xyz.x, xyz.y, xyz.z].map(f64::from) }).v
                };
                // Dividing by white keeps neutral colours neutral.
                let white = convert_to_linear(Lab::new(100.0, 0.0, 0.0));
                let encode = tabulate(|linear| Srgb.gamma(linear));
                Box::new(move |lab, rgb| {
                    for (rgb, &[l, a, b]) in rgb.as_chunks_mut().0.iter_mut().zip(lab.as_chunks().0)
                    {
                        let linear = convert_to_linear(Lab::new(100.0 * l, 128.0 * a, 128.0 * b));
                        *rgb = [0, 1, 2].map(|i| encode((linear[i] / white[i]) as f32));
                    }
                    Ok(())
                })
            }
        })
    }
}

fn build_icc_transform(profile: &ColorProfile, layout: Layout) -> Result<Transform> {
    let options = TransformOptions {
        rendering_intent: RenderingIntent::RelativeColorimetric,
        ..Default::default()
    };
    let transform =
        profile.create_transform_f32(layout, &ColorProfile::new_srgb(), Layout::Rgb, options)?;
    Ok(Box::new(move |colors, rgb| Ok(transform.transform(colors, rgb)?)))
}

/// Replaces `curve` on 0 to 1 with a lookup table of 2¹⁶ entries.
fn tabulate(curve: impl Fn(f64) -> f64) -> impl Fn(f32) -> f32 + 'static {
    let table = Vec::from_iter((0..=u16::MAX).map(|code| curve(f64::from(code) / 65535.0) as f32));
    move |value| table[usize::from(quantize_u16(value))]
}

fn quantize_u16(value: f32) -> u16 {
    (65535.0 * value + 0.5) as u16
}

/// Reads a sample, with 1 as full scale.
fn read_sample(bytes: &[u8], is_signed: bool) -> f32 {
    match (bytes, is_signed) {
        (&[byte], false) => f32::from(byte) / 255.0,
        (&[byte], true) => f32::from(byte.cast_signed()) / 128.0,
        (&[a, b], false) => f32::from(u16::from_ne_bytes([a, b])) / 65535.0,
        (&[a, b], true) => f32::from(i16::from_ne_bytes([a, b])) / 32768.0,
        _ => bytemuck::pod_read_unaligned(bytes),
    }
}
