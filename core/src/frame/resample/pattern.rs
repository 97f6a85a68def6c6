//! The sample positions of the box filter.
//!
//! As in the intake, a cell is the mean of two samples from each of a few lines, in an N-rooks
//! pattern. Here the positions keep their fractions, and several may fall in one source pixel, so
//! the mean also interpolates where a cell is barely larger than a pixel.

use crate::frame::raw::sampler::select_stratum;
use crate::geometry::{Rect, Size};

/// The lines that a cell samples.
pub(super) const MAX_LINES: u32 = 4;

/// One axis of the region, divided into cells. Positions are in source pixels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub(super) origin_q16: u32,
    pub(super) step_q16: u32,
}

impl Axis {
    fn new(start: u16, length: u16, cell_count: u16, shift: u8) -> Self {
        let to_samples_q16 = |pixels: u16| u32::from(pixels) << 16 >> shift;
        let step_q16 = to_samples_q16(length) / u32::from(cell_count.max(1));
        Self { origin_q16: to_samples_q16(start), step_q16 }
    }

    pub(super) fn cell_start_q16(self, cell: u32) -> u32 {
        self.origin_q16 + cell * self.step_q16
    }

    /// From a cell's start to the centre of stratum `index` of `count`.
    fn stratum_center_q16(self, index: u32, count: u32) -> u32 {
        self.step_q16 / (2 * count).max(1) * (2 * index + 1)
    }

    fn is_identity(self) -> bool {
        self.step_q16 == 1 << 16 && self.origin_q16.is_multiple_of(1 << 16)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pattern {
    pub(super) columns: Axis,
    pub(super) rows: Axis,
    pub(super) line_count: u32,
}

impl Pattern {
    /// Divides `region` into cells of `size`, in a source that is subsampled by 2 to the power of
    /// `shifts` along x and y.
    pub(super) fn new(region: Rect, size: Size, shifts: [u8; 2]) -> Self {
        let columns = Axis::new(region.x, region.width, size.width, shifts[0]);
        let rows = Axis::new(region.y, region.height, size.height, shifts[1]);
        let line_count = if columns.is_identity() && rows.is_identity() { 1 } else { MAX_LINES };
        Self { columns, rows, line_count }
    }

    /// From a cell's top to its line at `index`.
    pub(super) fn y_offset_q16(&self, index: u32) -> u32 {
        self.rows.stratum_center_q16(index, self.line_count)
    }

    /// From a cell's left edge to the two samples of its line at `index`.
    pub(super) fn x_offsets_q16(&self, index: u32) -> [u32; 2] {
        let (left, count) = (select_stratum(index, self.line_count), 2 * self.line_count);
        each!([left, count - 1 - left], |stratum| self.columns.stratum_center_q16(stratum, count))
    }
}
