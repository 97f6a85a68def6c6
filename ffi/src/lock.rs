//! A try-lock against interrupts on one core.

use core::sync::atomic::{AtomicBool, Ordering, compiler_fence};

use crate::{Failure, SALIENT_ERROR_BUSY};

/// It is outside the state that it guards, so an interrupt can read it while that is borrowed.
#[derive(Default)]
pub(crate) struct Lock(AtomicBool);

impl Lock {
    /// Runs `critical_section`, unless this call has interrupted another one under the same lock.
    #[inline(always)]
    pub(crate) fn try_run(
        &self,
        critical_section: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        // Armv6-M has no atomic swap, and none is needed: an interrupt between the load and the
        // store returns before this continues.
        if self.0.load(Ordering::Acquire) {
            return Err(Failure(SALIENT_ERROR_BUSY));
        }
        self.0.store(true, Ordering::Relaxed);
        compiler_fence(Ordering::SeqCst);
        let result = critical_section();
        self.0.store(false, Ordering::Release);
        result
    }
}
