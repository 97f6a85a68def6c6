use bytemuck::{Pod, Zeroable, must_cast};

use super::BackgroundParameters;
use super::gaussian::{Gaussian, LineBuffers, MAX_SIGMA_PERCENT};
use crate::color::LabGrid;
use crate::error::require;
use crate::invariant::DebugUnwrap;
use crate::kernel::Pair;
use crate::memory::{alloc_slice, bytes_for, require_length};
use crate::{Error, Preset, Size};

/// A cell's 17 filter responses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Responses(pub(super) [Pair; 9]);

impl Responses {
    /// In eighths of a ΔE: Gaussians of σ, 2σ and 4σ on L, on a + 128 and on b + 128; Laplacians of
    /// σ, 2σ, 4σ and 8σ; x and y derivatives of 2σ, then of 4σ.
    pub fn values_q3(&self) -> [i16; 17] {
        let [values @ .., _]: [i16; 18] = must_cast(self.0);
        values
    }
}

/// One cell of the blurred grids, from which its responses and its neighbours' follow.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Blurred {
    /// By σ, 2σ, 4σ and 8σ.
    lightness_q9: [u16; 4],
    /// a and b, by σ, 2σ and 4σ.
    chroma: [[u8; 2]; 3],
}

/// The 17 filters of Winn, Criminisi and Minka.
///
/// Laplacians and derivatives are differences between blurred cells. They are multiplied by their
/// σ² and σ, which makes scales comparable. With [`Preset::Chip`], lightness has half its weight.
/// Beyond the grid, its edge repeats.
#[derive(Debug)]
pub struct FilterBank<'a> {
    pub(super) size: Size,
    sigma_q8: i32,
    blurred: &'a [Blurred],
}

impl<'a> FilterBank<'a> {
    /// The memory for a bank.
    pub const fn bytes(grid: Size) -> usize {
        bytes_for::<Blurred>(grid.area())
            + bytes_for::<u8>(grid.area())
            + LineBuffers::bytes(grid.width as usize)
    }

    /// As [`Preset::Chip`] has it, with σ a quarter of a cell.
    ///
    /// # Errors
    /// If `memory` is too short.
    pub fn new(grid: &LabGrid<'_>, memory: &'a mut [u8]) -> Result<Self, Error> {
        Self::with(BackgroundParameters::of(Preset::Chip), grid, memory)
    }

    /// From the preset and the filter scale in `parameters`.
    ///
    /// # Errors
    /// If the scale is outside its range, or `memory` is too short.
    pub fn with(
        parameters: BackgroundParameters,
        grid: &LabGrid<'_>,
        memory: &'a mut [u8],
    ) -> Result<Self, Error> {
        let sigma_percent = parameters.filter_scale_percent;
        Self::check_scale(sigma_percent)?;
        let memory = &mut require_length(memory, Self::bytes(grid.size))?;
        let blurred = alloc_slice::<Blurred>(memory, grid.cells.len())?;
        let lines = &mut LineBuffers::new(memory, grid.size.dimensions().0)?;
        let lightness_shift = u32::from(parameters.preset == Preset::Chip);
        let lightness_q9 =
            |value_q23: u32| (((value_q23 >> lightness_shift) + (1 << 13)) >> 14) as u16;
        let round_q23 = |value_q23: u32| ((value_q23 + (1 << 22)) >> 23) as u8;
        let colors = grid.channels();
        for octave in 0..3 {
            let gaussian = Gaussian::new(sigma_percent << octave);
            for (y, row) in blurred.chunks_mut(grid.size.dimensions().0).enumerate() {
                let values_q23 =
                    gaussian.blur_row(colors.as_flattened(), grid.size, 3, y, lines).debug_unwrap();
                for (cell, &[l, a, b]) in row.iter_mut().zip(values_q23.as_chunks().0) {
                    cell.lightness_q9[octave] = lightness_q9(l);
                    cell.chroma[octave] = [round_q23(a), round_q23(b)];
                }
            }
        }
        // The widest blur is of lightness alone.
        let (gaussian, plane) =
            (Gaussian::new(8 * sigma_percent), alloc_slice(memory, colors.len())?);
        plane.iter_mut().zip(colors).for_each(|(lightness, color)| *lightness = color[0]);
        for (y, row) in blurred.chunks_mut(grid.size.dimensions().0).enumerate() {
            for (cell, &l) in
                row.iter_mut().zip(gaussian.blur_row(plane, grid.size, 1, y, lines).debug_unwrap())
            {
                cell.lightness_q9[3] = lightness_q9(l);
            }
        }
        Ok(Self {
            size: grid.size,
            sigma_q8: ((i32::from(sigma_percent) << 8) + 50) / 100,
            blurred,
        })
    }

