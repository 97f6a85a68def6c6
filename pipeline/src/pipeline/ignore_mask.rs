//! Converts a mask image to the tracker's ignore mask.

use std::ops::Range;

use image::GrayImage;
use salient_core::Sensor;
use salient_core::track::Tracker;

/// Stretches `mask` over the frame of `sensor`, and sets the bit of each cell that any nonzero
/// pixel overlaps. A cell that is only partly masked would still show the motion under the mask.
pub fn rasterize_ignore_mask(mask: &GrayImage, sensor: &Sensor) -> Vec<u8> {
    let (grid, window) = (sensor.grid_size(), sensor.scored());
    let mut bits = vec![0; Tracker::ignore_mask_bytes(grid)];
    for index in 0..grid.area() {
        let (column, row) = (index % usize::from(grid.width), index / usize::from(grid.width));
        let xs = project_cell(
            column,
            [grid.width, window.x, window.width, sensor.size.width],
            mask.width(),
        );
        let mut ys = project_cell(
            row,
            [grid.height, window.y, window.height, sensor.size.height],
            mask.height(),
        );
        let is_ignored = ys.any(|y| xs.clone().any(|x| mask[(x, y)][0] != 0));
        bits[index / 8] |= u8::from(is_ignored) << (index % 8);
    }
    bits
}

/// Returns the mask pixels that cell `index` overlaps along one axis.
fn project_cell(index: usize, axis: [u16; 4], mask_length: u32) -> Range<u32> {
    let [cell_count, window_start, window_length, frame_length] = axis.map(u64::from);
    let [start, end] = [index, index + 1].map(|edge| {
        (window_start * cell_count + edge as u64 * window_length) * u64::from(mask_length)
    });
    let denominator = cell_count * frame_length;
    (start / denominator) as u32..end.div_ceil(denominator) as u32
}
