//! Accumulates the checks of one frame, and has those that several methods share.
//! `docs/verify.md` gives the reason for each tolerance.

use salient_core::Size;
use salient_core::color::Lab;

use crate::Record;
use crate::reference::color::{self, Palette};
use crate::reference::{self, Color, Plane, scene::Scene};

/// The result of comparing one stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Check {
    /// The stage.
    pub stage: &'static str,
    /// How far the core is from the reference.
    pub error: f64,
    /// How far it may be.
    pub tolerance: f64,
}

impl Check {
    /// Whether the error is within the tolerance.
    pub fn ok(&self) -> bool {
        self.error <= self.tolerance
    }
}

pub(super) struct StageChecker<'a> {
    pub(super) record: &'a Record,
    pub(super) lab: Plane<Color>,
    /// The reference's scene, if the method preprocesses.
    pub(super) scene: Option<Scene>,
    pub(super) checks: Vec<Check>,
}

impl StageChecker<'_> {
    pub(super) fn check(&mut self, stage: &'static str, error: f64, tolerance: f64) {
        self.checks.push(Check { stage, error, tolerance });
    }

    /// Returns the core's scene.
    pub(super) fn check_scene(&mut self, grid: &Plane<Color>) -> Plane<Color> {
        let bounds = self.record.scene_bounds;
        let scene =
            Plane::new(bounds.size(), self.record.scene.iter().map(|rgb| rgb.map(f64::from)));
        let Some(expected) = &self.scene else {
            self.check("scene", max_difference(&scene.cells, &grid.cells), 0.0);
            return scene;
        };
        let error = max_difference(&scene.cells, &expected.uncropped.cells);
        let (is_misplaced, view_bounds) = (bounds != expected.bounds, expected.view_bounds);
        self.check("bars", f64::from(is_misplaced), 0.0);
        self.check("light", error, 0.51);
        scene.cropped(view_bounds)
    }

    pub(super) fn check_lab(&mut self, rgb: &Plane<Color>) {
        self.check(
            "lab",
            max_difference(&self.lab.cells, &rgb.map(|&rgb| color::lab(rgb)).cells),
            0.75,
        );
    }

    /// Returns the core's palette.
    pub(super) fn check_palette(&mut self, expected: &Palette) -> Palette {
        let colors = self.record.palette.iter().map(|color| lab_to_f64(&color.lab())).collect();
        let palette =
            Palette { colors, entries: make_label_plane(self.lab.size, &self.record.entries) };
        let actual = palette.to_plane();
        self.check(
            "palette size",
            palette.colors.len().abs_diff(expected.colors.len()) as f64,
            0.0,
        );
        let means = palette.entries.group_indices().into_iter();
        let means: Vec<_> =
            means.map(|cells| reference::mean(cells.iter().map(|&p| self.lab.cells[p]))).collect();
        self.check("palette colours", max_difference(&palette.colors, &means), 0.5);
        // Rounding decides between two equally near colours, so the mean quantization error is
        // compared instead of the entries.
        let loss = |painted: &Plane<Color>| {
            reference::mean(
                painted
                    .cells
                    .iter()
                    .zip(&self.lab.cells)
                    .map(|(&a, &b)| [reference::distance(a, b)]),
            )[0]
        };
        self.check("palette entries", (loss(&actual) - loss(&expected.to_plane())).abs(), 1.0);
        palette
    }

    pub(super) fn check_map(&mut self, expected: &Plane<f64>) {
        self.check("map", self.map_error(expected), 2.0);
    }

    /// The 99.9th percentile of the absolute difference.
    pub(super) fn map_error(&self, expected: &Plane<f64>) -> f64 {
        let expected =
            self.scene.as_ref().map_or_else(|| expected.clone(), |scene| scene.make_map(expected));
        let cells = self.record.saliency.cells.iter().zip(&expected.cells);
        let mut errors: Vec<_> =
            cells.map(|(&cell, p)| (f64::from(cell) - (255.0 * p).round()).abs()).collect();
        errors.sort_by(|a, b| b.total_cmp(a));
        errors[errors.len() / 1000]
    }

    pub(super) fn strength_error(&self, expected: f64) -> f64 {
        (f64::from(self.record.saliency.strength) - 255.0 * expected).abs()
    }
}

pub(super) fn make_label_plane(size: Size, labels: &[impl Copy + Into<usize>]) -> Plane<usize> {
    Plane::new(size, labels.iter().map(|&label| label.into()))
}

pub(super) fn lab_to_f64(&Lab([l, a, b]): &Lab) -> Color {
    [l.into(), f64::from(a) - 128.0, f64::from(b) - 128.0]
}

/// The largest difference in any channel.
pub(super) fn max_difference<const N: usize>(actual: &[[f64; N]], expected: &[[f64; N]]) -> f64 {
    let differences = actual.as_flattened().iter().zip(expected.as_flattened()).map(|(a, b)| a - b);
    if actual.len() == expected.len() { max_abs(differences) } else { f64::INFINITY }
}

/// The largest magnitude. A NaN is propagated, and fails its check.
pub(super) fn max_abs(differences: impl Iterator<Item = f64>) -> f64 {
    differences.map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0)
}

/// How many cells differ.
pub(super) fn count_differences(actual: &Plane<usize>, expected: &Plane<usize>) -> f64 {
    actual.cells.iter().zip(&expected.cells).filter(|(a, b)| a != b).count() as f64
}
