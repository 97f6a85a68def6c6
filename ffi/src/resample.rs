use core::ffi::c_void;

use salient_core::{Error, ImageFormat, ImageLayout, Rect, Resampler, Sensor};

use crate::lock::Lock;
use crate::pointer::{self, Slot};
use crate::{
    Failure, SALIENT_ERROR_ORDER, SALIENT_ERROR_SETTING, run_to_status, salient_rect_t,
    salient_sensor_t, salient_status_t,
};

/// R G B.
pub const SALIENT_IMAGE_RGB888: u32 = 0;
/// `RRRRRGGG GGGBBBBB`.
pub const SALIENT_IMAGE_RGB565BE: u32 = 1;
/// `GGGBBBBB RRRRRGGG`.
pub const SALIENT_IMAGE_RGB565LE: u32 = 2;
/// Luma.
pub const SALIENT_IMAGE_GRAY8: u32 = 3;
/// R G B, each an `int8_t` of the value less 128: a tensor with scale 1/255 and zero point -128.
pub const SALIENT_IMAGE_RGB888_SIGNED: u32 = 4;
/// Luma, likewise.
pub const SALIENT_IMAGE_GRAY8_SIGNED: u32 = 5;

/// The image that a resampler writes: upright, row-major, with interleaved channels and no padding.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct salient_image_layout_t {
    /// A `SALIENT_IMAGE_` constant.
    pub format: u32,
    /// In pixels, from 1 to 8192.
    pub width: u16,
    /// In pixels, from 1 to 8192.
    pub height: u16,
}

/// Crops a region of one frame and resizes it while the frame's bytes arrive. Do not copy or move it
/// once it is initialized.
#[derive(Debug)]
#[repr(C)]
pub struct salient_resampler_t {
    /// Private.
    pub opaque: [u64; 40],
}

struct Guarded {
    lock: Lock,
    /// `None` once the frame is finished.
    resampler: Option<Resampler<'static>>,
}

/// A caller's buffer and its length in bytes.
type Buffer = (*mut u8, usize);
type Constructor = fn(
    &Sensor,
    Rect,
    ImageLayout,
    &'static mut [u8],
    &'static mut [u8],
) -> Result<Resampler<'static>, Error>;

unsafe fn init_resampler(
    resampler: *mut salient_resampler_t,
    sensor: *const salient_sensor_t,
    region: *const salient_rect_t,
    layout: *const salient_image_layout_t,
    [scratch, pixels]: [Buffer; 2],
    new: Constructor,
) -> Result<(), Failure> {
    // SAFETY: the crate's contract, which also lets the resampler keep both buffers.
    unsafe {
        Slot::init(resampler, || {
            let (sensor, layout) = (pointer::read(sensor)?.to_core()?, pointer::read(layout)?);
            let salient_rect_t { x, y, width, height } = pointer::read(region)?;
            let format = ImageFormat::ALL.get(layout.format as usize);
            let format = *format.ok_or(Failure(SALIENT_ERROR_SETTING))?;
            pointer::require_disjoint(
                &pointer::get_address_range(scratch.0, scratch.1),
                &pointer::get_address_range(pixels.0, pixels.1),
            )?;
            let resampler = new(
                &sensor,
                Rect { x, y, width, height },
                ImageLayout::new(format, layout.width, layout.height),
                pointer::as_slice_mut(scratch.0, scratch.1)?,
                pointer::as_slice_mut(pixels.0, pixels.1)?,
            )?;
            Ok(Guarded { lock: Lock::default(), resampler: Some(resampler) })
        })
    }
}

/// Runs `operation` on the resampler, unless this call has interrupted another one on it.
unsafe fn run_on_resampler(
    resampler: *mut salient_resampler_t,
    operation: impl FnOnce(&mut Option<Resampler<'static>>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    // SAFETY: the crate's contract. `get` succeeds only where `init` has put a value.
    let guarded = unsafe { Slot::<Guarded>::get(resampler)? };
    // SAFETY: the lock excludes every other call.
    unsafe { (*guarded).lock.try_run(|| operation(&mut (*guarded).resampler)) }
}

/// Initializes `resampler` for one raw frame, from `region` to an image of `layout`, which is made
/// upright by the sensor's rotation. Until `salient_resampler_finish` it keeps `scratch`, which needs
/// `SALIENT_RESAMPLER_SCRATCH_BYTES`, and `pixels`, which needs 3, 2 or 1 bytes for each pixel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_resampler_init(
    resampler: *mut salient_resampler_t,
    sensor: *const salient_sensor_t,
    region: *const salient_rect_t,
    layout: *const salient_image_layout_t,
    scratch: *mut u8,
    scratch_bytes: usize,
    pixels: *mut c_void,
    pixels_bytes: usize,
) -> salient_status_t {
    let buffers = [(scratch, scratch_bytes), (pixels.cast(), pixels_bytes)];
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        init_resampler(resampler, sensor, region, layout, buffers, Resampler::new_raw)
    })
}

/// The same for `SALIENT_FORMAT_JPEG`. `scratch` needs `SALIENT_JPEG_RESAMPLER_SCRATCH_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_jpeg_resampler_init(
    resampler: *mut salient_resampler_t,
    sensor: *const salient_sensor_t,
    region: *const salient_rect_t,
    layout: *const salient_image_layout_t,
    scratch: *mut u8,
    scratch_bytes: usize,
    pixels: *mut c_void,
    pixels_bytes: usize,
) -> salient_status_t {
    let buffers = [(scratch, scratch_bytes), (pixels.cast(), pixels_bytes)];
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        init_resampler(resampler, sensor, region, layout, buffers, Resampler::new_jpeg)
    })
}

/// Consumes the frame's next bytes. Push the whole frame, in chunks of any length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_resampler_push(
    resampler: *mut salient_resampler_t,
    chunk: *const u8,
    chunk_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        run_on_resampler(resampler, |resampler| {
            let resampler = resampler.as_mut().ok_or(Failure(SALIENT_ERROR_ORDER))?;
            Ok(resampler.push(pointer::as_slice(chunk, chunk_bytes)?)?)
        })
    })
}

/// Ends the frame. On success the pixels hold the image. The next frame needs a new `_init`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_resampler_finish(
    resampler: *mut salient_resampler_t,
) -> salient_status_t {
    let finish = |resampler: &mut Option<Resampler<'_>>| {
        resampler.take().ok_or(Failure(SALIENT_ERROR_ORDER))?.finish()?;
        Ok(())
    };
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { run_on_resampler(resampler, finish) })
}
