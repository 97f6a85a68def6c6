/// How a sensor lays out its pixels. Bytes are listed in the order in which they arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Format {
    /// `RRRRRGGG GGGBBBBB`, as esp32-camera sends it.
    Rgb565Be,
    /// `GGGBBBBB RRRRRGGG`, as OpenMV stores it.
    Rgb565Le,
    /// Y₀ U Y₁ V.
    Yuyv,
    /// U Y₀ V Y₁.
    Uyvy,
    /// Y₀ V Y₁ U.
    Yvyu,
    /// A plane of Y, then half as many rows of U V pairs, with the same stride.
    Nv12,
    /// As [`Nv12`](Self::Nv12), with V before U.
    Nv21,
    /// R G B.
    Rgb888,
    /// B G R.
    Bgr888,
    /// B G R and an unused byte: the little-endian word `0xXXRRGGBB`.
    Xrgb8888,
    /// Y alone.
    Gray8,
    /// Linear raw Bayer: rows of R G, then of G B.
    Rggb8,
    /// Linear raw Bayer: rows of B G, then of G R.
    Bggr8,
    /// Linear raw Bayer: rows of G R, then of B G.
    Grbg8,
    /// Linear raw Bayer: rows of G B, then of R G.
    Gbrg8,
    /// A plane of Y, then planes of U and of V with half the stride and half as many rows.
    I420,
    /// R G B and an unused byte.
    Rgbx8888,
    /// As [`Rggb8`](Self::Rggb8), in the low 10 bits of little-endian 16-bit words.
    Rggb10,
    /// As [`Bggr8`](Self::Bggr8), in the low 10 bits of little-endian 16-bit words.
    Bggr10,
    /// As [`Grbg8`](Self::Grbg8), in the low 10 bits of little-endian 16-bit words.
    Grbg10,
    /// As [`Gbrg8`](Self::Gbrg8), in the low 10 bits of little-endian 16-bit words.
    Gbrg10,
    /// As [`Rggb8`](Self::Rggb8), in the low 12 bits of little-endian 16-bit words.
    Rggb12,
    /// As [`Bggr8`](Self::Bggr8), in the low 12 bits of little-endian 16-bit words.
    Bggr12,
    /// As [`Grbg8`](Self::Grbg8), in the low 12 bits of little-endian 16-bit words.
    Grbg12,
    /// As [`Gbrg8`](Self::Gbrg8), in the low 12 bits of little-endian 16-bit words.
    Gbrg12,
    /// As [`Rggb8`](Self::Rggb8), in MIPI's RAW10: four high bytes, then a byte of low bits.
    Rggb10p,
    /// As [`Bggr8`](Self::Bggr8), in MIPI's RAW10: four high bytes, then a byte of low bits.
    Bggr10p,
    /// As [`Grbg8`](Self::Grbg8), in MIPI's RAW10: four high bytes, then a byte of low bits.
    Grbg10p,
    /// As [`Gbrg8`](Self::Gbrg8), in MIPI's RAW10: four high bytes, then a byte of low bits.
    Gbrg10p,
    /// As [`Rggb8`](Self::Rggb8), in MIPI's RAW12: two high bytes, then a byte of low bits.
    Rggb12p,
    /// As [`Bggr8`](Self::Bggr8), in MIPI's RAW12: two high bytes, then a byte of low bits.
    Bggr12p,
    /// As [`Grbg8`](Self::Grbg8), in MIPI's RAW12: two high bytes, then a byte of low bits.
    Grbg12p,
    /// As [`Gbrg8`](Self::Gbrg8), in MIPI's RAW12: two high bytes, then a byte of low bits.
    Gbrg12p,
    /// Little-endian 16-bit grey, as thermal and 10-bit to 14-bit mono sensors send. An intake finds
    /// the range of the codes on its first frame, and holds it for as long as it suits the scene.
    Gray16,
    /// As [`Rggb8`](Self::Rggb8), in little-endian 16-bit words, of which the high 12 bits are read.
    Rggb16,
    /// As [`Bggr8`](Self::Bggr8), in little-endian 16-bit words, of which the high 12 bits are read.
    Bggr16,
    /// As [`Grbg8`](Self::Grbg8), in little-endian 16-bit words, of which the high 12 bits are read.
    Grbg16,
    /// As [`Gbrg8`](Self::Gbrg8), in little-endian 16-bit words, of which the high 12 bits are read.
    Gbrg16,
    /// Baseline JPEG, which a [`JpegIntake`](crate::JpegIntake) takes.
    Jpeg = 255,
}

/// The smallest part of a row that holds all its channels: a pixel, or two that share their colour.
#[derive(Clone, Copy, Debug)]
pub(super) enum Macropixel {
    Rgb565Be,
    Rgb565Le,
    Gray16,
    OneByte,
    TwoBytes,
    ThreeBytes,
    FourBytes,
    /// Two Bayer sites of this bit depth, each in a 16-bit word.
    TwoWords(u8),
    /// Two Bayer sites. Two such macropixels share five bytes.
    Packed10,
    Packed12,
}

