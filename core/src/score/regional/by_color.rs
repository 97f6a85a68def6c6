//! The regional histograms, read a colour at a time.
//!
//! A table of every colour in every region would take 50 KiB and be nearly all zeros. With the
//! cells sorted by colour, each colour's few regions are counted when they are needed.

use bytemuck::{Pod, Zeroable};

use crate::color::{Color, LabGrid};
use crate::invariant::DebugUnwrap;
use crate::memory::{alloc_slice, alloc_value, bytes_for};
use crate::score::region_stats::ByRegion;
use crate::{Error, Size, kernel};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Cell {
    pub(super) x: u8,
    pub(super) y: u8,
    /// The cell's region, and later the low byte of its score.
    pub(super) tag: u8,
}

/// One bin of a regional histogram: the cells that have one colour and lie in one region.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct HistogramBin {
    pub(super) region: u16,
    pub(super) count: u16,
    /// The sum of some value over those cells.
    pub(super) total: u32,
}

pub(super) struct CellsByColor<'a> {
    pub(super) size: Size,
    pub(super) colors: &'a [Color],
    pub(super) cells: &'a mut [Cell],
}

impl<'a> CellsByColor<'a> {
    pub(super) const VISIT_BYTES: usize =
        bytes_for::<ByRegion<HistogramBin>>(1) + bytes_for::<ByRegion<HistogramBin>>(1);

    pub(super) const fn sort_bytes(colors: usize) -> usize {
        bytes_for::<u16>(colors)
    }

    /// A counting sort into the grid's memory.
    pub(super) fn sort(
        grid: LabGrid<'a>,
        colors: &'a [Color],
        index: &[impl Copy + Into<usize>],
        labels: &[u8],
        mut scratch: &mut [u8],
    ) -> Result<Self, Error> {
        let next = alloc_slice::<u16>(&mut scratch, colors.len())?;
        let mut start = 0;
        kernel::zip_apply(next, colors, |next, color| {
            *next = start;
            start += color.count();
        });
        let cells: &mut [Cell] = bytemuck::must_cast_slice_mut(grid.cells);
        let width = grid.size.dimensions().0;
        for (y, (index, labels)) in index.chunks(width).zip(labels.chunks(width)).enumerate() {
            for (x, (&entry, &tag)) in index.iter().zip(labels).enumerate() {
                let Some(next) = next.get_mut(entry.into()) else { continue };
                if let Some(cell) = cells.get_mut(usize::from(*next)) {
                    *cell = Cell { x: x as u8, y: y as u8, tag };
                }
                *next += 1;
            }
        }
        Ok(Self { size: grid.size, colors, cells })
    }

    /// Visits each colour, its cells, and its non-empty bins, which sum `value`.
    pub(super) fn for_each(
        &mut self,
        mut scratch: &mut [u8],
        value: impl Fn(Cell) -> u32,
        mut visit: impl FnMut(Color, &mut [Cell], &[HistogramBin]),
    ) -> Result<(), Error> {
        let (counters, bins) = (alloc_value(&mut scratch)?, alloc_value(&mut scratch)?);
        bytemuck::write_zeroes(counters);
        let mut rest = &mut *self.cells;
        for &color in self.colors {
            let cells = rest.split_off_mut(..usize::from(color.count())).debug_unwrap();
            let bins = count_regions(cells, &value, counters, bins);
            visit(color, cells, bins);
        }
        Ok(())
    }
}

/// Leaves `counters` as zeros again.
#[inline(never)]
fn count_regions<'b>(
    cells: &[Cell],
    value: impl Fn(Cell) -> u32,
    counters: &mut ByRegion<HistogramBin>,
    bins: &'b mut ByRegion<HistogramBin>,
) -> &'b [HistogramBin] {
    let mut len = 0;
    for &cell in cells {
        kernel::prevent_unroll();
        let bin = &mut counters[usize::from(cell.tag % 128)];
        // Written in any case, and kept only if the region is new: that needs no branch.
        bins[len % 128].region = cell.tag.into();
        len += usize::from(bin.count == 0);
        bin.count += 1;
        bin.total += value(cell);
    }
    let bins = bins.get_mut(..len).debug_unwrap();
    for bin in &mut *bins {
        kernel::prevent_unroll();
        let counter = &mut counters[usize::from(bin.region % 128)];
        *bin = HistogramBin {
            region: bin.region,
            ..core::mem::replace(counter, HistogramBin::zeroed())
        };
    }
    bins
}
