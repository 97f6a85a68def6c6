//! Assigns detections to tracks: greedily, by descending association score.

use super::detection::{Detection, Source};
use super::track::{MAX_GAP_MS, Track, TrackState, measure_offset_q4};
use crate::Rect;
use crate::decide::{MAX_OBJECTS, argmax};
use crate::kernel::prevent_unroll;
use crate::track::settings::{FrameSettings, MAX_TRACKS};

/// The least IoU of a track and its detection, once both boxes are buffered.
const MIN_IOU_Q8: u32 = 12;
/// The least IoU where only one of the two is in motion.
const MIN_MIXED_IOU_Q8: u32 = 128;
/// A new track's velocity is unknown, so its box is buffered by this speed, in cells a second.
const MAX_SPEED: u32 = 30;

pub(super) const SCRATCH_LEN: usize = MAX_TRACKS * (MAX_TRACKS + MAX_OBJECTS);

/// For each track, the index of its detection. `scores` is scratch.
pub(super) fn associate(
    tracks: &[Track],
    detections: &[Detection],
    cell_size: u16,
    settings: &FrameSettings,
    scores: &mut [u16; SCRATCH_LEN],
) -> [Option<u8>; MAX_TRACKS] {
    let rows = scores.as_chunks_mut::<MAX_TRACKS>().0;
    let row_count = detections.len().min(rows.len());
    let rows = &mut rows[..row_count];
    for (row, detection) in rows.iter_mut().zip(detections) {
        prevent_unroll();
        row.fill(0);
        for (score, track) in row.iter_mut().zip(tracks) {
            prevent_unroll();
            *score = compute_score(track, detection, cell_size, settings) as u16;
        }
    }
    let mut matches = [None; MAX_TRACKS];
    while let Some(best) = argmax(rows.as_flattened(), |&score| score.into()) {
        let (detection_index, track_index) = (best / MAX_TRACKS, best % MAX_TRACKS);
        matches[track_index] = Some(detection_index as u8);
        for (index, row) in rows.iter_mut().enumerate() {
            prevent_unroll();
            row[track_index] = 0;
            if index == detection_index {
                row.fill(0);
            }
        }
    }
    matches
}

/// How well `detection` continues `track`. It is 0 if it cannot, and under 2¹⁶.
#[inline(never)]
fn compute_score(
    track: &Track,
    detection: &Detection,
    cell_size: u16,
    settings: &FrameSettings,
) -> u32 {
    let is_still = detection.source == Source::StillSalient;
    // Furniture must not take over the track of a passer-by.
    if is_still && track.is_blob && track.state != TrackState::Salient {
        return 0;
    }
    if detection.source == Source::WeakBlob && track.confidence == 0 {
        return 0;
    }
    // The buffer grows with the uncertainty of the prediction.
    let is_new = track.age_ms <= settings.interval_ms;
    let buffer_cells = if is_new {
        2 + (MAX_SPEED * settings.interval_ms.min(400)).div_ceil(1000)
    } else {
        1 + u32::from(track.miss_count.min(16)) / 2
    };
    let buffer = (2 * buffer_cells * u32::from(cell_size)).min(u16::MAX.into()) as u16;
    let add_buffer = |bounds: Rect| Rect {
        width: bounds.width.saturating_add(buffer),
        height: bounds.height.saturating_add(buffer),
        ..bounds
    };
    let (predicted, detected) = (track.get_bounds(), detection.object.bounds);
    let iou_q8 = add_buffer(predicted).iou_q15(add_buffer(detected)) >> 7;
    let was_still = track.state == TrackState::Salient && track.evidence == 0;
    let (min_iou_q8, mut weight) =
        if was_still == is_still { (MIN_IOU_Q8, 8) } else { (MIN_MIXED_IOU_Q8, 2) };
    weight *= 2 + u32::from(track.is_established()) + u32::from(track.miss_count == 1);
    if iou_q8 >= min_iou_q8 {
        return 256
            + iou_q8 * weight * track.appearance.measure_similarity_q8(&detection.appearance)
                / 256;
    }
    // Between sparse frames an object may go anywhere: the nearest one is the likeliest.
    let may_jump = settings.is_sparse() && settings.interval_ms <= MAX_GAP_MS;
    if may_jump
        && track.miss_count <= 2
        && track.is_blob
        && detection.source == Source::ConfidentBlob
    {
        let [dx_q4, dy_q4] = measure_offset_q4(predicted, detected).map(i32::unsigned_abs);
        return 255 - ((dx_q4 + dy_q4) / (16 * u32::from(cell_size.max(1)))).min(254);
    }
    0
}
