//! The protocol for a clip.
//!
//! If the file `clip` exists, the request has no frame. `clip` holds [`ClipSettings`], the ignore
//! mask, and then each frame's length in four bytes and its bytes. The reply is a [`FrameReport`]
//! for each frame.

use core::ffi::CStr;

use bytemuck::{Pod, Zeroable};
use salient_core::decide::{Crop, MAX_OBJECTS};
use salient_core::track::{Framer, MAX_DEPARTED, Tracked, Tracker};
use salient_core::{Error, Rect, Sensor};

/// In QEMU's working directory.
pub const CLIP_FILE: &CStr = c"clip";

/// A [`Tracker`]'s settings, and how often it sleeps.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ClipSettings {
    /// See [`Tracker::set_frame_interval_ms`].
    pub frame_interval_ms: u32,
    /// See [`Tracker::min_area`].
    pub min_area: u32,
    /// See [`Tracker::max_area`].
    pub max_area: u32,
    /// See [`Tracker::min_duration_ms`].
    pub min_duration_ms: u32,
    /// The length of the ignore mask, or 0 if there is none.
    pub ignore_mask_bytes: u32,
    /// The tracker is saved and restored after every this many frames, or with 0 never.
    pub snapshot_period: u32,
    /// See [`Tracker::linger`].
    pub linger: u16,
    /// See [`Tracker::set_sensitivity`].
    pub sensitivity: u16,
}

impl ClipSettings {
    /// Configures `tracker`. `ignore_mask` is empty if there is none.
    pub fn apply<'a>(&self, tracker: &mut Tracker<'a>, ignore_mask: &'a [u8]) -> Result<(), Error> {
        tracker.set_linger(self.linger);
        (tracker.min_area, tracker.max_area) = (self.min_area, self.max_area);
        tracker.min_duration_ms = self.min_duration_ms;
        tracker.set_ignore_mask(Some(ignore_mask).filter(|bits| !bits.is_empty()))?;
        tracker.set_frame_interval_ms(self.frame_interval_ms)?;
        tracker.set_sensitivity(self.sensitivity.try_into().unwrap_or(u8::MAX))
    }

    /// Saves `tracker` to `buffer` and restores it, if that is due after `frame_count` frames.
    pub fn cycle_snapshot(
        &self,
        tracker: &mut Tracker<'_>,
        frame_count: u32,
        buffer: &mut [u8],
    ) -> Result<(), Error> {
        if frame_count.is_multiple_of(self.snapshot_period) {
            tracker.save(buffer)?;
            tracker.restore(buffer, self.frame_interval_ms)?;
        }
        Ok(())
    }
}

/// What the harness found and measured in one frame of a clip.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct FrameReport {
    /// For the frame's chunks.
    pub intake_instructions: u32,
    /// 0 if the frame was not scored.
    pub scorer_instructions: u32,
    /// For ending the frame, the tracker and the framer.
    pub video_instructions: u32,
    /// For saving and restoring the tracker after the frame.
    pub snapshot_instructions: u32,
    /// What the tracker and the framer gave.
    pub tracks: Tracks,
}

/// A tracker's results. A rectangle is x, y, width and height. Zeros follow each list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Tracks {
    /// Each object's id and area.
    pub ids: [[u32; 2]; MAX_OBJECTS],
    /// Its box; then its centroid, degrees, score, `moved` and `arrived`.
    pub objects: [[u16; 10]; MAX_OBJECTS],
    /// The ids that ended.
    pub departed: [u32; MAX_DEPARTED],
    /// The window of [`Tracks::framer`].
    pub window: [u16; 4],
}

impl Tracks {
    /// For 16:9 windows, aligned to 2.
    pub fn framer(sensor: &Sensor) -> Result<Framer, Error> {
        Ok(Framer::new(Crop::new(16, 9)?.aligned(2)?, sensor))
    }

    /// Those of the tracker's last frame.
    #[inline(never)]
    pub fn of(tracker: &Tracker<'_>, framer: &mut Framer) -> Self {
        let (mut tracks, objects) = (Self::zeroed(), tracker.objects());
        for ((tracked, id), fields) in objects.iter().zip(&mut tracks.ids).zip(&mut tracks.objects)
        {
            let Tracked { object, moved, arrived, .. } = *tracked;
            let (Rect { x, y, width, height }, [column, row]) = (object.bounds, object.centroid);
            let (degrees, score) = (object.degrees as u16, object.score.into());
            *id = [tracked.id, object.area];
            *fields =
                [x, y, width, height, column, row, degrees, score, moved.into(), arrived.into()];
        }
        tracks.departed.iter_mut().zip(tracker.departed()).for_each(|(slot, &id)| *slot = id);
        let Rect { x, y, width, height } = framer.follow_objects(objects, tracker.was_cut());
        Self { window: [x, y, width, height], ..tracks }
    }
}
