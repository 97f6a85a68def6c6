//! Bilinear upsampling in place.

use super::image::OutputImage;
use crate::geometry::Size;

/// Enlarges the pixels of `size` at the origin of `image` to fill it.
pub(super) fn upsample(image: &mut OutputImage<'_>, size: Size) {
    let ([x_stride, y_stride], target) = (image.strides, image.size);
    if size.width < target.width {
        for y in 0..size.height {
            upsample_line(image, image.locate(0, y.into()), x_stride, size.width, target.width);
        }
    }
    if size.height < target.height {
        for x in 0..target.width {
            upsample_line(image, image.locate(x.into(), 0), y_stride, size.height, target.height);
        }
    }
}

/// Enlarges `source_count` pixels, `stride` bytes apart from offset `start`, to `target_count`. It
/// goes from last to first, so each pixel is read before it is overwritten.
#[inline(never)]
fn upsample_line(
    image: &mut OutputImage<'_>,
    start: usize,
    stride: isize,
    source_count: u16,
    target_count: u16,
) {
    let locate = |index: i32| start.wrapping_add_signed(index as isize * stride);
    let step_q16 = (i32::from(source_count) << 16) / i32::from(target_count.max(1));
    let mut lower_index = i32::from(source_count) - 1;
    let mut lower = image.read_pixel(locate(lower_index));
    let mut upper = lower;
    // From the centre of the source pixel `lower` to that of the target pixel.
    let mut fraction_q16 = (1 << 15) - step_q16 / 2;
    for index in (0..i32::from(target_count)).rev() {
        if fraction_q16 < 0 {
            (upper, lower_index) = (lower, (lower_index - 1).max(0));
            lower = image.read_pixel(locate(lower_index));
            fraction_q16 += 1 << 16;
        }
        let lerp = |lower: u8, upper: u8| {
            let difference = i32::from(upper) - i32::from(lower);
            (i32::from(lower) + ((difference * fraction_q16 + (1 << 15)) >> 16)) as u8
        };
        image.write_pixel(locate(index), each!([0, 1, 2], |i| lerp(lower[i], upper[i])));
        fraction_q16 -= step_q16;
    }
}
