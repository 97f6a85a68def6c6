//! Foreground and background colour histograms, weighted by the prior, in the first paper's
//! regional form. They give each cell two log-likelihood ratios: a local and a global one.
//! `training/salient_training/evidence.py` computes the same.

use super::color_cues::ColorCues;
use super::palette::{PALETTE_SIZE, affinity_q8};
use super::prior::Prior;
use crate::color::Color;
use crate::invariant::DebugUnwrap;
use crate::kernel::{IS_BRANCH_COSTLY, fill_zeros, log2_q12, zip_apply};
use crate::math::{LN_2_Q12, PROBABILITY_ONE, sigmoid_q10};
use crate::memory::{alloc_slice, alloc_value, bytes_for};
use crate::scale::LinearMapping;
use crate::{Error, Size};

/// The width and height of the region that a local histogram covers, in cells.
pub(super) const TILE_SIZE: usize = 8;

/// Each colour's foreground and background weight in a tile. Those of 64 cells fit 16 bits, so the
/// two are packed in a word, and are added and scaled together.
type TileHistogram = [u32; PALETTE_SIZE];
/// Each colour's foreground and background weight in the whole view.
type GlobalHistogram = [[u32; 2]; PALETTE_SIZE];

pub(super) struct ColorModel<'a> {
    /// Each weight is divided by 16.
    tiles: &'a [TileHistogram],
    tiles_per_row: usize,
    row_mapping: LinearMapping,
    /// Each colour's log-likelihood ratio in the whole view.
    global_ratios_q4: [i8; PALETTE_SIZE],
    /// Present if the refiner reads them.
    cues: Option<&'a ColorCues>,
}

impl<'a> ColorModel<'a> {
    /// The memory that [`fit`](Self::fit) keeps.
    pub(super) const fn bytes(view: Size) -> usize {
        bytes_for::<TileHistogram>(view.area() / (TILE_SIZE * TILE_SIZE))
    }

    /// The memory after that, which it needs only while it runs.
    pub(super) const fn scratch_bytes(view: Size) -> usize {
        bytes_for::<i8>(view.width as usize) + bytes_for::<GlobalHistogram>(2)
    }

    /// Accumulates the histograms. `indices` has each cell's index in `palette`.
    pub(super) fn fit(
        prior: &Prior<'_>,
        (palette, indices): (&[Color], &[u8]),
        cues: Option<&'a ColorCues>,
        view: Size,
        memory: &mut &'a mut [u8],
    ) -> Result<Self, Error> {
        let (width, height) = view.dimensions();
        let tiles = alloc_slice::<TileHistogram>(memory, view.area() / (TILE_SIZE * TILE_SIZE))?;
        fill_zeros(bytemuck::must_cast_slice_mut(tiles));
        let scratch = &mut &mut **memory;
        let logits = alloc_slice(scratch, width)?;
        for (y, indices) in indices.chunks_exact(width).enumerate() {
            prior.upsample_row(y, logits);
            let runs =
                logits.as_chunks::<TILE_SIZE>().0.iter().zip(indices.as_chunks::<TILE_SIZE>().0);
            let tiles = tiles.iter_mut().skip(y / TILE_SIZE * width / TILE_SIZE);
            for (tile, (logits, indices)) in tiles.zip(runs) {
                for (&logit, &index) in logits.iter().zip(indices) {
                    let foreground = sigmoid_q10(logit);
                    tile[usize::from(index) % PALETTE_SIZE] +=
                        bytemuck::must_cast::<_, u32>([foreground, PROBABILITY_ONE - foreground]);
                }
            }
        }
        let global_ratios_q4 = compute_global_ratios(palette, tiles, alloc_value(scratch)?);
        let row_mapping = LinearMapping::new(height / TILE_SIZE, height);
        Ok(Self { tiles, tiles_per_row: width / TILE_SIZE, row_mapping, global_ratios_q4, cues })
    }

    /// Fills the refiner's `inputs` for row `y`, from its prior `logits` and palette `indices`.
    /// A pair of cells gets its local ratios only if its bit is set in `mask`.
    #[inline(never)]
    pub(super) fn fill_row(
        &self,
        y: usize,
        (logits, indices): (&[i8], &[u8]),
        mask: u64,
        inputs: &mut [i8],
    ) {
        let global_q4 = |&index: &u8| self.global_ratios_q4[usize::from(index) % PALETTE_SIZE];
        let cells = logits.iter().zip(indices);
        if let Some(cues) = self.cues {
            zip_apply(inputs.as_chunks_mut().0, cells, |cell, (&logit, index)| {
                *cell = [logit, 0, global_q4(index), 0];
            });
            cues.write_contrast(indices, inputs);
        } else {
            for (cell, (&logit, index)) in inputs.as_chunks_mut().0.iter_mut().zip(cells) {
                *cell = [logit, 0, global_q4(index)];
            }
        }
        self.fill_local_ratios(y, indices, mask, inputs).debug_unwrap();
    }

