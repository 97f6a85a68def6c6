//! Logs a frame's results for `salient verify --against`.

use core::ffi::c_int;
use core::fmt;

use salient_core::LogLine;
use salient_core::decide::Object;
use salient_core::track::Tracked;

use crate::{
    Failure, SALIENT_ERROR_POINTER, SALIENT_ERROR_SETTING, pointer, read_map, run_to_status,
    salient_object_t, salient_report_t, salient_status_t, salient_tracked_t,
};

/// Outputs one character, as `putchar` does. Its result is ignored.
pub type salient_put_char_t = Option<unsafe extern "C" fn(character: c_int) -> c_int>;

struct CharacterSink(unsafe extern "C" fn(c_int) -> c_int);

impl fmt::Write for CharacterSink {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            // SAFETY: the crate's contract: the function pointer is valid for the call.
            unsafe { (self.0)(byte.into()) };
        }
        Ok(())
    }

    /// A log line is ASCII. The provided method would link the UTF-8 encoder.
    fn write_char(&mut self, character: char) -> fmt::Result {
        // SAFETY: as in `write_str`.
        unsafe { (self.0)(character as c_int) };
        Ok(())
    }
}

fn read_tracked(salient_tracked_t { object, id, moved, arrived }: salient_tracked_t) -> Tracked {
    let salient_object_t { bounds, centroid, area, degrees, score } = object;
    let object = Object { bounds: bounds.into(), centroid, area, degrees, score };
    Tracked { object, id, moved: moved != 0, arrived: arrived != 0 }
}

/// Writes `report` as one line of ASCII, for `salient verify --against`. `frame_index` is the
/// frame's position in the clip, from 0. Call it before the next frame is processed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_report_log(
    report: *const salient_report_t,
    frame_index: u32,
    put_char: salient_put_char_t,
) -> salient_status_t {
    run_to_status(|| {
        pointer::check_pointer(report, 1)?;
        // SAFETY: the crate's contract.
        let (tracks, map) =
            unsafe { (&(*report).tracks, read_map(&raw const (*report).map, &(0..0))?) };
        let mut sink = CharacterSink(put_char.ok_or(Failure(SALIENT_ERROR_POINTER))?);
        let objects = tracks.items.map(read_tracked);
        let (objects, departed) = objects
            .get(..tracks.count as usize)
            .zip(tracks.departed.get(..tracks.departed_count as usize))
            .ok_or(Failure(SALIENT_ERROR_SETTING))?;
        let line = LogLine { frame_index, objects, departed, cut: tracks.cut != 0, map };
        // The sink never fails.
        let _ = line.write(&mut sink);
        Ok(())
    })
}
