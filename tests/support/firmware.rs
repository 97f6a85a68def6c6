//! Builds firmware.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use object::{Object, ObjectSection};
use salient::emulator::{Board, Emulator};

use crate::{get_repo_path, run_command};

/// Cargo or rustc, from the toolchain that `SALIENT_TOOLCHAIN` names if it is set.
fn make_tool_command(name: &str) -> Command {
    let mut command = Command::new(name);
    command.args(std::env::var("SALIENT_TOOLCHAIN").map(|toolchain| format!("+{toolchain}")));
    command
}

/// The compiler that builds firmware, as `rustc 1.96.0`.
pub fn get_compiler_version() -> String {
    Vec::from_iter(run_command(make_tool_command("rustc").arg("--version")).split(' ').take(2))
        .join(" ")
}

/// The command that builds `binary` for `board`, and where it puts the ELF. The binaries are those
/// of `firmware-example` and `tests/no-panic`.
pub fn make_build_command(binary: &str, board: Board) -> (Command, PathBuf) {
    make_cross_build_command(binary, board.processor(), board.target())
}

/// The same for any processor and target.
pub fn make_cross_build_command(binary: &str, processor: &str, target: &str) -> (Command, PathBuf) {
    let directory = get_repo_path(&format!("target/{processor}"));
    let is_xtensa = target == Board::SimXtensa.target();
    let mut command = if is_xtensa {
        Command::new(get_repo_path("tests/xtensa/cargo"))
    } else {
        make_tool_command("cargo")
    };
    // `--workspace` unifies the two packages' features, so they share one build of the core.
    command.args(["build", "--release", "--locked", "--workspace", "--bin", binary]);
    if !is_xtensa {
        // The builds share their macros and build scripts. Only the ELFs lie apart.
        let build_directory = get_repo_path("target/build/firmware");
        command.args(["--target", target]).env("CARGO_BUILD_BUILD_DIR", build_directory);
    }
    command.env("CARGO_TARGET_DIR", &directory).current_dir(get_repo_path("firmware-example"));
    command.env("RUSTFLAGS", format!("-Ctarget-cpu={processor}"));
    (command, directory.join(target).join("release").join(binary))
}

/// Runs `command` unless this process has already built `elf`. Even with nothing to rebuild, cargo
/// would wait for the lock that another test's build holds.
fn build_once(command: &mut Command, elf: PathBuf) -> PathBuf {
    static BUILDS: Mutex<BTreeMap<PathBuf, Arc<OnceLock<String>>>> = Mutex::new(BTreeMap::new());
    let build = BUILDS.lock().unwrap().entry(elf.clone()).or_default().clone();
    build.get_or_init(|| run_command(command));
    elf
}

/// Builds `binary` for `board`.
pub fn build(binary: &str, board: Board) -> PathBuf {
    let (mut command, elf) = make_build_command(binary, board);
    build_once(&mut command, elf)
}

/// The same with `opt-level = "s"`.
pub fn build_for_size(binary: &str, board: Board) -> PathBuf {
    build_variant(binary, board, "s", ["CARGO_PROFILE_RELEASE_OPT_LEVEL", "s"])
}

/// The harness for AArch64, with the code of a processor that has no NEON kernel.
pub fn build_harness_without_neon() -> Emulator {
    let board = Board::VirtAarch64;
    let flags = format!("-Ctarget-cpu={} --cfg salient_without_neon", board.processor());
    make_emulator(&build_variant("harness", board, "scalar", ["RUSTFLAGS", &flags]), board)
}

/// Builds with one more variable in the environment, in a directory of its own.
fn build_variant(
    binary: &str,
    board: Board,
    variant: &str,
    [variable, value]: [&str; 2],
) -> PathBuf {
    let directory = get_repo_path(&format!("target/{}-{variant}", board.processor()));
    build_once(
        make_build_command(binary, board)
            .0
            .env("CARGO_TARGET_DIR", &directory)
            .env(variable, value),
        directory.join(board.target()).join("release").join(binary),
    )
}

/// The harness on `board`.
pub fn build_harness(board: Board) -> Emulator {
    make_emulator(&build("harness", board), board)
}

/// Any firmware on `board`, with a timeout that tolerates a loaded machine.
pub fn make_emulator(elf: &Path, board: Board) -> Emulator {
    let mut emulator = Emulator::new(elf, board).unwrap();
    emulator.timeout *= 12;
    emulator
}

/// The flash that the minimal firmware of that name takes.
pub fn measure_flash_bytes(name: &str, board: Board) -> u32 {
    let elf = std::fs::read(build(name, board)).unwrap();
    let elf = object::File::parse(&*elf).unwrap();
    let loaded = elf.sections().filter(|section| section.address() > 0);
    loaded.map(|section| section.size() as u32).sum()
}
