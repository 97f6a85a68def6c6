//! `cortex-m-rt` starts the program. On a real board SysTick counts cycles.

use core::arch::asm;

use cortex_m::peripheral::{SYST, syst::SystClkSource};

use crate::Stopwatch;

pub(crate) const TICK_MASK: u32 = 0x00ff_ffff;

impl Stopwatch {
    /// Starts SysTick, and counts with it.
    pub fn new(mut systick: SYST) -> Self {
        systick.set_clock_source(SystClkSource::Core);
        systick.set_reload(TICK_MASK);
        systick.clear_current();
        systick.enable_counter();
        Self::calibrate()
    }
}

#[inline(always)]
pub(crate) fn read_ticks() -> u32 {
    !SYST::get_current()
}

/// Executes two instructions an iteration.
pub(crate) fn run_delay_loop(iteration_count: u32) {
    // SAFETY: this only decrements a register.
    unsafe { asm!("2: subs r0, #1", "bne 2b", inout("r0") iteration_count => _, options(nostack)) };
}

#[inline(always)]
pub(crate) fn read_stack_pointer() -> *mut u32 {
    cortex_m::register::msp::read() as *mut u32
}
