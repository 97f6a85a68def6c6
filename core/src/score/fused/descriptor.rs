//! What a weights file says about `fused`'s network. `docs/training.md` gives the bytes.

use core::ops::RangeInclusive;

use super::color_model::TILE_SIZE;
use crate::nn::weights::{self, LayerReader};
use crate::nn::{Architecture, ConvShape, is_supported_channel_count};
use crate::{Error, Size};

/// The largest input. A row of the prior then fits the bits of a `u64`.
const MAX_VIEW: Size = Size::new(128, 96);
/// The flag for the auxiliary colour features.
const COLOR_CUES: u8 = 1;
/// The flag for the auxiliary position feature.
const POSITION: u8 = 2;

/// The bytes between the header and the layers, in a file of format 2.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Descriptor {
    view: [u8; 2],
    stem_kernel_size: u8,
    stem_stride: u8,
    feature_flags: u8,
    refiner_kernel_size: u8,
    /// The refiner's hidden channels, or 0 if it is one linear layer.
    pub(super) refiner_channels: u8,
    /// The global logit from which a frame has a subject.
    pub(super) threshold_q4: i8,
    pub(super) architecture: Architecture,
    reserved: u8,
}

impl Descriptor {
    /// The one network that files of format 1 hold.
    pub(super) const FORMAT_1: Self = Self {
        view: [64, 48],
        stem_kernel_size: 3,
        stem_stride: 2,
        feature_flags: COLOR_CUES | POSITION,
        refiner_kernel_size: 4,
        refiner_channels: 16,
        threshold_q4: 0,
        architecture: Architecture::new([[16, 0, 1], [32, 1, 2], [64, 2, 2], [96, 3, 0], [0; 3]]),
        reserved: 0,
    };

    /// The descriptor and the layers of a file whose header is valid.
    pub(super) const fn parse(file: &[u8]) -> (Self, LayerReader<'_>) {
        let (version, body) = weights::split_header(file);
        match (version, body.split_first_chunk::<{ size_of::<Self>() }>()) {
            (2, Some((bytes, layers))) => (bytemuck::must_cast(*bytes), LayerReader::new(layers)),
            _ => (Self::FORMAT_1, LayerReader::new(body)),
        }
    }

    /// The network's input size, whatever the grid.
    pub(super) const fn view(&self) -> Size {
        Size::new(self.view[0] as u16, self.view[1] as u16)
    }

    /// Whether the stem and the refiner also read [`ColorCues`](super::color_cues::ColorCues).
    pub(super) const fn has_color_cues(&self) -> bool {
        self.feature_flags & COLOR_CUES != 0
    }

    /// Whether the stem also reads the squared distance from the view's centre.
    pub(super) const fn has_position(&self) -> bool {
        self.feature_flags & POSITION != 0
    }

    /// The prior's logits that the refiner corrects, which are under 5.
    pub(super) const fn uncertain_logits_q4(&self) -> RangeInclusive<i8> {
        match (self.has_color_cues(), self.refiner_channels) {
            // Format 1's bound of −5.
            (true, _) => -79..=79,
            // A linear refiner also darkens the background, so a higher bound than −3 costs MAE.
            (false, 0) => -47..=79,
            // Refining logits under −2.5 gains 0.0001 of max F on DUTS-TR.
            (false, _) => -39..=79,
        }
    }

    pub(super) const fn stem_shape(&self) -> ConvShape {
        ConvShape {
            kernel_size: self.stem_kernel_size as usize,
            stride: self.stem_stride as usize,
            channels: 3,
            extra_inputs: 2 * self.has_color_cues() as usize + self.has_position() as usize,
        }
    }

    /// The refiner's channels are the prior, the local and the global log-likelihood ratio and,
    /// with colour cues, the border contrast.
    pub(super) const fn refiner_shape(&self) -> ConvShape {
        ConvShape {
            kernel_size: self.refiner_kernel_size as usize,
            stride: 2,
            channels: 3 + self.has_color_cues() as usize,
            extra_inputs: 0,
        }
    }

    /// The size of the stem's output. The stem's stride is 2 or 4.
    pub(super) const fn finest_size(&self) -> Size {
        let shift = self.stem_stride / 2 % 16;
        Size::new(self.view().width >> shift, self.view().height >> shift)
    }

    /// The prior has half the view's size, so each cell of the finest level gives 1 or 4 logits.
    pub(super) const fn head_output_count(&self) -> usize {
        if self.stem_stride == 4 { 4 } else { 1 }
    }

    /// The outputs of the refiner's first layer.
    pub(super) const fn refiner_output_count(&self) -> usize {
        if self.refiner_channels == 0 { 4 } else { self.refiner_channels as usize }
    }

    /// Whether the engine and its kernels can run this network.
    fn is_supported(&self) -> bool {
        let [width, height] = self.view;
        let stride = usize::from(self.stem_stride);
        (1..=width).contains(&height)
            && width <= MAX_VIEW.width as u8
            && height <= MAX_VIEW.height as u8
            && self.feature_flags <= COLOR_CUES | POSITION
            && self.stem_shape().is_supported()
            && self.refiner_shape().is_supported()
            && self.architecture.is_supported(self.finest_size())
            && usize::from(width).is_multiple_of(stride)
            && usize::from(height).is_multiple_of(stride * self.architecture.downsampling_factor())
            && usize::from(height).is_multiple_of(TILE_SIZE)
            && (self.refiner_channels == 0 || is_supported_channel_count(self.refiner_channels))
            && self.reserved == 0
    }
}

/// Checks the header, the descriptor and every layer, so that no later read fails.
pub(super) fn validate_file(file: &[u8]) -> Result<(), Error> {
    weights::validate_header(file, 1..=2)?;
    let (descriptor, mut layers) = Descriptor::parse(file);
    if !descriptor.is_supported() {
        return Err(Error::WeightsDesign);
    }
    let channels = descriptor.architecture.finest_channels();
    layers.read_dense(descriptor.stem_shape().input_count(), channels)?;
    layers.validate_u_net(&descriptor.architecture)?;
    layers.read_dense(channels, descriptor.head_output_count())?;
    let refiner_outputs = descriptor.refiner_output_count();
    layers.read_dense(descriptor.refiner_shape().input_count(), refiner_outputs)?;
    if descriptor.refiner_channels > 0 {
        layers.read_dense(refiner_outputs, 4)?;
    }
    layers.validate_end()
}
