//! Baseline JPEG (ITU-T T.81), decoded as its chunks arrive.
//!
//! `parser` follows the markers. It passes segments to `header`, and the entropy-coded data to a
//! `ScanDecoder`, which reads `block`s with `huffman` tables. `intake` has the scan decoder that
//! produces a grid, and `idct` serves the resampler's. The inner loops are in `kernel::huffman` and
//! `kernel::dct`.

pub(super) mod bits;
pub(super) mod block;
pub(super) mod header;
pub(super) mod huffman;
pub(super) mod idct;
mod intake;
pub(super) mod parser;
mod standard_tables;

pub use intake::JpegIntake;
