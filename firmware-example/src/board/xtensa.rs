//! QEMU's `sim`. Rust 1.96 has no inline assembly for Xtensa, so start-up and the functions
//! declared here are in `tests/xtensa/start.s`.

pub(crate) const TICK_MASK: u32 = u32::MAX;

unsafe extern "C" {
    #[link_name = "read_ccount"]
    pub(crate) safe fn read_ticks() -> u32;
    /// Executes two instructions an iteration.
    pub(crate) safe fn run_delay_loop(iteration_count: u32);
    #[link_name = "get_unused_stack_end"]
    pub(crate) safe fn read_stack_pointer() -> *mut u32;
}

#[unsafe(export_name = "report_fault")]
extern "C" fn handle_fault(address: usize) -> ! {
    super::report_fault(address)
}
