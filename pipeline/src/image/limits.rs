//! Limits on image size and memory.
//!
//! A failed allocation aborts the process, and with it the work on every other file. So a large
//! job first reserves the memory that it will allocate.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::{Condvar, Mutex, PoisonError};

use anyhow::{Result, ensure};

/// The maximum pixel count of an image or a raw frame: 268 million.
pub const MAX_PIXELS: u64 = 1 << 28;

/// Smaller reservations succeed without querying the system.
const MIN_RESERVATION_BYTES: u64 = 16 << 20;

static RESERVED_BYTES: Mutex<u64> = Mutex::new(0);
static RELEASED: Condvar = Condvar::new();
thread_local!(static THREAD_RESERVED_BYTES: Cell<u64> = const { Cell::new(0) });

/// Rejects an empty size, a width or height over 65,535, and more than [`MAX_PIXELS`].
pub(crate) fn check_size((width, height): (u32, u32)) -> Result<()> {
    ensure!(width > 0 && height > 0, "the image has no pixels");
    ensure!(
        width.max(height) <= u16::MAX.into() && u64::from(width) * u64::from(height) <= MAX_PIXELS,
        "{width}x{height} is too large: the limits are 65,535 pixels a side and 268 million in all"
    );
    Ok(())
}

/// Memory that is reserved until this is dropped, on the thread that reserved it.
#[must_use = "dropping a reservation releases it"]
pub struct MemoryReservation(u64, PhantomData<*const ()>);

impl Drop for MemoryReservation {
    fn drop(&mut self) {
        *RESERVED_BYTES.lock().unwrap_or_else(PoisonError::into_inner) -= self.0;
        THREAD_RESERVED_BYTES.set(THREAD_RESERVED_BYTES.get() - self.0);
        RELEASED.notify_all();
    }
}

/// Blocks until `bytes` are available. Fails if they are not once every other reservation is
/// released. A thread that already holds a reservation fails without waiting, which could deadlock.
pub fn reserve_memory(bytes: u64) -> Result<MemoryReservation> {
    if bytes < MIN_RESERVATION_BYTES {
        return Ok(MemoryReservation(0, PhantomData));
    }
    let mut reserved = RESERVED_BYTES.lock().unwrap_or_else(PoisonError::into_inner);
    let is_nested = THREAD_RESERVED_BYTES.get() > 0;
    while !is_available(if is_nested { bytes } else { bytes + *reserved }) {
        ensure!(
            *reserved > 0 && !is_nested,
            "not enough memory: it needs {} MB more",
            bytes / 1_000_000
        );
        reserved = RELEASED.wait(reserved).unwrap_or_else(PoisonError::into_inner);
    }
    *reserved += bytes;
    THREAD_RESERVED_BYTES.set(THREAD_RESERVED_BYTES.get() + bytes);
    Ok(MemoryReservation(bytes, PhantomData))
}

/// Checks `size`, then reserves `bytes_per_pixel` for each of its pixels.
pub(crate) fn reserve_pixels(size: (u32, u32), bytes_per_pixel: u64) -> Result<MemoryReservation> {
    check_size(size)?;
    reserve_memory(u64::from(size.0) * u64::from(size.1) * bytes_per_pixel)
}

fn is_available(bytes: u64) -> bool {
    let mut probe = Vec::<u8>::new();
    let allocated =
        usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    // The optimizer would elide an unused allocation and assume that it succeeded.
    std::hint::black_box(probe);
    // Past a cgroup's limit an allocation succeeds, and the process is killed later.
    let cgroup = sysinfo::System::new().ok().and_then(|mut system| {
        system.refresh_memory();
        system.cgroup_limits()
    });
    allocated && cgroup.is_none_or(|limits| limits.rss + bytes <= limits.total_memory)
}
