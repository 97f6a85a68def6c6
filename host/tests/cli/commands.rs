//! Each command on still images.

use image::{ColorType, GrayImage, Luma};
use salient_tests::frames::{load_example_frame, load_sample};
use serde_json::json;

use crate::clips::parse_rect;
use crate::{CliFixture, RAW_FRAME_ARGS, compute_mean_difference, parse_json_lines};

#[test]
fn map_writes_grey_at_the_images_size_with_either_engine() {
    let cli = CliFixture::new();
    cli.run_ok("map photo.png -o fixed.png");
    let map = cli.open_image("fixed.png");
    assert_eq!((map.width(), map.height(), map.color()), (192, 128, ColorType::L8));
    for grid in [64, 192] {
        cli.run_ok(&format!("map photo.png -f -o reference.png --engine reference --grid {grid}"));
        assert!(
            (0.001..20.0)
                .contains(&compute_mean_difference(&map, &cli.open_image("reference.png")))
        );
    }
    cli.run_ok("map photo.png -o overlay.png --overlay");
    assert!(
        compute_mean_difference(&cli.open_image("overlay.png"), &cli.open_image("photo.png"))
            > 10.0
    );
    cli.assert_fails("map photo.png -o x.png --grid 161", &["160", "reference"]);
}

#[test]
fn map_of_a_raw_frame_equals_the_cores() {
    let cli = CliFixture::new();
    cli.run_ok(&format!("map {RAW_FRAME_ARGS} -o maps"));
    let expected =
        salient::Pipeline::default().run(&load_example_frame()).unwrap().to_image().unwrap();
    assert_eq!(cli.open_image("maps/frame.png").into_luma8(), expected);
}

#[test]
fn custom_weights_are_used_and_corrupt_ones_rejected() {
    let (cli, weights) = (CliFixture::new(), salient_tests::make_custom_weights());
    cli.write_file("own.bin", &weights);
    cli.write_file("truncated.bin", &weights[..5000]);
    cli.run_ok("map photo.png -o default.png");
    cli.run_ok("map photo.png -o custom.png --weights own.bin");
    assert_ne!(cli.read_file("custom.png"), cli.read_file("default.png"));
    cli.run_ok("verify photo.png -m fused --weights own.bin");
    cli.assert_fails("find photo.png --weights truncated.bin", &["truncated.bin", "damaged"]);
}

#[test]
fn find_lists_and_draws_a_subject_and_none_in_gravel() {
    let cli = CliFixture::new();
    cli.save_image("gravel.png", load_sample("gravel"));
    let [photo, gravel] = &cli.run_json("find photo.png gravel.png -o boxes")[..] else { panic!() };
    assert_eq!(
        (&photo["file"], &photo["width"], &photo["height"]),
        (&json!("photo.png"), &json!(192), &json!(128))
    );
    assert!(photo["confidence"].as_f64() > Some(0.5) && gravel["confidence"].as_f64() < Some(0.5));
    assert_eq!(gravel["objects"], json!([]));
    let [x, y] = ["x", "y"].map(|key| photo["objects"][0][key].as_u64().unwrap() as u32);
    assert_eq!(cli.open_image("boxes/photo.png").into_rgb8()[(x, y)].0, [0, 255, 64]);
    assert!(cli.run_ok("find gravel.png").ends_with("-  gravel.png\n"));
}

#[test]
fn frames_on_standard_input_are_a_video_and_a_torn_end_is_reported() {
    let cli = CliFixture::new();
    let video = [cli.read_file("frame.bin").repeat(3), vec![0; 100]].concat();
    let result = cli
        .build_command("find - --raw rgb565be --size 320x240 --json")
        .write_stdin(video)
        .assert()
        .code(1);
    let lines = parse_json_lines(&result.get_output().stdout);
    assert_eq!(Vec::from_iter(lines.iter().map(|line| line["frame"].clone())), [0, 1, 2]);
    let still = &cli.run_json(&format!("find {RAW_FRAME_ARGS}"))[0];
    assert_eq!(parse_rect(&lines[2]["objects"][0]), parse_rect(&still["objects"][0]));
    assert!(String::from_utf8_lossy(&result.get_output().stderr).contains("460900"));
}

