//! Gives the linker the memory map.

use std::{env, fs, path::Path};

fn main() {
    let target = env::var("TARGET").expect("Cargo sets TARGET");
    // `link.x` is cortex-m-rt's, and includes the map.
    let (map, script) = match target.split_at(7).0 {
        "thumbv8" => ("memory/armv8m.x", "-Tlink.x"),
        "riscv32" => ("memory/virt.x", "-Tmemory.x --defsym=RAM_START=0x80000000"),
        // tests/xtensa has its own linker script.
        "xtensa-" => return,
        "aarch64" => ("memory/virt.x", "-Tmemory.x --defsym=RAM_START=0x40200000"),
        _ => ("memory/armv7m.x", "-Tlink.x"),
    };
    let output_directory = env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::copy(map, Path::new(&output_directory).join("memory.x")).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=memory");
    println!("cargo::rustc-link-search={output_directory}");
    script.rsplit(' ').for_each(|argument| println!("cargo::rustc-link-arg={argument}"));
}
