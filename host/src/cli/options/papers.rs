//! The preset and the parameters of the two papers' methods.

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use salient::{Method, Pipeline};
use salient_core::{Error, Preset};

/// A parameter that the command line sets.
struct Override {
    method: Method,
    /// The name of the field in `PaperArgs`.
    name: &'static str,
    value: f64,
    /// The fixed-point steps in one unit of the option.
    steps_per_unit: u16,
    get_field: for<'p> fn(&'p mut Pipeline<'static>) -> &'p mut u16,
}

impl Override {
    fn format_flag(&self) -> String {
        format!("--{}", self.name.replace('_', "-"))
    }
}

/// Defines `PaperArgs` from rows of `option VALUE_NAME: Method, pipeline.field / steps_per_unit`.
macro_rules! define_paper_args {
    ($($(#[$help:meta])* $name:ident $value_name:literal: $method:ident, $($field:ident).+ / $steps:literal;)*) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = "The papers' parameters")]
        pub struct PaperArgs {
            /// regional and background: reduced for a chip, or as published [default: chip]
            #[arg(long, value_name = "NAME")]
            #[arg(value_parser = PossibleValuesParser::new(["chip", "paper"])
                .map(|name| if name == "chip" { Preset::Chip } else { Preset::Paper }))]
            preset: Option<Preset>,
            $(
                $(#[$help])*
                #[arg(long, value_name = $value_name, allow_negative_numbers = true)]
                $name: Option<f64>,
            )*
        }

        impl PaperArgs {
            fn list_overrides(&self) -> impl Iterator<Item = Override> {
                let overrides = [$(self.$name.map(|value| Override {
                    method: Method::$method,
                    name: stringify!($name),
                    value,
                    steps_per_unit: $steps,
                    get_field: |pipeline| &mut pipeline.$($field).+,
                })),*];
                overrides.into_iter().flatten()
            }
        }
    };
}

define_paper_args! {
    /// regional: q, the bins for each channel [default: 16]
    bins "N": Regional, regional.bins / 1;
    /// regional: α, how much of the frame the palette covers [default: 95]
    coverage "PERCENT": Regional, regional.coverage_percent / 1;
    /// regional: β, the minimum area of a region [default: 2]
    region_area "PERCENT": Regional, regional.min_area_permille / 10;
    /// regional: mean shift's spatial radius
    spatial_radius "CELLS": Regional, regional.spatial_radius_tenths / 10;
    /// regional: mean shift's radius in colour
    color_radius "DELTA_E": Regional, regional.color_radius / 1;
    /// regional: the maximum iterations of a mean-shift window
    steps "N": Regional, regional.steps / 1;
    /// background: σ of the narrowest filter
    filter_scale "CELLS": Background, background.filter_scale_percent / 100;
    /// background: K, the clusters [default: 6]
    clusters "N": Background, background.clusters / 1;
    /// background: the maximum iterations of k-means
    rounds "N": Background, background.rounds / 1;
    /// background: τ in Eq. 1, which cancels [default: 0.6]
    tau "X": Background, background.tau_permille / 1000;
    /// background: η in Eq. 1, with the frame's side as 1 [default: 0.19]
    eta "X": Background, background.eta_permille / 1000;
    /// background: N in Eq. 3, the background candidates
    candidates "N": Background, background.candidates / 1;
    /// background: σ in Eq. 4, with the frame's shorter side as 1 [default: 1]
    sigma "X": Background, background.sigma_percent / 100;
    /// background: α in Eq. 5 [default: 10]
    alpha "N": Background, background.alpha / 1;
}

impl PaperArgs {
    /// Sets the preset, and then each parameter that was given.
    pub fn apply_to(&self, pipeline: Pipeline<'static>) -> Result<Pipeline<'static>> {
        let mut pipeline = pipeline.with_preset(self.preset.unwrap_or_default());
        for option in self.list_overrides() {
            let steps_per_unit = f64::from(option.steps_per_unit);
            let scaled = option.value * steps_per_unit;
            // A value that the field cannot hold becomes one that is outside every range.
            let is_integer = scaled >= 0.0 && (scaled - scaled.round()).abs() < 1e-6;
            *(option.get_field)(&mut pipeline) =
                if is_integer { scaled.round() as u16 } else { u16::MAX };
            if let Err(Error::Setting { min, max, .. }) = pipeline.validate_parameters() {
                let [min, max, step] = [min, max, 1].map(|count| f64::from(count) / steps_per_unit);
                bail!("{} must be from {min} to {max}, in steps of {step}", option.format_flag());
            }
        }
        Ok(pipeline)
    }

    /// Rejects an option that would have no effect on any of `methods`.
    pub fn require_used_by(&self, methods: &[Method]) -> Result<()> {
        if let Some(unused) = self.list_overrides().find(|option| !methods.contains(&option.method))
        {
            bail!("{} needs --method {}", unused.format_flag(), unused.method);
        }
        ensure!(
            self.preset != Some(Preset::Paper) || methods != [Method::Fused],
            "--preset paper needs --method regional or --method background"
        );
        Ok(())
    }
}
