//! Scores maps against masks, by the definitions of PySODMetrics.
//!
//! Every measure depends only on how many pixels of each value lie inside and outside the mask,
//! in each of four quadrants. So the pixels are counted once, and the rest is done on 256 values.

use std::array::from_fn;

use image::GrayImage;
use salient_core::Size;

use crate::reference::Plane;

const BETA_SQUARED: f64 = 0.3;
const EPSILON: f64 = f64::EPSILON;

/// A map at its mask's size: bilinear with no smoothing, as OpenCV's `resize` does it for the
/// field's scorers.
pub fn resize_map(map: GrayImage, (width, height): (u32, u32)) -> GrayImage {
    if map.dimensions() == (width, height) {
        return map;
    }
    let size = |width: u32, height: u32| Size::new(width as u16, height as u16);
    let plane =
        Plane::new(size(map.width(), map.height()), map.iter().map(|&value| [value.into()]));
    let values = plane.resized(size(width, height)).map(|[value]| value.round() as u8);
    GrayImage::from_raw(width, height, values.cells).expect("a value for each pixel")
}

/// The measures at one threshold.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// The ratio of predicted pixels that are foreground.
    pub precision: f64,
    /// The ratio of foreground pixels that are predicted.
    pub recall: f64,
    /// Their harmonic mean, with β² = 0.3.
    pub f: f64,
    /// The enhanced alignment of Fan et al., 2018.
    pub e: f64,
}

/// The mean scores of some maps.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    /// How many maps.
    pub images: usize,
    /// At each threshold from 0 to 255.
    pub curve: Vec<Point>,
    /// At twice the map's mean.
    pub adaptive: Point,
    /// The mean absolute error.
    pub mae: f64,
    /// The structure measure of Fan et al., 2017.
    pub s_measure: f64,
}

impl Default for Scores {
    fn default() -> Self {
        let point = Point::default();
        Self { images: 0, curve: vec![point; 256], adaptive: point, mae: 0.0, s_measure: 0.0 }
    }
}

impl Scores {
    /// Scores one map. The subject is where `mask` is above 128.
    ///
    /// # Panics
    /// If the sizes differ.
    pub fn of(map: &GrayImage, mask: &GrayImage) -> Self {
        assert_eq!(map.dimensions(), mask.dimensions());
        let quadrants = count_quadrants(map, mask);
        let histograms: Counts =
            from_fn(|class| from_fn(|v| quadrants.iter().map(|q| q[class][v]).sum()));
        let values = normalize_values(&histograms);
        let [outside, inside] = histograms.each_ref().map(|counts| Moments::of(counts, &values));
        let area = outside.count + inside.count;

        let point = |predicted: [f64; 2]| Point::new(predicted, [outside.count, inside.count]);
        let mut curve = vec![Point::default(); 256];
        let (mut predicted, mut rest) = ([0.0; 2], (0..256).rev().peekable());
        for (threshold, slot) in curve.iter_mut().enumerate().rev() {
            while let Some(v) = rest.next_if(|&v| (values[v] * 255.0) as usize >= threshold) {
                predicted = [0, 1].map(|class| predicted[class] + f64::from(histograms[class][v]));
            }
            *slot = point(predicted);
        }
        let threshold = (2.0 * (outside.sum + inside.sum) / area).min(1.0);
        let above = histograms.map(|counts| {
            (0..256).filter(|&v| values[v] >= threshold).map(|v| f64::from(counts[v])).sum()
        });
        Self {
            images: 1,
            curve,
            adaptive: point(above),
            mae: (outside.sum + inside.count - inside.sum) / area,
            s_measure: compute_s_measure(outside, inside, &quadrants, &values),
        }
    }

    /// Merges `other` into the running means.
    pub fn merge(&mut self, other: &Self) {
        self.images += other.images;
        let weight = other.images as f64 / self.images.max(1) as f64;
        let update_mean = |mean: &mut f64, value: f64| *mean += (value - *mean) * weight;
        let other_point = other.curve.iter().chain([&other.adaptive]);
        for (mean_point, other_point) in
            self.curve.iter_mut().chain([&mut self.adaptive]).zip(other_point)
        {
            update_mean(&mut mean_point.precision, other_point.precision);
            update_mean(&mut mean_point.recall, other_point.recall);
            update_mean(&mut mean_point.f, other_point.f);
            update_mean(&mut mean_point.e, other_point.e);
        }
        update_mean(&mut self.mae, other.mae);
        update_mean(&mut self.s_measure, other.s_measure);
    }

    /// The maximum mean F of any threshold.
    pub fn max_f(&self) -> f64 {
        self.curve.iter().map(|point| point.f).fold(0.0, f64::max)
    }

    /// The maximum mean E of any threshold.
    pub fn max_e(&self) -> f64 {
        self.curve.iter().map(|point| point.e).fold(0.0, f64::max)
    }
}

impl Point {
    /// Both arguments count pixels outside the mask, then inside it.
    fn new(predicted: [f64; 2], totals: [f64; 2]) -> Self {
        let (true_positives, predicted_count, area) =
            (predicted[1], predicted[0] + predicted[1], totals[0] + totals[1]);
        let (precision, recall) =
            (true_positives / predicted_count.max(1.0), true_positives / totals[1].max(1.0));
        let f = (1.0 + BETA_SQUARED) * precision * recall
            / (BETA_SQUARED * precision + recall).max(EPSILON);
        let alignment = |prediction: f64, truth: f64| {
            let (prediction, truth) =
                (prediction - predicted_count / area, truth - totals[1] / area);
            (2.0 * prediction * truth / (prediction * prediction + truth * truth + EPSILON) + 1.0)
                .powi(2)
                / 4.0
        };
        let aligned = match totals {
            [_, 0.0] => area - predicted_count,
            [0.0, _] => predicted_count,
            _ => (0..2)
                .map(|class| {
                    let truth = class as f64;
                    predicted[class] * alignment(1.0, truth)
                        + (totals[class] - predicted[class]) * alignment(0.0, truth)
                })
                .sum(),
        };
        Self { precision, recall, f, e: aligned / (area - 1.0).max(1.0) }
    }
}

