//! The public tracker: it joins what moves with what a scorer finds.

use super::grid_transform::GridTransform;
use super::ignore_mask::IgnoreMask;
use super::motion::{MotionDetector, MotionTrace, Observation};
use super::objects::{Detections, TrackManager, Tracked};
use super::schedule::ScoringSchedule;
use super::settings::{DEFAULT_INTERVAL_MS, FOREGROUND, FrameSettings};
use super::snapshot;
use crate::decide::{self, Steadier};
use crate::error::require;
use crate::geometry::MAX_GRID;
use crate::math::div_round;
use crate::memory::{alloc_zeroed, bytes_for, const_max, copy_prefix, require_length};
use crate::{Error, Grid, Map, Rect, Rotation, Scorer, Size, kernel};

/// The default `linger`, as a duration.
const LINGER_MS: u32 = 10_000;

/// Finds what moves or stands out in a video, and gives each object an id that lasts.
///
/// The camera may be fixed, shaking or moving. [`track`](Self::track) does a whole frame. To call
/// the scorer yourself, use [`watch`](Self::watch) and then [`update`](Self::update).
#[derive(Debug)]
pub struct Tracker<'a> {
    /// The stationary timeout: for how many frames something that has stopped stays a subject.
    /// Until it is changed, it is ten seconds at the frame interval.
    pub linger: u16,
    /// Objects of fewer pixels are not reported.
    pub min_area: u32,
    /// Objects of more pixels are not reported.
    pub max_area: u32,
    /// An object does not arrive until it has been in view for this long.
    pub min_duration_ms: u32,
    /// The value that `linger` was last given from the frame interval, until the caller sets it.
    default_linger: Option<u16>,
    frame_interval_ms: u32,
    sensitivity: u8,
    ignore_mask: IgnoreMask<'a>,
    /// Replaces the frame interval once, after a snapshot is restored.
    elapsed_ms: Option<u32>,
    /// The duration of the frames that were skipped since the last one that was observed.
    skipped_ms: u32,
    /// Of the frame that was watched, until it is ended.
    pending_frame: Option<FrameSettings>,
    transform: GridTransform,
    rotation: Rotation,
    motion: MotionDetector<'a>,
    steadier: Steadier<'a>,
    detections: Detections,
    manager: TrackManager,
    schedule: ScoringSchedule,
}

impl<'a> Tracker<'a> {
    /// The default [`linger`](Self::linger): ten seconds at 30 frames a second.
    pub const LINGER: u16 = 300;
    /// The default [sensitivity](Self::set_sensitivity).
    pub const SENSITIVITY: u8 = 50;

    /// The memory for grids of this size.
    pub const fn bytes(grid: Size) -> usize {
        MotionDetector::bytes(grid) + Steadier::bytes(grid)
    }

    /// The scratch for grids of this size. Every method's is large enough on the default grid.
    pub const fn scratch_bytes(grid: Size) -> usize {
        let steadying = bytes_for::<u8>(grid.area()) + decide::objects_scratch_bytes(grid);
        const_max([
            MotionDetector::scratch_bytes(grid),
            steadying,
            Detections::scratch_bytes(grid),
            TrackManager::SCRATCH_BYTES,
        ])
    }

    /// The length of an [ignore mask](Self::set_ignore_mask) for grids of this size.
    pub const fn ignore_mask_bytes(grid: Size) -> usize {
        grid.area().div_ceil(8)
    }

    /// The maximum length of a [snapshot](Self::save): 4,096 bytes for 64×48 cells.
    pub const fn snapshot_bytes(grid: Size) -> usize {
        snapshot::max_bytes(grid)
    }

