use core::sync::atomic::{AtomicBool, Ordering};

use salient_core::{AnyIntake, Error, Grid, Sensor};

use crate::lock::Lock;
use crate::pointer::{self, AddressRange, Slot};
use crate::{
    Failure, SALIENT_ERROR_BUSY, SALIENT_ERROR_ORDER, run_to_status, salient_sensor_t,
    salient_status_t,
};

/// Reduces frames to a grid while their bytes arrive. Do not copy or move it once it is initialized.
#[derive(Debug)]
#[repr(C)]
pub struct salient_intake_t {
    /// Private.
    pub opaque: [usize; 48],
}

pub(crate) struct IntakeState {
    intake: AnyIntake<'static>,
    pub(crate) memory: AddressRange,
    is_frame_open: bool,
    /// The grid of a frame that has been watched and not yet scored.
    retained_grid: Option<Grid<'static>>,
}

struct LockedIntake {
    lock: Lock,
    /// Set from `salient_watch` until scoring or `salient_track`. It is outside the lock, so that
    /// clearing it cannot make an interrupt's push fail.
    is_reserved: AtomicBool,
    state: IntakeState,
}

/// Reserves the intake's grid for the frame that was watched, or releases it. Null is ignored.
pub(crate) unsafe fn set_reserved(intake: *mut salient_intake_t, is_reserved: bool) {
    // SAFETY: the crate's contract. `get` succeeds only where `init` has put a state.
    unsafe {
        if let Ok(locked) = Slot::<LockedIntake>::get(intake) {
            (*locked).is_reserved.store(is_reserved, Ordering::Release);
        }
    }
}

impl IntakeState {
    /// Runs `operation` on the state, unless this call has interrupted another one on the same intake.
    #[inline(always)]
    pub(crate) unsafe fn run_locked(
        intake: *mut salient_intake_t,
        operation: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        // SAFETY: the crate's contract. `get` succeeds only where `init` has put a state.
        let locked = unsafe { Slot::<LockedIntake>::get(intake)? };
        // SAFETY: the lock excludes every other call.
        unsafe { (*locked).lock.try_run(|| operation(&mut (*locked).state)) }
    }

    /// [`run_locked`](Self::run_locked) for the camera's calls, which a reserved intake rejects.
    #[inline(always)]
    unsafe fn run_if_unreserved(
        intake: *mut salient_intake_t,
        operation: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        // SAFETY: as in `run_locked`.
        unsafe {
            match (*Slot::<LockedIntake>::get(intake)?).is_reserved.load(Ordering::Acquire) {
                true => Err(Failure(SALIENT_ERROR_BUSY)),
                false => Self::run_locked(intake, operation),
            }
        }
    }

    fn require_frame(&self) -> Result<(), Failure> {
        if self.is_frame_open { Ok(()) } else { Err(Failure(SALIENT_ERROR_ORDER)) }
    }

    pub(crate) fn finish(&mut self) -> Result<Grid<'_>, Failure> {
        if let Some(grid) = self.retained_grid.take() {
            return Ok(grid);
        }
        self.require_frame()?;
        self.is_frame_open = false;
        Ok(self.intake.finish()?)
    }

    /// Ends the frame, and keeps its grid for `finish`.
    pub(crate) fn finish_and_retain(&mut self) -> Result<&Grid<'_>, Failure> {
        self.require_frame()?;
        // SAFETY: the grid is in the intake's memory, which outlasts the state. Nothing writes
        // there until `salient_begin`, which drops the grid first.
        let grid = unsafe { core::mem::transmute::<Grid<'_>, Grid<'static>>(self.finish()?) };
        Ok(self.retained_grid.insert(grid))
    }
}

/// Initializes `intake`. It keeps `memory`, which needs `SALIENT_INTAKE_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_intake_init(
    intake: *mut salient_intake_t,
    sensor: *const salient_sensor_t,
    memory: *mut u8,
    memory_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        init_intake(intake, sensor, memory, memory_bytes, AnyIntake::new_raw)
    })
}

/// Initializes `intake` for a sensor whose format is `SALIENT_FORMAT_JPEG`. It is then used like any
/// other. It keeps `memory`, which needs `SALIENT_JPEG_INTAKE_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_jpeg_intake_init(
    intake: *mut salient_intake_t,
    sensor: *const salient_sensor_t,
    memory: *mut u8,
    memory_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        init_intake(intake, sensor, memory, memory_bytes, AnyIntake::new_jpeg)
    })
}

unsafe fn init_intake(
    intake: *mut salient_intake_t,
    sensor: *const salient_sensor_t,
    memory: *mut u8,
    memory_bytes: usize,
    new: impl FnOnce(&Sensor, &'static mut [u8]) -> Result<AnyIntake<'static>, Error>,
) -> Result<(), Failure> {
    // SAFETY: the crate's contract, which also lets the intake keep `memory`.
    unsafe {
        Slot::init(intake, || {
            let sensor = pointer::read(sensor)?.to_core()?;
            let intake = new(&sensor, pointer::as_slice_mut(memory, memory_bytes)?)?;
            let state = IntakeState {
                intake,
                memory: pointer::get_address_range(memory, memory_bytes),
                is_frame_open: false,
                retained_grid: None,
            };
            Ok(LockedIntake { lock: Lock::default(), is_reserved: AtomicBool::new(false), state })
        })
    }
}

/// Begins a frame, and discards any partial one. From an interrupt, while the last frame is being
/// watched or scored, it returns `SALIENT_ERROR_BUSY` and changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_begin(intake: *mut salient_intake_t) -> salient_status_t {
    let begin = |state: &mut IntakeState| {
        state.retained_grid = None;
        state.intake.abandon();
        state.is_frame_open = true;
        Ok(())
    };
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { IntakeState::run_if_unreserved(intake, begin) })
}

/// Consumes the frame's next bytes. Chunks may have any length and may split pixels. The work is
/// bounded by the length, which suits an interrupt handler. While a frame is being scored it
/// returns `SALIENT_ERROR_BUSY` and changes nothing. An empty chunk may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_push(
    intake: *mut salient_intake_t,
    chunk: *const u8,
    chunk_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        IntakeState::run_if_unreserved(intake, |state| {
            let chunk = pointer::as_slice(chunk, chunk_bytes)?;
            state.require_frame()?;
            Ok(state.intake.push(chunk)?)
        })
    })
}
