//! Reads the keyword arguments of `salient.Detector`. Every error names its argument.

use std::fmt::{Debug, Display};

use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use salient_core::track::Tracker;
use salient_core::{Config, Error, Format, Fused, Matrix, Method, Range, Rect, Rotation, Sensor};

/// A `ValueError` about `argument`.
pub(crate) fn make_error(argument: &str, cause: impl Display) -> PyErr {
    PyValueError::new_err(format!("{argument}: {cause}"))
}

/// Converts the value of `argument`. An integer that overflows `T` is a `ValueError`.
pub(crate) fn extract<'py, T: FromPyObjectOwned<'py>>(
    argument: &str,
    value: &Bound<'py, PyAny>,
) -> PyResult<T> {
    value.extract::<T>().map_err(|error| {
        let error: PyErr = error.into();
        let message = format!("{argument}: {value:?} is invalid: {}", error.value(value.py()));
        if error.is_instance_of::<PyTypeError>(value.py()) {
            PyTypeError::new_err(message)
        } else {
            PyValueError::new_err(message)
        }
    })
}

pub(crate) fn to_rect([x, y, width, height]: [u16; 4]) -> Rect {
    Rect { x, y, width, height }
}

/// Keyword arguments. One that is absent or `None` keeps the core's default.
pub(crate) struct Settings<'py>(pub(crate) Bound<'py, PyDict>);

impl<'py> Settings<'py> {
    pub(crate) fn get<T: FromPyObjectOwned<'py>>(&self, argument: &str) -> PyResult<Option<T>> {
        let value = self.0.get_item(argument)?.filter(|value| !value.is_none());
        value.map(|value| extract(argument, &value)).transpose()
    }

    /// The one of `variants` whose name, in any case, is the value of `argument`.
    fn get_variant<T: Debug>(
        &self,
        argument: &str,
        variants: impl IntoIterator<Item = T> + Clone,
    ) -> PyResult<Option<T>> {
        let Some(name) = self.get::<String>(argument)? else { return Ok(None) };
        let get_name = |variant: &T| format!("{variant:?}").to_lowercase();
        let is_match = |variant: &T| get_name(variant).eq_ignore_ascii_case(&name);
        variants.clone().into_iter().find(is_match).map(Some).ok_or_else(|| {
            let names = Vec::from_iter(variants.into_iter().map(|variant| get_name(&variant)));
            make_error(argument, format!("{name:?} is not one of {}", names.join(", ")))
        })
    }

    pub(crate) fn read_sensor(&self) -> PyResult<Sensor> {
        let formats = Format::ALL.iter().copied().chain([Format::Jpeg]);
        let format = self.get_variant("format", formats)?;
        let (format, [width, height]) = format
            .zip(self.get("size")?)
            .ok_or_else(|| make_error("format and size", "raw frames need both"))?;
        let mut sensor = Sensor::new(format, width, height);
        // Checking after each field attributes an error to the argument that caused it.
        let check =
            |sensor: &Sensor, argument| sensor.check().map_err(|error| make_error(argument, error));
        check(&sensor, "size")?;
        replace(&mut sensor.stride, self.get("stride")?);
        check(&sensor, "stride")?;
        replace(&mut sensor.grid, self.get("grid")?);
        check(&sensor, "grid")?;
        sensor.padded_height = self.get("padded_height")?;
        check(&sensor, "padded_height")?;
        sensor.window = self.get("window")?.map(to_rect);
        check(&sensor, "window")?;
        replace(&mut sensor.black_level, self.get("black_level")?);
        check(&sensor, "black_level")?;
        if let Some(gains) = self.get::<[f32; 3]>("gains")? {
            // A negative or NaN gain becomes one that the core rejects.
            let to_q8 =
                |gain: f32| if gain >= 0.0 { (256.0 * gain).round() as u16 } else { u16::MAX };
            sensor.gains_q8 = gains.map(to_q8);
            check(&sensor, "gains")?;
        }
        replace(&mut sensor.range, self.get_variant("range", [Range::Full, Range::Limited])?);
        replace(&mut sensor.matrix, self.get_variant("matrix", [Matrix::Bt601, Matrix::Bt709])?);
        if let Some(degrees) = self.get::<u16>("rotation")? {
            let rotation = Rotation::ALL.into_iter().find(|&turns| 90 * turns as u16 == degrees);
            sensor.rotation =
                rotation.ok_or_else(|| make_error("rotation", "must be 0, 90, 180 or 270"))?;
        }
        Ok(sensor)
    }

    /// `weights` is the file of a custom model, if there is one.
    pub(crate) fn read_config<'w>(
        &self,
        sensor: Sensor,
        weights: Option<&'w [u8]>,
    ) -> PyResult<Config<'w>> {
        let config = Config::new(sensor, self.read_method(weights)?);
        match [self.get("video")?, self.get("refine")?].map(|flag| flag == Some(true)) {
            [true, true] => Err(make_error("refine", "needs video=False")),
            [true, false] => Ok(config.with_video()),
            [false, true] => Ok(config.with_refinement()),
            [false, false] => Ok(config),
        }
    }

    fn read_method<'w>(&self, weights: Option<&'w [u8]>) -> PyResult<Method<'w>> {
        Ok(match (self.get::<String>("method")?.as_deref().unwrap_or("fused"), weights) {
            ("fused", Some(file)) => {
                Method::fused(Fused::new(file).map_err(|error| make_error("weights", error))?)
            }
            (_, Some(_)) => return Err(make_error("weights", "needs method=\"fused\"")),
            ("fused", None) => Method::FUSED,
            ("fused-small", None) => Method::FUSED_SMALL,
            ("regional", None) => Method::REGIONAL,
            ("background", None) => Method::BACKGROUND,
            ("none", None) => Method::NONE,
            (name, None) => {
                let names = "fused, fused-small, regional, background, none";
                return Err(make_error("method", format!("{name:?} is not one of {names}")));
            }
        })
    }

    pub(crate) fn configure_tracker(&self, tracker: &mut Tracker<'_>) -> PyResult<()> {
        let name = |argument| move |error: Error| make_error(argument, error);
        if let Some(fps) = self.get::<f64>("fps")? {
            if fps <= 0.0 {
                return Err(make_error("fps", "must be above 0"));
            }
            tracker.set_frame_interval_ms((1000.0 / fps).round() as u32).map_err(name("fps"))?;
        }
        if let Some(sensitivity) = self.get("sensitivity")? {
            tracker.set_sensitivity(sensitivity).map_err(name("sensitivity"))?;
        }
        if let Some(frame_count) = self.get("linger")? {
            tracker.set_linger(frame_count);
        }
        replace(&mut tracker.min_area, self.get("min_area")?);
        replace(&mut tracker.max_area, self.get("max_area")?);
        replace(&mut tracker.min_duration_ms, self.get("min_duration_ms")?);
        Ok(())
    }
}

fn replace<T>(field: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *field = value;
    }
}
