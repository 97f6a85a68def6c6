//! A frame's detections, from two sources: the foreground mask's blobs, and a scorer's objects.

use super::appearance::Appearance;
use super::detection::{Detection, Source, measure_blob};
use super::insert_item;
use crate::decide::{Blob, Components, MAX_OBJECTS, Objects};
use crate::kernel::prevent_unroll;
use crate::memory::{alloc_slice, bytes_for};
use crate::track::grid_transform::GridTransform;
use crate::track::motion::{MotionDetector, Observation, Rgb};
use crate::track::settings::{FrameSettings, MAX_TRACKS};
use crate::{Error, Rect, Size};

/// The most blobs that are measured in a frame, of which [`MAX_TRACKS`] become detections.
const MAX_BLOBS: usize = 2 * MAX_TRACKS;
/// A blob may be a fragment of one with this many times its area.
const FRAGMENT_AREA_RATIO: u32 = 5;
/// A fragment's distance is at most one cell plus this ratio of the larger blob's length.
const FRAGMENT_GAP_Q4: u32 = 3;
/// A salient object repeats the blobs if this ratio of its box is inside theirs.
const MIN_REPEAT_RATIO_Q8: u32 = 64;
/// Under a moving camera, an object needs this ratio of the best object's score.
const MIN_SCORE_RATIO_Q4: u32 = 8;
/// Residual motion is a weak cue: a second of it counts as this many changed cells.
const RESIDUAL_EVIDENCE_PER_SECOND: u32 = 91;

/// Detections of each source outlast the frames in which that source does not run.
#[derive(Debug, Default)]
pub(in crate::track) struct Detections {
    /// The blobs, largest first, and then the scorer's objects that do not repeat them.
    pub items: heapless::Vec<Detection, { MAX_TRACKS + MAX_OBJECTS }>,
    /// The box around the scorer's objects that repeated blobs. Its map is out of date there.
    pub repeated_bounds: Option<Rect>,
}

impl Detections {
    pub const fn scratch_bytes(grid: Size) -> usize {
        Components::bytes(grid) + bytes_for::<Blob>(MAX_BLOBS)
    }

    pub fn has_blobs(&self) -> bool {
        self.items.first().is_some_and(Detection::is_blob)
    }

    /// Whether the blobs that stood in for a scorer's objects have gone.
    pub fn is_map_outdated(&self) -> bool {
        self.repeated_bounds.is_some()
            && self.items.iter().all(|item| item.source != Source::ConfidentBlob)
    }

    /// Moves every detection by `offset` pixels.
    pub fn translate(&mut self, window: Rect, offset: [i32; 2]) {
        self.items.iter_mut().for_each(|item| item.object.translate_within(window, offset));
    }

    /// Replaces the blobs with those of the frame that `motion` has observed and not yet learned.
    pub fn update_blobs(
        &mut self,
        motion: &MotionDetector<'_>,
        frame: &[Rgb],
        transform: &GridTransform,
        settings: &FrameSettings,
        scratch: &mut [u8],
    ) -> Result<(), Error> {
        self.items.retain(|item| !item.is_blob());
        if !matches!(motion.observation, Observation::Segmented(_)) {
            return Ok(());
        }
        let mask = transform.create_map(motion.get_mask(), u8::MAX)?;
        let mut scratch = &mut *scratch;
        let mut components = Components::new(&mask, settings.get_blob_threshold(), &mut scratch)?;
        let blobs = components.measure(1, alloc_slice(&mut scratch, MAX_BLOBS)?);
        let total_mass = blobs.iter().map(|blob| blob.mass).sum();
        let model = &motion.model;
        for blob in blobs {
            prevent_unroll();
            let detection =
                measure_blob(blob, &mut components, &mask, total_mass, model, frame, settings);
            self.add_blob(detection, transform);
        }
        Ok(())
    }

    /// Blobs come largest first. A small one close to a large one is a fragment: a head or a foot.
    fn add_blob(&mut self, blob: Detection, transform: &GridTransform) {
        let mut blob_count = 0;
        for whole in self.items.iter_mut().take_while(|item| item.is_blob()) {
            prevent_unroll();
            let (bounds, part) = (whole.object.bounds, blob.object);
            let gap = u32::from(transform.get_cell_size())
                + u32::from(bounds.width.max(bounds.height)) * FRAGMENT_GAP_Q4 / 16;
            if part.area <= whole.object.area / FRAGMENT_AREA_RATIO
                && bounds.expanded(gap as u16, gap as u16).overlap_area(part.bounds) > 0
            {
                if blob.source == Source::ConfidentBlob || bounds.contains(part.bounds) {
                    whole.object.bounds = bounds.union(part.bounds);
                    whole.object.area =
                        whole.object.area.saturating_add(part.area).min(whole.object.bounds.area());
                    whole.object.score = whole.object.score.saturating_add(part.score);
                    whole.changed_count = whole.changed_count.saturating_add(blob.changed_count);
                }
                return;
            }
            blob_count += 1;
        }
        if blob_count < MAX_TRACKS {
            insert_item(&mut self.items, blob_count, blob);
        } else if let Some(still) =
            self.items.iter_mut().take(MAX_TRACKS).rfind(|item| item.changed_count == 0)
            && blob.changed_count > 0
        {
            // Parked objects must not hide a smaller one in motion.
            *still = blob;
        }
    }

    /// Replaces the scorer's objects.
    pub fn update_salient(
        &mut self,
        objects: &Objects,
        motion: &MotionDetector<'_>,
        transform: &GridTransform,
        interval_ms: u32,
    ) {
        self.items.retain(Detection::is_blob);
        self.repeated_bounds = None;
        let best_score = objects.first().map_or(0, |best| u32::from(best.score));
        for &object in objects {
            prevent_unroll();
            let (mut source, mut changed_count) = (Source::StillSalient, 0);
            if let Observation::CameraMoving(residual) = motion.observation {
                if 16 * u32::from(object.score) < MIN_SCORE_RATIO_Q4 * best_score {
                    continue;
                }
                if residual.is_moving(
                    motion.get_mask(),
                    transform.grid,
                    transform.to_cells(object.bounds),
                ) {
                    source = Source::MovingSalient;
                    changed_count =
                        (interval_ms.min(1000) * RESIDUAL_EVIDENCE_PER_SECOND / 1000).max(1) as u16;
                }
            }
            let blobs = self.items.iter().filter(|item| item.source == Source::ConfidentBlob);
            let repeat_ratio_q8: u32 =
                blobs.map(|blob| object.bounds.inside_ratio_q8(blob.object.bounds)).sum();
            if repeat_ratio_q8 < MIN_REPEAT_RATIO_Q8 {
                let _ = self.items.push(Detection {
                    object,
                    source,
                    changed_count,
                    confidence: u8::MAX,
                    appearance: Appearance::default(),
                });
            } else {
                self.repeated_bounds =
                    Some(self.repeated_bounds.unwrap_or(object.bounds).union(object.bounds));
            }
        }
    }
}
