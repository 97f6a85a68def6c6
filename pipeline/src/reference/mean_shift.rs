//! Comaniciu and Meer, "Mean shift: a robust approach toward feature space analysis", 2002.

use super::{Color, Plane, Precision, regions, squared_distance};

/// A point of the joint domain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// The column and the row.
    pub position: [f64; 2],
    /// In Lab.
    pub color: Color,
}

/// Mean shift with a flat kernel in each of the two domains.
#[derive(Clone, Copy, Debug)]
pub struct MeanShift {
    /// hₛ, in cells.
    pub spatial_radius: f64,
    /// hᵣ, in ΔE.
    pub color_radius: f64,
    /// The maximum iterations of one window.
    pub steps: usize,
    /// Whether iteration stops after a step that changed only the colour.
    pub stops_early: bool,
}

impl MeanShift {
    /// The mode to which each cell's window converges.
    pub fn modes(self, lab: &Plane<Color>, precision: Precision) -> Plane<Point> {
        Plane::from_fn(lab.size, |x, y| {
            let mut center =
                Point { position: [x as f64, y as f64], color: *lab.get_clamped(x, y) };
            for _ in 0..self.steps {
                let Some(mean) = self.window_mean(lab, center, precision) else { break };
                let has_converged = if self.stops_early {
                    mean.position == center.position
                } else {
                    mean == center
                };
                center = mean;
                if has_converged {
                    break;
                }
            }
            center
        })
    }

    /// The mean of the cells within hₛ of `center` in position, and within hᵣ in colour.
    fn window_mean(self, lab: &Plane<Color>, center: Point, precision: Precision) -> Option<Point> {
        let (width, height) = (usize::from(lab.size.width), usize::from(lab.size.height));
        let get_window_range = |coordinate: f64, length: usize| {
            (coordinate - self.spatial_radius + 0.999) as usize
                ..length.min((coordinate + self.spatial_radius + 1.001) as usize)
        };
        let (mut sums, mut count) = ([0.0; 5], 0.0);
        for y in get_window_range(center.position[1], height) {
            for x in get_window_range(center.position[0], width) {
                let (position, color) =
                    ([x as i32 as f64, y as i32 as f64], lab.cells[y * width + x]);
                let inside = (squared_distance(position, center.position)
                    <= self.spatial_radius.powi(2))
                    & (squared_distance(color, center.color) <= self.color_radius.powi(2));
                let (weight, point) =
                    (f64::from(inside), [position[0], position[1], color[0], color[1], color[2]]);
                sums = std::array::from_fn(|i| sums[i] + weight * point[i]);
                count += weight;
            }
        }
        let [x, y, l, a, b] = sums.map(|sum| precision.round(sum / count, 16.0));
        (count > 0.0).then_some(Point { position: [x, y], color: [l, a, b] })
    }

    /// Neighbours whose modes are within hₛ in position, and a quarter of hᵣ in colour, form a region.
    pub fn regions(self, modes: &Plane<Point>) -> Plane<usize> {
        regions::label_components(modes, |a, b| {
            squared_distance(a.position, b.position) <= self.spatial_radius.powi(2)
                && squared_distance(a.color, b.color) <= (self.color_radius / 4.0).powi(2)
        })
    }
}
