//! A link that fails if any function can panic, and a check that it includes the whole API.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use salient::emulator::Board;
use salient_tests::firmware::{build, build_for_size, make_build_command};
use salient_tests::{get_repo_path, run_command};
use serde_json::Value;

#[test]
#[ignore = "needs the Arm targets: use tests/run"]
fn nothing_in_the_api_can_panic() {
    for &board in Board::all() {
        build("everything", board);
    }
    build_for_size("everything", Board::Mps2An386);
    let control = make_build_command("control", Board::Mps2An386).0.output().unwrap();
    assert!(String::from_utf8_lossy(&control.stderr).contains("something_can_panic"));
}

#[test]
#[ignore = "documents the core: use tests/run"]
fn the_link_includes_every_public_function_in_rust_and_c() {
    let source = fs::read_to_string(get_repo_path("tests/no-panic/src/bin/everything.rs")).unwrap();
    let identifiers =
        BTreeSet::from_iter(source.split(|c: char| !is_identifier_character(c) && c != ':'));
    let (rust_functions, c_functions) = (list_rust_functions(), list_c_functions());
    assert!(
        rust_functions.contains(&"Intake::push".into())
            && c_functions.contains(&"salient_push".into())
    );

    let is_linked = |function: &String| {
        identifiers.iter().any(|name| name == function || name.ends_with(&format!("::{function}")))
    };
    let missing = Vec::from_iter(
        rust_functions.iter().chain(&c_functions).filter(|&function| !is_linked(function)),
    );
    assert!(missing.is_empty(), "add these to everything.rs: {missing:?}");
}

fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The identifiers in `salient.h` that are followed by a parenthesis, except macros.
fn list_c_functions() -> Vec<String> {
    let header = fs::read_to_string(get_repo_path("ffi/include/salient.h")).unwrap();
    let tokens = header.split_inclusive(|character| !is_identifier_character(character));
    let called_names = tokens.filter_map(|word| word.strip_suffix('('));
    let is_macro = |name: &str| header.contains(&format!("#define {name}("));
    called_names
        .filter(|name| name.starts_with("salient_") && !is_macro(name))
        .map(String::from)
        .collect()
}

/// As `function` or `Type::function`, from rustdoc. Trait methods are linked separately.
fn list_rust_functions() -> Vec<String> {
    let mut rustdoc = Command::new(env!("CARGO"));
    rustdoc.args(["rustdoc", "--locked", "-p", "salient-core", "--all-features", "--"]);
    rustdoc.args(["-Zunstable-options", "--output-format=json"]).env("RUSTC_BOOTSTRAP", "1");
    run_command(rustdoc.env("CARGO_TARGET_DIR", get_repo_path("target/api")));
    let json = fs::read(get_repo_path("target/api/doc/salient_core.json")).unwrap();
    let index = serde_json::from_slice::<Value>(&json).unwrap()["index"].take();
    let items = || index.as_object().unwrap().values();

    let find_type_prefix = |function: &Value| {
        let mut blocks = items().map(|item| &item["inner"]["impl"]);
        let contains_function = |block: &&Value| {
            block["items"].as_array().is_some_and(|ids| ids.contains(&function["id"]))
        };
        let path = blocks.find(contains_function)?["for"]["resolved_path"]["path"].as_str()?;
        Some(format!("{}::", path.rsplit("::").next()?))
    };
    items()
        .filter(|item| item["visibility"] == "public" && item["inner"]["function"].is_object())
        .map(|function| {
            find_type_prefix(function).unwrap_or_default() + function["name"].as_str().unwrap()
        })
        .collect()
}
