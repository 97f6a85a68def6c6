//! Connected-component labelling of a thresholded map, and each component's moments.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Object;
use crate::invariant::DebugUnwrap;
use crate::math::{div_round, ratio_q15};
use crate::segment::DisjointSet;
use crate::{Error, Map, Rect, Size, kernel};

/// The 4-connected components of the cells that reach a threshold.
///
/// A component's label is the index of one of its cells, so there is no limit on their number.
pub(crate) struct Components<'a> {
    /// From the first cell that reaches the threshold to the last.
    runs: Runs<'a>,
    sets: DisjointSet<'a>,
    /// The largest component's area, in cells.
    pub(crate) max_area: usize,
}

impl<'a> Components<'a> {
    /// The memory for a map of this size.
    pub(crate) const fn bytes(map: Size) -> usize {
        DisjointSet::bytes(map.area())
    }

    /// Labels the cells of `map` that are at least `threshold`, in one pass over their runs.
    pub(crate) fn new(
        map: &Map<'a>,
        threshold: u8,
        memory: &mut &'a mut [u8],
    ) -> Result<Self, Error> {
        let (cells, width) = (map.cells(), map.size().dimensions().0);
        let runs = |remaining| Runs { cells, width, threshold, remaining };
        let mut sets = DisjointSet::new(memory, cells.len())?;
        let (mut max_area, mut occupied) = (0, cells.len()..0);
        for run in runs(0..cells.len()) {
            let mut set = sets.union_run(run.start, run.len());
            for above in runs(run.start.saturating_sub(width)..run.end.saturating_sub(width)) {
                set = sets.union_with_cell(set, above.start);
            }
            max_area = max_area.max(set.area);
            occupied = occupied.start.min(run.start)..run.end;
        }
        Ok(Self { runs: runs(occupied), sets, max_area })
    }

    /// The label of the cell at row-major `index`, or `None` if it is below the threshold.
    pub(crate) fn get_label(&mut self, index: usize) -> Option<u16> {
        let is_foreground = *self.runs.cells.get(index)? >= self.runs.threshold;
        is_foreground.then(|| self.sets.find(index).root as u16)
    }

    /// Measures the largest components of at least `min_area` cells, as many as `blobs` holds.
    /// Returns the used part of `blobs`, sorted by descending mass.
    pub(crate) fn measure<'b>(&mut self, min_area: usize, blobs: &'b mut [Blob]) -> &'b mut [Blob] {
        let (cells, width, mut count) = (self.runs.cells, self.runs.width, 0);
        for run in self.runs.clone() {
            let set = self.sets.find(run.start);
            if set.area < min_area {
                continue;
            }
            let (label, area) = (set.root as u16, set.area as u16);
            let existing = blobs.iter().take(count).position(|blob| blob.label == label);
            let slot = existing.or_else(|| find_slot(blobs, count, area));
            if let Some((slot, blob)) = slot.and_then(|slot| Some((slot, blobs.get_mut(slot)?))) {
                if existing.is_none() {
                    *blob = Blob { label, area, start: [u8::MAX; 2], ..Blob::zeroed() };
                    count = count.max(slot + 1);
                }
                let position = [run.start % width.max(1), run.start / width.max(1)];
                blob.add_run(position, cells.get(run).debug_unwrap());
            }
        }
        let blobs = blobs.get_mut(..count).debug_unwrap();
        sort_by_descending_mass(blobs);
        blobs
    }
}

/// The slot for a new blob of `area`: an unused one, or else the smallest blob's if it is smaller.
fn find_slot(blobs: &[Blob], used_count: usize, area: u16) -> Option<usize> {
    if used_count < blobs.len() {
        return Some(used_count);
    }
    super::argmax(blobs, |blob| area.saturating_sub(blob.area).into())
}

/// A stable insertion sort. The library's sorts link a panic.
fn sort_by_descending_mass(blobs: &mut [Blob]) {
    for end in 1..blobs.len() {
        for index in (0..end).rev() {
            match blobs.get_mut(index..index + 2) {
                Some([left, right]) if left.mass < right.mass => core::mem::swap(left, right),
                _ => break,
            }
        }
    }
}

/// The horizontal runs of cells that reach `threshold`, among the `remaining` cell indices.
#[derive(Clone)]
struct Runs<'a> {
    cells: &'a [u8],
    width: usize,
    threshold: u8,
    remaining: Range<usize>,
}

impl Iterator for Runs<'_> {
    type Item = Range<usize>;

    #[inline(never)]
    fn next(&mut self) -> Option<Range<usize>> {
        let Range { start, end } = self.remaining;
        let start =
            start + kernel::find_first_at_least(self.threshold, self.cells.get(start..end)?)?;
        let row_end = (start + self.width - start.checked_rem(self.width)?).min(end);
        let run_end = kernel::find_run_end(self.threshold, self.cells, start..row_end);
        self.remaining.start = run_end;
        Some(start..run_end)
    }
}

