use super::format::Format;
use super::yuv::{Matrix, Range};
use crate::error::require;
use crate::geometry::MAX_GRID;
use crate::{Error, Rect, Rotation, Size};

/// What a camera sends, and the grid to reduce it to. [`Intake::new`](crate::Intake::new) checks it.
///
/// ```
/// use salient_core::{Format, Range, Sensor, Size};
///
/// const SENSOR: Sensor = Sensor { range: Range::Limited, ..Sensor::new(Format::Nv12, 1280, 720) };
/// assert_eq!(SENSOR.grid_size(), Size::new(64, 36));
/// assert_eq!(SENSOR.frame_bytes(), Ok(1_382_400));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sensor {
    /// The pixel format.
    pub format: Format,
    /// The frame's size in pixels.
    pub size: Size,
    /// The bytes from one row to the next. The last row is padded too.
    pub stride: u32,
    /// The rows that the first plane takes up, if they are more than the frame's height. The
    /// other planes are padded in proportion.
    pub padded_height: Option<u16>,
    /// The part of the frame to score, if not all of it. Results are still in the frame's pixels.
    pub window: Option<Rect>,
    /// For YUV formats and 8-bit grey.
    pub range: Range,
    /// For YUV formats.
    pub matrix: Matrix,
    /// How the sensor is mounted.
    pub rotation: Rotation,
    /// The cells on the grid's longer side, from 1 to [`MAX_GRID`](Self::MAX_GRID).
    pub grid: u16,
    /// For Bayer formats: the code for no light, in the format's own bits.
    pub black_level: u16,
    /// For Bayer formats: the white-balance gains of red, green and blue. 256 is unity, and
    /// 4095 the maximum.
    pub gains_q8: [u16; 3],
}

impl Sensor {
    /// The grid that [`new`](Self::new) chooses.
    pub const DEFAULT_GRID: u16 = 64;
    /// The largest grid.
    pub const MAX_GRID: u16 = MAX_GRID;

    /// An upright sensor with unpadded rows, full range, BT.601, no black level and unity gains.
    pub const fn new(format: Format, width: u16, height: u16) -> Self {
        Self {
            format,
            size: Size::new(width, height),
            stride: row_bytes(format, width),
            padded_height: None,
            window: None,
            range: Range::Full,
            matrix: Matrix::Bt601,
            rotation: Rotation::None,
            grid: Self::DEFAULT_GRID,
            black_level: 0,
            gains_q8: [256; 3],
        }
    }

    /// The region of interest: `window`, or the whole frame if there is none.
    pub const fn scored(&self) -> Rect {
        match self.window {
            Some(window) => window,
            None => Rect::whole(self.size),
        }
    }

    /// The size of the grid and of the map. It has the shape of what is scored, and shrinks for
    /// a small frame until every cell holds every channel.
    pub const fn grid_size(&self) -> Size {
        let Rect { width, height, .. } = self.scored();
        let (columns, rows) = self.format.block_size();
        let block = if columns > rows { columns } else { rows };
        let longer = if width > height { width } else { height };
        let cells = clamp_nonzero(self.grid, longer / block);
        Size::new(
            clamp_nonzero(scale_length(width, cells, longer), width / block),
            clamp_nonzero(scale_length(height, cells, longer), height / block),
        )
    }

    /// Checks the fields, as an intake does.
    ///
    /// # Errors
    /// If any is invalid.
    pub fn check(&self) -> Result<(), Error> {
        let stride = self.size.width.into();
        let decoded = Self { format: Format::Gray8, stride, padded_height: None, ..*self };
        if self.format == Format::Jpeg { &decoded } else { self }.frame_bytes().map(drop)
    }

    /// The length of one frame.
    ///
    /// # Errors
    /// If any field is invalid, or the format is JPEG.
    pub const fn frame_bytes(&self) -> Result<u32, Error> {
        if matches!(self.format, Format::Jpeg) {
            return Err(Error::WrongIntake);
        }
        let Size { width, height } = self.size;
        require!("the grid", self.grid, 1, MAX_GRID);
        let max_code = (1 << self.format.macropixel().0.bit_depth()) - 1;
        require!("the black level", self.black_level, 0, max_code - 1);
        let [red, green, blue] = self.gains_q8;
        require!("gains_q8", red | green | blue, 0, 4095);
        let (columns, rows) = self.format.block_size();
        if (width & (columns - 1)) | (height & (rows - 1)) != 0 {
            return Err(Error::OddSize);
        }
        let minimum = row_bytes(self.format, width);
        if self.stride < minimum {
            return Err(Error::Stride { minimum });
        }
        if width == 0 || height == 0 {
            return Err(Error::FrameSize);
        }
        let window = self.scored();
        require!("the window's width", window.width, columns, width);
        require!("the window's height", window.height, rows, height);
        require!("the window's x", window.x, 0, width - window.width);
        require!("the window's y", window.y, 0, height - window.height);
        if let Some(padded) = self.padded_height {
            require!("the padded height", padded, height, u16::MAX);
        }
        match self.plane_offset(self.format.plane_count()) {
            // `u32::MAX` stands for any over-long frame.
            bytes @ ..0xffff_ffff => Ok(bytes as u32),
            _ => Err(Error::FrameSize),
        }
    }

    /// The bytes from one row of a chroma plane to the next.
    pub(super) const fn chroma_stride(&self) -> u32 {
        if matches!(self.format, Format::I420) { self.stride / 2 } else { self.stride }
    }

    /// The byte offset of a plane in the frame.
    pub(super) const fn plane_offset(&self, plane: u8) -> u64 {
        let rows = match self.padded_height {
            Some(rows) => rows as u64,
            None => self.size.height as u64,
        };
        match plane.checked_sub(1) {
            None => 0,
            Some(chroma_planes) => {
                rows * self.stride as u64
                    + chroma_planes as u64 * (rows / 2) * self.chroma_stride() as u64
            }
        }
    }
}

/// The length of `width` pixels of the first plane.
pub(super) const fn row_bytes(format: Format, width: u16) -> u32 {
    let (macropixel, macropixel_width) = format.macropixel();
    macropixel.byte_length((width / macropixel_width) as u32)
}

/// `length * numerator / denominator`, rounded. Zero if `denominator` is.
const fn scale_length(length: u16, numerator: u16, denominator: u16) -> u16 {
    let dividend = length as u32 * numerator as u32 + denominator as u32 / 2;
    match dividend.checked_div(denominator as u32) {
        Some(scaled) => scaled as u16,
        None => 0,
    }
}

/// `value`, at most `max` and at least 1.
const fn clamp_nonzero(value: u16, max: u16) -> u16 {
    let value = if value < max { value } else { max };
    if value == 0 { 1 } else { value }
}
