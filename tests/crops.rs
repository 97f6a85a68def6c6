//! What crops keep of ECSSD's faces, and whether a photo's size changes them. It needs
//! `SALIENT_DATA`: see `docs/accuracy.md`. With `--nocapture` it prints the figures.

use std::collections::BTreeMap;

use image::DynamicImage;
use image::imageops::FilterType;
use salient::input::Frame;
use salient::{Engine, Pipeline};
use salient_core::decide::Crop;
use salient_tests::data::{DataSet, mean};
use salient_tests::frames::make_frame;

const ASPECTS: [[u16; 2]; 4] = [[3, 1], [16, 9], [1, 1], [9, 16]];

/// Counts the crops that the face could fit in, and that drop at least a quarter of the photo.
/// A face is kept when 90 % of its box is inside.
#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_crops_keep_faces_whether_rows_or_columns_go() {
    let directory = salient_tests::data::get_directory("ECSSD");
    let faces: BTreeMap<String, [u16; 4]> =
        serde_json::from_slice(&std::fs::read(directory.join("faces.json")).unwrap()).unwrap();
    let (mut rows, mut columns) = (Vec::new(), Vec::new());
    for (name, [left, top, right, bottom]) in faces {
        let photo = Frame::open(&directory.join(format!("images/{name}.jpg"))).unwrap();
        let saliency = Pipeline::default().run(&photo).unwrap();
        for [aspect_x, aspect_y] in ASPECTS {
            let window = Crop::new(aspect_x, aspect_y).unwrap().largest(&saliency.map().unwrap());
            let fits = right - left <= window.width && bottom - top <= window.height;
            if !fits || 4 * window.size().area() > 3 * saliency.frame.area() {
                continue;
            }
            let get_overlap_ratio = |from: u16, to: u16, start: u16, len: u16| {
                f64::from(to.min(start + len).saturating_sub(from.max(start)))
                    / f64::from(to - from)
            };
            let ratio = get_overlap_ratio(left, right, window.x, window.width)
                * get_overlap_ratio(top, bottom, window.y, window.height);
            let cut = if window.height < saliency.frame.height { &mut rows } else { &mut columns };
            cut.push(f64::from(ratio >= 0.9));
        }
    }
    for (cut, kept) in [("rows", rows), ("columns", columns)] {
        let (count, kept) = (kept.len(), mean(kept));
        println!("of {count} crops that cut {cut}, {kept:.3} keep the face");
        assert!(kept >= 0.8, "crops that cut {cut} keep {kept} of the faces");
    }
}

/// The reference has no rounding in its network, so it shows how steady the choice of window is.
#[test]
#[ignore = "needs SALIENT_DATA"]
fn dataset_a_photo_at_double_size_gets_the_same_crop_within_a_cell() {
    let set = DataSet::open("ECSSD");
    for (engine, floor) in [(Engine::Fixed, 0.94), (Engine::Reference, 0.95)] {
        let pipeline = Pipeline { engine, ..Pipeline::default() };
        let same = set.every(8).map(|photo, _| {
            let (width, height) = (2 * photo.width(), 2 * photo.height());
            let double =
                DynamicImage::from(photo.clone()).resize_exact(width, height, FilterType::Triangle);
            let maps =
                [photo, double.into_rgb8()].map(|item| pipeline.run(&make_frame(item)).unwrap());
            let cell = width.max(height).div_ceil(pipeline.grid.into());
            ASPECTS.map(|[aspect_x, aspect_y]| {
                let shape = Crop::new(aspect_x, aspect_y).unwrap();
                let [small, large] =
                    maps.each_ref().map(|item| shape.largest(&item.map().unwrap()));
                let distance = (2 * small.x).abs_diff(large.x).max((2 * small.y).abs_diff(large.y));
                f64::from(u32::from(distance) <= cell)
            })
        });
        let same = mean(same.into_iter().flatten());
        println!("with the {engine:?} engine, {same:.3} of crops stay within a cell");
        assert!(same >= floor, "{engine:?}: {same}");
    }
}
