//! A second pass over the subject's region, at a higher resolution.

use super::Scorer;
use super::layout::Layout;
use crate::geometry::MAX_GRID;
use crate::invariant::DebugUnwrap;
use crate::map::MapHeader;
use crate::math::{LN_2_Q12, div_round, log2_q12, sigmoid_u8};
use crate::memory::require_length;
use crate::{Error, Grid, ImageFormat, ImageLayout, Map, Rect, Size};

/// The second pass's input for a landscape region: the built-in models' view.
const INPUT_SIZE: Size = Size::new(64, 48);
/// A cell counts as subject from this many eighths of the peak, which includes uncertain parts.
const SUBJECT_THRESHOLD_EIGHTHS: u32 = 3;
/// On each side, the region has a margin of the subject's length divided by this.
const SUBJECT_MARGIN_DIVISOR: u32 = 8;
/// The margin also includes the map's length divided by this.
const MAP_MARGIN_DIVISOR: u32 = 32;
/// The second map's weight in the mean of the logits, in eighths.
const SECOND_WEIGHT_EIGHTHS: i32 = 5;

/// Sharpens a map by scoring its subject's region again. It doubles a frame's cost.
///
/// It needs the region's pixels, from the same frame again or from the next one. The margin and
/// the weights were chosen for [`Fused`](super::Fused).
///
/// ```
/// use salient_core::score::Refinement;
/// use salient_core::{Format, Intake, Regional, Resampler, Scorer, Sensor, Size};
///
/// const SENSOR: Sensor = Sensor::new(Format::Gray8, 320, 240);
/// let mut frame = vec![[30; 320]; 240];
/// frame[100..160].iter_mut().for_each(|row| row[120..200].fill(220));
/// let (scorer, frame) = (Regional::DEFAULT, frame.as_flattened());
/// let mut scratch = [0; Regional::scratch_bytes(Size::new(64, 48))];
/// let (mut intake_memory, mut cells) = ([0; SENSOR.intake_bytes()], [0; 64 * 48]);
/// let mut intake = Intake::new(&SENSOR, &mut intake_memory)?;
/// let mut map = scorer.score(intake.whole(frame)?, &mut scratch, &mut cells)?;
///
/// let mut memory = [0; Refinement::BYTES];
/// if let Some(pass) = Refinement::new(&map) {
///     Resampler::new(&SENSOR, pass.region(), pass.layout(), &mut scratch, &mut memory)?
///         .whole(frame)?;
///     map = pass.apply(&scorer, &mut memory, &mut scratch, &mut cells)?;
/// }
/// assert!(map.cells()[26 * 64 + 32] > 200);
/// # Ok::<(), salient_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Refinement {
    /// The subject and its margin, in the first map's cells.
    cell_region: Rect,
    first_map: MapHeader,
}

impl Refinement {
    /// The memory for [`apply`](Self::apply): the region's pixels, and then their map.
    pub const BYTES: usize = 4 * INPUT_SIZE.area();

    /// Plans the second pass for `map`. Returns `None` if there is nothing to gain: it has no
    /// subject, or the region would be the whole map.
    pub fn new(map: &Map<'_>) -> Option<Self> {
        let (size, whole) = (map.size(), Rect::whole(map.size()));
        let subject = find_subject_bounds(map).filter(|_| map.has_subject())?;
        let margin = |subject_len: u16, map_len: u16| {
            let scaled = u32::from(subject_len) * (MAP_MARGIN_DIVISOR / SUBJECT_MARGIN_DIVISOR);
            div_round(scaled + u32::from(map_len), MAP_MARGIN_DIVISOR) as u16
        };
        let cell_region = subject
            .expanded(margin(subject.width, size.width), margin(subject.height, size.height))
            .intersection(whole)?;
        (cell_region != whole).then_some(Self { cell_region, first_map: map.header() })
    }

    /// The region to read again, in the sensor's pixels.
    pub fn region(&self) -> Rect {
        let (cells, MapHeader { size: map_size, window, .. }) = (self.cell_region, self.first_map);
        let to_pixels = |edge: u16, pixel_count: u16, cell_count: u16| {
            div_round(u32::from(edge) * u32::from(pixel_count), cell_count.into()) as u16
        };
        let [x, right] =
            [cells.x, cells.right()].map(|x| window.x + to_pixels(x, window.width, map_size.width));
        let [y, bottom] = [cells.y, cells.bottom()]
            .map(|y| window.y + to_pixels(y, window.height, map_size.height));
        Rect { x, y, width: right - x, height: bottom - y }
    }

