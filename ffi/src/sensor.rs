use salient_core::decide::{Steadier, objects_scratch_bytes};
use salient_core::{Background, Format, Fused, Matrix, Range, Rect, Regional, Rotation, Sensor};

use crate::{
    Failure, SALIENT_ERROR_SETTING, pointer, run_to_status, salient_rect_t, salient_status_t,
};

/// `RRRRRGGG GGGBBBBB`, as esp32-camera sends it.
pub const SALIENT_FORMAT_RGB565BE: u32 = 0;
/// `GGGBBBBB RRRRRGGG`, as OpenMV stores it.
pub const SALIENT_FORMAT_RGB565LE: u32 = 1;
/// Y0 U Y1 V.
pub const SALIENT_FORMAT_YUYV: u32 = 2;
/// U Y0 V Y1.
pub const SALIENT_FORMAT_UYVY: u32 = 3;
/// Y0 V Y1 U.
pub const SALIENT_FORMAT_YVYU: u32 = 4;
/// A plane of Y, then half as many rows of U V pairs.
pub const SALIENT_FORMAT_NV12: u32 = 5;
/// A plane of Y, then half as many rows of V U pairs.
pub const SALIENT_FORMAT_NV21: u32 = 6;
/// R G B.
pub const SALIENT_FORMAT_RGB888: u32 = 7;
/// B G R.
pub const SALIENT_FORMAT_BGR888: u32 = 8;
/// B G R and an unused byte.
pub const SALIENT_FORMAT_XRGB8888: u32 = 9;
/// Y alone.
pub const SALIENT_FORMAT_GRAY8: u32 = 10;
/// Linear raw Bayer: rows of R G, then of G B.
pub const SALIENT_FORMAT_RGGB8: u32 = 11;
/// Linear raw Bayer: rows of B G, then of G R.
pub const SALIENT_FORMAT_BGGR8: u32 = 12;
/// Linear raw Bayer: rows of G R, then of B G.
pub const SALIENT_FORMAT_GRBG8: u32 = 13;
/// Linear raw Bayer: rows of G B, then of R G.
pub const SALIENT_FORMAT_GBRG8: u32 = 14;
/// A plane of Y, then planes of U and of V with half the stride and half as many rows.
pub const SALIENT_FORMAT_I420: u32 = 15;
/// R G B and an unused byte.
pub const SALIENT_FORMAT_RGBX8888: u32 = 16;
/// As RGGB8, in the low 10 bits of little-endian 16-bit words.
pub const SALIENT_FORMAT_RGGB10: u32 = 17;
/// As BGGR8, in the low 10 bits of little-endian 16-bit words.
pub const SALIENT_FORMAT_BGGR10: u32 = 18;
/// As GRBG8, in the low 10 bits of little-endian 16-bit words.
pub const SALIENT_FORMAT_GRBG10: u32 = 19;
/// As GBRG8, in the low 10 bits of little-endian 16-bit words.
pub const SALIENT_FORMAT_GBRG10: u32 = 20;
/// As RGGB8, in the low 12 bits of little-endian 16-bit words.
pub const SALIENT_FORMAT_RGGB12: u32 = 21;
/// As BGGR8, in the low 12 bits of little-endian 16-bit words.
pub const SALIENT_FORMAT_BGGR12: u32 = 22;
/// As GRBG8, in the low 12 bits of little-endian 16-bit words.
pub const SALIENT_FORMAT_GRBG12: u32 = 23;
/// As GBRG8, in the low 12 bits of little-endian 16-bit words.
pub const SALIENT_FORMAT_GBRG12: u32 = 24;
/// As RGGB8, in MIPI's RAW10 packing.
pub const SALIENT_FORMAT_RGGB10P: u32 = 25;
/// As BGGR8, in MIPI's RAW10 packing.
pub const SALIENT_FORMAT_BGGR10P: u32 = 26;
/// As GRBG8, in MIPI's RAW10 packing.
pub const SALIENT_FORMAT_GRBG10P: u32 = 27;
/// As GBRG8, in MIPI's RAW10 packing.
pub const SALIENT_FORMAT_GBRG10P: u32 = 28;
/// As RGGB8, in MIPI's RAW12 packing.
pub const SALIENT_FORMAT_RGGB12P: u32 = 29;
/// As BGGR8, in MIPI's RAW12 packing.
pub const SALIENT_FORMAT_BGGR12P: u32 = 30;
/// As GRBG8, in MIPI's RAW12 packing.
pub const SALIENT_FORMAT_GRBG12P: u32 = 31;
/// As GBRG8, in MIPI's RAW12 packing.
pub const SALIENT_FORMAT_GBRG12P: u32 = 32;
/// Little-endian 16-bit grey, as thermal and 10-bit to 14-bit mono sensors send. The intake finds
/// the range of the codes.
pub const SALIENT_FORMAT_GRAY16: u32 = 33;
/// As RGGB8, in little-endian 16-bit words.
pub const SALIENT_FORMAT_RGGB16: u32 = 34;
/// As BGGR8, in little-endian 16-bit words.
pub const SALIENT_FORMAT_BGGR16: u32 = 35;
/// As GRBG8, in little-endian 16-bit words.
pub const SALIENT_FORMAT_GRBG16: u32 = 36;
/// As GBRG8, in little-endian 16-bit words.
pub const SALIENT_FORMAT_GBRG16: u32 = 37;
/// Baseline JPEG, for `salient_jpeg_intake_init`.
pub const SALIENT_FORMAT_JPEG: u32 = 255;

