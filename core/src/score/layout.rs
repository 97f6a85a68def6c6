//! A strided view of an image: rotation, mirroring and resampling without a copy.

use crate::invariant::DebugUnwrap;
use crate::scale::LinearMapping;
use crate::{Rect, Rotation, Size, kernel};

/// The cells of each row that are held on the stack at a time.
const CHUNK_LEN: usize = 32;

/// Maps an image's coordinates to indices in memory.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) size: Size,
    origin: isize,
    /// To the next column, and to the next row.
    strides: [isize; 2],
}

impl Layout {
    pub(super) fn row_major(size: Size) -> Self {
        Self { size, origin: 0, strides: [1, size.width as isize] }
    }

    /// Only the cells in `region`.
    pub(super) fn cropped(self, region: Rect) -> Self {
        let origin = self.index_of(region.x.into(), region.y.into()) as isize;
        Self { size: region.size(), origin, ..self }
    }

    /// Rotated clockwise.
    pub(super) fn rotated(self, rotation: Rotation) -> Self {
        match rotation {
            Rotation::None => self,
            Rotation::Quarter => self.transposed().mirrored(),
            Rotation::Half => self.mirrored().transposed().mirrored().transposed(),
            Rotation::ThreeQuarters => self.mirrored().transposed(),
        }
    }

    /// With left and right swapped.
    pub(super) fn mirrored(self) -> Self {
        let [stride_x, stride_y] = self.strides;
        let origin = self.origin + (self.size.width as isize - 1) * stride_x;
        Self { origin, strides: [-stride_x, stride_y], ..self }
    }

    /// With rows and columns swapped.
    pub(super) fn transposed(self) -> Self {
        let ([stride_x, stride_y], Size { width, height }) = (self.strides, self.size);
        Self { size: Size::new(height, width), strides: [stride_y, stride_x], ..self }
    }

    /// Copies `row` to row `y` of the image in `cells`.
    pub(super) fn write_row(self, row: &[u8], y: usize, cells: &mut [u8]) {
        kernel::write_strided(row, cells, self.index_of(0, y), self.strides[0]);
    }

    /// The sum of green in the left half of row `y`.
    pub(super) fn sum_left_green(self, cells: &[[u8; 3]], y: usize) -> u32 {
        let (origin, count) = (3 * self.index_of(0, y) + 1, self.size.dimensions().0 / 2);
        kernel::sum_strided(cells.as_flattened(), origin, 3 * self.strides[0], count)
    }

    /// Fills `row` with row `y` of the image, when that is resampled to `height` rows of its
    /// length.
    pub(super) fn resample_row<const N: usize>(
        self,
        cells: &[[u8; N]],
        y: usize,
        height: usize,
        row: &mut [[u8; N]],
    ) where
        [u8; N]: Default,
    {
        let (source_width, source_height) = self.size.dimensions();
        let rows = LinearMapping::new(source_height, height).locate(y);
        // The common case: only the height changes.
        if source_width == row.len() {
            let read = |x, y, to: &mut _| {
                kernel::read_strided(cells, self.index_of(x, y), self.strides[0], to)
            };
            if rows.fraction_q8 == 0 {
                return read(0, rows.before, row);
            }
            let [mut before, mut after] = [[[0; N]; CHUNK_LEN]; 2];
            for (x, chunk) in (0..).step_by(CHUNK_LEN).zip(row.chunks_mut(CHUNK_LEN)) {
                let len = chunk.len().min(CHUNK_LEN);
                read(x, rows.before, &mut before[..len]);
                read(x, rows.after, &mut after[..len]);
                kernel::lerp_rows(
                    rows,
                    before.as_flattened(),
                    after.as_flattened(),
                    chunk.as_flattened_mut(),
                );
            }
            return;
        }
        let get = |x: usize, y: usize| cells.get(self.index_of(x, y)).copied().debug_unwrap();
        let column = |x: usize| rows.lerp_channels(get(x, rows.before), get(x, rows.after));
        let column_mapping = LinearMapping::new(source_width, row.len());
        kernel::zip_apply(row, 0.., |cell, x| {
            let columns = column_mapping.locate(x);
            *cell = columns.lerp_channels(column(columns.before), column(columns.after));
        });
    }

    pub(super) fn index_of(self, x: usize, y: usize) -> usize {
        (self.origin + x as isize * self.strides[0] + y as isize * self.strides[1]) as usize
    }
}
