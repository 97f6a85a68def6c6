//! The background model: each cell's usual colour and deviation, and its previous luma.

use bytemuck::{Pod, Zeroable};

use crate::math::div_round;
use crate::track::settings::{FOREGROUND, FrameSettings};
use crate::{Rect, Size, kernel};

/// From this mask value on, a cell does not learn its colour.
const MIN_CONFIDENT_VALUE: u8 = 168;
/// The deviation of a cell that has been seen once, in quarters of a luma code.
const INITIAL_DEVIATION_Q2: u8 = 6;
/// The deviation of a cell that scrolls into view, which may be misaligned by part of a cell.
const SCROLLED_DEVIATION_Q2: u8 = 60;
/// The time constant of a cell's colour.
const COLOR_TIME_CONSTANT_MS: u32 = 1000;
/// The time constant of a cell's deviation.
const DEVIATION_TIME_CONSTANT_MS: u32 = 3000;
/// The upper limit of the deviation's learning rate, so that it averages several frames.
const MAX_DEVIATION_RATE_Q12: u32 = 400;
/// A foreground cell learns its deviation this many times slower.
const FOREGROUND_DEVIATION_DIVISOR: i32 = 10;
/// A foreground cell of low confidence learns its colour this many times slower.
const UNCERTAIN_COLOR_DIVISOR: i32 = 4;
/// The change threshold of a black cell with no deviation, in codes.
const MIN_THRESHOLD: i32 = 4;
/// The change threshold grows by this multiple of the deviation.
const DEVIATION_FACTOR_Q4: i32 = 40;
/// An outlier exceeds that threshold by this further multiple of the deviation.
const MARGIN_Q2: i32 = 14;
/// The same for sparse frames, where a subject that is missed gets no second frame.
const SPARSE_MARGIN_Q2: i32 = 8;
/// The least such margin in codes, because a young model may underestimate the deviation.
const MIN_MARGIN: i32 = 4;
/// With frames closer together than this, the change test reads the even and odd rows in turn.
const MIN_FULL_TEST_INTERVAL_MS: u32 = 60;
/// The change threshold grows by this ratio of the cell's brightness.
const BRIGHTNESS_FACTOR_Q8: i32 = 8;
/// A tracked cell at rest gains its distance from the model over this, in 16ths of a logit.
const HYSTERESIS_DIVISOR: u32 = 4;
/// The most that a tracked cell at rest gains, in 16ths of a logit.
const MAX_HYSTERESIS: u32 = 56;
/// A cell is bright if its green rises by more than this many codes, and by four deviations more.
const MIN_BRIGHT_RISE: i32 = 120;
/// The mask value that a bright cell is raised to.
const BRIGHT_VALUE: u8 = 180;
/// Under this mask value the network is sure, and a bright cell is not raised.
const MIN_DOUBTED_VALUE: u8 = 30;
/// The maximum number of cells that a global estimate reads.
const MAX_SAMPLE_COUNT: usize = 192;

/// Red, green and blue.
pub(in crate::track) type Rgb = [u8; 3];

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(in crate::track) struct Cell {
    pub color: Rgb,
    /// The mean absolute difference of the frames' luma from `color`'s.
    pub deviation_q2: u8,
    /// The luma in the previous frame.
    pub previous_luma: u8,
}

impl Cell {
    fn new(color: Rgb, deviation_q2: u8) -> Self {
        Self { color, deviation_q2, previous_luma: compute_luma(color) }
    }

    /// The largest difference that noise explains, in codes.
    fn get_threshold(&self) -> i32 {
        let noise_q8 = i32::from(self.deviation_q2) * DEVIATION_FACTOR_Q4 * 4;
        MIN_THRESHOLD + ((noise_q8 + i32::from(self.color[1]) * BRIGHTNESS_FACTOR_Q8) >> 8)
    }

