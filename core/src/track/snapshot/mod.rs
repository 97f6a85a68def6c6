//! The tracker's snapshot, a stored format. `docs/snapshot.md` specifies it.

mod fields;
mod planes;
mod rice;

use fields::FieldStream;

use super::grid_transform::GridTransform;
use super::motion::MotionDetector;
use super::objects::{SwayZone, Track, TrackManager, TrackState};
use crate::{Error, Rect, Size};

const MAGIC: [u8; 4] = *b"SALT";
const VERSION: u16 = 1;
/// The magic number, the version, the body's length and the body's Adler-32 checksum.
const HEADER_BYTES: usize = 12;

/// The header, the most tracks and the zones take under 832 bytes.
pub(super) const fn max_bytes(grid: Size) -> usize {
    832 + grid.area() * 17 / 16
}

/// All of the body but the tracks and the planes.
#[derive(Clone, Copy, Default)]
struct Summary {
    grid: Size,
    window: Rect,
    model_age: u8,
    frame_index: u8,
    blank_duration_ms: u32,
    last_id: u32,
    quantization_level: u8,
    track_count: u8,
    sway_zones: [SwayZone; 4],
}

/// Returns the length. The model is quantized as finely as `buffer` allows.
pub(super) fn save(
    transform: &GridTransform,
    motion: &MotionDetector<'_>,
    manager: &TrackManager,
    buffer: &mut [u8],
) -> Result<usize, Error> {
    let (header, body) = buffer.split_first_chunk_mut::<HEADER_BYTES>().ok_or(Error::Snapshot)?;
    let mut summary = Summary {
        grid: transform.grid,
        window: transform.window,
        model_age: motion.model.age,
        frame_index: motion.model.frame_index,
        blank_duration_ms: motion.blank_duration_ms,
        last_id: manager.last_id,
        quantization_level: 0,
        track_count: manager.tracks.len() as u8,
        sway_zones: manager.sway_zones.0,
    };
    // Level 0 rarely fits, and level 1 keeps the luma exact too.
    for level in 1..=planes::MAX_LEVEL {
        let mut stream = FieldStream::Writer(Some(body));
        summary.quantization_level = level;
        transfer_summary(&mut stream, &mut summary);
        for track in &manager.tracks {
            transfer_track(&mut stream, &mut { *track });
        }
        let FieldStream::Writer(Some(rest)) = stream else { break };
        let unused = planes::write_model(rest, &motion.model, level).map(|used| rest.len() - used);
        let Some(body) = unused.and_then(|unused| body.get(..body.len() - unused)) else {
            continue;
        };
        let version_and_length = u32::from(VERSION) | (body.len() as u32) << 16;
        *header = bytemuck::must_cast([
            MAGIC,
            version_and_length.to_le_bytes(),
            adler2::adler32_slice(body).to_le_bytes(),
        ]);
        return Ok(HEADER_BYTES + body.len());
    }
    Err(Error::Snapshot)
}

/// After an error, `motion` and `manager` may hold part of the snapshot.
pub(super) fn restore(
    snapshot: &[u8],
    transform: &mut GridTransform,
    motion: &mut MotionDetector<'_>,
    manager: &mut TrackManager,
) -> Result<(), Error> {
    let (mut stream, mut summary) =
        (FieldStream::Reader(Some(validate_header(snapshot)?)), Summary::default());
    transfer_summary(&mut stream, &mut summary);
    let Summary { grid, window, .. } = summary;
    if grid != transform.grid {
        return Err(Error::SnapshotGrid { found: grid });
    }
    let is_window_valid = Rect::whole(Size::new(u16::MAX, u16::MAX)).contains(window)
        && window.width >= grid.width
        && window.height >= grid.height;
    if !is_window_valid || summary.quantization_level > planes::MAX_LEVEL {
        return Err(Error::Snapshot);
    }
    for _ in 0..summary.track_count {
        let mut track = Track::default();
        transfer_track(&mut stream, &mut track);
        let (id, bounds) = (track.tracked.id, track.get_bounds());
        let is_duplicate = id != 0 && manager.tracks.iter().any(|other| other.tracked.id == id);
        if is_duplicate
            || id == 0 && track.tracked.moved
            || bounds.area() == 0
            || !window.contains(bounds)
        {
            return Err(Error::Snapshot);
        }
        track.tracked.object.set_bounds(bounds);
        manager.tracks.push(track).map_err(|_| Error::Snapshot)?;
    }
    let FieldStream::Reader(Some(rest)) = stream else { return Err(Error::Snapshot) };
    planes::read_model(rest, &mut motion.model, summary.quantization_level)
        .ok_or(Error::Snapshot)?;
    transform.window = window;
    (motion.model.age, motion.model.frame_index) = (summary.model_age, summary.frame_index);
    motion.blank_duration_ms = summary.blank_duration_ms;
    (manager.last_id, manager.sway_zones.0) = (summary.last_id, summary.sway_zones);
    Ok(())
}

