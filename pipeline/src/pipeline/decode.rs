//! Decodes every pixel of a frame, for output.

use anyhow::Result;
use salient_core::Format;

use crate::image::Image;
use crate::image::decode::sensor_jpeg;
use crate::image::limits::reserve_memory;
use crate::input::Frame;
use crate::io::Planes;
use crate::reference;

/// Calls `visit` with `frame` as an image, while memory is reserved to decode, copy and encode it.
pub fn with_image<T>(frame: &Frame, visit: impl FnOnce(&Image) -> Result<T>) -> Result<T> {
    let bytes_per_pixel =
        if let Frame::Image(image) = frame { image.bytes_per_pixel().max(3) } else { 3 };
    let _reservation = reserve_memory(3 * bytes_per_pixel * frame.sensor().size.area() as u64)?;
    let pixels = match (frame, Planes::borrow_i420(frame)) {
        (Frame::Image(image), _) => return visit(image),
        (_, Some(planes)) => planes.to_rgb()?,
        (Frame::Raw(sensor, bytes), _) if sensor.format == Format::Jpeg => {
            sensor_jpeg::decode(sensor, bytes)?
        }
        (Frame::Raw(sensor, bytes), _) => reference::frame::decode_image(sensor, bytes),
    };
    visit(&Image::new(pixels.into())?)
}
