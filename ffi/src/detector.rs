//! One object and one buffer over the whole pipeline.

use core::mem::MaybeUninit;

use salient_core::track::Tracker;
use salient_core::{Capture, Detector, Error, Fused, Processor, Report};

use crate::lock::Lock;
use crate::pointer::{self, Slot};
use crate::{
    Failure, SALIENT_ERROR_BUSY, SALIENT_ERROR_SETTING, build_config, read_sensor, run_to_status,
    salient_map_t, salient_sensor_t, salient_stage_t, salient_status_t, salient_tracker_t,
    salient_tracks_t, salient_weights_t,
};

/// Takes a camera's bytes, and reports each frame's objects, events and map. Do not copy or move
/// it once it is initialized.
#[derive(Debug)]
#[repr(C)]
pub struct salient_detector_t {
    /// The buffer length that the sensor and the options need. `salient_detector_init` sets it,
    /// even when it returns `SALIENT_ERROR_SHORT_BUFFER`.
    pub required_bytes: usize,
    /// Private.
    pub opaque: [u64; 410],
}

/// What a detector found in one frame. Coordinates are the sensor's pixels.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct salient_report_t {
    /// The objects and the events. In a still image every id is 0.
    pub tracks: salient_tracks_t,
    /// 1 if the scorer ran. In video it skips idle frames.
    pub scored: u8,
    /// With a double buffer: the frames since the last report that gave no report of their own.
    pub dropped_frame_count: u32,
    /// For `salient_crop` and `salient_zone_weights`. Its cells last until the next frame is
    /// processed.
    pub map: salient_map_t,
}

struct DetectorState {
    detector: Detector<'static>,
    /// Held by every call on a detector that is not split, and otherwise by those on `capture`.
    capture_lock: Lock,
    processor_lock: Lock,
    /// With a double buffer, these borrow `detector`, which is not accessed again.
    capture: Option<Capture<'static>>,
    processor: Option<Processor<'static>>,
    is_split: bool,
}

unsafe fn get_state(detector: *mut salient_detector_t) -> Result<*mut DetectorState, Failure> {
    pointer::check_pointer(detector, 1)?;
    // SAFETY: the crate's contract.
    unsafe { Slot::get(&raw const (*detector).opaque) }
}

/// The tracker of the detector that `salient_detector_get_tracker` has cast.
pub(crate) unsafe fn get_detector_tracker<'a>(
    detector: *mut salient_detector_t,
) -> Result<&'a mut Tracker<'static>, Failure> {
    // SAFETY: the crate's contract. `get` succeeds only where `init` has put a state.
    let tracker = unsafe {
        let state = get_state(detector)?;
        match &mut (*state).processor {
            Some(processor) => processor.tracker_mut(),
            None => (*state).detector.tracker_mut(),
        }
    };
    tracker.ok_or(Failure(SALIENT_ERROR_SETTING))
}

/// Runs `if_split` on the capture half, or else `if_whole` on the detector.
#[inline(always)]
unsafe fn run_on_capture(
    detector: *mut salient_detector_t,
    if_split: impl FnOnce(&mut Capture<'_>) -> Result<(), Failure>,
    if_whole: impl FnOnce(&mut Detector<'_>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    // SAFETY: the crate's contract. The lock excludes every other access to these two fields.
    unsafe {
        let state = get_state(detector)?;
        (*state).capture_lock.try_run(|| match &mut (*state).capture {
            Some(capture) => if_split(capture),
            None => if_whole(&mut (*state).detector),
        })
    }
}

#[inline(never)]
fn write_report(
    result: Result<Report<'_>, Error>,
    output: &mut MaybeUninit<salient_report_t>,
) -> Result<(), Failure> {
    let report = result?;
    output.write(salient_report_t {
        tracks: salient_tracks_t::new(report.objects, report.departed, report.cut),
        scored: report.scored.into(),
        dropped_frame_count: report.dropped_frame_count,
        map: report.map.into(),
    });
    Ok(())
}

/// Private: what the `salient_detector_init` macros call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_detector_init_stages(
    detector: *mut salient_detector_t,
    sensor: *const salient_sensor_t,
    options: u32,
    weights: *const salient_weights_t,
    intake_stage: salient_stage_t,
    method_stage: salient_stage_t,
    mode_stage: salient_stage_t,
    memory: *mut u8,
    memory_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract, which also lets the detector keep `memory` and the weights'
    // file. The state does not move, so the halves can borrow from it.
    run_to_status(|| unsafe {
        pointer::check_pointer(detector, 1)?;
        (*detector).required_bytes = 0;
        Slot::init_in_place(&raw mut (*detector).opaque, |state: *mut DetectorState| {
            let weights = (!weights.is_null()).then(|| Slot::<Fused<'_>>::get(weights));
            let weights = weights.transpose()?.map(|weights| *weights);
            let stages = [intake_stage, method_stage, mode_stage];
            let config = build_config(read_sensor(sensor)?, options, weights, &stages)?;
            (*detector).required_bytes = config.bytes();
            let slot = &mut *(&raw mut (*state).detector).cast::<MaybeUninit<Detector<'static>>>();
            let memory = pointer::as_slice_mut(memory, memory_bytes)?;
            let (capture, processor) =
                Detector::new_in(slot, &config, memory)?.split().ok().unzip();
            (&raw mut (*state).is_split).write(capture.is_some());
            (&raw mut (*state).capture).write(capture);
            (&raw mut (*state).processor).write(processor);
            (&raw mut (*state).capture_lock).write(Lock::default());
            (&raw mut (*state).processor_lock).write(Lock::default());
            Ok(())
        })
    })
}

/// Processes a complete frame that is in memory. Chunks that were pushed before are discarded.
/// With `SALIENT_OPTION_DOUBLE_BUFFER` it returns `SALIENT_ERROR_SETTING`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_detector_detect(
    detector: *mut salient_detector_t,
    frame: *const u8,
    frame_bytes: usize,
    report: *mut salient_report_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        let (frame, report) = (pointer::as_slice(frame, frame_bytes)?, pointer::as_output(report)?);
        run_on_capture(
            detector,
            |_| Err(Failure(SALIENT_ERROR_SETTING)),
            |detector| write_report(detector.detect(frame), report),
        )
    })
}

