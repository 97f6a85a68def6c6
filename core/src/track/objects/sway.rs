//! Remembers where objects keep arriving without going anywhere, as a branch or a flag does.

use crate::Rect;
use crate::decide::argmax;

/// A zone is forgotten this long after its last track.
const ZONE_TIMEOUT_MS: u32 = 20_000;
/// The number of such arrivals after which a zone suppresses further ones.
const MAX_ARRIVALS: u8 = 2;
/// A box is in a zone if this ratio of it is.
const MIN_INSIDE_RATIO_Q8: u32 = 128;

/// The default is an unused zone.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::track) struct SwayZone {
    pub bounds: Rect,
    pub arrival_count: u8,
    pub remaining_ms: u16,
}

impl SwayZone {
    #[inline(never)]
    fn contains(&self, bounds: Rect) -> bool {
        self.remaining_ms > 0 && bounds.inside_ratio_q8(self.bounds) >= MIN_INSIDE_RATIO_Q8
    }
}

#[derive(Debug, Default)]
pub(in crate::track) struct SwayZones(pub [SwayZone; 4]);

impl SwayZones {
    pub(super) fn advance_time(&mut self, interval_ms: u32) {
        for zone in &mut self.0 {
            crate::kernel::prevent_unroll();
            zone.remaining_ms = u32::from(zone.remaining_ms).saturating_sub(interval_ms) as u16;
        }
    }

    /// Records an object that arrived and departed inside `bounds`.
    pub(super) fn record(&mut self, bounds: Rect, margin: u16) {
        // Without a zone there, the one that is closest to its timeout is replaced.
        let rank = |zone: &SwayZone| {
            if zone.contains(bounds) { u32::MAX } else { (1 << 16) - u32::from(zone.remaining_ms) }
        };
        if let Some(zone) = argmax(&self.0, rank).and_then(|index| self.0.get_mut(index)) {
            if !zone.contains(bounds) {
                *zone = SwayZone { bounds: bounds.expanded(margin, margin), ..SwayZone::default() };
            }
            zone.arrival_count = zone.arrival_count.saturating_add(1);
            zone.remaining_ms = ZONE_TIMEOUT_MS as u16;
        }
    }

    /// Whether motion in `bounds` is taken as swaying. That keeps the zone from timing out.
    pub(super) fn suppress(&mut self, bounds: Rect) -> bool {
        let is_suppressing =
            |zone: &&mut SwayZone| zone.arrival_count >= MAX_ARRIVALS && zone.contains(bounds);
        self.0
            .iter_mut()
            .find(is_suppressing)
            .map(|zone| zone.remaining_ms = ZONE_TIMEOUT_MS as u16)
            .is_some()
    }
}
