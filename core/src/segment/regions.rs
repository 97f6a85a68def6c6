//! Connected regions with a minimum area: Kruskal's algorithm on edges with a few discrete weights.

use core::hint::select_unpredictable;

use super::DisjointSet;
use super::merge::{MergeCandidate, merge_by_mean_color};
use crate::color::LabGrid;
use crate::invariant::DebugUnwrap;
use crate::memory::{alloc_slice, bytes_for, const_max};
use crate::{Error, Preset, Size, kernel};

/// The maximum number of regions, since each holds at least 1 % of the grid.
pub const MAX_REGIONS: usize = 100;
pub(super) const MIN_AREA_PERMILLE: u16 = (1000 / MAX_REGIONS) as u16;

/// An edge's weight is 0 inside a region. Otherwise it grows with log₂ of the squared ΔE.
const INSIDE: u8 = 0;
const MAX_WEIGHT: u8 = 11;
const NO_EDGE: u8 = 15;

/// The weight of each cell's edge to the right, and of its edge down.
struct EdgeWeights<'a> {
    right: &'a [u8],
    down: &'a [u8],
    width: usize,
}

/// The scratch for [`build_regions`].
pub(super) const fn scratch_bytes(grid: Size, preset: Preset) -> usize {
    let (cells, weights) = (grid.area(), 2 * bytes_for::<u8>(grid.area()));
    DisjointSet::bytes(cells)
        + match preset {
            Preset::Chip => weights + bytes_for::<u16>(2 * cells),
            Preset::Paper => const_max([weights, bytes_for::<MergeCandidate>(cells)]),
        }
}

/// Groups neighbours for which `is_connected` holds, given their `keys` and their squared ΔE, and
/// then merges the regions that are too small.
pub(super) fn build_regions<'a, K: Copy>(
    grid: &LabGrid<'_>,
    min_area_permille: u16,
    preset: Preset,
    mut scratch: &'a mut [u8],
    keys: &[K],
    is_connected: impl Fn([K; 2], u32) -> bool,
) -> Result<DisjointSet<'a>, Error> {
    let (width, cells) = (grid.size.dimensions().0, grid.cells.len());
    let mut sets = DisjointSet::new(&mut scratch, cells)?;
    let work = &mut &mut *scratch;
    let (right, down) = (alloc_slice(work, cells)?, alloc_slice(work, cells)?);
    compute_edge_weights(grid, keys, 1, &is_connected, right);
    compute_edge_weights(grid, keys, width, &is_connected, down);
    right.chunks_mut(width).filter_map(<[u8]>::last_mut).for_each(|last| *last = NO_EDGE);

    let weights = EdgeWeights { right, down, width };
    let min_area = (cells * usize::from(min_area_permille)).div_ceil(1000);
    union_connected(&mut sets, &weights);
    match preset {
        Preset::Chip => {
            merge_by_edge_weight(&mut sets, &weights, min_area, alloc_slice(work, 2 * cells)?)
        }
        Preset::Paper => {
            merge_by_mean_color(&mut sets, grid, min_area, alloc_slice(&mut scratch, cells)?)
        }
    }
    Ok(sets)
}

/// The weight of the edge from each cell to the one at `offset` from it.
fn compute_edge_weights<K: Copy>(
    grid: &LabGrid<'_>,
    keys: &[K],
    offset: usize,
    is_connected: &impl Fn([K; 2], u32) -> bool,
    weights: &mut [u8],
) {
    weights.fill(NO_EDGE);
    let colors = grid.cells.iter().zip(grid.cells.get(offset..).debug_unwrap());
    let keys = keys.iter().zip(keys.get(offset..).debug_unwrap());
    kernel::vectorized(
        #[inline(always)]
        || {
            kernel::zip_apply(weights, colors.zip(keys), |weight, ((a, b), (&a_key, &b_key))| {
                let squared_distance = a.squared_distance(b);
                let octave = ((squared_distance | 4).ilog2() as u8 - 1).min(MAX_WEIGHT);
                *weight =
                    if is_connected([a_key, b_key], squared_distance) { INSIDE } else { octave };
            });
        },
    );
}

/// Joins each run of a row, and then the run to those above it.
fn union_connected(
    sets: &mut DisjointSet<'_>,
    &EdgeWeights { right, down, width }: &EdgeWeights<'_>,
) {
    let mut first = 0;
    // A row's last cell has no edge to the right, so every run ends.
    while let Some(last) = right.iter().skip(first).position(|&weight| weight != INSIDE) {
        let mut set = sets.union_run(first, last + 1);
        if let Some(above) = first.checked_sub(width) {
            // Whether the run above, so far, is known to be in the set.
            let mut is_merged = false;
            let run = above..above + last + 1;
            let (right, down) =
                (right.get(run.clone()).debug_unwrap(), down.get(run).debug_unwrap());
            for (cell, (&right, &down)) in (above..).zip(right.iter().zip(down)) {
                if !is_merged & (down == INSIDE) {
                    set = sets.union_with_cell(set, cell);
                    is_merged = true;
                }
                is_merged &= right == INSIDE;
            }
        }
        first += last + 1;
    }
}

/// Merges across each edge that has a small region on either side, by ascending weight.
fn merge_by_edge_weight(
    sets: &mut DisjointSet<'_>,
    weights: &EdgeWeights<'_>,
    min_area: usize,
    edges: &mut [u16],
) {
    for &edge in sort_boundary_edges(weights, edges) {
        let cell = usize::from(edge / 2);
        let other = cell + select_unpredictable(edge % 2 == 0, 1, weights.width);
        let (a, b) = (sets.find(cell), sets.find(other));
        sets.union_if((a.root != b.root) & (a.area.min(b.area) < min_area), a, b);
    }
}

/// The edges between regions, by a counting sort on their weights. An edge's index is twice its
/// cell's, plus one if it goes down.
fn sort_boundary_edges<'e>(weights: &EdgeWeights<'_>, edges: &'e mut [u16]) -> &'e [u16] {
    let mut bucket_offsets = [0_u16; NO_EDGE as usize + 1];
    let by_cell = weights.right.iter().zip(weights.down);
    kernel::count_pairs(
        &mut bucket_offsets,
        by_cell.clone().map(|(&right, &down)| [right.into(), down.into()]),
    );
    bucket_offsets
        .iter_mut()
        .fold(0, |first, bucket_offset| first + core::mem::replace(bucket_offset, first));
    let mut insert = |edge: u16, weight: u8| {
        let bucket_offset = &mut bucket_offsets[usize::from(weight & NO_EDGE)];
        edges.get_mut(usize::from(*bucket_offset)).map(|slot| *slot = edge).debug_unwrap();
        *bucket_offset += 1;
    };
    for (cell, (&right, &down)) in (0..).zip(by_cell) {
        kernel::prevent_unroll();
        insert(2 * cell, right);
        insert(2 * cell + 1, down);
    }
    // Each offset is now the end of its bucket.
    edges
        .get(bucket_offsets[INSIDE as usize].into()..bucket_offsets[MAX_WEIGHT as usize].into())
        .debug_unwrap()
}
