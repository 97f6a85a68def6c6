//! QEMU's `virt`, at EL1 with no MMU.

use core::arch::{asm, global_asm};

pub(crate) const TICK_MASK: u32 = u32::MAX;

global_asm!(
    ".section .text.start, \"ax\"",
    ".global _start",
    "_start: ldr x0, =stack_top",
    "mov sp, x0",
    "adr x0, 2f",
    "msr vbar_el1, x0",
    // Enables NEON.
    "mov x0, #(3 << 20)",
    "msr cpacr_el1, x0",
    "isb",
    "b main",
    ".balign 2048",
    // The vector for a fault in the program itself.
    "2: .skip 0x200",
    "mrs x0, elr_el1",
    "b {fault}",
    fault = sym super::report_fault,
);

#[inline(always)]
pub(crate) fn read_ticks() -> u32 {
    let count: u64;
    // SAFETY: this only reads a counter.
    unsafe { asm!("mrs {}, cntvct_el0", out(reg) count, options(nostack)) };
    count as u32
}

/// Executes two instructions an iteration.
pub(crate) fn run_delay_loop(iteration_count: u32) {
    // SAFETY: this only decrements a register.
    unsafe {
        asm!("2: subs w0, w0, #1", "b.ne 2b", inout("w0") iteration_count => _, options(nostack))
    };
}

#[inline(always)]
pub(crate) fn read_stack_pointer() -> *mut u32 {
    let pointer;
    // SAFETY: this only copies a register.
    unsafe { asm!("mov {}, sp", out(reg) pointer) };
    pointer
}
