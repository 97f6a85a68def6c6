use crate::math::ratio_q15;

/// The maximum width and height of a grid. Its 25,600 cells can be counted in an `i16`.
pub(crate) const MAX_GRID: u16 = 160;

/// The size of a frame in pixels, or of a grid in cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Size {
    /// The number of columns.
    pub width: u16,
    /// The number of rows.
    pub height: u16,
}

impl Size {
    /// A size of `width` × `height`.
    pub const fn new(width: u16, height: u16) -> Self {
        Self { width, height }
    }

    /// The number of cells, which is also a map's length in bytes.
    pub const fn area(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Width and height in a form that the compiler knows is not zero, so that dividing and
    /// chunking by them links no panic. Constructors have already refused zero.
    pub(crate) fn dimensions(self) -> (usize, usize) {
        (usize::from(self.width).max(1), usize::from(self.height).max(1))
    }

    /// The row-major index of each cell of `area`, which lies in a grid of this size.
    pub(crate) fn iterate_indices(self, area: Rect) -> impl Iterator<Item = usize> {
        let (width, column_count) = (usize::from(self.width), usize::from(area.width));
        let mut index = usize::from(area.y) * width + usize::from(area.x);
        let (mut row_end, end) = (index + column_count, index + usize::from(area.height) * width);
        core::iter::from_fn(move || {
            if index == row_end {
                (index, row_end) = (index + width - column_count, row_end + width);
            }
            index += 1;
            (index <= end && column_count > 0).then_some(index - 1)
        })
    }
}

/// A rectangle in the sensor's pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Rect {
    /// The first column.
    pub x: u16,
    /// The first row.
    pub y: u16,
    /// The number of columns.
    pub width: u16,
    /// The number of rows.
    pub height: u16,
}

impl Rect {
    /// All of a frame.
    pub const fn whole(Size { width, height }: Size) -> Self {
        Self { x: 0, y: 0, width, height }
    }

    /// The width and the height.
    pub const fn size(self) -> Size {
        Size::new(self.width, self.height)
    }

    /// The number of pixels.
    pub const fn area(self) -> u32 {
        self.width as u32 * self.height as u32
    }

    /// One past the last column. Saturates at 65,535.
    pub const fn right(self) -> u16 {
        self.x.saturating_add(self.width)
    }

    /// One past the last row. Saturates at 65,535.
    pub const fn bottom(self) -> u16 {
        self.y.saturating_add(self.height)
    }

    /// The column and the row of the pixel at the centre, or just right of and below it.
    pub const fn center(self) -> [u16; 2] {
        [self.x.midpoint(self.right()), self.y.midpoint(self.bottom())]
    }

    /// The pixels that are in both, or `None` if there are none.
    #[inline(never)]
    pub fn intersection(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let width = self.right().min(other.right()).saturating_sub(x);
        let height = self.bottom().min(other.bottom()).saturating_sub(y);
        (width > 0 && height > 0).then_some(Self { x, y, width, height })
    }

    /// The bounding box of both.
    #[must_use]
    #[inline(never)]
    pub fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        let (right, bottom) = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Self { x, y, width: right - x, height: bottom - y }
    }

    /// The number of pixels that are in both.
    pub fn overlap_area(self, other: Self) -> u32 {
        self.intersection(other).map_or(0, Self::area)
    }

    /// Intersection over union, from 0 to 32,768.
    #[inline(never)]
    pub fn iou_q15(self, other: Self) -> u32 {
        let overlap = u64::from(self.overlap_area(other));
        ratio_q15(overlap, u64::from(self.area()) + u64::from(other.area()) - overlap)
    }

    /// Grows by `dx` on the left and right and by `dy` above and below, within 0 to 65,535.
    #[must_use]
    #[inline(never)]
    pub const fn expanded(self, dx: u16, dy: u16) -> Self {
        let (x, y) = (self.x.saturating_sub(dx), self.y.saturating_sub(dy));
        let (right, bottom) = (self.right().saturating_add(dx), self.bottom().saturating_add(dy));
        Self { x, y, width: right - x, height: bottom - y }
    }

    /// The pixel inside that is nearest to `[x, y]`. An empty axis gives its start.
    pub fn clamp_point(self, [x, y]: [u16; 2]) -> [u16; 2] {
        let (last_x, last_y) = (self.right().saturating_sub(1), self.bottom().saturating_sub(1));
        [x.min(last_x).max(self.x), y.min(last_y).max(self.y)]
    }

    /// The ratio of its area that is inside `other`, from 0 to 256.
    #[inline(never)]
    pub(crate) fn inside_ratio_q8(self, other: Self) -> u32 {
        ratio_q15(self.overlap_area(other).into(), self.area().into()) >> 7
    }

    /// Moves by `[dx, dy]` as far as `limits` allow, and shrinks if it does not fit them.
    #[inline(never)]
    pub(crate) fn translate_within(self, limits: Self, [dx, dy]: [i32; 2]) -> Self {
        let (width, height) = (self.width.min(limits.width), self.height.min(limits.height));
        let shift = |start: u16, offset: i32, min: u16, max: u16| {
            (i32::from(start) + offset).min(max.into()).max(min.into()) as u16
        };
        let x = shift(self.x, dx, limits.x, limits.right().saturating_sub(width));
        let y = shift(self.y, dy, limits.y, limits.bottom().saturating_sub(height));
        Self { x, y, width, height }
    }

    /// Whether all of `other` is inside.
    pub fn contains(self, other: Self) -> bool {
        let end = |start: u16, len: u16| u32::from(start) + u32::from(len);
        (self.x <= other.x && end(other.x, other.width) <= end(self.x, self.width))
            && (self.y <= other.y && end(other.y, other.height) <= end(self.y, self.height))
    }
}

/// The clockwise rotation that would set the sensor's image upright.
///
/// [`Fused`](crate::Fused) and crops know up from down. Results stay in the sensor's coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Rotation {
    /// The image is upright.
    #[default]
    None,
    /// The scene's top is at the image's left.
    Quarter,
    /// The image is upside down.
    Half,
    /// The scene's top is at the image's right.
    ThreeQuarters,
}

impl Rotation {
    /// Every rotation, by its number of quarter turns.
    pub const ALL: [Self; 4] = [Self::None, Self::Quarter, Self::Half, Self::ThreeQuarters];
}
