//! Conversion from Y′CbCr to R′G′B′.

/// The quantization range of YUV and grey formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Range {
    /// 0 to 255, as in JPEG.
    Full,
    /// Y from 16 to 235 and chroma from 16 to 240, as in video.
    Limited,
}

impl Range {
    /// Every range. The index is its number in the C API.
    pub const ALL: [Self; 2] = [Self::Full, Self::Limited];
}

/// The colour matrix of YUV formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Matrix {
    /// ITU-R BT.601: JPEG, standard-definition video and most small sensors.
    Bt601,
    /// ITU-R BT.709: HD video, and Picamera2's video from 1280×720 up.
    Bt709,
}

impl Matrix {
    /// Every matrix. The index is its number in the C API.
    pub const ALL: [Self; 2] = [Self::Bt601, Self::Bt709];
}

/// The chroma code of grey.
pub(super) const NEUTRAL_CHROMA: u8 = 128;

/// The coefficients of a [`Matrix`], scaled for a [`Range`].
#[derive(Clone, Copy)]
pub(super) struct YuvToRgb {
    /// Removes the black level, and adds half a code for rounding.
    luma_offset_q12: i32,
    luma_q12: i16,
    red_v_q12: i16,
    green_u_q12: i16,
    green_v_q12: i16,
    blue_u_q12: i16,
}

impl YuvToRgb {
    pub(super) fn new(matrix: Matrix, range: Range) -> Self {
        const fn for_each_range(luma_weights: [f32; 3]) -> [YuvToRgb; 2] {
            [
                YuvToRgb::derive(luma_weights, 0, 255.0, 255.0),
                YuvToRgb::derive(luma_weights, 16, 219.0, 224.0),
            ]
        }
        static TABLE: [[YuvToRgb; 2]; 2] =
            [for_each_range([0.299, 0.587, 0.114]), for_each_range([0.2126, 0.7152, 0.0722])];
        TABLE[matrix as usize][range as usize]
    }

    /// Inverts Y = `red`·R + `green`·G + `blue`·B. The spans are in 8-bit codes.
    const fn derive(
        [red, green, blue]: [f32; 3],
        black_level: i32,
        luma_span: f32,
        chroma_span: f32,
    ) -> Self {
        let chroma_q12 = 2.0 * 4096.0 * 255.0 / chroma_span;
        let luma_q12 = (4096.0 * 255.0 / luma_span) as i16;
        Self {
            luma_offset_q12: 2048 - black_level * luma_q12 as i32,
            luma_q12,
            red_v_q12: (chroma_q12 * (1.0 - red)) as i16,
            green_u_q12: -(chroma_q12 * (1.0 - blue) * blue / green) as i16,
            green_v_q12: -(chroma_q12 * (1.0 - red) * red / green) as i16,
            blue_u_q12: (chroma_q12 * (1.0 - blue)) as i16,
        }
    }

    /// Converts 8-bit codes that have `FRACTION_BITS` more bits after the binary point.
    #[inline(always)]
    pub(super) fn convert<const FRACTION_BITS: u32>(&self, [y, u, v]: [u32; 3]) -> [u8; 3] {
        let shift = 12 + FRACTION_BITS;
        let chroma = |code: u32, gain_q12: i16| {
            (code as i32 - (i32::from(NEUTRAL_CHROMA) << FRACTION_BITS)) * i32::from(gain_q12)
        };
        let luma = y as i32 * i32::from(self.luma_q12) + (self.luma_offset_q12 << FRACTION_BITS);
        let green = chroma(u, self.green_u_q12) + chroma(v, self.green_v_q12);
        each!([chroma(v, self.red_v_q12), green, chroma(u, self.blue_u_q12)], |difference| {
            ((luma + difference) >> shift).clamp(0, 255) as u8
        })
    }
}
