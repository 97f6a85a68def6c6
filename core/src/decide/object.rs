use crate::Rect;

/// A 4-connected blob of cells that reach half of the map's peak.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Object {
    /// The bounding box.
    pub bounds: Rect,
    /// The column and row of its centroid, which is inside `bounds`.
    pub centroid: [u16; 2],
    /// In pixels: at most the area of `bounds`.
    pub area: u32,
    /// The angle of its major axis, clockwise from the x axis, from −90 to 90.
    pub degrees: i8,
    /// The map's strength × its saliency / the total saliency of the objects.
    pub score: u8,
}

impl Object {
    /// Replaces the box, and clamps the centroid and the area to it.
    pub(crate) fn set_bounds(&mut self, bounds: Rect) {
        self.bounds = bounds;
        self.centroid = bounds.clamp_point(self.centroid);
        self.area = self.area.min(bounds.area());
    }

    /// Moves the box and the centroid by `offset`, as far as `limits` allow.
    pub(crate) fn translate_within(&mut self, limits: Rect, offset: [i32; 2]) {
        let (old, new) = (self.bounds, self.bounds.translate_within(limits, offset));
        let [x, y] = self.centroid;
        self.centroid = [
            new.x.saturating_add(x.saturating_sub(old.x)),
            new.y.saturating_add(y.saturating_sub(old.y)),
        ];
        self.set_bounds(new);
    }
}
