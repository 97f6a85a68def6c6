//! Decoding of still images: 16-bit grey, JPEG as cameras write it, and TIFF's colour spaces.

use std::io::{Cursor, Read};
use std::process::Command;

use image::{DynamicImage, GenericImageView, ImageBuffer, ImageFormat, Luma, RgbImage};
use jpeg_encoder::{ColorType, Encoder};
use salient::Pipeline;
use salient::image::Image;
use salient::input::Frame;
use salient_core::Rect;
use salient_tests::data::{compute_iou, mean};
use salient_tests::frames::load_sample;
use salient_tests::run_command;

const START_MARKER: [u8; 2] = [0xff, 0xd8];

fn decode(bytes: &[u8]) -> RgbImage {
    Image::read(bytes).unwrap().to_rgb()
}

fn load_small_photo() -> RgbImage {
    image::imageops::thumbnail(&load_sample("coffee"), 96, 64)
}

fn compute_mean_difference(a: &RgbImage, b: &RgbImage) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    mean(a.iter().zip(b.iter()).map(|(a, b)| a.abs_diff(*b).into()))
}

fn encode_jpeg(configure: impl FnOnce(&mut Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 90);
    configure(&mut encoder);
    encoder.encode(&load_small_photo(), 96, 64, ColorType::Rgb).unwrap();
    bytes
}

fn make_segment(marker: u8, body: &[u8]) -> Vec<u8> {
    [&[0xff, marker], &(body.len() as u16 + 2).to_be_bytes(), body].concat()
}

fn find_markers(jpeg: &[u8], markers: std::ops::RangeInclusive<u8>) -> Vec<usize> {
    (1..jpeg.len())
        .filter(|&i| jpeg[i - 1] == 0xff && markers.contains(&jpeg[i]))
        .map(|i| i - 1)
        .collect()
}

/// A Lepton-sized image with noise, one dead and one hot pixel, and `contrast` added in `body`.
fn make_thermal_image(offset: u16, contrast: u16, body: Rect) -> DynamicImage {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut codes = ImageBuffer::from_fn(160, 120, |x, y| {
        let is_body = body.overlap_area(Rect { x: x as u16, y: y as u16, width: 1, height: 1 }) > 0;
        Luma([offset + y as u16 / 4 + rng.u16(..12) + contrast * u16::from(is_body)])
    });
    (codes[(3, 3)], codes[(150, 9)]) = (Luma([0]), Luma([u16::MAX]));
    codes.into()
}

#[test]
fn thermal_subject_is_found_at_any_offset_and_an_empty_scene_has_none() {
    let body = Rect { x: 90, y: 30, width: 30, height: 60 };
    for (offset, contrast) in [(2900, 300), (8000, 120), (29_500, 1200), (29_500, 0)] {
        let gray = make_thermal_image(offset, contrast, body);
        for stored in [gray.to_rgb16().into(), gray.to_luma_alpha16().into(), gray] {
            let mut png = Cursor::new(Vec::new());
            stored.write_to(&mut png, ImageFormat::Png).unwrap();
            let image = Image::read(&png.get_ref()[..]).unwrap();
            assert_eq!(image.crop(Rect::whole(image.size())), stored, "a crop keeps the codes");
            let objects = Pipeline::default().run(&Frame::Image(image)).unwrap().objects().unwrap();
            let is_found = objects.first().map(|first| compute_iou(first.bounds, body) > 0.7);
            assert_eq!(is_found, (contrast > 0).then_some(true), "{offset}, {contrast}");
        }
    }
}

#[test]
fn ordinary_16_bit_photos_are_not_windowed() {
    let photo = DynamicImage::from(load_small_photo());
    let add_low_bits = |code: &mut u16| *code = code.saturating_add(*code % 61);
    let (mut gray, mut dark_rgb) = (photo.to_luma16(), photo.to_rgb16());
    gray.iter_mut().for_each(add_low_bits);
    dark_rgb.iter_mut().for_each(|code| *code /= 20);
    let mut low_contrast = photo.to_luma8();
    low_contrast.iter_mut().for_each(|code| *code = 100 + *code / 16);
    let widened = DynamicImage::from(low_contrast).to_luma16();
    for stored in [DynamicImage::from(gray), dark_rgb.into(), widened.into()] {
        let expected = stored.pixels().flat_map(|(.., pixel)| pixel.0.into_iter().take(3));
        assert!(Image::new(stored.clone()).unwrap().to_rgb().iter().copied().eq(expected));
    }
}

