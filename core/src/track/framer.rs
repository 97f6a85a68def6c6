//! Digital pan and zoom: a crop window that follows a subject.

use super::Tracked;
use super::selector::{Selection, Selector};
use crate::decide::{Crop, Windows};
use crate::error::require;
use crate::{Error, Rect, Rotation, Sensor};

/// Time constant of the window's approach to its target, in frames. The acceleration limit is the
/// top speed divided by the same value, so the window brakes without overshoot.
const TIME_CONSTANT: i32 = 4;
/// Frames without a subject before the window zooms out.
const ZOOM_OUT_TIMEOUT: u8 = 60;
/// The window zooms out when the subject leaves less than the margin divided by this.
const MIN_MARGIN_DIVISOR: u8 = 4;
/// Deadband for a subject that is longer than the window: the window's length divided by this.
const OVERSIZE_DEADBAND_DIVISOR: i32 = 8;

/// A digital pan and zoom.
///
/// The window holds still while the subject stays in a deadband: it has used at most three
/// quarters of the room on any side, and has not shrunk to half. Otherwise the window recentres.
/// Its corner and its sides change by at most [`speed`](Self::speed) in a frame, and that step by
/// at most a quarter of `speed`, before rounding to the crop's alignment. These limits yield to one
/// rule: a subject that is in the window, fits, and moves at `speed` or less is never cut.
///
/// ```
/// use salient_core::{Format, Rect, Sensor, decide::Crop, track::Framer};
///
/// let mut framer = Framer::new(Crop::new(1, 1)?, &Sensor::new(Format::Gray8, 320, 240));
/// let subject = Rect { x: 100, y: 100, width: 40, height: 40 };
/// let window = framer.follow(Some(subject));
/// assert_eq!(window, Rect { x: 60, y: 60, width: 120, height: 120 });
/// assert_eq!(framer.follow(Some(Rect { x: 130, ..subject })), window);
/// # Ok::<(), salient_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Framer {
    crop: Crop,
    max_zoom: u8,
    margin_percent: u8,
    speed_permille: u16,
    /// The sensor's pixels that windows stay within.
    frame: Rect,
    rotation: Rotation,
    selector: Selector,
    /// The window's setpoint. `None` makes the next window jump to it.
    target: Option<Rect>,
    /// The last window that was returned.
    window: Rect,
    /// The unaligned window's x, y, width and height.
    position_q8: [i32; 4],
    /// The change of `position_q8` per frame.
    velocity_q8: [i32; 4],
    /// Frames since there was a subject or a scene cut, saturating.
    empty_frame_count: u8,
    /// Whether the last window left out part of its subject.
    is_subject_clipped: bool,
}

impl Framer {
    /// Windows of `crop`'s shape, with a zoom of up to 2, a margin of 50 % and a speed of 20 ‰.
    pub const fn new(crop: Crop, sensor: &Sensor) -> Self {
        Self {
            crop,
            max_zoom: 2,
            margin_percent: 50,
            speed_permille: 20,
            frame: sensor.scored(),
            rotation: sensor.rotation,
            selector: Selector::new(),
            target: None,
            window: sensor.scored(),
            position_q8: [0; 4],
            velocity_q8: [0; 4],
            empty_frame_count: u8::MAX,
            is_subject_clipped: false,
        }
    }

    /// Sets the maximum zoom factor, relative to the largest window. With 1 it only pans.
    ///
    /// # Errors
    /// If `max_zoom` is zero.
    pub const fn zoom(self, max_zoom: u8) -> Result<Self, Error> {
        require!("the zoom", max_zoom, 1, u8::MAX);
        Ok(Self { max_zoom, ..self })
    }

    /// Sets the margin on each side of the subject, in percent of its size.
    #[must_use]
    pub const fn margin(self, percent: u8) -> Self {
        Self { margin_percent: percent, ..self }
    }

    /// Sets the top speed, in thousandths of the frame's longer side per frame.
    ///
    /// # Errors
    /// Unless `permille` is 1 to 1000.
    pub const fn speed(self, permille: u16) -> Result<Self, Error> {
        require!("the speed", permille, 1, 1000);
        Ok(Self { speed_permille: permille, ..self })
    }

