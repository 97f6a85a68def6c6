//! Picks the kernels. Stable Rust shows neither `dsp` nor `mve` to `cfg`, so this reads the
//! target's name and the compiler's flags.

/// Every `cfg` that [`choose`] can give.
pub const ALL: [&str; 9] = [
    "arm_dsp",
    "helium",
    "scalar",
    "armv6m",
    "neon",
    "rv32",
    "mac16",
    "external_assembly",
    "thumb2",
];

/// The `cfg`s for a target and its operating system. `flags` is `CARGO_ENCODED_RUSTFLAGS`.
pub fn choose(target: &str, system: &str, flags: &str) -> Vec<&'static str> {
    let values = |option: &'static str| {
        let named = flags.split('\x1f').filter_map(|flag| flag.split_once('='));
        named
            .filter(move |(name, _)| name.replace('_', "-").ends_with(option))
            .map(|(_, value)| value)
    };
    let processor = values("target-cpu").next_back().unwrap_or_default();
    let mainline = target.starts_with("thumbv8m.main");
    let mut helium = mainline && matches!(processor, "cortex-m52" | "cortex-m55" | "cortex-m85");
    // The DSP extension is optional in Armv8-M, so there the processor must be named.
    let mut dsp = target.starts_with("thumbv7em")
        || helium
        || mainline && matches!(processor, "cortex-m33" | "cortex-m35p");
    let mut neon = ["aarch64-", "arm64"].iter().any(|name| target.starts_with(name))
        && !target.ends_with("softfloat");
    // The last word counts. The kernel uses only Helium's integers, so `-mve.fp` leaves it.
    for feature in values("target-feature").flat_map(|list| list.split(',')) {
        match feature {
            "+mve" | "+mve.fp" if mainline => (helium, dsp) = (true, true),
            "+dsp" if mainline || target.starts_with("thumbv7em") => dsp = true,
            "-dsp" => (helium, dsp) = (false, false),
            "-mve" | "-fpregs" | "-fpregs16" | "-fpregs64" => helium = false,
            "-neon" => neon = false,
            _ => {}
        }
    }
    // For measuring what the kernel gains.
    neon &= !flags.contains("salient_without_neon");
    let scalar = matches!(system, "none" | "espidf" | "nuttx") && !helium && !neon;
    let chosen = [
        dsp,
        helium,
        scalar,
        target.starts_with("thumbv6m"),
        neon,
        scalar && target.starts_with("riscv32im"),
        // The ESP32-S2 has no MAC16.
        ["xtensa-esp32-", "xtensa-esp32s3-", "xtensa-qemu-"]
            .iter()
            .any(|name| target.starts_with(name)),
        // The target of `tests/xtensa`.
        target.starts_with("xtensa-qemu-"),
        mainline || target.starts_with("thumbv7m") || target.starts_with("thumbv7em"),
    ];
    ALL.into_iter().zip(chosen).filter_map(|(name, on)| on.then_some(name)).collect()
}
