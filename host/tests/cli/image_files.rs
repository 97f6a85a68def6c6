//! Image files as other programs write them.

use image::codecs::png::PngEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageEncoder, ImageReader, Luma, Rgba};
use jpeg_encoder::ColorType;

use crate::{CliFixture, compute_mean_difference};

fn compute_map(cli: &CliFixture, name: &str) -> DynamicImage {
    cli.build_command("map -f -o map.png").arg(name).assert().success();
    cli.open_image("map.png")
}

/// The minimal EXIF block that holds an orientation.
fn make_exif(orientation: u8) -> Vec<u8> {
    [&b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], &[0; 6]].concat()
}

fn make_png(
    image: &DynamicImage,
    configure: impl FnOnce(&mut PngEncoder<&mut Vec<u8>>),
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = PngEncoder::new(&mut bytes);
    configure(&mut encoder);
    image.write_with_encoder(encoder).unwrap();
    bytes
}

#[test]
fn lossless_formats_and_unusual_file_names_give_the_same_map() {
    let cli = CliFixture::new();
    let (photo, expected) = (cli.open_image("photo.png"), compute_map(&cli, "photo.png"));
    for name in ["a.webp", "a.tif", "a.bmp", "a.ppm"] {
        cli.save_image(name, photo.clone());
    }
    cli.save_image("16-bit.png", photo.to_rgb16());
    cli.save_image("alpha.png", photo.to_rgba8());
    for name in ["UPPER.PNG", "wrong.jpg", "none", "café au lait.png"] {
        cli.write_file(name, cli.read_file("photo.png"));
    }
    for name in cli
        .list_directory("")
        .iter()
        .filter(|name| !["frame.bin", "map.png"].contains(&name.as_str()))
    {
        assert_eq!(compute_map(&cli, name), expected, "{name}");
    }
}

#[test]
fn a_jpeg_ends_at_its_own_marker_not_at_its_thumbnails_or_the_files_end() {
    let cli = CliFixture::new();
    cli.save_image("clean.jpg", cli.open_image("photo.png"));
    let expected = cli.read_file("clean.jpg");
    let comment_like_a_thumbnail = b"\xff\xfe\0\x06\xff\xd8\xff\xd9";
    let complete = [&expected[..2], comment_like_a_thumbnail, &expected[2..]].concat();
    // Phones append a video.
    cli.write_file("motion.jpg", [&complete[..], &[0xff; 100_000]].concat());
    assert_eq!(compute_map(&cli, "motion.jpg"), compute_map(&cli, "clean.jpg"));
    for length in [5, 8, 100, complete.len() / 2, complete.len() - 9] {
        cli.write_file("truncated.jpg", &complete[..length]);
        cli.assert_fails("find truncated.jpg", &["cut short"]);
    }
}

#[test]
fn a_jpeg_needs_every_block_but_not_its_end_marker() {
    let cli = CliFixture::new();
    for (progressive, restarts) in [(false, 0), (false, 4), (true, 0)] {
        let mut complete = Vec::new();
        let mut encoder = jpeg_encoder::Encoder::new(&mut complete, 90);
        encoder.set_progressive(progressive);
        encoder.set_restart_interval(restarts);
        encoder.encode(cli.open_image("photo.png").as_bytes(), 192, 128, ColorType::Rgb).unwrap();
        let (end, middle_offset) = (complete.len() - 2, complete.len() / 2);
        cli.write_file("whole.jpg", &complete);
        let expected = compute_map(&cli, "whole.jpg");
        let after_first_header = 4 + usize::from(complete[5]);
        let padded =
            [&complete[..after_first_header], &[0; 9], &complete[after_first_header..]].concat();
        for valid in [complete[..end].into(), [&complete[..end], &[0; 99]].concat(), padded] {
            cli.write_file("camera.jpg", valid);
            assert_eq!(compute_map(&cli, "camera.jpg"), expected);
        }
        let truncated = [&complete[..middle_offset], &complete[end..]].concat();
        let chunk_lost = [&complete[..middle_offset], &complete[middle_offset + 1024..]].concat();
        let overwritten =
            [&complete[..middle_offset], &[0xff, 0].repeat(32), &complete[middle_offset + 64..]]
                .concat();
        // The decoder takes a progressive scan that stops at the next one's header as complete.
        for damaged in
            [truncated, overwritten].into_iter().chain((!progressive).then_some(chunk_lost))
        {
            cli.write_file("camera.jpg", damaged);
            cli.assert_fails("find camera.jpg", &["camera.jpg", "cut short or damaged"]);
        }
    }
}

