//! What is measured of each region.

use bytemuck::{Pod, Zeroable};

use crate::kernel::Pair;

/// The measures of a regional histogram, each as a ratio to the maximum in the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Histogram {
    /// Eq. 3.
    pub distinctiveness_q15: u16,
    /// Eq. 5.
    pub compactness_q15: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Region {
    pub(super) center: Pair,
    /// What one cell adds to a bin of its histogram.
    pub(super) per_cell_q24: u32,
}

impl Histogram {
    /// Eq. 8: SM = DM · CM.
    pub(super) fn saliency_q15(self) -> u16 {
        let product_q30 = u32::from(self.distinctiveness_q15) * u32::from(self.compactness_q15);
        ((product_q30 + (1 << 14)) >> 15) as u16
    }
}