impl Macropixel {
    /// The length in bytes of a group, which is the shortest run of macropixels that fills whole
    /// bytes, and log₂ of the macropixels in it.
    pub(super) const fn group_layout(self) -> (u32, u32) {
        match self {
            Self::OneByte => (1, 0),
            Self::Rgb565Be | Self::Rgb565Le | Self::Gray16 | Self::TwoBytes => (2, 0),
            Self::ThreeBytes | Self::Packed12 => (3, 0),
            Self::FourBytes | Self::TwoWords(_) => (4, 0),
            Self::Packed10 => (5, 1),
        }
    }

    /// The length in bytes of the groups that hold `count` macropixels.
    pub(super) const fn byte_length(self, count: u32) -> u32 {
        let (group_bytes, group_shift) = self.group_layout();
        ((count + group_shift) >> group_shift) * group_bytes
    }

    /// The bit depth of a Bayer site, or 8.
    pub(super) const fn bit_depth(self) -> u32 {
        match self {
            Self::TwoWords(bit_depth) => bit_depth as u32,
            Self::Packed10 => 10,
            Self::Packed12 => 12,
            _ => 8,
        }
    }
}

impl Format {
    /// Every format but JPEG. A format's index here is its number in the C API, and `format as usize`.
    pub const ALL: &[Self] = &[
        Self::Rgb565Be,
        Self::Rgb565Le,
        Self::Yuyv,
        Self::Uyvy,
        Self::Yvyu,
        Self::Nv12,
        Self::Nv21,
        Self::Rgb888,
        Self::Bgr888,
        Self::Xrgb8888,
        Self::Gray8,
        Self::Rggb8,
        Self::Bggr8,
        Self::Grbg8,
        Self::Gbrg8,
        Self::I420,
        Self::Rgbx8888,
        Self::Rggb10,
        Self::Bggr10,
        Self::Grbg10,
        Self::Gbrg10,
        Self::Rggb12,
        Self::Bggr12,
        Self::Grbg12,
        Self::Gbrg12,
        Self::Rggb10p,
        Self::Bggr10p,
        Self::Grbg10p,
        Self::Gbrg10p,
        Self::Rggb12p,
        Self::Bggr12p,
        Self::Grbg12p,
        Self::Gbrg12p,
        Self::Gray16,
        Self::Rggb16,
        Self::Bggr16,
        Self::Grbg16,
        Self::Gbrg16,
    ];

    /// The format whose number in the C API, `format as u32`, is `number`.
    pub fn from_number(number: u32) -> Option<Self> {
        let jpeg = (number == Self::Jpeg as u32).then_some(Self::Jpeg);
        Self::ALL.get(number as usize).copied().or(jpeg)
    }

    /// The first plane's macropixel, and its width in pixels.
    #[inline(never)]
    pub(super) const fn macropixel(self) -> (Macropixel, u16) {
        use Format::*;
        match self {
            Rgb565Be => (Macropixel::Rgb565Be, 1),
            Rgb565Le => (Macropixel::Rgb565Le, 1),
            Yuyv | Uyvy | Yvyu => (Macropixel::FourBytes, 2),
            Nv12 | Nv21 | I420 | Gray8 | Jpeg => (Macropixel::OneByte, 1),
            Gray16 => (Macropixel::Gray16, 1),
            Rgb888 | Bgr888 => (Macropixel::ThreeBytes, 1),
            Xrgb8888 | Rgbx8888 => (Macropixel::FourBytes, 1),
            Rggb8 | Bggr8 | Grbg8 | Gbrg8 => (Macropixel::TwoBytes, 2),
            Rggb10 | Bggr10 | Grbg10 | Gbrg10 => (Macropixel::TwoWords(10), 2),
            Rggb12 | Bggr12 | Grbg12 | Gbrg12 => (Macropixel::TwoWords(12), 2),
            Rggb16 | Bggr16 | Grbg16 | Gbrg16 => (Macropixel::TwoWords(16), 2),
            Rggb10p | Bggr10p | Grbg10p | Gbrg10p => (Macropixel::Packed10, 2),
            Rggb12p | Bggr12p | Grbg12p | Gbrg12p => (Macropixel::Packed12, 2),
        }
    }

    /// The width and height in pixels of the smallest block that holds every channel.
    pub(super) const fn block_size(self) -> (u16, u16) {
        if self.plane_count() > 1 || self.red_site().is_some() {
            (2, 2)
        } else {
            (self.macropixel().1, 1)
        }
    }

    pub(super) const fn plane_count(self) -> u8 {
        match self {
            Self::Nv12 | Self::Nv21 => 2,
            Self::I420 => 3,
            _ => 1,
        }
    }

    /// For a Bayer format, the column and the row of red in its 2×2 sites.
    #[inline(never)]
    pub(super) const fn red_site(self) -> Option<(u8, u8)> {
        use Format::*;
        match self {
            Rggb8 | Rggb10 | Rggb12 | Rggb16 | Rggb10p | Rggb12p => Some((0, 0)),
            Grbg8 | Grbg10 | Grbg12 | Grbg16 | Grbg10p | Grbg12p => Some((1, 0)),
            Gbrg8 | Gbrg10 | Gbrg12 | Gbrg16 | Gbrg10p | Gbrg12p => Some((0, 1)),
            Bggr8 | Bggr10 | Bggr12 | Bggr16 | Bggr10p | Bggr12p => Some((1, 1)),
            _ => None,
        }
    }
}
