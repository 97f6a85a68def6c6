//! Liu, Le Meur, Luo and Shen, "Saliency detection using regional histograms", 2013.

use salient_core::score::RegionalParameters;

use super::color::{self, Palette, Quantizer};
use super::mean_shift::{MeanShift, Point};
use super::{
    Color, Deviation, Plane, Precision, ScoredMap, Variant, argmax, coarse, compute_strength,
    distance, find_min_max, mean, normalize_min_max, regions,
};

/// The method, with its parameters.
#[derive(Clone, Copy, Debug)]
pub struct Regional {
    /// The paper's parameters.
    pub parameters: RegionalParameters,
    /// The deviations from the paper.
    pub variant: Variant,
    /// What is rounded.
    pub precision: Precision,
}

impl Regional {
    /// The variant of `parameters.preset`, at full precision.
    pub fn new(parameters: RegionalParameters) -> Self {
        Self { parameters, variant: parameters.preset.into(), precision: Precision::Full }
    }

    /// The whole method, from sRGB.
    pub fn saliency(self, rgb: &Plane<Color>) -> ScoredMap {
        let lab = rgb.map(|&rgb| color::lab(rgb));
        let palette = self.palette(&lab);
        let modes = self.modes(&coarse::downsample(&lab, self.variant));
        let (coarse_regions, shifted) = (self.regions(&modes), modes.map(|mode| mode.color));
        let regions = coarse::upsample_labels(&coarse_regions, &shifted, &lab, self.precision);
        let histograms = Histograms::new(&palette, &coarse_regions, &regions, self.variant);
        let measures = histograms.measures();
        let scores = Vec::from_iter(measures.iter().map(|[rd, rc]| rd * rc));
        let map = product(&histograms.cell_measures(&measures), self.precision);
        (map, compute_strength(&shifted, &coarse_regions, argmax(&scores)))
    }

    /// The adaptive quantization, with q and α.
    pub fn palette(self, lab: &Plane<Color>) -> Palette {
        let RegionalParameters { bins, coverage_percent, .. } = self.parameters;
        if !self.variant.uses(Deviation::PaletteCap) {
            return color::quantize(lab, bins, coverage_percent, self.variant);
        }
        let (bins, coverage_percent) = (bins.into(), coverage_percent.into());
        Quantizer { bins, coverage_percent, max_colors: 208, precision: self.precision }
            .quantize(lab)
    }

    fn mean_shift(self) -> MeanShift {
        MeanShift {
            spatial_radius: f64::from(self.parameters.spatial_radius_tenths) / 10.0,
            color_radius: self.parameters.color_radius.into(),
            steps: self.parameters.steps.into(),
            stops_early: self.variant.uses(Deviation::EarlyStop),
        }
    }

    /// Each cell's mode under mean shift.
    pub fn modes(self, lab: &Plane<Color>) -> Plane<Point> {
        self.mean_shift().modes(lab, self.precision)
    }

    /// The regions of those modes, each of at least β of the frame.
    pub fn regions(self, modes: &Plane<Point>) -> Plane<usize> {
        let (components, colors) = (self.mean_shift().regions(modes), modes.map(|mode| mode.color));
        regions::merge_small_regions(
            components,
            &colors,
            self.parameters.min_area_permille,
            self.variant,
            self.precision,
        )
    }
}

/// The regional histograms of a frame.
#[derive(Debug)]
pub struct Histograms<'a> {
    palette: &'a Palette,
    /// Hᵢ.
    ratios: Vec<Vec<f64>>,
    /// μᵢ, with the diagonal as 1.
    centroids: Vec<[f64; 2]>,
    /// xₚ, likewise.
    positions: Vec<[f64; 2]>,
    variant: Variant,
}

impl<'a> Histograms<'a> {
    /// Builds the histogram of each of `regions`. The centroids are those of `coarse_regions`.
    pub fn new(
        palette: &'a Palette,
        coarse_regions: &Plane<usize>,
        regions: &Plane<usize>,
        variant: Variant,
    ) -> Self {
        let ratios = regions.group_indices().iter().map(|cells| palette.histogram(cells)).collect();
        let center = |cells: &Vec<usize>| {
            mean(cells.iter().map(|&p| get_normalized_center(coarse_regions, p)))
        };
        let centroids = Vec::from_iter(coarse_regions.group_indices().iter().map(center));
        let positions = regions.cells.iter().enumerate().map(|(p, &region)| {
            if variant.uses(Deviation::RegionCentroid) {
                centroids[region]
            } else {
                get_normalized_center(regions, p)
            }
        });
        Self { palette, ratios, positions: positions.collect(), centroids, variant }
    }

