//! For processors with a 32-bit multiplier and no vector unit.

use super::layer::{Batch, DepthwiseRow, FILTER_SHIFT, SLIDE_BIAS};
#[allow(unused_imports)] // where another module has its own
pub(super) use super::portable::{multiply, widen};
use crate::kernel::{clamp, prevent_unroll_on_m0};

/// Slides along one channel at a time, so that its filter stays in registers and each value is
/// loaded once. [`SLIDE_BIAS`] says how one multiplication serves two taps.
#[inline(always)]
pub(super) fn depthwise(depthwise_row: DepthwiseRow<'_>, outputs: &mut [Batch]) {
    let DepthwiseRow { filters, rows, channels, stride } = depthwise_row;
    let len = rows[0].len().min(rows[1].len()).min(rows[2].len());
    // Without the zeros at the right end.
    let rows = each!([0, 1, 2], |y| &rows[y][..len.saturating_sub(channels)]);
    for c in 0..channels {
        let Some(mut filter) = Slider::new(filters, rows, channels, c) else { return };
        filter.advance();
        let mut at = c / 8;
        while let Some(Batch(four)) = outputs.get_mut(at) {
            for cell in four {
                prevent_unroll_on_m0();
                cell[c % 8] = filter.advance();
                if stride == 2 {
                    filter.advance();
                }
            }
            at += channels / 8;
        }
    }
}

/// One channel's filter on its way along a row.
struct Slider<'a> {
    rows: [&'a [i8]; 3],
    at: usize,
    step: usize,
    left: [i32; 3],
    middle_and_right: [i32; 3],
    pending: i32,
}

impl<'a> Slider<'a> {
    /// Starts after the zeros at the left end.
    #[inline(always)]
    fn new(filters: &[i8], rows: [&'a [i8]; 3], channels: usize, c: usize) -> Option<Self> {
        let weight = |tap: usize| filters.get(tap * channels + c).copied().map(i32::from);
        Some(Self {
            rows,
            at: channels + c,
            step: channels,
            left: each!([0, 3, 6], |tap| weight(tap)?),
            middle_and_right: each!([1, 4, 7], |tap| weight(tap)? + (weight(tap + 1)? << 16)),
            pending: SLIDE_BIAS,
        })
    }

    /// Takes the next column, and returns the output of the cell before it. Beyond the end of the
    /// rows, the column is zero.
    #[inline(always)]
    fn advance(&mut self) -> i16 {
        let [Some(&a), Some(&b), Some(&c)] = each!([0, 1, 2], |y| self.rows[y].get(self.at)) else {
            return (self.pending >> (16 + FILTER_SHIFT)) as i16;
        };
        let column = [i32::from(a), i32::from(b), i32::from(c)];
        let sums = multiply_accumulate(column, self.middle_and_right, self.pending);
        self.pending =
            multiply_accumulate(column, self.left, (sums << 16).wrapping_add(SLIDE_BIAS));
        self.at += self.step;
        (sums >> (16 + FILTER_SHIFT)) as i16
    }
}

#[inline(always)]
fn multiply_accumulate(values: [i32; 3], weights: [i32; 3], sum: i32) -> i32 {
    let product = |i: usize| values[i] * weights[i];
    sum.wrapping_add(product(0)).wrapping_add(product(1)).wrapping_add(product(2))
}

/// With one clamp, where a vector unit would saturate and then apply ReLU.
#[inline(always)]
pub(super) fn add_relu(values: &mut [i8; 16], addends: &[i8; 16]) {
    for (value, &addend) in values.iter_mut().zip(addends) {
        prevent_unroll_on_m0();
        *value = clamp(i32::from(*value) + i32::from(addend), 0, 127) as i8;
    }
}
