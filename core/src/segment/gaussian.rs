//! A Gaussian blur, a row at a time.

use crate::math::{div_round, gaussian_q15};
use crate::memory::{alloc_slice, bytes_for};
use crate::{Error, Size};

/// The widest σ, in hundredths of a cell.
pub(super) const MAX_SIGMA_PERCENT: u16 = 800;
const MAX_RADIUS: usize = 3 * MAX_SIGMA_PERCENT as usize / 100;

/// exp(−i² / 2σ²), sampled at whole cells out to 3σ and scaled to total one.
pub(super) struct Gaussian {
    center_tap_q15: u32,
    /// From the centre outwards. Those past the radius are zero.
    side_taps_q15: [u16; MAX_RADIUS],
    radius: usize,
}

impl Gaussian {
    pub(super) fn new(sigma_percent: u16) -> Self {
        let max_radius = (3 * u32::from(sigma_percent) + 50) / 100;
        // A tap under a 2,000th changes no response, so it is not worth a pass.
        let samples = (1..max_radius + 1).map(|i| gaussian_q15(100 * i, sigma_percent.into()));
        let taps = samples.take_while(|&tap_q15| tap_q15 > 16);
        let total_q15 = (1 << 15) + 2 * taps.clone().sum::<u32>();
        let mut blur = Self { center_tap_q15: 1 << 15, side_taps_q15: [0; MAX_RADIUS], radius: 0 };
        for (side_q15, tap_q15) in blur.side_taps_q15.iter_mut().zip(taps) {
            *side_q15 = div_round(tap_q15 << 15, total_q15) as u16;
            blur.center_tap_q15 -= 2 * u32::from(*side_q15);
            blur.radius += 1;
        }
        blur
    }

    /// Row `y` of an image, blurred, times 2²³. Beyond the image, its edge repeats.
    /// With three `channels`, σ is at most half the widest.
    pub(super) fn blur_row<'l>(
        &self,
        values: &[u8],
        size: Size,
        channels: usize,
        y: usize,
        lines: &'l mut LineBuffers<'_>,
    ) -> Option<&'l [u32]> {
        let ((width, height), channels) = (size.dimensions(), channels.max(1));
        let (len, taps) = (channels * width, (1..).zip(self.side_taps_q15.get(..self.radius)?));
        let sums = lines.sums.get_mut(..len)?;

        // The vertical pass.
        let row = |y: usize| values.get(y * len..)?.get(..len);
        // With no taps there is no second pass to scale the sums.
        let center_tap = if self.radius == 0 { 1 << 23 } else { self.center_tap_q15 };
        sums.iter_mut()
            .zip(row(y)?)
            .for_each(|(sum, &center)| *sum = center_tap * u32::from(center));
        if self.radius == 0 {
            return Some(sums);
        }
        for (i, &tap_q15) in taps.clone() {
            accumulate_tap(
                sums,
                tap_q15,
                [row(y.saturating_sub(i))?, row((y + i).min(height - 1))?],
            );
        }
        let (before, rest) = lines.padded_q8.split_at_mut_checked(channels * self.radius)?;
        let (middle, after) = rest.split_at_mut_checked(len)?;
        for (value_q8, sum) in middle.iter_mut().zip(&mut *sums) {
            *value_q8 = ((*sum + 64) >> 7) as u16;
            *sum = self.center_tap_q15 * u32::from(*value_q8);
        }
        let ends = middle.iter().zip(middle.get(len - channels..)?).cycle();
        for ((before, after), (&first, &last)) in before.iter_mut().zip(after).zip(ends) {
            (*before, *after) = (first, last);
        }

        // The horizontal pass.
        let from = |cell: usize| lines.padded_q8.get(channels * cell..)?.get(..len);
        for (i, &tap_q15) in taps {
            accumulate_tap(sums, tap_q15, [from(self.radius - i)?, from(self.radius + i)?]);
        }
        Some(sums)
    }
}

/// Adds one tap, on both sides.
fn accumulate_tap<T: Copy + Into<u32>>(sums: &mut [u32], tap_q15: u16, [before, after]: [&[T]; 2]) {
    for (sum, (&a, &b)) in sums.iter_mut().zip(before.iter().zip(after)) {
        *sum += u32::from(tap_q15) * (a.into() + b.into());
    }
}

/// The working memory for one row.
pub(super) struct LineBuffers<'a> {
    sums: &'a mut [u32],
    /// Between the two passes, with room for the widest blur at each end.
    padded_q8: &'a mut [u16],
}

impl<'a> LineBuffers<'a> {
    pub(super) const fn bytes(width: usize) -> usize {
        bytes_for::<u32>(3 * width) + bytes_for::<u16>(3 * (width + MAX_RADIUS))
    }

    pub(super) fn new(memory: &mut &'a mut [u8], width: usize) -> Result<Self, Error> {
        Ok(Self {
            sums: alloc_slice(memory, 3 * width)?,
            padded_q8: alloc_slice(memory, 3 * (width + MAX_RADIUS))?,
        })
    }
}
