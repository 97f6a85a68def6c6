use crate::CliFixture;

#[test]
fn each_parameter_but_tau_changes_the_map_and_still_verifies() {
    let cli = CliFixture::new();
    let regional = "bins=5 coverage=60 region-area=7.5 spatial-radius=2.2 color-radius=20 steps=1";
    let background =
        "filter-scale=0.9 clusters=3 rounds=1 eta=0.9 candidates=5 sigma=0.25 alpha=2 tau=0.1";
    for (method, options) in [("regional", regional), ("background", background)] {
        let map = |options: &str| {
            cli.run_ok(&format!("verify photo.png -m {method} {options}"));
            cli.run_ok(&format!("map photo.png -o map.png --force -m {method} {options}"));
            cli.read_file("map.png")
        };
        let paper = map("--preset paper");
        assert!(map("") == map("--preset chip") && map("") != paper);
        for option in options.split(' ') {
            let same = map(&format!("--preset paper --{option}")) == paper;
            assert_eq!(same, option.starts_with("tau"), "{option}");
        }
    }
}

#[test]
fn an_invalid_parameter_is_rejected_with_its_range() {
    let cli = CliFixture::new();
    for value in ["0", "17", "272", "65552", "-1", "1.5", "NaN"] {
        cli.assert_fails(
            &format!("find photo.png -m regional --bins {value}"),
            &["--bins", "1 to 16"],
        );
    }
    cli.assert_fails("find photo.png -m background --eta 2", &["--eta", "0.01 to 1"]);
    cli.assert_fails("find photo.png -m background --alpha -1 --engine reference", &["0 to 100"]);
    cli.assert_fails("find photo.png -m regional --clusters 4", &["--method background"]);
    cli.assert_fails("find photo.png --preset paper", &["--method regional"]);
}
