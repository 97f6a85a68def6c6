//! The network's input: the scene, upright and resampled to the size that it was trained on.

use crate::geometry::MAX_GRID;
use crate::invariant::DebugUnwrap;
use crate::score::layout::Layout;
use crate::{Grid, Rect, Size};

/// How the view differs from the upright scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    /// The brighter half goes to the left, so a scene and its mirror image get the same map.
    pub mirrored: bool,
    /// A portrait scene then has its rows and columns swapped, so every buffer has one shape.
    pub transposed: bool,
}

pub(super) struct View<'a> {
    pub(super) size: Size,
    pub(super) orientation: Orientation,
    scene: &'a mut [[u8; 3]],
    /// The scene's cells, and so its map's, in the view's order.
    layout: Layout,
}

impl<'a> View<'a> {
    /// A view of `size` cells of the scene's cells in `bounds`.
    pub(super) fn new(scene: Grid<'a>, bounds: Rect, size: Size) -> Self {
        let upright = Layout::row_major(scene.size).cropped(bounds).rotated(scene.rotation);
        let mirrored =
            sum_left_half(scene.cells, upright) < sum_left_half(scene.cells, upright.mirrored());
        let transposed = upright.size.width < upright.size.height;
        let layout = if mirrored { upright.mirrored() } else { upright };
        let layout = if transposed { layout.transposed() } else { layout };
        Self { size, orientation: Orientation { mirrored, transposed }, scene: scene.cells, layout }
    }

    /// Fills `row` with the view's row `y`.
    pub(super) fn read_row(&self, y: usize, row: &mut [[u8; 3]]) {
        self.layout.resample_row(self.scene, y, self.size.height.into(), row);
    }

    /// Releases the scene's memory. No row can be read after this.
    pub(super) fn take_memory(&mut self) -> &'a mut [u8] {
        core::mem::take(&mut self.scene).as_flattened_mut()
    }

    /// The inverse transform: fills the scene's `map` from `view_map`.
    pub(super) fn write_map(&self, view_map: &[u8], map: &mut [u8]) {
        let ((width, height), mut row) = (self.layout.size.dimensions(), [[0]; MAX_GRID as usize]);
        let row = row.get_mut(..width).debug_unwrap();
        for y in 0..height {
            Layout::row_major(self.size).resample_row(view_map.as_chunks().0, y, height, row);
            self.layout.write_row(row.as_flattened(), y, map);
        }
    }
}

/// The sum of green in the left half of every other row.
fn sum_left_half(cells: &[[u8; 3]], layout: Layout) -> u32 {
    (0..layout.size.dimensions().1).step_by(2).map(|y| layout.sum_left_green(cells, y)).sum()
}
