//! The release bundle and the Arduino library, used with no Rust installed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use image::{Rgb, RgbImage, imageops};
use salient::Pipeline;
use salient::emulator::Board;
use salient_core::{Format, Range, Sensor};
use salient_tests::cmake::make_cmake_command;
use salient_tests::firmware::make_emulator;
use salient_tests::{frames, get_repo_path, jpeg, run_command};
use tempfile::TempDir;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The directory of the release's files, built for the C example's processor alone.
static RELEASE_DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| {
    let directory = get_repo_path("target/test-bundle");
    let mut cmake = make_cmake_command();
    // For the host's archive, which scores only a few frames.
    cmake.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
    cmake.arg("-DPROCESSORS=cortex-m4:soft");
    cmake.arg(format!("-DOUTPUT_DIRECTORY={}", directory.display()));
    run_command(cmake.arg("-P").arg(get_repo_path("packaging/bundle.cmake")));
    directory
});

/// A shell in `directory` whose environment has only the system's programs.
fn make_shell(directory: &Path, script: &str) -> Command {
    let mut bash = Command::new("bash");
    bash.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", directory).current_dir(directory);
    bash.args(["-ec", script]);
    bash
}

/// A new directory with a copy of the release's files. Its name has a space, as users' often do.
fn download_release() -> TempDir {
    let directory = TempDir::with_prefix("salient release ").unwrap();
    for entry in fs::read_dir(&*RELEASE_DIRECTORY).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), directory.path().join(entry.file_name())).unwrap();
    }
    directory
}

/// Compiles one of the Arduino library's examples for QEMU, after `edit_script` has run in the library.
fn compile_sketch(name: &str, edit_script: &str) -> (TempDir, PathBuf) {
    let directory = download_release();
    let script = format!(
        "unzip -q salient-arduino-{VERSION}.zip -d libraries
        (cd libraries/salient; {edit_script})
        \"$0\" libraries libraries/salient/examples/{name} build"
    );
    run_command(make_shell(directory.path(), &script).arg(get_repo_path("tests/arduino/compile")));
    let elf = directory.path().join("build/sketch.elf");
    (directory, elf)
}

#[test]
#[ignore = "needs CMake, Arm GCC and QEMU: use tests/run"]
fn the_manuals_commands_reach_the_hosts_box_without_rust() {
    let directory = download_release();
    assert!(!make_shell(directory.path(), "command -v cargo rustc").status().unwrap().success());
    let manual = fs::read_to_string(get_repo_path("docs/install.md")).unwrap();
    let script = manual.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let printed = run_command(&mut make_shell(directory.path(), &format!("exec 2>&1\n{script}")));

    let host = Pipeline::default().run(&frames::load_example_frame()).unwrap();
    let bounds = host.objects().unwrap()[0].bounds;
    let expected = format!("subject: {},{} {}x{}", bounds.x, bounds.y, bounds.width, bounds.height);
    assert!(printed.contains(&expected), "{printed}");
    let script =
        "cd salient && sha256sum --check SHA256SUMS && ls LICENSE-MIT licenses/bytemuck-*/*";
    run_command(&mut make_shell(directory.path(), script));

    let script = "cmake -S salient/ffi/example -B other -DCPU=cortex-m3 && cmake --build other";
    let output = make_shell(directory.path(), script).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("thumbv7m-none-eabi from source needs cargo"), "{message}");
}

#[test]
#[ignore = "needs arduino-cli, Arm GCC and QEMU: use tests/run"]
fn the_sketch_with_no_camera_passes_its_self_test_and_tracks_the_square() {
    let (directory, elf) = compile_sketch("NoCamera", "");
    let printed = make_emulator(&elf, Board::Mps2An386).boot(directory.path()).unwrap();
    assert!(printed.contains("self-test: passed"), "{printed}");
    assert!(printed.contains(" arrived"), "{printed}");
    let last_box = printed.rsplit("subject: ").next().unwrap().split([',', ' ', 'x', '\n']);
    // The square's box in the last frame. A cell is 2.5 pixels.
    for (actual, expected) in last_box.zip([78, 44, 32, 32]) {
        assert!(actual.parse::<u16>().unwrap().abs_diff(expected) <= 8, "{printed}");
    }
}

#[test]
#[ignore = "needs arduino-cli, Arm GCC and QEMU: use tests/run"]
fn the_self_test_fails_when_one_pixel_value_differs_from_the_hosts() {
    let edit_script = "sed -i s/0xf8a2/0xc0a2/ src/salient_self_test.h";
    let (directory, elf) = compile_sketch("NoCamera", edit_script);
    let printed = make_emulator(&elf, Board::Mps2An386).boot(directory.path()).unwrap();
    assert!(printed.contains("self-test: the checksum differs"), "{printed}");
}

