//! What the rules of one frame depend on.

/// A mask holds logits in 16ths, plus 128. From this value on, a cell is foreground: a
/// probability of 0.22, since a gap in a subject costs more than a cell too many.
pub(super) const FOREGROUND: u8 = 108;
/// The most tracks, and the most foreground blobs in a frame.
pub(super) const MAX_TRACKS: usize = 16;
/// The frame interval until the caller gives one: 30 frames a second.
pub(super) const DEFAULT_INTERVAL_MS: u32 = 33;
/// From this interval on, a subject may be in one frame only, and anywhere in the next.
const SPARSE_INTERVAL_MS: u32 = 450;
/// The mask value that a blob must reach at the default sensitivity of 50.
const DEFAULT_MIN_PEAK: i32 = 150;
/// Each step of sensitivity lowers that value by this much.
const PEAK_STEP_Q4: i32 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct FrameSettings {
    /// The time since the previous frame.
    pub interval_ms: u32,
    /// The number of nominal frame intervals in `interval_ms`: 1, except after a sleep or skipped
    /// frames.
    pub frame_count: u16,
    pub linger: u16,
    pub sensitivity: u8,
    pub min_duration_ms: u32,
    /// The limits of a reported object's area, in pixels.
    pub area_range: [u32; 2],
}

impl FrameSettings {
    pub fn is_sparse(&self) -> bool {
        self.interval_ms >= SPARSE_INTERVAL_MS
    }

    /// The duration of `frame_count` nominal frames.
    pub fn get_duration_ms(&self, frame_count: u16) -> u32 {
        (self.interval_ms / u32::from(self.frame_count.max(1))).saturating_mul(frame_count.into())
    }

    /// The mask value from which a cell is part of a blob.
    pub fn get_blob_threshold(&self) -> u8 {
        FOREGROUND.min(self.get_min_peak())
    }

    /// The mask value that a blob must reach to start a track.
    pub fn get_min_peak(&self) -> u8 {
        (DEFAULT_MIN_PEAK - (i32::from(self.sensitivity) - 50) * PEAK_STEP_Q4 / 16).clamp(1, 255)
            as u8
    }
}