    /// Starts at rest at `window`, which should be one of the crop's. Otherwise the first window
    /// jumps to its target.
    #[must_use]
    pub fn starting_at(mut self, window: Rect) -> Self {
        self.jump_to(window);
        self.empty_frame_count = 0;
        self
    }

    /// Makes the next window jump to its target, as at a scene cut.
    pub fn reset(&mut self) {
        self.target = None;
    }

    /// Sets what [`follow_objects`](Self::follow_objects) frames. The window moves there smoothly.
    pub fn select(&mut self, selection: Selection) {
        self.selector.set_selection(selection);
    }

    /// The id that the window follows, or waits for. `None` for a group, or before any subject.
    pub fn subject_id(&self) -> Option<u32> {
        self.selector.subject_id()
    }

    /// Returns the next frame's window, for a tracker's `objects` and its `cut` flag.
    ///
    /// The window jumps at a cut, and when a lost subject is replaced by one outside the window.
    pub fn follow_objects(&mut self, objects: &[Tracked], cut: bool) -> Rect {
        let subject = self.selector.update(objects, cut);
        let is_replaced_outside = subject.is_some_and(|subject| {
            let [x, y] = subject.bounds.center();
            subject.is_replacement && !self.window.contains(Rect { x, y, width: 1, height: 1 })
        });
        if cut || is_replaced_outside && self.empty_frame_count < ZOOM_OUT_TIMEOUT {
            self.reset();
            self.empty_frame_count = 0;
        }
        self.follow(subject.map(|subject| subject.bounds))
    }

    /// Returns the next frame's window, in the sensor's pixels, for a box from any source.
    pub fn follow(&mut self, subject: Option<Rect>) -> Rect {
        self.empty_frame_count =
            if subject.is_some() { 0 } else { self.empty_frame_count.saturating_add(1) };
        let windows = self.list_windows(&self.crop);
        let target = match (subject, self.target) {
            (Some(subject), _) => self.compute_target(&windows, subject),
            (None, Some(target)) if self.empty_frame_count < ZOOM_OUT_TIMEOUT => target,
            (None, _) => self.widest(),
        };
        if self.target.replace(target).is_none() {
            self.jump_to(target);
        }
        self.step_toward(target);
        let mut window = windows.nearest(round_to_rect(self.position_q8));
        if let Some(subject) = subject.filter(|&subject| self.must_contain(subject, window)) {
            window = windows.nearest(self.shift_to_contain(window, subject));
            self.position_q8 = convert_to_q8(window);
        }
        self.is_subject_clipped = subject.is_some_and(|subject| !window.contains(subject));
        self.window = window;
        window
    }

    /// The largest window, centred. No window is larger.
    pub fn widest(&self) -> Rect {
        let [x, y] = self.frame.center();
        self.list_windows(&self.crop).enclose(Rect { x, y, width: 0, height: 0 }, 0, 1)
    }

    #[inline(never)]
    fn list_windows(&self, crop: &Crop) -> Windows {
        Windows::new(crop, self.frame, self.rotation)
    }

    fn jump_to(&mut self, window: Rect) {
        (self.target, self.window) = (Some(window), window);
        (self.position_q8, self.velocity_q8) = (convert_to_q8(window), [0; 4]);
    }

    fn max_speed_q8(&self) -> u32 {
        let frame_length = u32::from(self.frame.width.max(self.frame.height));
        (frame_length * u32::from(self.speed_permille) * 32 / 125).max(TIME_CONSTANT as u32)
    }

