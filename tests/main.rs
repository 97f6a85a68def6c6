//! The tests that span crates. They are one program, so that they link once and run side by side.

mod accuracy;
mod bundle;
mod c_api;
mod cmake;
mod costs;
mod crops;
mod detector;
mod features;
mod firmware;
mod jpeg;
mod layers;
mod no_panic;
mod papers;
mod resample;
mod steadier;
mod stills;
mod tracking;
