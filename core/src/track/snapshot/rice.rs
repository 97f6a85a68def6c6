//! Adaptive Rice coding. Bits fill each byte from its least significant one.

use crate::kernel::prevent_unroll;

/// A quotient of this or more is followed by the whole code, in `ESCAPE_BITS` bits.
const ESCAPE_QUOTIENT: u32 = 12;
const ESCAPE_BITS: u32 = 12;

/// Either writes or reads. Its position may pass the end of the bytes, which callers check later.
#[derive(Clone, Copy, Default)]
pub(super) struct RiceCoder {
    byte_index: usize,
    pending: u32,
    pending_count: u32,
    /// Eight times the running mean of the codes. It sets the Rice parameter.
    pub mean_q3: u32,
}

impl RiceCoder {
    fn get_parameter(&self) -> u32 {
        ((self.mean_q3 >> 3) | 1).ilog2().min(ESCAPE_BITS)
    }

    /// Writes `codes`, which are under 2¹². Returns the number of bytes in use.
    #[inline(never)]
    pub fn write(&mut self, bytes: &mut [u8], codes: &[u16]) -> usize {
        // A local copy stays in registers.
        let mut coder = *self;
        for code in codes.iter().map(|&code| u32::from(code)) {
            let parameter = coder.get_parameter();
            let (bits, bit_count) = match code >> parameter {
                quotient @ ..ESCAPE_QUOTIENT => {
                    let remainder = code - (quotient << parameter);
                    ((remainder << 1 | 1) << quotient, quotient + 1 + parameter)
                }
                _ => (code << ESCAPE_QUOTIENT, ESCAPE_QUOTIENT + ESCAPE_BITS),
            };
            coder.mean_q3 = coder.mean_q3 - (coder.mean_q3 >> 3) + code;
            coder.pending |= bits << coder.pending_count;
            coder.pending_count += bit_count;
            // The last byte is stored even while it is incomplete, so that no flush is needed.
            loop {
                prevent_unroll();
                if let Some(byte) = bytes.get_mut(coder.byte_index) {
                    *byte = coder.pending as u8;
                }
                if coder.pending_count <= 8 {
                    break;
                }
                coder.byte_index += 1;
                (coder.pending, coder.pending_count) =
                    (coder.pending >> 8, coder.pending_count - 8);
            }
        }
        *self = coder;
        coder.byte_index + 1
    }

    /// Fills `codes`, with zero bits past the end. Returns the number of bytes consumed.
    #[inline(never)]
    pub fn read(&mut self, bytes: &[u8], codes: &mut [u16]) -> usize {
        let mut coder = *self;
        for output in codes {
            while coder.pending_count <= 24 {
                prevent_unroll();
                let byte = bytes.get(coder.byte_index).copied().unwrap_or(0);
                coder.pending |= u32::from(byte) << coder.pending_count;
                (coder.byte_index, coder.pending_count) =
                    (coder.byte_index + 1, coder.pending_count + 8);
            }
            let parameter = coder.get_parameter();
            let (high_bits, prefix_count, low_count) = match coder.pending.trailing_zeros() {
                quotient @ ..ESCAPE_QUOTIENT => (quotient << parameter, quotient + 1, parameter),
                _ => (0, ESCAPE_QUOTIENT, ESCAPE_BITS),
            };
            let code = high_bits | (coder.pending >> prefix_count) & ((1 << low_count) - 1);
            coder.pending >>= prefix_count + low_count;
            coder.pending_count -= prefix_count + low_count;
            coder.mean_q3 = coder.mean_q3 - (coder.mean_q3 >> 3) + code;
            *output = code as u16;
        }
        *self = coder;
        coder.byte_index - coder.pending_count as usize / 8
    }
}
