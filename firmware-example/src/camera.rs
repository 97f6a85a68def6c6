//! The camera: the one module that a real driver replaces. A timer simulates its DMA interrupt.

use core::cell::RefCell;

use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::exception;
use salient_core::{Capture, Sensor};

use crate::scene;

pub const SENSOR: Sensor = scene::SENSOR;

const TICKS_PER_ROW: u32 = 2000;
/// The frames in which a visitor crosses the scene.
const VISITOR_FRAMES: core::ops::Range<usize> = 10..30;

static CAPTURE: Mutex<RefCell<Option<Capture>>> = Mutex::new(RefCell::new(None));

/// Starts the interrupt, which passes one row at a time to `capture`.
pub fn start_capture(capture: Capture<'static>) {
    interrupt::free(|section| CAPTURE.borrow(section).replace(Some(capture)));
    let mut timer = cortex_m::Peripherals::take().expect("the peripherals are taken once").SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(TICKS_PER_ROW);
    timer.clear_current();
    timer.enable_interrupt();
    timer.enable_counter();
}

#[exception]
fn SysTick() {
    // `exception` turns these into `&mut`, which only this handler has.
    static mut ROW_COUNT: usize = 0;
    static mut ROW: scene::Row = [0; _];

    let (frame, y) = (*ROW_COUNT / scene::HEIGHT, *ROW_COUNT % scene::HEIGHT);
    *ROW_COUNT = ROW_COUNT.wrapping_add(1);
    let visitor_x = VISITOR_FRAMES.contains(&frame).then(|| 10 * (frame - VISITOR_FRAMES.start));
    scene::render_row(y, visitor_x, ROW);

    interrupt::free(|section| {
        if let Some(capture) = CAPTURE.borrow(section).borrow_mut().as_mut() {
            // The main loop receives this error too.
            let _ = capture.push(ROW);
            if y == scene::HEIGHT - 1 {
                capture.end_frame();
            }
        }
    });
}
