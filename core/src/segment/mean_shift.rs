use bytemuck::must_cast;

use super::RegionalParameters;
use super::regions::{self, MIN_AREA_PERMILLE};
use crate::color::{Lab, LabGrid};
use crate::error::require;
use crate::invariant::DebugUnwrap;
use crate::kernel::{self, Pair, Quad};
use crate::math::div_round;
use crate::memory::{alloc_slice, bytes_for, const_max, require_length};
use crate::{Error, Preset, Size};

/// The mean-shift segmentation of Comaniciu and Meer, with flat kernels.
///
/// A window starts at each cell. It moves to the mean of the cells that are within one radius of
/// it in space and another in colour, until it converges or its steps run out: that is the cell's
/// mode.
/// With [`Preset::Chip`] it also stops after a step that changed only its colour.
/// Neighbours form a region if their modes are within the spatial radius and a quarter of the
/// colour radius. Then [small regions](super) join others.
///
/// ```
/// use salient_core::color::LabGrid;
/// use salient_core::segment::MeanShift;
/// use salient_core::{Grid, Size};
///
/// const SIZE: Size = Size::new(3, 2);
/// let (red, redder, blue) = ([200, 30, 30], [204, 30, 30], [30, 30, 200]);
/// let mut pixels = [red, redder, blue, redder, red, blue];
/// let mut grid = LabGrid::from(Grid::new(&mut pixels, SIZE)?);
///
/// let mut scratch = [0; MeanShift::PAPER.scratch_bytes_for(SIZE)];
/// let mut labels = [0; SIZE.area()];
/// assert_eq!(MeanShift::PAPER.segment(&mut grid, &mut scratch, &mut labels)?, 2);
/// assert!(labels[0] == labels[1] && labels[0] != labels[2]);
/// // The grid now holds the modes, and the two reds have met.
/// assert_eq!(grid.cells()[0], grid.cells()[1]);
/// # Ok::<(), salient_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MeanShift {
    pub(crate) preset: Preset,
    spatial_radius_tenths: u8,
    color_radius: u8,
    steps: u8,
    min_area_permille: u16,
}

/// A window's centre.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Point {
    position_q4: Pair,
    color_q4: Quad,
}

impl MeanShift {
    /// Radii of one cell and 12 ΔE, two steps, and the paper's β = 2 %.
    pub const DEFAULT: Self = Self::unchecked(RegionalParameters::of(Preset::Chip));
    /// Radii of 3 cells and 8 ΔE, up to 100 steps, and the paper's β = 2 %.
    pub const PAPER: Self = Self::unchecked(RegionalParameters::of(Preset::Paper));

    /// [`DEFAULT`](Self::DEFAULT) with another colour `radius` in ΔE, limit on a window's `steps`,
    /// and minimum area of a region.
    ///
    /// # Errors
    /// Unless `radius` is 1 to 100, `steps` at least 1 and `min_area_permille` 10 to 1000.
    pub const fn new(radius: u8, steps: u8, min_area_permille: u16) -> Result<Self, Error> {
        Self::with(RegionalParameters {
            color_radius: radius as u16,
            steps: steps as u16,
            min_area_permille,
            ..RegionalParameters::of(Preset::Chip)
        })
    }

    /// From the preset, both radii, the steps and the minimum area in `parameters`.
    ///
    /// # Errors
    /// If one of those is outside its range.
    pub const fn with(parameters: RegionalParameters) -> Result<Self, Error> {
        let RegionalParameters {
            spatial_radius_tenths,
            color_radius,
            steps,
            min_area_permille,
            ..
        } = parameters;
        require!("the spatial radius, in tenths of a cell,", spatial_radius_tenths, 10, 160);
        require!("the colour radius", color_radius, 1, 100);
        require!("the number of steps", steps, 1, 255);
        require!("the minimum area, in thousandths,", min_area_permille, MIN_AREA_PERMILLE, 1000);
        Ok(Self::unchecked(parameters))
    }

    const fn unchecked(parameters: RegionalParameters) -> Self {
        Self {
            preset: parameters.preset,
            spatial_radius_tenths: parameters.spatial_radius_tenths as u8,
            color_radius: parameters.color_radius as u8,
            steps: parameters.steps as u8,
            min_area_permille: parameters.min_area_permille,
        }
    }

