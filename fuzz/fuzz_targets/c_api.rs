//! Any calls in get_shared_buffer order, on buffers that may be null, shortfall, misaligned or shared.

#![no_main]

use std::ffi::CStr;
use std::{mem, ptr};

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use salient_ffi::*;

const ARENA_BYTES: usize = 1 << 17;

/// A slice of one of the arenas, or null: its kind, offset, and half its shortfall in length.
#[derive(Arbitrary, Clone, Copy, Debug)]
struct Buffer(u8, u8, u16);

#[derive(Arbitrary, Debug)]
enum Call {
    Sensor([u8; 8], [u16; 3]),
    InitIntake(Buffer),
    InitSteadier(Buffer),
    Begin,
    Push(Vec<u8>),
    PushFrame(u8),
    Score(u8, Buffer, Buffer),
    CustomMap(Buffer, [u8; 2], [u16; 2], u8),
    Objects(Buffer),
    Steady(Buffer),
    Crop([u16; 3], [u16; 4], u8),
    Zones([u8; 2], u8, Buffer),
    InitTracker(Buffer),
    Watch(Buffer),
    Track(bool, Buffer),
    TrackerMap(Buffer),
    /// The flag selects the detector's tracker.
    Control(bool, Control),
    InitDetector(u8, Buffer),
    DetectorPush(Vec<u8>),
    DetectorFrame(u8, bool),
    EndFrame,
    Abandon,
    Process,
    InitFramer([u16; 3], u8, u8, u16),
    Select(u32),
    Follow(Option<[u16; 4]>),
    FollowObjects,
    Bearing(f32, [u16; 2]),
}

#[derive(Arbitrary, Debug)]
enum Control {
    Linger(u16, u32),
    Limits([u32; 3]),
    FrameInterval(u32),
    Sensitivity(u8),
    IgnoreMask(u16),
    CameraTurn([i32; 2]),
    Save(Buffer),
    Restore(Buffer, u32),
}

static IGNORE_MASK: [u8; 1 << 16] = [0x1c; _];

/// A frame of the right length for `sensor`, with a pattern that `step` varies.
fn create_frame(sensor: &salient_sensor_t, step: u8) -> Vec<u8> {
    let mut sizes = salient_sizes_t::default();
    // SAFETY: both pointers are valid.
    unsafe { salient_get_sizes(sensor, &mut sizes) };
    Vec::from_iter((0..sizes.frame).map(|index| (index / 9 * usize::from(step)) as u8))
}

/// The header's `salient_detector_init` macro, with options drawn from the bits of `selector`.
unsafe fn init_detector(
    detector: *mut salient_detector_t,
    sensor: &salient_sensor_t,
    selector: u8,
    (memory, length): (*mut u8, usize),
) -> salient_status_t {
    let methods: [(u32, salient_stage_t); 4] = [
        (SALIENT_METHOD_NONE, None),
        (SALIENT_METHOD_FUSED_SMALL, Some(salient_stage_fused_small)),
        (SALIENT_METHOD_REGIONAL, Some(salient_stage_regional)),
        (SALIENT_METHOD_BACKGROUND, Some(salient_stage_background)),
    ];
    let (method, method_stage) = methods[usize::from(selector % 4)];
    let options = method | (u32::from(selector / 4 % 16) * SALIENT_OPTION_VIDEO);
    let intake_stage =
        if options & SALIENT_OPTION_JPEG == 0 { salient_stage_raw } else { salient_stage_jpeg };
    let mode_stage: salient_stage_t = if options & SALIENT_OPTION_VIDEO != 0 {
        Some(salient_stage_video)
    } else if options & SALIENT_OPTION_REFINE == 0 {
        None
    } else if options & SALIENT_OPTION_JPEG == 0 {
        Some(salient_stage_refine_raw)
    } else {
        Some(salient_stage_refine_jpeg)
    };
    // SAFETY: the caller's pointers are null or valid.
    unsafe {
        salient_detector_init_stages(
            detector,
            sensor,
            options,
            ptr::null(),
            Some(intake_stage),
            method_stage,
            mode_stage,
            memory,
            length,
        )
    }
}

