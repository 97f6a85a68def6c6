//! CMake's choice of a Rust target and an archive. Nothing here runs rustc.

use std::fs;
use std::process::Command;

use salient_tests::{get_repo_path, run_command};

/// The Rust target and flags for a cross build with these CMake variables, or the error message.
fn select_target(variables: &[&str]) -> Result<String, String> {
    let mut cmake = Command::new("cmake");
    cmake.arg("-DCMAKE_CROSSCOMPILING=ON").args(variables.iter().map(|pair| format!("-D{pair}")));
    let output =
        cmake.arg("-P").arg(get_repo_path("ffi/tests/select_target.cmake")).output().unwrap();
    let normalize_text =
        |bytes| Vec::from_iter(str::from_utf8(bytes).unwrap().split_whitespace()).join(" ");
    if output.status.success() {
        Ok(normalize_text(&output.stdout))
    } else {
        Err(normalize_text(&output.stderr))
    }
}

fn select_for_flags(flags: &str) -> Result<String, String> {
    select_target(&[&format!("CMAKE_C_FLAGS={flags}")])
}

#[test]
#[ignore = "needs CMake: use tests/run"]
fn arm_flags_select_a_target_with_the_processors_extensions() {
    const HELIUM: &str = "thumbv8m.main-none-eabi -Ctarget-cpu=cortex-m55";
    const HELIUM_HARD: &str = "thumbv8m.main-none-eabihf -Ctarget-cpu=cortex-m55";
    const M33_HARD: &str = "thumbv8m.main-none-eabihf -Ctarget-cpu=cortex-m33";
    for (flags, expected) in [
        ("-mcpu=cortex-m0plus -mthumb", "thumbv6m-none-eabi"),
        ("--target=armv6m-none-eabi -mfloat-abi=soft -march=armv6m", "thumbv6m-none-eabi"),
        ("-mcpu=cortex-m23 -mthumb -march=armv8-m.base", "thumbv6m-none-eabi"),
        ("-march=armv7-m", "thumbv7m-none-eabi"),
        ("-mcpu=cortex-m4+nofp", "thumbv7em-none-eabi"),
        (
            "-mcpu=cortex-m0 -mfloat-abi=hard -mcpu=cortex-m4 -mfloat-abi=soft",
            "thumbv7em-none-eabi",
        ),
        ("-mcpu=cortex-m7+nofp.dp -mfloat-abi=hard", "thumbv7em-none-eabihf"),
        ("--target=arm-none-eabihf -march=armv7e-m+fp", "thumbv7em-none-eabihf"),
        ("-mcpu=cortex-m33+nofp", "thumbv7em-none-eabi"),
        ("-mcpu=cortex-m33 -march=armv8-m.main+fp+dsp -mfloat-abi=softfp", "thumbv7em-none-eabi"),
        ("-mcpu=cortex-m33 -march=armv8m.main+fp+dsp -mfloat-abi=hard", M33_HARD),
        ("-mcpu=cortex-m33+nodsp+nofp", "thumbv8m.main-none-eabi"),
        ("-march=armv8-m.main+fp -mfloat-abi=hard", "thumbv8m.main-none-eabihf"),
        ("-mcpu=cortex-m55+nomve", "thumbv7em-none-eabi"),
        ("-mcpu=cortex-m55+nomve -mfloat-abi=hard", M33_HARD),
        ("-mcpu=cortex-m55+nomve.fp -mfloat-abi=softfp", HELIUM),
        ("-march=armv8.1-m.main+mve.fp+cdecp0 -mfloat-abi=hard", HELIUM_HARD),
        ("-mcpu=cortex-m85+nopacbti -mfloat-abi=hard", HELIUM_HARD),
        ("-march=armv8-a -mcpu=cortex-a72+crc", "aarch64-unknown-none"),
    ] {
        assert_eq!(select_for_flags(flags).as_deref(), Ok(expected), "{flags}");
    }
}

