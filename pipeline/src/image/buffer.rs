//! A decoded image, and its conversion to the RGB rows that the core reads.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use image::metadata::Orientation;
use image::{DynamicImage, GenericImageView, Luma, Pixel, RgbImage, Rgba};
use salient_core::{AnyIntake, Error, Format, Map, Rect, Sensor, Size};

use super::decode::{self, Decoded};
use super::limits::check_size;
use super::pixels::{copy_window, read_rgba};
use super::window_level::WindowLevel;

const HALF_OPAQUE: u8 = 128;

/// A decoded image. Its coordinates are those after EXIF orientation.
///
/// The pixels are kept as stored: the core reads under 200 rows, so rotating or converting all of
/// them would take longer than scoring.
#[derive(Clone, Debug)]
pub struct Image {
    stored: DynamicImage,
    orientation: Orientation,
    profile: Option<Vec<u8>>,
    has_more_frames: bool,
    /// The colour that transparent pixels are composited on.
    matte_color: [u8; 3],
    /// Set for 16-bit grey of narrow range, such as a thermal image.
    window_level: Option<WindowLevel>,
}

impl Image {
    /// Takes an upright image.
    pub fn new(stored: DynamicImage) -> Result<Self> {
        check_size(stored.dimensions())?;
        let orientation = Orientation::NoTransforms;
        let mut image = Self {
            window_level: WindowLevel::estimate(&stored),
            stored,
            orientation,
            profile: None,
            has_more_frames: false,
            matte_color: [128; 3],
        };
        if image.stored.color().has_alpha() {
            image.matte_color = image.choose_matte_color();
        }
        Ok(image)
    }

