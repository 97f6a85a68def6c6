//! What every decoder returns.

use image::DynamicImage;
use image::metadata::Orientation;

/// A file's first image in its stored orientation, with its metadata.
pub(crate) struct Decoded {
    pub(crate) pixels: DynamicImage,
    pub(crate) orientation: Orientation,
    /// The ICC profile.
    pub(crate) profile: Option<Vec<u8>>,
    pub(crate) has_more_frames: bool,
}

/// Reads the orientation tag. Some writers keep JPEG's `Exif` prefix in other formats.
pub(super) fn parse_orientation(exif: Option<&[u8]>) -> Orientation {
    exif.map(|exif| exif.strip_prefix(b"Exif\0\0").unwrap_or(exif))
        .and_then(Orientation::from_exif_chunk)
        .unwrap_or(Orientation::NoTransforms)
}
