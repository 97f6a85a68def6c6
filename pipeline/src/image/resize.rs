//! Resizes an image for output.

use anyhow::{Context, Result};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use image::{ColorType, DynamicImage, GenericImageView, ImageBuffer, Pixel};
use resize::{Pixel as Formats, PixelFormat, Type};
use salient_core::Size;

use super::limits::{check_size, reserve_memory};
use super::pixels::copy_window;

/// Rejects a size beyond the limits of an image.
pub fn check_output_size(size: Size) -> Result<()> {
    check_size((size.width.into(), size.height.into()))
}

/// Crops `image` about its center to the aspect ratio of `size`, and resamples it with a Lanczos
/// filter. Bit depth and alpha are kept, except that floating point becomes 16-bit.
pub fn to_fill(image: DynamicImage, size: Size) -> Result<DynamicImage> {
    check_output_size(size)?;
    let [width, height] = [size.width, size.height].map(u64::from);
    let (source_width, source_height) = image.dimensions();
    let get_crop_length = |length: u32, other: u32, numerator: u64, denominator: u64| {
        ((u64::from(other) * numerator + denominator / 2) / denominator).clamp(1, length.into())
    };
    let crop_width = get_crop_length(source_width, source_height, width, height);
    let crop_height = get_crop_length(source_height, source_width, height, width);
    // The cropped input, the horizontal pass's four floats a pixel, and the output.
    let _reservation = reserve_memory(
        12 * crop_width * crop_height + 16 * width * crop_height + 12 * width * height,
    )?;
    let [crop_width, crop_height] = [crop_width as u32, crop_height as u32];
    let (x, y) = ((source_width - crop_width) / 2, (source_height - crop_height) / 2);
    let first = y as usize * source_width as usize + x as usize;
    let image = copy_window(&image, (crop_width, crop_height), first, [1, source_width as isize]);

    // The `P` formats premultiply by alpha, so that transparent colours do not bleed into edges.
    let color = image.color();
    let resized: DynamicImage = match color {
        ColorType::L8 => resample(image.into_luma8(), size, Formats::Gray8)?.into(),
        ColorType::L16 => resample(image.into_luma16(), size, Formats::Gray16)?.into(),
        ColorType::Rgb8 => resample(image.into_rgb8(), size, Formats::RGB8)?.into(),
        ColorType::La8 | ColorType::Rgba8 => {
            resample(image.into_rgba8(), size, Formats::RGBA8P)?.into()
        }
        _ if color.has_alpha() => resample(image.into_rgba16(), size, Formats::RGBA16P)?.into(),
        _ => resample(image.into_rgb16(), size, Formats::RGB16)?.into(),
    };
    Ok(match color {
        ColorType::La8 => resized.into_luma_alpha8().into(),
        ColorType::La16 => resized.into_luma_alpha16().into(),
        _ => resized,
    })
}

fn resample<P: Pixel<Subpixel: Pod>>(
    source: ImageBuffer<P, Vec<P::Subpixel>>,
    size: Size,
    format: impl PixelFormat<InputPixel: Pod, OutputPixel: Pod>,
) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
    let mut output = ImageBuffer::new(size.width.into(), size.height.into());
    let [source_width, source_height, width, height] =
        [source.width(), source.height(), output.width(), output.height()].map(|n| n as usize);
    resize::new(source_width, source_height, width, height, format, Type::Lanczos3)
        .and_then(|mut resizer| resizer.resize(cast_slice(&source), cast_slice_mut(&mut output)))
        .context("cannot resize the image")?;
    Ok(output)
}

#[cfg(test)]
mod tests {
    use image::{Rgba, RgbaImage};

    use super::*;

    #[test]
    fn transparent_color_does_not_bleed_and_the_color_type_is_kept() {
        let [opaque, hidden] = [Rgba([200, 200, 200, 255]), Rgba([0; 4])];
        let image = DynamicImage::from(RgbaImage::from_fn(31, 20, |x, _| match x {
            ..15 => opaque,
            _ => hidden,
        }));
        let others = [image.to_rgba16().into(), image.to_luma_alpha8().into()];
        for image in [image].into_iter().chain(others) {
            let (color, resized) = (image.color(), to_fill(image, Size::new(9, 7)).unwrap());
            assert_eq!((resized.color(), resized.dimensions()), (color, (9, 7)));
            let resized = resized.into_rgba8();
            assert!(resized.pixels().any(|pixel| (32..224).contains(&pixel[3])));
            assert!(resized.pixels().all(|pixel| pixel[3] == 0 || pixel[0].abs_diff(200) <= 1));
        }
    }

    #[test]
    fn excess_is_cropped_equally_from_both_ends() {
        let bands = image::GrayImage::from_fn(30, 10, |x, _| image::Luma([x as u8 / 10 * 100]));
        assert_eq!(to_fill(bands.into(), Size::new(4, 4)).unwrap().as_bytes(), [100; 16]);
    }
}