    /// Decodes a file by its signature, whatever its extension.
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(File::open(path)?)
    }

    /// Decodes a file's bytes from `source`.
    pub fn read(mut source: impl Read) -> Result<Self> {
        let Decoded { pixels, orientation, profile, has_more_frames } =
            decode::read_image(&mut source)?;
        Ok(Self { orientation, profile, has_more_frames, ..Self::new(pixels)? })
    }

    /// Whether this is only the first of its file's frames or pages.
    pub fn has_more_frames(&self) -> bool {
        self.has_more_frames
    }

    /// The size in pixels.
    pub fn size(&self) -> Size {
        let (width, height) = (self.stored.width() as u16, self.stored.height() as u16);
        if self.get_axis_flips().0 { Size::new(height, width) } else { Size::new(width, height) }
    }

    /// The colour profile, if it is one that describes the decoded pixels.
    pub fn profile(&self) -> Option<&[u8]> {
        let space: &[u8] = if self.stored.color().has_color() { b"RGB " } else { b"GRAY" };
        self.profile.as_deref().filter(|profile| profile.get(16..20) == Some(space))
    }

    /// A window of the image, with its depth and transparency.
    ///
    /// # Panics
    /// If `window` is empty, or not inside the image.
    pub fn crop(&self, window: Rect) -> DynamicImage {
        assert!(window.area() > 0 && Rect::whole(self.size()).contains(window), "{window:?}");
        let (x, y) = self.to_stored_position(window.x.into(), window.y.into());
        let (is_swapped, flips_x, flips_y) = self.get_axis_flips();
        let stride = self.stored.width() as isize;
        let mut steps = [if flips_x { -1 } else { 1 }, if flips_y { -stride } else { stride }];
        if is_swapped {
            steps.reverse();
        }
        let first = y as usize * stride as usize + x as usize;
        copy_window(&self.stored, (window.width.into(), window.height.into()), first, steps)
    }

    /// The whole image, with its depth and transparency.
    pub fn into_upright(self) -> DynamicImage {
        match self.orientation {
            Orientation::NoTransforms => self.stored,
            _ => self.crop(Rect::whole(self.size())),
        }
    }

    /// The image as the core sees it.
    pub fn to_rgb(&self) -> RgbImage {
        if let Some(rgb) = self.as_upright_rgb() {
            return rgb.clone();
        }
        let Size { width, height } = self.size();
        let mut image = RgbImage::new(width.into(), height.into());
        let mut buffer = Vec::new();
        for (y, row) in (0..).zip(image.chunks_exact_mut(3 * usize::from(width))) {
            row.copy_from_slice(self.read_row(y, &mut buffer));
        }
        image
    }

    /// The image to draw on, with the colour profile if it still applies.
    pub fn to_canvas(&self) -> (RgbImage, Option<&[u8]>) {
        (self.to_rgb(), self.profile().filter(|_| self.stored.color().has_color()))
    }

    pub(crate) fn bytes_per_pixel(&self) -> u64 {
        self.stored.color().bytes_per_pixel().into()
    }

    pub(crate) fn sensor(&self) -> Sensor {
        Sensor::new(Format::Rgb888, self.size().width, self.size().height)
    }

    pub(crate) fn push_to(&self, intake: &mut AnyIntake<'_>) -> Result<(), Error> {
        if let Some(rgb) = self.as_upright_rgb() {
            return intake.push(rgb);
        }
        let (sensor, mut buffer) = (self.sensor(), Vec::new());
        while let Some(y) = intake.skip().map(|offset| offset / sensor.stride)
            && y < sensor.size.height.into()
        {
            intake.push(self.read_row(y, &mut buffer))?;
        }
        Ok(())
    }

    /// Makes the transparent cells of a map of `size` not salient. An opaque shape on a transparent
    /// background is a subject, even if the scorer found none.
    pub(crate) fn apply_alpha(&self, size: Size, cells: &mut [u8], strength: &mut u8) {
        if !self.stored.color().has_alpha() {
            return;
        }
        if *strength < Map::PRESENT && self.compute_border_mean()[3] < HALF_OPAQUE {
            cells.fill(255);
            *strength = 255;
        }
        self.scale_by_alpha(size, cells);
        if cells.iter().all(|&cell| cell == 0) {
            *strength = 0;
        }
    }

    /// Multiplies each cell by the maximum alpha at the centers of its four quadrants.
    fn scale_by_alpha(&self, map: Size, cells: &mut [u8]) {
        let (frame, width) = (self.size(), usize::from(map.width));
        let get_quarter_points = |cell: usize, cells: u16, pixels: u16| {
            [1, 3].map(|quarter| {
                ((4 * cell + quarter) * usize::from(pixels) / (4 * usize::from(cells))) as u32
            })
        };
        for (index, cell) in cells.iter_mut().enumerate() {
            let [left, right] = get_quarter_points(index % width, map.width, frame.width);
            let [top, bottom] = get_quarter_points(index / width, map.height, frame.height);
            let positions = [(left, top), (right, top), (left, bottom), (right, bottom)];
            let alpha =
                positions.map(|(x, y)| self.get_pixel(x, y)[3]).into_iter().fold(0, u8::max);
            *cell = (u16::from(*cell) * u16::from(alpha) / 255) as u8;
        }
    }

    /// The stored pixels, if the core can take them as they are.
    fn as_upright_rgb(&self) -> Option<&RgbImage> {
        self.stored.as_rgb8().filter(|_| self.orientation == Orientation::NoTransforms)
    }

    fn read_row<'a>(&self, y: u32, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        buffer.resize(3 * usize::from(self.size().width), 0);
        let row = buffer.as_chunks_mut().0;
        if let (Some(stored), Orientation::NoTransforms) =
            (self.stored.as_rgba8(), self.orientation)
        {
            // The common case with alpha needs no dispatch for each pixel.
            let pixels = &stored.as_chunks().0[y as usize * row.len()..];
            for (rgb, &pixel) in row.iter_mut().zip(pixels) {
                *rgb = self.composite_on_matte(pixel);
            }
        } else {
            for (x, rgb) in (0..).zip(row) {
                *rgb = self.composite_on_matte(self.get_pixel(x, y));
            }
        }
        buffer
    }

    #[inline]
    fn get_pixel(&self, x: u32, y: u32) -> [u8; 4] {
        let (x, y) = self.to_stored_position(x, y);
        self.get_stored_pixel(x, y)
    }

    #[inline]
    fn get_stored_pixel(&self, x: u32, y: u32) -> [u8; 4] {
        let pixel = read_rgba(&self.stored, x, y);
        if let Some(window_level) = self.window_level
            && let Some(codes) = self.stored.as_flat_samples_u16()
        {
            let gray = window_level.apply(codes.samples[codes.in_bounds_index(0, x, y)]);
            return [gray, gray, gray, pixel[3]];
        }
        pixel
    }

    #[inline]
    fn composite_on_matte(&self, [red, green, blue, alpha]: [u8; 4]) -> [u8; 3] {
        let (foreground, alpha) = ([red, green, blue], u16::from(alpha));
        let blend = |i: usize| {
            u16::from(foreground[i]) * alpha + u16::from(self.matte_color[i]) * (255 - alpha)
        };
        [0, 1, 2].map(|i| ((blend(i) + 127) / 255) as u8)
    }

    /// An image with an opaque border gets that border's colour, so that transparent regions have
    /// no contrast. A shape on a transparent background gets white or dark grey, whichever
    /// contrasts more.
    fn choose_matte_color(&self) -> [u8; 3] {
        const SAMPLE_COUNT: u32 = 128;
        let (width, height) = self.stored.dimensions();
        let [red, green, blue, alpha] = self.compute_border_mean();
        if alpha >= HALF_OPAQUE {
            return [red, green, blue];
        }
        let map_axis =
            |length: u32| (0..SAMPLE_COUNT).map(move |i| (2 * i + 1) * length / (2 * SAMPLE_COUNT));
        let shape =
            self.compute_mean(map_axis(height).flat_map(|y| map_axis(width).map(move |x| (x, y))));
        let Luma([lightness]) = Rgba(shape).to_luma();
        [if lightness < 160 { 255 } else { 64 }; 3]
    }

    fn compute_border_mean(&self) -> [u8; 4] {
        let (width, height) = self.stored.dimensions();
        let rows = (0..width).flat_map(|x| [(x, 0), (x, height - 1)]);
        let columns = (0..height).flat_map(|y| [(0, y), (width - 1, y)]);
        self.compute_mean(rows.chain(columns))
    }

    /// The alpha-weighted mean colour at `positions`, and their mean alpha.
    fn compute_mean(&self, positions: impl Iterator<Item = (u32, u32)>) -> [u8; 4] {
        let (mut sums, mut alpha_sum, mut count) = ([0; 3], 0, 0);
        for (x, y) in positions {
            let [rgb @ .., alpha] = self.get_stored_pixel(x, y).map(u64::from);
            sums = [0, 1, 2].map(|i| sums[i] + rgb[i] * alpha);
            (alpha_sum, count) = (alpha_sum + alpha, count + 1);
        }
        let [red, green, blue] = sums.map(|sum| (sum / alpha_sum.max(1)) as u8);
        [red, green, blue, (alpha_sum / count) as u8]
    }

    /// Whether the stored axes are swapped, and whether the stored x and y are flipped.
    #[inline]
    fn get_axis_flips(&self) -> (bool, bool, bool) {
        match self.orientation {
            Orientation::NoTransforms => (false, false, false),
            Orientation::FlipHorizontal => (false, true, false),
            Orientation::FlipVertical => (false, false, true),
            Orientation::Rotate180 => (false, true, true),
            Orientation::Rotate90FlipH => (true, false, false),
            Orientation::Rotate90 => (true, false, true),
            Orientation::Rotate270 => (true, true, false),
            Orientation::Rotate270FlipH => (true, true, true),
        }
    }

    #[inline]
    fn to_stored_position(&self, x: u32, y: u32) -> (u32, u32) {
        let (swapped, flips_x, flips_y) = self.get_axis_flips();
        let (x, y) = if swapped { (y, x) } else { (x, y) };
        let map_axis = |coordinate, is_flipped, length| {
            if is_flipped { length - 1 - coordinate } else { coordinate }
        };
        (map_axis(x, flips_x, self.stored.width()), map_axis(y, flips_y, self.stored.height()))
    }
}

