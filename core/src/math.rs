//! Roots, logarithms and powers from the tables that `build.rs` computes.
//!
//! A name that ends in `_q12` holds its value times 2¹², and so on.

include!(concat!(env!("OUT_DIR"), "/tables.rs"));

/// ln 2.
pub(crate) const LN_2_Q12: i32 = 2839;

/// The logarithm of e to base 2.
pub(crate) const LOG2_E_Q12: u32 = 5909;

/// The square root of a squared colour distance, which is under 130,000. Within 0.8 %, and from a
/// root of 8 on, within 0.25 %.
pub(crate) fn sqrt_q6(square: u32) -> u32 {
    let shift = 2 * u32::from(square >= 2048) + u32::from(square >= 32_760);
    lookup_sqrt_q6(square, shift)
}

/// The same in fewer steps, within 0.8 % throughout.
pub(crate) fn approx_sqrt_q6(square: u32) -> u32 {
    if square < 2048 { lookup_sqrt_q6(square, 0) } else { lookup_sqrt_q6(square, 3) }
}

/// Looks up `square` / 4^`shift`, and multiplies its root by 2^`shift`.
fn lookup_sqrt_q6(square: u32, shift: u32) -> u32 {
    let index = (square + ((1 << (2 * shift)) >> 1)) >> (2 * shift);
    u32::from(SQRT[index as usize % 2048]) >> (4 - shift)
}

/// The logarithm to base 2, within 0.003. Zero counts as one.
pub(crate) fn log2_q12(value: u32) -> i32 {
    let zeros = (value | 1).leading_zeros();
    let fraction = ((value << zeros) >> 23) as u8;
    (31 - zeros as i32) * 4096 + i32::from(LOG2[usize::from(fraction)])
}

/// 2^−`power_q12`, within 0.2 %.
pub(crate) fn exp2_neg_q15(power_q12: u32) -> u32 {
    let power_q8 = power_q12.saturating_add(8) >> 4;
    u32::from(EXP2[power_q8 as usize % 256]).checked_shr(power_q8 >> 8).unwrap_or(0)
}

/// The Gaussian exp(−x² / 2σ²), for an `x` under 2²⁰.
pub(crate) fn gaussian_q15(x: u32, sigma: u32) -> u32 {
    let ratio_q12 = div_round(x << 12, sigma).min(8 << 12);
    exp2_neg_q15((((ratio_q12 * ratio_q12) >> 12) * LOG2_E_Q12) >> 13)
}

/// The [`sigmoid_q10`] that stands for a probability of 1.
pub(crate) const PROBABILITY_ONE: u16 = 1023;

/// The logistic function, from 0 to [`PROBABILITY_ONE`].
pub(crate) fn sigmoid_q10(logit_q4: i8) -> u16 {
    SIGMOID[usize::from(logit_q4 as u8)]
}

/// The same, from 0 to 255.
pub(crate) fn sigmoid_u8(logit_q4: i8) -> u8 {
    (sigmoid_q10(logit_q4) >> 2) as u8
}

/// The quotient, rounded to nearest. A divisor of zero counts as one.
pub(crate) fn div_round(dividend: u32, divisor: u32) -> u32 {
    (dividend + divisor / 2) / divisor.max(1)
}

/// `numerator / denominator`, under 2, without the long division that Cortex-M lacks.
pub(crate) fn ratio_q15(numerator: u64, denominator: u64) -> u32 {
    let excess_bits = (u64::BITS - denominator.leading_zeros()).saturating_sub(16);
    div_round(((numerator >> excess_bits) as u32) << 15, (denominator >> excess_bits) as u32)
}

/// Maps the range of some values onto 0 to 255. Equal values all become 0.
#[derive(Clone, Copy)]
pub(crate) struct MinMaxNormalizer {
    min: u32,
    gain_q20: u32,
}

impl MinMaxNormalizer {
    pub(crate) fn from_values(values: impl Iterator<Item = u16>) -> Self {
        let (min, max) = min_max(values.map(u32::from));
        Self { min, gain_q20: (255_u32 << 20).checked_div(max - min).unwrap_or(0) }
    }

    /// `value` is one of those that the range was taken over.
    pub(crate) fn apply(self, value: u16) -> u8 {
        (((u32::from(value) - self.min) * self.gain_q20 + (1 << 19)) >> 20) as u8
    }
}

/// The minimum and the maximum; zeros if there is none.
pub(crate) fn min_max<T: Ord + Copy + Default>(mut values: impl Iterator<Item = T>) -> (T, T) {
    let Some(first) = values.next() else { return Default::default() };
    values.fold((first, first), |(min, max), value| (min.min(value), max.max(value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_keep_their_stated_precision() {
        for value in 1..130_000 {
            let exact = f64::from(value);
            let error =
                |lookup_sqrt_q6: u32| (f64::from(lookup_sqrt_q6) / 64.0 / exact.sqrt() - 1.0).abs();
            assert!(error(sqrt_q6(value)) < if value < 64 { 0.008 } else { 0.0025 }, "{value}");
            assert!(error(approx_sqrt_q6(value)) < 0.008, "{value}");
            assert!((f64::from(log2_q12(value)) / 4096.0 - exact.log2()).abs() < 0.003);
            let power = 32768.0 * (-exact / 4096.0).exp2();
            assert!((f64::from(exp2_neg_q15(value)) - power).abs() < 1.0 + 0.002 * power);
        }
    }
}
