//! The fused method around its [`network`](super::network). Everything here is upright.

use salient_core::{Fused, Rotation, Size};

use super::color::{self, Palette, Quantizer};
use super::network::Network;
use super::u_net::MAX_ACTIVATION;
use super::{Color, Plane, Precision, ScoredMap, distance, mean};

/// A coarser palette than the first paper's.
pub const QUANTIZER: Quantizer =
    Quantizer { bins: 8.0, coverage_percent: 100, max_colors: 64, precision: Precision::Full };
const BORDER_WIDTH: f64 = 3.0;
const TILE_SIZE: f64 = 8.0;

/// The whole method, from the scene's sRGB.
pub fn saliency(scene: &Plane<Color>, rotation: Rotation, weights: Fused<'_>) -> ScoredMap {
    let network = Network::new(weights, Precision::Full);
    let (view, mirrored) = make_view(scene, rotation, network.view);
    let palette = QUANTIZER.quantize(&view.map(|&rgb| color::lab(rgb)));
    if palette.colors.len() == 1 {
        return (scene.map(|_| 0.0), 0.0);
    }
    let features =
        if network.has_color_features { compute_color_features(&palette) } else { Vec::new() };
    let (prior, strength) = network.prior(&view, &palette.entries, &features);
    let logits =
        network.refine(&prior, &compute_refiner_inputs(&palette, &upsample_2x(&prior), &features));
    (make_map(&logits, rotation, mirrored, scene.size), sigmoid(strength))
}

/// From a logit to a probability.
pub fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// The network's input: `scene` rotated upright, resized to `size` or its transpose, and mirrored
/// so that its brighter half is on the left. Also returns whether it was mirrored.
pub fn make_view(scene: &Plane<Color>, rotation: Rotation, size: Size) -> (Plane<Color>, bool) {
    let upright = scene.rotated(rotation as usize);
    let left_half = |plane: &Plane<Color>| -> f64 {
        let rows = plane.cells.chunks(plane.size.width.into()).step_by(2);
        rows.flat_map(|row| &row[..row.len() / 2]).map(|rgb| rgb[1]).sum()
    };
    let mirrored = left_half(&upright) < left_half(&upright.mirrored_if(true));
    let portrait = upright.size.width < upright.size.height;
    let size = if portrait { Size::new(size.height, size.width) } else { size };
    (upright.mirrored_if(mirrored).resized(size), mirrored)
}

/// The inverse of [`make_view`], from the network's logits to a map of `size`.
pub fn make_map(logits: &Plane<f64>, rotation: Rotation, mirrored: bool, size: Size) -> Plane<f64> {
    let upright = logits.map(|&logit| [sigmoid(logit)]).mirrored_if(mirrored);
    upright.rotated(4 - rotation as usize).resized(size).map(|[p]| *p)
}

/// One for equal colours, falling to zero at a ΔE of 16.
fn affinity(a: Color, b: Color) -> f64 {
    (1.0 - distance(a, b) / 16.0).max(0.0)
}

/// For each colour, the total of `values` over all cells, weighted by affinity.
fn sum_by_affinity(palette: &Palette, values: impl Fn(usize) -> f64) -> Vec<f64> {
    let own: Vec<f64> = palette
        .entries
        .group_indices()
        .iter()
        .map(|cells| cells.iter().map(|&p| values(p)).sum())
        .collect();
    let shared = |&color: &Color| {
        palette.colors.iter().zip(&own).map(|(&other, total)| affinity(color, other) * total).sum()
    };
    palette.colors.iter().map(shared).collect()
}

/// For each colour: its mean ΔE from the border over 16, and 4 times the ratio of its cells on the border.
pub fn compute_color_features(palette: &Palette) -> Vec<[f64; 2]> {
    let painted = palette.to_plane();
    let ([width, height], cells) = (painted.dimensions(), 0..painted.cells.len());
    let on_border = |p: usize| {
        let [x, y] = painted.cell_center(p);
        x.min(y).min(width - x).min(height - y) < BORDER_WIDTH
    };
    let border: Vec<_> = cells.filter(|&p| on_border(p)).map(|p| painted.cells[p]).collect();
    let similar_on_border = sum_by_affinity(palette, |p| on_border(p).into());
    let similar = sum_by_affinity(palette, |_| 1.0);
    let feature = |(entry, &color): (usize, &Color)| {
        let [contrast] = mean(border.iter().map(|&other| [distance(color, other)]));
        [(contrast / 16.0).min(MAX_ACTIVATION), 4.0 * similar_on_border[entry] / similar[entry]]
    };
    palette.colors.iter().enumerate().map(feature).collect()
}

/// The prior at the view's size.
pub fn upsample_2x(prior: &Plane<f64>) -> Plane<f64> {
    let size = Size::new(2 * prior.size.width, 2 * prior.size.height);
    prior.map(|&logit| [logit]).resized(size).map(|[logit]| *logit)
}

/// For each cell: the prior; the local and the global log-likelihood ratio of its colour; and the
/// colour's border contrast, if there are `features`.
pub fn compute_refiner_inputs(
    palette: &Palette,
    prior: &Plane<f64>,
    features: &[[f64; 2]],
) -> Plane<[f64; 4]> {
    let log_ratio = |[foreground, background]: [f64; 2], pseudocount: f64| {
        ((foreground + pseudocount) / (background + pseudocount))
            .ln()
            .clamp(-MAX_ACTIVATION, MAX_ACTIVATION)
    };
    let get_masses = |p: usize| [sigmoid(prior.cells[p]), sigmoid(-prior.cells[p])];
    let global = [0, 1].map(|class| sum_by_affinity(palette, |p| get_masses(p)[class]));

    let tiles =
        Size::new(prior.size.width / TILE_SIZE as u16, prior.size.height / TILE_SIZE as u16);
    let mut local = prior.map(|_| 0.0);
    for cells in palette.entries.group_indices() {
        let mut by_tile = Plane::from_fn(tiles, |_, _| [0.0; 2]);
        for &p in &cells {
            let [x, y] = prior.cell_center(p).map(|coordinate| (coordinate / TILE_SIZE) as usize);
            let tile = &mut by_tile.cells[y * usize::from(tiles.width) + x];
            *tile = [tile[0] + get_masses(p)[0], tile[1] + get_masses(p)[1]];
        }
        let smooth = by_tile.resized(prior.size);
        cells.iter().for_each(|&p| local.cells[p] = log_ratio(smooth.cells[p], 1.0 / 16.0));
    }
    let cell = |(p, &entry): (usize, &usize)| {
        [
            prior.cells[p],
            local.cells[p],
            log_ratio([global[0][entry], global[1][entry]], 1.0),
            features.get(entry).map_or(0.0, |feature| feature[0]),
        ]
    };
    Plane::new(prior.size, palette.entries.cells.iter().enumerate().map(cell))
}
