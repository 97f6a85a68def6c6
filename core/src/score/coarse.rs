//! The cells that are segmented. [`Preset::Chip`] takes half the grid's size, which is a quarter of
//! the work, and then moves the borders to the nearest cell. [`Preset::Paper`] takes every cell.

use super::region_stats::{ByRegion, RegionStats};
use crate::color::{Lab, LabGrid};
use crate::invariant::DebugUnwrap;
use crate::kernel::{self, Quad};
use crate::memory::{alloc_slice, alloc_value, bytes_for, copy_prefix};
use crate::{Error, Preset, Size};

pub(super) const REFINE_BYTES: usize = bytes_for::<ByRegion<Quad>>(1);

pub(super) const fn size(fine: Size, preset: Preset) -> Size {
    match preset {
        Preset::Chip => Size::new(fine.width.div_ceil(2), fine.height.div_ceil(2)),
        Preset::Paper => fine,
    }
}

/// A copy of `fine`, or the means of its 2×2 cells. An odd last row or column counts twice.
pub(super) fn grid<'a>(
    fine: &LabGrid<'_>,
    preset: Preset,
    memory: &mut &'a mut [u8],
) -> Result<LabGrid<'a>, Error> {
    let (size, width) = (size(fine.size, preset), fine.size.dimensions().0);
    let cells = alloc_slice(memory, size.area())?;
    if preset == Preset::Paper {
        copy_prefix(fine.cells, cells);
        return Ok(LabGrid { cells, size });
    }
    for (means, rows) in cells.chunks_mut(size.dimensions().0).zip(fine.cells.chunks(2 * width)) {
        let mut rows = rows.chunks(width);
        let upper = rows.next().debug_unwrap();
        average_2x2(upper, rows.next().unwrap_or(upper), means);
    }
    Ok(LabGrid { cells, size })
}

fn average_2x2(upper: &[Lab], lower: &[Lab], means: &mut [Lab]) {
    let mean = |[a, b]: [Lab; 2], [c, d]: [Lab; 2]| {
        Lab(each!([0, 1, 2], |i| {
            let sum = |a: Lab, b: Lab| u16::from(a.0[i]) + u16::from(b.0[i]);
            ((sum(a, b) + sum(c, d) + 2) / 4) as u8
        }))
    };
    let ((upper, odd_upper), (lower, odd_lower)) = (upper.as_chunks(), lower.as_chunks());
    kernel::zip_apply(means, upper.iter().zip(lower), |out, (&upper, &lower)| {
        *out = mean(upper, lower);
    });
    if let ([.., out], &[upper], &[lower]) = (means, odd_upper, odd_lower) {
        *out = mean([upper; 2], [lower; 2]);
    }
}

/// Fills `labels` with a region for each of `fine`'s cells: the nearest in colour among the
/// `coarse_labels` of its own coarse cell and of the two that it touches.
pub(super) fn refine(
    coarse_labels: &[u8],
    region_stats: &[RegionStats],
    fine: &LabGrid<'_>,
    mut scratch: &mut [u8],
    labels: &mut [u8],
) -> Result<(), Error> {
    if coarse_labels.len() == labels.len() {
        copy_prefix(coarse_labels, labels);
        return Ok(());
    }
    let colors: &mut ByRegion<Quad> = alloc_value(&mut scratch)?;
    kernel::zip_apply(colors, region_stats, |color, stats| {
        *color = Lab(stats.color()).with_count(0);
    });
    let (width, columns) = (fine.size.dimensions().0, size(fine.size, Preset::Chip).dimensions().0);
    let row = |y: usize| coarse_labels.get(y * columns..)?.get(..columns);
    for (y, (labels, cells)) in labels.chunks_mut(width).zip(fine.cells.chunks(width)).enumerate() {
        let current = row(y / 2).debug_unwrap();
        let adjacent = row(if y % 2 == 0 { y.saturating_sub(1) } else { y + 1 } / 2);
        refine_row([current, adjacent.unwrap_or(current)], colors, cells, labels);
    }
    // Each region keeps its first cell, so that none vanishes.
    for (region, stats) in (0..).zip(region_stats) {
        kernel::prevent_unroll();
        let [x, y] = stats.first_cell.map(usize::from);
        if let Some(label) = labels.get_mut(2 * (y * width + x)) {
            *label = region;
        }
    }
    Ok(())
}

/// `current` is the coarse row that `cells` lie in, and `adjacent` the one above or below them.
fn refine_row(
    [current, adjacent]: [&[u8]; 2],
    colors: &ByRegion<Quad>,
    cells: &[Lab],
    labels: &mut [u8],
) {
    // First as if no border moved, which holds for most cells.
    let (pairs, odd) = labels.as_chunks_mut();
    for (pair, &region) in pairs.iter_mut().zip(current) {
        *pair = [region; 2];
    }
    let (Some(&(mut left)), Some(&last)) = (current.first(), current.last()) else { return };
    if let [label] = odd {
        *label = last;
    }
    for (column, (&middle, &vertical)) in current.iter().zip(adjacent).enumerate() {
        let right = current.get(column + 1).copied().unwrap_or(middle);
        if (left ^ middle) | (right ^ middle) | (vertical ^ middle) != 0 {
            each!([(2 * column, left), (2 * column + 1, right)], |side| {
                let (x, horizontal) = side;
                if (horizontal ^ middle) | (vertical ^ middle) != 0
                    && let (Some(label), Some(cell)) = (labels.get_mut(x), cells.get(x))
                {
                    *label = find_nearest_region([middle, horizontal, vertical], colors, cell);
                }
            });
        }
        left = middle;
    }
}

/// The first of the nearest. The rank and the region are packed below the distance, so that one
/// minimum finds all three.
fn find_nearest_region(regions: [u8; 3], colors: &ByRegion<Quad>, cell: &Lab) -> u8 {
    let key = |rank: usize| {
        let squared_distance = kernel::squared_color_distance(
            colors[usize::from(regions[rank] % 128)],
            cell.with_count(0),
        );
        squared_distance << 10 | (rank as u32) << 8 | u32::from(regions[rank])
    };
    key(0).min(key(1)).min(key(2)) as u8
}
