//! The windows that a crop allows in a frame. Each axis is worked out on its own.

use super::projection::{Direction, HEADROOM_DIVISOR};
use crate::math::div_round;
use crate::{Rect, Rotation};

/// Some pixels along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) len: u32,
}

impl Span {
    pub(super) fn of(Rect { x, y, width, height }: Rect) -> [Self; 2] {
        [(x, width), (y, height)].map(|(start, len)| Self { start: start.into(), len: len.into() })
    }

    pub(super) fn rect(columns: Self, rows: Self) -> Rect {
        let (x, y) = (columns.start as u16, rows.start as u16);
        Rect { x, y, width: columns.len as u16, height: rows.len as u16 }
    }

    fn end(self) -> u32 {
        self.start + self.len
    }
}

/// What every window of a crop must satisfy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Constraints {
    pub(super) aspect: [u16; 2],
    pub(super) alignment: u16,
    pub(super) required: Option<Rect>,
}

/// The columns and the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Windows(pub(super) [Axis; 2]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Axis {
    /// This axis's part of the aspect, and the other's.
    aspect: [u16; 2],
    alignment: u16,
    direction: Direction,
    required: Option<Span>,
    /// The aligned part of the frame, or all of it if it has none.
    usable: Span,
    /// The largest window's side.
    pub(super) max_len: u32,
}

impl Windows {
    pub(super) fn with_constraints(
        constraints: &Constraints,
        frame: Rect,
        rotation: Rotation,
    ) -> Self {
        let alignment = u32::from(constraints.alignment).max(1);
        let usable_spans = Span::of(frame).map(|span| {
            let start = span.start.div_ceil(alignment) * alignment;
            let end = span.end() - span.end() % alignment;
            if start < end { Span { start, len: end - start } } else { span }
        });
        let axis = |axis_index: usize| {
            let axis = Axis {
                aspect: [constraints.aspect[axis_index], constraints.aspect[1 - axis_index]],
                alignment: constraints.alignment,
                direction: Direction::of(axis_index, rotation),
                required: constraints.required.map(|required| Span::of(required)[axis_index]),
                usable: usable_spans[axis_index],
                max_len: 0,
            };
            let len = axis.len_for(usable_spans[1 - axis_index].len).min(axis.usable.len);
            Axis { max_len: axis.aligned(len), ..axis }
        };
        Self([axis(0), axis(1)])
    }

    /// The smallest window that holds `bounds` and its margin, and is at most `zoom` times smaller
    /// than the largest.
    pub(crate) fn enclose(&self, bounds: Rect, margin_percent: u8, zoom: u16) -> Rect {
        let ([columns, rows], [span_x, span_y]) = (&self.0, Span::of(bounds));
        let (span_x, width) = columns.required_extent(span_x, margin_percent, zoom);
        let (span_y, height) = rows.required_extent(span_y, margin_percent, zoom);
        Span::rect(columns.enclose(span_x, width, height), rows.enclose(span_y, height, width))
    }

    /// The aligned window that is nearest to `window`.
    pub(crate) fn nearest(&self, window: Rect) -> Rect {
        let ([columns, rows], [span_x, span_y]) = (&self.0, Span::of(window));
        let nearest =
            |axis: &Axis, span: Span| axis.snap_start(2 * span.start, axis.aligned(span.len));
        Span::rect(nearest(columns, span_x), nearest(rows, span_y))
    }
}

impl Axis {
    fn alignment(&self) -> u32 {
        u32::from(self.alignment).max(1)
    }

    /// The side that goes with the other axis's.
    fn len_for(&self, other: u32) -> u32 {
        div_round(other * u32::from(self.aspect[0]), self.aspect[1].into())
    }

    fn aligned(&self, len: u32) -> u32 {
        (div_round(len, self.alignment()).max(1) * self.alignment()).min(self.usable.len)
    }

    /// `span` together with what is kept, and the side that holds that with its margin.
    #[inline(never)]
    fn required_extent(&self, span: Span, margin_percent: u8, zoom: u16) -> (Span, u32) {
        let required = self.required.unwrap_or(span);
        let start = span.start.min(required.start);
        let len = span.end().max(required.end()) - start;
        // Aligning the corner can shift the window by half a step either way.
        let with_margin = (len * (100 + 2 * u32::from(margin_percent))).div_ceil(100);
        let min_len = self.max_len.div_ceil(u32::from(zoom).max(1));
        (
            Span { start, len },
            (with_margin + self.alignment() - 1).max(min_len).min(u16::MAX.into()),
        )
    }

    /// A window on `span`, from the lengths that the two axes require. What does not fit keeps its
    /// top.
    fn enclose(&self, span: Span, own_len: u32, other: u32) -> Span {
        let len = own_len.max(self.len_for(other)).min(self.max_len);
        let len = (len.div_ceil(self.alignment()) * self.alignment()).min(self.max_len);
        let (cut, headroom) = (span.len > len, len / HEADROOM_DIVISOR);
        let doubled_start = match self.direction {
            Direction::Down if cut => 2 * span.start.saturating_sub(headroom),
            Direction::Up if cut => 2 * (span.end() + headroom - len),
            _ => (span.start + span.end()).saturating_sub(len),
        };
        self.snap_start(doubled_start, len)
    }

    /// The nearest span that is aligned, contains the required one, and lies in the usable one.
    #[inline(never)]
    pub(super) fn snap_start(&self, doubled_start: u32, len: u32) -> Span {
        let alignment = self.alignment();
        let mut steps = div_round(doubled_start, 2 * alignment);
        if let Some(required) = self.required {
            let holds_end = required.end().saturating_sub(len).div_ceil(alignment);
            let holds_start = required.start / alignment;
            steps = steps.max(holds_end.min(holds_start)).min(holds_end.max(holds_start));
        }
        let start = (steps * alignment).max(self.usable.start).min(self.usable.end() - len);
        Span { start, len }
    }
}