    /// A tracker that has seen no frame, for grids of exactly this size.
    ///
    /// # Errors
    /// If a side is zero or longer than 160, or `memory` is too short.
    #[inline(always)] // so that the result is built in the caller's memory, and not on the stack
    pub fn new(grid: Size, memory: &'a mut [u8]) -> Result<Self, Error> {
        require!("the grid's width", grid.width, 1, MAX_GRID);
        require!("the grid's height", grid.height, 1, MAX_GRID);
        let mut memory = require_length(memory, Self::bytes(grid))?;
        Ok(Self {
            linger: Self::LINGER,
            min_area: 0,
            max_area: u32::MAX,
            min_duration_ms: 0,
            default_linger: Some(Self::LINGER),
            frame_interval_ms: DEFAULT_INTERVAL_MS,
            sensitivity: Self::SENSITIVITY,
            ignore_mask: IgnoreMask::default(),
            elapsed_ms: None,
            skipped_ms: 0,
            pending_frame: None,
            transform: GridTransform { grid, window: Rect::whole(grid) },
            rotation: Rotation::None,
            motion: MotionDetector::new(grid, &mut memory)?,
            steadier: Steadier::new(grid, memory)?,
            detections: Detections::default(),
            manager: TrackManager::default(),
            schedule: ScoringSchedule::default(),
        })
    }

    /// Sets the time from each frame to the next. It may change before any frame. The default is
    /// 33 ms, or 30 frames a second.
    ///
    /// # Errors
    /// If `interval_ms` is 0.
    pub fn set_frame_interval_ms(&mut self, interval_ms: u32) -> Result<(), Error> {
        require!("the frame interval in ms", interval_ms.min(u16::MAX.into()), 1, u16::MAX);
        self.frame_interval_ms = interval_ms;
        if self.default_linger.take() == Some(self.linger) {
            self.linger = match interval_ms {
                DEFAULT_INTERVAL_MS => Self::LINGER,
                _ => div_round(LINGER_MS, interval_ms).max(1) as u16,
            };
            self.default_linger = Some(self.linger);
        }
        Ok(())
    }

    /// The time from each frame to the next.
    pub fn frame_interval_ms(&self) -> u32 {
        self.frame_interval_ms
    }

    /// Sets [`linger`](Self::linger), and keeps it there even if that is its default value.
    pub fn set_linger(&mut self, frame_count: u16) {
        (self.linger, self.default_linger) = (frame_count, None);
    }

    /// Sets how faint a moving object may be. A higher value finds more objects, false ones too.
    ///
    /// # Errors
    /// If `sensitivity` is above 100.
    pub fn set_sensitivity(&mut self, sensitivity: u8) -> Result<(), Error> {
        require!("the sensitivity", sensitivity, 0, 100);
        self.sensitivity = sensitivity;
        Ok(())
    }

    /// Sets the cells in which nothing is an object or a reason to score. Cell `i`, counted row by
    /// row, is ignored if bit `i % 8` of byte `i / 8` is set.
    ///
    /// # Errors
    /// If `bits` is shorter than [`ignore_mask_bytes`](Self::ignore_mask_bytes).
    pub fn set_ignore_mask(&mut self, bits: Option<&'a [u8]>) -> Result<(), Error> {
        let (cell_count, needed) =
            (self.transform.grid.area(), Self::ignore_mask_bytes(self.transform.grid));
        let bits = bits.map_or(Ok(&[][..]), |bits| {
            bits.get(..needed).ok_or(Error::BufferTooSmall { needed })
        })?;
        self.ignore_mask = IgnoreMask { bits, cell_count };
        // The objects that are known may lie in the new mask.
        self.motion.clear();
        self.clear_detections();
        Ok(())
    }

