#[path = "../build/kernels.rs"]
mod kernels;

#[test]
fn each_target_gets_the_kernels_that_its_processor_has() {
    const M55: &str = "thumbv8m.main-none-eabihf";
    for (target, system, flags, expected) in [
        (M55, "none", "", "scalar thumb2"),
        (M55, "none", "-Ctarget-cpu=cortex-m55", "arm_dsp helium thumb2"),
        (
            M55,
            "none",
            "-C target-cpu=cortex-m55 -C target-feature=-mve.fp",
            "arm_dsp helium thumb2",
        ),
        (
            M55,
            "none",
            "-Ctarget-cpu=cortex-m55 -Ctarget-feature=-fp64,-mve",
            "arm_dsp scalar thumb2",
        ),
        (M55, "none", "-Ctarget-cpu=cortex-m55 -Ctarget-feature=-dsp", "scalar thumb2"),
        (M55, "none", "-Ctarget-feature=-mve,+mve", "arm_dsp helium thumb2"),
        (M55, "none", "-Ctarget-cpu=cortex-m55 -Ctarget-cpu=cortex-m33", "arm_dsp scalar thumb2"),
        ("thumbv7em-none-eabi", "none", "-L /opt/cmsis-dsp", "arm_dsp scalar thumb2"),
        ("thumbv7em-nuttx-eabihf", "nuttx", "", "arm_dsp scalar thumb2"),
        ("thumbv7m-none-eabi", "none", "", "scalar thumb2"),
        ("thumbv6m-nuttx-eabi", "nuttx", "", "scalar armv6m"),
        ("thumbv8m.main-nuttx-eabihf", "nuttx", "-Ctarget-cpu=cortex-m85", "arm_dsp helium thumb2"),
        ("riscv32imc-esp-espidf", "espidf", "", "scalar rv32"),
        ("riscv32e-unknown-none-elf", "none", "", "scalar"),
        ("xtensa-esp32-none-elf", "none", "", "scalar mac16"),
        ("xtensa-esp32s3-espidf", "espidf", "", "scalar mac16"),
        ("xtensa-esp32s2-none-elf", "none", "", "scalar"),
        ("aarch64-unknown-none", "none", "", "neon"),
        ("aarch64-unknown-none", "none", "--cfg salient_without_neon", "scalar"),
        ("aarch64-unknown-none-softfloat", "none", "", "scalar"),
        ("aarch64-apple-darwin", "macos", "", "neon"),
        ("aarch64_be-unknown-linux-gnu", "linux", "", ""),
        ("x86_64-unknown-linux-gnu", "linux", "", ""),
    ] {
        let chosen = kernels::choose(target, system, &flags.replace(' ', "\x1f"));
        assert_eq!(chosen.join(" "), expected, "{target} {flags}");
    }
}