/// Codes from 0 to 255, as in JPEG.
pub const SALIENT_RANGE_FULL: u32 = 0;
/// Y from 16 to 235 and chroma from 16 to 240, as in video.
pub const SALIENT_RANGE_LIMITED: u32 = 1;

/// ITU-R BT.601: JPEG, standard-definition video and most small sensors.
pub const SALIENT_MATRIX_BT601: u32 = 0;
/// ITU-R BT.709: HD video.
pub const SALIENT_MATRIX_BT709: u32 = 1;

/// What a camera sends. After the height, 0 in any field gives its default.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct salient_sensor_t {
    /// A `SALIENT_FORMAT_` constant.
    pub format: u32,
    /// In pixels.
    pub width: u16,
    /// In pixels.
    pub height: u16,
    /// The bytes from one row to the next. By default there is no padding.
    pub stride: u32,
    /// A `SALIENT_RANGE_` constant, for YUV formats and 8-bit grey.
    pub range: u32,
    /// The clockwise rotation that would set the image upright: 0, 90, 180 or 270.
    pub rotation: u16,
    /// The cells on the grid's longer side, up to 160. By default `SALIENT_DEFAULT_GRID`.
    pub grid: u16,
    /// For Bayer formats: the code for no light, in the format's own bits.
    pub black_level: u16,
    /// For Bayer formats: the gains of red, green and blue, up to 4095. By default 256, or unity.
    pub gains_q8: [u16; 3],
    /// The rows that the first plane takes up. The other planes are padded in proportion.
    pub padded_height: u16,
    /// The part of the frame to score. Results are still in the frame's pixels. Give the size
    /// macros this rectangle's width and height.
    pub window: salient_rect_t,
    /// A `SALIENT_MATRIX_` constant, for YUV formats.
    pub matrix: u32,
}

impl salient_sensor_t {
    pub(crate) fn to_core(self) -> Result<Sensor, Failure> {
        self.apply_defaults().ok_or(Failure(SALIENT_ERROR_SETTING))
    }

    fn apply_defaults(self) -> Option<Sensor> {
        let defaults = Sensor::new(Format::from_number(self.format)?, self.width, self.height);
        let or_default = |value: u16, default: u16| if value == 0 { default } else { value };
        let salient_rect_t { x, y, width, height } = self.window;
        Some(Sensor {
            padded_height: (self.padded_height > 0).then_some(self.padded_height),
            window: (x | y | width | height != 0).then_some(Rect { x, y, width, height }),
            stride: if self.stride == 0 { defaults.stride } else { self.stride },
            range: *Range::ALL.get(self.range as usize)?,
            matrix: *Matrix::ALL.get(self.matrix as usize)?,
            rotation: parse_rotation(self.rotation)?,
            grid: or_default(self.grid, defaults.grid),
            black_level: self.black_level,
            gains_q8: self.gains_q8.map(|gain| or_default(gain, defaults.gains_q8[0])),
            ..defaults
        })
    }
}

/// The lengths that go with a sensor, in bytes. The macros above bound them at compile time.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct salient_sizes_t {
    /// One frame; 0 for JPEG, whose length varies.
    pub frame: usize,
    /// An intake's memory.
    pub intake: usize,
    /// A map's cells.
    pub map: usize,
    /// The scratch for `salient_score_regional`.
    pub regional_scratch: usize,
    /// The scratch for `salient_score_background`.
    pub background_scratch: usize,
    /// The scratch for `salient_score_fused`.
    pub fused_scratch: usize,
    /// The scratch for `salient_find_objects` and `salient_steady`.
    pub objects_scratch: usize,
    /// A steadier's memory.
    pub steadier: usize,
}

/// Checks `sensor`, and fills `sizes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_get_sizes(
    sensor: *const salient_sensor_t,
    sizes: *mut salient_sizes_t,
) -> salient_status_t {
    run_to_status(|| {
        // SAFETY: the crate's contract.
        let (sensor, sizes) =
            unsafe { (pointer::read(sensor)?.to_core()?, pointer::as_output(sizes)?) };
        let grid = sensor.grid_size();
        sensor.check()?;
        sizes.write(salient_sizes_t {
            frame: sensor.frame_bytes().unwrap_or(0) as usize,
            intake: sensor.intake_bytes(),
            map: grid.area(),
            regional_scratch: Regional::scratch_bytes(grid),
            background_scratch: Background::scratch_bytes(grid),
            fused_scratch: Fused::scratch_bytes(grid),
            objects_scratch: objects_scratch_bytes(grid),
            steadier: Steadier::bytes(grid),
        });
        Ok(())
    })
}

pub(crate) fn parse_rotation(degrees: u16) -> Option<Rotation> {
    Rotation::ALL.into_iter().find(|&rotation| 90 * rotation as u16 == degrees)
}