    /// Applies the deadband: each axis of the target changes only if `subject` requires it.
    fn compute_target(&self, windows: &Windows, subject: Rect) -> Rect {
        let enclose = |percent| windows.enclose(subject, percent, self.max_zoom.into());
        let ideal = enclose(self.margin_percent);
        let min_width = enclose(self.margin_percent / MIN_MARGIN_DIVISOR).width;
        let has_usable_size =
            |target: &Rect| min_width <= target.width && target.width / 2 < ideal.width;
        let Some(target) = self.target.filter(has_usable_size) else { return ideal };

        let [subject_q8, ideal_q8, mut target_q8] = [subject, ideal, target].map(convert_to_q8);
        for axis in 0..2 {
            let get_center_q8 = |rect_q8: [i32; 4]| rect_q8[axis] + rect_q8[axis + 2] / 2;
            let (length_q8, center_q8) = (target_q8[axis + 2], get_center_q8(target_q8));
            let margin_q8 = (length_q8 - subject_q8[axis + 2]) / 2;
            let (offset_q8, deadband_q8) = if margin_q8 >= 0 {
                (get_center_q8(subject_q8) - center_q8, margin_q8 - margin_q8 / 4)
            } else {
                (get_center_q8(ideal_q8) - center_q8, length_q8 / OVERSIZE_DEADBAND_DIVISOR)
            };
            // A pan in progress continues while the subject advances, so a steady walk gives a
            // steady pan. It never reverses inside the deadband, so jitter cannot sustain it.
            let pan_direction = ((center_q8 - get_center_q8(self.position_q8)) / 128).signum();
            if offset_q8.abs() > deadband_q8 || offset_q8 * pan_direction > 0 {
                target_q8[axis] += offset_q8;
            }
        }
        windows.nearest(round_to_rect(target_q8))
    }

    /// One frame of a proportional controller with speed and acceleration limits.
    fn step_toward(&mut self, target: Rect) {
        let (max_speed_q8, target_q8) = (self.max_speed_q8(), convert_to_q8(target));
        let mut step_q8 = core::array::from_fn(|index| {
            (target_q8[index] - self.position_q8[index]) / TIME_CONSTANT
        });
        limit_magnitude(&mut step_q8, max_speed_q8);
        let mut acceleration_q8 =
            core::array::from_fn(|index| step_q8[index] - self.velocity_q8[index]);
        limit_magnitude(&mut acceleration_q8, max_speed_q8 / TIME_CONSTANT as u32);
        for (index, acceleration_q8) in acceleration_q8.into_iter().enumerate() {
            self.velocity_q8[index] += acceleration_q8;
            self.position_q8[index] += self.velocity_q8[index];
        }
    }

    /// Whether `window` would clip a subject that was whole, and is within one step of the last
    /// window.
    fn must_contain(&self, subject: Rect, window: Rect) -> bool {
        let step = self.max_speed_q8().div_ceil(256) as u16;
        let is_reachable = self.window.expanded(step, step).contains(subject);
        is_reachable && !self.is_subject_clipped && !window.contains(subject)
    }

    /// The nearest window that contains `subject`. It is enlarged only if a shift is not enough.
    fn shift_to_contain(&self, window: Rect, subject: Rect) -> Rect {
        let windows = self.list_windows(&self.crop.keeping(subject));
        let shifted = windows.nearest(window);
        if shifted.contains(subject) {
            return shifted;
        }
        let Rect { width, height, .. } = windows.enclose(subject, 0, self.max_zoom.into());
        windows.nearest(Rect { width, height, ..window })
    }
}

/// Scales `vector` so that no component exceeds `limit`. One factor for all keeps the aspect ratio.
#[inline(never)]
fn limit_magnitude(vector: &mut [i32; 4], limit: u32) {
    let magnitude = vector.iter().map(|value| value.unsigned_abs()).fold(0, u32::max);
    if magnitude > limit {
        // Both are under 2²⁶. Dropping their low bits keeps the ratio's dividend within 32 bits.
        let shift = 16_u32.saturating_sub(magnitude.leading_zeros());
        let ratio_q16 = ((limit >> shift) << 16) / (magnitude >> shift).max(1);
        for value in vector {
            *value = (i64::from(*value) * i64::from(ratio_q16.max(1)) / (1 << 16)) as i32;
        }
    }
}

fn convert_to_q8(Rect { x, y, width, height }: Rect) -> [i32; 4] {
    [x, y, width, height].map(|value| i32::from(value) << 8)
}

fn round_to_rect(rect_q8: [i32; 4]) -> Rect {
    let [x, y, width, height] =
        rect_q8.map(|value_q8| ((value_q8 + 128) >> 8).clamp(0, u16::MAX.into()) as u16);
    Rect { x, y, width, height }
}
