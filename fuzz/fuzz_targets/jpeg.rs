//! Any bytes as a JPEG: no panic, the same result in any chunks, and no effect on the next frame.

#![no_main]

use salient_core::{Error, Format, JpegError, JpegIntake, Rect, Sensor};

const VALID_JPEG: &[u8] = include_bytes!("../../core/tests/data/ramps-32x16.jpg");

fn decode_cells(
    sensor: &Sensor,
    fill_byte: u8,
    previous_frame: &[u8],
    jpeg: &[u8],
    chunk_bytes: usize,
) -> Result<Vec<[u8; 3]>, Error> {
    let mut memory = vec![fill_byte; sensor.intake_bytes()];
    let mut intake = JpegIntake::new(sensor, &mut memory)?;
    let _ = intake.whole(previous_frame);
    let push_result = jpeg.chunks(chunk_bytes).try_for_each(|chunk| intake.push(chunk));
    let cells = intake.finish().map(|grid| grid.cells().to_vec());
    assert!(push_result.is_ok() || push_result.err() == cells.clone().err());
    cells
}

// The last three bytes are the settings, so that any JPEG file is a seed.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((jpeg, &[chunk, grid, inset])) = bytes.split_last_chunk() else { return };
    let default_sensor = Sensor::new(Format::Jpeg, 32, 16);
    assert_eq!(
        decode_cells(&default_sensor, 0, jpeg, VALID_JPEG, 99),
        decode_cells(&default_sensor, 0, &[], VALID_JPEG, 99)
    );

    let size = match decode_cells(&default_sensor, 0, &[], jpeg, usize::MAX) {
        Err(Error::Jpeg(JpegError::Size { found })) => found,
        _ => default_sensor.size,
    };
    let (x, y) =
        (size.width / 20 * u16::from(inset % 16), size.height / 20 * u16::from(inset / 16));
    let window = Rect { x, y, width: size.width - x - x / 4, height: size.height - y - y / 4 };
    let sensor =
        Sensor { size, window: Some(window), grid: 1 + u16::from(grid % 160), ..default_sensor };
    let expected = decode_cells(&sensor, 0, &[], jpeg, usize::MAX);
    assert_eq!(decode_cells(&sensor, 0xa5, VALID_JPEG, jpeg, 1 + usize::from(chunk)), expected);
});
