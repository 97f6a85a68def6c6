//! A detector for JPEG video. `video_steps` is its baseline.

#![no_std]
#![no_main]

use salient_core::{Config, Format, Method, Sensor};

const CONFIG: Config =
    Config::new(Sensor::new(Format::Jpeg, 320, 240), Method::REGIONAL).with_video();

#[unsafe(no_mangle)]
extern "C" fn _start() {
    no_panic::use_value(no_panic::run_detector(&CONFIG));
}
