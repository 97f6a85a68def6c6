//! The tracker as a separate step.

mod control;

pub use control::*;

use core::mem::replace;
use core::ptr::null_mut;

use salient_core::Sensor;
use salient_core::track::{Tracked, Tracker};

use crate::pointer::{self, AddressRange, Slot, get_address_range, require_disjoint};
use crate::{
    Failure, IntakeState, SALIENT_MAX_OBJECTS, get_detector_tracker, read_map, run_to_status,
    salient_intake_t, salient_map_t, salient_object_t, salient_sensor_t, salient_status_t,
    set_reserved,
};

/// The maximum number of ids that end in one frame.
pub const SALIENT_MAX_DEPARTED: usize = 16;
const _: () = assert!(SALIENT_MAX_DEPARTED == salient_core::track::MAX_DEPARTED);

/// Follows the objects of a video. Do not copy or move it once it is initialized.
#[derive(Debug)]
#[repr(C)]
pub struct salient_tracker_t {
    /// Private.
    pub opaque: [u64; 330],
}

/// An object that is followed from frame to frame.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct salient_tracked_t {
    /// Its position and shape in this frame.
    pub object: salient_object_t,
    /// A number from 1 up that lasts while the object does.
    pub id: u32,
    /// 1 if it is or was in motion against the scene.
    pub moved: u8,
    /// 1 in the first frame in which it has `moved`.
    pub arrived: u8,
}

/// A frame's objects and events.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct salient_tracks_t {
    /// The number of objects.
    pub count: u32,
    /// The objects that moved, then the most salient, then zeros.
    pub items: [salient_tracked_t; SALIENT_MAX_OBJECTS],
    /// The number of objects that had arrived, and ended in this frame.
    pub departed_count: u32,
    /// Their ids.
    pub departed: [u32; SALIENT_MAX_DEPARTED],
    /// 1 if the frame is the first of a scene.
    pub cut: u8,
}

impl From<Tracked> for salient_tracked_t {
    fn from(Tracked { object, id, moved, arrived }: Tracked) -> Self {
        Self { object: object.into(), id, moved: moved.into(), arrived: arrived.into() }
    }
}

impl salient_tracks_t {
    #[inline(always)]
    pub(crate) fn new(objects: &[Tracked], departed: &[u32], cut: bool) -> Self {
        Self {
            count: objects.len() as u32,
            items: convert_list(objects),
            departed_count: departed.len() as u32,
            departed: convert_list(departed),
            cut: cut.into(),
        }
    }
}

/// Converts `list` to a C array, padded with zeros.
fn convert_list<T: Copy, C: Copy + Default + From<T>, const N: usize>(list: &[T]) -> [C; N] {
    let mut array = [C::default(); N];
    array.iter_mut().zip(list).for_each(|(element, &value)| *element = value.into());
    array
}

struct TrackerState {
    tracker: Tracker<'static>,
    memory: AddressRange,
    /// The intake that `salient_watch` has reserved, or null.
    reserved_intake: *mut salient_intake_t,
}

/// A tracker that `salient_tracker_init` has initialized.
unsafe fn get_standalone_tracker<'a>(
    tracker: *mut salient_tracker_t,
) -> Result<&'a mut TrackerState, Failure> {
    // SAFETY: the crate's contract. `get` succeeds only where `init` has put a tracker.
    unsafe { Ok(&mut *Slot::get(tracker)?) }
}

/// A standalone tracker, or a detector's.
#[inline(never)]
unsafe fn get_tracker<'a>(
    tracker: *mut salient_tracker_t,
) -> Result<&'a mut Tracker<'static>, Failure> {
    // SAFETY: the crate's contract. The two objects keep their magic numbers at different offsets,
    // and both offsets are within either.
    unsafe {
        let standalone = get_standalone_tracker(tracker).map(|state| &mut state.tracker);
        standalone.or_else(|_| get_detector_tracker(tracker.cast()))
    }
}

pub(crate) unsafe fn read_sensor(sensor: *const salient_sensor_t) -> Result<Sensor, Failure> {
    // SAFETY: the crate's contract.
    let sensor = unsafe { pointer::read(sensor)? }.to_core()?;
    sensor.check()?;
    Ok(sensor)
}

