//! Control over how the compiler unrolls and vectorizes a loop, and which instructions it selects.

/// Whether a branch that depends on the data costs more than the few instructions that it skips. A
/// desktop mispredicts it, and vectorizes the loop without it.
pub(crate) const IS_BRANCH_COSTLY: bool = cfg!(feature = "simd");

/// Runs `work`, compiled for AVX2 if this desktop has it. Mark it `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(all(feature = "simd", target_arch = "x86_64"))]
    {
        #[target_feature(enable = "avx2")]
        fn run_with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        return_if_avx2!(run_with_avx2(work));
    }
    work()
}

/// Stops the compiler from unrolling or vectorizing the loop that calls it. For Cortex-M it makes
/// four copies of any short loop, which costs more flash than it saves time unless the loop is hot.
#[inline(always)]
pub(crate) fn prevent_unroll() {
    #[cfg(all(target_os = "none", target_arch = "arm"))]
    #[allow(unsafe_code)]
    // SAFETY: this is no instruction.
    unsafe {
        core::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// The same for Cortex-M0 alone, which has too few registers to gain much by unrolling.
#[inline(always)]
pub(super) fn prevent_unroll_on_m0() {
    #[cfg(armv6m)]
    prevent_unroll();
}

/// `(0..N).for_each(work)`, with the first six iterations unrolled even at `opt-level = "s"`.
#[inline(always)]
pub(crate) fn unrolled<const N: usize>(mut work: impl FnMut(usize)) {
    each!([0, 1, 2, 3, 4, 5], |iteration| if iteration < N {
        work(iteration);
    });
    for iteration in 6..N {
        work(iteration);
    }
}

/// `value.max(min).min(max)`. For RISC-V, the compiler copies `value` before each of its branches.
#[inline(always)]
pub(super) fn clamp(value: i32, min: i32, max: i32) -> i32 {
    #[cfg(not(rv32))]
    return value.max(min).min(max);
    #[cfg(rv32)]
    #[allow(unsafe_code)]
    // SAFETY: this touches only the registers that it names.
    unsafe {
        let result;
        core::arch::asm!(
            "bge {value}, {min}, 2f",
            "mv {value}, {min}",
            "2:",
            "ble {value}, {max}, 3f",
            "mv {value}, {max}",
            "3:",
            value = inout(reg) value => result,
            min = in(reg) min,
            max = in(reg) max,
            options(pure, nomem, nostack),
        );
        result
    }
}
