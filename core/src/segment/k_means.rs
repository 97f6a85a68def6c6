use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable, must_cast, must_cast_ref};

use super::BackgroundParameters;
use super::regions::{self, MIN_AREA_PERMILLE};
use super::{FilterBank, Responses};
use crate::color::LabGrid;
use crate::error::require;
use crate::invariant::DebugUnwrap;
use crate::math::div_round;
use crate::memory::{alloc_slice, alloc_value, bytes_for, require_length};
use crate::{Error, Preset, Size, kernel};

/// A cluster's centroid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Centre {
    responses: Responses,
    squared_length: i32,
}

impl Centre {
    /// A value to fill a new buffer with.
    pub const UNUSED: Self = must_cast([0_i32; 10]);

    /// Its coordinates in the space of filter responses.
    pub fn responses(&self) -> &Responses {
        &self.responses
    }

    fn new(responses: Responses) -> Self {
        Self { responses, squared_length: kernel::dot(&responses.0, &responses.0) }
    }

    /// `point`'s squared length, less its squared distance. No response exceeds 2¹², so nothing
    /// overflows.
    fn similarity(&self, point: &Responses) -> i32 {
        2 * kernel::dot(&self.responses.0, &point.0) - self.squared_length
    }

    #[inline(never)]
    fn squared_distance(&self, point: &Responses) -> i32 {
        kernel::dot(&point.0, &point.0) - self.similarity(point)
    }
}

/// K-means on the filter responses, with no randomness.
///
/// The seeds come from a lattice of 9×9 cells: the first is their mean, and each further one is
/// the cell farthest from all earlier seeds. [`Preset::Paper`] then fits every cell, and
/// [`Preset::Chip`] the lattice, until no cell changes its cluster or the rounds run out.
/// A cluster that loses its cells keeps its centre.
///
/// ```
/// use salient_core::color::LabGrid;
/// use salient_core::segment::{Centre, FilterBank, KMeans};
/// use salient_core::{Grid, Size};
///
/// const SIZE: Size = Size::new(16, 8);
/// let (sky, grass) = ([120, 170, 240], [40, 140, 40]);
/// let mut pixels = [[sky; 64], [grass; 64]].concat();
/// let grid = LabGrid::from(Grid::new(&mut pixels, SIZE)?);
///
/// let mut memory = [0; FilterBank::bytes(SIZE)];
/// let bank = FilterBank::new(&grid, &mut memory)?;
/// let (mut centres, mut labels) = ([Centre::UNUSED; 2], [0; SIZE.area()]);
/// KMeans::new(2, 10)?.cluster(&bank, &mut [0; KMeans::SCRATCH_BYTES], &mut centres, &mut labels)?;
/// assert!(labels[..64] == [labels[0]; 64] && labels[64..] == [1 - labels[0]; 64]);
/// # Ok::<(), salient_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct KMeans {
    pub(crate) preset: Preset,
    pub(crate) clusters: u8,
    pub(crate) rounds: u8,
}

const LATTICE: usize = 9;
const SAMPLES: usize = LATTICE * LATTICE;

impl KMeans {
    /// The paper's K = 6, and 4 rounds on the lattice.
    pub const DEFAULT: Self = Self::unchecked(BackgroundParameters::of(Preset::Chip));
    /// The paper's K = 6, and up to 100 rounds on every cell.
    pub const PAPER: Self = Self::unchecked(BackgroundParameters::of(Preset::Paper));
    /// The maximum K.
    pub const MAX_CLUSTERS: u8 = 16;

    /// [`DEFAULT`](Self::DEFAULT) with another K and iteration limit.
    ///
    /// # Errors
    /// Unless `clusters` is 1 to 16 and `rounds` at least 1.
    pub const fn new(clusters: u8, rounds: u8) -> Result<Self, Error> {
        let (clusters, rounds) = (clusters as u16, rounds as u16);
        Self::with(BackgroundParameters {
            clusters,
            rounds,
            ..BackgroundParameters::of(Preset::Chip)
        })
    }

    /// From the preset, the clusters and the rounds in `parameters`.
    ///
    /// # Errors
    /// If one of those is outside its range.
    pub const fn with(parameters: BackgroundParameters) -> Result<Self, Error> {
        require!("the number of clusters", parameters.clusters, 1, Self::MAX_CLUSTERS);
        require!("the number of rounds", parameters.rounds, 1, 255);
        Ok(Self::unchecked(parameters))
    }

