//! What differs between the emulated processors: start-up, the clock and the stack pointer.

#[cfg_attr(target_arch = "arm", path = "cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "xtensa", path = "xtensa.rs")]
mod processor;

pub(crate) use processor::*;
#[cfg(target_arch = "xtensa")]
use simcall as semihosting;

/// Reports a fault at `address`, and ends the emulator.
pub extern "C" fn report_fault(address: usize) -> ! {
    semihosting::eprintln!("hard fault at {address:#010x}");
    semihosting::process::exit(1)
}
