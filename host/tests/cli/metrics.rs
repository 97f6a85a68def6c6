use fastrand::Rng;
use image::{GrayImage, Luma};

use crate::CliFixture;

#[test]
#[ignore = "needs PySODMetrics: use tests/run"]
fn eval_agrees_with_pysodmetrics() {
    let (cli, rng) = (CliFixture::new(), &mut Rng::with_seed(1));
    let mut draw = |value: fn(u32, u32, &mut Rng) -> u32| {
        GrayImage::from_fn(192, 128, |x, y| Luma([value(x, y, rng) as u8]))
    };
    cli.run_ok("map photo.png -o map.png");
    let maps = [
        cli.open_image("map.png").into_luma8(),
        draw(|_, _, rng| rng.u32(40..200)),
        draw(|_, _, _| 0),
        draw(|_, _, _| 255),
    ];
    let masks = [
        ("empty", draw(|_, _, _| 0)),
        ("full", draw(|_, _, _| 255)),
        ("graded", draw(|x, y, _| (x + y).min(255))),
        (
            "disc",
            draw(|x, y, _| 255 * u32::from(x.abs_diff(90).pow(2) + y.abs_diff(60).pow(2) < 1600)),
        ),
        ("dot", draw(|x, y, _| 255 * u32::from(x / 2 == 20 && y / 2 == 9))),
    ];
    let agree = |maps: &str, masks: &str| {
        let ours = &cli.run_json(&format!("eval --maps {maps} --masks {masks}"))[0];
        let theirs =
            salient_tests::run_peer("metrics", &[&cli.get_path(maps), &cli.get_path(masks)]);
        for key in ["max_f", "adaptive_f", "mae", "s_measure", "max_e"] {
            let [ours, theirs] = [ours, &theirs].map(|scores| scores[key].as_f64().unwrap());
            assert!((ours - theirs).abs() < 1e-4, "{maps}, {key}: {ours} against {theirs}");
        }
    };
    for (name, mask) in masks {
        for (i, map) in maps.iter().enumerate() {
            cli.save_image(&format!("{name}-maps/{i}.png"), map.clone());
            cli.save_image(&format!("{name}-masks/{i}.png"), mask.clone());
        }
        agree(&format!("{name}-maps"), &format!("{name}-masks"));
    }
}
