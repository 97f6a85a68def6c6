use super::{Objects, objects};
use crate::kernel;
use crate::math::ratio_q15;
use crate::memory::{alloc_slice, alloc_zeroed, bytes_for, require_length};
use crate::{Error, Map, Rect, Size};

/// Steadies a video's maps and its best object's box.
///
/// A temporal filter. The map is an exponential moving average whose learning rate grows with a
/// frame's difference from it, and which restarts at a scene cut. Each edge of the box has a
/// deadband of one cell. A subject's presence has hysteresis.
#[derive(Debug)]
pub struct Steadier<'a> {
    means_q8: &'a mut [u16],
    cells: &'a mut [u8],
    strength_q8: u16,
    /// The strength that was reported.
    strength: u8,
    /// The last map's size and window.
    geometry: Option<(Size, Rect)>,
    previous_bounds: Option<Rect>,
}

/// The minimum weight of a new frame: 1/8.
const MIN_LEARNING_RATE_Q15: u32 = 1 << 12;
/// The relative change of the map that counts as a scene cut: 60 %.
const CUT_CHANGE_Q15: u32 = 19_661;
/// The change of strength that counts as a scene cut.
const CUT_STRENGTH_CHANGE: u8 = 128;
/// The lower threshold of the hysteresis: below this strength, a subject is no longer present.
const RELEASE_STRENGTH: u8 = 96;

impl<'a> Steadier<'a> {
    /// The memory for maps of this size.
    pub const fn bytes(map: Size) -> usize {
        bytes_for::<u16>(map.area()) + bytes_for::<u8>(map.area())
    }

    /// A steadier that has seen no frame, for maps of up to `size`'s area.
    ///
    /// # Errors
    /// If `memory` is too short.
    pub fn new(size: Size, memory: &'a mut [u8]) -> Result<Self, Error> {
        let memory = &mut require_length(memory, Self::bytes(size))?;
        let (means_q8, cells) =
            (alloc_zeroed(memory, size.area())?, alloc_slice(memory, size.area())?);
        Ok(Self {
            means_q8,
            cells,
            strength_q8: 0,
            strength: 0,
            geometry: None,
            previous_bounds: None,
        })
    }

    /// Discards the history.
    pub fn reset(&mut self) {
        self.geometry = None;
    }

    /// The last steadied map.
    pub(crate) fn map(&self) -> Option<Map<'_>> {
        let (size, window) = self.geometry?;
        Map::over(self.cells, size, window, self.strength).ok()
    }

    /// Takes the next frame's map. Returns the steadied map and its [`objects`], whose scratch
    /// this needs.
    ///
    /// # Errors
    /// If the map is larger than [`new`](Self::new) was told, or `scratch` is too short.
    pub fn update(
        &mut self,
        map: &Map<'_>,
        scratch: &mut [u8],
    ) -> Result<(Map<'_>, Objects), Error> {
        let too_small = Error::BufferTooSmall { needed: Self::bytes(map.size()) };
        let cells = self.cells.get_mut(..map.cells().len()).ok_or(too_small)?;
        let geometry = Some((map.size(), map.window()));
        let is_same_scene = core::mem::replace(&mut self.geometry, geometry) == geometry
            && map.strength().abs_diff(round_q8(self.strength_q8)) < CUT_STRENGTH_CHANGE;
        let learning_rate_q15 =
            if is_same_scene { compute_learning_rate_q15(cells, map.cells()) } else { 1 << 15 };
        let update_ema = |mean_q8: &mut u16, value: u8| {
            let error_q8 = (i32::from(value) << 8) - i32::from(*mean_q8);
            *mean_q8 = (i32::from(*mean_q8) + ((error_q8 * learning_rate_q15 as i32) >> 15)) as u16;
            round_q8(*mean_q8)
        };
        kernel::zip_apply(
            cells,
            self.means_q8.iter_mut().zip(map.cells()),
            |cell, (mean_q8, &value)| {
                *cell = update_ema(mean_q8, value);
            },
        );
        let strength = update_ema(&mut self.strength_q8, map.strength());
        let is_latched =
            is_same_scene && self.strength >= Map::PRESENT && strength >= RELEASE_STRENGTH;
        self.strength = if is_latched { strength.max(Map::PRESENT) } else { strength };
        let steady = Map::over(cells, map.size(), map.window(), self.strength)?
            .with_rotation(map.rotation());

        let mut objects = objects(&steady, scratch)?;
        if let (Some(best), Some(previous_bounds)) =
            (objects.first_mut(), self.previous_bounds.filter(|_| learning_rate_q15 < 1 << 15))
        {
            best.set_bounds(apply_deadband(previous_bounds, best.bounds, map));
        }
        self.previous_bounds = objects.first().map(|best| best.bounds);
        Ok((steady, objects))
    }
}

fn round_q8(value_q8: u16) -> u8 {
    ((u32::from(value_q8) + 128) >> 8) as u8
}

/// The weight of the new frame. It grows with the square of the change.
fn compute_learning_rate_q15(old: &[u8], new: &[u8]) -> u32 {
    // A large map is sampled. An odd stride keeps the samples from lining up in columns.
    let stride = (new.len() / 1024) | 1;
    let samples = kernel::step_by(stride, old).zip(kernel::step_by(stride, new));
    let [difference_sum, max_sum] =
        kernel::sum_by(samples, |(old, new)| [old.abs_diff(new).into(), old.max(new).into()]);
    let change_q15 = ratio_q15(difference_sum.into(), max_sum.into()).min(CUT_CHANGE_Q15);
    (((change_q15 << 15) / CUT_CHANGE_Q15).pow(2) >> 15).max(MIN_LEARNING_RATE_Q15)
}

/// Keeps each edge of `previous` from which `current`'s differs by at most one cell.
fn apply_deadband(previous: Rect, current: Rect, map: &Map<'_>) -> Rect {
    let filter_axis = |previous: [u16; 2], current: [u16; 2], pixels: u16, cells: u16| {
        let deadband = pixels.div_ceil(cells.max(1));
        let [start, end] = each!([0, 1], |edge| {
            let is_near = previous[edge].abs_diff(current[edge]) <= deadband;
            if is_near { previous[edge] } else { current[edge] }
        });
        if start < end { (start, end - start) } else { (current[0], current[1] - current[0]) }
    };
    let (frame, size) = (map.frame(), map.size());
    let columns = |rect: Rect| [rect.x, rect.right()];
    let rows = |rect: Rect| [rect.y, rect.bottom()];
    let (x, width) = filter_axis(columns(previous), columns(current), frame.width, size.width);
    let (y, height) = filter_axis(rows(previous), rows(current), frame.height, size.height);
    Rect { x, y, width, height }
}
