//! Runs the core's [`Resampler`] on a frame.

use anyhow::Result;
use salient_core::{ImageLayout, Rect, Resampler, Rotation, Sensor};

use crate::image::limits::reserve_memory;
use crate::input::Frame;

/// Returns the bytes that firmware gets for `region` of `frame`, set upright by `rotation`.
pub fn resample_region(
    frame: &Frame,
    rotation: Rotation,
    region: Rect,
    layout: ImageLayout,
) -> Result<Vec<u8>> {
    let sensor = Sensor { rotation, ..frame.sensor() };
    // An image is first copied to RGB888.
    let copy_bytes = if matches!(frame, Frame::Image(_)) { 3 * sensor.size.area() } else { 0 };
    let _reservation = reserve_memory((layout.bytes() + copy_bytes) as u64)?;
    let mut scratch = vec![0; Resampler::scratch_bytes(&sensor, layout)];
    let mut pixels = vec![0; layout.bytes()];
    Resampler::new(&sensor, region, layout, &mut scratch, &mut pixels)?.whole(&frame.bytes())?;
    Ok(pixels)
}
