//! The `salient` command, as a user runs it.

mod clips;
mod commands;
mod crops;
mod image_files;
mod jpeg;
mod metrics;
mod outputs;
mod papers;
mod refine;
mod safety;
mod sequence;
mod tracker_options;
mod verify;
mod video;
mod y4m;

use std::path::PathBuf;
use std::{fs, process};

use assert_cmd::Command;
use image::{DynamicImage, imageops};
use salient_tests::{frames::load_sample, get_repo_path};
use serde_json::Value;

const RAW_FRAME_ARGS: &str = "frame.bin --raw rgb565be --size 320x240";

/// A working directory, with `photo.png` and `frame.bin`.
struct CliFixture(tempfile::TempDir);

impl CliFixture {
    fn new() -> Self {
        let cli = Self(tempfile::tempdir().unwrap());
        cli.save_image("photo.png", imageops::thumbnail(&load_sample("coffee"), 192, 128));
        fs::copy(get_repo_path("samples/coffee-320x240.rgb565be"), cli.get_path("frame.bin"))
            .unwrap();
        cli
    }

    fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write_file(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.get_path(name).parent().unwrap()).unwrap();
        fs::write(self.get_path(name), bytes).unwrap();
    }

    fn read_file(&self, name: &str) -> Vec<u8> {
        fs::read(self.get_path(name)).unwrap()
    }

    fn save_image(&self, name: &str, image: impl Into<DynamicImage>) {
        self.write_file(name, "");
        image.into().save(self.get_path(name)).unwrap();
    }

    fn open_image(&self, name: &str) -> DynamicImage {
        image::open(self.get_path(name)).unwrap()
    }

    fn list_directory(&self, directory: &str) -> Vec<String> {
        let names =
            fs::read_dir(self.get_path(directory)).unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<String> = names.map(|name| name.to_string_lossy().into()).collect();
        names.sort();
        names
    }

    /// `line` is split at its spaces.
    fn build_process(&self, line: &str) -> process::Command {
        let mut command = process::Command::new(env!("CARGO_BIN_EXE_salient"));
        command.args(line.split_whitespace()).current_dir(&self.0);
        command
    }

    fn build_command(&self, line: &str) -> Command {
        Command::from_std(self.build_process(line))
    }

    /// Runs a Bash script that can call `salient`. Returns its standard output and standard error.
    fn run_shell(&self, script: &str) -> (Vec<u8>, String) {
        let script = format!("salient() {{ \"$0\" \"$@\"; }}\n{script}");
        let mut shell = process::Command::new("bash");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_salient")]).current_dir(&self.0);
        let output = shell.output().unwrap();
        (output.stdout, String::from_utf8_lossy(&output.stderr).into())
    }

    /// Runs a command that must succeed without warnings, and returns its standard output.
    fn run_ok(&self, line: &str) -> String {
        let output = self.build_command(line).assert().success().stderr("").get_output().clone();
        String::from_utf8(output.stdout).unwrap()
    }

    fn run_json(&self, line: &str) -> Vec<Value> {
        parse_json_lines(self.run_ok(&format!("{line} --json")).as_bytes())
    }

    /// Runs a command that must fail with one line that holds all of `fragments`.
    #[track_caller]
    fn assert_fails(&self, line: &str, fragments: &[&str]) {
        let output = self.build_command(line).assert().code(1).get_output().clone();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            error.lines().count() == 1 && fragments.iter().all(|fragment| error.contains(fragment)),
            "{line}: {error}"
        );
    }
}

/// Returns the shell script in the manual that contains `fragment`.
fn read_documented_script(fragment: &str) -> String {
    let manual = fs::read_to_string(get_repo_path("docs/cli.md")).unwrap();
    let mut scripts = manual.split("```").filter_map(|block| block.strip_prefix("sh\n"));
    scripts.find(|script| script.contains(fragment)).unwrap().into()
}

fn parse_json_lines(bytes: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(bytes).into_iter().map(Result::unwrap).collect()
}

/// The mean difference between two images' bytes.
fn compute_mean_difference(a: &DynamicImage, b: &DynamicImage) -> f64 {
    assert_eq!((a.width(), a.height(), a.color()), (b.width(), b.height(), b.color()));
    salient_tests::data::mean(
        a.as_bytes().iter().zip(b.as_bytes()).map(|(a, b)| a.abs_diff(*b).into()),
    )
}
