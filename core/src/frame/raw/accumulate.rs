//! The hot loop: unpacks two macropixels of a row for each cell, and adds them to its sums.

use crate::frame::format::Macropixel;
use crate::kernel;

/// A cell's running sums, in 16-bit lanes. The first word holds a macropixel's bytes 0 and 2, the
/// second its bytes 1 and 3. A shorter macropixel fits one word, which leaves the other for Bayer's
/// odd rows. Sixteen bytes, or eight codes of [`MAX_SUMMED_BITS`], cannot overflow a lane.
pub(crate) type Sums = [u32; 2];

/// Deeper Bayer codes lose their low bits before they are summed.
pub(super) const MAX_SUMMED_BITS: u32 = 12;

/// RGB565's fields in a word of two pixels: the first's red and blue, and the second's green.
/// Each has four spare bits above it.
const RGB565_MASK: u32 = 0x07e0_f81f;

/// The two macropixels that each cell reads from one row. The `add` methods stop no later than the
/// first cell that has a tap beyond the row's bytes, and return the number of cells that they added.
pub(crate) trait Taps {
    /// The row's bytes, from a group boundary.
    fn bytes(&self) -> &[u8];

    /// Calls `add` with each cell's `sums` and its two macropixel indices, until it returns `None`.
    fn add_by_index(
        &self,
        sums: &mut [Sums],
        add: impl Fn(&mut Sums, [usize; 2]) -> Option<()>,
    ) -> usize;

    /// Calls `add` with each cell's `sums` and its two macropixels, which have `N` bytes.
    fn add_by_value<const N: usize>(
        &self,
        sums: &mut [Sums],
        add: impl Fn(&mut Sums, &[u8; N], &[u8; N]),
    ) -> usize {
        let macropixels = self.bytes().as_chunks::<N>().0;
        self.add_by_index(sums, |sums, [a, b]| {
            add(sums, macropixels.get(a)?, macropixels.get(b)?);
            Some(())
        })
    }
}

/// Adds each cell's `taps` to its `sums`. Returns the number of cells that it added.
pub(crate) fn accumulate(
    taps: &impl Taps,
    macropixel: Macropixel,
    is_odd_row: bool,
    sums: &mut [Sums],
) -> usize {
    let word_index = usize::from(is_odd_row);
    let pack = |low: u8, high: u8| u32::from(low) | u32::from(high) << 16;
    match macropixel {
        Macropixel::Rgb565Be => taps.add_by_value(sums, |sums, a, b| add_rgb565(sums, a, b, true)),
        Macropixel::Rgb565Le => taps.add_by_value(sums, |sums, a, b| add_rgb565(sums, a, b, false)),
        Macropixel::Gray16 => {
            taps.add_by_value(sums, |sums, a, b| sums[0] += load_u16(a) + load_u16(b))
        }
        Macropixel::OneByte => {
            taps.add_by_value(sums, |sums, &[a], &[b]| sums[0] += u32::from(a) + u32::from(b))
        }
        Macropixel::TwoBytes => taps.add_by_value(sums, |sums, a: &[u8; 2], b| {
            sums[word_index] += pack(a[0], a[1]) + pack(b[0], b[1]);
        }),
        Macropixel::ThreeBytes => taps.add_by_value(sums, |sums, a: &[u8; 3], b| {
            sums[0] += pack(a[0], a[2]) + pack(b[0], b[2]);
            sums[1] += u32::from(a[1]) + u32::from(b[1]);
        }),
        Macropixel::FourBytes => taps.add_by_value(sums, |sums, &a, &b| {
            add_bytewise(sums, u32::from_le_bytes(a), u32::from_le_bytes(b));
        }),
        Macropixel::TwoWords(bit_depth) => {
            let summed_bits = u32::from(bit_depth).min(MAX_SUMMED_BITS);
            let shift = (u32::from(bit_depth) - summed_bits) % 16;
            let mask = ((1 << summed_bits) - 1) * 0x0001_0001;
            let unpack = |words: &[u8; 4]| u32::from_le_bytes(*words) >> shift & mask;
            taps.add_by_value(sums, |sums, a, b| sums[word_index] += unpack(a) + unpack(b))
        }
        Macropixel::Packed12 => {
            let unpack = |&[first, second, low]: &[u8; 3]| {
                pack(first, second) << 4 | pack(low & 15, low >> 4)
            };
            taps.add_by_value(sums, |sums, a, b| sums[word_index] += unpack(a) + unpack(b))
        }
        Macropixel::Packed10 => {
            let groups = taps.bytes().as_chunks::<5>().0;
            let unpack = |index: usize| {
                let group = groups.get(index / 2)?;
                let (first, low) = (index % 2 * 2, group[4] >> (index % 2 * 4));
                Some(pack(group[first], group[first + 1]) << 2 | pack(low & 3, low >> 2 & 3))
            };
            taps.add_by_index(sums, |sums, [a, b]| {
                sums[word_index] += unpack(a)? + unpack(b)?;
                Some(())
            })
        }
    }
}

/// Calls `add` on each of `sums` in turn, until it returns `None`. Returns how many it added.
#[inline(always)]
pub(crate) fn add_while(sums: &mut [Sums], mut add: impl FnMut(&mut Sums) -> Option<()>) -> usize {
    let (cell_count, mut remaining) = (sums.len(), sums);
    while let [sums, ..] = remaining
        && add(sums).is_some()
    {
        kernel::prevent_unroll();
        remaining = &mut remaining[1..];
    }
    cell_count - remaining.len()
}

/// Adds the fields of two RGB565 pixels to `sums`.
#[inline(always)]
pub(super) fn add_rgb565(sums: &mut Sums, a: &[u8; 2], b: &[u8; 2], is_big_endian: bool) {
    // The pixels share a word, and two masks take all six fields. A rotation by one byte replaces
    // the byte swap: it pairs each high byte with the other pixel's low byte, for the same sums.
    let word = (load_u16(a) | load_u16(b) << 16).rotate_left(if is_big_endian { 8 } else { 0 });
    sums[0] += (word & RGB565_MASK) + (word.rotate_left(16) & RGB565_MASK);
}

fn load_u16(bytes: &[u8; 2]) -> u32 {
    u16::from_le_bytes(*bytes).into()
}

/// Adds two four-byte macropixels, given as little-endian words, to `sums`.
pub(crate) fn add_bytewise(sums: &mut Sums, a: u32, b: u32) {
    let even_bytes = |word: u32| word & 0x00ff_00ff;
    sums[0] += even_bytes(a) + even_bytes(b);
    sums[1] += even_bytes(a >> 8) + even_bytes(b >> 8);
}