/// A component's box and raw moments, in cells. On a grid of up to 160×160, none reaches 2³⁰.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Blob {
    /// What [`Components::get_label`] returns for its cells.
    pub(crate) label: u16,
    /// The number of cells.
    pub(crate) area: u16,
    /// The sum of its cells' values.
    pub(crate) mass: u32,
    /// The first column and row.
    start: [u8; 2],
    /// One past the last column and row.
    end: [u8; 2],
    /// Σx and Σy.
    first_moments: [u32; 2],
    /// Σ(x² − y²).
    second_moment_difference: i32,
    /// Σxy.
    cross_moment: u32,
}

impl Blob {
    /// Adds the run that starts at `[x, y]`. Runs come in row-major order.
    fn add_run(&mut self, [x, y]: [usize; 2], values: &[u8]) {
        self.start = [self.start[0].min(x as u8), self.start[1].min(y as u8)];
        self.end = [self.end[0].max((x + values.len()) as u8), y as u8 + 1];
        let (len, y) = (values.len() as u32, y as u32);
        let [mass, sum_x, sum_xx] =
            kernel::sum_by((x as u32..).zip(values), |(x, &value)| [value.into(), x, x * x]);
        self.mass += mass;
        self.first_moments = [self.first_moments[0] + sum_x, self.first_moments[1] + len * y];
        self.second_moment_difference += sum_xx as i32 - (len * y * y) as i32;
        self.cross_moment += sum_x * y;
    }

    /// The bounding box, in cells.
    pub(crate) fn bounds(&self) -> Rect {
        let ([x, y], [right, bottom]) = (self.start.map(u16::from), self.end.map(u16::from));
        Rect { x, y, width: right - x, height: bottom - y }
    }

    /// Converts to the sensor's pixels. The score is `map`'s strength × `mass` / `total_mass`.
    pub(crate) fn to_object(self, map: &Map<'_>, total_mass: u32) -> Object {
        let (size, window, bounds) = (map.size(), map.window(), self.bounds());
        let to_pixels = |[x_q8, y_q8]: [u32; 2]| {
            let scale = |value_q8: u32, pixels: u16, cells: u16| {
                div_round(value_q8 * u32::from(pixels), u32::from(cells) << 8) as u16
            };
            [
                window.x + scale(x_q8, window.width, size.width),
                window.y + scale(y_q8, window.height, size.height),
            ]
        };
        let corner = |x: u16, y: u16| to_pixels([u32::from(x) << 8, u32::from(y) << 8]);
        let [x, y] = corner(bounds.x, bounds.y);
        let [right, bottom] = corner(bounds.right(), bounds.bottom());
        let area = u32::from(self.area);
        let mean_q8 = |axis: usize| div_round(self.first_moments[axis] << 8, area) + 128;
        let (pixel_count, cell_count) = (window.area(), (size.area() as u32).max(1));
        let mass_ratio_q15 = ratio_q15(self.mass.into(), total_mass.into());
        let mut object = Object {
            bounds: Rect::default(),
            centroid: to_pixels([mean_q8(0), mean_q8(1)]),
            area: area * (pixel_count / cell_count)
                + div_round(area * (pixel_count % cell_count), cell_count),
            degrees: self.orientation_degrees(),
            score: (u32::from(map.strength()) * mass_ratio_q15).div_ceil(1 << 15) as u8,
        };
        object.set_bounds(Rect { x, y, width: right - x, height: bottom - y });
        object
    }

    /// The major axis's angle: ½ atan2(2 μxy, μxx − μyy).
    fn orientation_degrees(&self) -> i8 {
        let ([x, y], area) = (self.first_moments.map(i64::from), i64::from(self.area));
        let cosine = area * i64::from(self.second_moment_difference) - x * x + y * y;
        let sine = 2 * (area * i64::from(self.cross_moment) - x * y);
        let (abs_cosine, abs_sine) = (cosine.unsigned_abs(), sine.unsigned_abs());
        // A parabola is within a quarter of a degree of the arctangent in the first octant.
        let slope_q15 = ratio_q15(abs_cosine.min(abs_sine), abs_cosine.max(abs_sine)) as i32;
        let octant_q15 = 45 * slope_q15 + ((slope_q15 * ((1 << 15) - slope_q15)) >> 15) * 125 / 8;
        let quadrant_q15 = if abs_sine > abs_cosine { (90 << 15) - octant_q15 } else { octant_q15 };
        let angle_q15 = if cosine < 0 { (180 << 15) - quadrant_q15 } else { quadrant_q15 };
        let half = ((angle_q15 + (1 << 15)) >> 16) as i8;
        if sine < 0 { -half } else { half }
    }
}
