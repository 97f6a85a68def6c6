//! The U-net's logits, at half the view's size.

use core::ops::RangeInclusive;

use crate::invariant::DebugUnwrap;
use crate::{Size, kernel};

pub(super) struct Prior<'a> {
    logits_q4: &'a [i8],
    width: usize,
    height: usize,
    /// For each row, a bit for each column whose logit is not confident.
    uncertainty_mask: &'a [[u32; 2]],
}

impl<'a> Prior<'a> {
    /// `uncertainty_mask` gets an entry for each row, which marks the logits in `uncertain_q4`.
    pub(super) fn new(
        logits_q4: &'a [i8],
        view: Size,
        uncertain_q4: RangeInclusive<i8>,
        uncertainty_mask: &'a mut [[u32; 2]],
    ) -> Self {
        let (width, height) = Size::new(view.width / 2, view.height / 2).dimensions();
        for (uncertainty_mask, row) in
            uncertainty_mask.iter_mut().zip(logits_q4.chunks_exact(width))
        {
            *uncertainty_mask =
                bytemuck::must_cast(kernel::mask_in_range(uncertain_q4.clone(), row));
        }
        Self { logits_q4, width, height, uncertainty_mask }
    }

    fn row(&self, y: usize) -> &'a [i8] {
        self.logits_q4.get(y * self.width..(y + 1) * self.width).debug_unwrap()
    }

    /// Row `y`'s mask, or 0 beyond the last row.
    fn uncertainty_mask(&self, y: usize) -> u64 {
        self.uncertainty_mask.get(y).map_or(0, |&bits| bytemuck::must_cast(bits))
    }

    /// Writes the uncertain columns of row `y` to `columns`, and returns them.
    pub(super) fn list_uncertain_columns<'c>(&self, y: usize, columns: &'c mut [u8]) -> &'c [u8] {
        let (mut bits, mut count, mut x) = (self.uncertainty_mask(y), 0, 0);
        while let (1.., Some(column)) = (bits, columns.get_mut(count)) {
            *column = x;
            (count, bits, x) = (count + bits as usize % 2, bits >> 1, x + 1);
        }
        columns.get(..count).debug_unwrap()
    }

    /// A bit for each pair of cells in the view's row `y` that is within `radius` of an
    /// uncertain block.
    pub(super) fn dilate_uncertainty(&self, y: usize, radius: usize) -> u64 {
        let bits = self.uncertainty_mask(y.saturating_sub(radius) / 2)
            | self.uncertainty_mask((y + radius) / 2);
        if radius > 0 { bits | bits << 1 | bits >> 1 } else { bits }
    }

    /// Fills `values` with the prior in the view's row `y`, by bilinear upsampling.
    pub(super) fn upsample_row(&self, y: usize, values: &mut [i8]) {
        let next = if y.is_multiple_of(2) {
            (y / 2).saturating_sub(1)
        } else {
            (y / 2 + 1).min(self.height - 1)
        };
        kernel::upsample_2x(self.row(y / 2), self.row(next), values);
    }
}
