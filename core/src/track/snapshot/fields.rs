//! Little-endian fields that are read and written by one call, so that each is listed once.

use crate::memory::copy_prefix;
use crate::{Rect, kernel};

/// The bytes that have not been read or written yet, or `None` after a field that did not fit.
pub(super) enum FieldStream<'a> {
    Reader(Option<&'a [u8]>),
    Writer(Option<&'a mut [u8]>),
}

impl FieldStream<'_> {
    /// A writer stores `field`, and a reader replaces it.
    #[inline(never)]
    pub fn transfer(&mut self, field: &mut [u8]) {
        match self {
            Self::Reader(rest) => {
                *rest = rest.and_then(|rest| rest.split_at_checked(field.len())).map(|parts| {
                    copy_prefix(parts.0, field);
                    parts.1
                });
            }
            Self::Writer(rest) => {
                let parts = rest.take().and_then(|rest| rest.split_at_mut_checked(field.len()));
                *rest = parts.map(|parts| {
                    copy_prefix(field, parts.0);
                    parts.1
                });
            }
        }
    }

    pub fn transfer_u8(&mut self, value: &mut u8) {
        self.transfer(core::slice::from_mut(value));
    }

    #[inline(never)]
    pub fn transfer_u16(&mut self, value: &mut u16) {
        let mut bytes = value.to_le_bytes();
        self.transfer(&mut bytes);
        *value = u16::from_le_bytes(bytes);
    }

    #[inline(never)]
    pub fn transfer_u32(&mut self, value: &mut u32) {
        let mut bytes = value.to_le_bytes();
        self.transfer(&mut bytes);
        *value = u32::from_le_bytes(bytes);
    }

    #[inline(never)]
    pub fn transfer_rect(&mut self, Rect { x, y, width, height }: &mut Rect) {
        for value in [x, y, width, height] {
            kernel::prevent_unroll();
            self.transfer_u16(value);
        }
    }
}
