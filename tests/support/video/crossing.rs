//! `CROSSING`: people whose paths cross, scored by IDF1 (Ristani et al., 2016).

use std::collections::BTreeMap;
use std::path::PathBuf;

use salient_core::Rect;

use super::{Boxes, TrackerRun, decode_video, get_boxes};
use crate::data::{compute_iou, get_directory};

/// Seven frames a second.
const INTERVAL_MS: u32 = 143;

/// The video.
pub fn get_path() -> PathBuf {
    get_directory("CROSSING").join("clips/pets.mp4")
}

/// The IDF1 of the objects that moved.
pub fn measure_idf1(run: &TrackerRun) -> f64 {
    let frames = get_boxes(&run.with_interval(INTERVAL_MS).track(decode_video(&get_path())), true);
    let mut truth = vec![Boxes::new(); frames.len()];
    let table = std::fs::read_to_string(get_directory("CROSSING").join("tracks/pets.csv")).unwrap();
    for line in table.lines().skip(1) {
        let fields = line.split(',').map(|field| field.parse::<f64>().unwrap().round() as u16);
        let [frame, id, x, y, width, height] = Vec::from_iter(fields).try_into().unwrap();
        truth[usize::from(frame)].push((Rect { x, y, width, height }, id.into()));
    }
    compute_idf1(&frames, &truth)
}

/// Twice the matches under the best one-to-one assignment of ids, over the boxes of both sides.
fn compute_idf1(frames: &[Boxes], truth: &[Boxes]) -> f64 {
    let mut match_counts = BTreeMap::<u32, BTreeMap<u32, usize>>::new();
    for (boxes, true_boxes) in frames.iter().zip(truth) {
        for (&(bounds, id), &(true_bounds, true_id)) in
            boxes.iter().flat_map(|a| true_boxes.iter().map(move |b| (a, b)))
        {
            if compute_iou(bounds, true_bounds) >= 0.3 {
                *match_counts.entry(id).or_default().entry(true_id).or_default() += 1;
            }
        }
    }
    // Dynamic programming over the set of true ids that are taken, of which there are few.
    let mut best_by_set = BTreeMap::from([(0_u64, 0)]);
    for counts in match_counts.values() {
        for (set, total) in best_by_set.clone() {
            for (true_id, count) in counts.iter().filter(|&(true_id, _)| set >> true_id & 1 == 0) {
                let best = best_by_set.entry(set | 1 << true_id).or_default();
                *best = (total + count).max(*best);
            }
        }
    }
    let box_count: usize = frames.iter().chain(truth).map(Vec::len).sum();
    2.0 * *best_by_set.values().max().unwrap() as f64 / box_count as f64
}
