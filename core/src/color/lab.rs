use bytemuck::{Pod, Zeroable};

use crate::kernel::{self, Quad};
use crate::{Grid, Size};

/// CIELAB under D65 in whole units of ΔE: L from 0 to 100, then a + 128 and b + 128.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Lab(pub [u8; 3]);

impl Lab {
    /// Converts from sRGB, to within 0.75 in each channel.
    ///
    /// ```
    /// use salient_core::color::Lab;
    /// assert_eq!(Lab::from_srgb([255, 0, 0]), Lab([53, 128 + 80, 128 + 67]));
    /// ```
    pub fn from_srgb(rgb: [u8; 3]) -> Self {
        Self(kernel::lab(rgb))
    }

    /// The colour with a count, as the kernels take it.
    pub(crate) fn with_count(self, count: i16) -> Quad {
        let [l, a, b] = self.0;
        Quad([l.into(), a.into(), b.into(), count])
    }

    /// The squared ΔE to `other`.
    pub(crate) fn squared_distance(&self, other: &Self) -> u32 {
        let square = |i: usize| (i32::from(self.0[i]) - i32::from(other.0[i])).pow(2) as u32;
        square(0) + square(1) + square(2)
    }
}

/// A grid in Lab. It takes over the memory of the [`Grid`] that it is made from.
#[derive(Debug)]
pub struct LabGrid<'a> {
    pub(crate) cells: &'a mut [Lab],
    pub(crate) size: Size,
}

impl<'a> From<Grid<'a>> for LabGrid<'a> {
    fn from(Grid { cells, size, .. }: Grid<'a>) -> Self {
        kernel::to_lab(cells);
        Self { cells: bytemuck::must_cast_slice_mut(cells), size }
    }
}

impl LabGrid<'_> {
    pub(crate) fn channels(&self) -> &[[u8; 3]] {
        bytemuck::must_cast_slice(self.cells)
    }

    /// The colours, row by row.
    pub fn cells(&self) -> &[Lab] {
        self.cells
    }

    /// The size in cells.
    pub fn size(&self) -> Size {
        self.size
    }
}
