//! Lists a directory's inputs, and pairs images with their masks.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use image::ImageFormat;

use salient_pipeline::io::{escape_path, is_compressed_video, read_signature, y4m};

/// Which of a directory's files to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFilter {
    /// Files with the extension or the signature of an image.
    Images,
    /// Images, Y4M and compressed video.
    ImagesAndVideos,
    /// Every file, since raw frames have no signature.
    All,
}

impl FileFilter {
    fn accepts(self, path: &Path) -> bool {
        match self {
            Self::Images => is_image(path),
            Self::ImagesAndVideos => is_image(path) || is_y4m(path) || is_compressed_video(path),
            Self::All => true,
        }
    }
}

/// Lists files in name order, without subdirectories, hidden files and Windows' metadata files.
/// Fails if there is none.
pub fn list_directory(directory: &Path, filter: FileFilter) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).with_context(|| escape_path(directory))? {
        let path = entry.with_context(|| escape_path(directory))?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_hidden = name.starts_with('.') || name == "thumbs.db" || name == "desktop.ini";
        // A dangling symbolic link is listed, so that opening it reports an error.
        let is_file = path.is_file() || !path.exists();
        if !is_hidden && is_file && filter.accepts(&path) {
            files.push(path);
        }
    }
    let expected = match filter {
        FileFilter::Images => "images",
        FileFilter::ImagesAndVideos => "images or videos",
        FileFilter::All => "files",
    };
    ensure!(!files.is_empty(), "{}: no {expected} in this directory", escape_path(directory));
    files.sort();
    Ok(files)
}

/// An unreadable file counts, so that opening it reports an error.
fn is_image(path: &Path) -> bool {
    ImageFormat::from_path(path).is_ok()
        || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("heic"))
        || read_signature(path)
            .map_or(true, |prefix| infer::is_image(&prefix) || image::guess_format(&prefix).is_ok())
}

fn is_y4m(path: &Path) -> bool {
    y4m::has_extension(path)
        || read_signature(path).is_ok_and(|prefix| prefix.starts_with(y4m::SIGNATURE))
}

/// The images of two directories, matched by file stem.
#[derive(Debug, Default)]
pub struct Pairs {
    /// Every file of both directories.
    pub all: Vec<PathBuf>,
    /// Each image with its mask.
    pub matched: Vec<[PathBuf; 2]>,
    /// An error for each stem that does not have exactly one file in each directory.
    pub unmatched: Vec<anyhow::Error>,
}

/// Matches the files of `image_directory` with those of `mask_directory`.
pub fn pair_by_stem(image_directory: &Path, mask_directory: &Path) -> Result<Pairs> {
    let mut by_stem = BTreeMap::<_, [Vec<PathBuf>; 2]>::new();
    for (index, directory) in [image_directory, mask_directory].into_iter().enumerate() {
        for path in list_directory(directory, FileFilter::Images)? {
            let stem = path.file_stem().unwrap_or_default().to_owned();
            by_stem.entry(stem).or_default()[index].push(path);
        }
    }
    let mut pairs = Pairs::default();
    for [images, masks] in by_stem.values() {
        pairs.all.extend(images.iter().chain(masks).cloned());
        let error = match (&images[..], &masks[..]) {
            ([image], [mask]) => {
                pairs.matched.push([image.clone(), mask.clone()]);
                continue;
            }
            ([a, b, ..], _) | (_, [a, b, ..]) => {
                anyhow!("{} and {} have the same stem", escape_path(a), escape_path(b))
            }
            ([image], []) => {
                anyhow!("{}: no mask in {}", escape_path(image), escape_path(mask_directory))
            }
            ([], [mask]) => {
                anyhow!("{}: no image in {}", escape_path(mask), escape_path(image_directory))
            }
            ([], []) => continue,
        };
        pairs.unmatched.push(error);
    }
    Ok(pairs)
}