#[test]
fn webp_orientation_is_read_with_or_without_the_exif_prefix() {
    let cli = CliFixture::new();
    for prefix in [&b""[..], b"Exif\0\0"] {
        let mut bytes = Vec::new();
        let mut encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut bytes);
        encoder.set_exif_metadata([prefix, &make_exif(6)].concat()).unwrap();
        cli.open_image("photo.png").write_with_encoder(encoder).unwrap();
        cli.write_file("rotated.webp", bytes);
        assert_eq!(cli.run_json("find rotated.webp")[0]["width"], 128);
    }
}

#[test]
fn dropped_animation_frames_give_a_warning() {
    let (cli, mut bytes) = (CliFixture::new(), Vec::new());
    let frames = [0, 255].map(|red| image::RgbaImage::from_pixel(8, 8, Rgba([red, 0, 0, 255])));
    image::codecs::gif::GifEncoder::new(&mut bytes)
        .encode_frames(frames.map(image::Frame::new))
        .unwrap();
    cli.write_file("animated.gif", bytes);
    let result = cli.build_command("crop animated.gif -a 1:1 -o crop.gif").assert().success();
    assert!(
        String::from_utf8_lossy(&result.get_output().stderr)
            .contains("animated.gif: only the first")
    );
    cli.run_ok("find crop.gif");
}

#[test]
fn dash_is_a_standard_stream_even_beside_a_directory_of_that_name() {
    let cli = CliFixture::new();
    cli.write_file("-/.keep", "");
    for command in ["map", "find", "explain", "crop -a 1:1"] {
        let stdout = cli.run_ok(&format!("{command} photo.png -f -o file.png"));
        let mut piped = cli.build_command(&format!("{command} - -o -"));
        let piped = piped.write_stdin(cli.read_file("photo.png")).assert().success();
        piped.stdout(cli.read_file("file.png")).stderr(stdout.replace("photo.png", "-"));
    }
    let jpeg = cli.build_command("crop photo.png -a 1:1 -o - --format jpg").assert().success();
    assert!(jpeg.get_output().stdout.starts_with(&[0xff, 0xd8]));
    cli.assert_fails("map photo.png photo.png -o -", &["one input"]);
    assert_eq!(cli.list_directory("-"), [".keep"]);
}

#[test]
fn the_extension_selects_the_pnm_subtype() {
    let cli = CliFixture::new();
    for (name, signature) in [("a.pbm", "P4"), ("a.pgm", "P5"), ("a.ppm", "P6"), ("a.pam", "P7")] {
        for command in ["map", "crop -a 3:2"] {
            cli.run_ok(&format!("{command} photo.png -f -o {name}"));
            assert!(cli.read_file(name).starts_with(signature.as_bytes()), "{name}");
            assert_eq!(cli.open_image(name).width(), 192);
        }
    }
}

#[test]
#[ignore = "needs ffmpeg, libvips and libtiff's tools: use tests/run"]
fn tiff_and_cmyk_from_other_programs_decode_to_the_photo() {
    let cli = CliFixture::new();
    let run_tool = |line: &str| {
        let mut arguments = line.split(' ');
        salient_tests::run_command(
            std::process::Command::new(arguments.next().unwrap())
                .args(arguments)
                .current_dir(&cli.0),
        );
    };
    let photo = cli.open_image("photo.png");
    let mut bits = photo.to_luma8();
    bits.iter_mut().for_each(|value| *value = 255 * (*value / 128));
    cli.save_image("bits.png", bits);
    cli.save_image("grey.png", photo.to_luma8());
    cli.save_image("uncompressed.tif", photo);
    run_tool("ffmpeg -i photo.png -pix_fmt pal8 indexed.png");
    run_tool("vips copy bits.png fax.tif[compression=ccittfax4,bitdepth=1,miniswhite]");
    // The command that writes it, the expected image, and the maximum mean difference.
    for (line, expected, tolerance) in [
        ("ffmpeg -y -i photo.png -pix_fmt yuv420p a.tif", "photo.png", 3.0),
        ("ffmpeg -y -i indexed.png a.tif", "indexed.png", 0.0),
        ("ffmpeg -y -i grey.png -pix_fmt ya8 a.tif", "grey.png", 0.0),
        ("vips copy photo.png a.tif[compression=jpeg,tile,pyramid,bigtiff]", "photo.png", 6.0),
        ("vips colourspace photo.png a.tif labs", "photo.png", 10.0),
        ("vips icc_transform photo.png a.tif cmyk --input-profile srgb", "photo.png", 9.0),
        ("vips icc_transform photo.png a.jpg cmyk --input-profile srgb", "photo.png", 9.0),
        ("tiffcp -p separate -t -c lzw uncompressed.tif a.tif", "photo.png", 0.0),
        ("tiffcp -f msb2lsb fax.tif a.tif", "bits.png", 0.0),
        ("tiffcp -t -w 80 -l 48 fax.tif a.tif", "bits.png", 0.0),
        ("tiffcp -r 50 fax.tif a.tif", "bits.png", 0.0),
        ("tiffcp -f lsb2msb fax.tif a.tif", "bits.png", 0.0),
    ] {
        run_tool(line);
        let name = if line.contains("a.jpg") { "a.jpg" } else { "a.tif" };
        cli.run_ok(&format!("crop {name} -a 3:2 -f -o whole.tif"));
        let [actual, expected] =
            ["whole.tif", expected].map(|name| cli.open_image(name).to_rgb8().into());
        assert!(
            compute_mean_difference(&actual, &expected) <= tolerance,
            "{line}: {}",
            compute_mean_difference(&actual, &expected)
        );
    }
    run_tool("tiffcp -c g3 fax.tif a.tif");
    cli.assert_fails("find a.tif", &["Group 3", "not supported"]);
}

