//! Shared code of the tests and benchmarks. Every error panics.

pub mod cmake;
pub mod costs;
pub mod cycles;
pub mod data;
pub mod firmware;
pub mod frames;
pub mod hard_scenes;
pub mod jpeg;
pub mod video;
#[path = "../../core/tests/weights.rs"]
pub mod weights;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A path in the repository.
pub fn get_repo_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// Reports a skipped check on standard error directly, which the test runner does not capture.
pub fn report_skipped(reason: &str) {
    writeln!(std::io::stderr(), "SKIPPED: {reason}").unwrap();
}

/// Runs a command that must succeed, and returns what it printed.
pub fn run_command(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success(),
        "{command:?}\n{stdout}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    stdout
}

/// The weights that the first release had built in.
pub fn load_format_1() -> salient_core::Fused<'static> {
    salient_core::Fused::new(include_bytes!("../../core/tests/data/format-1.bin")).unwrap()
}

/// A valid weights file that gives other maps than the built-in one.
pub fn make_custom_weights() -> Vec<u8> {
    let mut file = salient_core::Fused::BUILT_IN.file().to_vec();
    let last_layer = file.len() - 4 * 16;
    file[last_layer..].reverse();
    weights::with_checksum(file)
}

/// What `tests/peers/peers.py` prints. `tests/setup` installs what it needs.
pub fn run_peer(task: &str, directories: &[&Path]) -> serde_json::Value {
    let mut python = Command::new(get_repo_path("target/peers/bin/python"));
    python
        .arg(get_repo_path("tests/peers/peers.py"))
        .arg(task)
        .args(directories)
        .env("OMP_NUM_THREADS", "1");
    serde_json::from_str(&run_command(&mut python)).unwrap()
}
