//! `--sequence`: photos as one camera's frames, with their capture times and the saved state.

use std::io::Cursor;

use exif::{Field, In, Tag, Value};
use salient_tests::jpeg::encode;

use crate::clips::{draw_squares, list_arrivals, load_background};
use crate::{CliFixture, parse_json_lines, read_documented_script};

#[test]
fn photos_are_tracked_in_name_order_and_written_singly_or_as_one_video() {
    let (cli, background) = (CliFixture::new(), load_background());
    for index in 0..12 {
        let corners = [[4 * index, 60]];
        let photo = draw_squares(&background, &corners[..usize::from(index > 3)]);
        cli.save_image(&format!("card/{index:02}.png"), photo);
    }
    let lines = cli.run_json("find card --sequence -o boxes");
    assert!(lines[11]["file"].as_str().unwrap().ends_with("11.png") && lines[11]["frame"] == 11);
    assert!(matches!(list_arrivals(&lines)[..], [4..=8]), "{lines:?}");
    assert_eq!(cli.list_directory("boxes"), cli.list_directory("card"));

    // A bad photo costs only itself.
    cli.write_file("card/01.png", "junk");
    cli.save_image("card/02.png", image::RgbImage::new(64, 64));
    let result =
        cli.build_command("crop card --sequence -a 1:1 --json -o out.y4m").assert().code(1);
    let errors = String::from_utf8_lossy(&result.get_output().stderr);
    assert!(errors.lines().count() == 2 && errors.contains("02.png"), "{errors}");
    assert_eq!(parse_json_lines(&result.get_output().stdout)[1]["frame"], 3);
    assert_eq!(cli.read_y4m("out.y4m").len(), 10);
}

/// Writes `card/INDEX.jpg` for each time: a date and time, with any fraction after a point. A
/// square is in the photos from index 3 on.
fn write_card(cli: &CliFixture, times: &[impl AsRef<str>]) {
    let background = load_background();
    for (index, time) in times.iter().enumerate() {
        let (time, fraction) = time.as_ref().split_once('.').unwrap_or((time.as_ref(), ""));
        let fields = [(Tag::DateTimeOriginal, time), (Tag::SubSecTimeOriginal, fraction)].map(
            |(tag, text)| Field {
                tag,
                ifd_num: In::PRIMARY,
                value: Value::Ascii(vec![text.into()]),
            },
        );
        let (mut writer, mut tiff) = (exif::experimental::Writer::new(), Cursor::new(Vec::new()));
        fields.iter().for_each(|field| writer.push_field(field));
        writer.write(&mut tiff, true).unwrap();
        let photo = draw_squares(&background, &[[6 * index, 60]][..usize::from(index >= 3)]);
        let jpeg = encode(&photo, (192, 128), |encoder| {
            encoder.add_app_segment(1, [b"Exif\0\0", &tiff.get_ref()[..]].concat()).unwrap();
        });
        cli.write_file(&format!("card/{index}.jpg"), jpeg);
    }
}

#[test]
fn exif_gives_the_interval_unless_it_does_not_increase() {
    let cli = CliFixture::new();
    let run = |get_time: fn(usize) -> String, options: &str| {
        write_card(&cli, &Vec::from_iter((0..9).map(get_time)));
        cli.run_json(&format!("find card --sequence --min-duration 0.9 {options}"))
    };
    let no_time = |_| "0000:00:00 00:00:00".into();
    let [at_2_fps, at_4_fps] = ["--fps 2", "--fps 4"].map(|options| run(no_time, options));
    assert!(list_arrivals(&at_2_fps) < list_arrivals(&at_4_fps));
    assert!(list_arrivals(&run(no_time, "")).is_empty());

    let across_midnight = |index| match index {
        ..4 => format!("2026:12:31 23:59:59.{:02}", 25 * index),
        _ => format!("2027:01:01 00:00:0{}.{:02}", index / 4 - 1, index % 4 * 25),
    };
    assert_eq!(list_arrivals(&run(across_midnight, "")), list_arrivals(&at_4_fps));
    assert_eq!(run(|_| "2026:05:01 06:00:00".into(), ""), at_2_fps);
    assert_eq!(run(|index| format!("2026:05:01 06:00:0{}", 9 - index), "--fps 4"), at_4_fps);
}

#[test]
fn one_photo_per_run_keeps_its_id_and_the_elapsed_time() {
    let cli = CliFixture::new();
    write_card(
        &cli,
        &Vec::from_iter((0..8).map(|index| format!("2026:05:01 06:00:{:02}", 2 * index))),
    );
    cli.run_ok("find card/0.jpg --save-state state");
    let options = "--min-duration 3 --load-state state --save-state state";
    cli.assert_fails(&format!("find card/1.jpg {options}"), &["state", "--force"]);
    let run = |index| cli.run_json(&format!("find card/{index}.jpg {options} --force")).remove(0);
    let lines = Vec::from_iter((1..8).map(run));
    // At the burst interval, 3 s would be six photos.
    let arrival = lines.iter().find(|line| line["objects"][0]["arrived"] == true).unwrap();
    assert_eq!(list_arrivals(&lines).len(), 1);
    assert_eq!(lines[6]["objects"][0]["id"], arrival["objects"][0]["id"]);
    assert!(lines.iter().all(|line| line["cut"] == false));
}

#[test]
fn a_failed_run_keeps_the_state_and_a_corrupt_state_is_rejected() {
    let cli = CliFixture::with_clip();
    write_card(&cli, &["2026:05:01 06:00:00"]);
    cli.run_ok("find card --save-state state");
    let (state, clip) = (cli.read_file("state"), cli.read_file("clip.y4m"));
    cli.write_file("junk.png", "junk");
    cli.write_file("truncated.y4m", &clip[..100_000]);
    for input in ["junk.png", "truncated.y4m"] {
        cli.assert_fails(
            &format!("find {input} --load-state state --save-state state -f"),
            &[input],
        );
        assert_eq!(cli.read_file("state"), state);
    }
    cli.assert_fails("find photo.png --save-state photo.png -f", &["overwrite"]);
    cli.assert_fails("find photo.png --grid 32 --load-state state", &["state"]);
    for index in [0, 100, state.len() - 9] {
        let mut damaged = state.clone();
        damaged[index] ^= 1;
        cli.write_file("damaged", damaged);
        cli.assert_fails("find photo.png --load-state damaged", &["damaged"]);
    }
}

#[test]
#[ignore = "needs jq: use tests/run"]
fn the_documented_recipe_sorts_a_card() {
    let cli = CliFixture::new();
    write_card(&cli, &["2026:05:01 06:00:00"; 5]);
    let errors = cli.run_shell(&read_documented_script("empty/")).1;
    assert_eq!(cli.list_directory("empty"), ["1.jpg", "2.jpg"], "{errors}");
    assert_eq!(cli.list_directory("review"), ["0.jpg", "3.jpg", "4.jpg"]);
}