    /// Whether `color` is the background's, within noise.
    pub(super) fn matches(&self, color: &Rgb) -> bool {
        self.is_within(color, self.get_threshold())
    }

    /// Whether `color` differs by a margin more than noise.
    #[inline(always)]
    fn is_outlier(&self, color: &Rgb, margin_q2: i32) -> bool {
        kernel::prevent_unroll();
        // Most cells are within the lowest threshold, which needs no arithmetic.
        !self.is_within(color, MIN_THRESHOLD + MIN_MARGIN) && {
            let margin = i32::from(self.deviation_q2) * margin_q2 / 16;
            !self.is_within(color, self.get_threshold() + margin.max(MIN_MARGIN))
        }
    }

    fn is_within(&self, color: &Rgb, threshold: i32) -> bool {
        let is_near = |channel: usize| {
            let difference = i32::from(color[channel]) - i32::from(self.color[channel]);
            (difference + threshold) as u32 <= 2 * threshold as u32
        };
        is_near(1) && is_near(0) && is_near(2)
    }

    /// Whether `color` differs from the previous frame by more than noise.
    pub fn has_changed(&self, color: Rgb) -> bool {
        i32::from(compute_luma(color).abs_diff(self.previous_luma)) > self.get_threshold()
    }
}

pub(in crate::track) fn compute_luma([red, green, blue]: Rgb) -> u8 {
    ((u32::from(red) + 2 * u32::from(green) + u32::from(blue) + 2) >> 2) as u8
}

/// The L1 distance between two colours, in codes.
#[inline(never)]
pub(in crate::track) fn measure_distance(first: &Rgb, second: &Rgb) -> u32 {
    first.iter().zip(second).map(|(first, &second)| u32::from(first.abs_diff(second))).sum()
}

/// Every `frame` argument has the model's size.
#[derive(Debug)]
pub(in crate::track) struct BackgroundModel<'a> {
    pub cells: &'a mut [Cell],
    pub size: Size,
    /// The number of frames learned since the last restart. 0 means that there is no model.
    pub age: u8,
    /// Counts calls of [`learn`](Self::learn), and wraps.
    pub frame_index: u8,
}

