//! Estimates the translation from a position in the frame to the same point in the background
//! model. It reads the green channel only.

use super::background_model::{BackgroundModel, Rgb};

/// The maximum number of shifts that the search evaluates.
const MAX_SEARCH_STEPS: i32 = 24;
/// A sample's difference is truncated to this many codes, since a larger one is an outlier.
const MAX_DIFFERENCE: i32 = 24;
/// A mean mismatch under half a code is noise.
const NOISE_MISMATCH_Q8: i32 = 128;
/// A shift is accepted if it leaves at most this ratio of the mismatch.
const MAX_MISMATCH_RATIO_Q4: i32 = 14;
/// The minimum mean mismatch of an unrelated frame.
const UNRELATED_MISMATCH_Q8: i32 = 2304;
/// An unrelated frame has at least this ratio of the mismatch of a misaligned one.
const UNRELATED_RATIO_Q4: i32 = 14;
/// The number of zones along each axis.
const ZONE_COUNT: usize = 3;
/// A zone whose mean squared gradient is lower is too plain to show a shift.
const MIN_ZONE_ENERGY: i32 = 40;
/// Gradients are clamped to this, so that one bright edge does not decide for a zone.
const MAX_GRADIENT: i32 = 32;
/// This many zones without a shift show that the camera is still.
const MIN_STILL_ZONES: usize = 3;

#[derive(Default)]
pub(super) struct GlobalMotion {
    /// In x and y, in whole cells.
    pub shift: [i32; 2],
    /// What remains after `shift`, in cells.
    pub offset_q4: [i32; 2],
    /// The interquartile range of the zones' offsets, which a zoom or a roll widens.
    pub spread_q4: i32,
}

impl GlobalMotion {
    /// Subjects fill few zones, so the median of the zones' shifts is the scene's.
    pub fn estimate(model: &BackgroundModel<'_>, frame: &[Rgb]) -> Self {
        let unshifted_q8 = measure_mismatch_q8(model, frame, [0, 0]);
        // Within noise there is nothing to gain, and a plain scene would follow its one subject.
        if unshifted_q8 < NOISE_MISMATCH_Q8 {
            return Self::default();
        }
        let shift = search_shift(model, frame, unshifted_q8);
        let mut offsets_q4 = heapless::Vec::<[i32; 2], { ZONE_COUNT * ZONE_COUNT }>::new();
        for zone in 0..ZONE_COUNT * ZONE_COUNT {
            crate::kernel::prevent_unroll();
            if let Some(offset_q4) = estimate_zone_offset_q4(model, frame, shift, zone) {
                let _ = offsets_q4.push(offset_q4);
            }
        }
        // Water or a crowd may fill most zones. A few that are still show that the camera is.
        let still_count = offsets_q4.iter().filter(|[x, y]| x.abs().max(y.abs()) <= 1).count();
        if 2 * offsets_q4.len() < ZONE_COUNT * ZONE_COUNT || still_count >= MIN_STILL_ZONES {
            return Self { shift, ..Self::default() };
        }
        let [x, y] = [0, 1].map(|axis| [1, 2, 3].map(|n| find_quartile(&offsets_q4, axis, n)));
        Self { shift, offset_q4: [x[1], y[1]], spread_q4: (x[2] - x[0]).min(y[2] - y[0]) }
    }
}

/// The smallest value on `axis` that `quarter_count` quarters of `points` do not exceed.
#[inline(never)]
fn find_quartile(points: &[[i32; 2]], axis: usize, quarter_count: usize) -> i32 {
    let values =
        || points.iter().map(|point| point[axis % 2]).inspect(|_| crate::kernel::prevent_unroll());
    let is_high_enough = |&value: &i32| {
        4 * values().filter(|&other| other <= value).count() >= quarter_count * points.len()
    };
    values().filter(is_high_enough).min().unwrap_or(0)
}

