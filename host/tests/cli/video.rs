//! `find`, `map` and `crop` on video.

use image::{Rgb, RgbImage};
use salient_core::{Rect, Size};
use serde_json::json;

use crate::clips::{
    FRAME_COUNT, draw_squares, encode_y4m, get_usize, list_arrivals, load_background, parse_rect,
};
use crate::{CliFixture, RAW_FRAME_ARGS, parse_json_lines};

#[test]
fn find_gives_what_moves_one_id_from_a_file_or_a_pipe() {
    let cli = CliFixture::with_clip();
    let lines = cli.run_json("find clip.y4m");
    assert_eq!((lines.len(), list_arrivals(&lines).len()), (FRAME_COUNT, 1));
    for (index, line) in lines.iter().enumerate().skip(10) {
        let first = &line["objects"][0];
        assert_eq!((&first["id"], &first["moved"]), (&lines[10]["objects"][0]["id"], &true.into()));
        assert!(get_usize(first, "x").abs_diff(3 * index) <= 3 && line["frame"] == index);
    }
    let mut command = cli.build_command("find - --json -o -");
    let piped = command.write_stdin(cli.read_file("clip.y4m")).assert().success();
    assert_eq!(parse_json_lines(&piped.get_output().stderr)[20]["objects"], lines[20]["objects"]);
    cli.run_ok("find clip.y4m -o boxes.y4m");
    assert_eq!(piped.get_output().stdout, cli.read_file("boxes.y4m"));
    assert_eq!(cli.read_y4m("boxes.y4m").len(), FRAME_COUNT);
    assert_eq!(cli.run_json("find clip.y4m --min-area 30000")[20]["objects"], json!([]));
}

#[test]
fn no_steady_scores_each_frame_as_a_still() {
    let cli = CliFixture::with_clip();
    let line = &cli.run_json("find clip.y4m --no-steady")[20];
    cli.write_file("last.yuv", cli.read_y4m("clip.y4m")[20].bytes());
    let still = &cli.run_json("find last.yuv --raw i420 --size 192x128 --range limited")[0];
    assert_eq!(parse_rect(&line["objects"][0]), parse_rect(&still["objects"][0]));
    assert!(line["objects"][0]["id"].is_null() && line["cut"].is_null());
}

#[test]
fn a_directory_may_hold_videos_whose_maps_are_bright_where_something_moves() {
    let cli = CliFixture::with_clip();
    cli.run_ok("map . -o maps");
    assert_eq!(cli.list_directory("maps"), ["clip.y4m", "photo.png"]);
    assert_eq!(cli.read_y4m("maps/clip.y4m")[20].bytes()[72 * 192 + 72], 255);
    cli.assert_fails("crop . -a 1:1 -o crops --format jpg", &["clip.y4m", "not as .jpg"]);
    assert_eq!(cli.list_directory("crops"), ["photo.jpg"]);
    cli.assert_fails("map clip.y4m -o clip.y4m --force", &["overwrite"]);
}

#[test]
fn a_videos_crop_holds_the_pixels_of_the_window_that_it_prints() {
    let cli = CliFixture::with_clip();
    let windows = cli.run_json("crop clip.y4m --aspect 9:16 --speed 50 -o story.y4m");
    let (inputs, outputs) = (cli.read_y4m("clip.y4m"), cli.read_y4m("story.y4m"));
    for ((window, input), output) in windows.iter().zip(&inputs).zip(&outputs) {
        assert_eq!(output.sensor().size, Size::new(72, 128));
        assert_eq!(output.bytes()[..72], input.bytes()[get_usize(window, "x")..][..72]);
    }
    let square = Rect { x: 3 * (FRAME_COUNT as u16 - 1), y: 60, width: 24, height: 24 };
    assert!(parse_rect(&windows[FRAME_COUNT - 1]).contains(square), "{windows:?}");
    cli.run_ok("crop clip.y4m --resize 40x40 --tight -o small.y4m");
    assert_eq!(cli.read_y4m("small.y4m")[9].sensor().size.area(), 1600);
}

