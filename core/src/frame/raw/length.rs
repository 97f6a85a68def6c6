use crate::Error;

/// Counts a raw frame's bytes against its expected length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameLength {
    pub(crate) expected: u32,
    pub(crate) received: u32,
}

impl FrameLength {
    /// Counts `chunk`, and returns its byte offset in the frame. Fails once the frame is too long.
    pub(crate) fn count_chunk(&mut self, chunk: &[u8]) -> Result<u32, Error> {
        let offset = self.received;
        self.received = offset.saturating_add(chunk.len().try_into().unwrap_or(u32::MAX));
        if self.received > self.expected { Err(self.to_error()) } else { Ok(offset) }
    }

    pub(crate) fn require_complete(self) -> Result<(), Error> {
        if self.received == self.expected { Ok(()) } else { Err(self.to_error()) }
    }

    fn to_error(self) -> Error {
        Error::FrameLength { expected: self.expected, actual: self.received }
    }
}
