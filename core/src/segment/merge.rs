//! Joins each small region to its neighbour of nearest mean colour.

use bytemuck::{Pod, Zeroable};

use super::DisjointSet;
use crate::color::LabGrid;
use crate::kernel::{self, Quad};
use crate::math::div_round;

/// A region's state in one round, stored at the index of the region's root.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct MergeCandidate {
    /// The sums of L, a and b, and then their means in sixteenths.
    color: [u32; 3],
    /// The squared ΔE to the nearest neighbour so far, and that neighbour's root.
    distance2_q8: u32,
    nearest: u32,
}

/// In each round, every region under a limit joins a neighbour. The limit doubles until it is
/// `min_area`, which takes at most 15 rounds. From then on each round halves the small regions.
pub(super) fn merge_by_mean_color(
    sets: &mut DisjointSet<'_>,
    grid: &LabGrid<'_>,
    min_area: usize,
    candidates: &mut [MergeCandidate],
) {
    let mut limit = 1;
    while (0..candidates.len())
        .any(|cell| sets.get_by_root(cell).is_some_and(|set| set.area < min_area))
    {
        limit = min_area.min(2 * limit);
        compute_mean_colors(sets, grid, candidates);
        find_nearest_neighbors(sets, grid.size.dimensions().0, limit, candidates);
        for (cell, candidate) in
            candidates.iter().enumerate().filter(|(_, candidate)| candidate.distance2_q8 < u32::MAX)
        {
            let set = sets.find(cell);
            sets.union_with_cell(set, candidate.nearest as usize);
        }
    }
}

fn compute_mean_colors(
    sets: &mut DisjointSet<'_>,
    grid: &LabGrid<'_>,
    candidates: &mut [MergeCandidate],
) {
    candidates.fill(MergeCandidate { distance2_q8: u32::MAX, ..MergeCandidate::zeroed() });
    for (cell, lab) in grid.cells.iter().enumerate() {
        if let Some(MergeCandidate { color, .. }) = candidates.get_mut(sets.find(cell).root) {
            color.iter_mut().zip(lab.0).for_each(|(sum, value)| *sum += u32::from(value));
        }
    }
    for (cell, MergeCandidate { color, .. }) in candidates.iter_mut().enumerate() {
        if let Some(set) = sets.get_by_root(cell) {
            *color = color.map(|sum| div_round(sum << 4, set.area as u32));
        }
    }
}

/// Finds the nearest neighbour of each region under `limit`. Of equals, the first that is met.
fn find_nearest_neighbors(
    sets: &mut DisjointSet<'_>,
    width: usize,
    limit: usize,
    candidates: &mut [MergeCandidate],
) {
    let color = |candidate: &MergeCandidate| {
        Quad([candidate.color[0] as i16, candidate.color[1] as i16, candidate.color[2] as i16, 0])
    };
    for cell in 0..candidates.len() {
        let set = sets.find(cell);
        let right = ((cell + 1) % width > 0).then_some(cell + 1);
        let below = (cell + width < candidates.len()).then_some(cell + width);
        for other in [right, below].into_iter().flatten().map(|other| sets.find(other)) {
            // This fails inside a region.
            let Ok([a, b]) = candidates.get_disjoint_mut([set.root, other.root]) else { continue };
            let distance2_q8 = kernel::squared_color_distance(color(a), color(b));
            for (candidate, area, nearest) in [(a, set.area, other.root), (b, other.area, set.root)]
            {
                if area < limit && distance2_q8 < candidate.distance2_q8 {
                    (candidate.distance2_q8, candidate.nearest) = (distance2_q8, nearest as u32);
                }
            }
        }
    }
}
