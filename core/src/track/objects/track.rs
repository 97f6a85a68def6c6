//! One object through time: its state, and a constant-velocity model.

use super::appearance::Appearance;
use super::detection::{Detection, Source};
use crate::Rect;
use crate::decide::Object;
use crate::track::settings::FrameSettings;

/// A track without a detection keeps its id for at least this long.
const MIN_AGE_MS: u32 = 400;
/// At a low frame rate it keeps its id for up to this long, and for at least two frames.
const MAX_AGE_MS: u32 = 2000;
/// Between those two times, it keeps its id for this many frames.
const MAX_MISS_COUNT: u8 = 12;
/// After a longer gap, as in a sleep, only a box that overlaps can be the same object.
pub(super) const MAX_GAP_MS: u32 = 10_000;
/// A track that has been detected for this long is established: its velocity is reliable.
const ESTABLISHED_AGE_MS: u32 = 250;
/// Frames may be skipped once a track has this age.
const MIN_PREDICTABLE_AGE_MS: u32 = 60;
/// Frames may be skipped while a track moves by at most this ratio of its size in each.
const MAX_PREDICTABLE_SPEED_Q8: u32 = 20;
/// The time constant of the appearance.
const APPEARANCE_TIME_CONSTANT_MS: u32 = 2000;
/// A track that is heading out of the frame ends after this many frames without a detection.
const MAX_EXIT_MISS_COUNT: u8 = 2;
/// A missing track loses its velocity over this many frames, since its object may have stopped.
const DAMPING_FRAME_COUNT: i32 = 8;
/// Tracks that have shared one blob for this long are taken as one object.
const MAX_OCCLUSION_MS: u32 = 4000;
/// The time constant of the velocity estimate.
const VELOCITY_TIME_CONSTANT_MS: u32 = 1000;
/// The time constant with which the evidence of motion decays, so that rare changes do not add up.
const EVIDENCE_TIME_CONSTANT_MS: u32 = 400;
/// Weak blobs alone keep a track in the report for at most this long.
const WEAK_TIMEOUT_MS: u32 = 600;
/// An object is stationary while under this ratio of its cells change.
const MAX_STATIONARY_CHANGE_Q8: u32 = 32;
/// A blob that is stationary for this long before it is confirmed becomes background.
const MAX_TENTATIVE_MS: u32 = 4000;

/// An object that is followed from frame to frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Tracked {
    /// Where it is in this frame.
    pub object: Object,
    /// A number from 1 up that lasts while the object does. No two live objects share one.
    pub id: u32,
    /// Whether its track is confirmed: it is or was in motion against the scene.
    pub moved: bool,
    /// Whether this is the first frame in which it has `moved`. That happens once for an id.
    pub arrived: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::track) enum TrackState {
    /// A blob that has not shown enough motion yet. It is not reported.
    #[default]
    Tentative,
    /// A scorer's object that has not moved. It is reported.
    Salient,
    /// It has moved. It is reported, and its end is a departure.
    Confirmed,
    /// It ends at the next prediction.
    Deleted,
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::track) struct Track {
    /// Its id is 0 until it is reported.
    pub tracked: Tracked,
    pub state: TrackState,
    /// Whether its last detection was a blob, as opposed to a scorer's object.
    pub is_blob: bool,
    /// Whether it has been further from `origin` than its own size.
    pub has_left_origin: bool,
    /// In pixels a frame.
    pub velocity_q4: [i16; 2],
    /// The fraction of a pixel by which the prediction is past the box.
    pub remainder_q4: [i8; 2],
    /// Its box at its first detection.
    pub origin: Rect,
    /// Its centroid when it last moved.
    pub anchor: [u16; 2],
    /// The decaying sum of its detections' changed cells.
    pub evidence: u16,
    /// The sum of its detections' confidences, which weak ones run down.
    pub confidence: u8,
    /// The frames since it last moved.
    pub stationary_frame_count: u16,
    /// The frames since its last detection.
    pub miss_count: u8,
    /// The time since its last detection.
    pub missed_ms: u16,
    /// The time since its first detection.
    pub age_ms: u32,
    /// For how long it has shared a blob with another track.
    pub occlusion_ms: u16,
    /// The running mean of its blobs' appearance.
    pub appearance: Appearance,
}

impl Track {
    pub(super) fn new(detection: &Detection) -> Self {
        let (object, is_blob) = (detection.object, detection.is_blob());
        Self {
            tracked: Tracked { object, ..Tracked::default() },
            state: if is_blob { TrackState::Tentative } else { TrackState::Salient },
            is_blob,
            origin: object.bounds,
            anchor: object.centroid,
            confidence: detection.confidence,
            appearance: detection.appearance,
            ..Self::default()
        }
    }

