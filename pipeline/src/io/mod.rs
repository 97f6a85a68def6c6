//! Paths, and streams of raw, MJPEG and Y4M frames.

mod frame_reader;
mod mjpeg;
mod paths;
mod planes;
mod raw_frames;
mod source;
pub mod y4m;

pub use frame_reader::{FrameReader, Termination};
pub use paths::{escape_path, is_directory, normalize_path};
pub use planes::Planes;
pub use source::{Source, is_compressed_video, read_signature};
