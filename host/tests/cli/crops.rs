//! What a crop keeps.

use image::{ColorType, Rgb, RgbImage, Rgba, RgbaImage, imageops};
use salient_core::{ImageFormat, ImageLayout, Rect, Resampler, Rotation, Sensor};
use salient_tests::frames::{load_example_frame, load_sample};

use crate::clips::parse_rect;
use crate::{CliFixture, RAW_FRAME_ARGS};

fn run_crop(cli: &CliFixture, options: &str) -> Rect {
    parse_rect(&cli.run_json(&format!("crop {options}"))[0])
}

/// Red discs on a green that varies a little.
fn draw_discs(width: u32, height: u32, discs: &[Rect]) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| {
        let inside = |disc: &Rect| {
            let radius = u32::from(disc.width / 2);
            let [dx, dy] =
                [x.abs_diff(u32::from(disc.x) + radius), y.abs_diff(u32::from(disc.y) + radius)];
            dx * dx + dy * dy < radius * radius
        };
        Rgb(if discs.iter().any(inside) {
            [210, 40, 30]
        } else {
            [70, 120 + (x * y % 13) as u8, 80]
        })
    })
}

#[test]
fn a_subject_is_found_anywhere_in_a_panorama_or_a_tall_strip() {
    let cli = CliFixture::new();
    for (length, x) in [(800, 30), (800, 700), (1500, 400), (1500, 1400), (3000, 100), (3000, 2300)]
    {
        let disc = Rect { x, y: 20, width: 60, height: 60 };
        let image = draw_discs(length, 100, &[disc]);
        cli.save_image("tall.bmp", imageops::rotate90(&image));
        cli.save_image("wide.bmp", image);
        assert!(run_crop(&cli, "wide.bmp -a 1:1").contains(disc), "{length} {x}");
        assert!(
            run_crop(&cli, "tall.bmp -a 1:1").contains(Rect { x: 20, y: x, ..disc }),
            "{length} {x}"
        );
    }
}

#[test]
fn a_crop_of_two_distant_subjects_contains_one_completely() {
    let (cli, both) =
        (CliFixture::new(), [100, 280].map(|x| Rect { x, y: 50, width: 80, height: 80 }));
    cli.save_image("two.bmp", draw_discs(450, 200, &both));
    let window = run_crop(&cli, "two.bmp -a 1:1");
    assert!(both.iter().any(|&disc| window.contains(disc)), "{window:?}");
}

#[test]
fn a_portrait_keeps_its_face_at_any_size_and_however_it_is_rotated() {
    let cli = CliFixture::new();
    let resize_portrait =
        |length| imageops::resize(&load_sample("astronaut"), length, length, imageops::Triangle);
    cli.save_image("small.bmp", resize_portrait(256));
    cli.save_image("large.bmp", resize_portrait(1024));
    cli.save_image("rotated.bmp", imageops::rotate180(&resize_portrait(256)));
    let small = run_crop(&cli, "small.bmp -a 16:9");
    assert!(small.contains(Rect { x: 88, y: 35, width: 48, height: 55 }), "{small:?}");
    assert!(run_crop(&cli, "large.bmp -a 16:9").y.abs_diff(4 * small.y) <= 1024 / 64);
    assert!(
        run_crop(&cli, "rotated.bmp -a 16:9 --rotation 180").y.abs_diff(256 - 144 - small.y) <= 4
    );
}

#[test]
fn a_shape_on_a_transparent_background_is_a_subject_whatever_its_colour() {
    let cli = CliFixture::new();
    for grey in [0, 64, 128, 159, 160, 200, 255] {
        let opacity = |x, y| 255 * u8::from((200..260).contains(&x) && (40..100).contains(&y));
        cli.save_image(
            "shape.png",
            RgbaImage::from_fn(320, 160, |x, y| Rgba([grey, grey, grey, opacity(x, y)])),
        );
        let found = parse_rect(&cli.run_json("find shape.png")[0]["objects"][0]);
        assert_eq!(found, Rect { x: 200, y: 40, width: 60, height: 60 }, "{grey}");
    }
}

