//! Distances, means and normalization.

/// The Euclidean distance.
pub fn distance<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    squared_distance(a, b).sqrt()
}

pub(super) fn squared_distance<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    (0..N).map(|i| (a[i] - b[i]) * (a[i] - b[i])).sum()
}

/// The mean of some points; NaN if there is none.
pub fn mean<const N: usize>(points: impl IntoIterator<Item = [f64; N]>) -> [f64; N] {
    let (mut sums, mut count) = ([0.0; N], 0.0);
    for point in points {
        sums = std::array::from_fn(|i| sums[i] + point[i]);
        count += 1.0;
    }
    sums.map(|sum| sum / count)
}

/// The index of the first of the nearest `points`.
pub fn find_nearest<const N: usize>(points: &[[f64; N]], target: [f64; N]) -> usize {
    let distances = points.iter().map(|&point| squared_distance(point, target)).enumerate();
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
}

pub(super) fn find_min_max(values: &[f64]) -> (f64, f64) {
    values.iter().fold((f64::MAX, f64::MIN), |(min, max), &v| (min.min(v), max.max(v)))
}

/// Scales values to fill 0 to 1. Values that differ only by rounding all become 0.
pub fn normalize_min_max(values: &[f64]) -> Vec<f64> {
    let (min, max) = find_min_max(values);
    let has_range = max - min > 1e-9 * max.abs();
    values.iter().map(|value| if has_range { (value - min) / (max - min) } else { 0.0 }).collect()
}

/// The index of the greatest score.
pub(super) fn argmax(scores: &[f64]) -> usize {
    (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0)
}
