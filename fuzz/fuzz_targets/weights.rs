//! Any file is refused, or else scores a frame without a panic.

#![no_main]

#[path = "../../core/tests/weights.rs"]
mod weights;

use salient_core::{Format, Fused, Intake, Scorer, Sensor};

/// An offset in the file, and the byte to write there.
type Mutation = (u32, u8);

libfuzzer_sys::fuzz_target!(|case: (u16, Vec<Mutation>, i8, bool, &[u8])| {
    let (architecture_seed, mutations, length_change, is_portrait, bytes) = case;
    // No fuzzer would find a checksum, so it also edits a valid file, whose checksum is then recomputed.
    let mut file = weights::any_weights(architecture_seed.into());
    for (offset, byte) in mutations {
        let offset = offset as usize % if offset % 3 == 0 { file.len() } else { 36 };
        file[offset] = byte;
    }
    file.resize(file.len().wrapping_add_signed((length_change / 64).into()), 0);
    let file = weights::with_checksum(file);
    let Ok(fused) = Fused::new(bytes).or(Fused::new(&file)) else { return };

    let sensor = Sensor::new(Format::Rgb888, if is_portrait { 6 } else { 10 }, 8);
    let (size, mut memory) = (sensor.grid_size(), vec![0; sensor.intake_bytes()]);
    let frame = Vec::from_iter(bytes.iter().copied().chain([7]).cycle().take(3 * size.area()));
    let mut intake = Intake::new(&sensor, &mut memory).unwrap();
    let (scratch, cells) = (&mut vec![0; fused.model_scratch_bytes()], &mut vec![0; size.area()]);
    fused.score(intake.whole(&frame).unwrap(), scratch, cells).unwrap();
});
