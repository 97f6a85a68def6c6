use super::Trace;
use crate::{Error, Grid, Map, Size};

impl<'a> Map<'a> {
    /// The map of `grid`, with its size, window and rotation, for a [`Scorer`] of your own.
    ///
    /// # Errors
    /// If `cells` is too short.
    pub fn for_grid(grid: &Grid<'_>, cells: &'a [u8], strength: u8) -> Result<Self, Error> {
        Ok(Self::over(cells, grid.size, grid.window, strength)?.with_rotation(grid.rotation))
    }
}

/// A saliency method. The built-in ones also have a `const fn scratch_bytes(grid: Size)`.
///
/// ```
/// use salient_core::{Error, Grid, Map, Scorer, Size};
///
/// /// Whatever is red is salient.
/// struct Redness;
///
/// impl Scorer for Redness {
///     fn scratch_needed(&self, _grid: Size) -> usize {
///         0
///     }
///
///     fn score<'m>(&self, grid: Grid<'_>, _: &mut [u8], cells: &'m mut [u8]) -> Result<Map<'m>, Error> {
///         for (cell, &[red, green, blue]) in cells.iter_mut().zip(grid.cells()) {
///             *cell = red.saturating_sub(green.max(blue));
///         }
///         Map::for_grid(&grid, cells, 255)
///     }
/// }
///
/// let (mut pixels, mut cells) = ([[200, 20, 20], [90, 90, 90]], [0; 2]);
/// let map = Redness.score(Grid::new(&mut pixels, Size::new(2, 1))?, &mut [], &mut cells)?;
/// assert_eq!(map.cells(), [180, 0]);
/// # Ok::<(), Error>(())
/// ```
pub trait Scorer {
    /// The scratch that this scorer needs for a grid of the given size.
    fn scratch_needed(&self, grid: Size) -> usize;

    /// Writes the map to `cells`, which needs a byte for each cell of the grid.
    /// A flat frame gives zeros.
    ///
    /// # Errors
    /// If a buffer is too short.
    fn score<'m>(
        &self,
        grid: Grid<'_>,
        scratch: &mut [u8],
        cells: &'m mut [u8],
    ) -> Result<Map<'m>, Error>;

    /// [`score`](Self::score), passing each stage's result to `probe`. By default there is none.
    ///
    /// # Errors
    /// If a buffer is too short.
    #[doc(hidden)]
    fn trace<'m>(
        &self,
        grid: Grid<'_>,
        scratch: &mut [u8],
        cells: &'m mut [u8],
        _probe: &mut impl FnMut(Trace<'_>),
    ) -> Result<Map<'m>, Error> {
        self.score(grid, scratch, cells)
    }
}

/// The probe of [`Scorer::score`] in the built-in methods, which the compiler removes.
pub(super) fn ignore_trace(_: Trace<'_>) {}
