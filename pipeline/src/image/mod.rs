//! Decoded images: pixel buffers, size limits, alpha, resizing and codecs.

mod alpha;
mod buffer;
pub(crate) mod decode;
mod encode;
mod format;
pub(crate) mod limits;
mod mask;
mod pixels;
pub mod resize;
mod window_level;

pub use buffer::Image;
pub use encode::encode;
pub use format::is_supported;
pub use limits::{MAX_PIXELS, MemoryReservation, reserve_memory};
pub use mask::{open_map, open_mask};
