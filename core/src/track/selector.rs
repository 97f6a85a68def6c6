//! Chooses which of a frame's objects the framer follows.

use super::Tracked;
use crate::Rect;

/// For this many frames a missing subject is waited for, and an object counts as new.
const HANDOVER_FRAME_COUNT: u8 = 12;

/// What a [`Framer`](super::Framer) follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Selection {
    /// The first object, for as long as its id lasts. One that has never moved yields to one that
    /// has. A missing subject is replaced at once by a new object, and after 12 frames by any.
    #[default]
    Automatic,
    /// The object with this id, and no other.
    Id(u32),
    /// The bounding box of all objects.
    Group,
}

#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub(super) bounds: Rect,
    /// Whether it succeeds a subject that was lost.
    pub(super) is_replacement: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Selector {
    selection: Selection,
    subject_id: Option<u32>,
    /// Frames since the subject was reported, saturating.
    miss_count: u8,
    /// The highest id so far. A tracker assigns ids in increasing order.
    max_id: u32,
    /// Ids above this first appeared in the last frame that raised `max_id`.
    previous_max_id: u32,
    /// Frames since that frame, saturating.
    max_id_age: u8,
}

impl Selector {
    pub(super) const fn new() -> Self {
        Self {
            selection: Selection::Automatic,
            subject_id: None,
            miss_count: u8::MAX,
            max_id: 0,
            previous_max_id: 0,
            max_id_age: u8::MAX,
        }
    }

    pub(super) fn set_selection(&mut self, selection: Selection) {
        self.selection = selection;
        match selection {
            Selection::Automatic => {}
            Selection::Id(id) => self.subject_id = Some(id),
            Selection::Group => self.subject_id = None,
        }
    }

    pub(super) fn subject_id(&self) -> Option<u32> {
        self.subject_id
    }

    /// Returns the subject among the next frame's `objects`.
    pub(super) fn update(&mut self, objects: &[Tracked], cut: bool) -> Option<Subject> {
        self.miss_count = if cut { u8::MAX } else { self.miss_count.saturating_add(1) };
        self.max_id_age = self.max_id_age.saturating_add(1);
        let max_id = objects.iter().map(|tracked| tracked.id).fold(0, u32::max);
        if max_id > self.max_id {
            (self.previous_max_id, self.max_id, self.max_id_age) = (self.max_id, max_id, 0);
        }
        let is_new = |tracked: &Tracked| {
            tracked.id > self.previous_max_id && self.max_id_age <= HANDOVER_FRAME_COUNT
        };

        let first = objects.first()?;
        let current = objects.iter().find(|tracked| Some(tracked.id) == self.subject_id);
        let (chosen, is_replacement) = match (self.selection, current) {
            (Selection::Group, _) => {
                let boxes = objects.iter().map(|tracked| tracked.object.bounds);
                let bounds = boxes.fold(first.object.bounds, Rect::union);
                return Some(Subject { bounds, is_replacement: objects.iter().all(is_new) });
            }
            (Selection::Id(_), _) => (current?, false),
            (_, Some(current)) if first.moved && !current.moved => (first, false),
            (_, Some(current)) => (current, false),
            (_, None) if self.miss_count > HANDOVER_FRAME_COUNT => (first, true),
            (_, None) => (objects.iter().find(|tracked| is_new(tracked))?, true),
        };
        (self.subject_id, self.miss_count) = (Some(chosen.id), 0);
        Some(Subject { bounds: chosen.object.bounds, is_replacement })
    }
}
