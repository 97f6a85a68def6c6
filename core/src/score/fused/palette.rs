//! The view's adaptive palette.

use super::view::View;
use crate::color::{Color, LabGrid, Quantizer};
use crate::math::AFFINITY;
use crate::memory::alloc_slice;
use crate::score::Trace;
use crate::{Error, Grid};

/// The maximum number of colours.
pub(super) const PALETTE_SIZE: usize = 64;

pub(super) const QUANTIZER: Quantizer = match Quantizer::new(8, 100, PALETTE_SIZE as u8) {
    Ok(quantizer) => quantizer,
    Err(_) => unreachable!(),
};

/// Returns the used part of `palette`, and fills `indices` with each cell's index in it.
pub(super) fn quantize_view<'p>(
    view: &View<'_>,
    mut scratch: &mut [u8],
    palette: &'p mut [Color],
    indices: &mut [u8],
    probe: &mut impl FnMut(Trace<'_>),
) -> Result<&'p [Color], Error> {
    let cells = alloc_slice(&mut scratch, view.size.area())?;
    for (y, row) in cells.chunks_exact_mut(view.size.dimensions().0).enumerate() {
        view.read_row(y, row);
    }
    probe(Trace::View(cells, view.size, view.orientation));
    let lab = LabGrid::from(Grid::new(cells, view.size)?);
    probe(Trace::Lab(lab.cells));
    let palette = QUANTIZER.quantize(&lab, scratch, palette, indices)?;
    probe(Trace::Palette(palette, indices));
    Ok(palette)
}

/// The similarity of two colours: 255 if they are equal, falling to 0 at a ΔE of 16.
pub(super) fn affinity_q8(squared_distance: u32) -> u32 {
    AFFINITY.get(squared_distance as usize).map_or(0, |&affinity| affinity.into())
}
