//! A simulated scene: a photo, and optionally a blue square in front of it.

use salient_core::{Format, Sensor};

pub const HEIGHT: usize = 240;
pub const SENSOR: Sensor = Sensor::new(Format::Rgb565Be, 320, HEIGHT as u16);

pub type Row = [u8; SENSOR.stride as usize];

static PHOTO: &[u8; HEIGHT * size_of::<Row>()] =
    include_bytes!("../../samples/coffee-320x240.rgb565be");

/// Writes row `y`. The square is 30 pixels wide, and `visitor_x` is its first column.
pub fn render_row(y: usize, visitor_x: Option<usize>, row: &mut Row) {
    *row = PHOTO.as_chunks().0[y];
    if let (Some(x), 190..220) = (visitor_x, y) {
        row.as_chunks_mut().0[x..][..30].fill([0x22, 0x39]);
    }
}
