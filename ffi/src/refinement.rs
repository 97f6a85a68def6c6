//! The second pass over the subject's region.

use salient_core::score::Refinement;
use salient_core::{Fused, Size};

use crate::pointer::{self, Slot, get_address_range, require_disjoint};
use crate::{
    Failure, SALIENT_ERROR_POINTER, read_map, run_to_status, salient_buffers_t, salient_map_t,
    salient_rect_t, salient_status_t, salient_weights_t,
};

/// The memory for `salient_refine_fused`: the region's pixels, and then their map.
pub const SALIENT_REFINEMENT_BYTES: usize = 12288;
const _: () = assert!(SALIENT_REFINEMENT_BYTES == Refinement::BYTES);

/// What a second pass reads from the frame.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct salient_refinement_t {
    /// False if the map has no subject, or its region would be the whole map. The rest is then 0.
    pub needed: bool,
    /// The subject and a margin.
    pub region: salient_rect_t,
    /// The width to resample the upright region to, as RGB888.
    pub width: u16,
    /// The height to resample it to.
    pub height: u16,
}

/// Plans the second pass for `map`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_refinement_init(
    refinement: *mut salient_refinement_t,
    map: *const salient_map_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        let plan = Refinement::new(&read_map(map, &(0..0))?).map(|pass| {
            let Size { width, height } = pass.size();
            salient_refinement_t { needed: true, region: pass.region().into(), width, height }
        });
        pointer::as_output(refinement)?.write(plan.unwrap_or_default());
        Ok(())
    })
}

unsafe fn refine(
    scorer: &Fused<'_>,
    map: *const salient_map_t,
    memory: *mut u8,
    memory_bytes: usize,
    buffers: *const salient_buffers_t,
) -> Result<(), Failure> {
    // SAFETY: the crate's contract.
    let salient_buffers_t { scratch, scratch_bytes, cells, cells_bytes } =
        unsafe { pointer::read(buffers)? };
    let memory_range = get_address_range(memory, memory_bytes);
    let scratch_range = get_address_range(scratch, scratch_bytes);
    let cells_range = get_address_range(cells, cells_bytes);
    require_disjoint(&memory_range, &scratch_range)?;
    require_disjoint(&memory_range, &cells_range)?;
    require_disjoint(&scratch_range, &cells_range)?;
    // SAFETY: the crate's contract. The map is not used once its cells are borrowed mutably.
    let map = unsafe { read_map(map, &scratch_range)? };
    if map.cells().as_ptr() != cells.cast_const() {
        return Err(Failure(SALIENT_ERROR_POINTER));
    }
    let Some(pass) = Refinement::new(&map) else { return Ok(()) };
    // SAFETY: the crate's contract, and the three buffers are disjoint.
    let result = unsafe {
        pass.apply(
            scorer,
            pointer::as_slice_mut(memory, memory_bytes)?,
            pointer::as_slice_mut(scratch, scratch_bytes)?,
            pointer::as_slice_mut(cells, cells_bytes)?,
        )
    };
    Ok(result.map(drop)?)
}

/// Scores the region again with the `medium` model, and merges the result into `map`'s cells,
/// which must be `buffers->cells`. `memory` needs `SALIENT_REFINEMENT_BYTES`, and starts with the
/// pixels that `salient_refinement_init` asked for. If it asked for none, this does nothing.
#[cfg(feature = "weights")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_refine_fused(
    map: *const salient_map_t,
    memory: *mut u8,
    memory_bytes: usize,
    buffers: *const salient_buffers_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { refine(&Fused::BUILT_IN, map, memory, memory_bytes, buffers) })
}

/// As `salient_refine_fused`, with the `small` model.
#[cfg(feature = "weights")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_refine_fused_small(
    map: *const salient_map_t,
    memory: *mut u8,
    memory_bytes: usize,
    buffers: *const salient_buffers_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { refine(&Fused::SMALL, map, memory, memory_bytes, buffers) })
}

/// As `salient_refine_fused`, with your own weights.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_refine_fused_with(
    weights: *const salient_weights_t,
    map: *const salient_map_t,
    memory: *mut u8,
    memory_bytes: usize,
    buffers: *const salient_buffers_t,
) -> salient_status_t {
    // SAFETY: the crate's contract. `get` succeeds only where `init` has put weights.
    run_to_status(|| unsafe {
        refine(&*Slot::<Fused<'_>>::get(weights)?, map, memory, memory_bytes, buffers)
    })
}
