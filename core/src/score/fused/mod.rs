//! A small U-net's prior, refined by colour histograms.

mod color_cues;
mod color_model;
mod descriptor;
mod palette;
mod prior;
mod refiner;
mod stem;
mod view;

use super::{Scorer, Trace, scene};
use crate::color::Color;
use crate::invariant::DebugUnwrap;
use crate::math::sigmoid_u8;
use crate::memory::{alloc_slice, alloc_value, bytes_for, const_max, require_length};
#[cfg(feature = "weights")]
use crate::nn::weights::Aligned;
use crate::nn::{Network, Tensor};
use crate::{Error, Grid, Map, Rect, Size, kernel};
use color_cues::ColorCues;
use color_model::ColorModel;
use descriptor::Descriptor;
use palette::{PALETTE_SIZE, QUANTIZER, quantize_view};
use prior::Prior;
pub use view::Orientation;
use view::View;

/// The default method, and by far the most accurate: see `docs/fused.md`.
///
/// A small U-net predicts a coarse map, the prior. That weights regional colour histograms of
/// the foreground and the background, and the last layers combine the prior with their
/// log-likelihood ratios. The weights file describes the network.
#[derive(Clone, Copy)]
pub struct Fused<'w> {
    file: &'w [u8],
}

/// The weights that come with the crate. Each takes flash only if it is used. They were trained
/// on research data that states no licence: see `weights/README.md`.
#[cfg(feature = "weights")]
impl Fused<'static> {
    /// For 32 KiB of RAM and 72 KiB of flash.
    pub const SMALL: Self =
        Self { file: &Aligned([], *include_bytes!("../../../weights/small.bin")).1 };
    /// For 48 KiB of RAM and 160 KiB of flash.
    pub const MEDIUM: Self =
        Self { file: &Aligned([], *include_bytes!("../../../weights/medium.bin")).1 };
    /// The default, which is [`MEDIUM`](Self::MEDIUM).
    pub const BUILT_IN: Self = Self::MEDIUM;
}

#[cfg(feature = "weights")]
const _: () = assert!(Fused::MEDIUM.model_scratch_bytes() <= Fused::scratch_bytes(Size::new(1, 1)));

impl<'w> Fused<'w> {
    /// Checks a weights file from `training/`, and uses it in place.
    ///
    /// # Errors
    /// If it is no such file, is damaged, is of a later version, or its network is too large.
    pub fn new(file: &'w [u8]) -> Result<Self, Error> {
        descriptor::validate_file(file).map(|()| Self { file })
    }

    /// The weights file.
    pub fn file(&self) -> &'w [u8] {
        self.file
    }

    /// Enough scratch for both built-in models and for any file of format 1, on every grid.
    pub const fn scratch_bytes(_grid: Size) -> usize {
        const { scratch_bytes(&Descriptor::FORMAT_1) }
    }

    /// The scratch that these weights need, on every grid.
    ///
    /// ```
    /// # #[cfg(feature = "weights")]
    /// let scratch = [0_u8; salient_core::Fused::SMALL.model_scratch_bytes()];
    /// ```
    pub const fn model_scratch_bytes(&self) -> usize {
        scratch_bytes(&Descriptor::parse(self.file).0)
    }
}

/// The palette is live throughout. The stages reuse the rest.
const fn scratch_bytes(descriptor: &Descriptor) -> usize {
    let (view, finest) = (descriptor.view(), descriptor.finest_size());
    let u_net_bytes = Tensor::bytes(descriptor.architecture.finest_channels(), finest)
        + const_max([
            stem::scratch_bytes(descriptor),
            descriptor.architecture.scratch_bytes(finest),
        ]);
    let refiner_bytes = bytes_for::<[u32; 2]>(view.height as usize / 2)
        + ColorModel::bytes(view)
        + const_max([ColorModel::scratch_bytes(view), refiner::scratch_bytes(descriptor)]);
    bytes_for::<Color>(PALETTE_SIZE)
        + bytes_for::<u8>(view.area())
        + bytes_for::<ColorCues>(1)
        + const_max([
            scene::SCRATCH_BYTES,
            bytes_for::<[u8; 3]>(view.area()) + QUANTIZER.scratch_bytes(),
            bytes_for::<i8>(view.area() / 4) + const_max([u_net_bytes, refiner_bytes]),
        ])
}

