//! Resampling to and from half the grid's size, at which the `chip` preset segments.

use salient_core::Size;

use super::{Color, Deviation, Plane, Precision, Variant, find_nearest, mean};

/// The cells that are segmented: the frame's own, or the means of 2×2 of them.
pub fn downsample(lab: &Plane<Color>, variant: Variant) -> Plane<Color> {
    if !variant.uses(Deviation::HalfSize) {
        return lab.clone();
    }
    let size = Size::new(lab.size.width.div_ceil(2), lab.size.height.div_ceil(2));
    Plane::from_fn(size, |x, y| {
        mean((0..4).map(|i| *lab.get_clamped(2 * x + i % 2, 2 * y + i / 2)))
    })
}

/// Upsamples the `coarse` labels, whose cells have `colors`, to `lab`'s size. Each cell takes the
/// region of nearest colour among those of its own coarse cell and of the two adjacent ones. A
/// region's first cell keeps its label, so no region becomes empty.
pub fn upsample_labels(
    coarse: &Plane<usize>,
    colors: &Plane<Color>,
    lab: &Plane<Color>,
    precision: Precision,
) -> Plane<usize> {
    if coarse.size == lab.size {
        return coarse.clone();
    }
    let groups = coarse.group_indices();
    let color = |cells: &Vec<usize>| {
        mean(cells.iter().map(|&p| colors.cells[p])).map(|v| precision.round(v, 1.0))
    };
    let colors: Vec<_> = groups.iter().map(color).collect();
    Plane::from_fn(lab.size, |x, y| {
        let offsets = [(0, 0), (x % 2 * 2 - 1, 0), (0, y % 2 * 2 - 1)];
        let candidates = offsets.map(|(dx, dy)| *coarse.get_clamped(x / 2 + dx, y / 2 + dy));
        let own = candidates[0];
        if coarse.cell_center(groups[own][0])
            == [x, y].map(|coordinate| coordinate as f64 / 2.0 + 0.5)
        {
            return own;
        }
        candidates[find_nearest(&candidates.map(|region| colors[region]), *lab.get_clamped(x, y))]
    })
}
