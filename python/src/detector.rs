//! The core's `Detector`, with the memory that it borrows.

use std::sync::{Mutex, PoisonError};

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use salient_core::track::{Tracked, Tracker};
use salient_core::{Detector as CoreDetector, Error, Report, Sensor};
use self_cell::{MutBorrow, self_cell};

use crate::map::{Map, RectTuple, to_tuple};
use crate::settings::{Settings, extract, make_error};

struct Buffers {
    weights: Option<Vec<u8>>,
    ignore_mask: Option<Vec<u8>>,
    memory: MutBorrow<Vec<u8>>,
}

self_cell!(
    struct OwnedDetector {
        owner: Buffers,
        #[not_covariant]
        dependent: CoreDetector,
    }
);

/// The fields of `salient.Object`: the box, centroid, area, degrees, score, id, moved and arrived.
type ObjectTuple = (RectTuple, (u16, u16), u32, i8, u8, u32, bool, bool);
/// The fields of `salient.Report`: objects, departed, cut, scored and the map.
type ReportTuple = (Vec<ObjectTuple>, Vec<u32>, bool, bool, Map);

#[pyclass(frozen, module = "salient._native")]
pub(crate) struct Detector {
    inner: Mutex<OwnedDetector>,
    sensor: Sensor,
}

impl Detector {
    /// Runs `task` without the GIL. Calls from several threads are serialized.
    fn run_detached<T: Send>(
        &self,
        py: Python<'_>,
        task: impl FnOnce(&mut CoreDetector<'_>) -> T + Send,
    ) -> T {
        py.detach(|| {
            let mut inner = self.inner.lock().unwrap_or_else(PoisonError::into_inner);
            inner.with_dependent_mut(|_, detector| task(detector))
        })
    }

    fn run_on_tracker<T: Send>(
        &self,
        py: Python<'_>,
        argument: &str,
        task: impl FnOnce(&mut Tracker<'_>) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        self.run_detached(py, |detector| detector.tracker_mut().map(task))
            .ok_or_else(|| make_error("video", "this call needs video=True"))?
            .map_err(|error| make_error(argument, error))
    }

    fn convert_report(&self, report: Result<Report<'_>, Error>) -> PyResult<ReportTuple> {
        let Report { objects, departed, cut, scored, map, .. } =
            report.map_err(|error| make_error("frame", error))?;
        let objects = objects.iter().map(|&Tracked { object, id, moved, arrived, .. }| {
            let (bounds, centroid) = (to_tuple(object.bounds), object.centroid.into());
            (bounds, centroid, object.area, object.degrees, object.score, id, moved, arrived)
        });
        Ok((objects.collect(), departed.into(), cut, scored, Map::new(&map, self.sensor.size)))
    }
}

#[pymethods]
impl Detector {
    /// `sample_mask` takes the scored window and the grid's size, and returns the ignore mask's bits.
    #[new]
    #[pyo3(signature = (settings, sample_mask))]
    fn new(settings: Bound<'_, PyDict>, sample_mask: Option<Bound<'_, PyAny>>) -> PyResult<Self> {
        let settings = Settings(settings);
        let sensor = settings.read_sensor()?;
        let weights = settings.get::<Vec<u8>>("weights")?;
        let memory =
            MutBorrow::new(vec![0; settings.read_config(sensor, weights.as_deref())?.bytes()]);
        let grid = sensor.grid_size();
        let geometry = (to_tuple(sensor.scored()), (grid.width, grid.height));
        let ignore_mask =
            sample_mask.map(|sample| sample.call1(geometry)?.extract()).transpose()?;
        let inner = OwnedDetector::try_new(Buffers { weights, ignore_mask, memory }, |buffers| {
            let config = settings.read_config(sensor, buffers.weights.as_deref())?;
            let mut detector = CoreDetector::new(&config, buffers.memory.borrow_mut())
                .map_err(|error| make_error("method", error))?;
            if let Some(tracker) = detector.tracker_mut() {
                settings.configure_tracker(tracker)?;
                tracker
                    .set_ignore_mask(buffers.ignore_mask.as_deref())
                    .map_err(|error| make_error("ignore", error))?;
            }
            PyResult::Ok(detector)
        })?;
        Ok(Self { inner: Mutex::new(inner), sensor })
    }

    fn detect(&self, py: Python<'_>, frame: PyReadonlyArray1<'_, u8>) -> PyResult<ReportTuple> {
        let frame = frame.as_slice()?;
        self.run_detached(py, |detector| self.convert_report(detector.detect(frame)))
    }

    fn push(&self, py: Python<'_>, chunk: PyReadonlyArray1<'_, u8>) -> PyResult<()> {
        let chunk = chunk.as_slice()?;
        self.run_detached(py, |detector| detector.push(chunk))
            .map_err(|error| make_error("chunk", error))
    }

    fn process(&self, py: Python<'_>) -> PyResult<ReportTuple> {
        self.run_detached(py, |detector| self.convert_report(detector.process()))
    }

    fn abandon(&self, py: Python<'_>) {
        self.run_detached(py, |detector| detector.abandon());
    }

    fn set_frame_interval_ms(&self, interval_ms: &Bound<'_, PyAny>) -> PyResult<()> {
        let value = extract("interval_ms", interval_ms)?;
        self.run_on_tracker(interval_ms.py(), "interval_ms", |tracker| {
            tracker.set_frame_interval_ms(value)
        })
    }

    fn save_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let mut snapshot = vec![0; Tracker::snapshot_bytes(self.sensor.grid_size())];
        let length = self.run_on_tracker(py, "state", |tracker| tracker.save(&mut snapshot))?;
        Ok(PyBytes::new(py, &snapshot[..length]))
    }

    fn load_state(&self, state: &[u8], elapsed_ms: &Bound<'_, PyAny>) -> PyResult<()> {
        let value = extract("elapsed_ms", elapsed_ms)?;
        self.run_on_tracker(elapsed_ms.py(), "state", |tracker| tracker.restore(state, value))
    }
}
