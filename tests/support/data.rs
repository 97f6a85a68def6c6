//! The published data sets, and what is measured on them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use image::{GrayImage, RgbImage, imageops};
use rayon::prelude::*;
use salient::metrics::Scores;
use salient::reference::Plane;
use salient::{Pipeline, Saliency};
use salient_core::decide::Crop;
use salient_core::{Rect, Size};

use crate::frames::make_frame;

/// Whether `SALIENT_DATA` is set.
pub fn is_available() -> bool {
    std::env::var_os("SALIENT_DATA").is_some()
}

/// `$SALIENT_DATA/NAME`.
///
/// A test that calls this is `#[ignore]`d and has a name that starts with `dataset_`, by which
/// `tests/run` leaves it ignored when the variable is not set.
pub fn get_directory(name: &str) -> PathBuf {
    let root = std::env::var_os("SALIENT_DATA").unwrap_or_else(|| {
        panic!("set SALIENT_DATA to a directory with {name}: see docs/accuracy.md")
    });
    PathBuf::from(root).join(name)
}

/// Photos with their masks.
pub struct DataSet(Vec<[PathBuf; 2]>);

impl DataSet {
    /// `$SALIENT_DATA/NAME/images` and `masks`.
    pub fn open(name: &str) -> Self {
        let directory = get_directory(name);
        Self(
            salient::io::pair_by_stem(&directory.join("images"), &directory.join("masks"))
                .unwrap()
                .matched,
        )
    }

    /// The first photo and every `n`th after it.
    pub fn every(&self, n: usize) -> Self {
        Self(self.0.iter().step_by(n).cloned().collect())
    }

    /// Calls `measure` with each photo and its mask, in parallel.
    pub fn map<T: Send>(&self, measure: impl Fn(RgbImage, GrayImage) -> T + Sync) -> Vec<T> {
        self.0.par_iter().map(load_pair).map(|(photo, mask)| measure(photo, mask)).collect()
    }

    /// The mean scores of the maps that `score` makes.
    pub fn scores(&self, score: impl Fn(RgbImage) -> Saliency + Sync) -> Scores {
        let mut total = Scores::default();
        for scores in self.map(|photo, mask| Scores::of(&score(photo).to_image().unwrap(), &mask)) {
            total.merge(&scores);
        }
        total
    }

    /// The ratio of photos whose first box has an IoU of 0.5 with the largest true object's.
    pub fn measure_box_accuracy(&self, pipeline: &Pipeline<'_>) -> f64 {
        mean(self.map(|photo, mask| {
            let objects = pipeline.run(&make_frame(photo)).unwrap().objects().unwrap();
            f64::from(
                objects.first().is_some_and(|first| {
                    compute_iou(first.bounds, find_largest_object(&mask)) >= 0.5
                }),
            )
        }))
    }

    /// The mean ratio of the mask that a 9:16 crop of a landscape photo loses, beyond what the
    /// best such window loses.
    pub fn measure_crop_loss(&self, pipeline: &Pipeline<'_>) -> f64 {
        let losses = self.map(|photo, mask| {
            let landscape = photo.width() > photo.height();
            let window = Crop::new(9, 16)
                .unwrap()
                .largest(&pipeline.run(&make_frame(photo)).unwrap().map().unwrap());
            let column = |x| (0..mask.height()).filter(|&y| mask[(x, y)][0] > 0).count() as f64;
            let columns: Vec<_> = (0..mask.width()).map(column).collect();
            let window_sums: Vec<f64> = columns
                .windows(window.width.into())
                .map(|window_sums| window_sums.iter().sum())
                .collect();
            let lost = window_sums.iter().copied().fold(0.0, f64::max)
                - window_sums[usize::from(window.x)];
            landscape.then(|| lost / columns.iter().sum::<f64>().max(1.0))
        });
        mean(losses.into_iter().flatten())
    }