#[test]
fn every_kind_of_jpeg_and_gif_decodes_to_the_photo() {
    let cli = CliFixture::new();
    let photo = cli.open_image("photo.png");
    let cmyk: Vec<u8> =
        photo.as_bytes().chunks(3).flat_map(|rgb| [!rgb[0], !rgb[1], !rgb[2], 0]).collect();
    let gray = DynamicImage::from(photo.to_luma8());
    let cases = [
        ("progressive.jpg", photo.as_bytes(), ColorType::Rgb, &photo),
        ("cmyk.jpg", &cmyk, ColorType::Cmyk, &photo),
        ("ycck.jpg", &cmyk, ColorType::CmykAsYcck, &photo),
        ("grey.jpg", gray.as_bytes(), ColorType::Luma, &gray),
    ];
    for (name, pixels, color, _) in cases {
        let mut encoder = jpeg_encoder::Encoder::new_file(cli.get_path(name), 98).unwrap();
        encoder.set_progressive(name.starts_with("progressive"));
        encoder.encode(pixels, 192, 128, color).unwrap();
    }
    cli.save_image("palette.gif", photo.to_rgba8());
    for (name, expected) in cases
        .map(|(name, .., expected)| (name, expected))
        .into_iter()
        .chain([("palette.gif", &photo)])
    {
        cli.run_ok(&format!("crop {name} --aspect 3:2 -f -o whole.png"));
        assert!(
            compute_mean_difference(
                &cli.open_image("whole.png").to_rgb8().into(),
                &expected.to_rgb8().into()
            ) < 4.0,
            "{name}"
        );
    }
}

#[test]
fn results_follow_every_exif_orientation() {
    let cli = CliFixture::new();
    let (expected, crop) =
        (compute_map(&cli, "photo.png"), cli.run_json("crop photo.png --aspect 9:16 -o clean.png"));
    let upright = cli.open_image("photo.png");
    for orientation in 1..=8 {
        let inverse = [0, 1, 2, 3, 4, 5, 8, 7, 6][usize::from(orientation)];
        let mut stored = upright.clone();
        stored.apply_orientation(Orientation::from_exif(inverse).unwrap());
        cli.write_file(
            "photo.png",
            make_png(&stored, |encoder| encoder.set_exif_metadata(make_exif(orientation)).unwrap()),
        );
        assert_eq!(compute_map(&cli, "photo.png"), expected, "{orientation}");
        assert_eq!(cli.run_json("crop photo.png --aspect 9:16 -f -o rotated.png"), crop);
        assert_eq!(cli.open_image("rotated.png"), cli.open_image("clean.png"));
    }
}

#[test]
fn transparent_pixels_are_never_salient_and_a_crop_keeps_alpha() {
    let cli = CliFixture::new();
    let maps = [[255, 0, 0, 0], [0, 255, 255, 0]].map(|transparent_color| {
        let mut image = cli.open_image("photo.png").into_rgba8();
        (0..48 * 48).for_each(|i| image[(72 + i % 48, 40 + i / 48)] = Rgba(transparent_color));
        cli.save_image("transparent.png", image);
        compute_map(&cli, "transparent.png")
    });
    assert_eq!(maps[0], maps[1]);
    assert!(maps[0].crop_imm(76, 44, 40, 40).as_bytes().iter().all(|&value| value == 0));
    cli.run_ok("crop transparent.png --aspect 3:2 -o whole.webp");
    assert_eq!(cli.open_image("whole.webp").into_rgba8()[(96, 64)][3], 0);
    cli.assert_fails(
        "crop transparent.png --aspect 3:2 -o whole.jpg",
        &["whole.jpg", "transparency"],
    );
}

