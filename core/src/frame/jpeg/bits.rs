//! Buffers a few bytes between chunks, so that a block is decoded without suspending.

use bytemuck::{Pod, Zeroable};

use crate::invariant::DebugUnwrap;
use crate::kernel::huffman::{INPUT_CAPACITY as CAPACITY, InputBytes, peek_bits};

/// One record of a header segment, or the scan's next bytes without their byte stuffing.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct InputBuffer {
    bytes: InputBytes,
    len: u16,
    consumed_bits: u16,
}

impl InputBuffer {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len).min(CAPACITY)]
    }

    pub(super) fn clear(&mut self) {
        (self.len, self.consumed_bits) = (0, 0);
    }

    pub(super) fn is_full(&self) -> bool {
        usize::from(self.len) >= CAPACITY
    }

    /// The buffer must not be full.
    pub(super) fn push(&mut self, byte: u8) {
        self.bytes[usize::from(self.len) % CAPACITY] = byte;
        self.len += 1;
    }

    /// Moves bytes out of `chunk` until the buffer is full, or the next byte is 0xff.
    pub(super) fn fill(&mut self, chunk: &mut &[u8]) {
        let free = &mut self.bytes[usize::from(self.len).min(CAPACITY)..CAPACITY];
        // Nonzero exactly if a byte of `word` is 0xff.
        let find_ff = |word: u32| (!word).wrapping_sub(0x0101_0101) & word & 0x8080_8080;
        let mut count = 0;
        for (to, from) in free.as_chunks_mut::<16>().0.iter_mut().zip(chunk.as_chunks().0) {
            let [a, b, c, d]: [u32; 4] = bytemuck::must_cast(*from);
            if find_ff(a) | find_ff(b) | find_ff(c) | find_ff(d) != 0 {
                break;
            }
            *to = *from;
            count += 16;
        }
        while let (Some(to), Some(&from @ ..=0xfe)) = (free.get_mut(count), chunk.get(count)) {
            *to = from;
            count += 1;
        }
        *chunk = chunk.get(count..).debug_unwrap();
        self.len += count as u16;
    }

    /// A reader at the first bit that is not consumed.
    pub(super) fn reader(&self) -> BitReader<'_> {
        let (position, end) = (self.consumed_bits.into(), 8 * u32::from(self.len));
        BitReader { bytes: &self.bytes, position, end }
    }

    /// Discards the bits before `position`.
    pub(super) fn consume(&mut self, position: u32) {
        let (first, len) = (position as usize / 8, self.bytes().len());
        self.clear();
        self.consumed_bits = position as u16 % 8;
        (first..len).for_each(|index| self.push(self.bytes[index % CAPACITY]));
    }
}

/// Reads an [`InputBuffer`] with no end check, and returns arbitrary bits beyond its end. The
/// caller checks for an overrun once a block, and retries that block when more bytes have arrived.
#[derive(Clone, Copy)]
pub(crate) struct BitReader<'a> {
    bytes: &'a InputBytes,
    /// In bits.
    pub(crate) position: u32,
    pub(super) end: u32,
}

impl<'a> BitReader<'a> {
    pub(super) fn bytes(&self) -> &'a InputBytes {
        self.bytes
    }

    pub(crate) fn has_overrun(&self) -> bool {
        self.position > self.end
    }

    pub(super) fn with_position(self, position: u32) -> Self {
        Self { position, ..self }
    }

    /// The next 25 bits or more, from the most significant bit down.
    pub(super) fn peek(&self) -> u32 {
        peek_bits(self.bytes, self.position)
    }
}
