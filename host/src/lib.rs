//! The desktop side of [`salient_core`]: it makes maps of images and raw frames, and verifies
//! them. The `salient` command is a thin layer over this library. With
//! `default-features = false` the library builds without the command's dependencies.
//!
//! ```no_run
//! use salient::{Pipeline, input::Frame};
//!
//! let saliency = Pipeline::default().run(&Frame::open("photo.jpg".as_ref())?)?;
//! println!("{:?}", saliency.objects()?.first());
//! saliency.to_image()?.save("map.png")?;
//! # anyhow::Ok(())
//! ```

pub mod draw;
pub mod emulator;
pub mod io;
pub mod output;
pub mod verify;

pub use salient_core;
#[doc(inline)]
pub use salient_pipeline::{
    Engine, Method, Pipeline, Record, Saliency, image, input, metrics, pipeline, reference,
};
