//! Preprocessing: removes what a camera adds to a scene. `docs/fused.md` lists the steps.

mod aperture;
mod bars;
mod contrast;
mod stripes;

use crate::invariant::DebugUnwrap;
use crate::memory::const_max;
use crate::{Error, Grid, Map, Preset, Rect, Rotation, Size, kernel};
use aperture::Aperture;

pub(super) const SCRATCH_BYTES: usize =
    const_max([aperture::SCRATCH_BYTES, contrast::SCRATCH_BYTES]);

/// The scene for the papers' methods. [`Preset::Paper`] takes the grid as it is.
pub(super) fn prepare<'a>(
    grid: Grid<'a>,
    preset: Preset,
    scratch: &mut [u8],
) -> Result<(Grid<'a>, Placement), Error> {
    if preset == Preset::Paper {
        let placement = Placement::new(Rect::whole(grid.size), &grid);
        return Ok((grid, placement));
    }
    let (grid, placement) = remove_bars_and_stripes(grid);
    contrast::normalize(grid.cells, scratch)?;
    Ok((grid, placement))
}

/// The scene for `fused`, with two more steps. The caller masks its map with the aperture.
pub(super) fn prepare_for_network<'a>(
    grid: Grid<'a>,
    scratch: &mut [u8],
) -> Result<(Grid<'a>, Placement, Option<Aperture>), Error> {
    let (mut grid, placement) = remove_bars_and_stripes(grid);
    let aperture = Aperture::detect(&grid, scratch)?;
    if let Some(aperture) = &aperture {
        aperture.extend_image(&mut grid);
    }
    contrast::remove_color_cast(&mut grid, scratch)?;
    contrast::normalize(grid.cells, scratch)?;
    Ok((grid, placement, aperture))
}

/// Compacts the grid to the cells between any black bars, and flattens it if it is only stripes.
fn remove_bars_and_stripes(grid: Grid<'_>) -> (Grid<'_>, Placement) {
    let placement = Placement::new(bars::find_content(&grid), &grid);
    let size = placement.scene.size();
    if size != grid.size {
        kernel::swap_pairs(grid.cells, placement.index_pairs());
    }
    let cells = grid.cells.get_mut(..size.area()).debug_unwrap();
    let mut grid = Grid { cells, size, ..grid };
    stripes::suppress(&mut grid);
    (grid, placement)
}

/// The scene's position in the grid, and the grid's in the sensor.
pub(super) struct Placement {
    /// In cells.
    pub(super) scene: Rect,
    grid: Size,
    window: Rect,
    rotation: Rotation,
}

impl Placement {
    fn new(scene: Rect, grid: &Grid<'_>) -> Self {
        Self { scene, grid: grid.size, window: grid.window, rotation: grid.rotation }
    }

    /// The grid's map, from `cells` that start with the scene's. The bars get zeros.
    pub(super) fn make_map<'m>(&self, cells: &'m mut [u8], strength: u8) -> Result<Map<'m>, Error> {
        if self.scene.size() != self.grid {
            cells.get_mut(self.scene.size().area()..).debug_unwrap().fill(0);
            kernel::swap_pairs(cells, self.index_pairs().rev());
        }
        Ok(Map::over(cells, self.grid, self.window, strength)?.with_rotation(self.rotation))
    }

    /// Each cell's index in the scene, and its index in the grid.
    fn index_pairs(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        let (width, stride) = (self.scene.size().dimensions().0, self.grid.dimensions().0);
        let origin = usize::from(self.scene.y) * stride + usize::from(self.scene.x);
        (0..self.scene.size().area())
            .map(move |index| (index, origin + index / width * stride + index % width))
    }
}