    /// The size to resample the region to, once it is upright: 64×48 or 48×64.
    pub fn size(&self) -> Size {
        let upright = Layout::row_major(self.region().size()).rotated(self.first_map.rotation).size;
        let Size { width, height } = INPUT_SIZE;
        if upright.width < upright.height { Size::new(height, width) } else { INPUT_SIZE }
    }

    /// What a [`Resampler`](crate::Resampler) must write for [`apply`](Self::apply).
    pub fn layout(&self) -> ImageLayout {
        ImageLayout { format: ImageFormat::Rgb888, size: self.size() }
    }

    /// Scores the region's upright RGB888 pixels, which `memory` starts with, and
    /// [merges](Self::merge) the result into `cells`.
    ///
    /// # Errors
    /// If a buffer is too short. `scratch` must suit `scorer` on a grid of [`size`](Self::size).
    pub fn apply<'m>(
        &self,
        scorer: &impl Scorer,
        memory: &mut [u8],
        scratch: &mut [u8],
        cells: &'m mut [u8],
    ) -> Result<Map<'m>, Error> {
        let mut second_cells = require_length(memory, Self::BYTES)?;
        let pixels = second_cells.split_off_mut(..3 * INPUT_SIZE.area()).debug_unwrap();
        let grid = Grid::new(pixels.as_chunks_mut().0, self.size())?;
        self.merge(&scorer.score(grid, scratch, second_cells)?, cells)
    }

    /// Merges `second`, a map of the upright region, into `cells`, which still hold the first
    /// map. The strength is unchanged, and so are the cells if `second` has no subject.
    ///
    /// # Errors
    /// If `cells` is too short.
    pub fn merge<'m>(&self, second: &Map<'_>, cells: &'m mut [u8]) -> Result<Map<'m>, Error> {
        let MapHeader { size, rotation, .. } = self.first_map;
        let cells = require_length(cells, size.area())?;
        let target = Layout::row_major(size).cropped(self.cell_region).rotated(rotation);
        let ((width, height), mut row) = (target.size.dimensions(), [[0]; MAX_GRID as usize]);
        let row = row.get_mut(..width).debug_unwrap();
        let row_count = if second.has_subject() { height } else { 0 };
        for y in 0..row_count {
            let source = Layout::row_major(second.size());
            source.resample_row(second.cells().as_chunks().0, y, height, row);
            for (x, &[value]) in row.iter().enumerate() {
                let cell = cells.get_mut(target.index_of(x, y));
                cell.map(|cell| *cell = average_logits(*cell, value)).debug_unwrap();
            }
        }
        self.first_map.attach_cells(cells)
    }
}

/// The bounding box of the cells that reach [`SUBJECT_THRESHOLD_EIGHTHS`] of the map's peak.
fn find_subject_bounds(map: &Map<'_>) -> Option<Rect> {
    let peak = map.cells().iter().copied().fold(1, u8::max);
    let threshold = (SUBJECT_THRESHOLD_EIGHTHS * u32::from(peak)).div_ceil(8) as u8;
    let is_subject = |&value: &u8| value >= threshold;
    let row_bounds = (0..).zip(map.rows()).filter_map(|(y, row)| {
        let (first, last) = (row.iter().position(is_subject)?, row.iter().rposition(is_subject)?);
        Some(Rect { x: first as u16, y, width: (last + 1 - first) as u16, height: 1 })
    });
    row_bounds.reduce(Rect::union)
}

/// The probability whose logit is the weighted mean of those of `first` and `second`.
fn average_logits(first: u8, second: u8) -> u8 {
    let log2_odds_q12 = |value: u8| {
        let doubled = 2 * u32::from(value);
        log2_q12(doubled + 1) - log2_q12(511 - doubled)
    };
    let mean_q15 = (8 - SECOND_WEIGHT_EIGHTHS) * log2_odds_q12(first)
        + SECOND_WEIGHT_EIGHTHS * log2_odds_q12(second);
    // At most 9 × 2¹⁵ × ln 2 × 2¹², which is under 2³⁰.
    sigmoid_u8(((mean_q15 * LN_2_Q12 + (1 << 22)) >> 23) as i8)
}
