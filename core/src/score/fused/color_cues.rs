//! Auxiliary colour features: the second paper's contrast with the background. Every weights file
//! of format 1 reads them, and one of format 2 may. The built-in models do not.

use super::palette::{PALETTE_SIZE, affinity_q8};
use crate::Size;
use crate::color::Color;
use crate::invariant::DebugUnwrap;
use crate::kernel::{prevent_unroll, zip_apply};
use crate::math::div_round;

/// The border's thickness, in cells.
const BORDER_WIDTH: usize = 3;

/// For each palette entry: its mean ΔE from the border, and the ratio of its cells that lie on the
/// border, with 6 fractional bits.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct ColorCues(pub(super) [[i8; 2]; PALETTE_SIZE]);

impl ColorCues {
    /// `indices` has each cell's index in `palette`.
    pub(super) fn compute(&mut self, palette: &[Color], indices: &[u8], view: Size) {
        let (width, height) = view.dimensions();
        let (mut border_histogram, mut border_area) = ([0_u16; PALETTE_SIZE], 0);
        for (y, row) in indices.chunks_exact(width).enumerate() {
            for (x, &index) in row.iter().enumerate() {
                if x.min(y).min(width - 1 - x).min(height - 1 - y) < BORDER_WIDTH {
                    border_histogram[usize::from(index) % PALETTE_SIZE] += 1;
                    border_area += 1;
                }
            }
        }
        for (cue, color) in self.0.iter_mut().zip(palette) {
            let (mut contrast_q6, mut similar_on_border_q8, mut similar_q8) = (0, 0, 0);
            for (&other, &border_count) in palette.iter().zip(&border_histogram) {
                let squared_distance = color.squared_distance(other);
                contrast_q6 += (squared_distance << 12).isqrt() * u32::from(border_count);
                similar_on_border_q8 += affinity_q8(squared_distance) * u32::from(border_count);
                similar_q8 += affinity_q8(squared_distance) * u32::from(other.count());
            }
            let contrast = div_round(contrast_q6, 64 * border_area).min(127);
            *cue = [contrast as i8, div_round(64 * similar_on_border_q8, similar_q8) as i8];
        }
    }

    /// The stem's extra inputs: the mean over the `size`×`size` block that `indices` starts with,
    /// in rows of `width`.
    pub(super) fn average_block(&self, indices: &[u8], width: usize, size: usize) -> [i8; 2] {
        let mut sums = [0; 2];
        for cell in 0..size * size {
            prevent_unroll();
            let index = indices.get(cell / size.max(1) * width + cell % size.max(1)).copied();
            let [contrast, border] = self.0[usize::from(index.debug_unwrap()) % PALETTE_SIZE];
            sums = [sums[0] + contrast as u32, sums[1] + border as u32];
        }
        sums.map(|sum| div_round(sum, (size * size) as u32) as i8)
    }

    /// Writes each cell's border contrast to the last of the refiner's four input channels.
    pub(super) fn write_contrast(&self, indices: &[u8], inputs: &mut [i8]) {
        zip_apply(inputs.as_chunks_mut::<4>().0, indices, |cell, &index| {
            cell[3] = self.0[usize::from(index) % PALETTE_SIZE][0];
        });
    }
}
