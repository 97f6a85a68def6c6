//! Y4M: its header, its colours and its pipes.

use image::{Rgb, RgbImage};
use salient::io::Planes;
use salient::io::y4m::FFMPEG_OPTIONS;
use salient_core::Matrix;

use crate::clips::{FRAME_COUNT, edit_header, encode_y4m, parse_rect};
use crate::{CliFixture, parse_json_lines, read_documented_script};

const GREEN: [u8; 3] = [29, 188, 59];

fn assert_close(actual: &[u8], expected: [u8; 3], tolerance: u8) {
    let is_close = |(actual, expected): (&u8, u8)| actual.abs_diff(expected) <= tolerance;
    assert!(actual.len() == 3 && actual.iter().zip(expected).all(is_close), "{actual:?}");
}

#[test]
fn other_subsamplings_and_odd_sizes_are_converted_with_their_siting() {
    let cli = CliFixture::new();
    for (tag, chroma_length, expected_cb, siting) in [
        ("mono", 0, [128, 128], "C420jpeg"),
        ("420mpeg2", 6, [0, 4], "C420mpeg2"),
        ("420paldv", 6, [0, 4], "C420paldv"),
        ("422", 9, [6, 10], "C420mpeg2"),
        ("444", 15, [12, 20], "C420jpeg"),
    ] {
        let header = format!("YUV4MPEG2 W5 H3 F30:1 C{tag}\nFRAME\n");
        let (cb, cr) =
            (Vec::from_iter((0..chroma_length).map(|i| 4 * i)), vec![200; chroma_length.into()]);
        cli.write_file("odd.y4m", [header.as_bytes(), &Vec::from_iter(0..15), &cb, &cr].concat());
        let expected_cr = [if chroma_length == 0 { 128 } else { 200 }; 2];
        let expected = [&[0, 1, 2, 3, 5, 6, 7, 8][..], &expected_cb, &expected_cr].concat();
        assert_eq!(cli.read_y4m("odd.y4m")[0].bytes(), expected, "{tag}");
        cli.run_ok("crop odd.y4m -a 1:1 -f -o out.y4m");
        assert!(cli.read_y4m_header("out.y4m").contains(siting), "{tag}");
    }
}