#[test]
fn crops_and_pixels_equal_the_image_crates_for_every_color_type_and_orientation() {
    let source = DynamicImage::from(image::ImageBuffer::from_fn(9, 7, |x, y| {
        Rgba([1, 2, 3, 4].map(|channel| ((x + 9 * y + 1) * channel * 7919) as u16))
    }));
    let images: [DynamicImage; 10] = [
        source.to_luma8().into(),
        source.to_luma_alpha8().into(),
        source.to_rgb8().into(),
        source.to_rgba8().into(),
        source.to_luma16().into(),
        source.to_luma_alpha16().into(),
        source.to_rgb16().into(),
        source.to_rgb32f().into(),
        source.to_rgba32f().into(),
        source,
    ];
    for stored in images {
        assert!(stored.pixels().all(|(x, y, pixel)| read_rgba(&stored, x, y) == pixel.0));
        for orientation in (1..=8).filter_map(Orientation::from_exif) {
            let image = Image { orientation, ..Image::new(stored.clone()).unwrap() };
            let mut expected = stored.clone();
            expected.apply_orientation(orientation);
            let window = Rect { x: 1, y: 2, width: 5, height: 3 };
            assert_eq!(image.crop(window), expected.crop_imm(1, 2, 5, 3), "{orientation:?}");
            let upright =
                Image { matte_color: image.matte_color, ..Image::new(expected.clone()).unwrap() };
            assert_eq!(image.to_rgb(), upright.to_rgb(), "{orientation:?}");
            assert_eq!(image.into_upright(), expected, "{orientation:?}");
        }
    }
}
