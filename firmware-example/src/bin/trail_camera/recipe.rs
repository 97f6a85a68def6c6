use salient_core::track::{Tracked, Tracker};
use salient_core::{Config, Detector, Error, Format, Method, Sensor};

const SENSOR: Sensor = Sensor::new(Format::Rgb565Be, 320, 240);
pub const TRAIL_CAMERA: Config = Config::new(SENSOR, Method::NONE).with_video();
pub type Snapshot = [u8; Tracker::snapshot_bytes(SENSOR.grid_size())];

/// Runs once per wake-up. Returns the visitor that has arrived since the last one, if any.
pub fn check_for_visitor(
    frame: &[u8],
    elapsed_ms: u32,
    snapshot: &mut Snapshot,
    memory: &mut [u8; TRAIL_CAMERA.bytes()],
) -> Result<Option<Tracked>, Error> {
    let mut detector = Detector::new(&TRAIL_CAMERA, memory)?;
    if let Some(tracker) = detector.tracker_mut() {
        tracker.set_frame_interval_ms(elapsed_ms)?;
        // After a loss of power this fails, and leaves a fresh tracker.
        let _ = tracker.restore(snapshot, elapsed_ms);
    }
    let visitor = detector.detect(frame)?.arrivals().next().copied();
    if let Some(tracker) = detector.tracker_mut() {
        tracker.save(snapshot)?;
    }
    Ok(visitor)
}