#[test]
fn an_invalid_stream_gives_a_specific_error() {
    let cli = CliFixture::with_clip();
    let clip = cli.read_file("clip.y4m");
    for (bytes, cause) in [
        (&clip[..clip.len() - 1], "truncated"),
        (&clip[..12], "truncated"),
        (b"YUV4MPEG2 W64 H48 C420p10\n", "8 bits"),
        (b"YUV4MPEG2 W64 H48 C411\n", "yuv420p"),
        (b"YUV4MPEG2 W99999999999 H99999999999\n", "too large"),
        (b"YUV4MPEG2 W64\n", "malformed"),
        (b"YUV4MPEG2 W64 H48\nFRAMF\n", "malformed"),
        (b"YUV4MPEG2 W64 H48\n", "no frame"),
    ] {
        cli.write_file("bad.y4m", bytes);
        cli.assert_fails("map bad.y4m -o never.y4m", &["bad.y4m", cause]);
        assert!(!cli.get_path("never.y4m").exists());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_frame_is_processed_or_rejected_under_a_memory_limit() {
    let cli = CliFixture::new();
    for (size, cause) in
        [("W20000 H20000", "too large"), ("W16000 H16000 C444", "not enough memory")]
    {
        cli.write_file("large.y4m", format!("YUV4MPEG2 {size}\nFRAME\n"));
        let errors = cli.run_shell("ulimit -v 600000; salient find large.y4m").1;
        assert!(errors.starts_with("error: large.y4m") && errors.contains(cause), "{errors}");
    }
    let header = b"YUV4MPEG2 W7680 H4320\nFRAME\n";
    cli.write_file("8k.y4m", [&header[..], &vec![90; 7680 * 4320 * 3 / 2]].concat());
    assert_eq!(cli.run_shell("ulimit -v 400000; salient crop 8k.y4m -a 9:16 -o out.y4m").1, "");
    assert!(cli.read_y4m_header("out.y4m").contains("H4320"));
    let errors = cli.run_shell("ulimit -v 300000; salient find 8k.y4m -o boxes.y4m").1;
    assert!(errors.contains("not enough memory"), "{errors}");
}

#[test]
fn a_crop_is_displayed_at_its_aspect_ratio_whatever_the_pixel_aspect() {
    let cli = CliFixture::with_clip();
    for (pixel_aspect, expected_width) in [("A16:11", 88), ("A4:5", 160), ("A0:0", 128)] {
        cli.write_file("in.y4m", edit_header(&cli.read_file("clip.y4m"), "A1:1", pixel_aspect));
        for (options, expected) in
            [("-a 1:1", pixel_aspect), ("--resize 8x8", "W8 H8 F30:1 Ip A1:1")]
        {
            let window =
                parse_rect(&cli.run_json(&format!("crop in.y4m {options} -f -o out.y4m"))[9]);
            assert_eq!((window.width, window.height), (expected_width, 128));
            assert!(cli.read_y4m_header("out.y4m").contains(expected));
        }
    }
}

#[test]
fn interlaced_fields_stay_separate_and_in_order() {
    let cli = CliFixture::new();
    let fields = RgbImage::from_fn(40, 100, |_, y| Rgb([if y % 2 == 0 { 0 } else { 255 }; 3]));
    for tag in ["It", "Ib"] {
        cli.write_file("in.y4m", edit_header(&encode_y4m([fields.clone()]), "Ip", tag));
        for options in ["-a 1:1 --keep 0,49,1,1", "--resize 28x28"] {
            let line = &cli.run_json(&format!("crop in.y4m {options} -f -o out.y4m"))[0];
            assert!(parse_rect(line).y.is_multiple_of(4));
            assert!(cli.read_y4m_header("out.y4m").contains(tag));
            let frame = &cli.read_y4m("out.y4m")[0];
            let (size, bytes) = (frame.sensor().size, frame.bytes());
            for (y, row) in bytes[..size.area()].chunks(size.width.into()).enumerate() {
                assert!(row.iter().all(|&code| code == [16, 235][y % 2]), "{options}: row {y}");
            }
        }
    }
}

#[test]
fn the_matrix_follows_the_size_unless_an_option_or_a_tag_gives_it() {
    let cli = CliFixture::new();
    let write_green = |width: usize, height: usize| {
        // GREEN in BT.709.
        let planes =
            [(139, 1), (86, 4), (59, 4)].map(|(code, step)| vec![code; width * height / step]);
        let header = format!("YUV4MPEG2 W{width} H{height}\nFRAME\n");
        cli.write_file("in.y4m", [header.as_bytes(), &planes.concat()].concat());
    };
    let crop = |options: &str| {
        cli.run_ok(&format!("crop in.y4m --resize 16x16 -f -o out.y4m {options}"));
        Planes::borrow_i420(&cli.read_y4m("out.y4m")[0]).unwrap().to_rgb().unwrap()[(0, 0)].0
    };
    write_green(1280, 720);
    assert_close(&crop(""), GREEN, 9);
    let [hd, hd_as_bt601] = ["", "--matrix bt601"].map(crop);
    write_green(640, 480);
    assert_eq!(["--matrix bt709", ""].map(crop), [hd, hd_as_bt601]);
    assert!(hd_as_bt601[1] > hd[1] + 20);
}

#[test]
fn rgb_survives_a_round_trip_through_either_matrix() {
    let (cli, mut rng) = (CliFixture::new(), fastrand::Rng::with_seed(1));
    for matrix in [Matrix::Bt601, Matrix::Bt709] {
        let colors = Vec::from_iter((0..200).map(|_| [(); 3].map(|()| rng.u8(..))));
        let image = RgbImage::from_fn(400, 2, |x, _| Rgb(colors[x as usize / 2]));
        let mut bytes = Vec::new();
        let mut writer = salient::io::y4m::Writer::new(&mut bytes, Default::default());
        writer.write_frame(&Planes::from_rgb(&image, matrix).unwrap()).unwrap();
        cli.write_file("colors.y4m", bytes);
        let frame = &cli.read_y4m("colors.y4m")[0];
        let reference = salient::reference::frame::decode_image(&frame.sensor(), &frame.bytes());
        for actual in [Planes::borrow_i420(frame).unwrap().to_rgb().unwrap(), reference] {
            actual.pixels().zip(image.pixels()).for_each(|(a, b)| assert_close(&a.0, b.0, 2));
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn any_pipe_may_carry_video_or_an_image() {
    let cli = CliFixture::with_clip();
    for (script, expected_line_count) in [
        ("cat clip.y4m | salient find /dev/stdin --json", FRAME_COUNT),
        ("salient find /dev/stdin --json < clip.y4m", FRAME_COUNT),
        ("salient find <(cat clip.y4m) <(cat photo.png) --json", FRAME_COUNT + 1),
        ("cat photo.png | salient find - --json", 1),
    ] {
        let (output, errors) = cli.run_shell(script);
        assert_eq!(
            (parse_json_lines(&output).len(), &*errors),
            (expected_line_count, ""),
            "{script}"
        );
    }
}

#[test]
fn a_compressed_video_is_rejected_with_the_command_that_decodes_it() {
    let cli = CliFixture::new();
    cli.write_file("card/it's.mp4", b"\0\0\0\x18ftypisom\0\0\0\0isommp42");
    let command = format!(r"ffmpeg -i 'card/it'\''s.mp4' {FFMPEG_OPTIONS} - | salient");
    cli.assert_fails("find card/it's.mp4", &[&command]);
    cli.assert_fails("find card", &[&command]);
    cli.write_file("card/photo.png", cli.read_file("photo.png"));
    let result = cli.build_command("find card").assert().success();
    assert!(String::from_utf8_lossy(&result.get_output().stderr).contains("it's.mp4: skipped"));
}

#[test]
#[ignore = "needs ffmpeg: use tests/run"]
fn the_documented_ffmpeg_pipe_keeps_colors() {
    let cli = CliFixture::new();
    let pipe = read_documented_script("story.mp4");
    assert!(pipe.contains(FFMPEG_OPTIONS));
    cli.save_image("green.png", RgbImage::from_pixel(320, 180, Rgb(GREEN)));
    for (matrix, tag, range, pixel_format) in [
        ("bt709", "bt709", "tv", "yuv420p"),
        ("bt601", "smpte170m", "tv", "yuv420p"),
        ("bt601", "bt470bg", "pc", "yuvj422p"),
        ("bt709", "bt709", "tv", "yuv420p10le"),
    ] {
        let (pixels, errors) = cli.run_shell(&format!(
            "rm -f clip.mp4 story.mp4
            ffmpeg -i green.png -vf scale=out_color_matrix={matrix}:out_range={range} \
                -pix_fmt {pixel_format} -colorspace {tag} -color_range {range} -qp 0 clip.mp4
            {pipe}
            ffmpeg -i story.mp4 -f rawvideo -pix_fmt rgb24 -"
        ));
        assert_close(pixels.get(..3).expect(&errors), GREEN, 5);
    }
}