/// Consumes the frame's next bytes. Chunks may have any length and may split pixels. Without
/// `SALIENT_OPTION_DOUBLE_BUFFER`, a call that interrupts processing returns `SALIENT_ERROR_BUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_detector_push(
    detector: *mut salient_detector_t,
    chunk: *const u8,
    chunk_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        let chunk = pointer::as_slice(chunk, chunk_bytes)?;
        run_on_capture(
            detector,
            |capture| Ok(capture.push(chunk)?),
            |detector| Ok(detector.push(chunk)?),
        )
    })
}

/// Discards the chunks of a partial frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_detector_abandon(
    detector: *mut salient_detector_t,
) -> salient_status_t {
    let abandon_capture = |capture: &mut Capture<'_>| {
        capture.abandon();
        Ok(())
    };
    let abandon_detector = |detector: &mut Detector<'_>| {
        detector.abandon();
        Ok(())
    };
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { run_on_capture(detector, abandon_capture, abandon_detector) })
}

/// Needs `SALIENT_OPTION_DOUBLE_BUFFER`. Ends the frame, from the interrupt, thread or core that
/// pushes, and passes it to `salient_detector_process`. If that has not finished the last frame,
/// this one is dropped and the result is `SALIENT_ERROR_BUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_detector_end_frame(
    detector: *mut salient_detector_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        run_on_capture(
            detector,
            |capture| capture.end_frame().then_some(()).ok_or(Failure(SALIENT_ERROR_BUSY)),
            |_| Err(Failure(SALIENT_ERROR_SETTING)),
        )
    })
}

/// Ends the frame that was pushed, and processes it. After a torn frame's error, the next push
/// begins a new frame. With `SALIENT_OPTION_DOUBLE_BUFFER` it processes the frame that
/// `salient_detector_end_frame` has ended, or returns `SALIENT_ERROR_NO_FRAME`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_detector_process(
    detector: *mut salient_detector_t,
    report: *mut salient_report_t,
) -> salient_status_t {
    // SAFETY: the crate's contract. Each lock excludes every other access to its fields.
    run_to_status(|| unsafe {
        let (state, report) = (get_state(detector)?, pointer::as_output(report)?);
        let lock =
            if (*state).is_split { &(*state).processor_lock } else { &(*state).capture_lock };
        lock.try_run(|| {
            let result = match &mut (*state).processor {
                Some(processor) => processor.process(),
                None => (*state).detector.process(),
            };
            write_report(result, report)
        })
    })
}

/// The detector's tracker, for its settings and snapshots, or null without `SALIENT_OPTION_VIDEO`.
/// Use it only from the thread that processes frames. `salient_watch` and `salient_track` reject it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_detector_get_tracker(
    detector: *mut salient_detector_t,
) -> *mut salient_tracker_t {
    // SAFETY: the crate's contract.
    let has_tracker = unsafe { get_detector_tracker(detector) }.is_ok();
    if has_tracker { detector.cast() } else { core::ptr::null_mut() }
}