unsafe fn apply_control(
    tracker: *mut salient_tracker_t,
    control: Control,
    get_buffer: impl Fn(Buffer) -> (*mut u8, usize),
) -> salient_status_t {
    // SAFETY: the caller's pointers are null or valid.
    unsafe {
        match control {
            Control::Linger(linger, min_area) => salient_tracker_set(tracker, linger, min_area),
            Control::Limits([min_area, max_area, min_duration_ms]) => {
                salient_tracker_set_limits(tracker, min_area, max_area, min_duration_ms)
            }
            Control::FrameInterval(interval_ms) => {
                salient_tracker_set_frame_interval(tracker, interval_ms)
            }
            Control::Sensitivity(value) => salient_tracker_set_sensitivity(tracker, value),
            Control::IgnoreMask(length) => {
                salient_tracker_set_ignore_mask(tracker, IGNORE_MASK.as_ptr(), length.into())
            }
            Control::CameraTurn([dx, dy]) => salient_tracker_report_camera_turn(tracker, dx, dy),
            Control::Save(snapshot) => {
                let (snapshot, length) = get_buffer(snapshot);
                salient_tracker_save(tracker, snapshot, length, &mut 0)
            }
            Control::Restore(snapshot, elapsed_ms) => {
                let (snapshot, length) = get_buffer(snapshot);
                salient_tracker_restore(tracker, snapshot, length, elapsed_ms)
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|calls: Vec<Call>| {
    // The intake, the steadier, the tracker and the detector each keep one of the first four.
    let mut arenas = [(); 6].map(|()| vec![0x5a_u8; ARENA_BYTES]);
    let bases = arenas.each_mut().map(|arena| arena.as_mut_ptr());
    let get_buffer_in = |arena: usize, Buffer(kind, offset, shortfall): Buffer| {
        let length = (ARENA_BYTES - usize::from(offset)).saturating_sub(2 * usize::from(shortfall));
        (
            if kind == 255 { ptr::null_mut() } else { bases[arena].wrapping_add(offset.into()) },
            length,
        )
    };
    let get_shared_buffer = |buffer: Buffer| get_buffer_in(4 + usize::from(buffer.0 % 2), buffer);

    let mut sensor = salient_sensor_t { width: 16, height: 12, ..Default::default() };
    // SAFETY: these are C structures, for which zeros are valid.
    let (mut intake, mut steadier, mut tracker, mut detector, mut framer, mut map, mut report) =
        unsafe { mem::zeroed::<(_, _, _, _, _, salient_map_t, salient_report_t)>() };
    // The library keeps these two addresses between calls.
    let (intake, detector) = (&raw mut intake, &raw mut detector);
    let (mut sizes, mut objects, mut window) = Default::default();
    for call in calls.into_iter().take(40) {
        // SAFETY: every pointer is null, or valid at the length that goes with it.
        let status = unsafe {
            match call {
                Call::Sensor(fields, gains_q8) => {
                    let [format, width, height, stride, range, rotation, grid, black_level] =
                        fields.map(u16::from);
                    let [format, stride, range] = [format, stride, range].map(u32::from);
                    sensor = salient_sensor_t {
                        format,
                        width,
                        height,
                        stride,
                        range,
                        rotation: 45 * rotation,
                        grid,
                        black_level,
                        gains_q8,
                        ..Default::default()
                    };
                    salient_get_sizes(&sensor, &mut sizes)
                }
                Call::InitIntake(memory) => {
                    let (memory, length) = get_buffer_in(0, memory);
                    salient_intake_init(intake, &sensor, memory, length)
                }
                Call::InitSteadier(memory) => {
                    let (memory, length) = get_buffer_in(1, memory);
                    salient_steadier_init(&mut steadier, &sensor, memory, length)
                }
                Call::Begin => salient_begin(intake),
                Call::Push(chunk) => salient_push(intake, chunk.as_ptr(), chunk.len()),
                Call::PushFrame(step) => {
                    let frame = create_frame(&sensor, step);
                    salient_push(intake, frame.as_ptr(), frame.len())
                }
                Call::Score(method, scratch, cells) => {
                    let ((scratch, scratch_bytes), (cells, cells_bytes)) =
                        (get_shared_buffer(scratch), get_shared_buffer(cells));
                    let methods =
                        [salient_score_regional, salient_score_background, salient_score_fused];
                    methods[usize::from(method % 3)](
                        intake,
                        &salient_buffers_t { scratch, scratch_bytes, cells, cells_bytes },
                        &mut map,
                    )
                }
                Call::CustomMap(cells, size, [frame_width, frame_height], strength) => {
                    let [width, height] = size.map(u16::from);
                    map = salient_map_t {
                        cells: get_shared_buffer(cells).0,
                        width,
                        height,
                        frame_width,
                        frame_height,
                        strength,
                        ..map
                    };
                    SALIENT_OK
                }
                Call::Objects(scratch) => salient_find_objects(
                    &map,
                    get_shared_buffer(scratch).0,
                    get_shared_buffer(scratch).1,
                    &mut objects,
                ),
                Call::Steady(scratch) => salient_steady(
                    &mut steadier,
                    &mut map,
                    get_shared_buffer(scratch).0,
                    get_shared_buffer(scratch).1,
                    &mut objects,
                ),
                Call::Crop(
                    [aspect_width, aspect_height, alignment],
                    [x, y, width, height],
                    margin,
                ) => {
                    let shape =
                        salient_shape_t { width: aspect_width, height: aspect_height, alignment };
                    salient_crop(&map, shape, &mut window);
                    salient_crop_around(
                        &map,
                        shape,
                        salient_rect_t { x, y, width, height },
                        margin,
                        &mut window,
                    )
                }
                Call::Zones([columns, rows], bits, weights) => {
                    let (weights, length) = get_shared_buffer(weights);
                    salient_zone_weights(
                        &map,
                        columns.into(),
                        rows.into(),
                        bits,
                        weights.cast(),
                        length / 2,
                    )
                }
                Call::InitTracker(memory) => {
                    let (memory, length) = get_buffer_in(2, memory);
                    salient_tracker_init(&mut tracker, &sensor, memory, length)
                }
                Call::Watch(scratch) => {
                    let (scratch, length) = get_shared_buffer(scratch);
                    salient_watch(&mut tracker, intake, scratch, length, &mut 0)
                }
                Call::Track(has_map, scratch) => {
                    let (scratch, length) = get_shared_buffer(scratch);
                    let map = if has_map { &raw const map } else { ptr::null() };
                    salient_track(&mut tracker, map, scratch, length, &mut Default::default())
                }
                Call::TrackerMap(cells) => {
                    let (cells, length) = get_shared_buffer(cells);
                    salient_tracker_map(&mut tracker, cells, length, &mut map)
                }
                Call::Control(false, control) => {
                    apply_control(&mut tracker, control, get_shared_buffer)
                }
                Call::Control(true, control) => apply_control(
                    salient_detector_get_tracker(detector),
                    control,
                    get_shared_buffer,
                ),
                Call::InitDetector(selector, memory) => {
                    init_detector(detector, &sensor, selector, get_buffer_in(3, memory))
                }
                Call::DetectorPush(chunk) => {
                    salient_detector_push(detector, chunk.as_ptr(), chunk.len())
                }
                Call::DetectorFrame(step, is_whole) => {
                    let frame = create_frame(&sensor, step);
                    match is_whole {
                        true => salient_detector_detect(
                            detector,
                            frame.as_ptr(),
                            frame.len(),
                            &mut report,
                        ),
                        false => salient_detector_push(detector, frame.as_ptr(), frame.len()),
                    }
                }
                Call::EndFrame => salient_detector_end_frame(detector),
                Call::Abandon => salient_detector_abandon(detector),
                Call::Process => salient_detector_process(detector, &mut report),
                Call::InitFramer([width, height, alignment], zoom, margin, speed) => {
                    let shape = salient_shape_t { width, height, alignment: alignment % 1100 };
                    salient_framer_init(&mut framer, &sensor, shape, zoom, margin, speed % 1100)
                }
                Call::Select(selection) => salient_framer_select(&mut framer, selection),
                Call::Follow(subject) => {
                    let subject =
                        subject.map(|[x, y, width, height]| salient_rect_t { x, y, width, height });
                    let subject = subject.as_ref().map_or(ptr::null(), ptr::from_ref);
                    salient_follow(&mut framer, subject, &mut window)
                }
                Call::FollowObjects => {
                    let salient_tracks_t { items, count, cut, .. } = &report.tracks;
                    salient_follow_objects(&mut framer, items.as_ptr(), *count, *cut, &mut window)
                }
                Call::Bearing(field_of_view, [x, y]) => {
                    salient_get_bearing(&sensor, field_of_view, x, y, &mut Default::default())
                }
            }
        };
        // SAFETY: a message is a static string.
        assert_ne!(unsafe { CStr::from_ptr(salient_status_message(status)) }, c"unknown status");
    }
});
