//! Normalizes a region of 16-bit codes to its own range, in one pass.
//!
//! A pixel of the image may have only one byte, so each code is stored as an 8-bit level of a
//! provisional window. When a row exceeds the window, it grows by a quarter or more and the stored
//! levels are requantized.

use super::image::OutputImage;
use crate::frame::raw::agc::{CodeWindow, unpack_code};
use crate::geometry::Size;
use crate::math::min_max;

/// The minimum window, in codes, so that a flat region's noise is not amplified.
const MIN_SPAN: i32 = 255;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct CodeRange {
    /// The minimum and maximum code so far.
    bounds: Option<[u16; 2]>,
    /// The window of the stored levels.
    window: CodeWindow,
}

impl CodeRange {
    /// Stores the codes of `cells` as row `y` of `image`.
    pub(super) fn store_row(&mut self, image: &mut OutputImage<'_>, y: u16, cells: &[[u8; 3]]) {
        let codes = cells.iter().map(unpack_code);
        let (min, max) = min_max(codes.clone().chain(self.bounds.into_iter().flatten()));
        self.bounds = Some([min, max]);
        let CodeWindow { start_q4, span_q4 } = self.window;
        if y == 0 || 16 * i32::from(min) < start_q4 || 16 * i32::from(max) > start_q4 + span_q4 {
            self.set_window(image, Size::new(cells.len() as u16, y), 3);
        }
        let to_level = self.window.to_mapping();
        for (x, code) in codes.enumerate() {
            if let [level, ..] = image.get_bytes(image.locate(x, y.into())) {
                *level = to_level(16 * i32::from(code));
            }
        }
    }

    /// Converts the stored levels, of `size`, to grey pixels that span the codes' range.
    pub(super) fn finish(&mut self, image: &mut OutputImage<'_>, size: Size) {
        self.set_window(image, size, 2);
        update_levels(image, size, &|image, offset, level| image.write_pixel(offset, [level; 3]));
    }

    /// Makes the window `span_ratio_q1` times the codes' range, and requantizes the levels of `size`.
    fn set_window(&mut self, image: &mut OutputImage<'_>, size: Size, span_ratio_q1: i32) {
        let (old, bounds @ [min, max]) = (self.window, self.bounds.unwrap_or_default());
        let span = i32::from(max - min).max(MIN_SPAN) * span_ratio_q1 / 2;
        self.window = CodeWindow::centered(bounds, span);
        let to_level = self.window.to_mapping();
        update_levels(image, size, &|image, offset, level| {
            if let [stored, ..] = image.get_bytes(offset) {
                *stored = to_level(old.start_q4 + i32::from(level) * old.span_q4 / 255);
            }
        });
    }
}

/// Calls `update` with the byte offset and the stored level of each pixel of `size`.
fn update_levels(
    image: &mut OutputImage<'_>,
    size: Size,
    update: &dyn Fn(&mut OutputImage<'_>, usize, u8),
) {
    for y in 0..size.height.into() {
        for x in 0..size.width.into() {
            let offset = image.locate(x, y);
            if let &mut [level, ..] = image.get_bytes(offset) {
                update(image, offset, level);
            }
        }
    }
}