#[test]
fn a_crop_and_a_drawing_keep_the_colour_profile() {
    let cli = CliFixture::new();
    let profile = [&[0; 16][..], b"RGB ", &[7; 200]].concat();
    cli.write_file(
        "profile.png",
        make_png(&cli.open_image("photo.png"), |encoder| {
            encoder.set_icc_profile(profile.clone()).unwrap()
        }),
    );
    let crops = ["a.png", "a.jpg", "a.webp", "a.tif"].map(|name| ("crop --aspect 1:1", name));
    for (command, name) in [&crops[..], &[("map --overlay", "b.png"), ("find", "c.png")]].concat() {
        cli.run_ok(&format!("{command} profile.png -o {name}"));
        let mut decoder = ImageReader::open(cli.get_path(name)).unwrap().into_decoder().unwrap();
        assert_eq!(decoder.icc_profile().unwrap().as_ref(), Some(&profile), "{name}");
    }
}

#[test]
fn mask_scores_do_not_depend_on_the_pixel_format() {
    let cli = CliFixture::new();
    let make_mask = |foreground: u8| {
        DynamicImage::from(GrayImage::from_fn(192, 128, |x, _| {
            Luma([foreground * u8::from(x > 60)])
        }))
    };
    let mut dark_red = make_mask(128).to_rgb8();
    dark_red.pixels_mut().for_each(|pixel| pixel.0[1..].fill(0));
    cli.run_ok("map photo.png -o maps");
    let masks = [
        make_mask(255),
        make_mask(1),
        make_mask(255).to_rgb8().into(),
        make_mask(1).to_rgb8().into(),
        make_mask(255).to_luma16().into(),
        dark_red.into(),
    ];
    let scores = masks.map(|mask| {
        cli.save_image("masks/photo.png", mask);
        cli.run_json("eval --maps maps --masks masks")
    });
    assert!(scores.iter().all(|other| *other == scores[0]));
}

#[test]
fn non_image_files_in_a_directory_are_skipped() {
    let cli = CliFixture::new();
    cli.write_file("in/a.png", cli.read_file("photo.png"));
    for name in [".DS_Store", "._a.png", "Thumbs.db", "notes.txt", "inner/b.png"] {
        cli.write_file(&format!("in/{name}"), "not an image");
    }
    cli.run_ok("map in -o out");
    assert_eq!(cli.list_directory("out"), ["a.png"]);
}

#[test]
#[cfg(target_os = "linux")]
fn non_utf8_and_control_bytes_in_a_file_name_are_escaped() {
    use std::os::unix::ffi::OsStrExt;
    let (cli, name) = (CliFixture::new(), std::ffi::OsStr::from_bytes(b"\xff\"\n\x1b.png"));
    cli.write_file("in/.keep", "");
    std::fs::copy(cli.get_path("photo.png"), cli.get_path("in").join(name)).unwrap();
    assert_eq!(cli.run_json("find in -o out")[0]["file"], "in/\u{fffd}\"\n\u{1b}.png");
    assert!(cli.get_path("out").join(name).is_file());
    assert!(cli.run_ok("find in").ends_with("in/\u{fffd}\"\\n\\u{1b}.png\n"));
}

#[test]
fn a_read_error_names_the_file_and_the_cause() {
    let cli = CliFixture::new();
    cli.save_image("whole.jpg", cli.open_image("photo.png"));
    let jpeg = cli.read_file("whole.jpg");
    let cases: [(&str, &[u8], &str); 6] = [
        ("phone.jpg", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic\0\0\0\0", "HEIC"),
        ("notes.txt", b"some words", "not a JPEG"),
        ("empty.png", b"", "cannot decode"),
        ("truncated.png", &cli.read_file("photo.png")[..9000], "cannot decode"),
        ("truncated.jpg", &jpeg[..jpeg.len() / 2], "cannot decode"),
        ("oversized.pgm", b"P5 100000 100000 255 ", "100000x100000"),
    ];
    for (name, bytes, cause) in cases {
        cli.write_file(name, bytes);
        cli.assert_fails(&format!("map {name} -o out.png"), &[name, cause]);
    }
    cli.assert_fails("map missing.png -o out.png", &["missing.png"]);
    cli.assert_fails(
        "map frame.bin --raw rgb888 --size 320x240 -o out.png",
        &["frame.bin", "230400", "153600"],
    );
    cli.assert_fails(
        "explain frame.bin --raw gray8 --size 320x240 -o out.png",
        &["frame.bin", "76800", "153600"],
    );
    assert!(!cli.get_path("out.png").exists());
}
