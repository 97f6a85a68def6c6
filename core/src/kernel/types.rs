//! The packed types that the kernels take.

use bytemuck::{Pod, Zeroable};

/// Two 16-bit lanes in a word, as the Arm DSP instructions take them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
pub(crate) struct Pair(pub(crate) [i16; 2]);

/// A colour's three channels and a count, which distances ignore.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
pub(crate) struct Quad(pub(crate) [i16; 4]);

/// The minimum of each channel, and the maximum.
pub(crate) type ChannelBounds = [[u8; 3]; 2];
