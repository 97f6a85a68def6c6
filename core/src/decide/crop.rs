use super::projection::find_best_start_q8;
use super::windows::{Constraints, Span, Windows};
use crate::error::require;
use crate::math::div_round;
use crate::{Error, Map, Rect, Rotation};

/// The shape of a window. Its windows are in the sensor's pixels, and never leave what was scored.
///
/// ```
/// use salient_core::{Map, Rect, Size, decide::Crop};
///
/// let map = Map::new(&[0, 0, 0, 255], Size::new(4, 1), Size::new(400, 100), 255)?;
/// let square = Crop::new(1, 1)?.largest(&map);
/// assert_eq!(square, Rect { x: 300, y: 0, width: 100, height: 100 });
/// # Ok::<(), salient_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Crop(Constraints);

impl Windows {
    /// The windows that `crop` allows in `frame`.
    pub(crate) fn new(crop: &Crop, frame: Rect, rotation: Rotation) -> Self {
        Self::with_constraints(&crop.0, frame, rotation)
    }
}

impl Crop {
    /// Windows whose sides are as `width` to `height`.
    ///
    /// # Errors
    /// If either is zero.
    pub const fn new(width: u16, height: u16) -> Result<Self, Error> {
        require!("the aspect's width", width, 1, u16::MAX);
        require!("the aspect's height", height, 1, u16::MAX);
        Ok(Self(Constraints { aspect: [width, height], alignment: 1, required: None }))
    }

    /// Makes the corner and the sides multiples of `pixels`: 2 for YUV, 16 for an encoder. That
    /// can bend the aspect. A frame's side that is shorter than `pixels` is taken whole.
    ///
    /// # Errors
    /// Unless `pixels` is 1 to 1024.
    pub const fn aligned(self, pixels: u16) -> Result<Self, Error> {
        require!("the alignment", pixels, 1, 1024);
        Ok(Self(Constraints { alignment: pixels, ..self.0 }))
    }

    /// Names a box that must stay in, such as a face. A point is a box of one pixel. The window
    /// moves no further than that takes. Where the box is larger, the window lies within it.
    #[must_use]
    pub const fn keeping(self, required: Rect) -> Self {
        Self(Constraints { required: Some(required), ..self.0 })
    }

    /// The largest window, placed on the subject. Of subjects that do not fit together it keeps
    /// one whole, and of one that is too tall it keeps the top. With no subject it is centred.
    pub fn largest(&self, map: &Map<'_>) -> Rect {
        let Windows(axes) = Windows::new(self, map.window(), map.rotation());
        let place_axis = |axis_index: usize, cells: u16| {
            let (axis, covered) = (&axes[axis_index], Span::of(map.window())[axis_index]);
            let travel = covered.len - axis.max_len;
            // Even, so that it has a middle.
            let travel_q8 = 2 * div_round((travel * u32::from(cells)) << 7, covered.len);
            let doubled_offset = if map.has_subject() && travel_q8 > 0 {
                2 * div_round(find_best_start_q8(map, axis_index, travel_q8) * travel, travel_q8)
            } else {
                travel
            };
            axis.snap_start(2 * covered.start + doubled_offset, axis.max_len)
        };
        Span::rect(place_axis(0, map.size().width), place_axis(1, map.size().height))
    }

    /// The smallest window that holds `bounds` and, on each side, `margin_percent` of its size.
    /// Where the map covers too little for that, the largest one, which keeps the top of `bounds`.
    pub fn tight(&self, map: &Map<'_>, bounds: Rect, margin_percent: u8) -> Rect {
        Windows::new(self, map.window(), map.rotation()).enclose(bounds, margin_percent, u16::MAX)
    }
}
