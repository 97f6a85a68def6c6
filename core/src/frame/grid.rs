use crate::error::require;
use crate::geometry::MAX_GRID;
use crate::memory::require_length;
use crate::{Error, Rect, Rotation, Size};

/// A frame reduced to a few thousand sRGB cells. [`Intake`](crate::Intake) produces it.
///
/// A scorer takes the grid by value, because it works in the grid's memory.
#[derive(Debug)]
pub struct Grid<'a> {
    pub(crate) cells: &'a mut [[u8; 3]],
    pub(crate) size: Size,
    /// The sensor's pixels that the cells cover.
    pub(crate) window: Rect,
    pub(crate) rotation: Rotation,
}

impl<'a> Grid<'a> {
    /// Wraps upright pixels in row-major order, one pixel a cell.
    ///
    /// # Errors
    /// If a dimension of `size` is zero or above 160, or `cells` is too short.
    pub fn new(cells: &'a mut [[u8; 3]], size: Size) -> Result<Self, Error> {
        require!("the grid's width", size.width, 1, MAX_GRID);
        require!("the grid's height", size.height, 1, MAX_GRID);
        let cells = require_length(cells, size.area())?;
        Ok(Self { cells, size, window: Rect::whole(size), rotation: Rotation::None })
    }

    /// Red, green and blue, row by row.
    pub fn cells(&self) -> &[[u8; 3]] {
        self.cells
    }

    /// The size in cells.
    pub fn size(&self) -> Size {
        self.size
    }
}
