//! Zhou, Li, Chen, Cai and Latecki, "Salient object detection via background contrast".

use salient_core::score::BackgroundParameters;

use super::filters::{Responses, filter_bank};
use super::{
    Color, Deviation, Plane, Precision, ScoredMap, Variant, argmax, coarse, color,
    compute_strength, find_min_max, k_means, normalize_min_max, regions,
};

/// The minimum area of a connected component.
const MIN_AREA_PERMILLE: u16 = 10;

/// The method, with its parameters.
#[derive(Clone, Copy, Debug)]
pub struct Background {
    /// The paper's parameters.
    pub parameters: BackgroundParameters,
    /// The deviations from the paper.
    pub variant: Variant,
    /// What is rounded.
    pub precision: Precision,
}

/// Each region's measures.
#[derive(Clone, Debug)]
pub struct Measures {
    /// Eq. 2.
    pub responses: Vec<f64>,
    /// BS, Eq. 2, scaled to its range.
    pub background: Vec<f64>,
    /// CCS, Eq. 3.
    pub contrast: Vec<f64>,
    /// CS, Eq. 4.
    pub compactness: Vec<f64>,
}

impl Background {
    /// The variant of `parameters.preset`, at full precision.
    pub fn new(parameters: BackgroundParameters) -> Self {
        Self { parameters, variant: parameters.preset.into(), precision: Precision::Full }
    }

    /// The whole method, from sRGB.
    pub fn saliency(self, rgb: &Plane<Color>) -> ScoredMap {
        let fine = rgb.map(|&rgb| color::lab(rgb));
        let lab = coarse::downsample(&fine, self.variant);
        let responses = self.responses(&lab);
        let coarse_regions = self
            .regions(&lab, &k_means::assign_clusters(&responses, &self.fit_centroids(&responses)));
        let compared = if self.variant.uses(Deviation::LabContrast) {
            &lab
        } else {
            &coarse::downsample(rgb, self.variant)
        };
        let scores = normalize_min_max(&self.scores(&self.measures(compared, &coarse_regions)));
        let regions = coarse::upsample_labels(&coarse_regions, &lab, &fine, self.precision);
        (
            regions.map(|&region| scores[region]),
            compute_strength(&lab, &coarse_regions, argmax(&scores)),
        )
    }

    /// Section 2.1: the filter bank.
    pub fn responses(self, lab: &Plane<Color>) -> Plane<Responses> {
        let weight = if self.variant.uses(Deviation::HalfLightness) { 0.5 } else { 1.0 };
        let sigma = f64::from(self.parameters.filter_scale_percent) / 100.0;
        filter_bank(&lab.map(|&[l, a, b]| [weight * l, a, b]), sigma)
    }

    /// Section 2.1: k-means.
    pub fn fit_centroids(self, responses: &Plane<Responses>) -> Vec<Responses> {
        let lattice = k_means::sample_lattice(responses);
        let seeds =
            k_means::choose_seeds(&lattice, self.parameters.clusters.into(), self.precision);
        let points =
            if self.variant.uses(Deviation::Lattice) { &lattice } else { &responses.cells };
        k_means::fit_centroids(points, seeds, self.parameters.rounds.into(), self.precision)
    }

    /// Section 2.1: the segments.
    pub fn regions(self, lab: &Plane<Color>, clusters: &Plane<usize>) -> Plane<usize> {
        if !self.variant.uses(Deviation::ConnectedComponents) {
            return clusters.relabeled();
        }
        let components = regions::label_components(clusters, |a, b| a == b);
        regions::merge_small_regions(
            components,
            lab,
            MIN_AREA_PERMILLE,
            self.variant,
            self.precision,
        )
    }

    /// Eq. 2 from 0 to 1. On a chip, the range that is scaled is at least τ / 4.
    pub fn scaled(self, responses: &[f64]) -> Vec<f64> {
        let max = responses.iter().copied().fold(0.0, f64::max);
        let min = max - f64::from(self.parameters.tau_permille) / 4000.0;
        let is_narrow = responses.iter().all(|&response| response > min);
        if is_narrow && self.parameters.preset == salient_core::Preset::Chip {
            return responses.iter().map(|response| (response - min) / (max - min)).collect();
        }
        normalize_min_max(responses)
    }

    /// Eq. 1 to 4, for `regions` whose cells have `colors`.
    pub fn measures(self, colors: &Plane<Color>, regions: &Plane<usize>) -> Measures {
        let positions =
            |cells: Vec<usize>| Vec::from_iter(cells.into_iter().map(|p| regions.cell_center(p)));
        let positions = Vec::from_iter(regions.group_indices().into_iter().map(positions));
        let responses = Vec::from_iter(
            positions
                .iter()
                .map(|positions| self.background_saliency(positions, regions.dimensions())),
        );
        let background = self.scaled(&responses);
        Measures {
            contrast: self.contrasts(colors, regions, &background),
            compactness: positions
                .iter()
                .map(|positions| self.compactness(positions, regions.dimensions()))
                .collect(),
            responses,
            background,
        }
    }

