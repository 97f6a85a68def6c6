//! The life cycle of tracks: their creation, confirmation, ids, report and end.

use super::association::{self, associate};
use super::confirmation::has_moved;
use super::detection::{Detection, Source};
use super::insert_item;
use super::sway::SwayZones;
use super::track::{Track, TrackState, Tracked};
use crate::decide::{MAX_OBJECTS, argmax};
use crate::kernel::prevent_unroll;
use crate::memory::{alloc_value, bytes_for};
use crate::track::grid_transform::GridTransform;
use crate::track::motion::TrackedAreas;
use crate::track::settings::{FrameSettings, MAX_TRACKS};
use crate::{Error, Rect};

/// The most ids that end in one frame.
pub const MAX_DEPARTED: usize = MAX_TRACKS;
/// A track is occluded in a blob if more than this ratio of its predicted box is inside.
const MIN_INSIDE_RATIO_Q8: u32 = 96;
/// A track that has been missing for more frames did not run into the blob.
const MAX_JOINING_MISS_COUNT: u8 = 4;
/// An object of more than this ratio of the frame is a close visitor.
const MIN_CLOSE_AREA_Q8: u32 = 80;
/// An object that has been stationary for this long ranks below those in motion.
const PARKED_MS: u32 = 1000;
/// A box of more than this ratio of the frame never sways.
const MAX_SWAY_AREA_Q8: u32 = 48;

/// For each frame: [`expire`](Self::expire), [`update`](Self::update), [`report`](Self::report).
#[derive(Debug, Default)]
pub(in crate::track) struct TrackManager {
    pub tracks: heapless::Vec<Track, MAX_TRACKS>,
    pub sway_zones: SwayZones,
    pub last_id: u32,
    pub reported: heapless::Vec<Tracked, MAX_OBJECTS>,
    pub departed: heapless::Vec<u32, MAX_DEPARTED>,
}

impl TrackManager {
    pub const SCRATCH_BYTES: usize = bytes_for::<u16>(association::SCRATCH_LEN);

    /// Deletes the tracks that have been stationary for too long. When no track is free, the one
    /// that has been missing or parked longest goes too.
    pub fn expire(&mut self, settings: &FrameSettings) {
        let get_staleness = |track: &Track| {
            let is_parked = track.is_blob && is_parked(track, settings);
            let parked_frame_count = if is_parked { track.stationary_frame_count } else { 0 };
            (u32::from(track.miss_count) << 16) + u32::from(parked_frame_count)
        };
        let evicted = argmax(&self.tracks, get_staleness).filter(|_| self.tracks.is_full());
        for (index, track) in self.tracks.iter_mut().enumerate() {
            prevent_unroll();
            if track.is_expired(settings) || evicted == Some(index) {
                track.state = TrackState::Deleted;
            }
        }
    }

    /// Where the tracks' blobs were in the last frame.
    pub fn get_areas(&self, transform: &GridTransform, settings: &FrameSettings) -> TrackedAreas {
        let mut areas = TrackedAreas::default();
        for track in self.tracks.iter().filter(|track| track.is_blob && track.miss_count == 0) {
            prevent_unroll();
            let margin = transform.get_cell_size();
            let area = transform.to_cells(track.get_bounds().expanded(margin, margin));
            if track.state == TrackState::Deleted {
                let _ = areas.expired.push(area);
                continue;
            }
            areas.detected = Some(areas.detected.unwrap_or(area).union(area));
            // The network may doubt a subject that has stopped, or the interior of a close one.
            let has_travelled = track.has_left_origin && !settings.is_sparse();
            let is_close = track.age_ms > 0
                && !is_parked(track, settings)
                && track.tracked.object.area / MIN_CLOSE_AREA_Q8 > transform.window.area() / 256;
            if track.state == TrackState::Confirmed && (has_travelled || is_close) {
                let _ = areas.held.push(area);
            }
        }
        areas
    }

    /// Whether a frame may be skipped, with each track's prediction in place of a detection.
    pub fn is_predictable(&self) -> bool {
        self.tracks.iter().all(|track| !track.is_blob || track.is_predictable())
    }

    /// Takes the place of [`update`](Self::update) in a blank frame, in which no track ages.
    pub fn coast(&mut self, window: Rect) {
        self.departed.clear();
        self.tracks.iter_mut().for_each(|track| track.extrapolate(window));
    }

    /// Ends every track at the next update.
    pub fn delete_all(&mut self) {
        self.tracks.iter_mut().for_each(|track| track.state = TrackState::Deleted);
        self.sway_zones = SwayZones::default();
    }

    pub fn compensate_turn(&mut self, window: Rect, turn: [i32; 2]) {
        self.tracks.iter_mut().for_each(|track| track.compensate_turn(window, turn));
        self.sway_zones = SwayZones::default();
    }

