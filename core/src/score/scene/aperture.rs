//! The image circle of a lens that does not cover the sensor. Its black surround would make the
//! whole circle look like a subject.

use super::bars::{get_brightness, is_content};
use crate::geometry::MAX_GRID;
use crate::invariant::DebugUnwrap;
use crate::memory::{alloc_slice, bytes_for};
use crate::{Error, Grid, Rect, Size, kernel};

/// One cell along the ellipse's minor axis, in the units of a radius.
const CELL: u32 = 128;
/// The content must span this many tenths of the scene's width or height. A smaller disc on black
/// is a subject.
const MIN_EXTENT_TENTHS: usize = 9;
/// Three quarters of the outline must be this close to the outer radius.
const OUTLINE_TOLERANCE: u32 = 2 * CELL;
/// Cells this close to the outer radius may be partly black, and are replaced too.
const RIM_WIDTH: u32 = 5 * CELL / 4;
/// Replacements are sampled at least this far inside the outer radius, where no cell is replaced.
const SOURCE_INSET: u32 = 2 * CELL;
/// The network sees a box of this many 32nds of the outer radius, so less of its view is padding.
const VIEW_RADIUS_Q5: u32 = 29;

/// A row's first column with content, and one past its last. Both are 0 if it has none.
type RowSpan = [u8; 2];
pub(super) const SCRATCH_BYTES: usize = bytes_for::<RowSpan>(MAX_GRID as usize);

/// An axis-aligned ellipse that holds all of the scene's content.
pub(in crate::score) struct Aperture {
    /// In half cells.
    center: [i32; 2],
    /// From half cells to the units of a radius, along x and y.
    scale: [i32; 2],
    outer_radius: u32,
}

impl Aperture {
    /// Finds an ellipse that nearly fills the scene or is clipped by it, with black outside.
    pub(super) fn detect(grid: &Grid<'_>, mut scratch: &mut [u8]) -> Result<Option<Self>, Error> {
        let (width, height) = grid.size.dimensions();
        let brightness = |index: usize| grid.cells.get(index).map(get_brightness).debug_unwrap();
        let (black, area) = (brightness(0), width * height);
        let corners = [0, width - 1, area - width, area - 1];
        if corners.into_iter().any(|corner| is_content(brightness(corner), black)) {
            return Ok(None);
        }
        let spans = alloc_slice::<RowSpan>(&mut scratch, height)?;
        let (mut start, mut end) = ([width, height], [0; 2]);
        for (y, (span, row)) in spans.iter_mut().zip(grid.cells.chunks(width)).enumerate() {
            let has_content = |cell: &[u8; 3]| is_content(get_brightness(cell), black);
            let ends = row.iter().position(has_content).zip(row.iter().rposition(has_content));
            *span = ends.map_or([0; 2], |(first, last)| [first as u8, last as u8 + 1]);
            if let Some((first, last)) = ends {
                (start, end) =
                    ([start[0].min(first), start[1].min(y)], [end[0].max(last + 1), y + 1]);
            }
        }
        let extent = each!([0, 1], |axis| end[axis].saturating_sub(start[axis]));
        if 10 * extent[0] < MIN_EXTENT_TENTHS * width && 10 * extent[1] < MIN_EXTENT_TENTHS * height
        {
            return Ok(None);
        }
        let center = each!([0, 1], |axis| (start[axis] + end[axis]) as i32);
        let major_axis = extent[0].max(extent[1]).max(1);
        let inscribed =
            each!([1, 0], |axis| (CELL as usize / 2 * extent[axis] / major_axis) as i32);
        // A circle that the frame clips is not inscribed in its content's box.
        let scales = [inscribed, [CELL as i32 / 2; 2]];
        Ok(scales.into_iter().find_map(|scale| Self::fit(center, scale, spans, width)))
    }

