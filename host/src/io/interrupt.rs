//! Delays the exit after Ctrl-C until temporary files are removed and emulators are stopped.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, PoisonError, RwLock, RwLockReadGuard};

/// The exit status after an interrupt.
pub const EXIT_STATUS: u8 = 130;

static EXIT_LOCK: RwLock<()> = RwLock::new(());
static IS_REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes SIGINT, SIGTERM and SIGHUP [exit] the process. Under `nohup`, SIGHUP stays ignored.
pub fn install_handler() -> anyhow::Result<()> {
    #[cfg(unix)]
    let was_sighup_ignored = ignore_sighup();
    ctrlc::set_handler(|| exit(EXIT_STATUS))?;
    #[cfg(unix)]
    {
        // `ctrlc` calls back on another thread, which can lose the race with an output's rename.
        // These handlers set the flag at once, and chain to those of `ctrlc`.
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            signal_hook::flag::register(signal, IS_REQUESTED.clone())?;
        }
        if was_sighup_ignored {
            ignore_sighup();
        }
    }
    Ok(())
}

/// Returns whether SIGHUP was already ignored.
#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe API reads a signal's disposition")]
fn ignore_sighup() -> bool {
    // SAFETY: this installs no handler, and the one that it returns is only compared.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}

/// Exits the process, once no file is half written and no emulator runs.
pub fn exit(status: u8) -> ! {
    IS_REQUESTED.store(true, Ordering::SeqCst);
    let _lock = EXIT_LOCK.write();
    std::process::exit(status.into())
}

/// Blocks [`exit`] until the guard is dropped.
pub(crate) fn defer_exit() -> RwLockReadGuard<'static, ()> {
    EXIT_LOCK.read().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the process has been told to exit.
pub fn is_requested() -> bool {
    IS_REQUESTED.load(Ordering::SeqCst)
}
