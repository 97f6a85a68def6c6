//! Makes weights files. The other crates' tests and the fuzzer compile this file too.

use fastrand::Rng;

/// `file` with the checksum that its contents need.
pub fn with_checksum(mut file: Vec<u8>) -> Vec<u8> {
    let checksum = adler2::adler32_slice(&file[12..]);
    file[8..12].copy_from_slice(&checksum.to_le_bytes());
    file
}

/// A file of format 2 with any supported architecture, and weights that keep most activations alive.
pub fn any_weights(seed: u64) -> Vec<u8> {
    let rng = &mut Rng::with_seed(seed);
    let mut choose = |values: &[usize]| values[rng.usize(..values.len())];
    let (stride, cues, refiner_size, hidden) =
        (choose(&[2, 4]), choose(&[0, 1, 2, 3]), choose(&[2, 3, 4]), choose(&[0, 16, 32, 96]));
    let stem_size = if stride == 2 { choose(&[2, 3, 4]) } else { 4 };
    let depth = choose(&[1, 2, 3, 4, 5]).min(6 - stride / 2);
    let levels = Vec::from_iter(
        (0..depth).map(|_| [choose(&[16, 32, 64, 96]), choose(&[0, 1, 2]), choose(&[0, 1])]),
    );
    let coarsest = stride << (depth - 1);
    let width = 4 * coarsest * rng.usize(1..=32 / coarsest);
    let height = coarsest.max(8) * rng.usize(1..=width.min(96) / coarsest.max(8));

    let mut file = b"SALW\x02\0\0\0....".to_vec();
    let descriptor =
        [width, height, stem_size, stride, cues, refiner_size, hidden, rng.usize(..256)];
    file.extend(descriptor.iter().chain(levels.as_flattened()).map(|&value| value as u8));
    file.resize(12 + 24, 0);
    let mut layer = |filtered: bool, inputs: usize, outputs: usize| {
        let inputs = inputs.next_multiple_of(16);
        file.extend((0..9 * inputs * usize::from(filtered)).map(|_| rng.i8(-28..=28) as u8));
        for _ in 0..outputs {
            file.extend(
                [rng.i32(30..130), rng.i32(-500_000..1_000_000)]
                    .map(i32::to_le_bytes)
                    .as_flattened(),
            );
        }
        file.extend((0..inputs * outputs).map(|_| rng.u8(..)));
    };
    layer(false, 3 * stem_size * stem_size + 2 * (cues % 2) + cues / 2, levels[0][0]);
    for (depth, &[channels, encoder_blocks, _]) in levels.iter().enumerate() {
        if depth > 0 {
            layer(true, levels[depth - 1][0], channels);
        }
        (0..encoder_blocks).for_each(|_| layer(true, channels, channels));
    }
    let deepest = levels[depth - 1][0];
    layer(false, deepest, deepest);
    layer(false, deepest, 1);
    for (depth, &[channels, _, decoder_blocks]) in levels.iter().enumerate().rev() {
        if let Some(coarser) = levels.get(depth + 1) {
            layer(false, coarser[0], channels);
        }
        (0..decoder_blocks).for_each(|_| layer(true, channels, channels));
    }
    layer(false, levels[0][0], (stride / 2).pow(2));
    let mut inputs = (3 + cues % 2) * refiner_size * refiner_size;
    if hidden > 0 {
        layer(false, inputs, hidden);
        inputs = hidden;
    }
    layer(false, inputs, 4);
    with_checksum(file)
}