/// Returns the body.
fn validate_header(snapshot: &[u8]) -> Result<&[u8], Error> {
    let (header, rest) = snapshot.split_first_chunk::<HEADER_BYTES>().ok_or(Error::Snapshot)?;
    let [MAGIC, [version @ .., length_low, length_high], checksum] =
        bytemuck::must_cast::<_, [[u8; 4]; 3]>(*header)
    else {
        return Err(Error::Snapshot);
    };
    match u16::from_le_bytes(version) {
        VERSION => rest
            .get(..u16::from_le_bytes([length_low, length_high]).into())
            .filter(|body| adler2::adler32_slice(body) == u32::from_le_bytes(checksum))
            .ok_or(Error::Snapshot),
        found => Err(Error::SnapshotVersion { found }),
    }
}

fn transfer_summary(stream: &mut FieldStream<'_>, summary: &mut Summary) {
    stream.transfer_u16(&mut summary.grid.width);
    stream.transfer_u16(&mut summary.grid.height);
    stream.transfer_rect(&mut summary.window);
    stream.transfer_u8(&mut summary.model_age);
    stream.transfer_u8(&mut summary.frame_index);
    stream.transfer_u32(&mut summary.blank_duration_ms);
    stream.transfer_u32(&mut summary.last_id);
    stream.transfer_u8(&mut summary.quantization_level);
    stream.transfer_u8(&mut summary.track_count);
    for zone in &mut summary.sway_zones {
        crate::kernel::prevent_unroll();
        stream.transfer_rect(&mut zone.bounds);
        stream.transfer_u8(&mut zone.arrival_count);
        stream.transfer_u16(&mut zone.remaining_ms);
    }
}

/// What is left out is replaced by the next detection, or matters little.
fn transfer_track(stream: &mut FieldStream<'_>, track: &mut Track) {
    use TrackState::{Confirmed, Deleted, Salient, Tentative};
    let mut flags = track.state as u8
        | u8::from(track.tracked.moved) << 2
        | u8::from(track.is_blob) << 3
        | u8::from(track.has_left_origin) << 4;
    stream.transfer_u8(&mut flags);
    track.state = [Tentative, Salient, Confirmed, Deleted][usize::from(flags % 4)];
    [track.tracked.moved, track.is_blob, track.has_left_origin] =
        [2, 3, 4].map(|bit| flags >> bit & 1 != 0);
    let object = &mut track.tracked.object;
    for value in [&mut track.tracked.id, &mut object.area, &mut track.age_ms] {
        stream.transfer_u32(value);
    }
    stream.transfer_rect(&mut object.bounds);
    stream.transfer_rect(&mut track.origin);
    object.centroid = object.bounds.center();
    let [velocity_x, velocity_y]: &mut [u16; 2] = bytemuck::must_cast_mut(&mut track.velocity_q4);
    let [anchor_x, anchor_y] = &mut track.anchor;
    for value in [
        velocity_x,
        velocity_y,
        anchor_x,
        anchor_y,
        &mut track.evidence,
        &mut track.stationary_frame_count,
        &mut track.missed_ms,
    ] {
        crate::kernel::prevent_unroll();
        stream.transfer_u16(value);
    }
    stream.transfer_u8(&mut track.miss_count);
    stream.transfer_u8(&mut object.score);
    stream.transfer_u8(&mut track.confidence);
}