    /// The smallest such ellipse around `spans`, if their ends follow it.
    fn fit(center: [i32; 2], scale: [i32; 2], spans: &[RowSpan], width: usize) -> Option<Self> {
        let mut aperture = Self { center, scale, outer_radius: 0 };
        let outline = spans.iter().enumerate().filter(|(_, span)| span[1] > 0);
        let outline =
            outline.flat_map(|(y, &[start, end])| [(start.into(), y), (usize::from(end) - 1, y)]);
        let radii = outline.clone().map(|(x, y)| aperture.radius_at(x, y));
        aperture.outer_radius = radii.fold(0, u32::max);
        let (mut count, mut inlier_count) = (0, 0);
        for (x, y) in outline.filter(|&(x, _)| x > 0 && x + 1 < width) {
            kernel::prevent_unroll();
            count += 1;
            let is_inlier = aperture.radius_at(x, y) + OUTLINE_TOLERANCE >= aperture.outer_radius;
            inlier_count += u32::from(is_inlier);
        }
        // A tiny scene has no room for the rim.
        let is_large = aperture.outer_radius >= 4 * SOURCE_INSET;
        (is_large && 4 * inlier_count >= 3 * count).then_some(aperture)
    }

    /// From the centre to that of a cell, in half cells.
    fn offset_at(&self, x: usize, y: usize) -> [i32; 2] {
        [2 * x as i32 + 1 - self.center[0], 2 * y as i32 + 1 - self.center[1]]
    }

    #[inline(never)]
    fn radius_at(&self, x: usize, y: usize) -> u32 {
        self.squared_radius_at(x, y).isqrt()
    }

    /// Under 2³⁰ on the largest grid.
    fn squared_radius_at(&self, x: usize, y: usize) -> u32 {
        let [dx, dy] = self.offset_at(x, y);
        ((dx * self.scale[0]).pow(2) + (dy * self.scale[1]).pow(2)) as u32
    }

    /// Visits the row-major index, the column and the row of each cell beyond `radius`.
    fn for_each_beyond(&self, radius: u32, size: Size, mut visit: impl FnMut(usize, usize, usize)) {
        let (width, height) = size.dimensions();
        for y in 0..height {
            for x in 0..width {
                kernel::prevent_unroll();
                if self.squared_radius_at(x, y) >= (radius + 1).pow(2) {
                    visit(y * width + x, x, y);
                }
            }
        }
    }

    /// Replaces the surround with the image's radial reflection, which has the same texture.
    pub(super) fn extend_image(&self, grid: &mut Grid<'_>) {
        let (width, edge) = (grid.size.dimensions().0, self.outer_radius - RIM_WIDTH);
        self.for_each_beyond(edge, grid.size, |index, x, y| {
            let (offset, radius) = (self.offset_at(x, y), self.radius_at(x, y));
            let source_radius = (self.outer_radius - SOURCE_INSET + edge).saturating_sub(radius);
            // Between the centre and the cell, so neither negative nor outside the grid.
            let [x, y] = each!([0, 1], |axis| {
                let scaled =
                    self.center[axis] * radius as i32 + offset[axis] * source_radius as i32;
                (scaled as u32 / (2 * radius).max(1)) as usize
            });
            let source = grid.cells.get(y * width + x).copied().debug_unwrap();
            grid.cells.get_mut(index).map(|cell| *cell = source).debug_unwrap();
        });
    }

    /// The cells of a scene of this `size` that the network sees.
    pub(in crate::score) fn view_bounds(&self, size: Size) -> Rect {
        let range = |axis: usize, len: u16| {
            let half_cells =
                (self.outer_radius * VIEW_RADIUS_Q5 / 32) / (self.scale[axis] as u32).max(1);
            let center = self.center[axis] as u32;
            let start = center.saturating_sub(half_cells) / 2;
            let end = (center + half_cells).div_ceil(2).min(len.into());
            (start as u16, (end - start) as u16)
        };
        let ((x, width), (y, height)) = (range(0, size.width), range(1, size.height));
        Rect { x, y, width, height }
    }

    /// Zeroes the surround in the `map` of a scene of this `size`.
    pub(in crate::score) fn mask(&self, map: &mut [u8], size: Size) {
        self.for_each_beyond(self.outer_radius, size, |index, _, _| {
            map.get_mut(index).map(|cell| *cell = 0).debug_unwrap();
        });
    }
}
