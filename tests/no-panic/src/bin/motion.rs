//! A detector for motion alone, with snapshots and a framer.

#![no_std]
#![no_main]

use no_panic::{get_opaque, use_value};
use salient_core::track::{Framer, Tracker};
use salient_core::{Config, Format, Method, Sensor};

const CONFIG: Config =
    Config::new(Sensor::new(Format::Rgb565Be, 320, 240), Method::NONE).with_video();

#[unsafe(no_mangle)]
extern "C" fn _start() {
    let tracker: &mut Tracker<'_> = get_opaque();
    use_value(tracker.restore(get_opaque(), get_opaque()));
    use_value(tracker.save(get_opaque()));
    // An opaque framer, since a new one never moves its window.
    use_value(core::hint::black_box(Framer::new(get_opaque(), get_opaque())).follow(get_opaque()));
    use_value(no_panic::run_detector(&CONFIG));
}
