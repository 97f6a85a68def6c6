//! Measures instructions and stack, for the example and the harness. A product needs none of it.

#![no_std]

pub mod board;

/// Counts the processor's clock ticks. Under QEMU's `-icount` a tick is a fixed number of
/// instructions.
pub struct Stopwatch {
    last_ticks: u32,
    calibration_ticks: u32,
}

const CALIBRATION_INSTRUCTIONS: u32 = 1_000_000;

impl Stopwatch {
    /// Times a loop of known length. The clock must be running: on Cortex-M, `new` starts it.
    pub fn calibrate() -> Self {
        let mut stopwatch = Self { last_ticks: board::read_ticks(), calibration_ticks: 1 };
        board::run_delay_loop(CALIBRATION_INSTRUCTIONS / 2);
        stopwatch.calibration_ticks = stopwatch.take_ticks();
        stopwatch
    }

    /// The ticks since the last call. On Cortex-M they must be under 2²⁴.
    #[inline(always)]
    pub fn take_ticks(&mut self) -> u32 {
        let now = board::read_ticks();
        now.wrapping_sub(core::mem::replace(&mut self.last_ticks, now)) & board::TICK_MASK
    }

    /// The number of instructions that QEMU executes in `ticks`.
    pub fn convert_to_instructions(&self, ticks: u32) -> u32 {
        let scaled = u64::from(ticks) * u64::from(CALIBRATION_INSTRUCTIONS);
        (scaled / u64::from(self.calibration_ticks)) as u32
    }
}

/// Runs `operation`, and returns its result with the bytes of stack that it used, up to 4 KiB.
#[inline(never)]
pub fn measure_stack<R>(operation: impl FnOnce() -> R) -> (R, u32) {
    const WORD_COUNT: usize = 1024;
    const FILL_PATTERN: u32 = 0x5a11_e27c;
    #[inline(never)]
    fn call_out_of_line<R>(operation: impl FnOnce() -> R) -> R {
        operation()
    }
    let top = board::read_stack_pointer();
    for depth in 1..WORD_COUNT + 1 {
        // SAFETY: the 4 KiB below the stack pointer are unused RAM, and no interrupt is enabled.
        unsafe { top.sub(depth).write_volatile(FILL_PATTERN) };
    }
    let result = call_out_of_line(operation);
    let mut depth = WORD_COUNT;
    // SAFETY: as above.
    while depth > 0 && unsafe { top.sub(depth).read_volatile() } == FILL_PATTERN {
        depth -= 1;
    }
    (result, 4 * depth as u32)
}