    pub fn get_bounds(&self) -> Rect {
        self.tracked.object.bounds
    }

    pub(super) fn is_established(&self) -> bool {
        self.age_ms >= ESTABLISHED_AGE_MS
    }

    /// A new track needs every frame to be confirmed early, and a fast one to be followed closely.
    pub(super) fn is_predictable(&self) -> bool {
        let (Rect { width, height, .. }, [dx_q4, dy_q4]) = (self.get_bounds(), self.velocity_q4);
        let is_slow = |speed_q4: i16, length: u16| {
            u32::from(speed_q4.unsigned_abs()) * 16 <= MAX_PREDICTABLE_SPEED_Q8 * u32::from(length)
        };
        self.age_ms >= MIN_PREDICTABLE_AGE_MS && is_slow(dx_q4, width) && is_slow(dy_q4, height)
    }

    pub(super) fn may_be_occluded(&self) -> bool {
        self.state == TrackState::Confirmed
            && self.is_established()
            && u32::from(self.occlusion_ms) < MAX_OCCLUSION_MS
    }

    pub(super) fn is_lost(&self) -> bool {
        let missed_ms = u32::from(self.missed_ms);
        match self.state {
            TrackState::Tentative => self.miss_count > 0,
            TrackState::Deleted => true,
            _ => match self.miss_count {
                ..=2 => missed_ms > MAX_GAP_MS,
                count if count <= MAX_MISS_COUNT => missed_ms > MAX_AGE_MS,
                _ => missed_ms > MIN_AGE_MS,
            },
        }
    }

    /// Whether it has been stationary for so long that it is part of the background.
    pub(super) fn is_expired(&self, settings: &FrameSettings) -> bool {
        let stationary_ms = settings.get_duration_ms(self.stationary_frame_count);
        match self.state {
            TrackState::Tentative => stationary_ms > MAX_TENTATIVE_MS.max(settings.min_duration_ms),
            TrackState::Confirmed => self.stationary_frame_count >= settings.linger.max(1),
            TrackState::Salient | TrackState::Deleted => false,
        }
    }

    pub(super) fn is_reported(&self, settings: &FrameSettings) -> bool {
        let [min_area, max_area] = settings.area_range;
        matches!(self.state, TrackState::Salient | TrackState::Confirmed)
            && self.miss_count == 0
            && self.confidence > 0
            && (min_area..=max_area).contains(&self.tracked.object.area)
    }

    /// Moves on to a new frame, in which it has no detection yet.
    pub(super) fn predict(&mut self, window: Rect, interval_ms: u32) {
        self.miss_count = self.miss_count.saturating_add(1);
        self.missed_ms = self.missed_ms.saturating_add(interval_ms.min(u16::MAX.into()) as u16);
        self.age_ms = self.age_ms.saturating_add(interval_ms);
        if interval_ms > MAX_GAP_MS {
            self.velocity_q4 = [0; 2];
        } else if self.miss_count > 1 {
            let damp = |velocity_q4: i16| {
                i32::from(velocity_q4) * (DAMPING_FRAME_COUNT - 1) / DAMPING_FRAME_COUNT
            };
            self.velocity_q4 = self.velocity_q4.map(|velocity_q4| damp(velocity_q4) as i16);
        }
        self.extrapolate(window);
        // Otherwise the next object to enter there would inherit its id.
        if self.miss_count > MAX_EXIT_MISS_COUNT && self.is_exiting(window) {
            self.state = TrackState::Deleted;
        }
    }

    /// Whether it has travelled to the edge of `window` that it is heading for.
    fn is_exiting(&self, window: Rect) -> bool {
        let (bounds, [dx_q4, dy_q4]) = (self.get_bounds(), self.velocity_q4.map(i32::from));
        let heading = if dx_q4.abs() >= dy_q4.abs() { [dx_q4, 0] } else { [0, dy_q4] };
        self.is_blob
            && self.has_left_origin
            && heading != [0, 0]
            && bounds.translate_within(window, heading) == bounds
    }

    /// Moves by one frame's velocity.
    #[inline(never)]
    pub(super) fn extrapolate(&mut self, window: Rect) {
        let step_q4 = each!([0, 1], |axis| {
            i32::from(self.remainder_q4[axis]) + i32::from(self.velocity_q4[axis])
        });
        self.remainder_q4 = step_q4.map(|step_q4| (step_q4 % 16) as i8);
        self.tracked.object.translate_within(window, step_q4.map(|step_q4| step_q4 / 16));
    }

