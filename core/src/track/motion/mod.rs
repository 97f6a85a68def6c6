//! Finds what moves against the scene, whether or not the camera moves.
//!
//! Each frame, `exposure` and `global_motion` align the `background_model` with it. With a fixed
//! `camera`, a change test then decides whether and where the `foreground` network runs. With a
//! moving one, `residual_motion` takes the network's place.

mod background_model;
mod camera;
mod exposure;
mod features;
mod foreground;
mod global_motion;
mod residual_motion;

pub(super) use background_model::{BackgroundModel, Cell, Rgb, compute_luma, measure_distance};
use camera::Camera;
pub use foreground::{MOTION_WEIGHTS, MotionTrace};
use global_motion::GlobalMotion;
pub(super) use residual_motion::ResidualMotion;

use super::ignore_mask::IgnoreMask;
use super::settings::{FrameSettings, MAX_TRACKS};
use crate::invariant::DebugUnwrap;
use crate::memory::{alloc_slice, alloc_zeroed, bytes_for, const_max};
use crate::{Error, Rect, Size, kernel};

/// From this logit on, in 16ths, the network's verdict is a scene cut.
const MIN_CUT_LOGIT_Q4: i8 = -24;
/// After a cut, at most this ratio of the cells match the model by chance.
const MAX_CUT_MATCH_Q8: u32 = 64;
/// After the network has run, frames are skipped until this much time has passed.
const MIN_MASK_AGE_MS: u32 = 66;
/// Blank frames are skipped for this long, and at least twice. Then they are the scene.
const MAX_BLANK_DURATION_MS: u32 = 1000;
/// Each cell learns about this often, or in every frame if they are further apart.
const LEARNING_INTERVAL_MS: u32 = 160;
/// The same while nothing changes.
const IDLE_LEARNING_INTERVAL_MS: u32 = 320;
/// After a longer gap, the model is trusted as little as a new one.
const MAX_MODEL_GAP_MS: u32 = 30_000;

/// What a frame showed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Observation {
    /// The frame is blank or saturated, and is skipped.
    #[default]
    Blank,
    /// The frame starts a new scene.
    Cut,
    /// Nothing differs from the model.
    Idle,
    /// The network has written a new mask, in this window of cells.
    Segmented(Rect),
    /// The camera moves, and the mask holds residual speeds.
    CameraMoving(ResidualMotion),
}

/// What the tracks tell the detector, in cells.
#[derive(Default)]
pub(super) struct TrackedAreas {
    /// The box around the last frame's tracked blobs. The network runs there even with no change.
    pub detected: Option<Rect>,
    /// The objects that the model must not learn, however unsure the network is of them.
    pub held: heapless::Vec<Rect, MAX_TRACKS>,
    /// The objects that have been stationary for so long that they become background.
    pub expired: heapless::Vec<Rect, MAX_TRACKS>,
}

#[derive(Debug)]
pub(super) struct MotionDetector<'a> {
    pub model: BackgroundModel<'a>,
    /// The network's finest level while it runs, and otherwise the mask.
    workspace: &'a mut [u8],
    pub observation: Observation,
    /// How far the camera was turned since the last frame, as its owner reported, in cells.
    pub reported_turn_q4: [i32; 2],
    camera: Camera,
    /// The shift that remained after the model scrolled, in cells.
    offset_q4: [i32; 2],
    pub blank_duration_ms: u32,
    /// Whether the previous frame was unrelated to the model.
    was_unrelated: bool,
}

impl<'a> MotionDetector<'a> {
    pub const fn bytes(grid: Size) -> usize {
        bytes_for::<Cell>(grid.area()) + bytes_for::<u8>(foreground::workspace_bytes(grid))
    }

    pub const fn scratch_bytes(grid: Size) -> usize {
        const_max([foreground::scratch_bytes(grid), 2 * grid.area()])
    }

