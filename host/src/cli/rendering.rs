//! What a command writes for a frame, as an image or as a frame of video.

use anyhow::{Result, bail};
use image::{DynamicImage, RgbImage};
use salient::image::resize;
use salient::input::Frame;
use salient::io::Planes;
use salient::output::Target;
use salient::pipeline::{resample_region, with_image};
use salient::{Saliency, draw};
use salient_core::decide::Objects;
use salient_core::track::Tracked;
use salient_core::{ImageLayout, Rect, Rotation, Size};

/// Describes an output. No pixel is computed unless it is written.
pub enum Rendering {
    Map(Saliency),
    Drawing(Drawing),
    /// `window`, scaled to `size` if there is one.
    Crop {
        window: Rect,
        size: Option<Size>,
    },
    /// The bytes that the core's resampler makes of `window`.
    Tensor {
        window: Rect,
        layout: ImageLayout,
        rotation: Rotation,
    },
}

/// What to draw over the frame.
pub enum Drawing {
    Overlay(Saliency),
    Objects(Box<Objects>),
    Tracks(Vec<Tracked>),
}

impl Drawing {
    fn draw_on(&self, canvas: &mut RgbImage) -> Result<()> {
        match self {
            Self::Overlay(saliency) => draw::overlay(canvas, &saliency.to_image()?),
            Self::Objects(objects) => draw::boxes(canvas, objects),
            Self::Tracks(tracks) => draw::tracked(canvas, tracks),
        }
        Ok(())
    }
}

impl Rendering {
    /// Renders `frame` and saves it as an image. The outer error is from rendering, and the inner
    /// from saving.
    pub fn save_image(&self, frame: &Frame, target: &Target) -> Result<Result<()>> {
        match self {
            &Self::Tensor { window, layout, rotation } => {
                Ok(target.write(&resample_region(frame, rotation, window, layout)?))
            }
            Self::Map(saliency) => Ok(target.save(&saliency.to_image()?.into(), None)),
            Self::Drawing(drawing) => with_image(frame, |image| {
                let (mut canvas, profile) = image.to_canvas();
                drawing.draw_on(&mut canvas)?;
                Ok(target.save(&canvas.into(), profile))
            }),
            Self::Crop { window, size } => with_image(frame, |image| {
                let cropped: DynamicImage = match *size {
                    Some(size) if size != window.size() => {
                        resize::to_fill(image.crop(*window), size)?
                    }
                    _ => image.crop(*window),
                };
                Ok(target.save(&cropped, image.profile()))
            }),
        }
    }

    /// Renders `frame` for Y4M, with the matrix of its sensor.
    pub fn to_planes(&self, frame: &Frame, is_interlaced: bool) -> Result<Planes<'static>> {
        let matrix = frame.sensor().matrix;
        match self {
            Self::Tensor { .. } => bail!("--pixel-format cannot be written as Y4M"),
            Self::Map(saliency) => Planes::from_gray(&saliency.to_image()?, matrix),
            Self::Drawing(drawing) => with_image(frame, |image| {
                let mut canvas = image.to_rgb();
                drawing.draw_on(&mut canvas)?;
                Planes::from_rgb(&canvas, matrix)
            }),
            Self::Crop { window, size } => {
                let planes = match Planes::borrow_i420(frame) {
                    Some(planes) => planes,
                    None => with_image(frame, |image| Planes::from_rgb(&image.to_rgb(), matrix))?,
                };
                planes.crop(*window, size.unwrap_or(window.size()), is_interlaced)
            }
        }
    }
}
