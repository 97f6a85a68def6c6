//! Automatic gain control (AGC): maps a grid of 16-bit codes of unknown range to 8-bit levels.
//!
//! Normalizing each frame to its own range would make a static scene flicker with noise, and darken
//! it when a warm body enters. So the window of codes is fitted to the first frame and then held.
//! Its edges move at a limited slew rate, and only while it clips the scene or is far too wide.

use crate::kernel;

/// The minimum window, in codes, which limits the gain to 4.
const MIN_SPAN: i32 = 64;
/// The maximum fitted window, in codes.
const MAX_SPAN: i32 = 1 << 17;
/// The minimum window, in median differences between adjacent cells. That difference estimates the
/// noise, which then has a standard deviation of about 4 levels at most.
const MIN_SPAN_PER_NOISE: i32 = 64;
/// One cell in this many, at each end of the range, is an outlier such as a dead pixel.
const OUTLIER_DIVISOR: usize = 512;
/// An edge moves outward while more than one cell in this many is clipped at it.
const CLIPPING_DIVISOR: usize = 16;
/// An edge moves by the window's span divided by this in one frame: half a level at most.
const SLEW_DIVISOR: i32 = 512;
/// The bins of the histogram of levels. A cell in the first or the last counts as clipped.
const BIN_COUNT: usize = 32;
/// The window narrows while the scene spans fewer bins than this.
const MIN_OCCUPIED_BINS: usize = 4;

/// Stores a 16-bit code in a cell until its window is known.
pub(super) fn pack_code(code: u16) -> [u8; 3] {
    let [low, high] = code.to_le_bytes();
    [low, high, 0]
}

/// The inverse of [`pack_code`].
pub(crate) fn unpack_code(cell: &[u8; 3]) -> u16 {
    u16::from_le_bytes([cell[0], cell[1]])
}

/// The range of codes that maps linearly onto the levels 0 to 255.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CodeWindow {
    pub(crate) start_q4: i32,
    pub(crate) span_q4: i32,
}

impl CodeWindow {
    /// A window of `span` codes, centred between `min` and `max`.
    pub(crate) fn centered([min, max]: [u16; 2], span: i32) -> Self {
        Self { start_q4: 8 * (i32::from(min) + i32::from(max) - span), span_q4: 16 * span }
    }

    /// Returns the function from a Q4 code to its level. Codes outside the window saturate.
    pub(crate) fn to_mapping(self) -> impl Fn(i32) -> u8 {
        let gain_q23 = (255 << 23) / self.span_q4.max(1) as u32;
        move |code_q4| {
            let offset_q4 = (code_q4 - self.start_q4).max(0).min(self.span_q4);
            ((offset_q4 as u32 * gain_q23 + (1 << 22)) >> 23) as u8
        }
    }
}

/// The state that lasts from frame to frame. The default has seen no frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct AutoGain {
    window: CodeWindow,
    /// The window does not narrow below this, which keeps the noise small.
    min_span_q4: i32,
}

impl AutoGain {
    /// Updates the window from the codes in `cells`, and replaces each code with its grey level.
    #[inline(never)]
    pub(super) fn normalize(&mut self, cells: &mut [[u8; 3]]) {
        if self.window.span_q4 == 0 || !self.adapt_window(cells) {
            self.fit_window(cells);
        }
        let to_level = self.window.to_mapping();
        for cell in cells {
            kernel::prevent_unroll();
            *cell = [to_level(16 * i32::from(unpack_code(cell))); 3];
        }
    }

    /// Fits the window to the scene, with a quarter of the scene's range as headroom at each end.
    fn fit_window(&mut self, cells: &[[u8; 3]]) {
        let (count, read_code) = (cells.len(), |index| cells.get(index).map_or(0, unpack_code));
        let outlier_count = count / OUTLIER_DIVISOR;
        let range @ [min, max] = [1 + outlier_count, count - outlier_count]
            .map(|rank| select_by_rank(rank, count, &read_code));
        let read_difference = |index| read_code(index).abs_diff(read_code(index + 1));
        let noise = select_by_rank(count / 2, count.saturating_sub(1), &read_difference);
        let min_span = (MIN_SPAN_PER_NOISE * i32::from(noise)).clamp(MIN_SPAN, MAX_SPAN);
        let span = (3 * i32::from(max - min) / 2).max(min_span);
        *self = Self { window: CodeWindow::centered(range, span), min_span_q4: 16 * min_span };
    }

    /// Slews the window's edges if the scene needs it. Returns `false` if over three quarters of the
    /// cells are clipped, as after a cut or a closed shutter.
    fn adapt_window(&mut self, cells: &[[u8; 3]]) -> bool {
        let (mut histogram, to_level) = ([0_u16; BIN_COUNT], self.window.to_mapping());
        for cell in cells {
            kernel::prevent_unroll();
            let level = to_level(16 * i32::from(unpack_code(cell)));
            histogram[usize::from(level) * BIN_COUNT / 256] += 1;
        }
        let count = cells.len();
        let clipped = [histogram[0], histogram[BIN_COUNT - 1]].map(usize::from);
        if 4 * (clipped[0] + clipped[1]) > 3 * count {
            return false;
        }
        let outlier_count = count / OUTLIER_DIVISOR;
        let [first_bin, last_bin] =
            each!([1 + outlier_count, count - outlier_count], |rank| find_bin(rank, &histogram));
        // For the lower and the upper edge: 1 to move outward, -1 to move inward.
        let mut directions = clipped.map(|clipped| i32::from(clipped > count / CLIPPING_DIVISOR));
        if last_bin + 1 < first_bin + MIN_OCCUPIED_BINS && self.window.span_q4 > self.min_span_q4 {
            directions[usize::from(first_bin + last_bin < BIN_COUNT)] = -1;
        }
        let step_q4 = self.window.span_q4 / SLEW_DIVISOR;
        self.window.start_q4 -= directions[0] * step_q4;
        self.window.span_q4 += (directions[0] + directions[1]) * step_q4;
        true
    }
}

/// The `rank`th smallest, counting from 1, of `read` of the indices below `count`: a radix
/// selection in two passes.
#[inline(never)]
fn select_by_rank(rank: usize, count: usize, read: &dyn Fn(usize) -> u16) -> u16 {
    let mut selected = 0;
    for shift in [8, 0] {
        kernel::prevent_unroll();
        // Values outside the range that is still selected count in the first or the last bin.
        let mut histogram = [0_u16; 256];
        for index in 0..count {
            kernel::prevent_unroll();
            histogram[usize::from((read(index).saturating_sub(selected) >> shift).min(255))] += 1;
        }
        selected += (find_bin(rank, &histogram).min(255) as u16) << shift;
    }
    selected
}

/// Not inlined: where the length of `histogram` is known, the search is unrolled in full.
#[inline(never)]
fn find_bin(rank: usize, histogram: &[u16]) -> usize {
    kernel::find_rank_bin(rank, histogram.iter().copied())
}