    /// Eq. 1 and 2: C(p, Hᵢ) = Hᵢ(bₚ) (1 − ‖xₚ − μᵢ‖ / d).
    pub fn similarity(&self, p: usize, i: usize) -> f64 {
        self.ratios[i][self.palette.entries.cells[p]]
            * (1.0 - distance(self.positions[p], self.centroids[i]))
    }

    /// Eq. 3: RD(Hᵢ) = Σⱼ Hᵢ(j) Σₖ ‖cⱼ − cₖ‖ H₀(k), for every region.
    pub fn distinctiveness(&self) -> Vec<f64> {
        let mut cells = self.palette.entries.group_indices().concat();
        if self.variant.uses(Deviation::Samples) {
            cells = (0..32).map(|k| cells[(2 * k + 1) * cells.len() / 64]).collect();
        }
        let (colors, global) = (&self.palette.colors, self.palette.histogram(&cells));
        let contrast =
            |&c_j: &Color| colors.iter().zip(&global).map(|(&c_k, h)| distance(c_j, c_k) * h).sum();
        let contrasts: Vec<f64> = colors.iter().map(contrast).collect();
        self.ratios.iter().map(|h| h.iter().zip(&contrasts).map(|(h, c)| h * c).sum()).collect()
    }

    /// Eq. 4: RS(Hᵢ) = Σₚ C(p, Hᵢ) D(p) / Σₚ C(p, Hᵢ), for every region. D is the distance from
    /// the frame's center.
    pub fn spread(&self) -> Vec<f64> {
        let entries = &self.palette.entries;
        let [width, height] = entries.dimensions();
        let [scale_x, scale_y] =
            if self.variant.uses(Deviation::NormalizedAxes) { [width, height] } else { [1.0; 2] };
        let radial_distance = |[x, y]: [f64; 2]| {
            distance([(x - width / 2.0) / scale_x, (y - height / 2.0) / scale_y], [0.0; 2])
        };
        let radial_distance = Vec::from_iter(
            (0..self.positions.len()).map(|p| radial_distance(entries.cell_center(p))),
        );
        let spread = |i: usize| {
            let terms = radial_distance
                .iter()
                .enumerate()
                .map(|(p, d)| [d, &1.0].map(|v| v * self.similarity(p, i)));
            let [weighted, weights] = mean(terms);
            weighted / weights
        };
        (0..self.ratios.len()).map(spread).collect()
    }

    /// RD, and Eq. 5: RC = 1 / RS. Each is divided by the frame's maximum; the paper's ratios to
    /// the total differ by a factor, which cancels.
    pub fn measures(&self) -> Vec<[f64; 2]> {
        let distinctiveness = self.distinctiveness();
        let compactness =
            Vec::from_iter(self.spread().iter().map(|spread| 1.0 / spread.max(1e-12)));
        let ratio = |values: &[f64], i: usize| values[i] / find_min_max(values).1.max(1e-12);
        (0..self.ratios.len())
            .map(|i| [ratio(&distinctiveness, i), ratio(&compactness, i)])
            .collect()
    }

    /// Eq. 6 and 7: DM(p) = Σᵢ C(p, Hᵢ) RD(Hᵢ), and CM(p) the same of RC.
    pub fn cell_measures(&self, measures: &[[f64; 2]]) -> Plane<[f64; 2]> {
        let cell = |p| {
            let (mut sums, mut weights) = ([0.0; 2], 0.0);
            for (i, [rd, rc]) in measures.iter().enumerate() {
                let c = self.similarity(p, i);
                (sums, weights) = ([sums[0] + c * rd, sums[1] + c * rc], weights + c);
            }
            if self.variant.uses(Deviation::WeightedMean) {
                sums.map(|sum| sum / weights)
            } else {
                sums
            }
        };
        Plane::new(self.palette.entries.size, (0..self.positions.len()).map(cell))
    }
}

/// The center of cell `p`, with the diagonal as 1.
fn get_normalized_center(plane: &Plane<usize>, p: usize) -> [f64; 2] {
    plane.cell_center(p).map(|at| at / distance([0.0; 2], plane.dimensions()))
}

/// Eq. 8: SM = DM · CM, scaled to its range.
pub fn product(measures: &Plane<[f64; 2]>, precision: Precision) -> Plane<f64> {
    let products = measures.map(|[dm, cm]| precision.round(dm * cm, 32768.0));
    Plane::new(measures.size, normalize_min_max(&products.cells))
}
