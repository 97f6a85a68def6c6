//! The stages of the two papers' methods.

use salient_core::score::{BackgroundParameters, Histogram, RegionalParameters, Segment};
use salient_core::segment::Responses;

use super::checker::{
    StageChecker, count_differences, lab_to_f64, make_label_plane, max_abs, max_difference,
};
use crate::reference::background::{Background, Measures};
use crate::reference::mean_shift::Point;
use crate::reference::regional::{self, Histograms, Regional};
use crate::reference::{
    self, Color, Deviation, Plane, Precision, Variant, coarse, filters, k_means,
};

impl StageChecker<'_> {
    pub(super) fn check_regional(&mut self, parameters: RegionalParameters, rgb: &Plane<Color>) {
        let (record, method) = (
            self.record,
            Regional { precision: Precision::FixedPoint, ..Regional::new(parameters) },
        );
        self.check_lab(rgb);
        let palette = self.check_palette(&method.palette(&self.lab));
        let expected = method.modes(&self.downsample_lab(method.variant));
        let shifted = Plane::new(expected.size, record.mean_shift_modes.iter().map(lab_to_f64));
        self.check(
            "mean shift",
            max_difference(&shifted.cells, &expected.map(|mode| mode.color).cells),
            0.5,
        );
        let modes = expected
            .cells
            .iter()
            .zip(&shifted.cells)
            .map(|(&mode, &color)| Point { color, ..mode });
        let [found, regions] =
            self.check_regions(&method.regions(&Plane::new(shifted.size, modes)), &shifted);

        let histograms = Histograms::new(&palette, &found, &regions, method.variant);
        let to_f64 = |m: &Histogram| {
            [m.distinctiveness_q15, m.compactness_q15].map(|v| f64::from(v) / 32768.0)
        };
        let measures = Vec::from_iter(record.histograms.iter().map(to_f64));
        self.check("region measures", max_difference(&measures, &histograms.measures()), 0.01);
        let cells = record.plane(&record.cell_measures).map(to_f64);
        self.check(
            "cell measures",
            max_difference(&cells.cells, &histograms.cell_measures(&measures).cells),
            0.01,
        );
        self.check_map(&regional::product(&cells, Precision::FixedPoint));
        self.check_strength(&shifted, &found, &Vec::from_iter(measures.iter().map(|[a, b]| a * b)));
    }

    pub(super) fn check_background(
        &mut self,
        parameters: BackgroundParameters,
        rgb: &Plane<Color>,
    ) {
        let (record, method) = (
            self.record,
            Background { precision: Precision::FixedPoint, ..Background::new(parameters) },
        );
        self.check_lab(rgb);
        let lab = self.downsample_lab(method.variant);
        let responses = Plane::new(lab.size, record.responses.iter().map(responses_to_f64));
        self.check(
            "filter bank",
            max_difference(&responses.cells, &method.responses(&lab).cells),
            2.0,
        );
        let centroids = Vec::from_iter(
            record.centroids.iter().map(|centroid| responses_to_f64(centroid.responses())),
        );
        self.check("k-means", max_difference(&centroids, &method.fit_centroids(&responses)), 0.0);
        let clusters = make_label_plane(lab.size, &record.clusters);
        self.check(
            "clusters",
            count_differences(&clusters, &k_means::assign_clusters(&responses, &centroids)),
            0.0,
        );
        let [found, regions] = self.check_regions(&method.regions(&lab, &clusters), &lab);

        let compared = if method.variant.uses(Deviation::LabContrast) { &lab } else { rgb };
        let (actual, expected) =
            (measures_to_f64(&record.segments, parameters), method.measures(compared, &found));
        let compare = |a: &[f64], b: &[f64], error: fn(f64, f64) -> f64| {
            max_abs(a.iter().zip(b).map(|(&a, &b)| if a == b { 0.0 } else { error(a, b) }))
        };
        let relative_error = |a: f64, b: f64| a / b - 1.0;
        self.check(
            "responses",
            compare(&actual.responses, &expected.responses, relative_error),
            0.01,
        );
        let scaled = method.scaled(&actual.responses);
        self.check("background", compare(&actual.background, &scaled, |a, b| a - b), 0.001);
        let contrast = method.contrasts(compared, &found, &actual.background);
        let bits = compare(&actual.contrast, &contrast, |a, b| (a / b).log2());
        self.check("contrast", bits / f64::from(parameters.candidates), 0.05);
        self.check(
            "compactness",
            compare(&actual.compactness, &expected.compactness, relative_error),
            0.01,
        );

        let scores = method.scores(&actual);
        let spread = 1.0
            - scores.iter().copied().fold(f64::MAX, f64::min)
                / scores.iter().copied().fold(1e-300, f64::max);
        let normalized = reference::normalize_min_max(&scores);
        // Normalization amplifies the tables' rounding in inverse proportion to the scores' spread.
        self.check(
            "map",
            self.map_error(&regions.map(|&region| normalized[region])) * spread.max(1.0 / 128.0),
            2.0,
        );
        self.check_strength(&lab, &found, &scores);
    }

    /// The coarse cells, rounded as the core keeps them.
    fn downsample_lab(&self, variant: Variant) -> Plane<Color> {
        coarse::downsample(&self.lab, variant).map(|color| color.map(|v| (v + 0.5).floor()))
    }

    /// Returns the core's regions: as it found them among the coarse `colors`, and refined.
    fn check_regions(
        &mut self,
        expected: &Plane<usize>,
        colors: &Plane<Color>,
    ) -> [Plane<usize>; 2] {
        let found = make_label_plane(colors.size, &self.record.coarse_regions);
        self.check(
            "coarse regions",
            count_differences(&found.relabeled(), &expected.relabeled()),
            0.0,
        );
        let regions = make_label_plane(self.lab.size, &self.record.regions);
        let expected = coarse::upsample_labels(&found, colors, &self.lab, Precision::FixedPoint);
        self.check("regions", count_differences(&regions, &expected), 0.0);
        [found, regions]
    }

    /// Any region whose score is within rounding of the maximum may determine the strength.
    fn check_strength(&mut self, colors: &Plane<Color>, regions: &Plane<usize>, scores: &[f64]) {
        let max_score = scores.iter().copied().fold(0.0, f64::max);
        let tied = (0..scores.len()).filter(|&region| scores[region] >= 0.99 * max_score);
        let errors = tied.map(|region| {
            self.strength_error(reference::compute_strength(colors, regions, region))
        });
        self.check("strength", errors.fold(f64::INFINITY, f64::min), 4.0);
    }
}

fn responses_to_f64(responses: &Responses) -> filters::Responses {
    let (chroma, values) = (3..9, responses.values_q3());
    std::array::from_fn(|i| {
        f64::from(values[i]) / 8.0 - if chroma.contains(&i) { 128.0 } else { 0.0 }
    })
}

fn measures_to_f64(segments: &[Segment], parameters: BackgroundParameters) -> Measures {
    let collect = |value: &dyn Fn(&Segment) -> f64| Vec::from_iter(segments.iter().map(value));
    let tau = f64::from(parameters.tau_permille) / 1000.0;
    Measures {
        responses: collect(&|segment| tau * f64::from(segment.response_q14) / 16384.0),
        background: collect(&|segment| f64::from(segment.background_q15) / 32768.0),
        // `NO_CONTRAST` underflows to zero here.
        contrast: collect(&|segment| (f64::from(segment.log_contrast_q12) / 4096.0).exp2()),
        compactness: collect(&|segment| f64::from(segment.compactness_q15) / 32768.0),
    }
}
