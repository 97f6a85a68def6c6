use super::layout::{ImageFormat, ImageLayout};
use crate::geometry::{Rotation, Size};

/// The caller's pixels, addressed in the sensor's orientation and stored upright.
#[derive(Debug)]
pub(super) struct OutputImage<'a> {
    bytes: &'a mut [u8],
    pub(super) format: ImageFormat,
    /// In the sensor's orientation.
    pub(super) size: Size,
    /// The byte offset of the pixel at (0, 0).
    origin: usize,
    /// The change in byte offset for a step along x, and along y.
    pub(super) strides: [isize; 2],
}

/// The size in the sensor's orientation of an upright image.
pub(super) const fn unrotate_size(size: Size, rotation: Rotation) -> Size {
    match rotation {
        Rotation::None | Rotation::Half => size,
        Rotation::Quarter | Rotation::ThreeQuarters => Size::new(size.height, size.width),
    }
}

impl<'a> OutputImage<'a> {
    /// `bytes` has the length of `layout`, whose dimensions are not zero.
    pub(super) fn new(bytes: &'a mut [u8], layout: ImageLayout, rotation: Rotation) -> Self {
        let pixel = layout.format.pixel_bytes() as isize;
        let (row, len) = (pixel * layout.size.width as isize, bytes.len() as isize);
        let (origin, strides) = match rotation {
            Rotation::None => (0, [pixel, row]),
            Rotation::Quarter => (row - pixel, [row, -pixel]),
            Rotation::Half => (len - pixel, [-pixel, -row]),
            Rotation::ThreeQuarters => (len - row, [-row, pixel]),
        };
        let size = unrotate_size(layout.size, rotation);
        Self { bytes, format: layout.format, size, origin: origin as usize, strides }
    }

    /// The byte offset of a pixel.
    pub(super) fn locate(&self, x: usize, y: usize) -> usize {
        self.origin.wrapping_add_signed(x as isize * self.strides[0] + y as isize * self.strides[1])
    }

    /// The bytes from `offset` on, for a value that is not yet a pixel of the image's format.
    pub(super) fn get_bytes(&mut self, offset: usize) -> &mut [u8] {
        self.bytes.get_mut(offset..).unwrap_or_default()
    }

    /// Encodes `pixels` into the row `y`, from column `x` on.
    #[inline(never)]
    pub(super) fn write_row(&mut self, x: usize, y: usize, pixels: &[[u8; 3]]) {
        let mut offset = self.locate(x, y);
        for &rgb in pixels {
            self.write_pixel(offset, rgb);
            offset = offset.wrapping_add_signed(self.strides[0]);
        }
    }

    #[inline(always)]
    pub(super) fn write_pixel(&mut self, offset: usize, rgb: [u8; 3]) {
        use ImageFormat::*;
        let [red, green, blue] = each!([0, 1, 2], |i| u32::from(rgb[i]));
        let to_rgb565 = || {
            // Rounds `value * max / 255`.
            let scale = |value: u32, max: u32| (value * max * 257 + (1 << 15)) >> 16;
            (scale(red, 31) << 11 | scale(green, 63) << 5 | scale(blue, 31)) as u16
        };
        match (self.format, self.get_bytes(offset)) {
            (Rgb888 | Rgb888Signed, [r, g, b, ..]) => [*r, *g, *b] = rgb,
            (Rgb565Be, [high, low, ..]) | (Rgb565Le, [low, high, ..]) => {
                [*high, *low] = to_rgb565().to_be_bytes();
            }
            // The weights of BT.601, in Q8.
            (_, [luma, ..]) => *luma = ((77 * red + 150 * green + 29 * blue + 128) >> 8) as u8,
            _ => debug_assert!(false, "offset {offset} is outside the image"),
        }
    }

    /// The inverse of [`write_pixel`](Self::write_pixel).
    #[inline(always)]
    pub(super) fn read_pixel(&mut self, offset: usize) -> [u8; 3] {
        use ImageFormat::*;
        match (self.format, &*self.get_bytes(offset)) {
            (Rgb888 | Rgb888Signed, &[r, g, b, ..]) => [r, g, b],
            (Rgb565Be, &[high, low, ..]) | (Rgb565Le, &[low, high, ..]) => {
                let green = high << 5 | low >> 5 << 2;
                [high & 0xf8 | high >> 5, green | green >> 6, low << 3 | low >> 2 & 7]
            }
            (_, bytes) => [bytes.first().copied().unwrap_or(0); 3],
        }
    }

    /// Returns the pixels, after the conversion to `i8` if the format is signed.
    pub(super) fn into_bytes(self) -> &'a mut [u8] {
        if matches!(self.format, ImageFormat::Rgb888Signed | ImageFormat::Gray8Signed) {
            self.bytes.iter_mut().for_each(|byte| *byte ^= 0x80);
        }
        self.bytes
    }
}
