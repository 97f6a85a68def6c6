//! The papers' parameters as integers. Their layout is fixed, so that the C API and the emulator's
//! harness can pass them unconverted. `salient.h` has the structures' comments, so those are ASCII.

use bytemuck::{CheckedBitPattern, NoUninit};

use crate::Preset;

/// The parameters of regional histograms. Start from a preset's defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct RegionalParameters {
    /// The preset. It selects every behaviour that has no field here.
    pub preset: Preset,
    /// q, the bins for each channel: 1 to 16.
    pub bins: u16,
    /// Alpha, the percentage of the cells that the palette covers: 1 to 100.
    pub coverage_percent: u16,
    /// Beta, the minimum area of a region: 10 to 1000.
    pub min_area_permille: u16,
    /// Mean shift's spatial radius, in tenths of a cell that it segments: 10 to 160.
    pub spatial_radius_tenths: u16,
    /// Mean shift's colour radius, in delta E: 1 to 100.
    pub color_radius: u16,
    /// The maximum number of steps of one mean-shift window: 1 to 255.
    pub steps: u16,
}

impl RegionalParameters {
    /// A preset's defaults. Both have the paper's q = 16, α = 95 % and β = 2 %.
    ///
    /// ```
    /// use salient_core::score::RegionalParameters;
    /// use salient_core::{Preset, Regional};
    ///
    /// let paper = RegionalParameters::of(Preset::Paper);
    /// assert!(Regional::with(RegionalParameters { bins: 12, ..paper }).is_ok());
    /// let error = Regional::with(RegionalParameters { bins: 0, ..paper }).unwrap_err();
    /// assert_eq!(error.to_string(), "the number of bins must be from 1 to 16");
    /// ```
    pub const fn of(preset: Preset) -> Self {
        let (spatial_radius_tenths, color_radius, steps) = match preset {
            Preset::Chip => (10, 12, 2),
            Preset::Paper => (30, 8, 100),
        };
        Self {
            preset,
            bins: 16,
            coverage_percent: 95,
            min_area_permille: 20,
            spatial_radius_tenths,
            color_radius,
            steps,
        }
    }
}

/// The parameters of background contrast. Start from a preset's defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct BackgroundParameters {
    /// The preset. It selects every behaviour that has no field here.
    pub preset: Preset,
    /// The narrowest filter's sigma, in hundredths of a cell that it filters: 25 to 100.
    pub filter_scale_percent: u16,
    /// K, the clusters: 1 to 16.
    pub clusters: u16,
    /// The maximum number of k-means iterations: 1 to 255.
    pub rounds: u16,
    /// Tau in Eq. 1: 1 to 1000. It cancels when Eq. 2 is scaled to its range, so it changes no map.
    pub tau_permille: u16,
    /// Eta in Eq. 1, in thousandths of the frame's side: 10 to 1000.
    pub eta_permille: u16,
    /// N in Eq. 3, the background candidates: 1 to 16.
    pub candidates: u16,
    /// Sigma in Eq. 4, as a percentage of the frame's shorter side: 25 to 400.
    pub sigma_percent: u16,
    /// Alpha in Eq. 5: 0 to 100.
    pub alpha: u16,
}

impl BackgroundParameters {
    /// A preset's defaults. Both have the paper's K = 6, τ = 0.6, η = 0.19, σ = min(W, H) and α =
    /// 10.
    pub const fn of(preset: Preset) -> Self {
        let (filter_scale_percent, rounds, candidates) = match preset {
            Preset::Chip => (25, 4, 3),
            Preset::Paper => (50, 100, 2),
        };
        Self {
            preset,
            filter_scale_percent,
            clusters: 6,
            rounds,
            tau_permille: 600,
            eta_permille: 190,
            candidates,
            sigma_percent: 100,
            alpha: 10,
        }
    }
}
