//! `--raw jpeg`.

use std::io::BufRead;

use fastrand::Rng;
use salient::io::{FrameReader, Source};
use salient::{Method, Pipeline};
use salient_core::{Format, Sensor};
use salient_tests::frames::load_sample;
use salient_tests::jpeg::encode;

use crate::clips::{draw_squares, load_background};
use crate::{CliFixture, parse_json_lines};

fn encode_sample(name: &str) -> Vec<u8> {
    encode(&load_sample(name), (320, 240), |_| ())
}

#[test]
fn one_jpeg_goes_through_the_cores_intake_and_its_size_must_agree() {
    let cli = CliFixture::new();
    cli.write_file("a.jpg", encode_sample("coffee"));
    assert_eq!(
        cli.run_json("find a.jpg --raw jpeg"),
        cli.run_json("find a.jpg --raw jpeg --size 320x240")
    );
    assert!(cli.run_ok("verify a.jpg --raw jpeg").contains("3 of 3 passed"));
    cli.run_ok("map a.jpg --raw jpeg -o map.png");
    assert_eq!(cli.open_image("map.png").width(), 320);
    cli.run_ok("explain a.jpg --raw jpeg -o why.png");

    cli.assert_fails("find a.jpg --raw jpeg --size 640x480", &["a.jpg", "320x240"]);
    cli.assert_fails("find a.jpg --raw jpeg --stride 640", &["--stride"]);
    cli.assert_fails("find a.jpg --raw jpeg --window 300,0,40,40", &["window"]);
    cli.write_file(
        "b.jpg",
        encode(&load_sample("coffee"), (64, 48), |encoder| encoder.set_progressive(true)),
    );
    cli.assert_fails("find b.jpg --raw jpeg", &["b.jpg", "progressive"]);
    cli.write_file("empty", "");
    cli.assert_fails("find empty --raw jpeg", &["empty", "not a JPEG"]);
    cli.build_command("find frame.bin --raw RGB565BE").assert().code(2);
}

#[test]
fn a_pipe_of_jpegs_is_a_video_that_continues_after_a_torn_frame() {
    let (cli, good) = (CliFixture::new(), encode_sample("astronaut"));
    let stream = [&good[..], &good[..4000], b"--boundary\r\n", &good, &[0; 99]].concat();
    let output =
        cli.build_command("find - --raw jpeg --json").write_stdin(stream).output().unwrap();
    let lines = parse_json_lines(&output.stdout);
    assert_eq!(Vec::from_iter(lines.iter().map(|line| &line["frame"])), [0, 2]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("torn") && !output.status.success());
}

#[test]
fn one_jpeg_lists_the_same_objects_with_or_without_an_output() {
    let cli = CliFixture::new();
    let image = draw_squares(&load_background(), &[[30, 50], [130, 50]]);
    cli.write_file("two.jpg", encode(&image, (192, 128), |_| ()));
    let table = cli.run_ok("find two.jpg --raw jpeg");
    assert_eq!(table, cli.run_ok("find two.jpg --raw jpeg -o boxes.png"));
    let piped =
        cli.build_command("find - --raw jpeg").write_stdin(cli.read_file("two.jpg")).unwrap();
    assert_eq!([table.lines().count(), piped.stdout.lines().count()], [3, 3]);
}

/// Splits `stream`, and returns each frame's bytes if it is valid.
fn split_stream(cli: &CliFixture, stream: &[u8]) -> Vec<Option<Vec<u8>>> {
    cli.write_file("stream", stream);
    let source = Source::new(cli.get_path("stream"));
    let frames = FrameReader::open_raw(&source, Sensor::new(Format::Jpeg, 0, 0)).unwrap();
    let pipeline = Pipeline { method: Method::Background, grid: 4, ..Pipeline::default() };
    let valid = frames.map(|frame| frame.ok().filter(|frame| pipeline.run(frame).is_ok()));
    valid.map(|frame| Some(frame?.bytes().into())).collect()
}

#[test]
fn a_frame_truncated_at_any_offset_affects_no_other_frame() {
    let (cli, photo) = (CliFixture::new(), load_sample("coffee"));
    let thumbnail = [&b"Exif\0\0"[..], &encode(&photo, (8, 8), |_| ())].concat();
    let with_thumbnail = encode(&photo, (32, 24), |encoder| {
        encoder.add_app_segment(1, thumbnail).unwrap();
    });
    for jpeg in [encode(&photo, (32, 24), |_| ()), with_thumbnail] {
        let expected = Some(jpeg.clone());
        for length in 3..jpeg.len() - 8 {
            let truncated = &jpeg[..length];
            let frames = split_stream(&cli, &[truncated, &jpeg, truncated, &jpeg, &jpeg].concat());
            let expected = [None, expected.clone(), None, expected.clone(), expected.clone()];
            assert!(frames == expected, "{length} of {} bytes", jpeg.len());
        }
    }
}

#[test]
fn quiet_audio_between_frames_is_skipped_with_or_without_end_markers() {
    let (cli, mut rng) = (CliFixture::new(), Rng::with_seed(1));
    let jpeg = encode(&load_sample("coffee"), (32, 24), |_| ());
    for frame in [&jpeg[..], &jpeg[..jpeg.len() - 2], &[&jpeg[..2], &jpeg].concat()] {
        let mut stream = Vec::new();
        for _ in 0..100 {
            // AVI's chunks. A 16-bit sample of -40 after a negative one is a start marker.
            stream.extend(b"01wb\0\x10\0\0");
            stream.extend((0..2048).flat_map(|_| rng.i16(-70..70).to_le_bytes()));
            stream.extend(b"00dc\0\x04\0\0".iter().chain(frame));
        }
        let frames = split_stream(&cli, &stream);
        assert!(frames.len() == 100 && frames.iter().all(Option::is_some));
    }
}

#[test]
fn frames_without_end_markers_are_cropped_whole() {
    let (cli, jpeg) = (CliFixture::new(), encode(&load_sample("coffee"), (64, 42), |_| ()));
    let crop = |frame: &[u8]| {
        let mut command = cli.build_command("crop - --raw jpeg -a 64:42 -o -");
        command.write_stdin(frame.repeat(3)).unwrap().stdout
    };
    assert!(crop(&jpeg[..jpeg.len() - 2]) == crop(&jpeg));
}

#[test]
#[cfg(target_os = "linux")]
fn padding_after_a_torn_frame_is_not_held_in_memory() {
    let (cli, jpeg) = (CliFixture::new(), encode_sample("coffee"));
    cli.write_file("good.jpg", &jpeg);
    for length in [100, 4000] {
        let (output, errors) = cli.run_shell(&format!(
            "ulimit -v 150000
            (head -c {length} good.jpg; head -c 140000000 /dev/zero; cat good.jpg) |
                salient find - --raw jpeg --json"
        ));
        assert_eq!(parse_json_lines(&output).last().expect(&errors)["frame"], 1);
    }
}
