//! A camera loop. It decides where to expose and to crop, and reports what arrives and departs.

#![no_std]
#![no_main]
#![deny(unsafe_code)]

mod camera;
mod scene;

use core::mem::MaybeUninit;

use salient_core::decide::{self, Crop};
use salient_core::{Config, Detector, Error, Map, Method, Processor, Report, Size};
use semihosting::{print, println, process};

const CONFIG: Config = Config::new(camera::SENSOR, Method::FUSED).with_video().with_double_buffer();
/// A product would loop forever.
const FRAME_COUNT: u32 = 60;

#[cortex_m_rt::entry]
fn main() -> ! {
    // `entry` turns these into `&'static mut`.
    static mut MEMORY: [u8; CONFIG.bytes()] = [0; _];
    static mut DETECTOR: MaybeUninit<Detector> = MaybeUninit::uninit();

    let result = Detector::new_in(DETECTOR, &CONFIG, MEMORY).and_then(|detector| {
        let (capture, processor) = detector.split()?;
        camera::start_capture(capture);
        process_frames(processor)
    });
    if let Err(error) = result {
        println!("error: {error}");
    }
    process::exit(result.is_err().into())
}

fn process_frames(mut processor: Processor<'_>) -> Result<(), Error> {
    let mut dropped_frame_count = 0;
    for frame in 0..FRAME_COUNT {
        while !processor.is_frame_ready() {
            // The camera's next interrupt ends the sleep.
            cortex_m::asm::wfi();
        }
        let Ok(report) =
            processor.process().inspect_err(|error| println!("frame {frame}: {error}"))
        else {
            continue;
        };
        if frame == 0 {
            print_decisions(&report)?;
        }
        for visitor in report.arrivals() {
            println!("frame {frame}: {} arrived at {:?}", visitor.id, visitor.object.bounds);
        }
        for id in report.departed {
            println!("frame {frame}: {id} departed");
        }
        dropped_frame_count += report.dropped_frame_count;
    }
    println!("{FRAME_COUNT} frames processed, {dropped_frame_count} dropped");
    Ok(())
}

fn print_decisions(report: &Report<'_>) -> Result<(), Error> {
    print_map(&report.map);
    match report.subject() {
        Some(subject) => println!("subject: {subject:?}"),
        None => println!("subject: none"),
    }
    println!("square crop: {:?}", Crop::new(1, 1)?.aligned(16)?.largest(&report.map));
    let mut weights = [0; 16];
    decide::zone_weights(&report.map, Size::new(4, 4), 4, &mut weights)?;
    println!("exposure weights: {weights:?}");
    Ok(())
}

/// Prints every second row, since characters are twice as tall as they are wide.
fn print_map(map: &Map<'_>) {
    for row in map.rows().step_by(2) {
        for &value in row {
            print!("{}", char::from(b" .:-=+#@"[usize::from(value / 32)]));
        }
        println!();
    }
}
