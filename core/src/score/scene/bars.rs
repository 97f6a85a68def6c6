//! Letterbox and pillarbox detection.

use crate::invariant::DebugUnwrap;
use crate::{Grid, Rect, kernel};

/// The maximum code in any channel of a black border. Limited-range video's black is 16.
const MAX_BORDER_CODE: u8 = 32;
/// The maximum difference between a border's cells and its top-left one, in codes.
const BORDER_TOLERANCE: u8 = 5;

/// A cell's greatest channel.
pub(super) fn get_brightness(&[red, green, blue]: &[u8; 3]) -> u8 {
    red.max(green).max(blue)
}

/// Whether a cell is no part of a black border, given the top-left cell's brightness.
pub(super) fn is_content(brightness: u8, corner_brightness: u8) -> bool {
    brightness > MAX_BORDER_CODE || brightness.abs_diff(corner_brightness) > BORDER_TOLERANCE
}

/// The cells between any black bars.
pub(super) fn find_content(grid: &Grid<'_>) -> Rect {
    let ((width, height), whole) = (grid.size.dimensions(), Rect::whole(grid.size));
    let columns = Lines { cells: grid.cells, count: width, len: height, strides: [1, width] };
    let rows = Lines { count: height, len: width, strides: [width, 1], ..columns };
    match (columns.find_content_range(), rows.find_content_range()) {
        (Some(range), None) => {
            let (x, width) = columns.trim_partial_bars(range);
            Rect { x, width, ..whole }
        }
        (None, Some(range)) => {
            let (y, height) = rows.trim_partial_bars(range);
            Rect { y, height, ..whole }
        }
        // Black on all four sides may be a subject's background.
        _ => whole,
    }
}

/// A grid's columns, or its rows.
struct Lines<'a> {
    cells: &'a [[u8; 3]],
    count: usize,
    len: usize,
    /// From one line to the next, and along a line.
    strides: [usize; 2],
}

struct LineStats {
    brightness_sum: u32,
    /// The cells that are no part of a bar.
    content_count: u32,
}

impl Lines<'_> {
    fn brightness_at(&self, line: usize, offset: usize) -> u8 {
        let cell = self.cells.get(line * self.strides[0] + offset * self.strides[1]);
        cell.map(get_brightness).debug_unwrap()
    }

    #[inline(never)]
    fn measure(&self, line: usize) -> LineStats {
        let corner = self.brightness_at(0, 0);
        let [brightness_sum, content_count] = kernel::sum_by(0..self.len, |offset| {
            let brightness = self.brightness_at(line, offset);
            [brightness.into(), is_content(brightness, corner).into()]
        });
        LineStats { brightness_sum, content_count }
    }

    /// The first and the last line with content, if there are black lines outside both.
    fn find_content_range(&self) -> Option<[usize; 2]> {
        let has_content = |&line: &usize| self.measure(line).content_count > 0;
        let first = (0..self.count).find(has_content).filter(|&first| first > 0)?;
        let last = (first..self.count).rfind(has_content)?;
        (last + 1 < self.count).then_some([first, last])
    }

    /// The image's first line and its line count, without lines that a bar partly covers.
    fn trim_partial_bars(&self, [first, last]: [usize; 2]) -> (u16, u16) {
        if last < first + 4 {
            return (0, self.count as u16);
        }
        let [start, second, next_to_last, end] =
            [first, first + 1, last - 1, last].map(|line| self.measure(line));
        // An image's edge is straight, whereas a subject's outline on black starts at a point.
        if second.content_count.max(next_to_last.content_count) <= self.len as u32 / 2 {
            return (0, self.count as u16);
        }
        let is_partial = |edge: LineStats, inner: LineStats| {
            usize::from(8 * edge.brightness_sum < 7 * inner.brightness_sum)
        };
        let (first, last) =
            (first + is_partial(start, second), last - is_partial(end, next_to_last));
        (first as u16, (last + 1 - first) as u16)
    }
}
