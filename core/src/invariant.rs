//! Unwrapping for cases that an earlier check has ruled out, where the compiler cannot prove it.

/// Like `debug_assert!`: a violated invariant panics in a debug build, and gives the default value
/// in a release build, which must link no panic.
pub(crate) trait DebugUnwrap<T> {
    fn debug_unwrap(self) -> T;
}

impl<T: Default> DebugUnwrap<T> for Option<T> {
    #[track_caller]
    fn debug_unwrap(self) -> T {
        debug_assert!(self.is_some(), "invariant violated: `debug_unwrap` on `None`");
        self.unwrap_or_default()
    }
}
