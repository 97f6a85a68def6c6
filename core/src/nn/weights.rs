//! The weights file: a header, the network's descriptor, and its layers in execution order.
//! `docs/training.md` gives the bytes.

use core::ops::RangeInclusive;

use bytemuck::must_cast_slice;

use super::architecture::{Architecture, Level};
use crate::Error;
use crate::kernel::{Filters, Matrix, Requantization};

const MAGIC: [u8; 4] = *b"SALW";
/// The magic number, the format version and the body's Adler-32 checksum.
const HEADER_BYTES: usize = 12;

/// Weights run at any address, but Cortex-M loads them faster from word-aligned ones.
#[repr(C)]
pub(crate) struct Aligned<T>(pub(crate) [u32; 0], pub(crate) T);

/// Checks the magic number, that the format version is among `versions`, and the checksum.
pub(crate) fn validate_header(file: &[u8], versions: RangeInclusive<u32>) -> Result<(), Error> {
    let Some((header, body)) = file.split_first_chunk::<HEADER_BYTES>() else {
        return Err(Error::Weights);
    };
    let [MAGIC, version, checksum] = bytemuck::must_cast::<_, [[u8; 4]; 3]>(*header) else {
        return Err(Error::Weights);
    };
    let found = u32::from_le_bytes(version);
    if !versions.contains(&found) {
        return Err(Error::WeightsVersion { found });
    }
    if adler2::adler32_slice(body) == u32::from_le_bytes(checksum) {
        Ok(())
    } else {
        Err(Error::Weights)
    }
}

/// The format version and the body of a file that has passed [`validate_header`].
pub(crate) const fn split_header(file: &[u8]) -> (u8, &[u8]) {
    match file.split_first_chunk::<HEADER_BYTES>() {
        Some((header, body)) => (header[MAGIC.len()], body),
        None => (0, &[]),
    }
}

/// A cursor over a file's layers. Each read fails with [`Error::Weights`] past the file's end.
pub(crate) struct LayerReader<'w>(&'w [u8]);

impl<'w> LayerReader<'w> {
    pub(crate) const fn new(layers: &'w [u8]) -> Self {
        Self(layers)
    }

    fn read_bytes(&mut self, len: usize) -> Result<&'w [u8], Error> {
        self.0.split_off(..len).ok_or(Error::Weights)
    }

    /// Reads a dense (1×1 convolution) layer, with no activation.
    #[inline(never)]
    pub(crate) fn read_dense(
        &mut self,
        inputs: usize,
        outputs: usize,
    ) -> Result<Matrix<'w>, Error> {
        let requantization = self.read_bytes(outputs * size_of::<Requantization>())?;
        let requantization = must_cast_slice(requantization.as_chunks::<8>().0);
        let rows = must_cast_slice(self.read_bytes(inputs * outputs)?);
        Ok(Matrix { inputs, requantization, rows, has_relu: false })
    }

    /// Reads the 3×3 depthwise filters that precede a block's dense layer.
    pub(super) fn read_depthwise(&mut self, channels: usize) -> Result<Filters<'w>, Error> {
        self.read_bytes(9 * channels).map(must_cast_slice)
    }

    /// Reads `count` blocks. The kernels agree only if every filter's sum fits 16 bits.
    fn validate_blocks(&mut self, count: u8, inputs: usize, outputs: usize) -> Result<(), Error> {
        for _ in 0..count {
            let filters = self.read_depthwise(inputs)?;
            let l1_norm = |channel: usize| -> u32 {
                let taps = (0..9).filter_map(|tap| filters.get(tap * inputs + channel));
                taps.map(|tap| u32::from(tap.unsigned_abs())).sum()
            };
            if (0..inputs).any(|channel| l1_norm(channel) > 255) {
                return Err(Error::Weights);
            }
            self.read_dense(inputs, outputs)?;
        }
        Ok(())
    }

    /// Reads and checks the layers that [`Network::run_u_net`](super::Network::run_u_net) runs.
    pub(crate) fn validate_u_net(&mut self, architecture: &Architecture) -> Result<(), Error> {
        let (levels, mut channels) = (architecture.levels(), architecture.finest_channels());
        for (depth, &Level { channels: next, encoder_blocks, .. }) in levels.iter().enumerate() {
            self.validate_blocks((depth > 0).into(), channels, next.into())?;
            channels = next.into();
            self.validate_blocks(encoder_blocks, channels, channels)?;
        }
        self.read_dense(channels, channels)?; // the global context
        self.read_dense(channels, 1)?; // the global logit
        for (step, &Level { channels: next, decoder_blocks, .. }) in levels.iter().rev().enumerate()
        {
            if step > 0 {
                self.read_dense(channels, next.into())?;
            }
            channels = next.into();
            self.validate_blocks(decoder_blocks, channels, channels)?;
        }
        Ok(())
    }

    /// Fails if any bytes are left.
    pub(crate) fn validate_end(self) -> Result<(), Error> {
        if self.0.is_empty() { Ok(()) } else { Err(Error::Weights) }
    }
}
