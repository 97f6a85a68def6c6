//! The confidence that a frame has a subject, for both papers' methods.

use super::math::{distance, mean, squared_distance};
use super::{Color, Plane};

/// The strength, with 1 for about 16 ΔE: the distance from region `top_region` to the frame's mean
/// colour, or 3/8 of the regions' standard deviation if greater, less twice the amount by which the
/// mean gradient exceeds that deviation.
pub fn compute_strength(lab: &Plane<Color>, regions: &Plane<usize>, top_region: usize) -> f64 {
    let (colors, frame) = (regions.means(lab), mean(lab.cells.iter().copied()));
    let squares = regions.cells.iter().map(|&region| [squared_distance(colors[region], frame)]);
    let deviation = mean(squares)[0].sqrt();
    let gradients = Plane::from_fn(lab.size, |x, y| {
        let gradient =
            |dx, dy| (lab.get_clamped(x + dx, y + dy)[0] - lab.get_clamped(x, y)[0]).abs();
        [gradient(1, 0) + gradient(0, 1)]
    });
    let excess = (mean(gradients.cells)[0] - deviation).max(0.0);
    ((distance(colors[top_region], frame).max(0.375 * deviation) - 2.0 * excess) * 16.0 / 255.0)
        .clamp(0.0, 1.0)
}
