//! No input or existing file is lost, and a bad input costs only itself.

use std::process::{Command, Stdio};

use crate::CliFixture;

#[test]
fn no_command_overwrites_an_input() {
    let cli = CliFixture::new();
    let photo = cli.read_file("photo.png");
    cli.write_file("in/a.png", &photo);
    cli.write_file("masks/a.png", &photo);
    cli.write_file("weights.png", salient_tests::make_custom_weights());
    for line in [
        "map photo.png -o photo.png",
        "map photo.png -o ./in/../photo.png",
        "map in -o in",
        "map photo.png --weights weights.png -o weights.png",
        "find photo.png -o .",
        "crop photo.png --aspect 1:1 -o photo.png",
        "explain photo.png -o photo.png",
        "eval --images in --masks masks --plot masks/a.png",
    ] {
        cli.assert_fails(&format!("{line} --force"), &["overwrite"]);
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("photo.png", cli.get_path("link.png")).unwrap();
        cli.assert_fails("map photo.png -o link.png", &["overwrite"]);
    }
    assert!(
        ["photo.png", "in/a.png", "masks/a.png"].iter().all(|name| cli.read_file(name) == photo)
    );
}

#[test]
fn no_file_is_replaced_without_force_and_no_read_only_one_with_it() {
    let cli = CliFixture::new();
    ["a.jpg", "in/a.png", "in/0.png", "masks/a.png", "masks/0.png"]
        .iter()
        .for_each(|name| cli.write_file(name, cli.read_file("photo.png")));
    let lines = [
        "map a.jpg -o .",
        "map in -o .",
        "find a.jpg -o a.png",
        // What a shell makes of `-o *`.
        "crop --aspect 1:1 -o a.png a.jpg",
        "explain a.jpg -o a.png",
        "eval --images in --masks masks -m regional --plot a.png",
    ];
    cli.write_file("a.png", "existing");
    lines.iter().for_each(|line| cli.assert_fails(line, &["a.png", "--force"]));
    assert!(cli.read_file("a.png") == b"existing" && !cli.get_path("0.png").exists());
    for line in lines {
        cli.write_file("a.png", "existing");
        cli.run_ok(&format!("{line} --force"));
        cli.open_image("a.png");
    }

    cli.write_file("locked.png", "existing");
    let mut permissions = cli.get_path("locked.png").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(cli.get_path("locked.png"), permissions).unwrap();
    cli.assert_fails("map a.jpg -o locked.png --force", &["locked.png", "read-only"]);
    assert_eq!(cli.read_file("locked.png"), b"existing");
}

#[test]
fn a_file_that_is_created_during_processing_is_not_replaced() {
    let cli = CliFixture::new();
    let target = salient::output::Target::new(&cli.get_path("late.png"), false, "png").unwrap();
    cli.write_file("late.png", "existing");
    assert!(target.write(b"new").is_err() && cli.read_file("late.png") == b"existing");
}

#[test]
#[cfg(target_os = "linux")]
fn sighup_terminates_the_process_unless_it_runs_under_nohup() {
    use std::io::{BufRead, Write};
    let cli = CliFixture::new();
    for (wrapper, status) in [("env", 130), ("nohup", 0)] {
        let mut command = Command::new("env");
        command.args(["--default-signal=HUP", wrapper, env!("CARGO_BIN_EXE_salient")]);
        command.args("find - --raw rgb565be --size 320x240 --json".split(' ')).current_dir(&cli.0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = std::io::BufReader::new(child.stdout.take().unwrap()).lines();
        let mut input = child.stdin.take().unwrap();
        input.write_all(&cli.read_file("frame.bin")).unwrap();
        lines.next();
        cli.run_shell(&format!("kill -HUP {}", child.id()));
        if status == 0 {
            input.write_all(&cli.read_file("frame.bin")).unwrap();
            drop(input);
        }
        assert_eq!(child.wait().unwrap().code(), Some(status), "{wrapper}");
    }
}

#[test]
fn inputs_with_the_same_output_path_are_rejected_before_processing() {
    let cli = CliFixture::new();
    for name in ["in/a.png", "in/b.jpg", "in/b.png"] {
        cli.write_file(name, cli.read_file("photo.png"));
    }
    cli.assert_fails("map in -o out", &["b.jpg", "b.png"]);
    assert!(!cli.get_path("out").exists());
}

#[test]
fn one_bad_file_does_not_stop_the_rest() {
    let cli = CliFixture::new();
    cli.write_file("in/a.png", cli.read_file("photo.png"));
    cli.write_file("in/b.png", "junk");
    cli.write_file("in/c.png", cli.read_file("photo.png"));
    cli.assert_fails("map in -o out", &["b.png"]);
    assert_eq!(cli.list_directory("out"), ["a.png", "c.png"]);
}

#[test]
fn a_closed_pipe_prints_no_error() {
    let (cli, (reader, writer)) = (CliFixture::new(), std::io::pipe().unwrap());
    drop(reader);
    let output = cli.build_process("find photo.png").stdout(writer).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let cli = CliFixture::new();
    cli.write_file("out/photo.png", "old");
    // A limit on file size simulates a full disk.
    let errors = cli.run_shell("trap '' XFSZ; ulimit -f 1; salient map photo.png -o out -f").1;
    assert!(errors.contains("cannot write out/photo.png"), "{errors}");
    assert_eq!(
        (cli.list_directory("out"), cli.read_file("out/photo.png")),
        (vec!["photo.png".into()], b"old".into())
    );
}

#[test]
#[cfg(unix)]
fn an_interrupt_leaves_only_whole_files() {
    use std::io::BufRead;
    let cli = CliFixture::new();
    (0..500).for_each(|i| cli.write_file(&format!("in/{i}.png"), cli.read_file("photo.png")));
    let mut child =
        cli.build_process("find in -o out --json").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufReader::new(child.stdout.take().unwrap()).lines();
    lines.next();
    cli.run_shell(&format!("kill -INT {}", child.id()));
    assert!(lines.count() < 499);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(
        cli.list_directory("out")
            .iter()
            .all(|name| cli.open_image(&format!("out/{name}")).width() == 192)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn an_image_too_large_for_the_limits_or_for_memory_is_rejected_from_its_header() {
    let cli = CliFixture::new();
    for (header, cause) in
        [("P6 100000 100000 255 ", "too large"), ("P6 16000 16000 65535 ", "not enough memory")]
    {
        cli.write_file("huge.ppm", header);
        let errors = cli.run_shell("ulimit -v 1000000; salient find huge.ppm -j 1").1;
        assert!(errors.contains(cause), "{errors}");
    }
    // This one can be decoded, but not drawn on.
    cli.write_file("wide.pgm", [&b"P5 12000 12000 255 "[..], &vec![0; 144_000_000]].concat());
    let errors = cli.run_shell("ulimit -v 1000000; salient find wide.pgm photo.png -j 1 -o out").1;
    assert!(
        errors.lines().count() == 1 && errors.contains("wide.pgm: not enough memory"),
        "{errors}"
    );
    assert_eq!(cli.list_directory("out"), ["photo.png"]);
}
