//! A saliency map, and its upscaling.

use crate::error::require;
use crate::geometry::MAX_GRID;
use crate::invariant::DebugUnwrap;
use crate::memory::require_length;
use crate::scale::LinearMapping;
use crate::{Error, Rect, Rotation, Size, kernel};

/// How salient each cell of the grid is, from 0 to 255, row by row in the sensor's orientation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Map<'a> {
    cells: &'a [u8],
    size: Size,
    window: Rect,
    rotation: Rotation,
    strength: u8,
}

/// A [`Map`] without its cells, so that it can be kept while they are borrowed mutably.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct MapHeader {
    pub size: Size,
    pub window: Rect,
    pub rotation: Rotation,
    strength: u8,
}

impl MapHeader {
    pub fn attach_cells(self, cells: &[u8]) -> Result<Map<'_>, Error> {
        Ok(Map::over(cells, self.size, self.window, self.strength)?.with_rotation(self.rotation))
    }
}

impl<'a> Map<'a> {
    /// The [`strength`](Self::strength) from which a frame counts as having a subject.
    pub const PRESENT: u8 = 128;

    /// A map from any source, that covers a frame of `frame` pixels with `size` cells.
    ///
    /// # Errors
    /// If a side is zero, longer than 160 or longer than the frame's, or `cells` is too short.
    pub fn new(cells: &'a [u8], size: Size, frame: Size, strength: u8) -> Result<Self, Error> {
        require!("the map's width", size.width, 1, MAX_GRID.min(frame.width));
        require!("the map's height", size.height, 1, MAX_GRID.min(frame.height));
        let needed = size.area();
        let cells = cells.get(..needed).ok_or(Error::BufferTooSmall { needed })?;
        Ok(Self { cells, size, window: Rect::whole(frame), rotation: Rotation::None, strength })
    }

    /// Says that the map covers only a window of the sensor, whose corner is at `x` and `y`.
    ///
    /// # Errors
    /// If the window would then reach past pixel 65,535.
    pub fn placed_at(self, x: u16, y: u16) -> Result<Self, Error> {
        require!("the window's x", x, 0, u16::MAX - self.window.width);
        require!("the window's y", y, 0, u16::MAX - self.window.height);
        Ok(Self { window: Rect { x, y, ..self.window }, ..self })
    }

    /// [`new`](Self::new), for any window.
    pub(crate) fn over(
        cells: &'a [u8],
        size: Size,
        window: Rect,
        strength: u8,
    ) -> Result<Self, Error> {
        Ok(Self { window, ..Self::new(cells, size, window.size(), strength)? })
    }

    pub(crate) fn header(&self) -> MapHeader {
        let Self { size, window, rotation, strength, .. } = *self;
        MapHeader { size, window, rotation, strength }
    }

    /// The values.
    pub fn cells(&self) -> &'a [u8] {
        self.cells
    }

    /// The values, a row at a time.
    pub fn rows(&self) -> core::slice::ChunksExact<'a, u8> {
        self.cells.chunks_exact(self.size.dimensions().0)
    }

    /// The size in cells.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The size of the frame in pixels, or of the sensor's window if it has one.
    pub fn frame(&self) -> Size {
        self.window.size()
    }

    /// The sensor's pixels that the map covers.
    pub fn window(&self) -> Rect {
        self.window
    }

    /// How the sensor is mounted, which tells a crop where a subject's top is.
    pub fn rotation(&self) -> Rotation {
        self.rotation
    }

    /// Says how the sensor is mounted. A scorer's map knows already.
    #[must_use]
    pub fn with_rotation(self, rotation: Rotation) -> Self {
        Self { rotation, ..self }
    }

    /// The method's confidence that the frame has a subject, from 0 to 255. It is not scaled per frame.
    pub fn strength(&self) -> u8 {
        self.strength
    }

    /// Whether the strength reaches [`PRESENT`](Self::PRESENT).
    pub fn has_subject(&self) -> bool {
        self.strength >= Self::PRESENT
    }

    /// Replaces the strength, to apply a threshold of your own: 255 always finds a subject.
    #[must_use]
    pub fn with_strength(self, strength: u8) -> Self {
        Self { strength, ..self }
    }
}

/// Upscales a map to any size, a row at a time.
///
/// ```
/// use salient_core::{Map, Size, Upscaler};
///
/// let map = Map::new(&[0, 200], Size::new(2, 1), Size::new(4, 2), 255)?;
/// let mut scratch = [0; Upscaler::scratch_bytes(4)];
/// let mut upscaler = Upscaler::new(map, map.frame(), &mut scratch)?;
/// assert_eq!(upscaler.next_row(), Some(&[0, 50, 150, 200][..]));
/// # Ok::<(), salient_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Upscaler<'a> {
    map: Map<'a>,
    size: Size,
    next_y: usize,
    /// Two of the map's rows at full width, with their indices. Many output rows share them.
    row_cache: [(Option<usize>, &'a mut [u8]); 2],
    row: &'a mut [u8],
}

impl<'a> Upscaler<'a> {
    /// The scratch for rows of `width` pixels.
    pub const fn scratch_bytes(width: u16) -> usize {
        3 * width as usize
    }

    /// Starts at the top of `map`, upscaled to `size`.
    ///
    /// # Errors
    /// If `scratch` is too short.
    pub fn new(map: Map<'a>, size: Size, scratch: &'a mut [u8]) -> Result<Self, Error> {
        let mut scratch = require_length(scratch, Self::scratch_bytes(size.width))?;
        let mut row = || scratch.split_off_mut(..size.width.into()).debug_unwrap();
        Ok(Self { map, size, next_y: 0, row_cache: [(None, row()), (None, row())], row: row() })
    }

    /// The next row down, until all have been given.
    pub fn next_row(&mut self) -> Option<&[u8]> {
        if self.next_y >= usize::from(self.size.height) {
            return None;
        }
        let weights = LinearMapping::new(self.map.size.dimensions().1, self.size.dimensions().1)
            .locate(self.next_y);
        self.next_y += 1;
        if self.row_cache[1].0 == Some(weights.before)
            && self.row_cache[0].0 != Some(weights.before)
        {
            self.row_cache.swap(0, 1);
        }
        for ((cached_y, cached_row), source_y) in
            self.row_cache.iter_mut().zip([weights.before, weights.after])
        {
            if cached_y.replace(source_y) != Some(source_y) {
                kernel::resize_row(self.map.rows().nth(source_y)?, cached_row);
            }
        }
        let [(_, upper), (_, lower)] = &self.row_cache;
        kernel::lerp_rows(weights, upper, lower, self.row);
        Some(self.row)
    }
}
