//! A detector for raw still images. `still_steps` is its baseline.

#![no_std]
#![no_main]

use salient_core::{Config, Format, Method, Sensor};

const CONFIG: Config = Config::new(Sensor::new(Format::Rgb565Be, 320, 240), Method::FUSED_SMALL);

#[unsafe(no_mangle)]
extern "C" fn _start() {
    no_panic::use_value(no_panic::run_detector(&CONFIG));
}