/// Initializes `tracker` for a sensor's frames. It keeps `memory`, which needs `SALIENT_TRACKER_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_tracker_init(
    tracker: *mut salient_tracker_t,
    sensor: *const salient_sensor_t,
    memory: *mut u8,
    memory_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract, which also lets the tracker keep `memory`.
    run_to_status(|| unsafe {
        Slot::init(tracker, || {
            let grid = read_sensor(sensor)?.grid_size();
            Ok(TrackerState {
                tracker: Tracker::new(grid, pointer::as_slice_mut(memory, memory_bytes)?)?,
                memory: get_address_range(memory, memory_bytes),
                reserved_intake: null_mut(),
            })
        })
    })
}

/// Detects motion in the intake's complete frame. `changed` gets 1 if the frame should be
/// passed to a `salient_score` function. `scratch` needs `SALIENT_TRACKER_SCRATCH_BYTES`; on the
/// default grid any method's will do. Until scoring or `salient_track` ends the frame, the intake
/// must stay valid, and rejects the next frame with `SALIENT_ERROR_BUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_watch(
    tracker: *mut salient_tracker_t,
    intake: *mut salient_intake_t,
    scratch: *mut u8,
    scratch_bytes: usize,
    changed: *mut u8,
) -> salient_status_t {
    // SAFETY: the crate's contract, and the three buffers are checked to be disjoint.
    run_to_status(|| unsafe {
        let TrackerState { tracker, memory, reserved_intake } = get_standalone_tracker(tracker)?;
        let (changed, scratch_range) =
            (pointer::as_output(changed)?, get_address_range(scratch, scratch_bytes));
        IntakeState::run_locked(intake, |state| {
            require_disjoint(memory, &state.memory)?;
            require_disjoint(memory, &scratch_range)
                .and(require_disjoint(&state.memory, &scratch_range))?;
            let scratch = pointer::as_slice_mut(scratch, scratch_bytes)?;
            changed.write(tracker.watch(state.finish_and_retain()?, scratch)?.into());
            set_reserved(replace(reserved_intake, intake), false);
            set_reserved(intake, true);
            Ok(())
        })
    })
}

/// Writes the objects of the frame that was watched. `map` is null if it was not scored. Without
/// a `salient_watch` it returns `SALIENT_ERROR_NO_FRAME`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_track(
    tracker: *mut salient_tracker_t,
    map: *const salient_map_t,
    scratch: *mut u8,
    scratch_bytes: usize,
    tracks: *mut salient_tracks_t,
) -> salient_status_t {
    // SAFETY: the crate's contract, and the three buffers are checked to be disjoint.
    run_to_status(|| unsafe {
        let TrackerState { tracker, memory, reserved_intake } = get_standalone_tracker(tracker)?;
        set_reserved(replace(reserved_intake, null_mut()), false);
        let tracks = pointer::as_output(tracks)?;
        let scratch_range = get_address_range(scratch, scratch_bytes);
        require_disjoint(memory, &scratch_range)?;
        let read = || read_map(map, memory).and(read_map(map, &scratch_range));
        let map = (!map.is_null()).then(read).transpose()?;
        tracker.update(map.as_ref(), pointer::as_slice_mut(scratch, scratch_bytes)?)?;
        tracks.write(salient_tracks_t::new(
            tracker.objects(),
            tracker.departed(),
            tracker.was_cut(),
        ));
        Ok(())
    })
}

/// Writes the last frame's steadied map, with what moves at full value. `cells` needs
/// `SALIENT_MAP_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_tracker_map(
    tracker: *mut salient_tracker_t,
    cells: *mut u8,
    cells_bytes: usize,
    map: *mut salient_map_t,
) -> salient_status_t {
    // SAFETY: the crate's contract, and the two buffers are checked to be disjoint.
    run_to_status(|| unsafe {
        let TrackerState { tracker, memory, .. } = get_standalone_tracker(tracker)?;
        let map = pointer::as_output(map)?;
        require_disjoint(memory, &get_address_range(cells, cells_bytes))?;
        map.write(tracker.map(pointer::as_slice_mut(cells, cells_bytes)?)?.into());
        Ok(())
    })
}
