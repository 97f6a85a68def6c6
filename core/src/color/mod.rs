//! CIELAB, and the first paper's adaptive colour quantization.

mod binning;
mod exact;
mod lab;
mod quantize;

pub use lab::{Lab, LabGrid};
pub use quantize::{Color, Quantizer};