#[test]
#[ignore = "needs CMake: use tests/run"]
fn a_risc_v_isa_string_selects_a_subset_of_its_extensions() {
    for (flags, expected) in [
        ("-march=rv32i_zicsr_zmmul", "i"),
        ("-march=rv32iac", "i"),
        ("-march=rv32im_zicntr_zbc", "im"),
        ("-march=rv32g -mabi=ilp32", "im"),
        ("-march=rv32imc_zicsr_zifencei", "imc"),
        ("-march=rv32i2p1_m2p0_c2p0_zicsr2p0", "imc"),
        ("-march=rv32imczicsr_zaamo", "imc"),
        ("-march=rvi20u32_m_c", "imc"),
        ("-march=rv32im_zaamo_zalrsc_zca", "imac"),
        ("-march=rv32ima_zicsr_zifencei_zba_zbb_zbs_zbkb_zca_zcb_zcmp -mabi=ilp32", "imac"),
        ("-march=rv32gc -mabi=ilp32", "imac"),
        ("-mcpu=hazard3-rp2350", "imac"),
        ("-march=rv32imafcb_zicsr_zifencei_zcb_zcmt_xesploop_xespv2p2 -mabi=ilp32f", "imafc"),
        ("-march=rv32imfc -mabi=ilp32f", "imafc"),
        ("--target=riscv32-esp-elf -mcpu=esp32p4eco4", "imafc"),
        ("-march=rv32emc_zicsr -mabi=ilp32e", "emc"),
        ("-march=rv32ec", "e"),
    ] {
        let expected = format!("riscv32{expected}-unknown-none-elf");
        assert_eq!(select_for_flags(flags), Ok(expected), "{flags}");
    }
}

#[test]
#[ignore = "needs CMake: use tests/run"]
fn an_unsupported_processor_is_named_in_the_error() {
    for (flags, expected) in [
        ("-mcpu=cortex-r5", "'cortex-r5'"),
        ("-mcpu=cortex-m44", "'cortex-m44'"),
        ("-mcpu=cortex-m4 -mbig-endian", "-mbig-endian"),
        ("-mcpu=cortex-m4 -mfloat-abi=fast", "'fast'"),
        ("-march=rv32imafdc -mabi=ilp32d", "-mabi=ilp32d"),
        ("-march=rv32imaf -mabi=ilp32f", "-march=rv32imaf"),
    ] {
        let message = select_for_flags(flags).unwrap_err();
        assert!(message.contains(expected), "{flags}: {message}");
    }
}

#[test]
#[ignore = "needs CMake: use tests/run"]
fn each_sdks_variables_select_the_target() {
    let directory = tempfile::tempdir().unwrap();
    let [outer, inner] = ["c flags", "inner"].map(|name| directory.path().join(name));
    fs::write(&outer, format!("-mabi=ilp32f\n@{}\n", inner.display())).unwrap();
    fs::write(&inner, "-march=rv32imafcb_zicsr\r\n").unwrap();
    let response_file = format!("CMAKE_C_FLAGS=@\"{}\" -O2", outer.display());
    for (variable, expected) in [
        (&*response_file, "riscv32imafc-unknown-none-elf"),
        ("TOOLCHAIN_C_FLAGS=-mcpu=cortex-m4;-mabi=aapcs;-mfloat-abi=hard", "thumbv7em-none-eabihf"),
        ("COMPILE_OPTIONS=$<$<COMPILE_LANGUAGE:C>:-mcpu=cortex-m3>;-Os", "thumbv7m-none-eabi"),
        ("CMAKE_C_COMPILER=/opt/bin/xtensa-esp32-elf-gcc", "xtensa-esp32-none-elf"),
        ("CMAKE_C_COMPILER=xtensa-espressif_esp32s3_zephyr-elf-gcc", "xtensa-esp32s3-none-elf"),
        ("CMAKE_C_FLAGS=-mdynconfig=xtensa_esp32s2.so", "xtensa-esp32s2-none-elf"),
        ("IDF_TARGET=esp32c6", "riscv32imac-unknown-none-elf"),
    ] {
        assert_eq!(select_target(&[variable]).as_deref(), Ok(expected), "{variable}");
    }
}

#[test]
#[ignore = "needs CMake: use tests/run"]
fn non_cache_variables_apply_to_the_first_build() {
    let directory = tempfile::tempdir().unwrap();
    let settings =
        ["CPU=cortex-m4", "FLOAT_ABI=hard", "RUST_TARGET=custom", "RUST_FLAGS=-g", "WEIGHTS=OFF"];
    let lines = settings.map(|setting| format!("set(SALIENT_{})", setting.replace('=', " ")));
    let project = format!(
        "cmake_minimum_required(VERSION 3.19)\nproject(user C)\n{}\nadd_subdirectory({:?} salient)\n",
        lines.join("\n"),
        get_repo_path("")
    );
    fs::write(directory.path().join("CMakeLists.txt"), project).unwrap();
    run_command(
        Command::new("cmake").args(["-GUnix Makefiles", "-Bbuild"]).current_dir(&directory),
    );
    let rules = directory.path().join("build/salient/CMakeFiles/salient_archive.dir/build.make");
    let rules = fs::read_to_string(rules).unwrap();
    for setting in settings {
        assert!(rules.contains(&format!("-D{setting}")), "{setting}");
    }
}
