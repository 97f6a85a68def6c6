//! Three comparisons: the core with the reference, emulated firmware with the host, and a board's
//! output with the host.

mod board_log;
mod checker;
mod firmware;
mod fused;
mod map_dump;
mod motion;
mod papers;
mod stages;

pub use board_log::{BoardLog, FieldMismatch};
pub use checker::Check;
pub use firmware::against_firmware;
pub use map_dump::{Mismatch, against_dump};
pub use motion::MotionVerifier;
pub use stages::{Report, check_stages};
