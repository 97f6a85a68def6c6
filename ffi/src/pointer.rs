//! From C's pointers to references. Each function here relies on the crate's safety contract.

use core::mem::MaybeUninit;
use core::ops::Range;

use crate::{Failure, SALIENT_ERROR_ORDER, SALIENT_ERROR_OVERLAP, SALIENT_ERROR_POINTER};

pub(crate) type AddressRange = Range<usize>;

pub(crate) fn get_address_range<T>(start: *const T, count: usize) -> AddressRange {
    start.addr()..start.addr().saturating_add(count.saturating_mul(size_of::<T>()))
}

/// Aliasing two buffers is a natural way to save RAM, and would silently corrupt the map.
pub(crate) fn require_disjoint(a: &AddressRange, b: &AddressRange) -> Result<(), Failure> {
    if a.start < b.end && b.start < a.end { Err(Failure(SALIENT_ERROR_OVERLAP)) } else { Ok(()) }
}

pub(crate) fn check_pointer<T>(start: *const T, count: usize) -> Result<(), Failure> {
    let is_valid = !start.is_null()
        && start.is_aligned()
        && count <= isize::MAX as usize / size_of::<T>().max(1);
    if is_valid { Ok(()) } else { Err(Failure(SALIENT_ERROR_POINTER)) }
}

pub(crate) unsafe fn read<T: Copy>(value: *const T) -> Result<T, Failure> {
    // SAFETY: the pointer has passed the check, so by the contract it is valid.
    check_pointer(value, 1).map(|()| unsafe { *value })
}

/// An output parameter, which may be uninitialized.
pub(crate) unsafe fn as_output<'a, T>(output: *mut T) -> Result<&'a mut MaybeUninit<T>, Failure> {
    // SAFETY: as in `read`.
    check_pointer(output, 1).map(|()| unsafe { &mut *output.cast() })
}

/// As is usual in C, `start` may be null if `count` is 0.
pub(crate) unsafe fn as_slice<'a, T>(start: *const T, count: usize) -> Result<&'a [T], Failure> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: as in `read`.
    check_pointer(start, count).map(|()| unsafe { core::slice::from_raw_parts(start, count) })
}

pub(crate) unsafe fn as_slice_mut<'a, T>(
    start: *mut T,
    count: usize,
) -> Result<&'a mut [T], Failure> {
    if count == 0 {
        return Ok(&mut []);
    }
    // SAFETY: as in `read`. Callers have checked that it overlaps no other buffer.
    check_pointer(start, count).map(|()| unsafe { core::slice::from_raw_parts_mut(start, count) })
}

/// A Rust value inside one of C's opaque structures.
#[repr(C)]
pub(crate) struct Slot<T> {
    /// Once initialized, the complement of the slot's address. This detects zeros and copies.
    magic: usize,
    value: MaybeUninit<T>,
}

impl<T> Slot<T> {
    fn from_opaque<Opaque>(opaque: *const Opaque) -> Result<*mut Self, Failure> {
        const {
            assert!(
                size_of::<Self>() <= size_of::<Opaque>()
                    && align_of::<Self>() <= align_of::<Opaque>()
            )
        };
        check_pointer(opaque, 1).map(|()| opaque.cast_mut().cast())
    }

    /// Initializes the slot. If `create` fails, it is left uninitialized.
    pub(crate) unsafe fn init<Opaque>(
        opaque: *mut Opaque,
        create: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<(), Failure> {
        // SAFETY: the caller's contract. The closure initializes the value or fails.
        unsafe { Self::init_in_place(opaque, |value| create().map(|created| value.write(created))) }
    }

    /// [`init`](Self::init) for a value that is too large for the stack. Unless `write` fails, it
    /// must initialize the value.
    #[inline(always)]
    pub(crate) unsafe fn init_in_place<Opaque>(
        opaque: *mut Opaque,
        write: impl FnOnce(*mut T) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let slot = Self::from_opaque(opaque)?;
        // SAFETY: `from_opaque` has checked the pointer, and that a slot fits behind it.
        unsafe {
            (*slot).magic = 0;
            write((&raw mut (*slot).value).cast())?;
            (*slot).magic = !slot.addr();
        }
        Ok(())
    }

    /// The value, if the slot is initialized.
    pub(crate) unsafe fn get<Opaque>(opaque: *const Opaque) -> Result<*mut T, Failure> {
        let slot = Self::from_opaque(opaque)?;
        // SAFETY: as in `init_in_place`, which alone writes `magic`.
        let (magic, value) = unsafe { ((*slot).magic, &raw mut (*slot).value) };
        if magic == !slot.addr() { Ok(value.cast()) } else { Err(Failure(SALIENT_ERROR_ORDER)) }
    }
}
