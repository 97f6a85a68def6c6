//! Writes a file whole or not at all, never over an input, and over another file only on request.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use image::{DynamicImage, ImageFormat};
use same_file::Handle;

use crate::image::{encode, is_supported, reserve_memory};
use crate::io::{create_spool_file, escape_path, is_stream, normalize_path, write_atomically};

/// Rejects outputs that would overwrite one of `inputs` or each other. Each output is paired with
/// the input that it is made from, for the error message.
pub fn check_distinct(inputs: &[&Path], outputs: &[(&Path, &Path)]) -> Result<()> {
    let files = inputs.iter().filter(|input| !is_stream(input));
    let protected: HashMap<_, _> = files.map(|input| (normalize_path(input), input)).collect();
    let stdin = inputs.iter().any(|input| is_stream(input)).then(|| Handle::stdin().ok()).flatten();
    let mut sources = HashMap::new();
    for &(output, source) in outputs {
        let normalized = if is_stream(output) { output.into() } else { normalize_path(output) };
        if let Some(input) = protected.get(&normalized) {
            bail!("{}: the output would overwrite this input", escape_path(input));
        }
        let may_be_stdin = stdin.is_some() && !is_stream(output) && output.is_file();
        ensure!(
            !may_be_stdin || Handle::from_path(output).ok() != stdin,
            "{}: the output would overwrite the file on standard input",
            escape_path(output)
        );
        if let Some(conflicting_input) = sources.insert(normalized, source) {
            bail!(
                "{} and {} would both be written to {}",
                escape_path(conflicting_input),
                escape_path(source),
                escape_path(output)
            );
        }
    }
    Ok(())
}

/// Returns the image format that the extension of `path` names.
pub fn get_image_format(path: &Path) -> Result<ImageFormat> {
    ImageFormat::from_path(path).ok().filter(is_supported).with_context(|| {
        format!("{}: name it .png, .jpg, .webp, .tif, .bmp, .gif or .pnm", escape_path(path))
    })
}

/// Whether streamed content may replace an existing file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Commit {
    /// It may, if the [`Target`] allows it.
    Replace,
    /// It is from a truncated input, so it is written only where no file exists.
    CreateOnly,
    /// It is not written at all.
    Discard,
}

/// A validated destination: a file, or standard output for `-`.
#[derive(Clone, Debug)]
pub struct Target {
    path: PathBuf,
    replace: bool,
    /// Selects the image format. It is the extension of `path`, unless that is `-`.
    extension: String,
}

impl Target {
    /// Rejects a file that exists unless `replace` is set, and a read-only one even then.
    /// Standard output gets the format that `stream_extension` names.
    pub fn new(path: &Path, replace: bool, stream_extension: &str) -> Result<Self> {
        if is_stream(path) {
            ensure!(!io::stdout().is_terminal(), "standard output is a terminal: redirect it");
            return Ok(Self { path: path.into(), replace, extension: stream_extension.into() });
        }
        if let Ok(old) = path.metadata() {
            ensure!(old.is_file(), "{}: it is not a regular file", escape_path(path));
            ensure!(
                !old.permissions().readonly(),
                "{}: it is read-only, so not even --force replaces it",
                escape_path(path)
            );
        }
        let exists = path.symlink_metadata().is_ok();
        ensure!(replace || !exists, "{}: it exists; --force replaces it", escape_path(path));
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(Self { path: path.into(), replace, extension })
    }

    /// The file's path, or `-`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Encodes by the extension and [writes](Self::write). PNG, JPEG, WebP and TIFF keep `profile`.
    pub fn save(&self, image: &DynamicImage, profile: Option<&[u8]>) -> Result<()> {
        let bytes = reserve_memory(image.as_bytes().len() as u64)
            .and_then(|_reservation| encode(&self.extension, image, profile));
        self.write(&bytes.with_context(|| format!("cannot encode {}", escape_path(&self.path)))?)
    }

    /// Writes `bytes` whole or not at all.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        if is_stream(&self.path) {
            return self.stream(|sink| Ok(sink.write_all(bytes).map(|()| Commit::Replace)?));
        }
        Ok(write_atomically(&self.path, bytes, self.replace)
            .map_err(|error| self.describe(error))?)
    }

    /// As [`write`](Self::write), for content that is too long to hold in memory. If `fill` fails,
    /// a file is left as it was. A closed standard output ends `fill` and is not an error.
    pub fn stream(&self, fill: impl FnOnce(&mut dyn Write) -> Result<Commit>) -> Result<()> {
        if is_stream(&self.path) {
            let mut sink = Sink { writer: io::stdout().lock(), target: self };
            let is_broken_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
            return match fill(&mut sink).and_then(|_| Ok(sink.flush()?)) {
                Err(error) if error.downcast_ref().is_some_and(is_broken_pipe) => Ok(()),
                result => result,
            };
        }
        let writer = create_spool_file(&self.path).map_err(|error| self.describe(error))?;
        let mut sink = Sink { writer, target: self };
        let replace = match fill(&mut sink)? {
            Commit::Replace => self.replace,
            Commit::CreateOnly if self.path.exists() => {
                bail!("{}: not replaced, since the input is truncated", escape_path(&self.path))
            }
            Commit::CreateOnly => false,
            Commit::Discard => return Ok(()),
        };
        let mut spool = sink.writer;
        let written = spool.rewind().and_then(|()| write_atomically(&self.path, spool, replace));
        Ok(written.map_err(|error| self.describe(error))?)
    }

    /// Adds the destination to the message of a write error.
    fn describe(&self, error: io::Error) -> io::Error {
        let name = if is_stream(&self.path) {
            "to standard output".into()
        } else {
            escape_path(&self.path)
        };
        io::Error::new(error.kind(), format!("cannot write {name}: {error}"))
    }
}

/// A writer whose errors name its destination.
struct Sink<'a, W> {
    writer: W,
    target: &'a Target,
}

impl<W: Write> Write for Sink<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|error| self.target.describe(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| self.target.describe(error))
    }
}
