//! Computes the tables from their formulas, and picks the kernels for the target.

#[path = "build/dct.rs"]
mod dct;
#[path = "build/kernels.rs"]
mod kernels;

use std::{env, fs, path::Path};

// `libm` rather than `std`: every build machine must round alike.
use libm::{cbrt, exp, exp2, log1p, log2, pow, rintf, round, sqrtf};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    choose_kernels();
    let tables = [
        table("SRGB_TO_LINEAR", "u16", 256, |i| 16383.0 * srgb_to_linear(i / 255.0)),
        table("LINEAR_TO_SRGB", "u8", 1024, |i| 255.0 * linear_to_srgb(i / 1023.0)),
        table("LAB_CURVE", "u16", 513, |i| 32768.0 * lab_curve(32.0 * i / 16383.0)),
        // In `f32`, which the AVX2 kernel can then match bit for bit.
        table("SQRT", "u16", 2048, |i| rintf(1024.0 * sqrtf(i as f32)).into()),
        table("AFFINITY", "u8", 256, |square| 255.0 * (1.0 - pow(square, 0.5) / 16.0)),
        table("LOG2", "u16", 256, |i| 4096.0 * log2(1.0 + (i + 0.5) / 256.0)),
        table("EXP2", "u16", 256, |i| 32768.0 * exp2(-i / 256.0)),
        // The index is the byte of an `i8` logit.
        table("SIGMOID", "u16", 256, |i| {
            1023.0 / (1.0 + exp(-f64::from((i as u8).cast_signed()) / 16.0))
        }),
        table("LOG_CODE", "u8", 256, |code| 90.0 * log1p(code / 16.0)),
        table("COMPAND", "u8", 256, |magnitude| 24.0 * log1p(magnitude / 2.0)),
    ];
    let directory = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    for (name, source) in
        [("tables.rs", tables.concat()), ("dct_tables.rs", dct::generate_tables())]
    {
        fs::write(Path::new(&directory).join(name), source).expect("OUT_DIR is writable");
    }
}

fn choose_kernels() {
    let [target, system, flags] = ["TARGET", "CARGO_CFG_TARGET_OS", "CARGO_ENCODED_RUSTFLAGS"]
        .map(|name| env::var(name).unwrap_or_default());
    println!("cargo::rustc-check-cfg=cfg({})", kernels::ALL.join(", "));
    for name in kernels::choose(&target, &system, &flags) {
        println!("cargo::rustc-cfg={name}");
    }
}

fn table(name: &str, kind: &str, len: u16, formula: impl Fn(f64) -> f64) -> String {
    let values: Vec<_> = (0..len).map(|i| round(formula(i.into())) as u32).collect();
    format!("pub(crate) static {name}: [{kind}; {len}] = {values:?};\n")
}

fn srgb_to_linear(code: f64) -> f64 {
    if code > 0.04045 { pow((code + 0.055) / 1.055, 2.4) } else { code / 12.92 }
}

fn linear_to_srgb(light: f64) -> f64 {
    if light > 0.003_130_8 { 1.055 * pow(light, 1.0 / 2.4) - 0.055 } else { light * 12.92 }
}

fn lab_curve(t: f64) -> f64 {
    if t > 216.0 / 24389.0 { cbrt(t) } else { t * 841.0 / 108.0 + 4.0 / 29.0 }
}