    pub fn new(size: Size, memory: &mut &'a mut [u8]) -> Result<Self, Error> {
        let cells = alloc_zeroed(memory, size.area())?;
        Ok(Self {
            model: BackgroundModel { cells, size, age: 0, frame_index: 0 },
            workspace: alloc_slice(memory, foreground::workspace_bytes(size))?,
            observation: Observation::Blank,
            reported_turn_q4: [0; 2],
            camera: Camera::default(),
            offset_q4: [0; 2],
            blank_duration_ms: 0,
            was_unrelated: false,
        })
    }

    pub fn get_mask(&self) -> &[u8] {
        self.workspace.get(..self.model.cells.len()).debug_unwrap()
    }

    /// Forgets all but the background model.
    #[inline(never)]
    pub fn clear(&mut self) {
        self.workspace.fill(0);
        (self.camera, self.was_unrelated) = (Camera::default(), false);
        (self.offset_q4, self.blank_duration_ms) = ([0; 2], 0);
    }

    /// Whether the camera may have begun to move, so that foreground is not to be trusted.
    pub fn is_uncertain(&self) -> bool {
        self.camera.is_uncertain()
    }

    /// Whether `frame` comes so soon after the last mask that predicted tracks may stand in for it.
    pub fn may_skip(&self, frame: &[Rgb], interval_ms: u32) -> bool {
        matches!(self.observation, Observation::Segmented(_))
            && interval_ms < MIN_MASK_AGE_MS
            && self.model.age > 1
            && self.reported_turn_q4 == [0, 0]
            && !self.camera.is_uncertain()
            && self.model.measure_match_ratio_q8(frame) > MAX_CUT_MATCH_Q8
    }

