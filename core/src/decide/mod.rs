//! From a map to what a camera does. Any method's map will do, and results are in the sensor's
//! pixels.

mod argmax;
mod blobs;
mod crop;
mod object;
mod objects;
mod projection;
mod steadier;
mod windows;
mod zones;

pub use crop::Crop;
pub use object::Object;
pub use objects::{MAX_OBJECTS, Objects, objects, objects_scratch_bytes};
pub use steadier::Steadier;
pub use zones::zone_weights;
pub(crate) use {
    argmax::argmax,
    blobs::{Blob, Components},
    windows::Windows,
};
