//! Selects the bytes of a frame that the grid reads.
//!
//! A cell is the mean of two macropixels from each of up to eight rows, so a large frame costs
//! little more than a small one. Each row reads other columns, in an N-rooks pattern. A regular
//! lattice of as many samples would alias fine stripes into broad bands.

use super::accumulate::{Sums, Taps, accumulate, add_rgb565, add_while};
use super::plane::Plane;
use crate::frame::format::Macropixel;
use crate::frame::sensor::Sensor;
use crate::{Size, kernel};

/// The maximum number of rows that a cell reads. For Bayer they are four pairs.
const MAX_ROWS: u32 = 8;

/// The N-rooks pattern: which of `line_count` vertical strata of a cell's left half the line at
/// `line_index` samples. The line also samples the mirror image of that stratum.
pub(crate) fn select_stratum(line_index: u32, line_count: u32) -> u32 {
    // One hexadecimal digit a line, from the least significant.
    let strata: u32 = match line_count {
        8 => 0x3614_7250,
        4 => 0x2031,
        _ => 0x210,
    };
    strata >> (4 * line_index) & 15
}

/// One axis of a plane, divided into cells. A cell samples the `span` whole macropixels or lines at
/// its centre.
#[derive(Clone, Copy, Debug)]
struct Axis {
    origin_q16: u32,
    step_q16: u32,
    span: u32,
}

impl Axis {
    fn new(start: u16, length: u16, cell_count: u16) -> Self {
        let step_q16 = (u32::from(length) << 16) / u32::from(cell_count.max(1));
        let origin_q16 = (u32::from(start) << 16) + (step_q16 & 0xffff) / 2 + 0x7fff;
        Self { origin_q16, step_q16, span: (step_q16 >> 16).max(1) }
    }

    fn cell_start_q16(self, cell: u32) -> u32 {
        self.origin_q16 + cell * self.step_q16
    }

    /// The centre of stratum `index` when the span is divided into `count` strata.
    fn stratum_center(self, index: u32, count: u32) -> u32 {
        (2 * index + 1) * self.span / (2 * count).max(1)
    }
}

/// The sample positions in one plane. A row of cells takes `row_count` passes, one a sampled row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sampler {
    pub(super) plane: Plane,
    columns: Axis,
    lines: Axis,
    pub(super) row_count: u32,
}

/// The part of a row that one chunk holds.
#[derive(Clone, Copy)]
pub(super) struct RowFragment<'a> {
    /// May extend past the row's end.
    pub(super) bytes: &'a [u8],
    /// The offset of `bytes` in the row.
    pub(super) offset: usize,
}

impl Sampler {
    pub(super) fn new(sensor: &Sensor, grid: Size, plane_index: u8) -> Self {
        let window = sensor.scored();
        let plane @ Plane { x_shift, y_shift, .. } = Plane::new(sensor, plane_index);
        let lines = Axis::new(window.y >> y_shift, window.height >> y_shift, grid.height);
        let available_rows = lines.span << plane.line_shift;
        // Eight rows would exceed the instruction budget in three planes, or with packed sites.
        let is_expensive = plane_index > 0
            || matches!(plane.macropixel, Macropixel::Packed10 | Macropixel::Packed12);
        let max_rows =
            if is_expensive || available_rows < MAX_ROWS { MAX_ROWS / 2 } else { MAX_ROWS };
        Self {
            plane,
            columns: Axis::new(window.x >> x_shift, window.width >> x_shift, grid.width),
            lines,
            row_count: max_rows.min(available_rows),
        }
    }

    /// The index of the line that `pass` reads among those of its cell, and their count.
    fn locate_line(&self, pass: u32) -> (u32, u32) {
        (pass >> self.plane.line_shift, self.row_count >> self.plane.line_shift)
    }

    /// Whether `pass` reads the second row of a Bayer line.
    fn is_odd_row(&self, pass: u32) -> bool {
        pass & u32::from(self.plane.line_shift) != 0
    }

    /// The byte offset in the frame of the row that `cell_row` reads in `pass`.
    pub(super) fn row_offset(&self, cell_row: u32, pass: u32) -> u32 {
        let (index, count) = self.locate_line(pass);
        let line =
            (self.lines.cell_start_q16(cell_row) >> 16) + self.lines.stratum_center(index, count);
        self.plane.line_offset(line) + u32::from(self.is_odd_row(pass)) * self.plane.stride
    }

    /// The two macropixels that each cell reads in `pass`, relative to the cell's start.
    fn tap_offsets(&self, pass: u32) -> [usize; 2] {
        let (index, count) = self.locate_line(pass);
        let left = self.columns.stratum_center(select_stratum(index, count), 2 * count);
        [left as usize, (self.columns.span - 1 - left) as usize]
    }