    pub(crate) const fn check_scale(sigma_percent: u16) -> Result<(), Error> {
        require!(
            "the filter scale, in hundredths of a cell,",
            sigma_percent,
            25,
            MAX_SIGMA_PERCENT / 8
        );
        Ok(())
    }

    /// The responses of the cell in column `x` and row `y`, if there is one.
    pub fn responses(&self, x: usize, y: usize) -> Option<Responses> {
        let mut one = [Responses::zeroed()];
        self.filter_row(x, y, &mut one).map(|()| one[0])
    }

    /// Fills `responses` with those of row `y` from column `first` on, if there are such cells.
    pub(super) fn filter_row(
        &self,
        first: usize,
        y: usize,
        responses: &mut [Responses],
    ) -> Option<()> {
        let (width, height) = self.size.dimensions();
        let row = |y: usize| self.blurred.get(y.checked_mul(width)?..)?.get(..width);
        let (center, above, below) =
            (row(y)?, row(y.saturating_sub(1))?, row((y + 1).min(height - 1))?);
        for (x, responses) in (first..usize::MAX).zip(responses) {
            let (cell, left) = (center.get(x)?, center.get(x.saturating_sub(1))?);
            let neighbors = [left, center.get(x + 1).unwrap_or(cell), above.get(x)?, below.get(x)?];
            *responses = self.filter(cell, neighbors);
        }
        (first < width).then_some(())
    }

    fn filter(&self, center: &Blurred, [left, right, up, down]: [&Blurred; 4]) -> Responses {
        let l_q9 = |cell: &Blurred, octave: usize| i32::from(cell.lightness_q9[octave]);
        let round_to_q3 =
            |value: i32, bits: usize| ((value + (1 << (bits - 4))) >> (bits - 3)) as i16;
        let gaussian = |octave| round_to_q3(l_q9(center, octave), 9);
        // A blur of σ leaves differences of under 200 / σ², so these products stay under 2³⁰.
        let sigma2_q12 = (self.sigma_q8 * self.sigma_q8) >> 4;
        let laplacian = |octave| {
            let neighbors =
                l_q9(left, octave) + l_q9(right, octave) + l_q9(up, octave) + l_q9(down, octave);
            round_to_q3((neighbors - 4 * l_q9(center, octave)) * sigma2_q12, 21 - 2 * octave)
        };
        // The two cells are two apart, which makes one more bit.
        let derivative = |from, to, octave| {
            round_to_q3((l_q9(to, octave) - l_q9(from, octave)) * self.sigma_q8, 18 - octave)
        };
        let chroma = |channel: usize, octave: usize| i16::from(center.chroma[octave][channel]) << 3;
        Responses(must_cast([
            [gaussian(0), gaussian(1), gaussian(2)],
            [chroma(0, 0), chroma(0, 1), chroma(0, 2)],
            [chroma(1, 0), chroma(1, 1), chroma(1, 2)],
            [laplacian(0), laplacian(1), laplacian(2)],
            [laplacian(3), derivative(left, right, 1), derivative(up, down, 1)],
            [derivative(left, right, 2), derivative(up, down, 2), 0],
        ]))
    }

    /// Every cell's responses, row by row.
    pub fn all(&self) -> impl Iterator<Item = Responses> {
        (0..self.blurred.len()).filter_map(|cell| {
            let width = self.size.dimensions().0;
            self.responses(cell % width, cell / width)
        })
    }
}
