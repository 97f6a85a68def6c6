//! The blocks of an MCU, in a ring that goes round once for each MCU of a batch.

use core::cell::Cell;
use core::ops::Range;

use super::types::{AcLookup, DcLookup, SkipCursor, SkipLookup};
use crate::kernel::prevent_unroll;

/// The standard's limit for an MCU.
pub(crate) const MAX_MCU_BLOCKS: usize = 10;

/// The state of a component that its blocks share.
#[derive(Clone, Copy)]
pub(crate) struct ComponentCoding<'a> {
    pub(crate) dc_lookup: &'a DcLookup,
    pub(crate) ac_lookup: &'a AcLookup,
    pub(crate) skip_lookup: &'a SkipLookup,
    /// The previous block's DC coefficient.
    pub(crate) predictor: &'a Cell<i16>,
}

/// One of an MCU's blocks. Tuned code loads these fields in pairs.
#[cfg_attr(not(thumb2), allow(dead_code))]
#[repr(C)]
pub(super) struct Slot<'a, T> {
    pub(super) dc_lookup: &'a DcLookup,
    pub(super) ac_lookup: &'a AcLookup,
    pub(super) skip_lookup: &'a SkipLookup,
    /// At position 0, after the block's last coefficient.
    pub(super) skip_start: SkipCursor,
    pub(super) predictor: &'a Cell<i16>,
    /// The index of the block's first coefficient, relative to its last.
    pub(super) first_offset: isize,
    /// The index in the batch of the next block's last coefficient.
    pub(super) last_index: usize,
    /// The ring stops at a slot whose `last_index` has reached this, which is within the batch.
    pub(super) limit: usize,
    /// The increase in `last_index` from one MCU to the next.
    pub(super) stride: usize,
    /// The distance in bytes to the next slot.
    pub(super) next_slot_offset: isize,
    pub(super) tables: T,
}

/// `T` is what the caller needs to decode a block's long codes.
pub(crate) struct BlockRing<'a, T> {
    pub(super) batch: &'a mut [i16],
    pub(super) slots: heapless::Vec<Slot<'a, T>, MAX_MCU_BLOCKS>,
    pub(super) slot_index: usize,
}

impl<'a, T: Copy> BlockRing<'a, T> {
    /// An empty ring, whose first block will be that of slot `slot_index`. `batch` holds zeros
    /// wherever a block is yet to be decoded.
    pub(crate) fn new(batch: &'a mut [i16], slot_index: usize) -> Self {
        Self { batch, slots: heapless::Vec::new(), slot_index }
    }

    /// Appends the slots of `block_count` blocks an MCU, which keep `1 + ac_count` coefficients each.
    /// They fill `range` of the batch in order, beginning with the current MCU's first.
    #[inline(always)]
    pub(crate) fn push_row(
        &mut self,
        (coding, tables): (ComponentCoding<'a>, T),
        range: Range<usize>,
        block_count: u8,
        ac_count: u8,
    ) {
        let ComponentCoding { dc_lookup, ac_lookup, skip_lookup, predictor } = coding;
        let (limit, block_len) = (range.end.min(self.batch.len()), usize::from(ac_count) + 1);
        let (stride, mut end) = (usize::from(block_count) * block_len, range.start.min(limit));
        for _ in 0..block_count {
            prevent_unroll();
            end += block_len;
            let is_complete = self.slots.len() < self.slot_index;
            let _ = self.slots.push(Slot {
                dc_lookup,
                ac_lookup,
                skip_lookup,
                skip_start: SkipCursor::new(0, block_len as u32),
                predictor,
                first_offset: -isize::from(ac_count),
                last_index: end - 1 + if is_complete { stride } else { 0 },
                limit,
                stride,
                next_slot_offset: size_of::<Slot<'_, T>>() as isize,
                tables,
            });
        }
    }

    pub(crate) fn slot_index(&self) -> usize {
        self.slot_index
    }

    /// The MCUs that are not complete.
    pub(crate) fn count_remaining_mcus(&self) -> usize {
        let count = |slot: &Slot<'_, T>| {
            slot.limit.saturating_sub(slot.last_index).div_ceil(slot.stride.max(1))
        };
        self.slots.last().map_or(0, count)
    }
}
