//! The reference's two papers, on cases small enough to work out from their equations.

use salient::reference::background::{Background, Measures};
use salient::reference::color::{self, Palette};
use salient::reference::mean_shift::MeanShift;
use salient::reference::regional::{Histograms, product};
use salient::reference::{Plane, Precision, Variant, filters, regions};
use salient_core::score::BackgroundParameters;
use salient_core::{Preset, Size};

const PAPER: Variant = Variant { preset: Preset::Paper, toggled: None };

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64]) {
    let is_close = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(is_close && actual.len() == expected.len(), "{actual:?} is not {expected:?}");
}

fn make_gray_row(row: &[f64]) -> Plane<[f64; 3]> {
    Plane::new(Size::new(row.len() as u16, 1), row.iter().map(|&l| [l, 0.0, 0.0]))
}

#[test]
fn palette_covers_alpha_and_merges_other_bins() {
    // Four bins of width 25, with 5, 1, 0 and 4 cells. 90 % takes the two most populated.
    let lab = make_gray_row(&[0.0, 0.0, 0.0, 0.0, 0.0, 30.0, 99.0, 99.0, 99.0, 99.0]);
    let palette = color::quantize(&lab, 4, 90, PAPER);
    assert_eq!(palette.colors, [[5.0, 0.0, 0.0], [99.0, 0.0, 0.0]]);
    assert_eq!(palette.entries.cells, [0, 0, 0, 0, 0, 0, 1, 1, 1, 1]);
    assert_eq!(color::quantize(&lab, 4, 91, PAPER).colors.len(), 3);
}

#[test]
fn mean_shift_converges_and_stops_at_an_edge() {
    let row = make_gray_row(&[10.0, 14.0, 16.0, 18.0, 40.0]);
    let modes = |steps| {
        MeanShift { spatial_radius: 1.5, color_radius: 8.0, steps, stops_early: false }
            .modes(&row, Precision::Full)
            .cells
    };
    // The first window holds cells 0 and 1. From their middle it reaches cell 2 as well.
    let [first, last, isolated] =
        [modes(1)[0], modes(9)[0], modes(9)[4]].map(|mode| [mode.position[0], mode.color[0]]);
    assert_close([first, last, isolated].as_flattened(), &[0.5, 12.0, 1.0, 40.0 / 3.0, 4.0, 40.0]);
}

#[test]
fn small_region_merges_by_mean_color_or_weakest_edge() {
    // The small region's weakest edge is on its left, and the nearest mean is on its right.
    let lab = make_gray_row(&[0.0, 0.0, 48.0, 50.0, 60.0, 60.0, 60.0]);
    let merge = |preset: Preset| {
        let components = Plane::new(lab.size, [0, 0, 0, 1, 2, 2, 2]);
        regions::merge_small_regions(components, &lab, 200, preset.into(), Precision::Full).cells
    };
    assert_eq!(merge(Preset::Paper), [0, 0, 0, 1, 1, 1, 1]);
    assert_eq!(merge(Preset::Chip), [0, 0, 0, 0, 1, 1, 1]);
}

/// Black, white and black in a row. The first two cells are one region, and the third another.
#[test]
fn regional_follows_its_equations() {
    let size = Size::new(3, 1);
    let palette =
        Palette { colors: vec![[0.0; 3], [100.0, 0.0, 0.0]], entries: Plane::new(size, [0, 1, 0]) };
    let regions = Plane::new(size, [0, 0, 1]);
    let histograms = Histograms::new(&palette, &regions, &regions, PAPER);
    // Eq. 1 and 2. The centroids are at 0.5 and 2, and the diagonal is √10.
    let spatial_weight = |distance: f64| 1.0 - distance / 10_f64.sqrt();
    let first = [0.5 * spatial_weight(0.5), 0.5 * spatial_weight(0.5), 0.5 * spatial_weight(1.5)];
    assert_close(&[0, 1, 2].map(|p| histograms.similarity(p, 0)), &first);
    assert_close(&[0, 1, 2].map(|p| histograms.similarity(p, 1)), &[spatial_weight(2.0), 0.0, 1.0]);
    // Eq. 3. Black is 100 from a third of the frame, and white from two thirds.
    assert_close(&histograms.distinctiveness(), &[50.0, 100.0 / 3.0]);
    // Eq. 4 and 5. The cells are 1, 0 and 1 from the middle.
    let spread = (first[0] + first[2]) / first.iter().sum::<f64>();
    assert_close(&histograms.spread(), &[spread, 1.0]);
    assert_close(histograms.measures().as_flattened(), &[1.0, 1.0, 2.0 / 3.0, spread]);
    // Eq. 6 to 8.
    let cells = histograms.cell_measures(&[[1.0, 0.5], [0.0, 0.5]]);
    let (left, right) = (first[0] / (first[0] + spatial_weight(2.0)), first[2] / (first[2] + 1.0));
    assert_close(cells.cells.as_flattened(), &[left, 0.5, 1.0, 0.5, right, 0.5]);
    assert_close(
        &product(&cells, Precision::Full).cells,
        &[(left - right) / (1.0 - right), 1.0, 0.0],
    );

    // On a chip, the last third of the cells holds 11 of 32 samples, and a cell lies at its centre.
    let chip = Histograms::new(&palette, &regions, &regions, Preset::Chip.into());
    assert_close(&chip.distinctiveness(), &[50.0, 1100.0 / 32.0]);
    assert_close(&[0, 1, 2].map(|p| chip.similarity(p, 1)), &[spatial_weight(1.5), 0.0, 1.0]);
}