/// The pixels of each value, outside the mask and inside it.
type Counts = [[u32; 256]; 2];

/// Returns a histogram for each quadrant, split just past the mask's centroid.
fn count_quadrants(map: &GrayImage, mask: &GrayImage) -> [Counts; 4] {
    let width = mask.width() as usize;
    let (mut in_column, mut area, mut y_sum) = (vec![0_u16; width], 0_u64, 0_u64);
    for (y, row) in (0..).zip(mask.chunks_exact(width)) {
        in_column.iter_mut().zip(row).for_each(|(count, &value)| *count += u16::from(value > 128));
        let count = u64::from(row.iter().map(|&value| u16::from(value > 128)).sum::<u16>());
        (area, y_sum) = (area + count, y_sum + y * count);
    }
    let x_sum: u64 = (0..).zip(in_column).map(|(x, count)| x * u64::from(count)).sum();
    let [split_x, split_y] =
        [x_sum, y_sum].map(|sum| (sum as f64 / area.max(1) as f64).round_ties_even() as usize + 1);

    // Adjacent pixels often have one value. Four interleaved tables avoid a store-to-load
    // dependency.
    let mut tables = [[[[0; 256]; 2]; 4]; 4];
    for (y, (map, mask)) in map.chunks_exact(width).zip(mask.chunks_exact(width)).enumerate() {
        for (half, columns) in [0..split_x, split_x..width].into_iter().enumerate() {
            let tables = &mut tables[2 * usize::from(y >= split_y) + half];
            for (x, (&value, &truth)) in map[columns.clone()].iter().zip(&mask[columns]).enumerate()
            {
                tables[x % 4][usize::from(truth > 128)][usize::from(value)] += 1;
            }
        }
    }
    tables.map(|tables| {
        from_fn(|class| from_fn(|v| tables.iter().map(|table| table[class][v]).sum()))
    })
}

/// Each code's value after min-max normalization. A constant map is unchanged.
fn normalize_values(counts: &Counts) -> [f64; 256] {
    let mut occupied =
        (0..256).filter(|&v| counts[0][v] + counts[1][v] > 0).map(|v| v as f64 / 255.0);
    let (min, max) = occupied.next().zip(occupied.next_back()).unwrap_or((0.0, 1.0));
    from_fn(|v| (v as f64 / 255.0 - min) / (max - min))
}

#[derive(Clone, Copy)]
struct Moments {
    count: f64,
    sum: f64,
    /// The sum of squared differences from the mean.
    scatter: f64,
}

impl Moments {
    fn of(counts: &[u32; 256], values: &[f64; 256]) -> Self {
        let sum_over = |f: &dyn Fn(f64) -> f64| {
            counts.iter().zip(values).map(|(&n, &v)| f64::from(n) * f(v)).sum::<f64>()
        };
        let (count, sum) = (sum_over(&|_| 1.0), sum_over(&|value| value));
        // Rounding must not give equal values a variance: `compute_ssim` tests for zero.
        let has_variance = counts.iter().filter(|&&count| count > 0).count() > 1;
        let scatter =
            if has_variance { sum_over(&|value| (value - sum / count).powi(2)) } else { 0.0 };
        Self { count, sum, scatter }
    }

    fn mean(self) -> f64 {
        self.sum / self.count.max(1.0)
    }
}

fn compute_s_measure(
    outside: Moments,
    inside: Moments,
    quadrants: &[Counts; 4],
    values: &[f64; 256],
) -> f64 {
    if inside.count == 0.0 {
        return 1.0 - outside.mean();
    }
    if outside.count == 0.0 {
        return inside.mean();
    }
    let object = |part: Moments, mean: f64| {
        let deviation = (part.scatter / (part.count - 1.0).max(1.0)).sqrt();
        part.count * 2.0 * mean / (mean * mean + 1.0 + deviation + EPSILON)
    };
    let objects = object(inside, inside.mean()) + object(outside, 1.0 - outside.mean());
    let regions: f64 = quadrants.iter().map(|counts| compute_ssim(counts, values)).sum();
    ((objects + regions) / 2.0 / (outside.count + inside.count)).max(0.0)
}

/// A quadrant's structural similarity, times its area.
fn compute_ssim(counts: &Counts, values: &[f64; 256]) -> f64 {
    let map = Moments::of(&from_fn(|v| counts[0][v] + counts[1][v]), values);
    let inside = Moments::of(&counts[1], values);
    let (x, y) = (map.mean(), inside.count / map.count.max(1.0));
    let degrees_of_freedom = (map.count - 1.0).max(1.0);
    let covariance = if map.scatter > 0.0 {
        inside.count * (inside.mean() - x) / degrees_of_freedom
    } else {
        0.0
    };
    let alpha = 4.0 * x * y * covariance;
    let beta = (x * x + y * y) * (map.scatter + inside.count * (1.0 - y)) / degrees_of_freedom;
    map.count * if alpha != 0.0 { alpha / (beta + EPSILON) } else { f64::from(beta == 0.0) }
}
