//! Simulated lighting and lens defects, and a method's robustness to them. `docs/accuracy.md`
//! defines each measure.

use std::collections::BTreeMap;

use fastrand::Rng;
use image::{GrayImage, Rgb, RgbImage, imageops};
use salient::Pipeline;
use salient::metrics::Scores;
use salient_core::{Map, Rect};

use crate::data::{DataSet, compute_iou, find_largest_empty_square, find_largest_object, mean};
use crate::frames::{add_noise, make_frame, round_to_u8};

/// Applies `transform` to each code and its r²: 0 at the center and 1 in a corner.
fn map_radially(photo: &RgbImage, transform: impl Fn(f32, f32) -> f32) -> RgbImage {
    let squared_offset =
        |coordinate: u32, length: u32| ((coordinate as f32 + 0.5) / length as f32 - 0.5).powi(2);
    RgbImage::from_fn(photo.width(), photo.height(), |x, y| {
        let r2 = 2.0 * (squared_offset(x, photo.width()) + squared_offset(y, photo.height()));
        Rgb(photo[(x, y)].0.map(|value| round_to_u8(transform(value.into(), r2))))
    })
}

/// Applies `transform` to each code, through a lookup table.
fn map_codes(photo: &RgbImage, transform: impl Fn(f32) -> f32) -> RgbImage {
    let table: [u8; 256] = std::array::from_fn(|code| round_to_u8(transform(code as f32)));
    let mut mapped = photo.clone();
    mapped.iter_mut().for_each(|code| *code = table[usize::from(*code)]);
    mapped
}

/// A dark room with one lamp.
pub fn add_lamp(photo: &RgbImage) -> RgbImage {
    let (mut room, highlight) =
        (map_codes(photo, |value| value / 5.0), RgbImage::from_pixel(14, 14, Rgb([255; 3])));
    imageops::replace(&mut room, &highlight, i64::from(photo.width()) - 40, 14);
    room
}

/// A fifth of the contrast.
pub fn add_haze(photo: &RgbImage) -> RgbImage {
    map_codes(photo, |value| 0.2 * value + 160.0)
}

/// Blue, ochre and underwater haze, as offsets to red, green and blue.
pub const COLOR_CASTS: [[u8; 3]; 3] = [[120, 135, 165], [165, 130, 80], [20, 110, 170]];

/// Each value × 0.3, plus its channel's part of `cast`.
pub fn add_colored_haze(photo: &RgbImage, cast: [u8; 3]) -> RgbImage {
    let mut hazy = map_codes(photo, |value| 0.3 * value);
    hazy.pixels_mut().for_each(|pixel| pixel.0 = [0, 1, 2].map(|i| pixel[i] + cast[i]));
    hazy
}

/// With `columns` of black added at each side.
pub fn add_bars(photo: &RgbImage, columns: u32) -> RgbImage {
    let mut wide = RgbImage::new(photo.width() + 2 * columns, photo.height());
    imageops::replace(&mut wide, photo, columns.into(), 0);
    wide
}

/// BT.601's luma.
pub fn to_gray(photo: &RgbImage) -> RgbImage {
    RgbImage::from_fn(photo.width(), photo.height(), |x, y| {
        let [red, green, blue] = photo[(x, y)].0.map(f32::from);
        Rgb([round_to_u8(0.299 * red + 0.587 * green + 0.114 * blue); 3])
    })
}

/// Grey and noisy, and lit only by the camera's own lamp.
pub fn add_night(photo: &RgbImage) -> RgbImage {
    let lit = map_radially(&to_gray(photo), |value, r2| value * (1.0 - 0.85 * r2));
    let mut night = add_noise(&lit, 1.0, 8.0, &mut Rng::with_seed(1));
    night.pixels_mut().for_each(|pixel| pixel.0 = [pixel[0]; 3]);
    night
}

/// Black outside a lens's circle.
pub fn add_round_lens(photo: &RgbImage) -> RgbImage {
    map_radially(photo, |value, r2| if r2 < 0.45 { value } else { 0.0 })
}

/// With dark corners.
pub fn add_vignette(photo: &RgbImage) -> RgbImage {
    map_radially(photo, |value, r2| value * (1.0 - 0.6 * r2))
}

