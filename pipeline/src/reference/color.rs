//! CIELAB, and the first paper's adaptive quantization.

use std::array::from_fn;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Color, Deviation, Plane, Precision, Variant, find_min_max, find_nearest, mean};

/// The total number of distance comparisons for all dropped bins, allotted in multiples of 8.
const SEARCH_BUDGET: usize = 1 << 14;

/// From sRGB, under D65.
pub fn lab(rgb: Color) -> Color {
    const TO_XYZ: [Color; 3] = [
        [0.412_456_4, 0.357_576_1, 0.180_437_5],
        [0.212_672_9, 0.715_152_2, 0.072_175_0],
        [0.019_333_9, 0.119_192_0, 0.950_304_1],
    ];
    let linear = rgb.map(|code| code / 255.0);
    let linear =
        linear.map(|v| if v <= 0.04045 { v / 12.92 } else { ((v + 0.055) / 1.055).powf(2.4) });
    let [x, y, z] = TO_XYZ.map(|row| {
        let relative = (0..3).map(|i| row[i] * linear[i]).sum::<f64>() / row.iter().sum::<f64>();
        let knee: f64 = 6.0 / 29.0;
        if relative > knee.powi(3) {
            relative.cbrt()
        } else {
            relative / (3.0 * knee * knee) + 4.0 / 29.0
        }
    });
    [116.0 * y - 16.0, 500.0 * (x - y), 200.0 * (y - z)]
}

/// A frame's quantized colours.
#[derive(Clone, Debug)]
pub struct Palette {
    /// The mean Lab of each entry's cells.
    pub colors: Vec<Color>,
    /// Each cell's entry.
    pub entries: Plane<usize>,
}

impl Palette {
    /// `members` holds the cell indices of each entry.
    fn from_members(lab: &Plane<Color>, members: &[Vec<usize>]) -> Self {
        let mut entries = lab.map(|_| 0);
        for (entry, cells) in members.iter().enumerate() {
            cells.iter().for_each(|&cell| entries.cells[cell] = entry);
        }
        Self { colors: entries.means(lab), entries }
    }

    /// Each cell's quantized colour.
    pub fn to_plane(&self) -> Plane<Color> {
        self.entries.map(|&entry| self.colors[entry])
    }

    /// The ratio of `cells` that has each entry.
    pub fn histogram(&self, cells: &[usize]) -> Vec<f64> {
        let mut ratios = vec![0.0; self.colors.len()];
        for &cell in cells {
            ratios[self.entries.cells[cell]] += 1.0 / cells.len() as f64;
        }
        ratios
    }
}

/// The cell indices of each non-empty bin.
type Bins = BTreeMap<[usize; 3], Vec<usize>>;

/// Divides each channel's range into `q` equal bins. Also returns the ranges' lengths.
fn build_histogram(lab: &Plane<Color>, q: f64, uses_frame_range: bool) -> (Bins, Color) {
    let full_range = [(0.0, 100.0), (-128.0, 127.0), (-128.0, 127.0)];
    let ranges = if uses_frame_range {
        from_fn(|i| find_min_max(&lab.map(|color| color[i]).cells))
    } else {
        full_range
    };
    // One more than the range, so that its top lies inside the last bin.
    let spans = ranges.map(|(min, max)| max - min + 1.0);
    let mut bins = Bins::new();
    for (cell, color) in lab.cells.iter().enumerate() {
        let bin = from_fn(|i| ((color[i] - ranges[i].0) * q / spans[i]) as usize);
        bins.entry(bin).or_default().push(cell);
    }
    (bins, spans)
}

/// The first paper's quantization. The most populated of the q³ bins that together cover α percent
/// of the cells form the palette. Each other bin is merged into the entry of nearest mean colour.
pub fn quantize(lab: &Plane<Color>, q: u16, alpha: u16, variant: Variant) -> Palette {
    let mut bins = Vec::from_iter(
        build_histogram(lab, q.into(), variant.uses(Deviation::FrameRange)).0.into_values(),
    );
    bins.sort_by_key(|cells| Reverse(cells.len()));
    let (mut m, mut covered) = (0, 0);
    while 100 * covered < usize::from(alpha) * lab.cells.len() {
        covered += bins[m].len();
        m += 1;
    }
    let mean_of = |cells: &Vec<usize>| mean(cells.iter().map(|&cell| lab.cells[cell]));
    let remaining = bins.split_off(m);
    let colors = Vec::from_iter(bins.iter().map(mean_of));
    for cells in remaining {
        bins[find_nearest(&colors, mean_of(&cells))].extend(cells);
    }
    Palette::from_members(lab, &bins)
}

/// The `chip` preset's approximation of [`quantize`], which `fused` also uses.
#[derive(Clone, Copy, Debug)]
pub struct Quantizer {
    /// The paper's q.
    pub bins: f64,
    /// The paper's α.
    pub coverage_percent: usize,
    /// The largest palette.
    pub max_colors: usize,
    /// In fixed point, bin counts saturate at 255, and a saturated bin is not dropped for coverage.
    pub precision: Precision,
}

impl Quantizer {
    /// Keeps the most populated bins, and merges each other bin into its nearest.
    pub fn quantize(self, lab: &Plane<Color>) -> Palette {
        let (bins, spans) = build_histogram(lab, self.bins, true);
        let keep = self.select_top_bins(bins.values().map(Vec::len).collect());
        let (kept, dropped): (Vec<_>, Vec<_>) =
            bins.into_iter().zip(keep).partition(|(_, keep)| *keep);
        let (kept_bins, mut members): (Vec<_>, Vec<_>) =
            kept.into_iter().map(|(bin, _)| bin).unzip();
        let center = |bin: [usize; 3]| from_fn::<_, 3, _>(|i| bin[i] as f64 * spans[i]);
        let centers: Vec<_> = kept_bins.iter().copied().map(center).collect();
        let search_width =
            (SEARCH_BUDGET / dropped.len().max(1) / 8 * 8).max(8).min(kept_bins.len());
        for ((bin, cells), _) in dropped {
            let insertion_index = kept_bins.partition_point(|&kept_bin| kept_bin < bin);
            let first = insertion_index
                .saturating_sub(search_width / 2)
                .min(kept_bins.len() - search_width);
            members[first + find_nearest(&centers[first..][..search_width], center(bin))]
                .extend(cells);
        }
        Palette::from_members(lab, &members)
    }

    /// Returns whether each bin is kept. Ties for the last entries are kept at even intervals.
    fn select_top_bins(self, mut counts: Vec<usize>) -> Vec<bool> {
        let mut sorted = counts.clone();
        sorted.sort_by(|a, b| b.cmp(a));
        let (total, mut covered, mut kept) = (counts.iter().sum::<usize>(), 0, 0);
        let saturation = if self.precision == Precision::FixedPoint { 255 } else { usize::MAX };
        while kept < self.max_colors.min(sorted.len())
            && (100 * covered < self.coverage_percent * total || sorted[kept] >= saturation)
        {
            covered += sorted[kept];
            kept += 1;
        }
        counts.iter_mut().chain(&mut sorted).for_each(|count| *count = saturation.min(*count));
        let min = sorted[kept - 1];
        let ties = |counts: &[usize]| counts.iter().filter(|&&count| count == min).count();
        let (slot_count, tie_count) = (ties(&sorted[..kept]), ties(&counts));
        let mut tie_index = 0;
        let keep = |&count: &usize| {
            tie_index += usize::from(count == min);
            count > min
                || count == min
                    && tie_index * slot_count / tie_count > (tie_index - 1) * slot_count / tie_count
        };
        counts.iter().map(keep).collect()
    }
}