    /// Sets [`observation`](Self::observation) and the mask. [`learn`](Self::learn) must follow.
    #[inline(never)] // LLVM fails to compile so large a stack frame as its caller's for Xtensa
    pub fn observe(
        &mut self,
        frame: &[Rgb],
        settings: &FrameSettings,
        ignore_mask: IgnoreMask<'_>,
        areas: &TrackedAreas,
        scratch: &mut [u8],
        probe: &mut dyn FnMut(MotionTrace<'_>),
    ) -> Result<(), Error> {
        let interval_ms = settings.interval_ms;
        let is_blank = self.model.age > 0 && exposure::is_blank(&self.model, frame);
        if is_blank
            && self.blank_duration_ms < MAX_BLANK_DURATION_MS.max(interval_ms.saturating_mul(2))
        {
            self.blank_duration_ms = self.blank_duration_ms.saturating_add(interval_ms);
            self.observation = Observation::Blank;
            return Ok(());
        }
        let is_first = self.model.age == 0 || is_blank;
        self.blank_duration_ms = 0;
        self.observation = match is_first {
            true => Observation::Cut,
            false => self.compare(frame, settings, ignore_mask, areas, scratch, probe)?,
        };
        let is_cut = matches!(self.observation, Observation::Cut);
        // At a video's frame rate, one cut after another is a pan too fast to follow.
        let is_fast_pan = is_cut && !is_first && self.was_unrelated && !settings.is_sparse();
        if is_cut {
            self.clear();
        }
        if is_fast_pan {
            self.camera = Camera::new(true);
            self.observation = Observation::CameraMoving(ResidualMotion::default());
        }
        self.was_unrelated = is_cut && !is_first;
        Ok(())
    }

    fn compare(
        &mut self,
        frame: &[Rgb],
        settings: &FrameSettings,
        ignore_mask: IgnoreMask<'_>,
        areas: &TrackedAreas,
        scratch: &mut [u8],
        probe: &mut dyn FnMut(MotionTrace<'_>),
    ) -> Result<Observation, Error> {
        let interval_ms = settings.interval_ms;
        if interval_ms > MAX_MODEL_GAP_MS {
            self.model.age = 1;
        }
        self.align_model(frame, interval_ms);
        let model = &mut self.model;
        areas.expired.iter().for_each(|&area| model.absorb(frame, area, 0));
        ignore_mask.for_each_index(|index| {
            if let (Some(cell), Some(&color)) = (model.cells.get_mut(index), frame.get(index)) {
                (cell.color, cell.previous_luma) = (color, compute_luma(color));
            }
        });
        let mask = self.workspace.get_mut(..frame.len()).debug_unwrap();
        if self.camera.is_moving() {
            if global_motion::is_unrelated(model, frame) {
                return Ok(Observation::Cut);
            }
            let residual = ResidualMotion::measure(model, frame, self.offset_q4, mask, scratch);
            return Ok(Observation::CameraMoving(residual));
        }
        let changed_area = model.find_changed_area(frame, settings);
        let Some(area) = changed_area.into_iter().chain(areas.detected).reduce(Rect::union) else {
            if !matches!(self.observation, Observation::Idle) {
                mask.fill(0);
            }
            return Ok(Observation::Idle);
        };
        let window = foreground::fit_window(model.size, area);
        let cut_logit_q4 =
            foreground::segment(model, frame, window, interval_ms, self.workspace, scratch, probe)?;
        // A cut leaves none of the background, where a close visitor leaves some.
        if cut_logit_q4 >= MIN_CUT_LOGIT_Q4
            && model.measure_match_ratio_q8(frame) <= MAX_CUT_MATCH_Q8
        {
            return Ok(Observation::Cut);
        }
        model.raise_bright_cells(frame, self.workspace);
        areas.held.iter().for_each(|&area| model.apply_hysteresis(frame, area, self.workspace));
        ignore_mask.clear_cells(self.workspace);
        Ok(Observation::Segmented(window))
    }

    /// Compensates the reported turn, the exposure and the measured global motion.
    fn align_model(&mut self, frame: &[Rgb], interval_ms: u32) {
        let turn_q4 = core::mem::take(&mut self.reported_turn_q4);
        if turn_q4 != [0, 0] {
            // A turn that is known keeps the model valid, so the camera still counts as fixed.
            self.camera = Camera::default();
            self.model.scroll(
                frame,
                each!([0, 1], |axis| (turn_q4[axis] + self.offset_q4[axis] + 8) >> 4),
            );
        }
        exposure::match_gain(&mut self.model, frame);
        let mut motion = GlobalMotion::estimate(&self.model, frame);
        self.camera.update(&mut motion, interval_ms);
        self.offset_q4 = motion.offset_q4;
        if motion.shift != [0, 0] {
            self.model.scroll(frame, motion.shift);
        }
    }

    /// Updates the background model with the frame that was observed.
    pub fn learn(
        &mut self,
        frame: &[Rgb],
        interval_ms: u32,
        areas: &TrackedAreas,
        scratch: &mut [u8],
    ) {
        let (window, period_ms) = match self.observation {
            Observation::Blank => return,
            // A moving camera compares each frame with the previous one.
            Observation::Cut | Observation::CameraMoving(_) => return self.model.restart(frame),
            Observation::Idle => (Rect::default(), IDLE_LEARNING_INTERVAL_MS),
            Observation::Segmented(window) => (window, LEARNING_INTERVAL_MS),
        };
        // A cell beside the foreground is partly covered, and must not learn either.
        let width = usize::from(self.model.size.width);
        let rows = usize::from(window.y) * width..usize::from(window.bottom()) * width;
        let (first_index, mask) = (rows.start, self.get_mask().get(rows).debug_unwrap());
        let dilated = kernel::dilate(mask, width, scratch);
        for index in areas.held.iter().flat_map(|&area| self.model.size.iterate_indices(area)) {
            if let Some(value) = dilated.get_mut(index.wrapping_sub(first_index)) {
                *value = u8::MAX;
            }
        }
        // A power of two divides the 256 values of the frame counter.
        let stride = 1 << (period_ms / interval_ms.max(1)).clamp(1, 8).ilog2();
        self.model.learn(frame, dilated, first_index, interval_ms, stride);
        if window.area() > 0 {
            self.model.store_luma(frame);
        }
    }
}
