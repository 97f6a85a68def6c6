//! The supported file formats.

use image::ImageFormat::{self, Bmp, Gif, Jpeg, Png, Pnm, Tiff, WebP};

/// The TIFF tag that holds an ICC profile.
pub(super) const TIFF_ICC_PROFILE_TAG: u16 = 34675;

/// Whether this crate reads and writes `format`. JPEG and TIFF do not go through `image`, so its
/// own list differs.
pub fn is_supported(format: &ImageFormat) -> bool {
    matches!(format, Bmp | Gif | Jpeg | Png | Pnm | Tiff | WebP)
}