    pub(crate) const fn unchecked(parameters: BackgroundParameters) -> Self {
        let BackgroundParameters { preset, clusters, rounds, .. } = parameters;
        Self { preset, clusters: clusters as u8, rounds: rounds as u8 }
    }

    /// The scratch for [`cluster`](Self::cluster) with [`Preset::Chip`], whatever the grid.
    pub const SCRATCH_BYTES: usize = bytes_for::<Responses>(SAMPLES) + bytes_for::<i32>(SAMPLES);

    /// The scratch for [`cluster`](Self::cluster) with this preset.
    pub const fn scratch_bytes_for(&self, grid: Size) -> usize {
        Self::SCRATCH_BYTES
            + match self.preset {
                Preset::Chip => 0,
                Preset::Paper => bytes_for::<Responses>(grid.area()),
            }
    }

    /// Writes the clusters to `centers`, which needs room for K, and each cell's cluster to
    /// `labels`. Returns the part of `centers` that is in use.
    ///
    /// # Errors
    /// If a buffer is too short.
    pub fn cluster<'c>(
        &self,
        bank: &FilterBank<'_>,
        scratch: &mut [u8],
        centers: &'c mut [Centre],
        labels: &mut [u8],
    ) -> Result<&'c [Centre], Error> {
        let labels = require_length(labels, bank.size.area())?;
        let centers = require_length(centers, self.clusters.into())?;
        let scratch = &mut require_length(scratch, self.scratch_bytes_for(bank.size))?;
        self.fit(bank, scratch, centers, labels)?;
        assign_clusters(bank, centers, alloc_value(scratch)?, labels);
        Ok(centers)
    }

    /// Finds the centres. `labels` is working memory.
    fn fit(
        &self,
        bank: &FilterBank<'_>,
        mut scratch: &mut [u8],
        centers: &mut [Centre],
        labels: &mut [u8],
    ) -> Result<(), Error> {
        let (scratch, (width, height)) = (&mut scratch, bank.size.dimensions());
        let samples = alloc_slice::<Responses>(scratch, SAMPLES)?;
        let lattice_position = |step: usize, len: usize| (2 * step + 1) * len / (2 * LATTICE);
        for (i, sample) in samples.iter_mut().enumerate() {
            let (x, y) =
                (lattice_position(i % LATTICE, width), lattice_position(i / LATTICE, height));
            *sample = bank.responses(x, y).debug_unwrap();
        }
        initialize_centers(centers, samples, alloc_slice(scratch, SAMPLES)?);
        match self.preset {
            Preset::Chip => self.run_lloyd(centers, samples, &mut [0; SAMPLES]),
            Preset::Paper => {
                let cells = alloc_slice::<Responses>(scratch, labels.len())?;
                cells.iter_mut().zip(bank.all()).for_each(|(cell, responses)| *cell = responses);
                self.run_lloyd(centers, cells, labels);
            }
        }
        Ok(())
    }

    /// The scratch for [`split`](Self::split).
    pub const fn split_scratch_bytes(grid: Size) -> usize {
        Self::DEFAULT.regions_scratch_bytes(grid)
    }

    /// Turns the clusters in `labels` into connected regions of at least 1 % of the grid, as
    /// [`Preset::Chip`] does, and returns their number.
    ///
    /// # Errors
    /// If a buffer is too short.
    pub fn split(
        grid: &LabGrid<'_>,
        scratch: &mut [u8],
        labels: &mut [u8],
    ) -> Result<usize, Error> {
        Self::DEFAULT.label_regions(grid, scratch, labels)
    }

    pub(crate) const fn regions_scratch_bytes(&self, grid: Size) -> usize {
        regions::scratch_bytes(grid, self.preset)
    }

    pub(crate) fn label_regions(
        &self,
        grid: &LabGrid<'_>,
        scratch: &mut [u8],
        labels: &mut [u8],
    ) -> Result<usize, Error> {
        let scratch = require_length(scratch, self.regions_scratch_bytes(grid.size))?;
        let labels = require_length(labels, grid.cells.len())?;
        let same_cluster = |[a, b]: [u8; 2], _| a == b;
        let regions = regions::build_regions(
            grid,
            MIN_AREA_PERMILLE,
            self.preset,
            scratch,
            labels,
            same_cluster,
        )?;
        Ok(regions.write_labels(labels))
    }

    /// Lloyd's algorithm. `assignments` has room for each point's cluster.
    fn run_lloyd(&self, centers: &mut [Centre], points: &[Responses], assignments: &mut [u8]) {
        assignments.fill(u8::MAX);
        for _ in 0..self.rounds {
            let mut has_changed = false;
            for (assignment, point) in assignments.iter_mut().zip(points) {
                let nearest = find_nearest(centers, point);
                has_changed |= core::mem::replace(assignment, nearest) != nearest;
            }
            if !has_changed {
                break;
            }
            for (cluster, center) in (0..).zip(&mut *centers) {
                *center = compute_centroid(points, assignments, cluster).unwrap_or(*center);
            }
        }
    }
}

