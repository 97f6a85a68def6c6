//! JPEG frames. The reference starts from the core's grid, which is checked against a full decode.

use salient_core::Sensor;

use super::{Color, Plane};
use crate::image::decode::sensor_jpeg;

/// The core's grid of a JPEG that it has accepted.
pub(super) fn decode_grid(sensor: &Sensor, jpeg: &[u8]) -> Plane<Color> {
    let grid = sensor_jpeg::with_grid(sensor, jpeg, |grid| {
        Plane::new(grid.size(), grid.cells().iter().map(|cell| cell.map(f64::from)))
    });
    grid.expect("a frame holds a complete JPEG")
}

/// The mean absolute difference, in sRGB codes, between `grid` and the decoded image's mean over each cell.
///
/// # Errors
/// If `jpeg` cannot be decoded.
pub fn measure_mean_error(
    sensor: &Sensor,
    jpeg: &[u8],
    grid: &Plane<Color>,
) -> anyhow::Result<f64> {
    let (image, window, size) = (sensor_jpeg::decode(sensor, jpeg)?, sensor.scored(), grid.size);
    let expected = Plane::from_fn(size, |x, y| {
        let mut mean = [0.0; 3];
        for (y, weight_y) in compute_overlap_weights(y, size.height, window.y, window.height) {
            for (x, weight_x) in compute_overlap_weights(x, size.width, window.x, window.width) {
                let pixel = image[(x, y)];
                mean = [0, 1, 2].map(|i| mean[i] + weight_y * weight_x * f64::from(pixel[i]));
            }
        }
        mean
    });
    let pairs = grid.cells.as_flattened().iter().zip(expected.cells.as_flattened());
    Ok(pairs.map(|(a, b)| (a - b).abs()).sum::<f64>() / (3 * size.area()) as f64)
}

/// The pixels that a cell overlaps along one axis, and the ratio of the cell that each covers.
fn compute_overlap_weights(
    cell: isize,
    cell_count: u16,
    first_pixel: u16,
    pixel_count: u16,
) -> impl Iterator<Item = (u32, f64)> {
    let locate_edge = |cell: isize| cell as f64 * f64::from(pixel_count) / f64::from(cell_count);
    let (start, end) = (locate_edge(cell), locate_edge(cell + 1));
    (start as u32..end.ceil() as u32).map(move |pixel| {
        let covered = end.min(f64::from(pixel + 1)) - start.max(pixel.into());
        (u32::from(first_pixel) + pixel, covered / (end - start))
    })
}
