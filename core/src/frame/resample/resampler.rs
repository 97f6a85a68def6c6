use core::fmt;

use super::image::{OutputImage, unrotate_size};
use super::jpeg::JpegReducer;
use super::layout::ImageLayout;
use super::raw::RawReducer;
use super::upsample::upsample;
use crate::error::{Error, require};
use crate::frame::format::Format;
use crate::frame::sensor::Sensor;
use crate::geometry::{Rect, Size};
use crate::memory::require_length;

/// Crops a region of one frame and resizes it, up or down, while the frame's bytes arrive: a
/// classifier's input tensor, or a thumbnail. It needs no frame buffer.
///
/// A resampler serves one frame, so its scratch is free again after [`finish`](Self::finish).
///
/// ```
/// use salient_core::{Format, ImageFormat, ImageLayout, Rect, Resampler, Sensor};
///
/// const SENSOR: Sensor = Sensor::new(Format::Gray8, 4, 1);
/// const LAYOUT: ImageLayout = ImageLayout::new(ImageFormat::Gray8, 4, 1);
/// let mut scratch = [0; Resampler::scratch_bytes(&SENSOR, LAYOUT)];
/// let mut pixels = [0; LAYOUT.bytes()];
///
/// let region = Rect { x: 1, y: 0, width: 2, height: 1 };
/// let mut resampler = Resampler::new(&SENSOR, region, LAYOUT, &mut scratch, &mut pixels)?;
/// resampler.push(&[9, 100])?;
/// resampler.push(&[200, 9])?;
/// assert_eq!(resampler.finish()?, [100, 125, 175, 200]);
/// # Ok::<(), salient_core::Error>(())
/// ```
pub struct Resampler<'a> {
    reducer: Reducer<'a>,
    /// The size that `reducer` writes, in the sensor's orientation.
    reduced_size: Size,
    image: OutputImage<'a>,
}

/// Each reducer is called through pointers, so only the constructor that sets them links its code.
enum Reducer<'a> {
    Raw {
        reducer: RawReducer<'a>,
        push: fn(&mut RawReducer<'_>, &[u8], &mut OutputImage<'_>) -> Result<(), Error>,
        finish: fn(&mut RawReducer<'_>, &mut OutputImage<'_>) -> Result<(), Error>,
    },
    Jpeg {
        reducer: JpegReducer<'a>,
        push: fn(&mut JpegReducer<'_>, &[u8], &mut OutputImage<'_>) -> Result<(), Error>,
        finish: fn(&mut JpegReducer<'_>, &mut OutputImage<'_>) -> Result<(), Error>,
    },
}

impl<'a> Resampler<'a> {
    /// The scratch for any region of `sensor`'s frames.
    pub const fn scratch_bytes(sensor: &Sensor, layout: ImageLayout) -> usize {
        let column_count = unrotate_size(layout.size, sensor.rotation).width as usize;
        match sensor.format {
            Format::Jpeg => JpegReducer::memory_bytes(column_count),
            _ => RawReducer::memory_bytes(sensor, column_count),
        }
    }

    /// Creates a resampler from `region`, in the frame's pixels, to an image of `layout` in
    /// `pixels`. The image is set upright by `sensor.rotation`. `sensor.window` has no effect.
    ///
    /// It links the code for both raw formats and JPEG.
    ///
    /// # Errors
    /// If `sensor` or `layout` is invalid, `region` is empty or not inside the frame, `scratch` is
    /// shorter than [`scratch_bytes`](Self::scratch_bytes), or `pixels` than [`ImageLayout::bytes`].
    pub fn new(
        sensor: &Sensor,
        region: Rect,
        layout: ImageLayout,
        scratch: &'a mut [u8],
        pixels: &'a mut [u8],
    ) -> Result<Self, Error> {
        match sensor.format {
            Format::Jpeg => Self::new_jpeg(sensor, region, layout, scratch, pixels),
            _ => Self::new_raw(sensor, region, layout, scratch, pixels),
        }
    }

