//! Reads the subject's region again, and refines the first map with it.

use super::method::Method;
use crate::memory::const_max;
use crate::score::Refinement;
use crate::{Error, Grid, ImageFormat, ImageLayout, Map, Resampler, Scorer, Sensor, Size};

/// Pushes a frame's chunks to a resampler.
pub(super) type FrameReader<'s> = &'s mut dyn FnMut(&mut Resampler<'_>) -> Result<(), Error>;

#[derive(Debug)]
pub(super) struct SecondPass<'a> {
    pub(super) sensor: Sensor,
    pub(super) memory: &'a mut [u8],
}

const fn create_layout(Size { width, height }: Size) -> ImageLayout {
    ImageLayout::new(ImageFormat::Rgb888, width, height)
}

impl SecondPass<'_> {
    /// The scratch for a landscape or a portrait region.
    pub(super) const fn scratch_bytes(sensor: &Sensor, method: &Method<'_>) -> usize {
        let (landscape, portrait) = (Size::new(64, 48), Size::new(48, 64));
        const_max([
            Resampler::scratch_bytes(sensor, create_layout(landscape)),
            Resampler::scratch_bytes(sensor, create_layout(portrait)),
            method.scratch_bytes(landscape),
            method.scratch_bytes(portrait),
        ])
    }

    /// Updates the first map in `cells`. `IS_JPEG` is a constant, so that one resampler is linked.
    pub(super) fn refine<const IS_JPEG: bool>(
        &mut self,
        refinement: Refinement,
        method: &Method<'_>,
        read_frame: FrameReader<'_>,
        scratch: &mut [u8],
        cells: &mut [u8],
    ) -> Result<(), Error> {
        let (region, layout) = (refinement.region(), create_layout(refinement.size()));
        let mut resampler = match IS_JPEG {
            true => Resampler::new_jpeg(&self.sensor, region, layout, scratch, self.memory),
            false => Resampler::new_raw(&self.sensor, region, layout, scratch, self.memory),
        }?;
        read_frame(&mut resampler)?;
        resampler.finish()?;
        refinement.apply(&MethodScorer(method), self.memory, scratch, cells).map(drop)
    }
}

struct MethodScorer<'s>(&'s Method<'s>);

impl Scorer for MethodScorer<'_> {
    fn scratch_needed(&self, grid: Size) -> usize {
        self.0.scratch_bytes(grid)
    }

    fn score<'m>(
        &self,
        grid: Grid<'_>,
        scratch: &mut [u8],
        cells: &'m mut [u8],
    ) -> Result<Map<'m>, Error> {
        self.0.score(grid, scratch, cells)
    }
}
