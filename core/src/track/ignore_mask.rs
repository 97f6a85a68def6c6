/// One bit for each cell, row by row: bit `i % 8` of byte `i / 8`. The default ignores nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct IgnoreMask<'a> {
    pub bits: &'a [u8],
    /// Bits beyond this count pad the last byte.
    pub cell_count: usize,
}

impl IgnoreMask<'_> {
    /// Visits the index of each ignored cell.
    pub fn for_each_index(self, mut visit: impl FnMut(usize)) {
        for (byte_index, &byte) in self.bits.iter().enumerate() {
            let (mut bits, mut index) = (byte, 8 * byte_index);
            while bits != 0 && index < self.cell_count {
                crate::kernel::prevent_unroll();
                if bits & 1 != 0 {
                    visit(index);
                }
                (bits, index) = (bits >> 1, index + 1);
            }
        }
    }

    /// Sets each ignored cell to 0.
    #[inline(never)]
    pub fn clear_cells(self, cells: &mut [u8]) {
        self.for_each_index(|index| {
            if let Some(cell) = cells.get_mut(index) {
                *cell = 0;
            }
        });
    }
}