#[test]
fn jpeg_color_space_follows_jfif_then_adobe_then_component_ids() {
    let with_jfif = encode_jpeg(|_| ());
    let (jfif, body) = with_jfif[2..].split_at(18);
    let as_ycbcr = decode(&with_jfif);
    let adobe = |transform: u8, padding: &[u8]| {
        make_segment(0xee, &[&b"Adobe\0\x64\0\0\0\0"[..], &[transform], padding].concat())
    };
    let mut rgb_ids = body.to_vec();
    let [frame, scan] = [0xc0, 0xda].map(|marker| find_markers(body, marker..=marker)[0]);
    for (index, &id) in b"RGB".iter().enumerate() {
        (rgb_ids[frame + 10 + 3 * index], rgb_ids[scan + 5 + 2 * index]) = (id, id);
    }
    for (name, segments, body, is_ycbcr) in [
        ("no marker", vec![], body, true),
        ("JFIF over Adobe", [jfif, &adobe(0, &[])].concat(), body, true),
        ("JFIF over ids", jfif.to_vec(), &rgb_ids[..], true),
        ("Adobe over ids", adobe(1, &[]), &rgb_ids, true),
        ("padded Adobe YCbCr", adobe(1, &[0; 2]), body, true),
        ("padded Adobe RGB", adobe(0, &[1; 2]), body, false),
        ("ids", vec![], &rgb_ids, false),
    ] {
        let decoded = decode(&[&START_MARKER, &segments[..], body].concat());
        assert_eq!(decoded == as_ycbcr, is_ycbcr, "{name}");
    }
}

#[test]
fn jpeg_padding_is_accepted_and_a_lost_restart_interval_is_rejected() {
    let clean = encode_jpeg(|encoder| encoder.set_restart_interval(4));
    let (expected, restarts) = (decode(&clean), find_markers(&clean, 0xd0..=0xd7));
    assert!(decode(&[&START_MARKER, &clean[..]].concat()) == expected, "doubled start marker");
    for padding in [&[0xff, 0][..], &[0], &[0xff], &[0x55; 3], &[0xff, 0].repeat(20), &[0; 70]] {
        let mut padded = clean.clone();
        for &offset in restarts.iter().rev() {
            padded.splice(offset..offset, padding.iter().copied());
        }
        assert!(decode(&padded) == expected, "{padding:?}");
    }
    let lost_interval = [&clean[..restarts[3]], &clean[restarts[4]..]].concat();
    let error = Image::read(&lost_interval[..]).unwrap_err();
    assert!(error.to_string().contains("cut short or damaged"), "{error}");
}

#[test]
fn first_of_two_exif_segments_gives_the_orientation() {
    let clean = encode_jpeg(|_| ());
    let make_exif = |orientation: u8| {
        let header = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
        make_segment(0xe1, &[&header[..], &[orientation], &[0; 6]].concat())
    };
    let jpeg = [&START_MARKER, &make_exif(6)[..], &make_exif(1), &clean[2..]].concat();
    assert_eq!(decode(&jpeg).dimensions(), (64, 96));
}

#[test]
fn data_after_a_jpeg_is_not_read_whole() {
    let (jpeg, padding_bytes) = (encode_jpeg(|_| ()), 300_000_000);
    let mut padding = std::io::repeat(0).take(padding_bytes);
    assert_eq!(Image::read(jpeg.chain(&mut padding)).unwrap().to_rgb(), decode(&jpeg));
    assert!(padding_bytes - padding.limit() < 40_000_000);
}

#[test]
fn oversized_jpeg_is_rejected_from_its_header() {
    let mut jpeg = encode_jpeg(|_| ());
    let frame = find_markers(&jpeg, 0xc0..=0xc0)[0];
    jpeg[frame + 5..][..4].copy_from_slice([60_000_u16.to_be_bytes(); 2].as_flattened());
    let error = Image::read(&jpeg[..]).unwrap_err();
    assert!(error.to_string().contains("60000x60000 is too large"), "{error}");
}

#[test]
#[ignore = "needs libvips: use tests/run"]
fn tiff_color_spaces_convert_to_srgb() {
    let directory = tempfile::tempdir().unwrap();
    let mut photo = load_small_photo();
    photo[(0, 0)].0 = [255; 3];
    photo.save(directory.path().join("rgb.png")).unwrap();
    let run_vips = |arguments: &str| {
        run_command(Command::new("vips").args(arguments.split(' ')).current_dir(&directory));
    };
    // The conversion, its code for half alpha, and the maximum mean error. CMYK has a small gamut.
    for (conversion, half_alpha, tolerance) in [
        ("icc_transform rgb.png a.tif cmyk --input-profile srgb", Some(128.0), 7.0),
        ("icc_transform rgb.png a.tif cmyk --input-profile srgb --depth 16", Some(32896.0), 7.0),
        ("colourspace rgb.png a.tif scrgb", Some(0.502), 0.1),
        ("colourspace rgb.png a.tif labs", None, 2.0),
    ] {
        run_vips(conversion);
        let with_alpha = half_alpha.map(|code: f64| {
            run_vips(&format!("bandjoin_const a.tif alpha.tif {code}"));
            ("alpha.tif", 128)
        });
        for (name, expected_alpha) in [("a.tif", 255)].into_iter().chain(with_alpha) {
            let decoded = Image::open(&directory.path().join(name)).unwrap().into_upright();
            let error = compute_mean_difference(&decoded.to_rgb8(), &photo);
            assert!(error <= tolerance, "{conversion}, {name}: {error}");
            let [white @ .., alpha] = decoded.get_pixel(0, 0).0;
            assert!(white.iter().all(|&code| code >= 253), "{conversion}: white is {white:?}");
            assert_eq!(alpha, expected_alpha, "{conversion}");
        }
    }
}