#[test]
#[ignore = "needs arduino-cli, Arm GCC and QEMU: use tests/run"]
fn the_camera_trap_saves_one_photo_of_an_arrival_and_keeps_earlier_photos() {
    const FIRST_VISITOR_FRAME: i64 = 12;
    let (directory, elf) = compile_sketch("Esp32CamTrap", "");
    let get_path = |name: &str| directory.path().join(name);
    let (background, visitor) =
        (frames::load_sample("gravel"), RgbImage::from_pixel(60, 60, Rgb([220, 30, 20])));
    let clip = Vec::from_iter((0..FIRST_VISITOR_FRAME + 12).map(|index| {
        let mut scene = background.clone();
        if index >= FIRST_VISITOR_FRAME {
            imageops::replace(&mut scene, &visitor, 20 + 8 * (index - FIRST_VISITOR_FRAME), 90);
        }
        let bytes = jpeg::capture(&scene, (640, 480)).bytes().to_vec();
        fs::write(get_path(&format!("frame-{index}")), &bytes).unwrap();
        bytes
    }));
    fs::write(get_path("00000.jpg"), "earlier").unwrap();

    let printed = make_emulator(&elf, Board::Mps2An386).boot(directory.path()).unwrap();
    let sketch_lines = Vec::from_iter(printed.lines().filter(|line| !line.starts_with("qemu-")));
    assert_eq!(sketch_lines, ["saved /00001.jpg"]);
    assert!(
        clip[FIRST_VISITOR_FRAME as usize..].contains(&fs::read(get_path("00001.jpg")).unwrap())
    );
    assert_eq!(fs::read(get_path("00000.jpg")).unwrap(), b"earlier");
}

#[test]
#[ignore = "needs CMake: use tests/run"]
fn each_esp32_camera_format_gives_the_hosts_map() {
    let directory = download_release();
    let program = directory.path().join("esp_camera");
    let flags = "-std=c99 -Wall -Wextra -Werror -Iffi/include -Itests/arduino/libraries/esp32_mocks \
        tests/arduino/esp_camera.c target/debug/libsalient_ffi.a -lpthread -ldl -lm -o";
    run_command(
        Command::new("cc").args(flags.split(' ')).arg(&program).current_dir(get_repo_path("")),
    );

    let scene = frames::load_sample("coffee");
    let capture =
        |format, range| frames::capture(&scene, Sensor { range, ..Sensor::new(format, 640, 480) });
    for (pixformat, frame) in [
        (0, capture(Format::Rgb565Be, Range::Full)),
        (1, capture(Format::Yuyv, Range::Limited)),
        (3, capture(Format::Gray8, Range::Full)),
        (4, jpeg::capture(&scene, (640, 480))),
        (5, capture(Format::Bgr888, Range::Full)),
    ] {
        fs::write(directory.path().join("frame-0"), frame.bytes()).unwrap();
        let cells = Pipeline::default().run(&frame).unwrap().cells;
        let expected = String::from_iter(cells.iter().map(|cell| format!("{cell:02x}")));
        let printed =
            run_command(Command::new(&program).arg(pixformat.to_string()).current_dir(&directory));
        assert!(printed == expected, "pixformat_t {pixformat}");
    }
}

#[test]
#[ignore = "needs Arm GCC and QEMU: use tests/run"]
fn the_sdk_sample_passes_its_self_test_and_the_manuals_code_compiles() {
    let directory = download_release();
    let manual = fs::read_to_string(get_repo_path("docs/install.md")).unwrap();
    for language in ["c", "cpp"] {
        let fence = format!("```{language}\n");
        let blocks = manual.split(&fence).skip(1).map(|rest| rest.split("```").next().unwrap());
        let source = String::from_iter(blocks);
        assert!(source.contains("salient"));
        fs::write(directory.path().join(format!("manual.{language}")), source).unwrap();
    }
    let script = format!(
        "unzip -q salient-{VERSION}.zip && cd salient
        gcc='arm-none-eabi-gcc -mcpu=cortex-m4 -Os -pedantic -Wall -Wextra -Werror -Iffi/include'
        $gcc -std=c99 -Itests/arduino/libraries/esp32_mocks -fsyntax-only ../manual.c
        $gcc -std=c++11 -fsyntax-only ../manual.cpp
        $gcc -std=c99 packaging/sample.c ffi/example/board.c lib/thumbv7em-none-eabi/libsalient.a \
            -Tffi/example/board.ld -Wl,--gc-sections --specs=nano.specs --specs=rdimon.specs -o ../sample"
    );
    run_command(&mut make_shell(directory.path(), &script));
    let emulator = make_emulator(&directory.path().join("sample"), Board::Mps2An386);
    let printed = emulator.boot(directory.path()).unwrap();
    assert!(printed.contains("self-test: passed") && printed.contains("subject: "), "{printed}");
}
