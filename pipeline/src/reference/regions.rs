//! Connected components, and two methods of merging small regions.

use salient_core::Size;

use super::{Color, Deviation, Plane, Precision, Variant, squared_distance};

/// The 4-connected edges as index pairs: each cell's right edge, then its lower one.
fn edges(size: Size) -> impl Iterator<Item = (usize, usize)> {
    let (width, area) = (usize::from(size.width), size.area());
    let right = move |a: usize| (a % width + 1 < width).then_some((a, a + 1));
    let below = move |a: usize| (a + width < area).then_some((a, a + width));
    (0..area).flat_map(move |a| [right(a), below(a)]).flatten()
}

/// Union-find over labels, with path halving.
struct DisjointSet(Vec<usize>);

impl DisjointSet {
    fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    fn find(&mut self, mut label: usize) -> usize {
        while self.0[label] != label {
            self.0[label] = self.0[self.0[label]];
            label = self.0[label];
        }
        label
    }

    fn union(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }

    fn apply(mut self, labels: &Plane<usize>) -> Plane<usize> {
        labels.map(|&label| self.find(label)).relabeled()
    }
}

/// Labels the 4-connected components in which adjacent cells `are_connected`.
pub fn label_components<T>(
    plane: &Plane<T>,
    are_connected: impl Fn(&T, &T) -> bool,
) -> Plane<usize> {
    let mut sets = DisjointSet::new(plane.cells.len());
    edges(plane.size)
        .filter(|&(a, b)| are_connected(&plane.cells[a], &plane.cells[b]))
        .for_each(|(a, b)| sets.union(a, b));
    sets.apply(&Plane::new(plane.size, 0..plane.cells.len()))
}

/// Merges regions until each has at least `min_permille` of the cells.
pub fn merge_small_regions(
    regions: Plane<usize>,
    lab: &Plane<Color>,
    min_permille: u16,
    variant: Variant,
    precision: Precision,
) -> Plane<usize> {
    let min_area = (lab.cells.len() * usize::from(min_permille)).div_ceil(1000);
    if variant.uses(Deviation::WeakestEdge) {
        merge_by_weakest_edge(&regions, lab, min_area)
    } else {
        merge_by_mean_color(regions, lab, min_area, precision)
    }
}

/// In each round, every region under a limit is merged into its neighbour of nearest mean colour.
/// The limit doubles up to `min_area`, so the smallest regions merge first.
fn merge_by_mean_color(
    mut regions: Plane<usize>,
    lab: &Plane<Color>,
    min_area: usize,
    precision: Precision,
) -> Plane<usize> {
    let mut borders = Vec::from_iter(edges(lab.size));
    let mut limit = 1;
    loop {
        let areas = regions.areas();
        if areas.iter().all(|&area| area >= min_area) {
            return regions;
        }
        limit = min_area.min(2 * limit);
        let colors = Vec::from_iter(
            regions.means(lab).iter().map(|color| color.map(|v| precision.round(v, 16.0))),
        );
        let mut nearest = vec![(f64::INFINITY, None); areas.len()];
        borders.retain(|&(a, b)| regions.cells[a] != regions.cells[b]);
        for (a, b) in borders.iter().map(|&(a, b)| (regions.cells[a], regions.cells[b])) {
            let distance = squared_distance(colors[a], colors[b]);
            for (own, other) in [(a, b), (b, a)] {
                if areas[own] < limit && distance < nearest[own].0 {
                    nearest[own] = (distance, Some(other));
                }
            }
        }
        let mut sets = DisjointSet::new(areas.len());
        for (own, (_, other)) in nearest.into_iter().enumerate() {
            sets.union(own, other.unwrap_or(own));
        }
        regions = sets.apply(&regions);
    }
}

/// Visits the edges in order of ⌊log₂ ΔE²⌋, and merges across each that touches a small region.
fn merge_by_weakest_edge(
    regions: &Plane<usize>,
    lab: &Plane<Color>,
    min_area: usize,
) -> Plane<usize> {
    let mut edges = Vec::from_iter(edges(lab.size));
    edges.sort_by_cached_key(|&(a, b)| {
        squared_distance(lab.cells[a], lab.cells[b]).log2().clamp(2.0, 12.0) as u32
    });
    let mut areas = regions.areas();
    let mut sets = DisjointSet::new(areas.len());
    for (a, b) in edges {
        let (a, b) = (sets.find(regions.cells[a]), sets.find(regions.cells[b]));
        if a != b && areas[a].min(areas[b]) < min_area {
            sets.union(a, b);
            areas[sets.find(a)] = areas[a] + areas[b];
        }
    }
    sets.apply(regions)
}