#[test]
fn the_window_contains_the_keep_region_or_the_crop_fails() {
    let cli = CliFixture::new();
    assert_eq!(run_crop(&cli, "photo.png -a 1:2 --keep 2,100").x, 2);
    let kept = Rect { x: 170, y: 5, width: 20, height: 20 };
    assert!(run_crop(&cli, "photo.png -a 1:1 --tight --keep 170,5,20,20").contains(kept));
    cli.assert_fails(
        "crop photo.png -a 1:2 --keep 0,0,65,10",
        &["photo.png", "does not fit", "64x128"],
    );
    cli.assert_fails("crop photo.png -a 1:2 --keep 192,0", &["photo.png", "outside"]);
}

#[test]
fn a_crop_of_a_raw_frame_stays_in_the_sensors_window() {
    let cli = CliFixture::new();
    let window =
        run_crop(&cli, &format!("{RAW_FRAME_ARGS} --window 100,40,200,100 -a 1:1 -o cut.png"));
    assert!(
        Rect { x: 100, y: 40, width: 200, height: 100 }.contains(window) && window.width == 100
    );
    assert_eq!(cli.open_image("cut.png").width(), 100);
}

#[test]
fn an_aspect_may_be_a_decimal_or_a_size_and_the_output_any_size() {
    let cli = CliFixture::new();
    for aspect in ["1.91:1", "1200x630", "120000/63000"] {
        assert_eq!(run_crop(&cli, &format!("photo.png -a {aspect}")).height, 101, "{aspect}");
    }
    for aspect in ["0:1", "1:-1", "nan:1", "inf:1", "16"] {
        cli.build_command("crop photo.png").arg(format!("--aspect={aspect}")).assert().code(2);
    }
    cli.run_ok("crop photo.png --resize 120x63 -o card.png");
    assert_eq!(cli.open_image("card.png").into_rgb8().dimensions(), (120, 63));
    cli.assert_fails(
        "crop photo.png -a 1:1 --resize 120x63 -o x.png",
        &["different aspect ratios"],
    );
    cli.assert_fails("crop photo.png --resize 60000x60000 -o x.png", &["too large"]);

    let half = |x, _| Rgba(if x < 33 { [0, 0, 200, 255] } else { [255, 0, 0, 0] });
    cli.save_image("half.png", RgbaImage::from_fn(64, 64, half));
    cli.run_ok("crop half.png --resize 10x10 -o small.png");
    let small = cli.open_image("small.png");
    assert_eq!(small.color(), ColorType::Rgba8);
    assert!(small.into_rgba8().pixels().all(|pixel| pixel[0] == 0), "hidden red has bled in");
}

#[test]
fn a_pixel_format_gives_the_bytes_of_the_cores_resampler() {
    let (cli, frame) = (CliFixture::new(), load_example_frame());
    for (options, format, rotation) in [
        ("rgb888-i8 --tight", ImageFormat::Rgb888Signed, Rotation::None),
        ("gray8 --rotation 90", ImageFormat::Gray8, Rotation::ALL[1]),
        ("rgb565le --region 7,9,50,50", ImageFormat::Rgb565Le, Rotation::None),
    ] {
        let options = format!("{RAW_FRAME_ARGS} --resize 48x24 -f -o out --pixel-format {options}");
        let window = run_crop(&cli, &options);
        let (sensor, layout) =
            (Sensor { rotation, ..frame.sensor() }, ImageLayout::new(format, 48, 24));
        let mut scratch = vec![0; Resampler::scratch_bytes(&sensor, layout)];
        let mut expected = vec![0; layout.bytes()];
        let resampler = Resampler::new(&sensor, window, layout, &mut scratch, &mut expected);
        resampler.unwrap().whole(&frame.bytes()).unwrap();
        assert_eq!(cli.read_file("out/frame.bin"), expected, "{options}");
        match format {
            ImageFormat::Gray8 => assert_eq!((window.width, window.height), (120, 240)),
            ImageFormat::Rgb565Le => assert_eq!(window, Rect { x: 7, y: 9, width: 50, height: 50 }),
            _ => assert!(window.width.abs_diff(2 * window.height) <= 1),
        }
    }
    let line = "crop photo.png --resize 8x8 --pixel-format gray8 -o tensor.raw";
    cli.assert_fails(&format!("{line} --region 190,0,9,9"), &["photo.png"]);
    cli.run_ok(line);
    assert_eq!(cli.read_file("tensor.raw").len(), 64);
}
