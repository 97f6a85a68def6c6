//! Suppresses regular stripes that fill the scene at any angle, such as blinds.
//!
//! No sampling removes them. A cell holds a fractional number of periods, so even the exact cell
//! means alias to faint bands, which contrast normalization amplifies up to six times.

use crate::invariant::DebugUnwrap;
use crate::math::min_max;
use crate::{Grid, kernel};

/// The dark-light transitions of three stripes. A pole or a horizon has fewer.
const MIN_TRANSITIONS: usize = 6;
/// The maximum shift along each axis, in cells. For stripes at any angle, some such shift runs
/// along them to within a seventh of a cell.
const MAX_SHIFT: usize = 6;
/// A shift is also at most the scene's length divided by this, so that it compares most cells.
const SHIFT_DIVISOR: usize = 8;

/// Flattens the grid if its first row or column crosses stripes, and some shift leaves it nearly
/// unchanged. Green stands for brightness.
pub(super) fn suppress(grid: &mut Grid<'_>) {
    let (width, height) = grid.size.dimensions();
    let contrast = measure_stripe_contrast(grid.cells, width, 1)
        .max(measure_stripe_contrast(grid.cells, height, width));
    if contrast.is_some_and(|contrast| is_shift_invariant(grid, contrast)) {
        grid.cells.as_flattened_mut().fill(128);
    }
}

/// The range of the `count` cells at `stride`, if they alternate between its lowest and its
/// highest third at least [`MIN_TRANSITIONS`] times.
#[inline(never)]
fn measure_stripe_contrast(cells: &[[u8; 3]], count: usize, stride: usize) -> Option<u8> {
    let greens = (0..count).map(|index| {
        kernel::prevent_unroll();
        cells.get(index * stride).map(|rgb| rgb[1]).debug_unwrap()
    });
    let (min, max) = min_max(greens.clone());
    let (third, mut was_high, mut transition_count) = ((max - min) / 3, None, 0);
    for green in greens.filter(|green| green - min <= third || max - green <= third) {
        let is_high = max - green <= third;
        transition_count += usize::from(was_high.replace(is_high) == Some(!is_high));
    }
    (transition_count >= MIN_TRANSITIONS).then_some(max - min)
}

/// Whether some shift changes every cell by less than a subject's edge would. A subject hides both
/// dark and light stripes, so its edge has at least half their `contrast`.
fn is_shift_invariant(grid: &Grid<'_>, contrast: u8) -> bool {
    let (width, height) = grid.size.dimensions();
    let max_shift = |len: usize| (len / SHIFT_DIVISOR).clamp(1, MAX_SHIFT);
    let (max_dx, max_dy) = (max_shift(width) as isize, max_shift(height));
    let row = |y: usize, first: isize| {
        let row = grid.cells.get(y * width..(y + 1) * width).debug_unwrap();
        row.get(first.max(0) as usize..).debug_unwrap()
    };
    // The row that rules out one shift usually rules out the next, so each search starts there.
    let mut start = 0;
    for dy in 0..(max_dy + 1).min(height) {
        // A multiple of a shorter shift would match a whole period away, and miss a pole.
        let is_primitive = |dx: isize| {
            let shares = |prime: usize| dx.unsigned_abs() % prime + dy % prime == 0;
            !(shares(2) || shares(3) || shares(5))
        };
        let min_dx = if dy == 0 { 1 } else { -max_dx };
        for dx in (min_dx..max_dx + 1).filter(|&dx| dx.unsigned_abs() < width && is_primitive(dx)) {
            // A shift of one cell may see only half of an edge.
            let tolerance = if dx.unsigned_abs().max(dy) > 1 { contrast / 3 } else { contrast / 4 };
            let differs = |&y: &usize| {
                row(y, -dx).iter().zip(row(y + dy, dx)).any(|(a, b)| {
                    kernel::prevent_unroll();
                    a[1].abs_diff(b[1]) > tolerance
                })
            };
            let row_count = height - dy;
            let mut rows = (0..row_count).map(|y| (start + y) % row_count.max(1));
            let Some(y) = rows.find(differs) else { return true };
            start = y;
        }
    }
    false
}
