use salient_core::{Background, Fused, Map, Regional, Scorer, Size};

use crate::pointer::{self, AddressRange, Slot, get_address_range, require_disjoint};
use crate::sensor::parse_rotation;
use crate::{
    Failure, IntakeState, SALIENT_ERROR_SETTING, run_to_status, salient_intake_t, salient_status_t,
};

/// How salient each cell of the grid is.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct salient_map_t {
    /// From 0 to 255, row by row.
    pub cells: *const u8,
    /// In cells.
    pub width: u16,
    /// In cells.
    pub height: u16,
    /// In pixels.
    pub frame_width: u16,
    /// In pixels.
    pub frame_height: u16,
    /// The confidence that anything is there. From 128 on, the frame has a subject.
    pub strength: u8,
    /// If the sensor has a window: its first column. The frame's size above is then the window's.
    pub window_x: u16,
    /// The window's first row.
    pub window_y: u16,
    /// The sensor's `rotation`, which tells a crop where a subject's top is.
    pub rotation: u16,
}

impl From<Map<'_>> for salient_map_t {
    fn from(map: Map<'_>) -> Self {
        let (Size { width, height }, Size { width: frame_width, height: frame_height }) =
            (map.size(), map.frame());
        Self {
            cells: map.cells().as_ptr(),
            width,
            height,
            frame_width,
            frame_height,
            strength: map.strength(),
            window_x: map.window().x,
            window_y: map.window().y,
            rotation: 90 * map.rotation() as u16,
        }
    }
}

/// C's map, whose cells do not overlap the buffer at `written`.
pub(crate) unsafe fn read_map<'a>(
    map: *const salient_map_t,
    written: &AddressRange,
) -> Result<Map<'a>, Failure> {
    // SAFETY: the crate's contract.
    let map = unsafe { pointer::read(map)? };
    let (size, frame) =
        (Size::new(map.width, map.height), Size::new(map.frame_width, map.frame_height));
    require_disjoint(&get_address_range(map.cells, size.area()), written)?;
    // SAFETY: the crate's contract, for which the length is the map's area.
    let cells = unsafe { pointer::as_slice(map.cells, size.area())? };
    let rotation = parse_rotation(map.rotation).ok_or(Failure(SALIENT_ERROR_SETTING))?;
    let positioned =
        Map::new(cells, size, frame, map.strength)?.placed_at(map.window_x, map.window_y)?;
    Ok(positioned.with_rotation(rotation))
}

/// The buffers that scoring uses. They may have any alignment and hold anything.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct salient_buffers_t {
    /// Free again when the call returns.
    pub scratch: *mut u8,
    /// At least the method's `SALIENT_..._SCRATCH_BYTES`.
    pub scratch_bytes: usize,
    /// Gets the map.
    pub cells: *mut u8,
    /// At least `SALIENT_MAP_BYTES`.
    pub cells_bytes: usize,
}

/// Weights that have been checked. Do not copy or move it once it is set up.
#[derive(Debug)]
#[repr(C)]
pub struct salient_weights_t {
    /// Private.
    pub opaque: [usize; 4],
}

pub(crate) unsafe fn score(
    scorer: &impl Scorer,
    intake: *mut salient_intake_t,
    buffers: *const salient_buffers_t,
    map: *mut salient_map_t,
) -> Result<(), Failure> {
    // SAFETY: the crate's contract.
    unsafe {
        IntakeState::run_locked(intake, |state| {
            crate::set_reserved(intake, false);
            score_frame(scorer, state, buffers, map)
        })
    }
}

unsafe fn score_frame(
    scorer: &impl Scorer,
    state: &mut IntakeState,
    buffers: *const salient_buffers_t,
    map: *mut salient_map_t,
) -> Result<(), Failure> {
    // SAFETY: the crate's contract.
    let (buffers, map) = unsafe { (pointer::read(buffers)?, pointer::as_output(map)?) };
    let salient_buffers_t { scratch, scratch_bytes, cells, cells_bytes } = buffers;
    let ranges = [get_address_range(scratch, scratch_bytes), get_address_range(cells, cells_bytes)];
    require_disjoint(&ranges[0], &ranges[1])?;
    ranges.iter().try_for_each(|range| require_disjoint(range, &state.memory))?;
    // SAFETY: the crate's contract, and they do not overlap.
    let (scratch, cells) = unsafe {
        (pointer::as_slice_mut(scratch, scratch_bytes)?, pointer::as_slice_mut(cells, cells_bytes)?)
    };
    map.write(scorer.score(state.finish()?, scratch, cells)?.into());
    Ok(())
}

/// Ends the frame and scores it by regional histograms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_score_regional(
    intake: *mut salient_intake_t,
    buffers: *const salient_buffers_t,
    map: *mut salient_map_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { score(&Regional::DEFAULT, intake, buffers, map) })
}

/// Ends the frame and scores it by background contrast.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_score_background(
    intake: *mut salient_intake_t,
    buffers: *const salient_buffers_t,
    map: *mut salient_map_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { score(&Background::DEFAULT, intake, buffers, map) })
}

/// Ends the frame and scores it by the fused method, with the built-in `medium` model.
/// The built-in models were trained on research data that states no licence.
#[cfg(feature = "weights")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_score_fused(
    intake: *mut salient_intake_t,
    buffers: *const salient_buffers_t,
    map: *mut salient_map_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { score(&Fused::BUILT_IN, intake, buffers, map) })
}

/// As `salient_score_fused`, with the `small` model. It needs `SALIENT_FUSED_SMALL_SCRATCH_BYTES`.
#[cfg(feature = "weights")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_score_fused_small(
    intake: *mut salient_intake_t,
    buffers: *const salient_buffers_t,
    map: *mut salient_map_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { score(&Fused::SMALL, intake, buffers, map) })
}

/// Checks a weights file of your own. `weights` keeps `file`, which may lie in flash.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_weights_init(
    weights: *mut salient_weights_t,
    file: *const u8,
    file_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract, which also lets the weights keep `file`.
    run_to_status(|| unsafe {
        Slot::init(weights, || Ok(Fused::new(pointer::as_slice(file, file_bytes)?)?))
    })
}

/// Gives the scratch that checked weights need, on every grid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_weights_scratch_bytes(
    weights: *const salient_weights_t,
    bytes: *mut usize,
) -> salient_status_t {
    // SAFETY: the crate's contract. `get` succeeds only where `init` has put weights.
    run_to_status(|| unsafe {
        let needed = (*Slot::<Fused<'_>>::get(weights)?).model_scratch_bytes();
        pointer::as_output(bytes)?.write(needed);
        Ok(())
    })
}

/// As `salient_score_fused`, with your own weights.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_score_fused_with(
    weights: *const salient_weights_t,
    intake: *mut salient_intake_t,
    buffers: *const salient_buffers_t,
    map: *mut salient_map_t,
) -> salient_status_t {
    // SAFETY: the crate's contract. `get` succeeds only where `init` has put weights.
    run_to_status(|| unsafe { score(&*Slot::<Fused<'_>>::get(weights)?, intake, buffers, map) })
}
