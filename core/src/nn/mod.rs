//! The 8-bit inference engine, and the weights file that it reads.
//!
//! A network is a [`PatchConv`] stem, a U-net with global context, and a dense head. The caller
//! supplies the stem's input rows. Activations are `i8` with 4 fractional bits.
//!
//! Layers are stored in execution order and used in place, so [`Network`] reads each one as it
//! runs it.

mod architecture;
mod conv;
mod tensor;
mod u_net;
pub(crate) mod weights;

pub(crate) use architecture::{Architecture, ConvShape, is_supported_channel_count};
pub(crate) use conv::{ALL_COLUMNS, PatchConv};
pub(crate) use tensor::{Tensor, accumulate_dense, alloc_batches};
use weights::LayerReader;

/// The state of one forward pass.
pub(crate) struct Network<'w> {
    /// The layers that have not run yet.
    pub(crate) layers: LayerReader<'w>,
    /// Whether the input's rows and columns are swapped, so that every kernel must be too.
    pub(crate) transposed: bool,
    /// Memory that nothing else needs during the pass. It only speeds layers up, and may be empty.
    pub(crate) spare_memory: &'w mut [u8],
}

impl Network<'_> {
    /// The longer of `scratch` and the spare memory, for [`Dense::with_workspace`].
    ///
    /// [`Dense::with_workspace`]: crate::kernel::Dense::with_workspace
    pub(crate) fn select_workspace<'s>(&'s mut self, scratch: &'s mut [u8]) -> &'s mut [u8] {
        if scratch.len() < self.spare_memory.len() { self.spare_memory } else { scratch }
    }
}