    /// Keeps its position in the scene while the view moves by `turn` pixels.
    pub(super) fn compensate_turn(&mut self, window: Rect, turn: [i32; 2]) {
        let offset = turn.map(|pixels| -pixels);
        self.tracked.object.translate_within(window, offset);
        self.origin = self.origin.translate_within(window, offset);
        self.anchor = each!([0, 1], |axis| {
            (i32::from(self.anchor[axis]) + offset[axis]).clamp(0, u16::MAX.into()) as u16
        });
    }

    /// Keeps its size and velocity inside a blob that holds another object too.
    #[inline(never)]
    pub(super) fn update_occluded(&mut self, blob: Rect, interval_ms: u32) {
        self.tracked.object.translate_within(blob, [0, 0]);
        (self.miss_count, self.missed_ms) = (0, 0);
        self.occlusion_ms =
            self.occlusion_ms.saturating_add(interval_ms.min(u16::MAX.into()) as u16);
    }

    /// Corrects the prediction with `detection`. `cell_size` is in pixels.
    pub(super) fn update(
        &mut self,
        detection: &Detection,
        cell_size: u16,
        settings: &FrameSettings,
    ) {
        let object = detection.object;
        // A young track's velocity is the plain mean of its steps.
        let frame_count =
            (self.age_ms.min(VELOCITY_TIME_CONSTANT_MS) / settings.interval_ms.max(1)).max(1);
        let divisor = (frame_count
            * u32::from(self.miss_count.max(1))
            * u32::from(settings.frame_count)) as i32;
        let error_q4 = measure_offset_q4(self.get_bounds(), object.bounds);
        for (velocity_q4, error_q4) in self.velocity_q4.iter_mut().zip(error_q4) {
            *velocity_q4 =
                (i32::from(*velocity_q4) + error_q4 / divisor.max(1)).clamp(-0x7fff, 0x7fff) as i16;
        }
        if detection.source == Source::ConfidentBlob {
            self.appearance.blend(
                detection.appearance,
                APPEARANCE_TIME_CONSTANT_MS / settings.interval_ms.max(1),
            );
        }
        (self.tracked.object, self.is_blob) = (object, detection.is_blob());
        (self.miss_count, self.missed_ms, self.occlusion_ms) = (0, 0, 0);
        let kept = u32::from(self.evidence) * EVIDENCE_TIME_CONSTANT_MS
            / EVIDENCE_TIME_CONSTANT_MS.saturating_add(settings.interval_ms);
        self.evidence = match detection.source {
            Source::StillSalient => 0,
            Source::MovingSalient => self.evidence.saturating_add(detection.changed_count),
            Source::WeakBlob => kept as u16,
            Source::ConfidentBlob => (kept as u16).saturating_add(detection.changed_count),
        };
        self.confidence = match detection.source {
            Source::WeakBlob => self.confidence.saturating_sub(
                (settings.interval_ms.min(WEAK_TIMEOUT_MS) * 255).div_ceil(WEAK_TIMEOUT_MS) as u8,
            ),
            _ => self.confidence.saturating_add(detection.confidence),
        };
        self.has_left_origin |=
            self.origin.expanded(cell_size, cell_size).overlap_area(object.bounds) == 0;

        let cell_count = object.area / u32::from(cell_size).pow(2).max(1);
        let is_displaced =
            (0..2).any(|axis| object.centroid[axis].abs_diff(self.anchor[axis]) >= cell_size);
        let is_changing =
            u32::from(detection.changed_count) > 1 + cell_count * MAX_STATIONARY_CHANGE_Q8 / 256;
        if detection.source == Source::MovingSalient
            || self.is_blob && (is_displaced || is_changing)
        {
            (self.anchor, self.stationary_frame_count) = (object.centroid, 0);
        } else {
            self.stationary_frame_count =
                self.stationary_frame_count.saturating_add(settings.frame_count);
        }
    }
}

/// From the center of one box to the center of another, in pixels.
pub(super) fn measure_offset_q4(from: Rect, to: Rect) -> [i32; 2] {
    let get_center_q4 = |start: u16, length: u16| 16 * i32::from(start) + 8 * i32::from(length);
    [
        get_center_q4(to.x, to.width) - get_center_q4(from.x, from.width),
        get_center_q4(to.y, to.height) - get_center_q4(from.y, from.height),
    ]
}