    /// Tells the tracker that a pan-tilt head has moved the view `dx` pixels right and `dy` pixels
    /// down since the last frame. It then keeps its background model through the turn.
    pub fn report_camera_turn(&mut self, [dx, dy]: [i32; 2]) {
        let GridTransform { grid, window } = self.transform;
        let mut turn = [0; 2];
        for (axis, (pixels, length, cell_count)) in
            [(dx, window.width, grid.width), (dy, window.height, grid.height)]
                .into_iter()
                .enumerate()
        {
            turn[axis] = pixels.max(-i32::from(length)).min(length.into());
            let cells_q4 =
                div_round(16 * turn[axis].unsigned_abs() * u32::from(cell_count), length.into())
                    as i32;
            let sum_q4 = &mut self.motion.reported_turn_q4[axis];
            *sum_q4 = (*sum_q4 + turn[axis].signum() * cells_q4)
                .clamp(-16 * MAX_GRID as i32, 16 * MAX_GRID as i32);
        }
        if turn != [0, 0] {
            self.manager.compensate_turn(window, turn);
            self.detections.translate(window, turn.map(|pixels| -pixels));
        }
    }

    /// Makes the next frame a scene cut. Ids go on counting.
    pub fn reset(&mut self) {
        self.motion.model.age = 0;
    }

    /// Writes the background model and the tracks to `buffer`, and returns the snapshot's length.
    /// Settings are not saved.
    ///
    /// # Errors
    /// If `buffer` is shorter than [`snapshot_bytes`](Self::snapshot_bytes).
    pub fn save(&self, buffer: &mut [u8]) -> Result<usize, Error> {
        let buffer = require_length(buffer, Self::snapshot_bytes(self.transform.grid))?;
        snapshot::save(&self.transform, &self.motion, &self.manager, buffer)
    }

    /// Continues from a snapshot. `elapsed_ms` is the time from its last frame to the next frame.
    /// Bytes after the snapshot's end are ignored.
    ///
    /// # Errors
    /// If `snapshot` is damaged, of a later format or for another grid. The tracker is then as new,
    /// except that it keeps its settings.
    pub fn restore(&mut self, snapshot: &[u8], elapsed_ms: u32) -> Result<(), Error> {
        self.motion.clear();
        self.clear_detections();
        (self.manager, self.pending_frame, self.skipped_ms) = (TrackManager::default(), None, 0);
        (self.motion.observation, self.motion.reported_turn_q4) = Default::default();
        let result =
            snapshot::restore(snapshot, &mut self.transform, &mut self.motion, &mut self.manager);
        self.elapsed_ms = result.is_ok().then_some(elapsed_ms.max(1));
        if result.is_err() {
            (self.motion.model.age, self.motion.model.frame_index) = (0, 0);
            self.manager = TrackManager::default();
        }
        result
    }

    /// Takes the next frame, and returns its [`objects`](Self::objects). The scorer runs only when
    /// [`watch`](Self::watch) asks for it. `scratch` and `cells` are as for [`Scorer::score`].
    ///
    /// # Errors
    /// If the grid is not of the tracker's size, or a buffer is too short.
    pub fn track(
        &mut self,
        grid: Grid<'_>,
        scorer: &impl Scorer,
        scratch: &mut [u8],
        cells: &mut [u8],
    ) -> Result<&[Tracked], Error> {
        let should_score = self.watch(&grid, scratch)?;
        let map = if should_score { Some(scorer.score(grid, scratch, cells)?) } else { None };
        self.update(map.as_ref(), scratch)
    }

    /// Detects motion in the next frame, before a scorer overwrites its grid. Returns whether the
    /// frame is worth scoring.
    ///
    /// # Errors
    /// If the grid is not of the tracker's size, or `scratch` is too short.
    pub fn watch(&mut self, grid: &Grid<'_>, scratch: &mut [u8]) -> Result<bool, Error> {
        self.trace(grid, scratch, &mut |_| ())
    }

