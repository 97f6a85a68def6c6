//! The region statistics that both papers use.

use bytemuck::{Pod, Zeroable};

use crate::color::{Lab, LabGrid};
use crate::invariant::DebugUnwrap;
use crate::math::div_round;
use crate::memory::alloc_zeroed;
use crate::{Error, Size, kernel};

/// A value for each region. The length is a power of two, so that an index needs no check.
pub(super) type ByRegion<T> = [T; 128];

/// A region's area and sums.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RegionStats {
    pub(super) area: u16,
    /// The column and row of its first cell.
    pub(super) first_cell: [u8; 2],
    color: [u32; 3],
    /// Of twice the column and twice the row, which keeps a run's centre an integer.
    pub(super) doubled_position_sums: [u32; 2],
}

/// Neighbours in a row that lie in one region.
pub(super) struct Run {
    pub(super) region: usize,
    pub(super) columns: core::ops::Range<usize>,
    pub(super) y: usize,
}

pub(super) fn for_each_run(labels: &[u8], width: usize, mut visit: impl FnMut(Run)) {
    for (y, row) in labels.chunks_exact(width.max(1)).enumerate() {
        let mut x = 0;
        while let Some([label, rest @ ..]) = row.get(x..) {
            let end = x + 1 + rest.iter().take_while(|&other| other == label).count();
            visit(Run { region: usize::from(*label), columns: x..end, y });
            x = end;
        }
    }
}

/// The statistics of each of the `count` regions in `labels`, whose cells have `colors`.
pub(super) fn compute_region_stats<'a>(
    colors: &[[u8; 3]],
    size: Size,
    labels: &[u8],
    count: usize,
    memory: &mut &'a mut [u8],
) -> Result<&'a [RegionStats], Error> {
    let region_stats = alloc_zeroed::<RegionStats>(memory, count)?;
    let width = size.dimensions().0;
    for_each_run(labels, width, |Run { region, columns, y }| {
        let Some(stats) = region_stats.get_mut(region) else { return };
        let cells = colors.get(y * width + columns.start..y * width + columns.end).debug_unwrap();
        let sums = kernel::sum_by(cells, |cell| each!([0, 1, 2], |i| cell[i].into()));
        stats.color = each!([0, 1, 2], |i| stats.color[i] + sums[i]);
        let len = columns.len() as u32;
        if stats.area == 0 {
            stats.first_cell = [columns.start as u8, y as u8];
        }
        stats.area += len as u16;
        stats.doubled_position_sums[0] += len * (columns.start + columns.end - 1) as u32;
        stats.doubled_position_sums[1] += len * 2 * y as u32;
    });
    Ok(region_stats)
}

impl RegionStats {
    pub(super) fn color(&self) -> [u8; 3] {
        self.color.map(|sum| div_round(sum, self.area.into()) as u8)
    }

    #[inline(never)]
    pub(super) fn color_q6(&self) -> [u16; 3] {
        self.color.map(|sum| div_round(sum << 6, self.area.into()) as u16)
    }
}

/// The mean step in lightness from a cell to the one on its right, plus that to the one below.
pub(super) fn measure_texture_q4(grid: &LabGrid<'_>) -> u32 {
    let (width, mut steps) = (grid.size.dimensions().0, 0);
    let mut above = grid.cells.get(..width).debug_unwrap();
    for row in grid.cells.chunks(width) {
        let mut left = row.first().copied().debug_unwrap();
        steps += kernel::sum_by(row.iter().zip(above), |(&cell, above)| {
            let step = |other: &Lab| u32::from(cell.0[0].abs_diff(other.0[0]));
            [step(&core::mem::replace(&mut left, cell)) + step(above)]
        })[0];
        above = row;
    }
    div_round(steps << 4, grid.cells.len() as u32)
}

/// The ΔE from region `best` to the frame's mean colour, where 8 gives 128. The best region may
/// happen to have that colour, so three eighths of the regions' spread about it count instead if
/// that is more.
///
/// In gravel or stripes, neighbouring cells differ by more than whole regions do, and some region
/// stands out by chance. So twice the excess of the texture over the regions' spread is taken off.
pub(super) fn compute_strength(region_stats: &[RegionStats], best: usize, texture_q4: u32) -> u8 {
    let mut frame = RegionStats::zeroed();
    for stats in region_stats {
        frame.area += stats.area;
        frame.color.iter_mut().zip(stats.color).for_each(|(sum, own)| *sum += own);
    }
    let mean_q6 = frame.color_q6();
    let distance2_q8 = |region: &RegionStats| {
        let channels = region.color_q6().into_iter().zip(mean_q6);
        channels.map(|(own, mean)| u32::from(own.abs_diff(mean)).pow(2)).sum::<u32>() >> 4
    };
    let by_area = |region: &RegionStats| {
        let ratio_q15 = div_round(u32::from(region.area) << 15, frame.area.into());
        ((u64::from(distance2_q8(region)) * u64::from(ratio_q15)) >> 15) as u32
    };
    let spread_q4 = region_stats.iter().map(by_area).sum::<u32>().isqrt();
    let distance_q4 =
        region_stats.get(best).map(distance2_q8).debug_unwrap().isqrt().max(3 * spread_q4 / 8);
    distance_q4.saturating_sub(2 * texture_q4.saturating_sub(spread_q4)).min(255) as u8
}
