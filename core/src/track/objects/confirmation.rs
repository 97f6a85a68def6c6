//! Decides when a track has shown enough motion to arrive.

use super::detection::{Detection, Source};
use super::track::Track;
use crate::Rect;
use crate::track::settings::FrameSettings;

/// The number of changed cells that confirms a track.
const MIN_EVIDENCE: u16 = 12;
/// A track is confirmed only once its detections' confidences add up to this.
const MIN_CONFIDENCE: u8 = 110;
/// The displacement that confirms a track that is too small or slow for [`MIN_EVIDENCE`], in cells.
const MIN_DISPLACEMENT_Q4: u32 = 24;
/// A track that lasts this long is persistent.
const PERSISTENT_AGE_MS: u32 = 400;
/// A persistent blob of this confidence needs no other evidence of motion.
const MIN_STILL_CONFIDENCE: u8 = 70;
/// A track that starts this soon after a scene does was in its first frame.
const MAX_FIRST_FRAME_DELAY_MS: u32 = 100;
/// While a scene is younger, a track of its first frame may be the ghost of a subject.
const GHOST_TIMEOUT_MS: u32 = 1000;
/// The age at which a track that may be such a ghost is confirmed, if it has travelled.
const MIN_FIRST_FRAME_AGE_MS: u32 = 300;

/// `track` has been updated with `detection`. `cell_size` is in pixels.
pub(super) fn has_moved(
    track: &Track,
    detection: &Detection,
    cell_size: u16,
    settings: &FrameSettings,
    scene_age_ms: u32,
) -> bool {
    let displacement = measure_displacement(track.origin, track.get_bounds());
    let is_displaced = 16 * displacement >= MIN_DISPLACEMENT_Q4 * u32::from(cell_size);
    let is_persistent = track.age_ms >= PERSISTENT_AGE_MS;
    let was_in_first_frame = scene_age_ms < GHOST_TIMEOUT_MS
        && scene_age_ms.saturating_sub(track.age_ms) <= MAX_FIRST_FRAME_DELAY_MS;
    match detection.source {
        Source::WeakBlob | Source::StillSalient => false,
        Source::MovingSalient => track.evidence >= MIN_EVIDENCE,
        Source::ConfidentBlob if settings.is_sparse() => true,
        Source::ConfidentBlob if track.confidence < MIN_CONFIDENCE => false,
        // The strip of background that such a subject uncovers moves too, but not for long.
        Source::ConfidentBlob if was_in_first_frame => {
            is_displaced && track.age_ms >= MIN_FIRST_FRAME_AGE_MS
        }
        Source::ConfidentBlob => {
            track.evidence >= MIN_EVIDENCE
                || is_displaced
                || is_persistent && detection.confidence >= MIN_STILL_CONFIDENCE
        }
    }
}

/// How far both edges of a box have moved the same way. One that grows keeps an edge in place.
fn measure_displacement(from: Rect, to: Rect) -> u32 {
    let measure = |[old_start, old_end]: [u16; 2], [start, end]: [u16; 2]| {
        let forward = start.saturating_sub(old_start).min(end.saturating_sub(old_end));
        forward.max(old_start.saturating_sub(start).min(old_end.saturating_sub(end)))
    };
    let dx = measure([from.x, from.right()], [to.x, to.right()]);
    dx.max(measure([from.y, from.bottom()], [to.y, to.bottom()])).into()
}
