//! Black borders, and the image circle of a lens that does not cover the sensor.

use salient_core::{Rect, Size};

use super::{Color, Plane};

pub(super) fn brightness(rgb: &Color) -> f64 {
    rgb[0].max(rgb[1]).max(rgb[2])
}

/// Whether each cell is no part of a black border, which is dark and matches the first cell.
pub(super) fn find_content(plane: &Plane<Color>) -> Plane<bool> {
    let black = brightness(&plane.cells[0]);
    plane.map(|rgb| brightness(rgb) > 32.0 || (brightness(rgb) - black).abs() > 5.0)
}

/// An ellipse that holds all of a scene's content. Radii are in 128ths of a cell on its minor axis.
pub struct Aperture {
    center: [f64; 2],
    scale: [f64; 2],
    outer_radius: f64,
}

impl Aperture {
    /// If the corners are black and the content spans 90 % of the width or height: the ellipse
    /// with the aspect of the content's box, or else the circle, that 3/4 of the outline follows.
    pub fn detect(scene: &Plane<Color>) -> Option<Self> {
        let (content, [width, height]) = (find_content(scene), scene.dimensions());
        let corners = [0, isize::MAX].map(|x| [0, isize::MAX].map(|y| *content.get_clamped(x, y)));
        if corners.as_flattened().contains(&true) {
            return None;
        }
        let rows = content.cells.chunks(scene.size.width.into()).enumerate();
        let outline = Vec::from_iter(rows.flat_map(|(y, row)| {
            let ends = [row.iter().position(|&cell| cell), row.iter().rposition(|&cell| cell)];
            ends.into_iter().flatten().map(move |x| [x as f64 + 0.5, y as f64 + 0.5])
        }));
        let ranges = [0, 1].map(|axis| {
            super::find_min_max(&Vec::from_iter(outline.iter().map(|point| point[axis])))
        });
        let extent = ranges.map(|(min, max)| max - min + 1.0);
        if 10.0 * extent[0] < 9.0 * width && 10.0 * extent[1] < 9.0 * height {
            return None;
        }
        let center = ranges.map(|(min, max)| min.midpoint(max));
        let major_axis = extent[0].max(extent[1]);
        let inscribed = [1, 0].map(|axis| 2.0 * (64.0 * extent[axis] / major_axis).floor());
        [inscribed, [128.0; 2]].into_iter().find_map(|scale| {
            let unfitted = Self { center, scale, outer_radius: 0.0 };
            let radius = |&point: &[f64; 2]| unfitted.radius_at(point);
            let outer_radius = outline.iter().map(radius).fold(0.0, f64::max);
            let unclipped = outline.iter().filter(|point| point[0] > 1.0 && point[0] < width - 1.0);
            let inliers = unclipped.clone().filter(|point| radius(point) >= outer_radius - 256.0);
            (outer_radius >= 1024.0 && 4 * inliers.count() >= 3 * unclipped.count())
                .then_some(Self { outer_radius, ..unfitted })
        })
    }

    fn radius_at(&self, point: [f64; 2]) -> f64 {
        let scaled = [0, 1].map(|axis| (point[axis] - self.center[axis]) * self.scale[axis]);
        super::distance(scaled, [0.0; 2]).floor()
    }

    /// Reflects the image radially over each cell within 1.25 cells of the edge or beyond it,
    /// starting from 2 cells inside.
    pub fn extend_image(&self, scene: &Plane<Color>) -> Plane<Color> {
        Plane::from_fn(scene.size, |x, y| {
            let point = [x as f64 + 0.5, y as f64 + 0.5];
            let radius = self.radius_at(point);
            if radius <= self.outer_radius - 160.0 {
                return *scene.get_clamped(x, y);
            }
            let source_radius = (2.0 * self.outer_radius - 160.0 - 256.0 - radius).max(0.0);
            let [x, y] = [0, 1].map(|axis| {
                let offset = (point[axis] - self.center[axis]) * source_radius;
                (self.center[axis] + offset / radius) as isize
            });
            *scene.get_clamped(x, y)
        })
    }

    /// The cells that the network sees: the box of 29/32 of the radius, within `size`.
    pub fn view_bounds(&self, size: Size) -> Rect {
        let [(x, width), (y, height)] = [(0, size.width), (1, size.height)].map(|(axis, len)| {
            let scale = self.scale[axis].max(2.0);
            let half_len = (2.0 * self.outer_radius * 29.0 / 32.0 / scale).floor() / 2.0;
            let start = (self.center[axis] - half_len) as u16;
            (start, len.min((self.center[axis] + half_len).ceil() as u16) - start)
        });
        Rect { x, y, width, height }
    }

    /// `map` with zeros outside.
    pub fn mask(&self, map: &Plane<f64>) -> Plane<f64> {
        let is_inside = |cell| self.radius_at(map.cell_center(cell)) <= self.outer_radius;
        let cells = map.cells.iter().enumerate();
        Plane::new(map.size, cells.map(|(cell, &value)| if is_inside(cell) { value } else { 0.0 }))
    }
}
