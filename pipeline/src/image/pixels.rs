//! Per-pixel access to a [`DynamicImage`].
//!
//! Its own methods are compiled in `image`, which a release build does not optimize. The methods of
//! its typed buffers are generic, and so are compiled here.

use bytemuck::cast_slice_mut;
use image::{DynamicImage, GenericImageView, Pixel, Rgba};

/// The pixel at `x` and `y` as 8-bit RGBA.
#[inline]
pub(super) fn read_rgba(image: &DynamicImage, x: u32, y: u32) -> [u8; 4] {
    let narrow = |Rgba(codes): Rgba<u16>| codes.map(|code| ((u32::from(code) + 128) / 257) as u8);
    match image {
        DynamicImage::ImageLuma8(buffer) => buffer[(x, y)].to_rgba().0,
        DynamicImage::ImageLumaA8(buffer) => buffer[(x, y)].to_rgba().0,
        DynamicImage::ImageRgb8(buffer) => buffer[(x, y)].to_rgba().0,
        DynamicImage::ImageRgba8(buffer) => buffer[(x, y)].0,
        DynamicImage::ImageLuma16(buffer) => narrow(buffer[(x, y)].to_rgba()),
        DynamicImage::ImageLumaA16(buffer) => narrow(buffer[(x, y)].to_rgba()),
        DynamicImage::ImageRgb16(buffer) => narrow(buffer[(x, y)].to_rgba()),
        DynamicImage::ImageRgba16(buffer) => narrow(buffer[(x, y)]),
        _ => image.get_pixel(x, y).0,
    }
}

/// Copies a window of `width` by `height` pixels, which may be rotated or flipped.
///
/// Its pixel at `x` and `y` is the one at index `first + x * x_step + y * y_step` in `image`.
pub(super) fn copy_window(
    image: &DynamicImage,
    (width, height): (u32, u32),
    first: usize,
    [x_step, y_step]: [isize; 2],
) -> DynamicImage {
    let mut window = DynamicImage::new(width, height, image.color());
    let pixel_bytes = usize::from(image.color().bytes_per_pixel());
    let copy_row = match pixel_bytes {
        1 => copy_row::<1>,
        2 => copy_row::<2>,
        3 => copy_row::<3>,
        4 => copy_row::<4>,
        6 => copy_row::<6>,
        8 => copy_row::<8>,
        12 => copy_row::<12>,
        _ => copy_row::<16>,
    };
    let rows = as_bytes_mut(&mut window).chunks_exact_mut(width as usize * pixel_bytes);
    for (y, row) in (0..).zip(rows) {
        copy_row(image.as_bytes(), first.wrapping_add_signed(y * y_step), x_step, row);
    }
    window
}

fn copy_row<const PIXEL_BYTES: usize>(source: &[u8], first: usize, step: isize, row: &mut [u8]) {
    if step == 1 {
        return row.copy_from_slice(&source[first * PIXEL_BYTES..][..row.len()]);
    }
    let source = source.as_chunks::<PIXEL_BYTES>().0;
    for (x, pixel) in (0..).zip(row.as_chunks_mut().0) {
        *pixel = source[first.wrapping_add_signed(x * step)];
    }
}

fn as_bytes_mut(image: &mut DynamicImage) -> &mut [u8] {
    match image {
        DynamicImage::ImageLuma8(buffer) => buffer,
        DynamicImage::ImageLumaA8(buffer) => buffer,
        DynamicImage::ImageRgb8(buffer) => buffer,
        DynamicImage::ImageRgba8(buffer) => buffer,
        DynamicImage::ImageLuma16(buffer) => cast_slice_mut(buffer),
        DynamicImage::ImageLumaA16(buffer) => cast_slice_mut(buffer),
        DynamicImage::ImageRgb16(buffer) => cast_slice_mut(buffer),
        DynamicImage::ImageRgba16(buffer) => cast_slice_mut(buffer),
        DynamicImage::ImageRgb32F(buffer) => cast_slice_mut(buffer),
        DynamicImage::ImageRgba32F(buffer) => cast_slice_mut(buffer),
        _ => unreachable!("`image` 0.25 has no other colour type"),
    }
}
