//! Suppresses periodic stripes that fill the scene, which are not a subject.

use super::{Color, Plane, find_min_max};

/// Returns `scene`, or a flat image if its first row or column crosses stripes, and some shift
/// changes no cell's green by more than a third of their contrast, or a quarter for one cell.
pub fn suppress(scene: &Plane<Color>) -> Plane<Color> {
    let green = scene.map(|rgb| rgb[1]);
    let contrasts = [&green, &green.transposed()]
        .map(|plane| measure_stripe_contrast(&plane.cells[..plane.size.width.into()]));
    let contrast = contrasts.into_iter().flatten().reduce(f64::max);
    let striped = contrast.is_some_and(|contrast| is_shift_invariant(&green, contrast));
    scene.map(|&rgb| if striped { [128.0; 3] } else { rgb })
}

/// The range of `line`, if it alternates six times between the lowest and the highest third of it.
fn measure_stripe_contrast(line: &[f64]) -> Option<f64> {
    let (min, max) = find_min_max(line);
    let third = (max - min) / 3.0;
    let outer = line.iter().filter(|&value| value - min <= third || max - value <= third);
    let mut is_high = Vec::from_iter(outer.map(|value| max - value <= third));
    is_high.dedup();
    (is_high.len() > 6).then_some(max - min)
}

/// Tries each shift with coprime components of up to 6 cells and an eighth of the plane.
fn is_shift_invariant(plane: &Plane<f64>, contrast: f64) -> bool {
    let [width, height] = [plane.size.width, plane.size.height].map(|len| len as isize);
    let [max_dx, max_dy] = [width, height].map(|len| (len / 8).clamp(1, 6).min(len - 1));
    let shifts = (0..=max_dy).flat_map(|dy| (-max_dx..=max_dx).map(move |dx| (dx, dy)));
    shifts.filter(|(dx, dy)| (2..=6).all(|k| dx % k != 0 || dy % k != 0)).any(|(dx, dy)| {
        let tolerance = contrast / if dx.abs().max(dy) > 1 { 3.0 } else { 4.0 };
        (0..).zip(&plane.cells).all(|(index, value)| {
            let shifted = plane.get(index % width + dx, index / width + dy);
            shifted.is_none_or(|shifted| (shifted - value).abs() <= tolerance)
        })
    })
}