    /// Eq. 3 for every region, against the candidates that `background` picks.
    pub fn contrasts(
        self,
        colors: &Plane<Color>,
        regions: &Plane<usize>,
        background: &[f64],
    ) -> Vec<f64> {
        let means = Vec::from_iter(
            regions.means(colors).iter().map(|mean| mean.map(|v| self.precision.round(v, 64.0))),
        );
        let powers = self.candidates(background, &regions.areas());
        means.iter().map(|&color| self.color_contrast(color, &means, &powers)).collect()
    }

    /// Eq. 1: F(x) = τ (1 / √(1 + (x / η)²) + 1 / √(1 + ((x − W) / η)²)), with W as 1.
    pub fn band_suppression(self, x: f64) -> f64 {
        let [tau, eta] = [self.parameters.tau_permille, self.parameters.eta_permille]
            .map(|v| f64::from(v) / 1000.0);
        let term = |x: f64| 1.0 / (1.0 + (x / eta).powi(2)).sqrt();
        tau * (term(x) + term(x - 1.0))
    }

    /// Eq. 2: BS = (Σₓ D(x) F(x) + Σᵧ D(y) F(y)) / L, where D counts the region's L cells.
    pub fn background_saliency(self, positions: &[[f64; 2]], [width, height]: [f64; 2]) -> f64 {
        let area = positions.len() as f64;
        let response = |[x, y]: &[f64; 2]| {
            self.band_suppression(x / width) + self.band_suppression(y / height)
        };
        let mean = positions.iter().map(response).sum::<f64>() / area;
        if self.variant.uses(Deviation::MeanResponse) { mean } else { mean / area }
    }

    /// The power of each region's factor in Eq. 3: 1 for the N with the greatest BS × area, or else 0.
    /// One region is always left to be the subject.
    fn candidates(self, background: &[f64], areas: &[usize]) -> Vec<f64> {
        // The epsilon keeps the weights positive when all regions are equal.
        let weights = Vec::from_iter(
            background.iter().zip(areas).map(|(bs, &area)| (bs + 0.5_f64.powi(15)) * area as f64),
        );
        let count = usize::from(self.parameters.candidates);
        let power = |i: usize| {
            if self.variant.uses(Deviation::WeightedCandidates) {
                return count as f64 * weights[i] / weights.iter().sum::<f64>();
            }
            let rank = (0..weights.len()).filter(|&j| (weights[j], i) > (weights[i], j)).count();
            f64::from(rank < count.min(weights.len() - 1))
        };
        (0..weights.len()).map(power).collect()
    }

    /// Eq. 3: CCS = Πⱼ max over the channels of (c(r) − c(Bⱼ))².
    pub fn color_contrast(self, color: Color, candidates: &[Color], powers: &[f64]) -> f64 {
        // If every region is a candidate, the offset avoids a zero factor against itself.
        let min = f64::from(self.variant.uses(Deviation::WeightedCandidates));
        let factor =
            |other: &Color| min + (0..3).map(|i| (color[i] - other[i]).powi(2)).fold(0.0, f64::max);
        candidates.iter().zip(powers).map(|(other, &power)| factor(other).powf(power)).product()
    }

    /// Eq. 4: CS = L (Σₓ D(x) N(x, μ, σ) + Σᵧ D(y) N(y, μ, σ)), where μ is the center of the
    /// region's box. The Gaussian's constant factor cancels.
    pub fn compactness(self, positions: &[[f64; 2]], [width, height]: [f64; 2]) -> f64 {
        let sigma = width.min(height) * f64::from(self.parameters.sigma_percent) / 100.0;
        let sum_axis = |axis: usize| {
            let coordinates = Vec::from_iter(positions.iter().map(|position| position[axis]));
            let (first, last) = find_min_max(&coordinates);
            let mu = (first + last) / 2.0;
            coordinates.iter().map(|x| (-((x - mu) / sigma).powi(2) / 2.0).exp()).sum::<f64>()
        };
        let area_factor =
            if self.variant.uses(Deviation::NormalizedDistributions) { 1 } else { positions.len() };
        area_factor as f64 * (sum_axis(0) + sum_axis(1))
    }

    /// Eq. 5 to 7: FS = exp(−α BS) and S = (CCS · FS) (CS · FS).
    pub fn scores(self, measures: &Measures) -> Vec<f64> {
        // Dividing by the greatest value would cancel at the end.
        let scaled = |values: &[f64]| {
            if self.variant.uses(Deviation::NoOffset) {
                values.into()
            } else {
                normalize_min_max(values)
            }
        };
        let (contrast, compactness) = (scaled(&measures.contrast), scaled(&measures.compactness));
        let root = if self.variant.uses(Deviation::Root) { 5.0 } else { 1.0 };
        let scores = measures.background.iter().enumerate().map(|(i, background)| {
            let foreground = (-f64::from(self.parameters.alpha) * background).exp();
            (contrast[i] * foreground * compactness[i] * foreground).powf(1.0 / root)
        });
        scores.collect()
    }
}
