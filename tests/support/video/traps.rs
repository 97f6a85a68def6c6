//! `TRAPS`: camera traps' photos, each labelled as empty or not.

use std::collections::BTreeMap;

use rayon::prelude::*;
use salient::input::Frame;
use salient_core::{Format, Sensor};

use super::{TrackerRun, get_boxes};
use crate::data::get_directory;

/// One camera's photos, in order.
pub struct Sequence {
    /// The directory's.
    pub name: String,
    /// As RGB888.
    pub frames: Vec<Frame>,
    labels: Vec<u8>,
}

/// The rates of a classifier.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    /// The ratio of occupied photos that are positive.
    pub recall: f64,
    /// The ratio of empty photos that are positive.
    pub false_alarm_rate: f64,
}

impl Rates {
    /// The mean of the recall and the specificity.
    pub fn get_balanced_accuracy(&self) -> f64 {
        (self.recall + 1.0 - self.false_alarm_rate) / 2.0
    }
}

/// `$SALIENT_DATA/TRAPS/sequences/NAME/*`, with `labels.json`.
pub fn load_sequences() -> Vec<Sequence> {
    let directory = get_directory("TRAPS");
    let labels = std::fs::read(directory.join("labels.json")).unwrap();
    let labels: BTreeMap<String, Vec<u8>> = serde_json::from_slice(&labels).unwrap();
    let load = |(name, labels): (String, Vec<u8>)| {
        let entries = std::fs::read_dir(directory.join("sequences").join(&name)).unwrap();
        let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
        paths.sort();
        let images = paths.iter().map(|path| image::open(path).unwrap().into_rgb8().into_raw());
        let frames = images.map(|bytes| Frame::Raw(Sensor::new(Format::Rgb888, 320, 240), bytes));
        Sequence { frames: frames.collect(), name, labels }
    };
    labels.into_par_iter().map(load).collect()
}

/// The mean of the rates on `trail` and on all bursts together. A sequence's first frame is left out.
pub fn measure_rates(
    sequences: &[Sequence],
    classify: impl Fn(&Sequence) -> Vec<bool> + Sync,
) -> Rates {
    let verdicts: Vec<_> = sequences.par_iter().map(&classify).collect();
    // By group and by label: the positive frames, and all frames.
    let mut counts = [[[0.0; 2]; 2]; 2];
    for (sequence, verdicts) in sequences.iter().zip(verdicts) {
        assert_eq!(verdicts.len(), sequence.labels.len(), "the frame count of {}", sequence.name);
        for (&label, is_positive) in sequence.labels.iter().zip(verdicts).skip(1) {
            let [positive, total] =
                &mut counts[usize::from(sequence.name == "trail")][usize::from(label)];
            (*positive, *total) = (*positive + f64::from(is_positive), *total + 1.0);
        }
    }
    let get_rate =
        |label: usize| counts.iter().map(|group| group[label][0] / group[label][1] / 2.0).sum();
    Rates { recall: get_rate(1), false_alarm_rate: get_rate(0) }
}

/// The tracker's rates at one frame a second. A frame is positive if an object in it has moved.
pub fn measure_tracker_rates(sequences: &[Sequence], run: &TrackerRun) -> Rates {
    measure_rates(sequences, |sequence| {
        let results = run.with_interval(1000).track(sequence.frames.iter().cloned());
        get_boxes(&results, true).iter().map(|boxes| !boxes.is_empty()).collect()
    })
}
