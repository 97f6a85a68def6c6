use crate::geometry::Size;

/// The pixel format of a [`Resampler`](crate::Resampler)'s image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ImageFormat {
    /// R G B.
    Rgb888,
    /// `RRRRRGGG GGGBBBBB`.
    Rgb565Be,
    /// `GGGBBBBB RRRRRGGG`.
    Rgb565Le,
    /// Luma.
    Gray8,
    /// R G B, each an `i8` of the value less 128: a tensor with scale 1/255 and zero point −128.
    Rgb888Signed,
    /// Luma, likewise.
    Gray8Signed,
}

impl ImageFormat {
    /// Every format. The index is its number in the C API.
    pub const ALL: &[Self] = &[
        Self::Rgb888,
        Self::Rgb565Be,
        Self::Rgb565Le,
        Self::Gray8,
        Self::Rgb888Signed,
        Self::Gray8Signed,
    ];

    /// The bytes of one pixel.
    pub const fn pixel_bytes(self) -> usize {
        match self {
            Self::Rgb888 | Self::Rgb888Signed => 3,
            Self::Rgb565Be | Self::Rgb565Le => 2,
            Self::Gray8 | Self::Gray8Signed => 1,
        }
    }
}

/// The image that a [`Resampler`](crate::Resampler) writes: upright, row-major, with interleaved
/// channels and no padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ImageLayout {
    /// The pixel format.
    pub format: ImageFormat,
    /// The size after rotation. Each dimension is from 1 to [`MAX_DIMENSION`](Self::MAX_DIMENSION).
    pub size: Size,
}

impl ImageLayout {
    /// The maximum width and height.
    pub const MAX_DIMENSION: u16 = 8192;

    /// An image of `width` × `height` pixels.
    pub const fn new(format: ImageFormat, width: u16, height: u16) -> Self {
        Self { format, size: Size::new(width, height) }
    }

    /// The length of the image's buffer.
    pub const fn bytes(self) -> usize {
        self.size.area().saturating_mul(self.format.pixel_bytes())
    }
}
