//! Preprocessing: removes what a camera adds to a scene.

use salient_core::{Rect, Size};

use super::aperture::{Aperture, brightness, find_content};
use super::{Color, Plane};

/// The cells between any black bars.
fn find_bounds(grid: &Plane<Color>) -> Rect {
    let whole = Rect::whole(grid.size);
    // For each row: the ratio of cells that are not bar, and the total brightness.
    let rows = |plane: &Plane<Color>| -> Vec<(f64, f64)> {
        let (width, content) = (plane.size.width.into(), find_content(plane));
        let measure = |(row, content): (&[Color], &[bool])| {
            let content_count = content.iter().filter(|&&cell| cell).count();
            (content_count as f64 / row.len() as f64, row.iter().map(brightness).sum())
        };
        plane.cells.chunks(width).zip(content.cells.chunks(width)).map(measure).collect()
    };
    let find_content_range = |lines: &[(f64, f64)]| {
        let first = lines.iter().position(|line| line.0 > 0.0)?;
        let last = lines.iter().rposition(|line| line.0 > 0.0)?;
        (first > 0 && last + 1 < lines.len()).then_some((first, last))
    };
    let trim_partial_bars = |lines: &[(f64, f64)], (first, last): (usize, usize)| {
        let straight = last >= first + 4 && lines[first + 1].0.max(lines[last - 1].0) > 0.5;
        let partly_bar =
            |edge: usize, inner: usize| usize::from(lines[edge].1 < 0.875 * lines[inner].1);
        straight.then(|| {
            let (first, last) =
                (first + partly_bar(first, first + 1), last - partly_bar(last, last - 1));
            (first as u16, (last + 1 - first) as u16)
        })
    };
    let (columns, rows) = (rows(&grid.transposed()), rows(grid));
    let content = match (find_content_range(&columns), find_content_range(&rows)) {
        (Some(ends), None) => {
            trim_partial_bars(&columns, ends).map(|(x, width)| Rect { x, width, ..whole })
        }
        (None, Some(ends)) => {
            trim_partial_bars(&rows, ends).map(|(y, height)| Rect { y, height, ..whole })
        }
        _ => None,
    };
    content.unwrap_or(whole)
}

/// Maps the 1/32 and 31/32 quantiles to codes 20 and 224, with a gain of at most 6.
fn normalize_contrast(scene: &Plane<Color>) -> Plane<Color> {
    let level = |rank_by: fn(&Color) -> f64| {
        let mut values: Vec<_> = scene.cells.iter().map(rank_by).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 32]
    };
    let (dark, bright) =
        (level(|rgb| rgb[0].min(rgb[1]).min(rgb[2])), -level(|rgb| -brightness(rgb)));
    let gain = 204.0 / (bright - dark).max(34.0);
    scene.map(|rgb| {
        rgb.map(|code| ((code - (dark + bright) / 2.0) * gain + 122.0).clamp(0.0, 255.0))
    })
}

/// If every channel's quantiles are under 104 codes apart, shifts each low quantile towards code
/// 64: all the way from a span of 72 down. The quantiles are of every third row and column.
fn remove_color_cast(scene: &Plane<Color>) -> Plane<Color> {
    let [width, height] = scene.dimensions();
    let is_sampled = |center: f64, len: f64| {
        let from_edge = center.min(len - center);
        from_edge % 3.0 == 1.5 && 2.0 * from_edge < len
    };
    let samples = Vec::from_iter((0..scene.cells.len()).filter(|&cell| {
        let [x, y] = scene.cell_center(cell);
        is_sampled(x, width) && is_sampled(y, height)
    }));
    if samples.is_empty() {
        return scene.clone();
    }
    let quantiles = [0, 1, 2].map(|channel| {
        let mut values = Vec::from_iter(samples.iter().map(|&cell| scene.cells[cell][channel]));
        values.sort_by(f64::total_cmp);
        [values[values.len() / 32], values[values.len() - 1 - values.len() / 32]]
    });
    let max_span = quantiles.iter().map(|[low, high]| high - low).fold(0.0, f64::max);
    let weight = ((104.0 - max_span) / 32.0).clamp(0.0, 1.0);
    let offsets = quantiles.map(|[low, _]| (weight * (low - 64.0)).floor());
    scene.map(|rgb| [0, 1, 2].map(|channel| (rgb[channel] - offsets[channel]).clamp(0.0, 255.0)))
}

/// A grid after preprocessing.
pub struct Scene {
    /// What the method scores.
    pub cells: Plane<Color>,
    /// The same before an aperture crops it.
    pub uncropped: Plane<Color>,
    /// The bounds of `cells` in `uncropped`.
    pub view_bounds: Rect,
    /// The bounds of `uncropped` in the grid.
    pub bounds: Rect,
    grid_size: Size,
    aperture: Option<Aperture>,
}

impl Scene {
    /// `for_network` adds the two steps that only `fused` takes: the aperture and the colour cast.
    pub fn new(grid: &Plane<Color>, for_network: bool) -> Self {
        let bounds = find_bounds(grid);
        let mut cells = super::stripes::suppress(&grid.cropped(bounds));
        let aperture = for_network.then(|| Aperture::detect(&cells)).flatten();
        if let Some(aperture) = &aperture {
            cells = aperture.extend_image(&cells);
        }
        if for_network {
            cells = remove_color_cast(&cells);
        }
        let (uncropped, size) = (normalize_contrast(&cells), bounds.size());
        let view_bounds =
            aperture.as_ref().map_or(Rect::whole(size), |aperture| aperture.view_bounds(size));
        let cells = uncropped.cropped(view_bounds);
        Self { cells, uncropped, view_bounds, bounds, grid_size: grid.size, aperture }
    }

    /// The grid's map from the scene's, with zeros in the bars and outside the aperture.
    pub fn make_map(&self, map: &Plane<f64>) -> Plane<f64> {
        let map = &map.padded(self.view_bounds, self.bounds.size());
        let masked = self.aperture.as_ref().map(|aperture| aperture.mask(map));
        masked.as_ref().unwrap_or(map).padded(self.bounds, self.grid_size)
    }
}
