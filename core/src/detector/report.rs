//! One frame's results.

use crate::track::Tracked;
use crate::{Map, Rect};

/// What a [`Detector`](super::Detector) found in one frame. Coordinates are the sensor's pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report<'a> {
    /// At most [`MAX_OBJECTS`](crate::decide::MAX_OBJECTS): those that moved, and then the most
    /// salient. In a still image every id is 0.
    pub objects: &'a [Tracked],
    /// The ids that ended in this frame, of objects that had arrived.
    pub departed: &'a [u32],
    /// Whether this frame is the first of a scene in a video.
    pub cut: bool,
    /// Whether the scorer ran. In video it skips idle frames.
    pub scored: bool,
    /// The saliency map, for [`Crop::largest`](crate::decide::Crop::largest) and
    /// [`zone_weights`](crate::decide::zone_weights). In video it is smoothed over time, and moving
    /// objects are 255.
    pub map: Map<'a>,
    /// How many frames a [`Capture`](super::Capture) ended since the last report that gave no
    /// report of their own.
    pub dropped_frame_count: u32,
}

impl<'a> Report<'a> {
    pub(super) fn for_still(objects: &'a [Tracked], map: Map<'a>) -> Self {
        Self { objects, departed: &[], cut: false, scored: true, map, dropped_frame_count: 0 }
    }

    /// The first object's bounding box.
    pub fn subject(&self) -> Option<Rect> {
        self.objects.first().map(|tracked| tracked.object.bounds)
    }

    /// The objects that [arrived](Tracked::arrived) in this frame.
    pub fn arrivals(&self) -> impl Iterator<Item = &'a Tracked> + use<'a> {
        self.objects.iter().filter(|tracked| tracked.arrived)
    }
}
