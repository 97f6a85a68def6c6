//! A bump allocator over the caller's bytes.

use bytemuck::Pod;

use crate::Error;

const ALIGNMENT: usize = 4;
/// A stage allocated more than its size function reported, so no `needed` length is right. One
/// value for every such failure lets them share their code.
const ARENA_EXHAUSTED: Error = Error::BufferTooSmall { needed: usize::MAX };

/// The maximum that [`alloc_slice`] uses for `count` values, whatever the alignment of the bytes.
pub(crate) const fn bytes_for<T>(count: usize) -> usize {
    count * size_of::<T>() + ALIGNMENT - 1
}

/// The maximum of `sizes`, such as those of stages that reuse one buffer.
pub(crate) const fn const_max<const N: usize>(sizes: [usize; N]) -> usize {
    let (mut max, mut i) = (0, 0);
    while i < N {
        if sizes[i] > max {
            max = sizes[i];
        }
        i += 1;
    }
    max
}

/// The first `needed` items, or [`Error::BufferTooSmall`].
pub(crate) fn require_length<T>(buffer: &mut [T], needed: usize) -> Result<&mut [T], Error> {
    buffer.get_mut(..needed).ok_or(Error::BufferTooSmall { needed })
}

/// Splits `count` word-aligned values off the front of `memory`. They are not cleared.
///
/// Entry points check the whole length with [`require_length`] first, so this does not fail.
pub(crate) fn alloc_slice<'a, T: Pod>(
    memory: &mut &'a mut [u8],
    count: usize,
) -> Result<&'a mut [T], Error> {
    alloc_bytes(memory, count * size_of::<T>())
        .and_then(|bytes| bytemuck::try_cast_slice_mut(bytes).ok())
        .ok_or(ARENA_EXHAUSTED)
}

#[inline(never)]
fn alloc_bytes<'a>(memory: &mut &'a mut [u8], len: usize) -> Option<&'a mut [u8]> {
    let padding = memory.as_ptr().addr().wrapping_neg() % ALIGNMENT;
    memory.split_off_mut(..padding + len)?.get_mut(padding..)
}

/// [`alloc_slice`] for one value, typically an array whose indices then need no checks.
pub(crate) fn alloc_value<'a, T: Pod>(memory: &mut &'a mut [u8]) -> Result<&'a mut T, Error> {
    alloc_slice(memory, 1)?.first_mut().ok_or(ARENA_EXHAUSTED)
}

/// [`alloc_slice`], cleared.
pub(crate) fn alloc_zeroed<'a, T: Pod>(
    memory: &mut &'a mut [u8],
    count: usize,
) -> Result<&'a mut [T], Error> {
    let values = alloc_slice(memory, count)?;
    bytemuck::fill_zeroes(values);
    Ok(values)
}

/// Copies as many items as the shorter slice has. Unlike `copy_from_slice`, it cannot panic.
#[inline(never)]
pub(crate) fn copy_prefix<T: Copy>(source: &[T], destination: &mut [T]) {
    let len = source.len().min(destination.len());
    destination[..len].copy_from_slice(&source[..len]);
}
