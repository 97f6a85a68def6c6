//! A saliency map that owns its cells.

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use salient_core::decide::{Crop, zone_weights};
use salient_core::{Rect, Rotation, Size, Upscaler};

use crate::settings::{extract, make_error, to_rect};

pub(crate) type RectTuple = (u16, u16, u16, u16);

pub(crate) fn to_tuple(Rect { x, y, width, height }: Rect) -> RectTuple {
    (x, y, width, height)
}

#[pyclass(frozen, module = "salient._native")]
pub(crate) struct Map {
    cells: Vec<u8>,
    size: Size,
    window: Rect,
    frame: Size,
    rotation: Rotation,
    #[pyo3(get)]
    strength: u8,
}

impl Map {
    /// Copies `map`, which covers all or part of a `frame`.
    pub(crate) fn new(map: &salient_core::Map<'_>, frame: Size) -> Self {
        let (size, window, rotation) = (map.size(), map.window(), map.rotation());
        Self { cells: map.cells().into(), size, window, frame, rotation, strength: map.strength() }
    }

    fn as_core_map(&self) -> salient_core::Map<'_> {
        salient_core::Map::new(&self.cells, self.size, self.window.size(), self.strength)
            .and_then(|map| map.placed_at(self.window.x, self.window.y))
            .expect("the fields are those of a valid map")
            .with_rotation(self.rotation)
    }
}

fn to_array<T: numpy::Element>(
    py: Python<'_>,
    values: Vec<T>,
    size: Size,
) -> PyResult<Bound<'_, PyArray2<T>>> {
    PyArray1::from_vec(py, values).reshape([size.height.into(), size.width.into()])
}

#[pymethods]
impl Map {
    fn get_cells<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<u8>>> {
        to_array(py, self.cells.clone(), self.size)
    }

    fn upscale<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<u8>>> {
        let mut pixels = Vec::new();
        pixels.try_reserve_exact(self.frame.area()).map_err(|_| PyMemoryError::new_err(()))?;
        py.detach(|| {
            pixels.resize(self.frame.area(), 0);
            let mut scratch = vec![0; Upscaler::scratch_bytes(self.window.width)];
            let mut upscaler = Upscaler::new(self.as_core_map(), self.window.size(), &mut scratch)
                .expect("the scratch has the required length");
            let mut rows = pixels.chunks_mut(self.frame.width.into()).skip(self.window.y.into());
            while let Some((values, row)) = upscaler.next_row().zip(rows.next()) {
                row[self.window.x.into()..][..values.len()].copy_from_slice(values);
            }
        });
        to_array(py, pixels, self.frame)
    }

    fn find_crop(
        &self,
        aspect: &Bound<'_, PyAny>,
        alignment: &Bound<'_, PyAny>,
        keep: &Bound<'_, PyAny>,
    ) -> PyResult<RectTuple> {
        let [width, height] = extract("aspect", aspect)?;
        let crop = Crop::new(width, height).map_err(|error| make_error("aspect", error))?;
        let crop = crop
            .aligned(extract("alignment", alignment)?)
            .map_err(|error| make_error("alignment", error))?;
        let kept = extract::<Option<[u16; 4]>>("keep", keep)?.map(to_rect);
        Ok(to_tuple(kept.map_or(crop, |kept| crop.keeping(kept)).largest(&self.as_core_map())))
    }

    fn compute_zone_weights<'py>(
        &self,
        zones: &Bound<'py, PyAny>,
        bits: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyArray2<u16>>> {
        let [width, height]: [u16; 2] = extract("zones", zones)?;
        let size = Size::new(width, height);
        // The core rejects a side over 4096 before it checks this length.
        let mut weights = vec![0; size.area().min(4096 * 4096)];
        zone_weights(&self.as_core_map(), size, extract("bits", bits)?, &mut weights)
            .map_err(|error| make_error("zones or bits", error))?;
        to_array(zones.py(), weights, size)
    }
}