    /// The scratch for [`segment`](Self::segment) with [`Preset::Chip`], whatever the parameters.
    pub const fn scratch_bytes(grid: Size) -> usize {
        Self::DEFAULT.scratch_bytes_for(grid)
    }

    /// The scratch for [`segment`](Self::segment) with this preset.
    pub const fn scratch_bytes_for(&self, grid: Size) -> usize {
        bytes_for::<Pair>(grid.area())
            + const_max([bytes_for::<Quad>(grid.area()), regions::scratch_bytes(grid, self.preset)])
    }

    /// Leaves the modes' colours in `grid` and each cell's region in `labels`. Returns the number
    /// of regions.
    ///
    /// # Errors
    /// If a buffer is too short.
    pub fn segment(
        &self,
        grid: &mut LabGrid<'_>,
        scratch: &mut [u8],
        labels: &mut [u8],
    ) -> Result<usize, Error> {
        let scratch = &mut require_length(scratch, self.scratch_bytes_for(grid.size))?;
        let labels = require_length(labels, grid.cells.len())?;
        let positions_q4 = alloc_slice::<Pair>(scratch, labels.len())?;
        self.find_modes(grid, scratch, positions_q4)?;

        let (spatial_radius2_q8, merge_radius2) =
            (self.spatial_radius2_q8(), u32::from(self.color_radius).pow(2) / 16);
        let is_connected = |[a, b]: [Pair; 2], squared_distance| {
            (squared_distance <= merge_radius2)
                & (kernel::squared_distance(a, b) <= spatial_radius2_q8)
        };
        let regions = regions::build_regions(
            grid,
            self.min_area_permille,
            self.preset,
            scratch,
            positions_q4,
            is_connected,
        )?;
        Ok(regions.write_labels(labels))
    }

    fn spatial_radius2_q8(&self) -> u32 {
        (u32::from(self.spatial_radius_tenths).pow(2) << 8) / 100
    }

    /// Leaves each cell's mode in `grid` and `positions_q4`.
    fn find_modes(
        &self,
        grid: &mut LabGrid<'_>,
        mut scratch: &mut [u8],
        positions_q4: &mut [Pair],
    ) -> Result<(), Error> {
        let (width, height) = grid.size.dimensions();
        let cells_q4 = alloc_slice::<Quad>(&mut scratch, grid.cells.len())?;
        for (row_q4, row) in cells_q4.chunks_mut(width).zip(grid.cells.chunks(width)) {
            for (x, (cell_q4, color)) in (0..).zip(row_q4.iter_mut().zip(row)) {
                let Quad([l, a, b, x]) = color.with_count(x);
                *cell_q4 = Quad([l << 4, a << 4, b << 4, x << 4]);
            }
        }
        let window = Window {
            cells_q4,
            dimensions: [width, height],
            spatial_radius_q4: i32::from(self.spatial_radius_tenths) * 16 / 10,
            spatial_radius2_q8: self.spatial_radius2_q8() as i32,
            color_radius2_q8: u32::from(self.color_radius).pow(2) << 8,
        };
        let modes = grid.cells.iter_mut().zip(positions_q4);
        for (cell, ((color, position_q4), &color_q4)) in modes.zip(&*cells_q4).enumerate() {
            let start = Pair([color_q4.0[3], ((cell / width) << 4) as i16]);
            let mode = self.find_mode(&window, Point { position_q4: start, color_q4 });
            *position_q4 = mode.position_q4;
            let [l, a, b, _] = mode.color_q4.0;
            *color = Lab([l, a, b].map(|value_q4| ((value_q4 + 8) >> 4) as u8));
        }
        Ok(())
    }

    /// The point to which a window that starts at `center` converges.
    fn find_mode(&self, window: &Window<'_>, mut center: Point) -> Point {
        for _ in 0..self.steps {
            let Some(mean) = window.mean(&center) else { break };
            let has_converged = mean.position_q4 == center.position_q4
                && (self.preset == Preset::Chip || mean.color_q4 == center.color_q4);
            center = mean;
            if has_converged {
                break;
            }
        }
        center
    }
}

/// The cells, and the window's two radii.
struct Window<'a> {
    /// L, a, b and the column.
    cells_q4: &'a [Quad],
    dimensions: [usize; 2],
    spatial_radius_q4: i32,
    spatial_radius2_q8: i32,
    color_radius2_q8: u32,
}