    /// Adds `fragment` to `sums` from index `cell` on. Returns the first cell that lacks bytes.
    pub(super) fn accumulate_fragment(
        &self,
        fragment: RowFragment<'_>,
        pass: u32,
        sums: &mut [Sums],
        mut cell: usize,
    ) -> usize {
        let (macropixel, is_odd_row) = (self.plane.macropixel, self.is_odd_row(pass));
        let (group_bytes, group_shift) = macropixel.group_layout();
        let (group_bytes, end) = (group_bytes as usize, fragment.offset + fragment.bytes.len());
        let group_offset = |macropixel: usize| (macropixel >> group_shift) * group_bytes;
        let (offsets, step_q16) = (self.tap_offsets(pass), self.columns.step_q16);
        let mut first_incomplete = usize::MAX;
        while let Some(sums @ [_, ..]) = sums.get_mut(cell..) {
            let start_q16 = self.columns.cell_start_q16(cell as u32);
            let start = (start_q16 >> 16) as usize;
            let [left, right] = offsets.map(|offset| start + offset);
            if group_offset(left) >= end {
                break;
            }
            let is_complete = group_offset(right) + group_bytes <= end;
            let from_start = group_offset(start).wrapping_sub(fragment.offset)..;
            if is_complete && let Some(bytes) = fragment.bytes.get(from_start) {
                let start_q16 = start_q16 % (1 << 16 << group_shift);
                let taps = CellTaps { bytes, offsets, start_q16, step_q16 };
                cell += taps.accumulate(macropixel, is_odd_row, sums).max(1);
                continue;
            }
            // Sums are linear in the bytes, so a cell that is split between chunks needs no state:
            // each chunk adds the bytes that it has, with zeros for the others.
            let mut padded = [0; 16];
            kernel::zip_apply(&mut padded, 0..2 * group_bytes, |byte, index| {
                let offset = match index.checked_sub(group_bytes) {
                    None => group_offset(left) + index,
                    Some(index) => group_offset(right) + index,
                };
                *byte = *fragment.bytes.get(offset.wrapping_sub(fragment.offset)).unwrap_or(&0);
            });
            let group_length = 1 << group_shift;
            let offsets = [left % group_length, group_length + right % group_length];
            let taps = CellTaps { bytes: &padded, offsets, start_q16: 0, step_q16: 16 << 16 };
            taps.accumulate(macropixel, is_odd_row, sums);
            // The next cell may share packed bytes with this one, so the loop continues.
            if !is_complete {
                first_incomplete = first_incomplete.min(cell);
            }
            cell += 1;
        }
        first_incomplete.min(cell)
    }
}

/// Taps at whole-macropixel `offsets` from the start of each cell.
struct CellTaps<'a> {
    bytes: &'a [u8],
    offsets: [usize; 2],
    start_q16: u32,
    step_q16: u32,
}

impl CellTaps<'_> {
    /// [`accumulate`], after the bounds checks that all formats share.
    #[inline(never)]
    fn accumulate(&self, macropixel: Macropixel, is_odd_row: bool, sums: &mut [Sums]) -> usize {
        let added_count = match macropixel {
            Macropixel::Rgb565Be => self.add_rgb565_by_whole_steps::<true>(sums),
            Macropixel::Rgb565Le => self.add_rgb565_by_whole_steps::<false>(sums),
            Macropixel::ThreeBytes => {
                let rows = self.offsets.map(|offset| self.bytes.get(3 * offset..).unwrap_or(&[]));
                kernel::accumulate_rgb888(rows, self.start_q16, self.step_q16, sums)
            }
            _ => 0,
        };
        if added_count > 0 {
            return added_count;
        }
        let group_bytes = macropixel.group_layout().0 as usize;
        let [left, right] =
            each!([0, 1], |tap| self.bytes.get(self.offsets[tap] * group_bytes..).unwrap_or(&[]));
        let length = left.len().min(right.len());
        let from_taps = [&left[..length], &right[..length]];
        accumulate(&SlicedTaps { taps: self, from_taps }, macropixel, is_odd_row, sums)
    }

    /// A whole step, as from QVGA or VGA to the default grid, needs no position arithmetic and no
    /// bounds checks. Only RGB565 gets this loop, since each copy of it costs flash.
    fn add_rgb565_by_whole_steps<const IS_BIG_ENDIAN: bool>(&self, sums: &mut [Sums]) -> usize {
        let (pixels, step) = (self.bytes.as_chunks().0, (self.step_q16 >> 16) as usize);
        let [left, right] = self.offsets;
        if !self.step_q16.is_multiple_of(1 << 16) || left >= step || right >= step {
            return 0;
        }
        let cells = sums.iter_mut().zip(pixels.chunks_exact(step));
        let cell_count = cells.len();
        for (sums, pixels) in cells {
            kernel::prevent_unroll();
            add_rgb565(sums, &pixels[left], &pixels[right], IS_BIG_ENDIAN);
        }
        cell_count
    }

    fn add_by_start(
        &self,
        sums: &mut [Sums],
        add: impl Fn(&mut Sums, usize) -> Option<()>,
    ) -> usize {
        let mut start_q16 = self.start_q16;
        add_while(sums, |sums| {
            let start = (start_q16 >> 16) as usize;
            start_q16 = start_q16.wrapping_add(self.step_q16);
            add(sums, start)
        })
    }
}

struct SlicedTaps<'a> {
    taps: &'a CellTaps<'a>,
    /// The row from each tap's offset on, if a group is one macropixel. The lengths are equal, so
    /// one bounds check covers both taps.
    from_taps: [&'a [u8]; 2],
}

impl Taps for SlicedTaps<'_> {
    fn bytes(&self) -> &[u8] {
        self.taps.bytes
    }

    fn add_by_index(
        &self,
        sums: &mut [Sums],
        add: impl Fn(&mut Sums, [usize; 2]) -> Option<()>,
    ) -> usize {
        let [left, right] = self.taps.offsets;
        self.taps.add_by_start(sums, |sums, start| add(sums, [start + left, start + right]))
    }

    fn add_by_value<const N: usize>(
        &self,
        sums: &mut [Sums],
        add: impl Fn(&mut Sums, &[u8; N], &[u8; N]),
    ) -> usize {
        let [left, right] = each!([0, 1], |tap| self.from_taps[tap].as_chunks::<N>().0);
        self.taps.add_by_start(sums, |sums, start| {
            add(sums, left.get(start)?, right.get(start)?);
            Some(())
        })
    }
}
