//! The tracker's settings, the frame rate and the ignore mask.

use image::{GrayImage, Luma};
use serde_json::json;

use crate::CliFixture;
use crate::clips::{edit_header, list_arrivals};

#[test]
fn the_frame_rate_comes_from_the_header_or_fps_and_scales_durations() {
    let cli = CliFixture::with_clip();
    cli.write_file("slow.y4m", edit_header(&cli.read_file("clip.y4m"), "F30:1", "F10:1"));
    let find_arrivals =
        |options| list_arrivals(&cli.run_json(&format!("find {options} --min-duration 0.6")));
    let [fast, slow] = ["clip.y4m", "slow.y4m"].map(find_arrivals);
    // The square appears in frame 5, and 0.6 s is 18 frames or 6.
    assert!(matches!((&fast[..], &slow[..]), ([22..=26], [10..=13])), "{fast:?} {slow:?}");
    assert_eq!(["slow.y4m --fps 30", "clip.y4m --fps 10"].map(find_arrivals), [fast, slow]);

    cli.run_ok("map clip.y4m --fps 30000/1001 -o out.y4m");
    assert!(cli.read_y4m_header("out.y4m").contains("F30000:1001"));
    for rate in ["0", "-1", "1/0", "nan", "inf", "1001"] {
        cli.build_command(&format!("find clip.y4m --fps={rate}")).assert().code(2);
    }
}

#[test]
fn size_limits_and_sensitivity_reach_the_tracker() {
    let cli = CliFixture::with_clip();
    let find = |options: &str| cli.run_json(&format!("find clip.y4m {options}"));
    assert_eq!(find("--max-area 100")[20]["objects"], json!([]));
    assert_eq!(find("--max-area 2000 --sensitivity 50")[20], find("")[20]);
    assert_ne!(find("--sensitivity 0"), find("--sensitivity 100"));
    cli.assert_fails("find clip.y4m --min-area 9 --max-area 8", &["exceeds"]);
    cli.assert_fails("find photo.png --sensitivity 9", &["--sensitivity", "--sequence"]);
}

#[test]
fn nothing_under_the_white_part_of_a_mask_arrives() {
    let cli = CliFixture::with_clip();
    for (rows, expected_count) in [(12..24, 0), (0..8, 1)] {
        cli.save_image(
            "mask.png",
            GrayImage::from_fn(48, 32, |_, y| Luma([255 * u8::from(rows.contains(&y))])),
        );
        let arrivals = list_arrivals(&cli.run_json("find clip.y4m --ignore mask.png"));
        assert_eq!(arrivals.len(), expected_count);
    }
    cli.assert_fails("find clip.y4m --ignore missing.png", &["missing.png"]);
    cli.assert_fails("map photo.png --sequence --ignore mask.png -f -o mask.png", &["overwrite"]);
}

#[test]
fn a_mask_is_printed_with_a_bit_for_each_cell_that_it_touches() {
    let cli = CliFixture::new();
    let mut mask = GrayImage::new(80, 40);
    for position in [(0, 0), (35, 15), (79, 39)] {
        mask[position] = Luma([255]);
    }
    cli.save_image("mask.png", mask);
    let c = cli.run_ok("mask mask.png --grid 8");
    assert!(c.ends_with("char ignore_mask[4] = {\n    0x01, 0x08, 0x00, 0x80,\n};\n"), "{c}");
    let rust = cli.run_ok("mask mask.png --size 160x80 --window 40,0,80,40 --grid 8 --format rust");
    assert!(
        rust.ends_with("IGNORE_MASK: [u8; 4] = [\n    0x00, 0x00, 0x00, 0x08,\n];\n"),
        "{rust}"
    );
}
