//! What `salient verify --firmware` runs: any frame, through any method, with measurements.

#![no_std]
#![no_main]

#[cfg(target_arch = "xtensa")]
extern crate simcall as semihosting;

mod clip;
mod job;
mod resample;
mod still;

use bytemuck::{Zeroable, bytes_of_mut};
use firmware_example::Stopwatch;
use job::{Job, alloc_bytes};
use salient_core::{Fused, Scorer};
use salient_protocol::{self as protocol, Request};
use semihosting::fs::File;
use semihosting::io::Read;
use semihosting::process;

static mut MEMORY: [u8; 216 * 1024] = [0; _];

#[cfg(target_arch = "arm")]
#[cortex_m_rt::entry]
fn main() -> ! {
    // SAFETY: nothing else uses the processor's peripherals.
    serve_request(Stopwatch::new(unsafe { cortex_m::Peripherals::steal() }.SYST))
}

#[cfg(not(target_arch = "arm"))]
#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    serve_request(Stopwatch::calibrate())
}

fn serve_request(stopwatch: Stopwatch) -> ! {
    let memory: *mut [u8] = &raw mut MEMORY;
    // SAFETY: this runs once, and nothing else names the memory.
    let mut memory = unsafe { &mut *memory };
    let mut input = File::open(protocol::REQUEST_FILE).expect("no request");
    let mut request = Request::zeroed();
    input.read_exact(bytes_of_mut(&mut request)).expect("the request is truncated");
    let sensor = request.sensor().expect("a request from another release of salient");

    let weights = alloc_bytes(&mut memory, request.weights_bytes as usize);
    input.read_exact(weights).expect("the weights are truncated");
    let mut job = Job { sensor, chunk_bytes: request.chunk_bytes as usize, input, stopwatch };
    if let Ok(resample_file) = File::open(protocol::resample::RESAMPLE_FILE) {
        job.run_resampler(resample_file, memory);
        process::exit(0);
    }
    match request.method {
        0 => run_scorer(&mut job, &request.regional().expect("invalid parameters"), memory),
        1 => run_scorer(&mut job, &request.background().expect("invalid parameters"), memory),
        _ if weights.is_empty() => run_scorer(&mut job, &Fused::BUILT_IN, memory),
        _ => run_scorer(&mut job, &Fused::new(weights).expect("invalid weights"), memory),
    }
    process::exit(0)
}

#[cfg(target_arch = "arm")]
#[cortex_m_rt::exception]
unsafe fn HardFault(frame: &cortex_m_rt::ExceptionFrame) -> ! {
    firmware_example::board::report_fault(frame.pc() as usize)
}

/// Runs a clip if the host has sent one, and otherwise a still frame.
fn run_scorer(job: &mut Job, scorer: &impl Scorer, memory: &mut [u8]) {
    match File::open(protocol::clip::CLIP_FILE) {
        Ok(clip) => job.run_clip(clip, scorer, memory).expect("an invalid clip, or too little RAM"),
        Err(_) => job.run_still(scorer, memory),
    }
}
