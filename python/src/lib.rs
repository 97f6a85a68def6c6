//! `salient._native`: the core's `Detector` and `Map`. The `salient` package wraps them, and turns
//! NumPy images into a sensor's bytes.

mod detector;
mod map;
mod settings;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{detector::Detector, map::Map};
}
