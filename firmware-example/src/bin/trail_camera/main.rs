//! A battery camera that resets between frames, and retains only the tracker's snapshot.

#![no_std]
#![no_main]

// `docs/recipes.md` shows this module.
mod recipe;
#[path = "../../scene.rs"]
#[allow(dead_code)] // the recipe declares its own sensor
mod scene;

use cortex_m::peripheral::SCB;
use recipe::{Snapshot, TRAIL_CAMERA, check_for_visitor};
use semihosting::{println, process};

const SLEEP_MS: u32 = 2000;
/// The visitor's column at each wake-up. A product would never stop.
const SCRIPT: [Option<usize>; 12] = {
    let mut script = [None; _];
    (script[3], script[10]) = (Some(40), Some(250));
    script
};

/// A chip's backup RAM. The start-up code clears every other variable.
#[repr(C)]
struct BackupRam {
    /// Simulates the real-time clock.
    wake_up_count: usize,
    snapshot: Snapshot,
}

#[unsafe(link_section = ".uninit.BACKUP_RAM")]
static mut BACKUP_RAM: core::mem::MaybeUninit<BackupRam> = core::mem::MaybeUninit::uninit();

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut MEMORY: [u8; TRAIL_CAMERA.bytes()] = [0; _];
    static mut FRAME: [scene::Row; scene::HEIGHT] = [[0; _]; _];

    // The compiler must not assume that the section's content is undefined.
    let backup_ram = core::hint::black_box(&raw mut BACKUP_RAM).cast::<BackupRam>();
    // SAFETY: this is the only reference, and any bytes are valid. QEMU powers up with zeros.
    let BackupRam { wake_up_count, snapshot } = unsafe { &mut *backup_ram };
    let Some(&visitor_x) = SCRIPT.get(*wake_up_count) else { process::exit(0) };
    FRAME.iter_mut().enumerate().for_each(|(y, row)| scene::render_row(y, visitor_x, row));

    let result = check_for_visitor(FRAME.as_flattened(), SLEEP_MS, snapshot, MEMORY);
    match result.expect("the frame is valid") {
        Some(visitor) => {
            println!("wake-up {wake_up_count}: {} at x = {}", visitor.id, visitor.object.bounds.x)
        }
        None => println!("wake-up {wake_up_count}: empty"),
    }
    *wake_up_count += 1;
    SCB::sys_reset()
}
