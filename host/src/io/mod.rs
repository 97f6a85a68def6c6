//! Files and streams: paths, directories, frame readers and writers.

mod atomic_file;
mod capture_time;
mod directory;
pub mod interrupt;

pub(crate) use atomic_file::{create_spool_file, write_atomically};
pub use capture_time::read_capture_time_ms;
pub use directory::{FileFilter, Pairs, list_directory, pair_by_stem};
pub(crate) use salient_pipeline::io::normalize_path;
pub use salient_pipeline::io::{
    FrameReader, Planes, Source, Termination, escape_path, is_compressed_video, is_directory, y4m,
};

pub use crate::input::is_stream;
