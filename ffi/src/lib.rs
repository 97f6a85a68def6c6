//! The C API of `salient-core`. `include/salient.h` is generated from this crate.
//!
//! # Safety
//!
//! Every function has the same contract. A pointer is null or misaligned, which is refused, or it
//! is valid for the call at the length that goes with it. The memory that an object was initialized
//! with stays valid, and is not accessed, for as long as the object is used.

#![cfg_attr(target_os = "none", no_std)]
#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

mod config;
mod decide;
mod detector;
mod framer;
mod intake;
mod lock;
mod log;
mod papers;
mod pointer;
mod refinement;
mod resample;
mod score;
mod sensor;
mod status;
mod track;

pub use config::*;
pub use decide::*;
pub use detector::*;
pub use framer::*;
pub use intake::*;
pub use log::*;
pub use papers::*;
pub use refinement::*;
pub use resample::*;
pub use score::*;
pub use sensor::*;
pub use status::*;
pub use track::*;

/// Nothing reaches this: `tests/no-panic` links the whole API without one.
#[cfg(all(feature = "panic-handler", target_os = "none"))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
