use std::process::Command;

use image::{GrayImage, Luma};
use salient::Pipeline;
use salient::emulator::Board;
use salient_core::{Config, Detector, Format, Method, Sensor};
use salient_tests::firmware::build;
use salient_tests::frames::load_example_frame;

use crate::{CliFixture, RAW_FRAME_ARGS};

fn run_failing(cli: &CliFixture, line: &str) -> String {
    String::from_utf8(cli.build_command(line).assert().code(1).get_output().stdout.clone()).unwrap()
}

#[test]
fn a_photo_and_each_frame_of_a_raw_file_pass() {
    let cli = CliFixture::new();
    assert!(cli.run_ok("verify photo.png").ends_with("3 of 3 passed\n"));
    cli.write_file("frame.bin", cli.read_file("frame.bin").repeat(2));
    let lines = cli.run_json(&format!("verify {RAW_FRAME_ARGS}"));
    assert!(lines.len() == 7 && lines.iter().all(|line| line["ok"] == true));
}

#[test]
fn a_boards_map_passes_unless_it_is_corrupt_or_a_setting_is_wrong() {
    let (cli, mut cells) =
        (CliFixture::new(), Pipeline::default().run(&load_example_frame()).unwrap().cells);
    let line = format!("verify {RAW_FRAME_ARGS} --against map.bin");
    cli.write_file("map.bin", &cells);
    assert!(cli.run_ok(&line).contains("identical"));
    assert!(
        run_failing(&cli, &line.replace("565be", "565le"))
            .contains("it matches with --raw rgb565be")
    );

    let small = format!("{line} --model small");
    assert!(run_failing(&cli, &small).contains("it matches with --model medium"));

    cells[64 * 5 + 7] ^= 0x40;
    cli.write_file("map.bin", &cells);
    let expected =
        format!("most at column 7, row 5: {} where the host has {}", cells[327], cells[327] ^ 0x40);
    assert!(run_failing(&cli, &line).contains(&expected));
    cli.write_file("map.bin", &cells[1..]);
    cli.assert_fails(&line, &["map.bin", "3072", "3071"]);
}

/// Logs a clip in which a square crosses the frame, as a firmware with `method` would.
fn write_clip_and_log(cli: &CliFixture, method: Method<'_>) -> Vec<String> {
    let config = Config::new(Sensor::new(Format::Gray8, 64, 48), method).with_video();
    let mut memory = vec![0; config.bytes()];
    let mut detector = Detector::new(&config, &mut memory).unwrap();
    let tracker = detector.tracker_mut().unwrap();
    tracker.set_frame_interval_ms(100).unwrap();
    tracker.min_duration_ms = 700;
    let (mut clip, mut log) = (Vec::new(), String::new());
    for frame_index in 0..24 {
        let frame = GrayImage::from_fn(64, 48, |x, y| {
            let is_square = frame_index > 4 && x.abs_diff(2 * frame_index).max(y.abs_diff(24)) < 6;
            Luma([if is_square { 230 } else { 30 + (x * x + 7 * y * y) as u8 % 40 }])
        });
        detector.detect(&frame).unwrap().log(frame_index, &mut log).unwrap();
        clip.extend(frame.iter());
    }
    cli.write_file("clip.bin", clip);
    cli.write_file("serial.log", &log);
    log.split_inclusive('\n').map(String::from).collect()
}

