//! These programs are linked and never run. Their inputs are opaque to the compiler.

#![no_std]

use core::hint::black_box;

use salient_core::{Config, Detector, Error, Intake, Scorer};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn something_can_panic() -> !;
    }
    something_can_panic()
}

/// A value of which the compiler knows only the type.
pub fn get_opaque<T>() -> T {
    // SAFETY: this never runs.
    unsafe { black_box(core::ptr::dangling::<T>()).read() }
}

/// Makes the compiler compute `value`.
pub fn use_value<T>(value: T) {
    black_box(value);
}

/// The minimal firmware that streams a frame of any format through a method.
pub fn run_scorer(scorer: &impl Scorer) {
    if let Ok(mut intake) = Intake::new(get_opaque(), get_opaque()) {
        while get_opaque() {
            use_value(intake.push(get_opaque()));
        }
        use_value(intake.finish().and_then(|grid| scorer.score(grid, get_opaque(), get_opaque())));
    }
}

/// Calls `function` without inlining it, so that its code does not depend on the caller's.
#[inline(always)]
pub fn call_out_of_line<A, R>(function: fn(A) -> R, arguments: A) -> R {
    black_box(function)(arguments)
}

/// The minimal firmware that streams frames through a detector.
#[inline(always)]
pub fn run_detector(config: &Config<'static>) -> Result<(), Error> {
    let detector = Detector::new_in(get_opaque(), config, get_opaque())?;
    loop {
        while get_opaque() {
            use_value(detector.push(get_opaque()));
        }
        use_value(detector.process());
    }
}
