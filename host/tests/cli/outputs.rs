//! An output is whole or untouched, whatever happens to the input or to the text stream.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use salient_tests::frames::load_sample;
use salient_tests::jpeg::encode;

use crate::CliFixture;
use crate::clips::FRAME_COUNT;

fn create_closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

#[test]
fn a_closed_text_stream_loses_no_output() {
    let cli = CliFixture::with_clip();
    (0..20).for_each(|i| cli.write_file(&format!("in/{i}.png"), cli.read_file("photo.png")));
    for line in ["crop clip.y4m -a 1:1 -o out.y4m", "crop in -a 1:1 -o crops", "find in -o boxes"] {
        let output = cli.build_process(line).stdout(create_closed_pipe()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
    assert_eq!(cli.read_y4m("out.y4m").len(), FRAME_COUNT);
    assert_eq!([cli.list_directory("crops").len(), cli.list_directory("boxes").len()], [20, 20]);

    let mut process = cli.build_process("crop clip.y4m -a 1:1 -o -");
    let output = process.stderr(create_closed_pipe()).output().unwrap();
    assert!(output.status.success() && output.stdout == cli.read_file("out.y4m"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_error_names_the_output() {
    let cli = CliFixture::with_clip();
    let errors = cli.run_shell("trap '' XFSZ; ulimit -f 50; salient map clip.y4m -o out.y4m").1;
    assert!(errors.starts_with("error: cannot write out.y4m: "), "{errors}");
    assert!(!cli.get_path("out.y4m").exists());
    let errors = cli.run_shell("salient map clip.y4m -o - > /dev/full").1;
    assert!(errors.starts_with("error: cannot write to standard output: "), "{errors}");
    let errors = cli.run_shell("salient find clip.y4m -o out.y4m > /dev/full").1;
    assert!(errors.starts_with("error: cannot print the results: "), "{errors}");
    assert_eq!(cli.read_y4m("out.y4m").len(), FRAME_COUNT);
}

#[test]
fn a_failed_run_leaves_the_old_file_even_with_force() {
    let cli = CliFixture::with_clip();
    let (clip, raw) = (cli.read_file("clip.y4m"), cli.read_file("frame.bin"));
    let jpeg = encode(&load_sample("coffee"), (96, 64), |_| ());
    let torn = &jpeg[..jpeg.len() - 300];
    for (options, input) in [
        ("", clip[..clip.len() - 1].to_vec()),
        ("--raw rgb565be --size 320x240", [&raw[..], &raw, &raw[..9]].concat()),
        ("--raw jpeg --size 640x480", jpeg.repeat(3)),
        ("--raw jpeg", torn.repeat(3)),
        ("--raw jpeg", [&jpeg[..], &jpeg, torn].concat()),
    ] {
        cli.write_file("out.y4m", "old");
        let mut command = cli.build_command(&format!("map - {options} -o out.y4m --force"));
        command.write_stdin(input).assert().code(1);
        assert_eq!(cli.read_file("out.y4m"), b"old", "{options}");
    }

    // A stream that only skipped bad frames is written, as is a new file whose last JPEG is torn.
    let input = [torn, &jpeg, torn, &jpeg].concat();
    cli.build_command("map - --raw jpeg -o out.y4m --force").write_stdin(input).assert().code(1);
    let input = [&jpeg[..], &jpeg, torn].concat();
    cli.build_command("map - --raw jpeg -o new.y4m").write_stdin(input).assert().code(1);
    assert_eq!([cli.read_y4m("out.y4m").len(), cli.read_y4m("new.y4m").len()], [2, 2]);
}

#[test]
#[cfg(unix)]
fn an_interrupt_that_also_ends_the_input_leaves_the_old_file() {
    let cli = CliFixture::with_clip();
    cli.write_file("out/clip.y4m", "old");
    let mut process = cli.build_process("crop - -a 1:1 --json -o out/clip.y4m --force");
    process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = process.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(&cli.read_file("clip.y4m")).unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).lines().nth(FRAME_COUNT - 1).unwrap().unwrap();
    cli.run_shell(&format!("kill -INT {}", child.id()));
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(cli.list_directory("out"), ["clip.y4m"]);
    assert_eq!(cli.read_file("out/clip.y4m"), b"old");
}

#[test]
#[cfg(unix)]
fn the_file_on_standard_input_is_not_overwritten() {
    let cli = CliFixture::new();
    let photo = cli.read_file("photo.png");
    for command in ["map -", "explain -", "crop -a 1:2 /dev/stdin"] {
        let errors = cli.run_shell(&format!("salient {command} -o photo.png -f < photo.png")).1;
        assert!(errors.contains("overwrite") && cli.read_file("photo.png") == photo, "{errors}");
    }
}
