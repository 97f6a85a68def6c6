use crate::frame::format::{Format, Macropixel};
use crate::frame::sensor::Sensor;

/// The memory layout of one plane of a frame.
///
/// A *line* is the rows that hold every channel of the plane: two for Bayer, otherwise one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    /// 0 for the first, which holds all but the chroma of planar formats.
    pub(crate) index: u8,
    pub(crate) macropixel: Macropixel,
    /// log₂ of the frame's columns in a macropixel.
    pub(crate) x_shift: u8,
    /// log₂ of the frame's rows in a line.
    pub(crate) y_shift: u8,
    /// log₂ of the plane's own rows in a line.
    pub(crate) line_shift: u8,
    offset: u32,
    pub(crate) stride: u32,
}

impl Plane {
    pub(crate) fn new(sensor: &Sensor, index: u8) -> Self {
        let ((macropixel, width), stride) = match (index, sensor.format) {
            (0, format) => (format.macropixel(), sensor.stride),
            (_, Format::I420) => ((Macropixel::OneByte, 2), sensor.chroma_stride()),
            _ => ((Macropixel::TwoBytes, 2), sensor.chroma_stride()),
        };
        let line_shift = u8::from(sensor.format.red_site().is_some());
        Self {
            index,
            macropixel,
            x_shift: width as u8 / 2,
            y_shift: line_shift + u8::from(index > 0),
            line_shift,
            offset: sensor.plane_offset(index) as u32,
            stride,
        }
    }

    /// The byte offset in the frame of a line's first row.
    pub(crate) fn line_offset(&self, line: u32) -> u32 {
        self.offset + (line << self.line_shift) * self.stride
    }
}
