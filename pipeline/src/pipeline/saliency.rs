//! An owned saliency map.

use anyhow::Result;
use image::GrayImage;
use salient_core::decide::{self, Objects};
use salient_core::{Map, Rect, Rotation, Size, Upscaler};

use crate::image::limits::reserve_memory;
use crate::reference::Plane;

/// A [`Map`] that owns its cells. The reference engine's may be finer than a `Map` can be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Saliency {
    /// From 0 to 255, row by row.
    pub cells: Vec<u8>,
    /// The size in cells.
    pub size: Size,
    /// The size in pixels.
    pub frame: Size,
    /// The part of the frame that the cells cover, if not all of it.
    pub window: Option<Rect>,
    /// See [`Map::rotation`].
    pub rotation: Rotation,
    /// See [`Map::strength`].
    pub strength: u8,
}

impl From<Map<'_>> for Saliency {
    fn from(map: Map<'_>) -> Self {
        let cells = map.cells().to_vec();
        let covered @ Rect { x, y, width, height } = map.window();
        let (frame, window) =
            (Size::new(x + width, y + height), (x > 0 || y > 0).then_some(covered));
        Self {
            cells,
            size: map.size(),
            frame,
            window,
            rotation: map.rotation(),
            strength: map.strength(),
        }
    }
}

impl Saliency {
    /// The pixels that the cells cover.
    pub fn covered(&self) -> Rect {
        self.window.unwrap_or(Rect::whole(self.frame))
    }

    /// Sets the whole frame's size, which a [`Map`] of a window does not store.
    #[must_use]
    pub fn within(self, frame: Size) -> Self {
        let window = Some(self.covered()).filter(|&covered| covered != Rect::whole(frame));
        Self { frame, window, ..self }
    }

    /// For the core's decisions. Fails on a grid that is finer than the core's limit.
    pub fn map(&self) -> Result<Map<'_>> {
        let covered = self.covered();
        Ok(Map::new(&self.cells, self.size, covered.size(), self.strength)?
            .placed_at(covered.x, covered.y)?
            .with_rotation(self.rotation))
    }

    /// The objects, best first.
    pub fn objects(&self) -> Result<Objects> {
        let mut scratch = vec![0; decide::objects_scratch_bytes(self.size)];
        Ok(decide::objects(&self.map()?, &mut scratch)?)
    }

    /// The map at the frame's size. It is zero outside any window.
    pub fn to_image(&self) -> Result<GrayImage> {
        let size = self.covered().size();
        // The map, and its encoding.
        let _reservation = reserve_memory(2 * self.frame.area() as u64)?;
        let mut pixels = Vec::with_capacity(size.area());
        if let Ok(map) = self.map() {
            let mut scratch = vec![0; Upscaler::scratch_bytes(size.width)];
            let mut upscaler = Upscaler::new(map, size, &mut scratch)?;
            while let Some(row) = upscaler.next_row() {
                pixels.extend_from_slice(row);
            }
        } else {
            let fine = Plane::new(self.size, self.cells.iter().map(|&cell| [f64::from(cell)]));
            pixels.extend(fine.resized(size).cells.iter().map(|[value]| value.round() as u8));
        }
        if let Some(window) = self.window {
            pixels = Plane { size, cells: pixels }.padded(window, self.frame).cells;
        }
        let image = GrayImage::from_raw(self.frame.width.into(), self.frame.height.into(), pixels);
        Ok(image.expect("a pixel for each position in the frame"))
    }
}
