//! The C library as its users build it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use salient::Pipeline;
use salient::emulator::Board;
use salient::input::Frame;
use salient_core::{Format, Sensor};
use salient_tests::cmake::{build_c_tests, build_cmake_project, make_cmake_command};
use salient_tests::firmware::make_emulator;
use salient_tests::{frames, get_repo_path, run_command};

const M4: Board = Board::Mps2An386;

fn build_example(cpu: &str, float_abi: &str) -> PathBuf {
    let options = [format!("-DCPU={cpu}"), format!("-DFLOAT_ABI={float_abi}")];
    build_cmake_project(&get_repo_path("ffi/example"), &format!("{cpu}-{float_abi}"), &options)
}

fn parse_instruction_count(output: &str) -> f64 {
    output.split("instructions: ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
}

#[test]
#[ignore = "needs CMake, Arm GCC and QEMU: use tests/run"]
fn the_c_example_matches_the_host_within_rusts_instruction_count() {
    let host = Pipeline::default().run(&frames::load_example_frame()).unwrap();
    let hex: String = host.cells.iter().map(|cell| format!("{cell:02x}")).collect();
    let subject = host.objects().unwrap()[0].bounds;
    let subject =
        format!("subject: {},{} {}x{}", subject.x, subject.y, subject.width, subject.height);
    let run_firmware = |elf: &Path| make_emulator(elf, M4).boot(&get_repo_path("samples")).unwrap();
    // In the chunks that the C example pushes.
    let mut harness = salient_tests::firmware::build_harness(M4);
    harness.chunk_bytes = Some(1024);
    let run = harness.run(&Pipeline::default(), &frames::load_example_frame()).unwrap();
    // The C count includes finding objects, which Rust counts among its decisions.
    let rust_count = f64::from(run.instructions() + run.reply.decision_instructions);
    for float_abi in ["soft", "hard"] {
        let directory = build_example("cortex-m4", float_abi);
        let output = run_firmware(&directory.join("example"));
        assert!(output.replace('\n', "").contains(&hex), "{output}");
        assert!(output.contains(&subject));
        assert!(
            parse_instruction_count(&output) < rust_count,
            "{} against {rust_count}",
            parse_instruction_count(&output)
        );

        let video = run_firmware(&directory.join("video"));
        assert!(video.contains(&subject) && video.contains(" 0 dropped"), "{video}");
        let event_counts = ["arrived", "departed"].map(|event| video.matches(event).count());
        assert_eq!(event_counts, [1, 1], "{video}");

        let symbols = run_command(
            Command::new("arm-none-eabi-nm")
                .arg("--extern-only")
                .arg(directory.join("salient/libsalient.a")),
        );
        let foreign_symbols: Vec<_> =
            symbols.lines().skip(2).filter(|line| !line.contains(" T salient_")).collect();
        assert!(
            symbols.contains("salient_push") && foreign_symbols.is_empty(),
            "{foreign_symbols:?}"
        );
        let mut nm = Command::new("arm-none-eabi-nm");
        let linked_symbols = run_command(nm.arg("--demangle").arg(directory.join("example")));
        assert!(linked_symbols.contains("kernel"));
        for module in ["regional", "k_means", "huffman", "track::motion"] {
            assert!(!linked_symbols.contains(module), "{module} is linked");
        }
    }
}

#[test]
#[ignore = "needs CMake, Arm GCC and QEMU: use tests/run"]
fn an_interrupt_during_scoring_is_rejected_and_the_map_is_unchanged() {
    let directory = tempfile::tempdir().unwrap();
    let (archive, elf) =
        (directory.path().join("libsalient.a"), directory.path().join("interrupt"));
    let mut cmake = make_cmake_command();
    cmake.args(["-DCPU=cortex-m4", "-DFLOAT_ABI=soft", &format!("-DOUTPUT={}", archive.display())]);
    run_command(cmake.args(["-P", "ffi/archive.cmake"]).current_dir(get_repo_path("")));
    let flags = "-mcpu=cortex-m4 -mthumb -O2 -Wall -Werror -Iffi/include -Tffi/example/board.ld \
        -Wl,--gc-sections --specs=nano.specs --specs=rdimon.specs ffi/tests/interrupt.c";
    let mut gcc = Command::new("arm-none-eabi-gcc");
    run_command(
        gcc.args(flags.split(' ')).arg(archive).arg("-o").arg(&elf).current_dir(get_repo_path("")),
    );
    let output = make_emulator(&elf, M4).boot(directory.path()).unwrap();
    assert!(output.contains("20 interrupts, 60 calls rejected"), "{output}");
}

#[test]
#[ignore = "needs CMake and Arm GCC: use tests/run"]
fn the_c_example_links_for_other_processors() {
    for (cpu, float_abi) in [("cortex-m0plus", "soft"), ("cortex-m33+nofp", "soft")] {
        let elf = build_example(cpu, float_abi).join("example");
        let code = run_command(Command::new("arm-none-eabi-objdump").arg("-d").arg(elf));
        // The DSP kernel where the processor has the extension, and no FPU register.
        assert_eq!(code.contains("\tsmlad\t"), cpu.starts_with("cortex-m33"), "{cpu}");
        assert!(!code.contains("\tvmov") && !code.contains("\tvldr"), "{cpu}");
    }
}

#[test]
#[ignore = "needs CMake, Clang and QEMU: use tests/run"]
fn clang_builds_match_the_host_on_each_architecture() {
    let jpeg = include_bytes!("data/jpeg/ffmpeg-422.jpg").into();
    let host = Pipeline::default().run(&Frame::Raw(Sensor::new(Format::Jpeg, 100, 75), jpeg));
    let hex: String = host.unwrap().cells.iter().map(|cell| format!("{cell:02x}")).collect();
    for (board, ram, flags) in [
        (
            Board::VirtRv32,
            "0x80000000",
            "--target=riscv32 -march=rv32imafc -mabi=ilp32f -mno-relax",
        ),
        (Board::VirtAarch64, "0x40200000", "--target=aarch64-elf -mcpu=cortex-a53 -mstrict-align"),
        (
            Board::Mps3An547,
            "0x10000000",
            "--target=arm-none-eabi -mcpu=cortex-m55 -mfloat-abi=soft",
        ),
    ] {
        let options = [format!("-DCMAKE_C_FLAGS={flags}"), format!("-DRAM_START={ram}")];
        let elf = build_cmake_project(&get_repo_path("ffi/tests/bare"), board.name(), &options)
            .join("bare");
        assert!(
            make_emulator(&elf, board).boot(&get_repo_path("samples")).unwrap().contains(&hex),
            "{flags}"
        );
        if board == Board::Mps3An547 {
            // Helium, and none of the arithmetic that `+nofp` or `+nomve.fp` would rule out.
            let mut objdump = Command::new("llvm-objdump");
            let code = run_command(objdump.args(["-d", "--mcpu=cortex-m55"]).arg(elf));
            let is_arithmetic =
                |mnemonic: &&str| mnemonic.contains(".f") && !mnemonic.starts_with("vmov");
            let mnemonics = code.lines().filter_map(|line| line.split('\t').nth(1));
            assert!(code.contains("vmlava.s16"));
            assert_eq!(Vec::from_iter(mnemonics.filter(is_arithmetic)), [""; 0]);
        }
    }
}

#[test]
#[ignore = "needs CMake and RISC-V binutils: use tests/run"]
fn an_explicit_rust_target_links_with_gnu_binutils() {
    let directory = tempfile::tempdir().unwrap();
    let mut cmake = make_cmake_command();
    cmake.args(["-DRUST_TARGET=riscv32imac-unknown-none-elf", "-DWEIGHTS=OFF", "-P"]);
    run_command(cmake.arg(get_repo_path("ffi/archive.cmake")).current_dir(&directory));
    let mut link = Command::new("riscv64-unknown-elf-ld");
    link.args([
        "-melf32lriscv",
        "--require-defined=salient_push",
        "-esalient_push",
        "libsalient.a",
    ]);
    run_command(link.current_dir(&directory));
}

#[test]
#[ignore = "needs CMake and valgrind: use tests/run"]
fn c_tests_and_the_manuals_code_pass_under_valgrind() {
    let directory = build_c_tests();
    for program in ["api", "detector", "refinement", "tracker", "manual"] {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--quiet", "--error-exitcode=1", "--leak-check=full"]);
        let weights = get_repo_path("core/weights/medium.bin");
        run_command(valgrind.arg(directory.join(program)).arg(weights));
    }
}

#[test]
#[ignore = "needs Arm GCC: use tests/run"]
fn the_header_is_valid_c99_and_cpp_and_rejects_a_short_buffer_at_compile_time() {
    let directory = tempfile::tempdir().unwrap();
    for (name, standard) in [("main.c", "-std=c99"), ("main.cpp", "-std=c++11")] {
        for missing_bytes in [0, 1] {
            let source = format!(
                r#"#include "salient.h"
                #define OPTIONS (SALIENT_METHOD_FUSED | SALIENT_OPTION_VIDEO)
                uint8_t memory[SALIENT_DETECTOR_BYTES(320, 240, 64, OPTIONS) - {missing_bytes}];
                SALIENT_DETECTOR_ASSERT_BYTES(memory, 320, 240, 64, OPTIONS);
                salient_status_t init(salient_detector_t *detector, salient_sensor_t *sensor) {{
                  return salient_detector_init(detector, sensor, OPTIONS, memory, sizeof memory);
                }}
                "#
            );
            fs::write(directory.path().join(name), source).unwrap();
            let mut gcc = Command::new("arm-none-eabi-gcc");
            gcc.args([standard, "-O0", "-pedantic", "-Wall", "-Wextra", "-Werror", "-S", "-o-"]);
            gcc.args([name, "-I"]).arg(get_repo_path("ffi/include")).current_dir(&directory);
            let output = gcc.output().unwrap();
            let [assembly, errors] =
                [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
            if missing_bytes == 0 {
                assert!(output.status.success(), "{errors}");
                // Even unoptimized code names only the configured stages.
                assert_eq!(assembly.matches("salient_stage_").count(), 3, "{assembly}");
            } else {
                assert!(!output.status.success() && errors.contains("memory_is_too_short"));
            }
        }
    }
}
