//! An input whose signature can be read before its content, even if it is a pipe.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};
use image::ImageFormat;

use super::paths::quote_path;
use super::y4m;
use crate::image::Image;
use crate::input::is_stream;

/// The length of the prefix that identifies a file's format.
const SIGNATURE_BYTES: usize = 512;
/// Extensions of compressed video whose signature `infer` does not know.
const VIDEO_EXTENSIONS: [&str; 7] = ["264", "265", "h264", "h265", "hevc", "mts", "ts"];

type Reader = Box<dyn Read + Send>;

/// A file, a pipe, or standard input for `-`.
pub struct Source {
    path: PathBuf,
    /// A pipe that [`is_y4m`](Self::is_y4m) has opened, positioned at its start again.
    open_pipe: Mutex<Option<Reader>>,
}

impl Source {
    /// Opens nothing yet.
    pub fn new(path: PathBuf) -> Self {
        Self { path, open_pipe: Mutex::default() }
    }

    /// The path, or `-`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it can be opened and read more than once.
    pub fn is_regular_file(&self) -> bool {
        // On BSD and macOS these share the offset of a descriptor that is already open.
        let is_descriptor =
            self.path.starts_with("/dev/fd") || self.path == Path::new("/dev/stdin");
        !is_stream(&self.path) && !is_descriptor && self.path.is_file()
    }

    /// Whether it holds Y4M. This consumes nothing.
    pub fn is_y4m(&self) -> bool {
        let is_pipe = !self.is_regular_file();
        // Opening a named pipe blocks until its writer starts, so its extension decides if it can.
        if is_pipe && (y4m::has_extension(&self.path) || ImageFormat::from_path(&self.path).is_ok())
        {
            return y4m::has_extension(&self.path);
        }
        let Ok((prefix, reader)) = self.peek(y4m::SIGNATURE.len()) else { return false };
        if is_pipe {
            *self.open_pipe.lock().unwrap_or_else(PoisonError::into_inner) = Some(reader);
        }
        !prefix.is_empty() && y4m::SIGNATURE.starts_with(&prefix)
    }

    /// Decodes it as an image. For a compressed video, the error has the command that decodes it.
    pub fn read_image(&self) -> Result<Image> {
        let (prefix, reader) = self.peek(SIGNATURE_BYTES)?;
        if has_video_signature(&self.path, &prefix) {
            let input = if is_stream(&self.path) { "-".into() } else { quote_path(&self.path) };
            bail!(
                "it is a compressed video, so pipe it in as Y4M: \
                 ffmpeg -i {input} {} - | salient find - --matrix bt709",
                y4m::FFMPEG_OPTIONS
            );
        }
        Image::read(reader)
    }

    pub(super) fn open(&self) -> io::Result<Reader> {
        let open_pipe = self.open_pipe.lock().unwrap_or_else(PoisonError::into_inner).take();
        Ok(match open_pipe {
            Some(pipe) => pipe,
            None if is_stream(&self.path) => Box::new(io::stdin()),
            None => Box::new(File::open(&self.path)?),
        })
    }

    /// Returns up to `length` leading bytes, and a reader of all bytes.
    fn peek(&self, length: usize) -> io::Result<(Vec<u8>, Reader)> {
        let (mut reader, mut prefix) = (self.open()?, Vec::with_capacity(length));
        reader.by_ref().take(length as u64).read_to_end(&mut prefix)?;
        Ok((prefix.clone(), Box::new(Cursor::new(prefix).chain(reader))))
    }
}

/// Whether the regular file at `path` is a compressed video, such as MP4.
pub fn is_compressed_video(path: &Path) -> bool {
    read_signature(path).is_ok_and(|prefix| has_video_signature(path, &prefix))
}

/// Reads as much of the start of `path` as identifies its format.
pub fn read_signature(path: &Path) -> io::Result<Vec<u8>> {
    Ok(Source::new(path.into()).peek(SIGNATURE_BYTES)?.0)
}

fn has_video_signature(path: &Path, prefix: &[u8]) -> bool {
    let extension = path.extension().unwrap_or_default();
    match infer::get(prefix) {
        Some(kind) => kind.matcher_type() == infer::MatcherType::Video,
        None => {
            image::guess_format(prefix).is_err()
                && VIDEO_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
        }
    }
}
