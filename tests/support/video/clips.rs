//! Clips with masks, and the box F1 that `docs/video.md` defines.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use salient_core::{Rect, Size};

use super::{Boxes, TrackerRun, decode_raw, decode_video, get_boxes, probe_sensor};
use crate::data::compute_iou;

/// A mask's value for the subject.
const SUBJECT: u8 = 255;
/// A mask's value where there is no label.
const UNLABELLED: u8 = 128;

/// Which of a clip's frames are tracked and scored.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// One frame in this many is used.
    pub step: usize,
    /// The time between two frames that are used.
    pub interval_ms: u32,
    /// The first frames that are used are not scored.
    warm_up_count: usize,
}

impl Sampling {
    /// Every frame, at 25 a second.
    pub const FULL_RATE: Self = Self { step: 1, interval_ms: 40, warm_up_count: 10 };
    /// Every 12th frame, taken as 2 a second.
    pub const LOW_RATE: Self = Self { step: 12, interval_ms: 500, warm_up_count: 2 };
}

/// One clip of a set.
pub struct Clip {
    /// Without the extension.
    pub name: String,
    /// The video.
    pub path: PathBuf,
    size: Size,
    /// Whether its masks mark only what moves.
    marks_only_motion: bool,
    /// For each frame that has labels, the box and the area of each component.
    truth: Vec<Option<Vec<(Rect, usize)>>>,
}

/// What one clip or a set scored.
#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    /// For a set, the mean of its clips'.
    pub f1: f64,
    /// How often a true object was matched in two consecutive frames.
    pair_count: u32,
    /// How often it then had the same id.
    same_id_count: u32,
}

impl Score {
    /// A set's score.
    pub fn combine(clips: &[Self]) -> Self {
        Self {
            f1: clips.iter().map(|clip| clip.f1).sum::<f64>() / clips.len() as f64,
            pair_count: clips.iter().map(|clip| clip.pair_count).sum(),
            same_id_count: clips.iter().map(|clip| clip.same_id_count).sum(),
        }
    }

    /// The ratio of pairs that kept their id.
    pub fn get_id_retention(&self) -> f64 {
        f64::from(self.same_id_count) / f64::from(self.pair_count)
    }
}

/// The score of `run` on a set.
pub fn score_set(clips: &[Clip], run: &TrackerRun, sampling: Sampling) -> Score {
    let score = |clip: &Clip| clip.score(&clip.track(run, sampling), sampling);
    Score::combine(&clips.par_iter().map(score).collect::<Vec<_>>())
}

impl Clip {
    /// `$SALIENT_DATA/SET/clips/*.mp4`, with `masks/*.mkv`.
    pub fn open_set(set: &str) -> Vec<Self> {
        let directory = crate::data::get_directory(set);
        let entries = std::fs::read_dir(directory.join("clips")).unwrap();
        let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
        paths.sort();
        let open = |path| Self::open(path, &directory.join("masks"), set == "FIXED");
        paths.into_par_iter().map(open).collect()
    }

    fn open(path: PathBuf, mask_directory: &Path, marks_only_motion: bool) -> Self {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let size = probe_sensor(&path).size;
        let masks = decode_raw(&mask_directory.join(format!("{name}.mkv")), "gray", size.area());
        let find_objects = |mask: Vec<u8>| {
            let is_labelled = mask.iter().any(|&value| value != UNLABELLED);
            is_labelled.then(|| find_components(mask, size.width.into()))
        };
        Self { truth: masks.map(find_objects).collect(), name, path, size, marks_only_motion }
    }

    /// The tracker's boxes in each sampled frame.
    pub fn track(&self, run: &TrackerRun, sampling: Sampling) -> Vec<Boxes> {
        let frames = decode_video(&self.path).step_by(sampling.step);
        get_boxes(&run.with_interval(sampling.interval_ms).track(frames), self.marks_only_motion)
    }

    /// Scores the boxes of each sampled frame.
    pub fn score(&self, frames: &[Boxes], sampling: Sampling) -> Score {
        let truth = self.truth.iter().step_by(sampling.step);
        assert_eq!(frames.len(), truth.len(), "the frame count of {}", self.name);
        let [mut hit_count, mut true_count, mut false_count] = [0; 3];
        let (mut score, mut hits) = (Score::default(), Boxes::new());
        for (boxes, truth) in frames.iter().zip(truth).skip(sampling.warm_up_count) {
            let previous_hits = std::mem::take(&mut hits);
            let Some(truth) = truth else { continue };
            let (mut unmatched, too_small): (Vec<(Rect, usize)>, Vec<_>) =
                truth.iter().partition(|(_, area)| 1000 * area >= self.size.area());
            true_count += unmatched.len();
            for &(bounds, id) in boxes {
                if let Some(index) = find_best_match(bounds, &unmatched, 0.3) {
                    hits.push((unmatched.swap_remove(index).0, id));
                } else if too_small.iter().all(|&(other, _)| bounds.overlap_area(other) == 0) {
                    false_count += 1;
                }
            }
            hit_count += hits.len();
            for &(bounds, id) in &hits {
                if let Some(index) = find_best_match(bounds, &previous_hits, 0.5) {
                    score.pair_count += 1;
                    score.same_id_count += u32::from(previous_hits[index].1 == id);
                }
            }
        }
        Score {
            f1: 2.0 * hit_count as f64 / (hit_count + false_count + true_count) as f64,
            ..score
        }
    }
}

fn find_best_match<T>(bounds: Rect, others: &[(Rect, T)], min_iou: f64) -> Option<usize> {
    let ious = others.iter().map(|other| compute_iou(bounds, other.0)).enumerate();
    let (index, iou) = ious.max_by(|a, b| a.1.total_cmp(&b.1))?;
    (iou >= min_iou).then_some(index)
}

/// The box and the area of each 8-connected component.
fn find_components(mut mask: Vec<u8>, width: usize) -> Vec<(Rect, usize)> {
    let (height, mut components, mut start) = (mask.len() / width, Vec::new(), 0);
    while let Some(gap) = mask[start..].iter().position(|&value| value == SUBJECT) {
        start += gap;
        mask[start] = 0;
        let (mut stack, mut first, mut last, mut area) = (vec![start], [width, height], [0, 0], 0);
        while let Some(index) = stack.pop() {
            let (x, y) = (index % width, index / width);
            (first, last) = ([first[0].min(x), first[1].min(y)], [last[0].max(x), last[1].max(y)]);
            area += 1;
            for row in y.saturating_sub(1)..(y + 2).min(height) {
                for column in x.saturating_sub(1)..(x + 2).min(width) {
                    let next = row * width + column;
                    if std::mem::take(&mut mask[next]) == SUBJECT {
                        stack.push(next);
                    }
                }
            }
        }
        let [x, y, width, height] =
            [first[0], first[1], last[0] + 1 - first[0], last[1] + 1 - first[1]].map(|n| n as u16);
        components.push((Rect { x, y, width, height }, area));
    }
    components
}
