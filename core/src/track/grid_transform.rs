//! Converts between the grid's cells and the sensor's pixels.

use crate::math::div_round;
use crate::{Error, Map, Rect, Size};

#[derive(Clone, Copy, Debug)]
pub(super) struct GridTransform {
    pub grid: Size,
    /// The sensor's pixels that the grid covers.
    pub window: Rect,
}

impl GridTransform {
    /// The length of a cell's side, in pixels.
    pub fn get_cell_size(&self) -> u16 {
        self.window.width.div_ceil(self.grid.width.max(1))
    }

    /// The cells of a box that is given in pixels.
    #[inline(never)]
    pub fn to_cells(self, bounds: Rect) -> Rect {
        let Self { grid, window } = self;
        let convert_span =
            |start: u16, end: u16, origin: u16, pixel_count: u16, cell_count: u16| {
                let convert = |pixel: u16| {
                    let offset = pixel.saturating_sub(origin).min(pixel_count);
                    div_round(u32::from(offset) * u32::from(cell_count), pixel_count.into()) as u16
                };
                (convert(start), convert(end) - convert(start))
            };
        let (right, bottom) =
            (bounds.x.saturating_add(bounds.width), bounds.y.saturating_add(bounds.height));
        let (x, width) = convert_span(bounds.x, right, window.x, window.width, grid.width);
        let (y, height) = convert_span(bounds.y, bottom, window.y, window.height, grid.height);
        Rect { x, y, width, height }
    }

    #[inline(never)]
    pub fn create_map<'m>(&self, cells: &'m [u8], strength: u8) -> Result<Map<'m>, Error> {
        Map::over(cells, self.grid, self.window, strength)
    }
}
