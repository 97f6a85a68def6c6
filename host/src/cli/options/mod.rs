//! The options that commands share.

mod inputs;
mod outputs;
mod papers;
mod parse;
mod raw;
mod scoring;
mod tracking;

pub use inputs::InputArgs;
pub use outputs::{OutputArgs, RAW_EXTENSION, Targets};
pub use parse::{parse_numbers, parse_rect, parse_size};
pub use raw::RawArgs;
pub use scoring::{MethodArgs, ScoringArgs};
pub use tracking::{SequenceArgs, TrackingArgs};