#[test]
fn board_log_passes_or_its_first_differing_frame_and_field_are_named() {
    let cli = CliFixture::new();
    let arguments = "verify clip.bin --raw gray8 --size 64x48 --against serial.log --fps 10";
    let line = format!("{arguments} --min-duration 0.7");
    write_clip_and_log(&cli, Method::NONE);
    assert!(cli.run_ok(&format!("{line} --motion-only")).contains("24 logged frames; identical"));
    let mut log = write_clip_and_log(&cli, Method::FUSED);
    assert!(cli.run_ok(&line).contains("24 logged frames; identical"));
    assert!(run_failing(&cli, arguments).contains("the board has"));

    cli.write_file("serial.log", log[20..].concat());
    assert!(cli.run_ok(&line).contains("4 logged frames; identical"));
    cli.write_file("serial.log", log[23].replace("frame=23", "frame=24"));
    assert!(run_failing(&cli, &line).contains("the clip has only 24 frames"));
    for index in [21, 23] {
        log[index] = log[index].replace("area=", "area=1");
    }
    cli.write_file("serial.log", log.concat());
    assert!(run_failing(&cli, &line).contains("frame 21, object 0, area: the board has"));
    cli.write_file("serial.log", "booting");
    cli.assert_fails(&line, &["serial.log", "salient frame="]);
}

#[test]
fn motion_network_is_checked_once_for_each_clip() {
    let cli = CliFixture::new();
    write_clip_and_log(&cli, Method::NONE);
    let lines = cli.run_json("verify clip.bin --raw gray8 --size 64x48 -m regional --fps 10");
    let records = Vec::from_iter(lines.iter().filter(|line| line["stage"] == "motion"));
    let [record] = records[..] else { panic!("{records:?}") };
    assert!(record["ok"] == true && record["error"] == 0.0, "{record}");
    assert!(record["checked_frames"].as_u64() >= Some(10), "{record}");
    cli.assert_fails("verify photo.png --fps 10", &["--fps", "clip"]);
}

/// Firmware that is one instruction.
fn assemble_firmware(cli: &CliFixture, name: &str, instruction: &str) {
    cli.write_file(
        "tiny.s",
        format!(".thumb\n.word 0x20001000, _start + 1\n.global _start\n_start: {instruction}\n"),
    );
    let mut gcc = Command::new("arm-none-eabi-gcc");
    salient_tests::run_command(
        gcc.args(["-mcpu=cortex-m4", "-nostdlib", "-Ttext=0", "tiny.s", "-o", name])
            .current_dir(&cli.0),
    );
}

#[test]
#[ignore = "needs QEMU, Arm GCC and the Arm targets: use tests/run"]
fn firmware_is_measured_and_each_failure_has_its_own_error() {
    let cli = CliFixture::new();
    for name in ["harness", "firmware-example"] {
        std::fs::copy(build(name, Board::Mps2An386), cli.get_path(name)).unwrap();
    }
    let make_arguments = |elf: &str, board: &str| {
        format!("verify photo.png -m fused --firmware {elf} --board {board}")
    };
    let line = &cli.run_json(&make_arguments("harness", "mps2-an386"))[0];
    assert!(line["ok"] == true && line["identical"] == true);
    assert!(
        ["instructions", "scratch_bytes", "stack_bytes"]
            .iter()
            .all(|key| line[key].as_u64() > Some(500))
    );

    cli.assert_fails(&make_arguments("harness", "microbit"), &["Armv7E-M", "thumbv6m-none-eabi"]);
    cli.assert_fails(&make_arguments("photo.png", "microbit"), &["not an ELF"]);
    cli.assert_fails(&make_arguments("firmware-example", "mps2-an386"), &["is it the harness"]);
    assemble_firmware(&cli, "hangs", "b _start");
    cli.assert_fails(&make_arguments("hangs", "mps2-an386 --timeout 1"), &["hung"]);
    assemble_firmware(&cli, "faults", "udf");
    cli.assert_fails(&make_arguments("faults", "mps2-an386"), &["faulted"]);
    let without_qemu = cli
        .build_command(&make_arguments("harness", "mps2-an386"))
        .env("PATH", "")
        .assert()
        .code(1);
    assert!(
        String::from_utf8_lossy(&without_qemu.get_output().stderr)
            .contains("qemu-system-arm is not on the PATH")
    );

    let processes =
        salient_tests::run_command(Command::new("ps").args(["-A", "-ww", "-o", "args"]));
    assert!(!processes.contains(cli.0.path().to_str().unwrap()));
}
