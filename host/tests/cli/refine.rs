use crate::CliFixture;

#[test]
fn refine_sharpens_the_edge_and_keeps_the_confidence() {
    let cli = CliFixture::new();
    let image = image::RgbImage::from_fn(320, 240, |x, y| {
        let is_subject = x.abs_diff(200) + y.abs_diff(100) < 40;
        image::Rgb(if is_subject { [220, 40, 30] } else { [40, 90, 60 + y as u8 / 4] })
    });
    cli.save_image("diamond.png", image.clone());
    // The number of pixels on the wrong side of the subject's edge.
    let count_errors = |options: &str| {
        cli.run_ok(&format!("map diamond.png -o map.png --force {options}"));
        let map = cli.open_image("map.png").into_luma8();
        map.iter()
            .zip(image.pixels())
            .filter(|(value, rgb)| (**value >= 128) != (rgb[0] > 99))
            .count()
    };
    assert!(count_errors("--refine") < count_errors(""));
    let [single, refined] =
        ["", "--refine"].map(|option| cli.run_json(&format!("find diamond.png {option}")));
    assert_eq!(single[0]["confidence"], refined[0]["confidence"]);
}

#[test]
fn refine_is_rejected_where_it_would_have_no_effect() {
    let cli = CliFixture::new();
    cli.assert_fails("find photo.png --sequence --refine", &["--refine", "still images"]);
    cli.assert_fails("verify photo.png --refine", &["--refine"]);
    cli.assert_fails("map photo.png -o map.png --refine --engine reference --grid 200", &["160"]);
}
