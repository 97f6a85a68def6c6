//! Over time: what moves, which object is which, and a window that follows them.
//!
//! ```
//! use salient_core::track::Tracker;
//! use salient_core::{Format, Intake, Regional, Sensor, Size};
//!
//! const SENSOR: Sensor = Sensor::new(Format::Gray8, 64, 48);
//! const GRID: Size = SENSOR.grid_size();
//! let (mut memory, mut history) = ([0; SENSOR.intake_bytes()], [0; Tracker::bytes(GRID)]);
//! let (mut scratch, mut cells) = ([0; Regional::scratch_bytes(GRID)], [0; GRID.area()]);
//! let mut intake = Intake::new(&SENSOR, &mut memory)?;
//! let mut tracker = Tracker::new(GRID, &mut history)?;
//!
//! let mut arrivals = 0;
//! for time in 0..30 {
//!     let mut frame = [[60; 64]; 48];
//!     if time >= 10 {
//!         frame[20..26].iter_mut().for_each(|row| row[time..time + 4].fill(200));
//!     }
//!     let grid = intake.whole(frame.as_flattened())?;
//!     let objects = tracker.track(grid, &Regional::DEFAULT, &mut scratch, &mut cells)?;
//!     arrivals += objects.iter().filter(|object| object.arrived).count();
//! }
//! assert_eq!(arrivals, 1);
//! # Ok::<(), salient_core::Error>(())
//! ```

// `tracker` runs each frame through two layers: `motion` turns it into a foreground mask, and
// `objects` turns that mask and a scorer's map into tracks.

mod framer;
mod grid_transform;
mod ignore_mask;
mod motion;
mod objects;
mod schedule;
mod selector;
mod settings;
mod snapshot;
mod tracker;

pub use framer::Framer;
pub use motion::{MOTION_WEIGHTS, MotionTrace};
pub use objects::{MAX_DEPARTED, Tracked};
pub use selector::Selection;
pub use tracker::Tracker;