    /// Predicts, associates and updates. No track is confirmed unless `may_confirm` is set.
    pub fn update(
        &mut self,
        detections: &[Detection],
        may_confirm: bool,
        scene_age_ms: u32,
        transform: &GridTransform,
        settings: &FrameSettings,
        mut scratch: &mut [u8],
    ) -> Result<(), Error> {
        let cell_size = transform.get_cell_size();
        self.sway_zones.advance_time(settings.interval_ms);
        self.departed.clear();
        self.remove_lost(transform);
        for track in &mut self.tracks {
            prevent_unroll();
            track.predict(transform.window, settings.interval_ms);
        }
        let matches =
            associate(&self.tracks, detections, cell_size, settings, alloc_value(&mut scratch)?);
        for (detection_index, detection) in detections.iter().enumerate() {
            prevent_unroll();
            let matched = matches.iter().position(|&other| other == Some(detection_index as u8));
            let index = match matched {
                Some(index) if self.share_blob(index, detection, &matches, settings) => continue,
                Some(index) => {
                    if let Some(track) = self.tracks.get_mut(index) {
                        track.update(detection, cell_size, settings);
                    }
                    Some(index)
                }
                None if detection.source == Source::WeakBlob => None,
                None => {
                    self.tracks.push(Track::new(detection)).ok().map(|()| self.tracks.len() - 1)
                }
            };
            let Some(track) = index.and_then(|index| self.tracks.get_mut(index)) else { continue };
            if track.state == TrackState::Confirmed {
                continue;
            }
            if !may_confirm {
                (track.evidence, track.origin) = (0, track.get_bounds());
            } else if track.age_ms >= settings.min_duration_ms
                && has_moved(track, detection, cell_size, settings, scene_age_ms)
                && (track.has_left_origin && !settings.is_sparse()
                    || !self.sway_zones.suppress(track.get_bounds()))
            {
                (track.state, track.stationary_frame_count) = (TrackState::Confirmed, 0);
            }
        }
        self.remove_lost(transform);
        Ok(())
    }

    #[inline(never)]
    fn remove_lost(&mut self, transform: &GridTransform) {
        self.tracks.retain(|track| {
            let is_lost = track.is_lost();
            if is_lost && track.tracked.moved {
                let _ = self.departed.push(track.tracked.id);
                let is_small =
                    track.origin.area() / MAX_SWAY_AREA_Q8 <= transform.window.area() / 256;
                if track.state == TrackState::Confirmed
                    && track.is_blob
                    && !track.has_left_origin
                    && is_small
                {
                    self.sway_zones.record(track.origin, 2 * transform.get_cell_size());
                }
            }
            !is_lost
        });
    }

    /// If unmatched tracks have run into the blob of the track at `owner_index`, all of them keep
    /// their velocities. Returns whether that is so.
    fn share_blob(
        &mut self,
        owner_index: usize,
        detection: &Detection,
        matches: &[Option<u8>],
        settings: &FrameSettings,
    ) -> bool {
        if settings.is_sparse() || !self.tracks.get(owner_index).is_some_and(Track::may_be_occluded)
        {
            return false;
        }
        let (blob, mut members) = (detection.object.bounds, 0_u32);
        for (index, (track, matched)) in self.tracks.iter().zip(matches).enumerate() {
            prevent_unroll();
            if matched.is_none()
                && (1..=MAX_JOINING_MISS_COUNT).contains(&track.miss_count)
                && track.may_be_occluded()
                && track.get_bounds().inside_ratio_q8(blob) > MIN_INSIDE_RATIO_Q8
            {
                members |= 1 << index | 1 << owner_index;
            }
        }
        for (index, track) in self.tracks.iter_mut().enumerate() {
            prevent_unroll();
            if members >> index & 1 != 0 {
                track.update_occluded(blob, settings.interval_ms);
            }
        }
        members != 0
    }

    /// Lists the frame's objects: those that have moved first, and then by score.
    pub fn report(&mut self, settings: &FrameSettings) {
        self.reported.clear();
        let mut priorities = [0_u16; MAX_TRACKS];
        for (priority, track) in priorities.iter_mut().zip(&self.tracks) {
            prevent_unroll();
            // With too many objects, an arrival is kept first, and then whatever is in motion.
            let class = match track.state {
                TrackState::Confirmed if !track.tracked.moved => 4,
                TrackState::Confirmed if !is_parked(track, settings) => 3,
                TrackState::Confirmed => 2,
                _ => 1,
            };
            if track.is_reported(settings) {
                *priority = 256 * class + u16::from(track.tracked.object.score);
            }
        }
        while !self.reported.is_full()
            && let Some(index) = argmax(&priorities, |&priority| priority.into())
        {
            priorities[index % MAX_TRACKS] = 0;
            let free_id = self.find_free_id();
            let Some(Track { tracked, state, .. }) = self.tracks.get_mut(index) else { return };
            if tracked.id == 0 {
                (tracked.id, self.last_id) = (free_id, free_id);
            }
            let moved = *state == TrackState::Confirmed;
            (tracked.arrived, tracked.moved) = (moved && !tracked.moved, moved);
            // An arrival does not take the first position from an object that is already in motion.
            let position = match tracked.arrived || !moved {
                true => self.reported.len(),
                false => self
                    .reported
                    .iter()
                    .take_while(|other| !other.arrived || other.object.score > tracked.object.score)
                    .count(),
            };
            insert_item(&mut self.reported, position, *tracked);
        }
    }

    /// After four billion ids they start again, and skip those in use.
    #[inline(never)]
    fn find_free_id(&self) -> u32 {
        let mut id = self.last_id.wrapping_add(1);
        while id == 0 || self.tracks.iter().any(|track| track.tracked.id == id) {
            id = id.wrapping_add(1);
        }
        id
    }
}

fn is_parked(track: &Track, settings: &FrameSettings) -> bool {
    settings.get_duration_ms(track.stationary_frame_count) >= PARKED_MS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_wrap_around_without_zero_or_one_in_use() {
        let mut manager = TrackManager { last_id: u32::MAX, ..TrackManager::default() };
        let tracked = Tracked { id: 1, ..Tracked::default() };
        manager.tracks.push(Track { tracked, ..Track::default() }).unwrap();
        assert_eq!(manager.find_free_id(), 2);
    }
}
