//! Tracking by detection, after SORT (Bewley et al., 2016): predict each `track`, solve the
//! `association` with the frame's `detection`s, and update.

mod appearance;
mod association;
mod confirmation;
mod detection;
mod detection_list;
mod manager;
mod sway;
mod track;

pub(super) use detection_list::Detections;
pub use manager::MAX_DEPARTED;
pub(super) use manager::TrackManager;
pub(super) use sway::SwayZone;
pub use track::Tracked;
pub(super) use track::{Track, TrackState};

/// Inserts `item` at `index` if there is room. The library's insertion links a panic.
fn insert_item<T, const N: usize>(items: &mut heapless::Vec<T, N>, index: usize, mut item: T) {
    for later in items.iter_mut().skip(index) {
        crate::kernel::prevent_unroll();
        core::mem::swap(later, &mut item);
    }
    let _ = items.push(item);
}