    /// [`watch`](Self::watch), which calls `probe` if the motion network runs.
    ///
    /// # Errors
    /// As for `watch`.
    pub fn trace(
        &mut self,
        grid: &Grid<'_>,
        scratch: &mut [u8],
        probe: &mut dyn FnMut(MotionTrace<'_>),
    ) -> Result<bool, Error> {
        let scratch = self.validate(grid.size, scratch)?;
        if core::mem::replace(&mut self.transform.window, grid.window) != grid.window {
            self.reset();
        }
        self.rotation = grid.rotation;
        let interval_ms = self
            .elapsed_ms
            .take()
            .unwrap_or(self.frame_interval_ms)
            .saturating_add(core::mem::take(&mut self.skipped_ms));
        let settings = FrameSettings {
            interval_ms,
            frame_count: (interval_ms / self.frame_interval_ms.max(1)).clamp(1, u16::MAX.into())
                as u16,
            linger: self.linger,
            sensitivity: self.sensitivity,
            min_duration_ms: self.min_duration_ms,
            area_range: [self.min_area, self.max_area],
        };
        let Self { transform, motion, manager, ignore_mask, .. } = self;
        let frame = grid.cells();
        if manager.is_predictable() && motion.may_skip(frame, interval_ms) {
            (self.skipped_ms, self.pending_frame) = (interval_ms, Some(settings));
            return Ok(false);
        }
        manager.expire(&settings);
        let (areas, previous) = (manager.get_areas(transform, &settings), motion.observation);
        motion.observe(frame, &settings, *ignore_mask, &areas, scratch, probe)?;
        let is_camera_moving = match (previous, motion.observation) {
            (_, Observation::CameraMoving(_)) => true,
            (_, Observation::Cut) => {
                manager.delete_all();
                self.clear_detections();
                false
            }
            // What residual motion showed is out of date once the camera has stopped.
            (Observation::CameraMoving(_), Observation::Idle | Observation::Segmented(_)) => {
                self.clear_detections();
                false
            }
            _ => false,
        };
        self.detections.update_blobs(&self.motion, frame, &self.transform, &settings, scratch)?;
        self.motion.learn(frame, interval_ms, &areas, scratch);
        self.pending_frame = Some(settings);
        let is_due = self.schedule.advance_time(interval_ms, self.detections.has_blobs());
        Ok(!matches!(self.motion.observation, Observation::Blank)
            && (is_due || is_camera_moving || self.detections.is_map_outdated()))
    }

    /// Forgets the scorer's last map too, so that the scorer is due.
    #[inline(never)]
    fn clear_detections(&mut self) {
        (self.detections, self.schedule) = Default::default();
        self.steadier.reset();
    }

    /// Ends the frame that was watched, and returns its [`objects`](Self::objects). With no map,
    /// the last one stands. A caller that never gives one gets only what moves.
    ///
    /// # Errors
    /// If no frame has been watched since the last update, the map is not of the tracker's size, or
    /// `scratch` is too short.
    pub fn update(
        &mut self,
        map: Option<&Map<'_>>,
        scratch: &mut [u8],
    ) -> Result<&[Tracked], Error> {
        let scratch = self.validate(map.map_or(self.transform.grid, Map::size), scratch)?;
        let settings = self.pending_frame.take().ok_or(Error::NoFrame)?;
        let observation = self.motion.observation;
        if self.skipped_ms > 0 || matches!(observation, Observation::Blank) {
            self.manager.coast(self.transform.window);
            self.manager.report(&settings);
            return Ok(self.objects());
        }
        if map.is_some() || matches!(observation, Observation::CameraMoving(_)) {
            self.update_salient(map, settings.interval_ms, scratch)?;
        }
        let may_confirm = !self.motion.is_uncertain();
        self.manager.update(
            &self.detections.items,
            may_confirm,
            settings.get_duration_ms(self.motion.model.age.into()),
            &self.transform,
            &settings,
            scratch,
        )?;
        self.manager.report(&settings);
        Ok(self.objects())
    }

    /// Steadies `map`, weighted by any residual motion, and takes its objects as detections.
    fn update_salient(
        &mut self,
        map: Option<&Map<'_>>,
        interval_ms: u32,
        mut scratch: &mut [u8],
    ) -> Result<(), Error> {
        let (cells, mut strength) = (alloc_zeroed(&mut scratch, self.transform.grid.area())?, 0);
        if let Some(map) = map {
            copy_prefix(map.cells(), cells);
            strength = map.strength();
        }
        if let Observation::CameraMoving(residual) = self.motion.observation {
            residual.apply_weights(self.motion.get_mask(), cells);
            strength = if residual.is_distinct() { u8::MAX } else { strength };
        } else {
            // Maps of a fixed camera are too far apart to average.
            self.steadier.reset();
        }
        if !self.ignore_mask.bits.is_empty() {
            // Objects are relative to the peak, so what is left must not stand in for the subject.
            let unmasked_peak = find_peak(cells);
            self.ignore_mask.clear_cells(cells);
            strength = if find_peak(cells) < unmasked_peak / 2 { 0 } else { strength };
        }
        let objects =
            self.steadier.update(&self.transform.create_map(cells, strength)?, scratch)?.1;
        self.detections.update_salient(&objects, &self.motion, &self.transform, interval_ms);
        self.schedule = ScoringSchedule::new(self.detections.has_blobs());
        Ok(())
    }

    /// The last frame's objects, at most [`MAX_OBJECTS`](decide::MAX_OBJECTS). Those that moved come
    /// first, and then the best.
    pub fn objects(&self) -> &[Tracked] {
        &self.manager.reported
    }

    /// The ids that ended in the last frame, of objects that had [`arrived`](Tracked::arrived).
    pub fn departed(&self) -> &[u32] {
        &self.manager.departed
    }

    /// Whether the last frame was the first of a scene.
    pub fn was_cut(&self) -> bool {
        matches!(self.motion.observation, Observation::Cut)
    }

    /// Writes the last frame's map to `cells`: the steadied map, with what moves at full value.
    ///
    /// # Errors
    /// If `cells` is too short.
    pub fn map<'m>(&self, cells: &'m mut [u8]) -> Result<Map<'m>, Error> {
        let (transform, steadied) = (self.transform, self.steadier.map());
        let cells = require_length(cells, transform.grid.area())?;
        match steadied {
            Some(steadied) => copy_prefix(steadied.cells(), cells),
            None => cells.fill(0),
        }
        let mut paint = |bounds: Rect, min_mask: u8, value: u8| {
            for index in transform.grid.iterate_indices(transform.to_cells(bounds)) {
                if let (Some(cell), Some(&mask)) =
                    (cells.get_mut(index), self.motion.get_mask().get(index))
                    && mask >= min_mask
                {
                    *cell = value;
                }
            }
        };
        paint(self.detections.repeated_bounds.unwrap_or_default(), 0, 0);
        let mut strength = steadied.map_or(0, |steadied| steadied.strength());
        if self.objects().is_empty() {
            // A subject that is not reported is no subject.
            strength = strength.min(Map::PRESENT - 1);
        }
        for tracked in self.objects().iter().filter(|tracked| tracked.moved) {
            kernel::prevent_unroll();
            strength = u8::MAX;
            // The mask of a moving camera holds speeds.
            if !matches!(self.motion.observation, Observation::CameraMoving(_)) {
                paint(tracked.object.bounds, FOREGROUND, u8::MAX);
            }
        }
        Ok(transform.create_map(cells, strength)?.with_rotation(self.rotation))
    }

    #[inline(never)]
    fn validate<'s>(&self, size: Size, scratch: &'s mut [u8]) -> Result<&'s mut [u8], Error> {
        let Size { width, height } = self.transform.grid;
        require!("the grid's width", size.width, width, width);
        require!("the grid's height", size.height, height, height);
        require_length(scratch, Self::scratch_bytes(size))
    }
}

#[inline(never)]
fn find_peak(cells: &[u8]) -> u8 {
    kernel::step_by(1, cells).fold(0, u8::max)
}
