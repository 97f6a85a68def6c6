//! The network's layers. Each processor's module has the same four functions.

#[cfg(armv6m)]
#[allow(unsafe_code)]
mod armv6m;
#[cfg(all(arm_dsp, scalar))]
#[allow(unsafe_code)]
mod dsp;
#[cfg(helium)]
#[allow(unsafe_code)]
mod helium;
mod layer;
#[cfg(mac16)]
#[allow(unsafe_code)]
mod mac16;
#[cfg(neon)]
#[allow(unsafe_code)]
mod neon;
#[cfg(any(rv32, test))]
mod packing;
// Where a tuned kernel takes over, its portable reference goes unused.
#[allow(dead_code)]
mod portable;
#[cfg(rv32)]
#[allow(unsafe_code)]
mod rv32;
#[cfg(any(all(scalar, not(arm_dsp)), test))]
mod scalar;
#[cfg(test)]
mod tests;
#[cfg(all(feature = "simd", target_arch = "x86_64"))]
mod x86;

use layer::DepthwiseRow;
pub(crate) use layer::{Batch, Filters, Matrix, Requantization};

use crate::invariant::DebugUnwrap;

cfg_select! {
    all(feature = "simd", target_arch = "x86_64") => { use x86 as tuned; }
    neon => { use neon as tuned; }
    helium => { use helium as tuned; }
    armv6m => { use armv6m as tuned; }
    mac16 => { use mac16 as tuned; }
    rv32 => { use rv32 as tuned; }
    all(arm_dsp, scalar) => { use dsp as tuned; }
    scalar => { use scalar as tuned; }
    _ => { use portable as tuned; }
}

/// A [`Matrix`] that is ready to run on any number of cells.
pub(crate) struct Dense<'w> {
    matrix: Matrix<'w>,
    #[cfg(all(feature = "simd", target_arch = "x86_64"))]
    columns: x86::Columns,
    #[cfg(any(rv32, all(arm_dsp, scalar)))]
    cache: Option<tuned::Cache<'w>>,
}

impl<'w> Dense<'w> {
    /// A layer with no workspace.
    #[inline(always)]
    pub(crate) fn new(matrix: Matrix<'w>) -> Self {
        Self {
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            columns: x86::Columns::default(),
            #[cfg(any(rv32, all(arm_dsp, scalar)))]
            cache: None,
            matrix,
        }
    }

    /// A layer that may allocate from `workspace`, to cache its operands in the format that this
    /// processor multiplies fastest. The results are the same with any length, including 0.
    #[inline(always)]
    #[allow(unused_variables)]
    pub(crate) fn with_workspace(matrix: Matrix<'w>, workspace: &mut &'w mut [u8]) -> Self {
        cfg_select! {
            any(rv32, all(arm_dsp, scalar)) => {
                Self { cache: tuned::Cache::new(&matrix, workspace), matrix }
            }
            _ => { Self::new(matrix) }
        }
    }

    /// The inputs of a cell.
    pub(crate) fn inputs(&self) -> usize {
        self.matrix.inputs
    }

    /// Adds the layer's response to each cell's `inputs` to its `outputs`, which saturate:
    /// `output += (row · inputs × multiplier + offset) >> 16`. Trained weights stay far from
    /// wrapping 32 bits, and any others wrap alike on every processor.
    ///
    /// `inputs` come from [`widen`] or [`depthwise`]. It stops where either slice ends.
    #[inline(never)]
    pub(crate) fn multiply(&mut self, inputs: &[Batch], outputs: &mut [i8]) {
        #[cfg(any(rv32, all(arm_dsp, scalar)))]
        if let Some(cache) = &mut self.cache {
            return cache.multiply(&self.matrix, inputs, outputs);
        }
        cfg_select! {
            all(feature = "simd", target_arch = "x86_64") => {
                self.columns.multiply(&self.matrix, inputs, outputs);
            }
            _ => { tuned::multiply(&self.matrix, inputs, outputs); }
        }
    }
}

/// Makes inputs for [`Dense::multiply`] of the `values` of cells, which come in fours.
#[inline(never)]
pub(crate) fn widen(values: &[i8], channels: usize, inputs: &mut [Batch]) {
    tuned::widen(values, channels, inputs);
}

/// Filters one row's cells, with a stride of 2 if `downsample` is set. `rows` are the rows
/// above, at and below it, each with a cell of zeros at both ends. No value is negative.
#[inline(never)]
pub(crate) fn depthwise(
    filters: Filters<'_>,
    rows: [&[i8]; 3],
    downsample: bool,
    outputs: &mut [Batch],
) {
    let checked = DepthwiseRow::new(filters, rows, downsample, outputs);
    checked.map(|(depthwise_row, outputs)| tuned::depthwise(depthwise_row, outputs)).debug_unwrap();
}

/// Adds each cell of `addends` to the next `repeats` cells of `values`, with saturation, and
/// applies ReLU.
#[inline(never)]
pub(crate) fn broadcast_add_relu(
    addends: &[i8],
    channels: usize,
    repeats: usize,
    values: &mut [i8],
) {
    let (mut addends, mut values) = (addends.as_chunks().0, values.as_chunks_mut().0);
    while let Some(cell @ [_, ..]) = addends.split_off(..channels / 16) {
        for _ in 0..repeats {
            for (values, addends) in
                values.split_off_mut(..cell.len()).debug_unwrap().iter_mut().zip(cell)
            {
                super::prevent_unroll();
                tuned::add_relu(values, addends);
            }
        }
    }
}
