//! If the file `resample` exists, it holds a [`ResampleRequest`], and the harness resamples the
//! frame and does not score it. The image's bytes follow the [`Reply`](crate::Reply).

use core::ffi::CStr;

use bytemuck::{Pod, Zeroable};
use salient_core::{ImageFormat, ImageLayout, Rect};

/// In QEMU's working directory.
pub const RESAMPLE_FILE: &CStr = c"resample";

/// The region's x, y, width and height, and the image's format number, width and height.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ResampleRequest([u16; 7]);

impl ResampleRequest {
    /// Describes a resampling from `region` to an image of `layout`.
    pub fn new(region: Rect, layout: ImageLayout) -> Self {
        let (Rect { x, y, width, height }, ImageLayout { format, size }) = (region, layout);
        Self([x, y, width, height, format as u16, size.width, size.height])
    }

    /// The region and the layout, if the format is known.
    pub fn parse(self) -> Option<(Rect, ImageLayout)> {
        let [x, y, width, height, format, image_width, image_height] = self.0;
        let format = *ImageFormat::ALL.get(usize::from(format))?;
        Some((Rect { x, y, width, height }, ImageLayout::new(format, image_width, image_height)))
    }
}
