//! Builds C programs with CMake.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::{get_repo_path, run_command};

/// CMake, whose builds of the archive share their macros, build scripts and equal variants.
pub fn make_cmake_command() -> Command {
    let mut cmake = Command::new("cmake");
    cmake.env("CARGO_BUILD_BUILD_DIR", get_repo_path("target/build/archives"));
    cmake
}

/// Builds the project in `source`, and returns its build directory.
pub fn build_cmake_project(source: &Path, name: &str, options: &[String]) -> PathBuf {
    let directory = get_repo_path(&format!("target/cmake-{name}"));
    run_command(make_cmake_command().args(options).arg("-S").arg(source).arg("-B").arg(&directory));
    run_command(make_cmake_command().arg("--build").arg(&directory));
    directory
}

/// Builds `ffi/tests` for the host, once, and returns the directory of its programs.
pub fn build_c_tests() -> PathBuf {
    static DIRECTORY: OnceLock<PathBuf> = OnceLock::new();
    DIRECTORY.get_or_init(compile_c_tests).clone()
}

fn compile_c_tests() -> PathBuf {
    let manual_directory = get_repo_path("target/manual");
    fs::create_dir_all(&manual_directory).unwrap();
    for page in ["guide", "steps", "recipes"] {
        fs::write(manual_directory.join(format!("{page}.c")), extract_c_code(page)).unwrap();
    }
    let options = [
        format!("-DFETCHCONTENT_SOURCE_DIR_SALIENT={}", get_repo_path("").display()),
        format!("-DMANUAL_DIRECTORY={}", manual_directory.display()),
    ];
    build_cmake_project(&get_repo_path("ffi/tests"), "host", &options)
}

/// The C code blocks of a page of the manual.
fn extract_c_code(page: &str) -> String {
    let text = fs::read_to_string(get_repo_path(&format!("docs/{page}.md"))).unwrap();
    text.split("```c\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}
