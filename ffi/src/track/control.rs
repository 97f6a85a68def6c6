//! A tracker's settings and snapshots. Each function takes a standalone tracker or a detector's.

use salient_core::track::Tracker;

use super::get_tracker;
use crate::{
    Failure, SALIENT_ERROR_SETTING, pointer, run_to_status, salient_status_t, salient_tracker_t,
};

/// The default `linger` at the default frame interval.
pub const SALIENT_DEFAULT_LINGER: u16 = 300;
const _: () = assert!(SALIENT_DEFAULT_LINGER == Tracker::LINGER);
/// The default for `salient_tracker_set_sensitivity`.
pub const SALIENT_DEFAULT_SENSITIVITY: u8 = 50;
const _: () = assert!(SALIENT_DEFAULT_SENSITIVITY == Tracker::SENSITIVITY);

#[inline(always)]
unsafe fn run_on_tracker(
    tracker: *mut salient_tracker_t,
    operation: impl FnOnce(&mut Tracker<'static>) -> Result<(), Failure>,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| operation(unsafe { get_tracker(tracker)? }))
}

/// What has stopped stays a subject for `linger` frames; without this call, for ten seconds.
/// Objects of fewer than `min_area` pixels are not reported.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_tracker_set(
    tracker: *mut salient_tracker_t,
    linger: u16,
    min_area: u32,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    unsafe {
        run_on_tracker(tracker, |tracker| {
            tracker.set_linger(linger);
            tracker.min_area = min_area;
            Ok(())
        })
    }
}

/// Objects of fewer than `min_area` or more than `max_area` pixels are not reported, and none
/// arrives until it has been in view for `min_duration_ms`. In each, 0 is no limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_tracker_set_limits(
    tracker: *mut salient_tracker_t,
    min_area: u32,
    max_area: u32,
    min_duration_ms: u32,
) -> salient_status_t {
    let max_area = if max_area == 0 { u32::MAX } else { max_area };
    // SAFETY: the crate's contract.
    unsafe {
        run_on_tracker(tracker, |tracker| {
            if min_area > max_area {
                return Err(Failure(SALIENT_ERROR_SETTING));
            }
            (tracker.min_area, tracker.max_area) = (min_area, max_area);
            tracker.min_duration_ms = min_duration_ms;
            Ok(())
        })
    }
}

/// Sets the time from each frame to the next, from 1 ms. It may change before any frame. The
/// default is that of 30 frames a second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_tracker_set_frame_interval(
    tracker: *mut salient_tracker_t,
    interval_ms: u32,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    unsafe { run_on_tracker(tracker, |tracker| Ok(tracker.set_frame_interval_ms(interval_ms)?)) }
}

/// Sets how faint a moving object may be, from 0 to 100. A higher value finds more objects, false
/// ones too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_tracker_set_sensitivity(
    tracker: *mut salient_tracker_t,
    sensitivity: u8,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    unsafe { run_on_tracker(tracker, |tracker| Ok(tracker.set_sensitivity(sensitivity)?)) }
}

/// Sets the cells in which nothing is an object. Cell `i`, counted row by row, is ignored if bit
/// `i % 8` of byte `i / 8` is set. The tracker keeps `mask`, which needs
/// `SALIENT_IGNORE_MASK_BYTES` and may lie in flash. A null `mask` of length 0 ignores nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_tracker_set_ignore_mask(
    tracker: *mut salient_tracker_t,
    mask: *const u8,
    mask_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract, which also lets the tracker keep `mask`.
    unsafe {
        run_on_tracker(tracker, |tracker| {
            let bits = pointer::as_slice(mask, mask_bytes)?;
            Ok(tracker.set_ignore_mask((!mask.is_null()).then_some(bits))?)
        })
    }
}

/// Tells the tracker that a pan-tilt head has moved the view `dx` pixels right and `dy` pixels down
/// since the last frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_tracker_report_camera_turn(
    tracker: *mut salient_tracker_t,
    dx: i32,
    dy: i32,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    unsafe {
        run_on_tracker(tracker, |tracker| {
            tracker.report_camera_turn([dx, dy]);
            Ok(())
        })
    }
}

/// Writes the background model and the tracks, but no settings, to `snapshot`, which needs
/// `SALIENT_SNAPSHOT_BYTES`. `length` gets the bytes used, unless it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_tracker_save(
    tracker: *mut salient_tracker_t,
    snapshot: *mut u8,
    snapshot_bytes: usize,
    length: *mut usize,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    unsafe {
        run_on_tracker(tracker, |tracker| {
            let used_bytes = tracker.save(pointer::as_slice_mut(snapshot, snapshot_bytes)?)?;
            if !length.is_null() {
                pointer::as_output(length)?.write(used_bytes);
            }
            Ok(())
        })
    }
}

/// Continues from a snapshot. `elapsed_ms` is the time from its last frame to the next frame. A
/// damaged or foreign one gives `SALIENT_ERROR_SNAPSHOT`, and leaves a fresh tracker with the same
/// settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_tracker_restore(
    tracker: *mut salient_tracker_t,
    snapshot: *const u8,
    snapshot_bytes: usize,
    elapsed_ms: u32,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    unsafe {
        run_on_tracker(tracker, |tracker| {
            Ok(tracker.restore(pointer::as_slice(snapshot, snapshot_bytes)?, elapsed_ms)?)
        })
    }
}