    /// A cell's local ratio comes from the four nearest tiles' weights, interpolated bilinearly.
    #[inline(never)]
    fn fill_local_ratios(
        &self,
        y: usize,
        indices: &[u8],
        mut mask: u64,
        inputs: &mut [i8],
    ) -> Option<()> {
        // With this pseudocount, the ratio of any 16-bit weights fits an `i8`.
        const PSEUDOCOUNT: u32 = (PROBABILITY_ONE as u32 + 1) / 16;
        let (rows, channels) = (self.row_mapping.locate(y), 3 + usize::from(self.cues.is_some()));
        let row = |y: usize| self.tiles.get(y * self.tiles_per_row..)?.get(..self.tiles_per_row);
        let (above, below) = (row(rows.before)?, row(rows.after)?);
        // The fractions are whole sixteenths here.
        let fraction_y_q4 = u32::from(rows.fraction_q8 >> 4);
        // All cells of half a tile lie between the same two tile centres.
        let half_tiles = inputs
            .chunks_exact_mut(channels * TILE_SIZE / 2)
            .zip(indices.as_chunks::<{ TILE_SIZE / 2 }>().0);
        for (half, (inputs, indices)) in half_tiles.enumerate() {
            let pair_mask = mask as u32 % 4;
            mask >>= 2;
            if pair_mask == 0 {
                continue;
            }
            let left = half.saturating_sub(1) / 2;
            let right = half.div_ceil(2).min(self.tiles_per_row - 1);
            let [a, b, c, d] =
                [above.get(left)?, below.get(left)?, above.get(right)?, below.get(right)?];
            let first_fraction_q4 = if half % 2 == 0 { 9 } else { 1 };
            for (x, &index) in indices.iter().enumerate() {
                if pair_mask >> (x / 2) & 1 == 0 {
                    continue;
                }
                let bin = |tile: &TileHistogram| tile[usize::from(index) % PALETTE_SIZE];
                let column = |above, below| {
                    divide_packed_by_16(lerp_packed(bin(above), bin(below), fraction_y_q4))
                };
                let packed =
                    lerp_packed(column(a, b), column(c, d), first_fraction_q4 + 2 * x as u32);
                *inputs.get_mut(x * channels + 1)? =
                    log_ratio_q4(unpack(packed), PSEUDOCOUNT) as i8;
            }
        }
        Some(())
    }
}

/// ln((foreground + pseudocount) / (background + pseudocount)).
fn log_ratio_q4([foreground, background]: [u32; 2], pseudocount: u32) -> i32 {
    let log_q12 = log2_q12(foreground + pseudocount) - log2_q12(background + pseudocount);
    (log_q12 * LN_2_Q12 + (1 << 19)) >> 20
}

/// 16 times the linear interpolation of two packed pairs.
fn lerp_packed(a: u32, b: u32, fraction_q4: u32) -> u32 {
    a * (16 - fraction_q4) + b * fraction_q4
}

fn unpack(packed: u32) -> [u32; 2] {
    bytemuck::must_cast::<_, [u16; 2]>(packed).map(u32::from)
}

fn divide_packed_by_16(packed: u32) -> u32 {
    ((packed + 0x0008_0008) >> 4) & 0x0fff_0fff
}

/// Each colour's log-likelihood ratio in the whole view, from a histogram that is smoothed by
/// [`affinity_q8`]. The largest view's smoothed weights fit 32 bits. Once it has read a weight of
/// `tiles`, it divides it by 16.
fn compute_global_ratios(
    palette: &[Color],
    tiles: &mut [TileHistogram],
    [histogram, smoothed_q8]: &mut [GlobalHistogram; 2],
) -> [i8; PALETTE_SIZE] {
    bytemuck::write_zeroes(histogram);
    for tile in tiles {
        for (bin, packed) in histogram.iter_mut().zip(tile) {
            // A tile has few of the colours.
            if IS_BRANCH_COSTLY || *packed != 0 {
                let [foreground, background] = unpack(*packed);
                *bin = [bin[0] + foreground, bin[1] + background];
                *packed = divide_packed_by_16(*packed);
            }
        }
    }
    let mut ratios_q4 = [0; PALETTE_SIZE];
    bytemuck::write_zeroes(smoothed_q8);
    let accumulate = |sums_q8: &mut [u32; 2], affinity_q8: u32, bin: [u32; 2]| {
        *sums_q8 = [sums_q8[0] + affinity_q8 * bin[0], sums_q8[1] + affinity_q8 * bin[1]];
    };
    // From the last colour, so that each pair is compared once.
    let mut palette = &palette[..palette.len().min(PALETTE_SIZE)];
    while let [others @ .., color] = palette {
        palette = others;
        let index = others.len() % PALETTE_SIZE;
        let (bin, mut sums_q8) = (histogram[index], smoothed_q8[index]);
        accumulate(&mut sums_q8, affinity_q8(0), bin);
        for (other, &other_color) in (0..PALETTE_SIZE).zip(others) {
            if let affinity_q8 @ 1.. = affinity_q8(color.squared_distance(other_color)) {
                accumulate(&mut sums_q8, affinity_q8, histogram[other]);
                accumulate(&mut smoothed_q8[other], affinity_q8, bin);
            }
        }
        ratios_q4[index] =
            log_ratio_q4(sums_q8, 255 * u32::from(PROBABILITY_ONE)).clamp(-127, 127) as i8;
    }
    ratios_q4
}
