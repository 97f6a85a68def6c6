//! Run-time selection of a desktop's vector instructions.

/// Returns the result of `$call`, a call of a safe function with the target feature `avx2`, if this
/// processor has it. Without the `simd` feature, or on another architecture, it does nothing.
macro_rules! return_if_avx2 {
    ($call:expr) => {
        #[cfg(all(feature = "simd", target_arch = "x86_64"))]
        #[allow(unsafe_code)]
        if std::is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the function's target feature.
            return unsafe { $call };
        }
    };
}