/// The sums of L, a, b, the column, the row and 1 over some cells.
type Sums = [u32; 6];
/// The same, two to a word. The 33 cells of the widest row cannot overflow a half.
type PackedSums = [u32; 3];

fn unpack([la, bx, yn]: PackedSums) -> Sums {
    [la & 0xffff, la >> 16, bx & 0xffff, bx >> 16, yn & 0xffff, yn >> 16]
}

impl Window<'_> {
    /// The mean of the cells in the window at `center`, if it has any.
    fn mean(&self, center: &Point) -> Option<Point> {
        let [l, a, b, x, y, count] = match self.sum_narrow(center) {
            Some(sums) => unpack(sums),
            None => self.sum(center),
        };
        (count > 0).then(|| {
            let [l, a, b, x, y] = each!([l, a, b, x, y], |sum| div_round(sum << 4, count) as i16);
            Point { position_q4: Pair([x, y]), color_q4: Quad([l, a, b, x]) }
        })
    }

    fn sum(&self, center: &Point) -> Sums {
        let [x_q4, y_q4] = center.position_q4.0.map(i32::from);
        let within = |center_q4: i32, len: usize| {
            ((center_q4 - self.spatial_radius_q4 + 15) >> 4).max(0) as usize
                ..len.min(((center_q4 + self.spatial_radius_q4) >> 4) as usize + 1)
        };
        let (columns, mut sums) = (within(x_q4, self.dimensions[0]), Sums::default());
        for y in within(y_q4, self.dimensions[1]) {
            let (start, dy2_q8) = (y * self.dimensions[0], (16 * y as i32 - y_q4).pow(2));
            let mut row = PackedSums::default();
            for cell_q4 in
                self.cells_q4.get(start + columns.start..start + columns.end).debug_unwrap()
            {
                let dx2_q8 = (i32::from(cell_q4.0[3]) - x_q4).pow(2);
                self.accumulate(center, cell_q4, y, dx2_q8 + dy2_q8, &mut row);
            }
            sums.iter_mut().zip(unpack(row)).for_each(|(sum, row)| *sum += row);
        }
        sums
    }

    /// [`sum`](Self::sum) at half the cost, for a window that lies within 3×3 cells of the grid.
    fn sum_narrow(&self, center: &Point) -> Option<PackedSums> {
        let [x_q4, y_q4] = center.position_q4.0.map(i32::from);
        let (left, top) = ((x_q4 - 8) >> 4, (y_q4 - 8) >> 4);
        let width = self.dimensions[0];
        if self.spatial_radius_q4 >= 23 || left < 0 || top < 0 || left as usize + 3 > width {
            return None;
        }
        let squares_q8 = |d_q4: i32| [d_q4.pow(2), (d_q4 + 16).pow(2), (d_q4 + 32).pow(2)];
        let (dx2_q8, dy2_q8) = (squares_q8(16 * left - x_q4), squares_q8(16 * top - y_q4));
        let mut sums = PackedSums::default();
        each!([0, 1, 2], |dy| {
            let y = top as usize + dy;
            let row: &[Quad; 3] = self.cells_q4.get(y * width + left as usize..)?.first_chunk()?;
            each!([0, 1, 2], |i| self.accumulate(
                center,
                &row[i],
                y,
                dx2_q8[i] + dy2_q8[dy],
                &mut sums
            ))
        });
        Some(sums)
    }

    /// Adds a cell of row `y` that is `distance2_q8` from `center`, if it is within both radii.
    #[inline(always)]
    fn accumulate(
        &self,
        center: &Point,
        cell_q4: &Quad,
        y: usize,
        distance2_q8: i32,
        sums: &mut PackedSums,
    ) {
        if distance2_q8 <= self.spatial_radius2_q8
            && kernel::squared_color_distance(*cell_q4, center.color_q4) <= self.color_radius2_q8
        {
            let words_q4: [u32; 2] = must_cast(*cell_q4);
            *sums = [
                sums[0] + (words_q4[0] >> 4),
                sums[1] + (words_q4[1] >> 4),
                sums[2] + (y as u32 | 1 << 16),
            ];
        }
    }
}