fn initialize_centers(centers: &mut [Centre], samples: &[Responses], seed_distances: &mut [i32]) {
    seed_distances.fill(i32::MAX);
    let mut next = compute_centroid(samples, &[0; SAMPLES], 0).unwrap_or(Centre::UNUSED);
    for center in centers {
        *center = next;
        let mut farthest = (i32::MIN, &center.responses);
        for (sample, seed_distances) in samples.iter().zip(&mut *seed_distances) {
            *seed_distances = center.squared_distance(sample).min(*seed_distances);
            farthest = select_unpredictable(
                *seed_distances >= farthest.0,
                (*seed_distances, sample),
                farthest,
            );
        }
        next = Centre::new(*farthest.1);
    }
}

/// Gives each cell the first of its nearest centres. It tries the last cell's first, by Elkan's
/// bound: a cell belongs to a centre if it is under halfway to that centre's nearest other one.
fn assign_clusters(
    bank: &FilterBank<'_>,
    centers: &[Centre],
    row: &mut [Responses; SAMPLES],
    labels: &mut [u8],
) {
    let mut squared_gaps = [i32::MAX; KMeans::MAX_CLUSTERS as usize];
    for (index, (squared_gap, center)) in squared_gaps.iter_mut().zip(centers).enumerate() {
        let others = centers.iter().enumerate().filter(|&(other, _)| other != index);
        *squared_gap = others.fold(*squared_gap, |min, (_, other)| {
            min.min(center.squared_distance(&other.responses))
        });
    }
    let mut last = 0;
    for (y, labels) in labels.chunks_mut(bank.size.dimensions().0).enumerate() {
        for (part, labels) in labels.chunks_mut(SAMPLES).enumerate() {
            let points = row.get_mut(..labels.len()).debug_unwrap();
            bank.filter_row(part * SAMPLES, y, points).debug_unwrap();
            for (label, point) in labels.iter_mut().zip(&*points) {
                let guess = centers.get(usize::from(last)).zip(squared_gaps.get(usize::from(last)));
                if guess.is_none_or(|(center, &squared_gap)| {
                    center.squared_distance(point) >= squared_gap / 4
                }) {
                    last = find_nearest(centers, point);
                }
                *label = last;
            }
        }
    }
}

/// The first of the nearest centres.
fn find_nearest(centers: &[Centre], point: &Responses) -> u8 {
    let mut best = (0, i32::MIN);
    for (cluster, center) in (0..).zip(centers) {
        let similarity = center.similarity(point);
        best = select_unpredictable(similarity > best.1, (cluster, similarity), best);
    }
    best.0
}

/// Of the `points` that `cluster` owns, if there are any.
fn compute_centroid(points: &[Responses], assignments: &[u8], cluster: u8) -> Option<Centre> {
    let (mut sums, mut count) = ([0_i32; 18], 0_u16);
    for (member, _) in
        points.iter().zip(assignments).filter(|&(_, &assignment)| assignment == cluster)
    {
        let values: &[i16; 18] = must_cast_ref(member);
        sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += i32::from(value));
        count += 1;
    }
    // No response reaches 2¹², so with this added the sums are positive and round half up.
    const BIAS: i32 = 1 << 12;
    let mean =
        |sum: i32| div_round((sum + BIAS * i32::from(count)) as u32, count.into()) as i32 - BIAS;
    (count > 0).then(|| Centre::new(must_cast(sums.map(|sum| mean(sum) as i16))))
}
