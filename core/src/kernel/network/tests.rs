//! Each kernel that the host can run against the formula. The others run in the emulator, where
//! `tests/firmware.rs` demands the host's bytes.

use std::vec::Vec;

use bytemuck::{Zeroable, cast_slice};
use proptest::array::uniform4;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

const CELLS: usize = 8;

/// The inputs of cells, one after another, in batches.
fn batches(values: &[i16], channels: usize) -> Vec<Batch> {
    let batch = |n: usize| {
        let (first_cell, first_channel) = (n / (channels / 8) * 4, n % (channels / 8) * 8);
        Batch([0, 1, 2, 3].map(|cell| {
            *values[(first_cell + cell) * channels + first_channel..].first_chunk().unwrap()
        }))
    };
    (0..values.len() / Batch::LEN).map(batch).collect()
}

type Multiply = fn(&Matrix<'_>, &[Batch], &mut [i8]);
const MULTIPLIERS: [Multiply; 2] =
    [|matrix, inputs, outputs| Dense::new(*matrix).multiply(inputs, outputs), portable::multiply];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_layer_adds_its_scaled_dot_products(
        len in select(&[16, 32, 48, 64, 96]),
        count in select(&[1, 4, 16, 32, 96]),
        has_relu: bool,
        // Mostly small, so that few outputs saturate.
        requantization in vec((prop_oneof![9 => 0..64, 1 => any::<i32>()], -(1_i32 << 21)..1 << 21), 96),
        rows in vec(any::<i8>(), 96 * 96),
        inputs in vec(-506_i16..=506, 96 * CELLS),
        old in vec(any::<i8>(), 96 * CELLS),
    ) {
        let output = |n: usize| {
            let terms = rows[n % count * len..][..len].iter().zip(&inputs[n / count * len..]);
            let dot: i32 = terms.map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
            let (multiplier, offset) = requantization[n % count];
            let value = dot.wrapping_mul(multiplier).wrapping_add(offset) >> 16;
            (i32::from(old[n]) + value).clamp(if has_relu { 0 } else { -128 }, 127) as i8
        };
        let expected = Vec::from_iter((0..count * CELLS).map(output));
        let bytes = Vec::from_iter(requantization.iter().map(|&(a, b)| [a, b].map(i32::to_le_bytes)));
        let (requantization, rows) = (&cast_slice(&bytes)[..count], &rows[..len * count]);
        for multiply in MULTIPLIERS {
            let mut outputs = old[..count * CELLS].to_vec();
            let matrix = Matrix { inputs: len, requantization, rows, has_relu };
            multiply(&matrix, &batches(&inputs[..len * CELLS], len), &mut outputs);
            prop_assert_eq!(&outputs, &expected);
        }
    }

    #[test]
    fn a_depthwise_filter_convolves_the_3x3_neighborhood(
        downsample: bool,
        taps in prop_oneof![vec(-28_i8..=28, 9 * 32), vec(Just(28), 9 * 32), vec(Just(-28), 9 * 32)],
        mut cells in vec(prop_oneof![Just(127), 0_i8..=127], 3 * (CELLS + 2) * 32),
    ) {
        for row in cells.chunks_mut((CELLS + 2) * 32) {
            row[..32].fill(0);
            row[(CELLS + 1) * 32..].fill(0);
        }
        let rows = [0, 1, 2].map(|y| &cells[y * (CELLS + 2) * 32..][..(CELLS + 2) * 32]);
        let stride = 1 + usize::from(downsample);
        let output = |n: usize| {
            let (x, c) = (n / 32 * stride, n % 32);
            let term = |tap: usize| {
                i16::from(taps[tap * 32 + c]) * i16::from(rows[tap / 3][(x + tap % 3) * 32 + c])
            };
            ((0..9).map(term).sum::<i16>() + 32) >> 6
        };
        let expected = batches(&Vec::from_iter((0..CELLS / stride * 32).map(output)), 32);
        for depthwise in [tuned::depthwise, portable::depthwise, scalar::depthwise] {
            let mut outputs = [Batch::zeroed(); CELLS];
            let (depthwise_row, outputs) = DepthwiseRow::new(&taps, rows, downsample, &mut outputs).unwrap();
            depthwise(depthwise_row, outputs);
            prop_assert_eq!(&*outputs, &expected);
        }
    }

    #[test]
    fn packed_sums_unpack_to_four_dot_products(
        // A constant row reaches the extreme sums.
        terms in prop_oneof![
            vec((any::<i8>(), uniform4(-506_i16..=506)), 96),
            (select(&[i8::MIN, i8::MAX]), uniform4(select(&[-506_i16, 506]))).prop_map(|term| [term; 96].to_vec()),
        ],
    ) {
        let (mut sums, mut expected) = ([0_i32; 3], [0; 4]);
        for (weight, inputs) in terms {
            for (sum, word) in sums.iter_mut().zip(packing::pack(inputs)) {
                *sum = sum.wrapping_add(word.wrapping_mul(weight.into()));
            }
            for (dot, input) in expected.iter_mut().zip(inputs) {
                *dot += i32::from(weight) * i32::from(input);
            }
        }
        prop_assert_eq!(packing::unpack(sums), expected);
    }

    #[test]
    fn widening_keeps_each_value(values in vec(any::<i8>(), 48 * CELLS)) {
        let mut inputs = [Batch::zeroed(); 48 * CELLS / Batch::LEN];
        widen(&values, 48, &mut inputs);
        prop_assert_eq!(inputs.to_vec(), batches(&Vec::from_iter(values.into_iter().map(i16::from)), 48));
    }

    #[test]
    fn broadcast_add_saturates_and_applies_relu(addends: [i8; 32], mut values in vec(any::<i8>(), 64)) {
        let sum = |n: usize| values[n].saturating_add(addends[n / 32 * 16 + n % 16]).max(0);
        let expected = Vec::from_iter((0..64).map(sum));
        let mut first_cell = *values.first_chunk().unwrap();
        scalar::add_relu(&mut first_cell, addends.first_chunk().unwrap());
        prop_assert_eq!(&first_cell, &expected[..16]);
        broadcast_add_relu(&addends, 16, 2, &mut values);
        prop_assert_eq!(values, expected);
    }
}