/// Coordinate descent from no shift, in whole cells.
fn search_shift(model: &BackgroundModel<'_>, frame: &[Rgb], unshifted_q8: i32) -> [i32; 2] {
    let (mut best, mut min_q8) = ([0, 0], unshifted_q8);
    let (mut direction, mut failure_count) = ([1, 0], 0);
    for _ in 0..MAX_SEARCH_STEPS {
        let next = [best[0] + direction[0], best[1] + direction[1]];
        let mismatch_q8 = measure_mismatch_q8(model, frame, next);
        if mismatch_q8 < min_q8 {
            (best, min_q8, failure_count) = (next, mismatch_q8, 0);
        } else if failure_count < 3 {
            (direction, failure_count) = ([-direction[1], direction[0]], failure_count + 1);
        } else {
            break;
        }
    }
    if 16 * min_q8 < MAX_MISMATCH_RATIO_Q4 * unshifted_q8 { best } else { [0, 0] }
}

/// Whether `frame` matches the aligned model no better than a misaligned one.
pub(super) fn is_unrelated(model: &BackgroundModel<'_>, frame: &[Rgb]) -> bool {
    let aligned_q8 = measure_mismatch_q8(model, frame, [0, 0]);
    aligned_q8 > UNRELATED_MISMATCH_Q8
        && 16 * aligned_q8 > UNRELATED_RATIO_Q4 * measure_mismatch_q8(model, frame, [5, 5])
}

/// The mean truncated difference beyond twice the deviation.
#[inline(never)]
fn measure_mismatch_q8(model: &BackgroundModel<'_>, frame: &[Rgb], shift: [i32; 2]) -> i32 {
    let (mut sum, mut count) = (0, 0);
    model.sample(frame, shift, |cell, color| {
        let difference = i32::from(color[1].abs_diff(cell.color[1]));
        sum += (difference - i32::from(cell.deviation_q2 / 2)).clamp(0, MAX_DIFFERENCE);
        count += 1;
    });
    (sum << 8).checked_div(count).unwrap_or(MAX_DIFFERENCE << 8)
}

/// Lucas and Kanade's estimate, one axis at a time: s = Σ gradient × difference / Σ gradient².
#[inline(never)]
fn estimate_zone_offset_q4(
    model: &BackgroundModel<'_>,
    frame: &[Rgb],
    shift: [i32; 2],
    zone: usize,
) -> Option<[i32; 2]> {
    let ((width, height), offset) = (model.size.dimensions(), model.get_index_offset(shift));
    let [columns, rows] = [width, height].map(|length| length.saturating_sub(2) / ZONE_COUNT);
    let corner = (1 + zone / ZONE_COUNT * rows) * width + 1 + zone % ZONE_COUNT * columns;
    let get_green = |index: usize| Some(i32::from(model.cells.get(index)?.color[1]));
    let measure = |index: usize| {
        let center = index.wrapping_add(offset);
        let get_gradient = |step: usize| {
            Some(get_green(center.wrapping_add(step))? - get_green(center.wrapping_sub(step))?)
        };
        let difference = i32::from(frame.get(index)?[1]) - get_green(center)?;
        Some((difference, [get_gradient(1)?, get_gradient(width)?]))
    };
    let ([mut squares, mut products, [mut x, mut y]], mut count) = ([[0; 2]; 3], 0);
    while (y as usize) < rows {
        let index = corner + y as usize * width + x as usize;
        // Every third cell of every other row is enough.
        [x, y] = if x as usize + 3 < columns { [x + 3, y] } else { [0, y + 2] };
        let Some((difference, gradients)) = measure(index) else { continue };
        count += 1;
        // No shift of under a cell would explain a larger difference.
        if difference.abs() <= gradients[0].abs() + gradients[1].abs() + 4 {
            for (axis, gradient) in gradients.into_iter().enumerate() {
                let weight = gradient.clamp(-MAX_GRADIENT, MAX_GRADIENT - 1);
                squares[axis] += weight * gradient;
                products[axis] += weight * difference;
            }
        }
    }
    // Gradients span two cells, so 32 gives 16ths. Parallel lines show no shift along them, and
    // the regularization then gives none.
    let energy = squares[0] + squares[1];
    let solve_q4 = |axis: usize| 32 * products[axis] / (squares[axis] + energy / 32).max(1);
    let [x_q4, y_q4] = [solve_q4(0), solve_q4(1)].map(|offset_q4| offset_q4.clamp(-64, 64));
    (energy > MIN_ZONE_ENERGY * count).then_some([x_q4, y_q4])
}