impl core::fmt::Debug for Fused<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Fused").finish_non_exhaustive()
    }
}

impl Scorer for Fused<'_> {
    fn scratch_needed(&self, _grid: Size) -> usize {
        self.model_scratch_bytes()
    }

    fn score<'m>(
        &self,
        grid: Grid<'_>,
        scratch: &mut [u8],
        cells: &'m mut [u8],
    ) -> Result<Map<'m>, Error> {
        self.trace(grid, scratch, cells, &mut super::scorer::ignore_trace)
    }

    fn trace<'m>(
        &self,
        grid: Grid<'_>,
        scratch: &mut [u8],
        cells: &'m mut [u8],
        probe: &mut impl FnMut(Trace<'_>),
    ) -> Result<Map<'m>, Error> {
        let (descriptor, layers) = Descriptor::parse(self.file);
        // Read first, so that firmware whose only model has no cues does not link their code.
        let has_cues = descriptor.has_color_cues();
        let mut scratch = require_length(scratch, scratch_bytes(&descriptor))?;
        let map = require_length(cells, grid.size.area())?;
        let (grid, placement, aperture) = scene::prepare_for_network(grid, scratch)?;
        probe(Trace::Scene(grid.cells, placement.scene));

        let scene_size = grid.size;
        let bounds = aperture
            .as_ref()
            .map_or(Rect::whole(scene_size), |aperture| aperture.view_bounds(scene_size));
        let (size, mut view) = (descriptor.view(), View::new(grid, bounds, descriptor.view()));
        let palette = alloc_slice(&mut scratch, PALETTE_SIZE)?;
        let indices = alloc_slice(&mut scratch, size.area())?;
        let cues: &mut ColorCues = alloc_value(&mut scratch)?;
        let palette = quantize_view(&view, scratch, palette, indices, probe)?;
        if has_cues {
            cues.compute(palette, indices, size);
            probe(Trace::ColorFeatures(cues.0.get(..palette.len()).debug_unwrap()));
        }
        let cues = has_cues.then_some(&*cues);

        let transposed = view.orientation.transposed;
        let network = &mut Network { layers, transposed, spare_memory: &mut [] };
        let architecture = &descriptor.architecture;
        let logits = alloc_slice(&mut scratch, size.area() / 4)?;
        let mut work = &mut *scratch;
        let finest =
            &mut Tensor::new(&mut work, architecture.finest_channels(), descriptor.finest_size())?;
        stem::run_stem(network, &descriptor, &view, cues.zip(Some(indices)), work, finest)?;
        network.spare_memory = view.take_memory();
        let strength_q4 = network.run_u_net(architecture, finest, work)?;
        network.run_head(descriptor.head_output_count(), finest, work, logits)?;
        probe(Trace::Prior(logits));

        let uncertainty_mask = alloc_slice(&mut scratch, size.dimensions().1 / 2)?;
        let prior = Prior::new(logits, size, descriptor.uncertain_logits_q4(), uncertainty_mask);
        let model = ColorModel::fit(&prior, (palette, indices), cues, size, &mut scratch)?;
        refiner::run_refiner(network, &descriptor, &prior, &model, scratch, indices, probe)?;
        kernel::fill_zeros(map);
        view.write_map(indices, map);
        if let Some(aperture) = aperture {
            aperture.mask(map, scene_size);
        }
        // In a flat frame the network would still predict a subject, from position alone.
        if palette.len() == 1 {
            map.fill(0);
            return placement.make_map(map, 0);
        }
        placement.make_map(map, sigmoid_u8(strength_q4.saturating_sub(descriptor.threshold_q4)))
    }
}
