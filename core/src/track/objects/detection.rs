//! One detection, and how a blob of the foreground mask becomes one.

use super::appearance::Appearance;
use crate::Map;
use crate::decide::{Blob, Components, Object};
use crate::track::motion::{BackgroundModel, Rgb, measure_distance};
use crate::track::settings::FrameSettings;

/// The least number of cells in a blob that starts a track.
const MIN_BLOB_CELLS: u16 = 2;
/// A blob is still if under this ratio of its cells changed since the previous frame.
const MAX_STILL_CHANGE_Q8: u32 = 16;
/// Subjects rarely keep still between sparse frames, so a still blob needs this much more peak.
const STILL_PEAK_MARGIN: u8 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::track) enum Source {
    /// A blob of the mask whose peak can start a track.
    ConfidentBlob,
    /// A blob that can only continue one, as in ByteTrack (Zhang et al., 2022).
    WeakBlob,
    /// A scorer's object that moves against the scene, under a moving camera.
    MovingSalient,
    /// Any other object of a scorer.
    StillSalient,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::track) struct Detection {
    pub object: Object,
    pub source: Source,
    /// The evidence of motion: the number of its cells that changed since the previous frame.
    pub changed_count: u16,
    /// By how much its peak exceeds what starts a track.
    pub confidence: u8,
    pub appearance: Appearance,
}

impl Detection {
    pub fn is_blob(&self) -> bool {
        matches!(self.source, Source::ConfidentBlob | Source::WeakBlob)
    }
}

/// `blob` is one of the `components` of `mask`. `total_mass` is that of all of them.
pub(super) fn measure_blob(
    blob: &Blob,
    components: &mut Components<'_>,
    mask: &Map<'_>,
    total_mass: u32,
    model: &BackgroundModel<'_>,
    frame: &[Rgb],
    settings: &FrameSettings,
) -> Detection {
    let (mut peak, mut changed_count) = (0, 0);
    let middle_index = usize::from(blob.bounds().center()[1]) * usize::from(model.size.width);
    // A weight is at most 192, so the sums of 160×160 cells stay under 2³¹.
    let mut color_sums = [[0; 4]; 2];
    for index in model.size.iterate_indices(blob.bounds()) {
        if let (Some(cell), Some(&color), Some(&value)) =
            (model.cells.get(index), frame.get(index), mask.cells().get(index))
            && components.get_label(index) == Some(blob.label)
        {
            let [sums @ .., weight_sum] = &mut color_sums[usize::from(index >= middle_index)];
            // A cell that is only partly covered is closer to the background, and counts less.
            let weight = 1 + measure_distance(&color, &cell.color) / 4;
            sums.iter_mut().zip(color).for_each(|(sum, value)| *sum += u32::from(value) * weight);
            *weight_sum += weight;
            peak = value.max(peak);
            changed_count += u16::from(cell.has_changed(color));
        }
    }
    let is_still = 256 * u32::from(changed_count) < MAX_STILL_CHANGE_Q8 * u32::from(blob.area);
    let margin = if is_still && settings.is_sparse() { STILL_PEAK_MARGIN } else { 0 };
    let min_peak = settings.get_min_peak().saturating_add(margin);
    let is_confident = peak >= min_peak && blob.area >= MIN_BLOB_CELLS;
    Detection {
        object: blob.to_object(mask, total_mass),
        source: if is_confident { Source::ConfidentBlob } else { Source::WeakBlob },
        changed_count,
        confidence: peak.saturating_sub(min_peak - 1),
        appearance: Appearance::from_sums(&color_sums),
    }
}
