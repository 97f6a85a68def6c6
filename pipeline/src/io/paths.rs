//! Classifies, normalizes and prints paths.

use std::path::{Component, Path, PathBuf};

use crate::input::is_stream;

/// Whether `path` names a directory. `-` never does.
pub fn is_directory(path: &Path) -> bool {
    !is_stream(path) && path.is_dir()
}

/// Formats `path` on one line, with control characters escaped.
pub fn escape_path(path: &Path) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    path.to_string_lossy().chars().map(escape).collect()
}

/// Formats `path` as one argument of a POSIX shell command. A relative path gets a `./` prefix
/// where the command could parse it as an option or a URL.
pub(super) fn quote_path(path: &Path) -> String {
    let text = escape_path(path);
    let is_ambiguous = path.is_relative() && (text.starts_with('-') || text.contains(':'));
    let text = if is_ambiguous { format!("./{text}") } else { text };
    if text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        text
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// Returns one canonical path for all the paths of a file, which need not exist yet.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut resolved = Path::new(".").canonicalize().unwrap_or_default();
    for component in path.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    let is_case_insensitive = cfg!(any(windows, target_os = "macos"));
    if is_case_insensitive { resolved.to_string_lossy().to_lowercase().into() } else { resolved }
}
