//! `fused` with a tracker and a framer.

#![no_std]
#![no_main]

use no_panic::{get_opaque, use_value};
use salient_core::Fused;
use salient_core::track::{Framer, Tracker};

#[unsafe(no_mangle)]
extern "C" fn _start() {
    no_panic::run_scorer(&Fused::BUILT_IN);
    if let Ok(mut tracker) = Tracker::new(get_opaque(), get_opaque()) {
        use_value(tracker.track(get_opaque(), &Fused::BUILT_IN, get_opaque(), get_opaque()));
        // An opaque framer, since a new one never glides.
        use_value(
            core::hint::black_box(Framer::new(get_opaque(), get_opaque())).follow(get_opaque()),
        );
    }
}
