//! One frame's results as a line of text, which `salient verify --against` compares with the host's.

use core::fmt::{self, Write};

use super::Report;
use crate::track::Tracked;
use crate::{Map, Rect};

/// The fields of a log line. [`Report::log`] fills them from a report; fill them yourself if you
/// call a [`Tracker`](crate::track::Tracker) directly.
///
/// ```
/// use salient_core::{LogLine, Map, Size};
///
/// let map = Map::new(&[0, 0], Size::new(2, 1), Size::new(64, 32), 12)?;
/// let mut text = String::new();
/// LogLine { frame_index: 7, objects: &[], departed: &[3, 4], cut: false, map }.write(&mut text)?;
/// assert_eq!(text, "salient frame=7 cut=0 objects=0 departed=3,4 strength=12 map=131073\n");
/// # Ok::<(), Box<dyn core::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct LogLine<'a> {
    /// The frame's position in the clip, from 0.
    pub frame_index: u32,
    /// As [`Report::objects`].
    pub objects: &'a [Tracked],
    /// As [`Report::departed`].
    pub departed: &'a [u32],
    /// As [`Report::cut`].
    pub cut: bool,
    /// As [`Report::map`]. The line holds its strength, and the Adler-32 of its cells.
    pub map: Map<'a>,
}

impl Report<'_> {
    /// Writes the results as one line of ASCII, for `salient verify --against`. `frame_index` is
    /// the frame's position in the clip, from 0.
    ///
    /// # Errors
    /// If `output` fails.
    pub fn log(&self, frame_index: u32, output: &mut dyn Write) -> fmt::Result {
        let Self { objects, departed, cut, map, .. } = *self;
        LogLine { frame_index, objects, departed, cut, map }.write(output)
    }
}

impl LogLine<'_> {
    /// The text that every line starts with.
    pub const PREFIX: &'static str = "salient frame=";

    /// Writes the line and its line feed. It links none of `core::fmt`'s formatting.
    ///
    /// # Errors
    /// If `output` fails.
    pub fn write(&self, output: &mut dyn Write) -> fmt::Result {
        write_field(output, Self::PREFIX, &[self.frame_index])?;
        write_field(output, " cut=", &[self.cut.into()])?;
        write_field(output, " objects=", &[self.objects.len() as u32])?;
        for &Tracked { object, id, moved, arrived, .. } in self.objects {
            let Rect { x, y, width, height } = object.bounds;
            write_field(output, " id=", &[id])?;
            write_field(output, " box=", &[x, y, width, height].map(u32::from))?;
            write_field(output, " centroid=", &object.centroid.map(u32::from))?;
            write_field(output, " area=", &[object.area])?;
            let label = if object.degrees < 0 { " degrees=-" } else { " degrees=" };
            write_field(output, label, &[object.degrees.unsigned_abs().into()])?;
            write_field(output, " score=", &[object.score.into()])?;
            write_field(output, " moved=", &[moved.into()])?;
            write_field(output, " arrived=", &[arrived.into()])?;
        }
        write_field(output, " departed=", self.departed)?;
        write_field(output, " strength=", &[self.map.strength().into()])?;
        write_field(output, " map=", &[adler2::adler32_slice(self.map.cells())])?;
        output.write_str("\n")
    }
}

/// Writes `label`, then `values` in decimal with commas between them.
#[inline(never)]
fn write_field(output: &mut dyn Write, label: &str, values: &[u32]) -> fmt::Result {
    output.write_str(label)?;
    for (index, &value) in values.iter().enumerate() {
        if index > 0 {
            output.write_str(",")?;
        }
        let mut divisor = 10_u32.pow(value.checked_ilog10().unwrap_or(0));
        while let Some(quotient) = value.checked_div(divisor) {
            output.write_char(char::from(b'0' + (quotient % 10) as u8))?;
            divisor /= 10;
        }
    }
    Ok(())
}
