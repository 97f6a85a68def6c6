//! Tests of the host library, in one binary.

mod decode;
mod preprocessing;
mod reference;
mod verify;