    /// As [`new`](Self::new) for a raw format. It links no JPEG decoder.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if the format is JPEG.
    pub fn new_raw(
        sensor: &Sensor,
        region: Rect,
        layout: ImageLayout,
        scratch: &'a mut [u8],
        pixels: &'a mut [u8],
    ) -> Result<Self, Error> {
        sensor.frame_bytes()?;
        let (image, reduced_size) = prepare_image(sensor, region, layout, pixels)?;
        let memory = &mut require_length(scratch, Self::scratch_bytes(sensor, layout))?;
        let is_gray = layout.format.pixel_bytes() == 1;
        let reducer = Reducer::Raw {
            reducer: RawReducer::new(sensor, region, reduced_size, is_gray, memory)?,
            push: |reducer, chunk, image| reducer.push(chunk, image),
            finish: |reducer, image| reducer.finish(image),
        };
        Ok(Self { reducer, reduced_size, image })
    }

    /// As [`new`](Self::new) for JPEG. It links no raw format's code.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if the format is not JPEG.
    pub fn new_jpeg(
        sensor: &Sensor,
        region: Rect,
        layout: ImageLayout,
        scratch: &'a mut [u8],
        pixels: &'a mut [u8],
    ) -> Result<Self, Error> {
        if sensor.format != Format::Jpeg {
            return Err(Error::WrongIntake);
        }
        sensor.check()?;
        let (image, reduced_size) = prepare_image(sensor, region, layout, pixels)?;
        let memory = &mut require_length(scratch, Self::scratch_bytes(sensor, layout))?;
        let reducer = Reducer::Jpeg {
            reducer: JpegReducer::new(sensor, region, reduced_size, memory)?,
            push: |reducer, chunk, image| reducer.push(chunk, image),
            finish: |reducer, image| reducer.finish(image),
        };
        Ok(Self { reducer, reduced_size, image })
    }

    /// Consumes the frame's next bytes. Push the whole frame, in chunks of any length.
    ///
    /// # Errors
    /// If the frame is too long or cannot be decoded. [`finish`](Self::finish) then fails too.
    pub fn push(&mut self, chunk: &[u8]) -> Result<(), Error> {
        match &mut self.reducer {
            Reducer::Raw { reducer, push, .. } => push(reducer, chunk, &mut self.image),
            Reducer::Jpeg { reducer, push, .. } => push(reducer, chunk, &mut self.image),
        }
    }

    /// Ends the frame, and returns the image's bytes.
    ///
    /// # Errors
    /// If the frame has the wrong length or cannot be decoded. The pixels are then unspecified.
    pub fn finish(mut self) -> Result<&'a mut [u8], Error> {
        match &mut self.reducer {
            Reducer::Raw { reducer, finish, .. } => finish(reducer, &mut self.image),
            Reducer::Jpeg { reducer, finish, .. } => finish(reducer, &mut self.image),
        }?;
        upsample(&mut self.image, self.reduced_size);
        Ok(self.image.into_bytes())
    }

    /// Resamples a complete frame that is in memory.
    ///
    /// # Errors
    /// As [`finish`](Self::finish).
    pub fn whole(mut self, frame: &[u8]) -> Result<&'a mut [u8], Error> {
        self.push(frame)?;
        self.finish()
    }
}

/// Validates `region` and `layout`. Returns the image, and the size that `region` is reduced to:
/// no larger than the image, nor than the region's own resolution.
fn prepare_image<'a>(
    sensor: &Sensor,
    region: Rect,
    layout: ImageLayout,
    pixels: &'a mut [u8],
) -> Result<(OutputImage<'a>, Size), Error> {
    let Size { width, height } = sensor.size;
    require!("the region's width", region.width, 1, width);
    require!("the region's height", region.height, 1, height);
    require!("the region's x", region.x, 0, width - region.width);
    require!("the region's y", region.y, 0, height - region.height);
    require!("the image's width", layout.size.width, 1, ImageLayout::MAX_DIMENSION);
    require!("the image's height", layout.size.height, 1, ImageLayout::MAX_DIMENSION);
    let image = OutputImage::new(require_length(pixels, layout.bytes())?, layout, sensor.rotation);
    // Bayer has one colour for each 2×2 sites.
    let block_length = if sensor.format.red_site().is_some() { 2 } else { 1 };
    let reduced_size = Size::new(
        region.width.div_ceil(block_length).min(image.size.width),
        region.height.div_ceil(block_length).min(image.size.height),
    );
    Ok((image, reduced_size))
}

impl fmt::Debug for Resampler<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resampler").field("size", &self.image.size).finish_non_exhaustive()
    }
}