/// A ring of eight cells around one of another colour.
#[test]
fn background_follows_its_equations() {
    let [chip, paper] = Preset::ALL.map(|preset| Background::new(BackgroundParameters::of(preset)));
    // Eq. 1, at the edge and in the middle.
    assert_close(
        &[paper.band_suppression(0.0), paper.band_suppression(0.5)],
        &[0.711_996, 0.426_261],
    );
    let regions = Plane::new(Size::new(3, 3), [0, 0, 0, 0, 1, 0, 0, 0, 0]);
    let colors = regions.map(|&region| [[50.0, 0.0, 0.0], [51.0, 3.0, -2.0]][region]);
    let measures = paper.measures(&colors, &regions);
    // Eq. 2. Of the ring's 16 coordinates, 12 are a sixth of the way in.
    let [outer, middle] = [1.0 / 6.0, 0.5].map(|x| paper.band_suppression(x));
    assert_close(&measures.responses, &[(12.0 * outer + 4.0 * middle) / 8.0, 2.0 * middle]);
    assert_close(&measures.background, &[1.0, 0.0]);
    // Eq. 3. The ring is the one candidate, and 3 is the widest difference.
    assert_close(&measures.contrast, &[0.0, 9.0]);
    assert_close(
        &[paper.color_contrast([0.0; 3], &[[1.0, 2.0, 0.0], [0.0, 1.0, 5.0]], &[1.0; 2])],
        &[100.0],
    );
    // On a chip the ring counts three times over, and each factor is one more.
    assert_close(&[chip.measures(&colors, &regions).contrast[1] / 1000.0], &[1.0]);
    // Eq. 4, with σ = 3.
    assert_close(&measures.compactness, &[4.0 + 12.0 * (-1.0_f64 / 18.0).exp(), 2.0]);

    // Eq. 5 to 7, and their fifth root.
    let three = Measures {
        responses: vec![],
        background: vec![1.0, 0.0, 0.25],
        contrast: vec![0.0, 1.0, 8.0],
        compactness: vec![1.0, 1.0, 4.0],
    };
    assert_close(&paper.scores(&three), &[0.0, 1.0, 32.0 * (-5.0_f64).exp()]);
    assert_close(&chip.scores(&three), &[0.0, 1.0, 2.0 * (-1.0_f64).exp()]);
}

#[test]
fn filter_responses_to_a_parabola_match_its_derivatives() {
    let lab = Plane::from_fn(Size::new(61, 3), |x, _| [(x * x) as f64, 7.0, -3.0]);
    let responses = *filters::filter_bank(&lab, 1.0).get_clamped(30, 1);
    // x² at 30: a blur adds its variance, less the tails beyond 3σ.
    for (blurred, variance) in responses.iter().zip([1.0, 4.0, 16.0]) {
        assert!((0.98..1.0).contains(&((blurred - 900.0) / variance)), "{blurred}");
    }
    assert_close(&responses[3..9], &[7.0, 7.0, 7.0, -3.0, -3.0, -3.0]);
    // The Laplacian is 2, times σ², and the gradient is 60, times σ.
    assert_close(&responses[9..], &[2.0, 8.0, 32.0, 128.0, 120.0, 0.0, 240.0, 0.0]);
}
