//! Digital pan and zoom, and the angles for a pan-tilt head.

use salient_core::decide::{MAX_OBJECTS, Object};
use salient_core::track::{Framer, Selection, Tracked};
use salient_core::{Bearing, Lens, Rect};

use crate::pointer::{self, Slot};
use crate::{
    Failure, SALIENT_ERROR_SETTING, read_sensor, run_to_status, salient_rect_t, salient_sensor_t,
    salient_shape_t, salient_status_t, salient_tracked_t,
};

/// For `salient_framer_select`: follow the first object for as long as its id lasts.
pub const SALIENT_SELECT_AUTOMATIC: u32 = 0;
/// For `salient_framer_select`: frame all objects together.
pub const SALIENT_SELECT_GROUP: u32 = 0xffff_ffff;

/// A digital pan and zoom. Do not copy or move it once it is initialized.
#[derive(Debug)]
#[repr(C)]
pub struct salient_framer_t {
    /// Private.
    pub opaque: [u64; 20],
}

/// The turn that brings a pixel to the centre of the frame, within half a degree.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct salient_bearing_t {
    /// Degrees toward the frame's last column.
    pub pan: f32,
    /// Degrees toward its first row, after the pan.
    pub tilt: f32,
}

unsafe fn get_framer<'a>(framer: *mut salient_framer_t) -> Result<&'a mut Framer, Failure> {
    // SAFETY: the crate's contract. `get` succeeds only where `init` has put a framer.
    unsafe { Ok(&mut *Slot::get(framer)?) }
}

/// Initializes `framer` for windows of `shape`. They get up to `zoom` times smaller than the
/// largest, leave `margin_percent` of the subject's size on each side, and move by at most
/// `speed_permille` of the frame's longer side in a frame. 2, 50 and 20 are a good start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_framer_init(
    framer: *mut salient_framer_t,
    sensor: *const salient_sensor_t,
    shape: salient_shape_t,
    zoom: u8,
    margin_percent: u8,
    speed_permille: u16,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        Slot::init(framer, || {
            let framer = Framer::new(shape.to_core()?, &read_sensor(sensor)?);
            Ok(framer.zoom(zoom)?.margin(margin_percent).speed(speed_permille)?)
        })
    })
}

/// Sets what `salient_follow_objects` frames: an object's id, or a `SALIENT_SELECT_` constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_framer_select(
    framer: *mut salient_framer_t,
    selection: u32,
) -> salient_status_t {
    let selection = match selection {
        SALIENT_SELECT_AUTOMATIC => Selection::Automatic,
        SALIENT_SELECT_GROUP => Selection::Group,
        id => Selection::Id(id),
    };
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { get_framer(framer) }.map(|framer| framer.select(selection)))
}

/// Gives the next frame's window, for a report's `items`, `count` and `cut`. It stays on one id,
/// and jumps at a cut, or when a lost subject is replaced by one outside the window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_follow_objects(
    framer: *mut salient_framer_t,
    items: *const salient_tracked_t,
    count: u32,
    cut: u8,
    window: *mut salient_rect_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        let mut objects = [Tracked::default(); MAX_OBJECTS];
        let objects = objects.get_mut(..count as usize).ok_or(Failure(SALIENT_ERROR_SETTING))?;
        for (tracked, item) in objects.iter_mut().zip(pointer::as_slice(items, count as usize)?) {
            tracked.object = Object { bounds: item.object.bounds.into(), ..Object::default() };
            (tracked.id, tracked.moved) = (item.id, item.moved != 0);
        }
        let (framer, window) = (get_framer(framer)?, pointer::as_output(window)?);
        window.write(framer.follow_objects(objects, cut != 0).into());
        Ok(())
    })
}

/// Gives the next frame's window, for a box from any source. `subject` is null if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_follow(
    framer: *mut salient_framer_t,
    subject: *const salient_rect_t,
    window: *mut salient_rect_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        let subject = (!subject.is_null()).then(|| pointer::read(subject)).transpose()?;
        let (framer, window) = (get_framer(framer)?, pointer::as_output(window)?);
        window.write(framer.follow(subject.map(Rect::from)).into());
        Ok(())
    })
}

/// Gives the pan and tilt to the pixel at `x` and `y`, such as an object's centroid, through a
/// rectilinear lens. `field_of_view` is horizontal, from 1 to 150 degrees. This is the only
/// function that uses floating point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_get_bearing(
    sensor: *const salient_sensor_t,
    field_of_view: f32,
    x: u16,
    y: u16,
    bearing: *mut salient_bearing_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        let lens = Lens::new(read_sensor(sensor)?.size, field_of_view)?;
        let Bearing { pan, tilt } = lens.bearing([x, y]);
        pointer::as_output(bearing)?.write(salient_bearing_t { pan, tilt });
        Ok(())
    })
}
