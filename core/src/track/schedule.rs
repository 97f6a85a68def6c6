//! Decides in which frames the scorer runs, since it is the costly step.

/// After a change, a fixed camera's scene is scored again once this much time has passed.
const ACTIVE_INTERVAL_MS: u32 = 500;
/// An idle scene is scored this often, because it may change too slowly to notice.
const IDLE_INTERVAL_MS: u32 = 4200;

/// The default is due at once.
#[derive(Debug, Default)]
pub(super) struct ScoringSchedule {
    active_timer_ms: u32,
    idle_timer_ms: u32,
    has_changed: bool,
}

impl ScoringSchedule {
    /// The schedule after a frame that was scored.
    pub fn new(has_foreground: bool) -> Self {
        Self {
            active_timer_ms: ACTIVE_INTERVAL_MS,
            idle_timer_ms: IDLE_INTERVAL_MS,
            has_changed: has_foreground,
        }
    }

    /// Takes the next frame, and returns whether it is due. At a low frame rate, the two intervals
    /// are still at least 8 and 128 frames.
    pub fn advance_time(&mut self, interval_ms: u32, has_foreground: bool) -> bool {
        self.active_timer_ms =
            self.active_timer_ms.saturating_sub(interval_ms.min(ACTIVE_INTERVAL_MS.div_ceil(8)));
        self.idle_timer_ms =
            self.idle_timer_ms.saturating_sub(interval_ms.min(IDLE_INTERVAL_MS.div_ceil(128)));
        self.has_changed |= has_foreground;
        self.idle_timer_ms == 0 || self.active_timer_ms == 0 && self.has_changed
    }
}