impl BackgroundModel<'_> {
    /// Takes all of `frame` as the background.
    #[inline(never)]
    pub fn restart(&mut self, frame: &[Rgb]) {
        kernel::zip_apply(self.cells, frame, |cell, &color| {
            *cell = Cell::new(color, INITIAL_DEVIATION_Q2);
        });
        self.age = 1;
    }

    /// Takes the part of `frame` in `area` as the background.
    #[inline(never)]
    pub fn absorb(&mut self, frame: &[Rgb], area: Rect, min_deviation_q2: u8) {
        for index in self.size.iterate_indices(area) {
            if let (Some(cell), Some(&color)) = (self.cells.get_mut(index), frame.get(index)) {
                *cell = Cell::new(color, cell.deviation_q2.max(min_deviation_q2));
            }
        }
    }

    /// The index difference between two cells that are `[dx, dy]` apart, for a wrapping sum.
    pub fn get_index_offset(&self, [dx, dy]: [i32; 2]) -> usize {
        (dy * i32::from(self.size.width) + dx) as usize
    }

    /// Visits a sample of `frame`'s cells, each with the model's cell that is `shift` away.
    pub fn sample(&self, frame: &[Rgb], shift: [i32; 2], mut visit: impl FnMut(&Cell, &Rgb)) {
        // An odd stride keeps the samples from lining up in columns.
        let stride = (frame.len() / MAX_SAMPLE_COUNT + 1) | 1;
        let (offset, mut index) = (self.get_index_offset(shift), 0);
        while let Some(color) = frame.get(index) {
            kernel::prevent_unroll();
            if let Some(cell) = self.cells.get(index.wrapping_add(offset)) {
                visit(cell, color);
            }
            index += stride;
        }
    }

    /// Follows the camera by whole cells. What comes into view is taken as background.
    pub fn scroll(&mut self, frame: &[Rgb], shift: [i32; 2]) {
        kernel::shift_in_place(self.cells, self.get_index_offset(shift));
        let find_edge = |shift: i32, length: u16| {
            let count = shift.unsigned_abs().min(length.into()) as u16;
            (if shift < 0 { 0 } else { length - count }, count)
        };
        let whole = Rect::whole(self.size);
        let (x, width) = find_edge(shift[0], whole.width);
        let (y, height) = find_edge(shift[1], whole.height);
        self.absorb(frame, Rect { x, width, ..whole }, SCROLLED_DEVIATION_Q2);
        self.absorb(frame, Rect { y, height, ..whole }, SCROLLED_DEVIATION_Q2);
    }

    /// The change test: the bounding box of the cells that clearly differ from the model.
    pub(super) fn find_changed_area(
        &self,
        frame: &[Rgb],
        settings: &FrameSettings,
    ) -> Option<Rect> {
        let width = self.size.dimensions().0;
        let row_stride: u8 = if settings.interval_ms < MIN_FULL_TEST_INTERVAL_MS { 2 } else { 1 };
        let margin_q2 = if settings.is_sparse() { SPARSE_MARGIN_Q2 } else { MARGIN_Q2 };
        let rows = self.cells.chunks_exact(width).zip(frame.chunks_exact(width)).zip(0..);
        let (mut area, mut evidence) = (None::<Rect>, 0);
        let first_row = self.frame_index % row_stride.min(self.size.height as u8).max(1);
        for ((cells, colors), y) in rows.skip(first_row.into()).step_by(row_stride.into()) {
            let pairs = || cells.iter().zip(colors);
            let is_outlier = |(cell, color): (&Cell, &Rgb)| cell.is_outlier(color, margin_q2);
            let Some(left) = pairs().position(is_outlier) else { continue };
            let right = pairs().rposition(is_outlier).unwrap_or(left);
            // Among thousands of cells, noise alone takes one just past its threshold.
            let is_strong = pairs().nth(left).is_some_and(|(cell, color)| {
                i32::from(color[1].abs_diff(cell.color[1])) > 2 * cell.get_threshold()
            });
            evidence += 1 + u32::from(right > left || is_strong);
            let row = Rect { x: left as u16, y, width: (right + 1 - left) as u16, height: 1 };
            area = Some(area.unwrap_or(row).union(row));
        }
        area.filter(|_| evidence > 1)
    }

    /// Raises `mask` in `area`, where a subject was in the last frame, in the cells that have not
    /// changed since. To the network, a subject at rest resembles a ghost.
    #[inline(never)]
    pub(super) fn apply_hysteresis(&self, frame: &[Rgb], area: Rect, mask: &mut [u8]) {
        for index in self.size.iterate_indices(area) {
            if let (Some(value), Some(cell), Some(color)) =
                (mask.get_mut(index), self.cells.get(index), frame.get(index))
                && !cell.has_changed(*color)
            {
                let gain = measure_distance(color, &cell.color) / HYSTERESIS_DIVISOR;
                *value = value.saturating_add(gain.min(MAX_HYSTERESIS) as u8);
            }
        }
    }

    /// Raises `mask` in the cells that have just become far brighter. The network takes some small
    /// pale objects in a grey scene for rain or a web, but those cover only part of a cell.
    #[inline(never)]
    pub(super) fn raise_bright_cells(&self, frame: &[Rgb], mask: &mut [u8]) {
        kernel::zip_apply(mask, self.cells.iter().zip(frame), |value, (cell, &[_, green, _])| {
            let exceeds = |old: u8| i32::from(green) - i32::from(old) > MIN_BRIGHT_RISE;
            if exceeds(cell.previous_luma)
                && exceeds(cell.color[1].saturating_add(cell.deviation_q2))
                && *value >= MIN_DOUBTED_VALUE
            {
                *value = BRIGHT_VALUE.max(*value);
            }
        });
    }

    /// The ratio of a sample of cells in which the frame matches the model, from 0 to 256.
    pub(super) fn measure_match_ratio_q8(&self, frame: &[Rgb]) -> u32 {
        let [mut match_count, mut count] = [0; 2];
        self.sample(frame, [0, 0], |cell, color| {
            (match_count, count) = (match_count + u32::from(cell.matches(color)), count + 1);
        });
        div_round(match_count << 8, count)
    }

    /// Updates every `stride`th cell by an exponential moving average, except where `mask` has
    /// foreground. `mask` starts at cell `first_index`. Successive calls take turns among the cells.
    pub(super) fn learn(
        &mut self,
        frame: &[Rgb],
        mask: &[u8],
        first_index: usize,
        interval_ms: u32,
        stride: u8,
    ) {
        let (age, period_ms) = (u32::from(self.age), interval_ms.min(60_000) * u32::from(stride));
        // A young model is the plain mean of its frames.
        let warm_up_rate_q12 = (u32::from(stride) << 12) / (age + u32::from(stride)).max(1);
        let get_rate_q12 = |time_constant_ms: u32, max_rate_q12: u32| {
            let rate_q12 = (period_ms << 12) / (period_ms + time_constant_ms).max(1);
            rate_q12.min(max_rate_q12).max(warm_up_rate_q12) as i32
        };
        let color_rate_q12 = get_rate_q12(COLOR_TIME_CONSTANT_MS, u32::MAX);
        let deviation_rate_q12 = get_rate_q12(DEVIATION_TIME_CONSTANT_MS, MAX_DEVIATION_RATE_Q12);
        // Rounding with a low-discrepancy dither lets a byte follow steps smaller than one code.
        let (turn, stride) = (self.frame_index / stride.max(1), usize::from(stride.max(1)));
        let dither_q12 = i32::from(turn.wrapping_mul(159)) << 4;
        let update = |value: &mut u8, target: i32, rate_q12: i32| {
            let step = ((target - i32::from(*value)) * rate_q12 + dither_q12) >> 12;
            *value = (i32::from(*value) + step) as u8;
        };
        let mut index = usize::from(self.frame_index) % stride;
        while let (Some(cell), Some(&color)) = (self.cells.get_mut(index), frame.get(index)) {
            let mask_value = mask.get(index.wrapping_sub(first_index)).copied().unwrap_or(0);
            let (color_rate_q12, deviation_rate_q12) = match mask_value < FOREGROUND {
                true => (color_rate_q12, deviation_rate_q12),
                false => (
                    if mask_value < MIN_CONFIDENT_VALUE {
                        color_rate_q12 / UNCERTAIN_COLOR_DIVISOR
                    } else {
                        0
                    },
                    deviation_rate_q12 / FOREGROUND_DEVIATION_DIVISOR,
                ),
            };
            // A difference that does not change from frame to frame is not noise.
            let luma = compute_luma(color);
            let change = 2 * i32::from(luma.abs_diff(cell.previous_luma)) + 1;
            let deviation = change.min(luma.abs_diff(compute_luma(cell.color)).into());
            update(&mut cell.deviation_q2, 4 * deviation.min(63), deviation_rate_q12);
            for (value, target) in cell.color.iter_mut().zip(color) {
                update(value, target.into(), color_rate_q12);
            }
            if mask_value < FOREGROUND {
                cell.previous_luma = luma;
            }
            index += stride;
        }
        self.age = self.age.saturating_add(1);
        self.frame_index = self.frame_index.wrapping_add(1);
    }

    /// Makes `frame` the previous frame.
    pub(super) fn store_luma(&mut self, frame: &[Rgb]) {
        kernel::zip_apply(self.cells, frame, |cell, &color| {
            cell.previous_luma = compute_luma(color);
        });
    }
}