#[test]
fn crop_writes_the_window_that_it_prints() {
    let cli = CliFixture::new();
    for (options, width) in
        [("--aspect 9:16", 72), ("--aspect 9:16 --align 16", 80), ("--aspect 1:1 --tight", 128)]
    {
        let line = &cli.run_json(&format!("crop photo.png {options} -f -o out.png"))[0];
        let [x, y, w, h] =
            ["x", "y", "width", "height"].map(|key| line[key].as_u64().unwrap() as u32);
        assert_eq!((w, h), (width, 128));
        assert_eq!(cli.open_image("out.png"), cli.open_image("photo.png").crop_imm(x, y, w, h));
    }
}

#[test]
fn explain_begins_with_the_cores_input_grid() {
    let cli = CliFixture::new();
    let render_first_tile = |options: &str| {
        cli.run_ok(&format!("explain frame.bin --size 320x240 {options} -f -o stages.png"));
        cli.open_image("stages.png").crop_imm(12, 32, 256, 192)
    };
    let expected = render_first_tile("--raw rgb565be");
    assert_eq!(render_first_tile("--raw rgb565be -m regional"), expected);
    assert_eq!(render_first_tile("--raw rgb565be -m background"), expected);
    assert!(compute_mean_difference(&render_first_tile("--raw rgb565le"), &expected) > 30.0);
}

#[test]
fn eval_scores_maps_plots_them_and_reports_unpaired_files() {
    let cli = CliFixture::new();
    let draw_step = |edge: u32| GrayImage::from_fn(8, 4, |x, _| Luma([255 * u8::from(x >= edge)]));
    cli.save_image("<maps>/a.png", draw_step(2));
    cli.save_image("masks/a.bmp", draw_step(4));
    let scores = &cli.run_json("eval --maps <maps> --masks masks --plot plot.svg")[0];
    // Precision is 2/3 and recall 1.
    assert!((scores["max_f"].as_f64().unwrap() - 1.3 * 2.0 / 3.0 / 1.2).abs() < 1e-9);
    assert_eq!((&scores["images"], &scores["mae"]), (&json!(1), &json!(0.25)));
    assert!(String::from_utf8(cli.read_file("plot.svg")).unwrap().contains("&lt;maps&gt;"));

    cli.save_image("masks/b.png", draw_step(4));
    cli.assert_fails("eval --maps <maps> --masks masks", &["b.png", "no image"]);
    cli.save_image("<maps>/b.png", GrayImage::new(5, 5));
    cli.assert_fails("eval --images <maps> --masks masks", &["<maps>", "5x5", "masks", "8x4"]);
}

#[test]
fn eval_scales_a_map_to_its_mask() {
    let cli = CliFixture::new();
    let row = |values: &[u8]| GrayImage::from_raw(values.len() as u32, 1, values.into()).unwrap();
    cli.save_image("masks/a.png", row(&[0, 0, 255, 255]));
    cli.save_image("maps/a.png", row(&[0, 200]));
    // The map becomes 0, 50, 150 and 200, which is then stretched to end at 1.
    let mae = cli.run_json("eval --maps maps --masks masks")[0]["mae"].as_f64().unwrap();
    assert!((mae - 0.125).abs() < 1e-9, "{mae}");
}

#[test]
fn eval_of_images_equals_eval_of_their_maps() {
    let cli = CliFixture::new();
    cli.write_file("images/a.png", cli.read_file("photo.png"));
    cli.save_image(
        "masks/a.png",
        GrayImage::from_fn(192, 128, |x, _| Luma([255 * u8::from(x > 60)])),
    );
    cli.run_ok("map images -o maps");
    let methods = cli.run_json("eval --images images --masks masks --plot plot.png");
    assert_eq!(
        Vec::from_iter(methods.iter().map(|line| line["method"].clone())),
        ["regional", "background", "fused"]
    );
    assert_eq!(
        methods[2]["s_measure"],
        cli.run_json("eval --maps maps --masks masks")[0]["s_measure"]
    );
    assert_eq!(cli.open_image("plot.png").width(), 720);
}

#[test]
fn completions_include_the_options() {
    assert!(CliFixture::new().run_ok("completions bash").contains("--aspect"));
}