    /// The strength of each photo, and that of each photo's largest mask-free square of at least
    /// `min_size` pixels.
    pub fn strengths(&self, pipeline: &Pipeline<'_>, min_size: u32) -> (Vec<u8>, Vec<u8>) {
        let strength = |image| pipeline.run(&make_frame(image)).unwrap().strength;
        let pairs = self.map(|photo, mask| {
            let (x, y, size) = find_largest_empty_square(&mask);
            let empty = (size >= min_size)
                .then(|| strength(imageops::crop_imm(&photo, x, y, size, size).to_image()));
            (strength(photo), empty)
        });
        (
            pairs.iter().map(|pair| pair.0).collect(),
            pairs.iter().filter_map(|pair| pair.1).collect(),
        )
    }
}

/// Decodes a photo and its mask once for the process, since that takes longer than most methods.
/// The cache takes about 0.5 MB for each photo.
fn load_pair([photo, mask]: &[PathBuf; 2]) -> (RgbImage, GrayImage) {
    static CACHE: Mutex<BTreeMap<PathBuf, (RgbImage, GrayImage)>> = Mutex::new(BTreeMap::new());
    if let Some(pair) = CACHE.lock().unwrap().get(photo) {
        return pair.clone();
    }
    let pair = (
        salient::image::Image::open(photo).unwrap().to_rgb(),
        salient::image::open_mask(mask).unwrap(),
    );
    CACHE.lock().unwrap().insert(photo.clone(), pair.clone());
    pair
}

/// The arithmetic mean.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    salient::reference::mean(values.into_iter().map(|value| [value]))[0]
}

/// The ratio of `strengths` that count as having a subject.
pub fn compute_presence_ratio(strengths: &[u8]) -> f64 {
    mean(strengths.iter().map(|&strength| f64::from(strength >= salient_core::Map::PRESENT)))
}

/// The intersection over the union.
pub fn compute_iou(a: Rect, b: Rect) -> f64 {
    let intersection = f64::from(a.overlap_area(b));
    intersection / (f64::from(a.area()) + f64::from(b.area()) - intersection)
}

/// The box of the largest 8-connected component.
pub fn find_largest_object(mask: &GrayImage) -> Rect {
    let size = Size::new(mask.width() as u16, mask.height() as u16);
    let mut unvisited = Plane::new(size, mask.iter().map(|&value| value > 0));
    let (width, mut largest) = (mask.width() as isize, Vec::new());
    for start in 0..size.area() as isize {
        let (mut component, mut stack) = (Vec::new(), vec![(start % width, start / width)]);
        while let Some((x, y)) = stack.pop() {
            if unvisited.get(x, y) == Some(&true) {
                unvisited.cells[(y * width + x) as usize] = false;
                component.push([x as u16, y as u16]);
                stack.extend((0..9).map(|i| (x + i % 3 - 1, y + i / 3 - 1)));
            }
        }
        largest = std::cmp::max_by_key(largest, component, Vec::len);
    }
    let [(x, width), (y, height)] = [0, 1].map(|axis| {
        let coordinates = || largest.iter().map(|position| position[axis]);
        let first = coordinates().min().unwrap_or(0);
        (first, coordinates().max().unwrap_or(0) + 1 - first)
    });
    Rect { x, y, width, height }
}

/// The left, top and size of the largest square that is free of the mask.
pub fn find_largest_empty_square(mask: &GrayImage) -> (u32, u32, u32) {
    // The size of the largest square that ends at each pixel of the latest row.
    let (mut sizes, mut first) = (vec![0; mask.width() as usize + 1], (0, 0, 0));
    for y in 0..mask.height() {
        let above = sizes.clone();
        for x in 0..mask.width() {
            let i = x as usize;
            let size =
                if mask[(x, y)][0] > 0 { 0 } else { 1 + sizes[i].min(above[i]).min(above[i + 1]) };
            sizes[i + 1] = size;
            if size > first.2 {
                first = (x + 1 - size, y + 1 - size, size);
            }
        }
    }
    first
}
