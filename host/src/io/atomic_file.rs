//! Writes a file atomically: a reader sees the old content or all of the new.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::interrupt;

/// Creates an unnamed file on the file system of `path`. It vanishes however the process ends.
pub(crate) fn create_spool_file(path: &Path) -> io::Result<File> {
    let path = std::path::absolute(path)?;
    let directory = path.ancestors().find(|ancestor| ancestor.is_dir());
    tempfile::tempfile_in(directory.ok_or(io::ErrorKind::NotFound)?)
}

/// Copies `content` to a temporary file beside `path`, and renames it. Fails if `path` exists and
/// `replace` is false, or if the process has been interrupted.
pub(crate) fn write_atomically(
    path: &Path,
    mut content: impl Read,
    replace: bool,
) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let directory =
        path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    let _deferred = interrupt::defer_exit();
    fs::create_dir_all(directory)?;
    let mut file = tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
    let old = path.metadata().ok();
    if let Some(old) = &old {
        file.as_file().set_permissions(old.permissions())?;
    }
    io::copy(&mut content, file.as_file_mut())?;
    if old.is_some() {
        // Some file systems report a full disk only now, and the rename destroys the old content.
        file.as_file().sync_data()?;
    }
    // Ctrl-C also stops the command that feeds a pipe, so the input may have ended early.
    if interrupt::is_requested() {
        return Err(io::Error::other("interrupted"));
    }
    let renamed = if replace { file.persist(&path) } else { file.persist_noclobber(&path) };
    renamed.map(drop).map_err(|failure| failure.error)
}
