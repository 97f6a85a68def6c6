//! QEMU's `virt`, in machine mode.

use core::arch::{asm, global_asm};

pub(crate) const TICK_MASK: u32 = u32::MAX;

global_asm!(
    ".section .text.start, \"ax\"",
    ".global _start",
    "_start: la sp, stack_top",
    "la t0, 2f",
    "csrw mtvec, t0",
    // Enables the FPU, if there is one.
    "li t0, 0x2000",
    "csrs mstatus, t0",
    "tail main",
    ".balign 4",
    "2: csrr a0, mepc",
    "tail {fault}",
    fault = sym super::report_fault,
);

#[inline(always)]
pub(crate) fn read_ticks() -> u32 {
    let count;
    // SAFETY: this only reads a counter.
    unsafe { asm!("csrr {}, minstret", out(reg) count, options(nostack)) };
    count
}

/// Executes two instructions an iteration.
pub(crate) fn run_delay_loop(iteration_count: u32) {
    // SAFETY: this only decrements a register.
    unsafe {
        asm!("2: addi {0}, {0}, -1", "bnez {0}, 2b", inout(reg) iteration_count => _, options(nostack))
    };
}

#[inline(always)]
pub(crate) fn read_stack_pointer() -> *mut u32 {
    let pointer;
    // SAFETY: this only copies a register.
    unsafe { asm!("mv {}, sp", out(reg) pointer) };
    pointer
}
