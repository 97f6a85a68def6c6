//! Reads a sensor's uncompressed frames, which all have one length.

use std::io::Read;

use anyhow::{Result, ensure};
use salient_core::Sensor;

use crate::image::limits::{check_size, reserve_memory};
use crate::input::Frame;

pub(super) struct RawFrameReader<R> {
    reader: R,
    sensor: Sensor,
    frame_bytes: u64,
    consumed_bytes: u64,
}

impl<R: Read> RawFrameReader<R> {
    /// `file_bytes` is the input's length, if known. It must be a whole number of frames.
    pub(super) fn new(reader: R, sensor: Sensor, file_bytes: Option<u64>) -> Result<Self> {
        let frame_bytes = sensor.frame_bytes()?.into();
        check_size((sensor.size.width.into(), sensor.size.height.into()))?;
        let frames = Self { reader, sensor, frame_bytes, consumed_bytes: 0 };
        file_bytes.map_or(Ok(()), |file_bytes| frames.check_length(file_bytes))?;
        Ok(frames)
    }

    pub(super) fn read_frame(&mut self) -> Result<Option<Frame>> {
        let bytes = read_up_to(&mut self.reader, self.frame_bytes)?;
        self.consumed_bytes += bytes.len() as u64;
        self.check_length(self.consumed_bytes)?;
        Ok((!bytes.is_empty()).then_some(Frame::Raw(self.sensor, bytes)))
    }

    fn check_length(&self, total_bytes: u64) -> Result<()> {
        ensure!(
            total_bytes > 0 && total_bytes.is_multiple_of(self.frame_bytes),
            "expected {} bytes for each frame, got {total_bytes} in all",
            self.frame_bytes
        );
        Ok(())
    }
}

/// Reads `length` bytes, or fewer at the end of the input. Fails if they do not fit in memory.
pub(super) fn read_up_to(reader: impl Read, length: u64) -> Result<Vec<u8>> {
    let _reservation = reserve_memory(length)?;
    let mut bytes = Vec::with_capacity(usize::try_from(length)?);
    reader.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