/// Each measure by its name, in percent or in points.
pub fn measure(
    set: &DataSet,
    pipeline: &Pipeline<'_>,
    min_square_size: u32,
) -> BTreeMap<&'static str, f64> {
    let mut values = BTreeMap::<_, Vec<f64>>::new();
    for (name, value) in
        set.map(|photo, mask| measure_photo(pipeline, &photo, &mask, min_square_size)).concat()
    {
        values.entry(name).or_default().push(value);
    }
    let (mut photos, empty) =
        (values.remove("strength").unwrap(), values.remove("empty strength").unwrap());
    photos.sort_by(f64::total_cmp);
    let threshold = photos[photos.len() / 25];
    values.insert(
        "empty squares with none, at 96 %",
        empty.iter().map(|&strength| f64::from(strength < threshold)).collect(),
    );
    values.into_iter().map(|(name, values)| (name, 100.0 * mean(values))).collect()
}

/// The max F that is lost without colour.
pub fn measure_grayscale_loss(set: &DataSet, pipeline: &Pipeline<'_>) -> f64 {
    let scores = [RgbImage::clone, to_gray]
        .map(|transform| set.scores(|photo| pipeline.run(&make_frame(transform(&photo))).unwrap()));
    Scores::max_f(&scores[0]) - Scores::max_f(&scores[1])
}

fn measure_photo(
    pipeline: &Pipeline<'_>,
    photo: &RgbImage,
    mask: &GrayImage,
    min_square_size: u32,
) -> Vec<(&'static str, f64)> {
    let run = |image: RgbImage| pipeline.run(&make_frame(image)).unwrap();
    let find_first_box = |image| run(image).objects().unwrap().first().map(|first| first.bounds);
    let translate = |bounds: Rect, dx: u16| Rect { x: bounds.x + dx, ..bounds };
    let compare_boxes = |a: Option<Rect>, b: Option<Rect>| {
        f64::from(a.zip(b).map_or(a == b, |(a, b)| compute_iou(a, b) >= 0.5))
    };
    let (baseline, expected) = (find_first_box(photo.clone()), find_largest_object(mask));
    let accuracy = compare_boxes(baseline, Some(expected));
    let (width, height) = photo.dimensions();
    let shifted = RgbImage::from_fn(width, height, |x, y| photo[(x.saturating_sub(3), y)]);
    let mirrored = |bounds: Rect| Rect { x: width as u16 - bounds.x - bounds.width, ..bounds };
    let strength = run(photo.clone()).strength;
    let mut values = vec![
        ("right", accuracy),
        (
            "lost to a lamp",
            accuracy - compare_boxes(find_first_box(add_lamp(photo)), Some(expected)),
        ),
        ("lost to haze", accuracy - compare_boxes(find_first_box(add_haze(photo)), Some(expected))),
        (
            "lost to bars",
            accuracy
                - compare_boxes(find_first_box(add_bars(photo, 80)), Some(translate(expected, 80))),
        ),
        (
            "lost to night",
            accuracy - compare_boxes(find_first_box(add_night(photo)), Some(expected)),
        ),
        (
            "changed by a shift",
            1.0 - compare_boxes(
                find_first_box(shifted),
                baseline.map(|baseline| translate(baseline, 3)),
            ),
        ),
        (
            "changed by a mirror",
            1.0 - compare_boxes(
                find_first_box(imageops::flip_horizontal(photo)),
                baseline.map(mirrored),
            ),
        ),
        ("photos with an object", f64::from(strength >= Map::PRESENT)),
        ("strength", strength.into()),
    ];
    let names = ["lost to blue haze", "lost to ochre haze", "lost to underwater haze"];
    for (name, cast) in names.into_iter().zip(COLOR_CASTS) {
        values.push((
            name,
            accuracy - compare_boxes(find_first_box(add_colored_haze(photo, cast)), Some(expected)),
        ));
    }

    let subject = Vec::from_iter(mask.enumerate_pixels().filter(|(.., value)| value[0] > 0).map(
        |(x, y, _)| {
            [
                (f64::from(x) + 0.5) / f64::from(width) - 0.5,
                (f64::from(y) + 0.5) / f64::from(height) - 0.5,
            ]
        },
    ));
    if 10 * subject.len() < mask.len() {
        values.push(("right, small", accuracy));
    }
    if salient::reference::mean(subject).iter().any(|offset| offset.abs() > 0.2) {
        values.push(("right, off centre", accuracy));
    }

    let (x, y, length) = find_largest_empty_square(mask);
    if length >= min_square_size {
        let square = imageops::crop_imm(photo, x, y, length, length).to_image();
        let has_object = |image| f64::from(run(image).strength >= Map::PRESENT);
        let baseline = has_object(square.clone());
        values.extend([
            ("empty squares with none", 1.0 - baseline),
            ("invented by bars", has_object(add_bars(&square, length / 6)) - baseline),
            ("invented by a round lens", has_object(add_round_lens(&square)) - baseline),
            ("invented by a vignette", has_object(add_vignette(&square)) - baseline),
            ("empty strength", run(square).strength.into()),
        ]);
    }
    values
}