#[test]
fn crop_follows_the_chosen_id_or_the_group() {
    let (cli, background) = (CliFixture::new(), load_background());
    let get_corners = |index: usize| [[30, 2 * index], [120, 100 - 2 * index]];
    let draw_frame =
        |index| draw_squares(&background, &get_corners(index)[..if index < 4 { 0 } else { 2 }]);
    cli.write_file("two.y4m", encode_y4m((0..40).map(draw_frame)));
    let objects = cli.run_json("find two.y4m")[39]["objects"].as_array().unwrap().clone();
    let [first, second] = [0, 1].map(|index| parse_rect(&objects[index]));
    let crop = |options: &str| {
        parse_rect(&cli.run_json(&format!("crop two.y4m --speed 99 {options}"))[39])
    };
    for (object, [chosen, other]) in objects.iter().zip([[first, second], [second, first]]) {
        let window = crop(&format!("-a 1:2 --follow {}", object["id"]));
        assert!(window.contains(chosen) && !window.contains(other), "{window:?}");
    }
    let window = crop("-a 1:1 --tight --follow group");
    assert!(window.contains(first) && window.contains(second), "{window:?}");
}

#[test]
fn a_cut_is_reported_ends_the_ids_and_makes_the_window_jump() {
    let (cli, background) = (CliFixture::with_clip(), load_background());
    let uniform = RgbImage::from_pixel(192, 128, Rgb([230, 220, 40]));
    let draw_frame = |index| match index {
        ..3 => background.clone(),
        3..15 => draw_squares(&background, &[[10, 4 * index]]),
        _ => draw_squares(&uniform, &[[155, 50]]),
    };
    cli.write_file("cut.y4m", encode_y4m((0..20).map(draw_frame)));
    let lines = cli.run_json("find cut.y4m");
    let cuts = lines.iter().filter(|line| line["cut"] == true).map(|line| get_usize(line, "frame"));
    let [0, cut @ 15..=17] = Vec::from_iter(cuts)[..] else { panic!("{lines:?}") };
    assert_eq!(lines[cut]["departed"], json!([lines[14]["objects"][0]["id"]]));
    let window = parse_rect(&cli.run_json("crop cut.y4m -a 9:16")[18]);
    assert!(window.contains(Rect { x: 155, y: 50, width: 24, height: 24 }), "{window:?}");
}

#[test]
fn several_raw_frames_are_written_as_video() {
    let cli = CliFixture::new();
    cli.write_file("frame.bin", cli.read_file("frame.bin").repeat(2));
    cli.run_ok(&format!("map {RAW_FRAME_ARGS} --overlay -o out.y4m"));
    assert_eq!(cli.read_y4m("out.y4m").len(), 2);
    cli.assert_fails(&format!("map {RAW_FRAME_ARGS} -o out.png"), &["video", ".y4m"]);
}

#[test]
fn find_gives_the_frames_size_with_a_window() {
    let cli = CliFixture::new();
    for frame_count in [1, 2] {
        cli.write_file("frame.bin", cli.read_file("frame.bin").repeat(frame_count));
        let line = &cli.run_json(&format!("find {RAW_FRAME_ARGS} --window 60,20,200,160"))[0];
        assert_eq!([get_usize(line, "width"), get_usize(line, "height")], [320, 240]);
    }
}

#[test]
fn a_warm_body_is_found_in_gray16_and_16_bit_bayer() {
    let (cli, body) = (CliFixture::new(), Rect { x: 90, y: 40, width: 30, height: 40 });
    for (format, cold, warm) in [("gray16", 29_300_u16, 29_900), ("rggb16", 3000, 50_000)] {
        let codes = (0..160 * 120).map(|index| {
            let pixel = Rect { x: index % 160, y: index / 160, width: 1, height: 1 };
            (if body.contains(pixel) { warm } else { cold }) + index % 7
        });
        cli.write_file("in.raw", Vec::from_iter(codes.flat_map(u16::to_le_bytes)).repeat(3));
        let lines =
            cli.run_json(&format!("find in.raw --raw {format} --size 160x120 -f -o out.y4m"));
        assert!(
            salient_tests::data::compute_iou(parse_rect(&lines[2]["objects"][0]), body) > 0.66,
            "{format}: {lines:?}"
        );
        assert!(list_arrivals(&lines).is_empty());
        let luma = cli.read_y4m("out.y4m")[2].bytes().into_owned();
        assert!(luma[60 * 160 + 105] > luma[0] + 60, "{format}");
    }
}
