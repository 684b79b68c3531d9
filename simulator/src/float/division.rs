//! The helpers of IEEE division and of argument reduction.
//!
//! AMD's pseudocode for the division helpers is not what the hardware does: followed to the letter,
//! the documented sequence gives wrong quotients. These follow the measurements on gfx1100 and
//! gfx1201 that AMD's emulator, rocjitsu, records. The tests check that the sequence then rounds
//! correctly.

use super::arithmetic::{fma, ldexp};
use super::{F16, Float, power_of_two, sum_to_odd};

/// A format that has `v_div_scale` and `v_div_fmas`.
pub(crate) trait Divisible: Float {
    /// The power of two by which operands are moved away from the ends of the range.
    const SCALE: i32;
    /// The difference of exponents from which a quotient counts as huge, or as tiny.
    const HUGE: i32;
    /// The exponent field up to which a numerator counts as tiny.
    const TINY: i32;

    /// `(a * b + c) / 2^SCALE`, rounded once.
    fn fused_scaled_down(a: Self, b: Self, c: Self) -> Self;
}

impl Divisible for f32 {
    const SCALE: i32 = 64;
    const HUGE: i32 = 96;
    const TINY: i32 = 24;

    fn fused_scaled_down(a: f32, b: f32, c: f32) -> f32 {
        (sum_to_odd(a.widen() * b.widen(), c.widen()) * power_of_two(-Self::SCALE)) as f32
    }
}

impl Divisible for f64 {
    const SCALE: i32 = 128;
    const HUGE: i32 = 768;
    const TINY: i32 = 53;

    fn fused_scaled_down(a: f64, b: f64, c: f64) -> f64 {
        // Adding the number that scales to the smallest normal makes the sum round where a
        // denormal result does. `c` is split so that this addition loses nothing of it.
        let sum = a.mul_add(b, c);
        if sum.is_infinite() {
            // Beside a product that overflows, `c` can only break a tie, whatever its scale.
            let [small, large] = if a.abs() < b.abs() { [a, b] } else { [b, a] };
            return (large * power_of_two(-Self::SCALE)).mul_add(small, c);
        }
        let anchor = power_of_two(1 - f64::BIAS + Self::SCALE).copysign(sum);
        if sum.abs() >= anchor.abs() || sum.is_nan() {
            return sum * power_of_two(-Self::SCALE);
        }
        let coarse = c + anchor;
        let rest = c - (coarse - anchor);
        let fine = a.mul_add(b, rest);
        let lost = a.mul_add(b, rest - fine);
        let rounded = coarse + if lost.is_finite() { sum_to_odd(fine, lost) } else { fine };
        ((rounded - anchor) * power_of_two(-Self::SCALE)).copysign(sum)
    }
}

/// Scales `value`, which is the numerator or the denominator, so that the iteration meets no
/// denormal. The flag says that only one of them is scaled, and so the quotient is too.
pub(crate) fn scale<F: Divisible>(value: F, denominator: F, numerator: F) -> (F, bool) {
    let difference = numerator.exponent() - denominator.exponent();
    let (tiny_quotient, tiny_reciprocal) =
        (difference <= -F::HUGE, denominator.exponent() >= 2 * F::BIAS - 1);
    // The direction for the denominator, and for the numerator.
    let (below, above) = match () {
        () if difference >= F::HUGE => (1, 0),
        () if denominator.exponent() == 0 => (1, 1),
        () if tiny_reciprocal && tiny_quotient => (-1, 0),
        () if tiny_reciprocal => (-1, -1),
        () if tiny_quotient => (0, 1),
        () if numerator.exponent() <= F::TINY => (1, 1),
        () => (0, 0),
    };
    let direction = if value.bits() == denominator.bits() { below } else { above };
    let scaled = match numerator.zero() || denominator.zero() {
        true => F::default_nan(),
        false => ldexp(value, direction * F::SCALE),
    };
    (scaled, below != above)
}

/// The last step of the iteration, which undoes the scaling of the quotient `c`.
pub(crate) fn fmas<F: Divisible>(a: F, b: F, c: F, scaled: bool) -> F {
    let sum = fma(a, b, c);
    if !scaled || sum.nan() {
        sum
    } else if c.exponent() > F::BIAS {
        ldexp(sum, F::SCALE)
    } else {
        F::fused_scaled_down(a, b, c)
    }
}

/// Gives the quotient its sign, or replaces it where the operands are special.
pub(crate) fn fixup<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    if numerator.nan() {
        return numerator.quieted();
    }
    if denominator.nan() {
        return denominator.quieted();
    }
    if (denominator.zero() && numerator.zero()) || (denominator.infinite() && numerator.infinite())
    {
        return F::default_nan();
    }
    // The f16 instruction has no such test.
    let underflows = F::SIGN != F16::SIGN
        && numerator.exponent() - denominator.exponent() < -F::BIAS - F::FRACTION_BITS as i32;
    let magnitude = if denominator.zero() || numerator.infinite() {
        F::INFINITE
    } else if denominator.infinite() || numerator.zero() || underflows {
        0
    } else {
        // An iteration that overflowed leaves a NaN.
        quotient.magnitude().min(F::INFINITE)
    };
    F::with_bits((denominator.bits() ^ numerator.bits()) & F::SIGN | magnitude)
}

/// The fraction of 2/π, most significant word first. The hardware holds its first 1201 bits.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

/// The 53 bits of 2/π that matter for piece `segment` of reducing `argument`.
pub(crate) fn trig_preop(argument: f64, segment: u32) -> f64 {
    let shift = (segment & 31) as i32 * 53 + (argument.exponent() - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let window = word(shift / 64) << 64 | word(shift / 64 + 1);
    let bits = (window << (shift % 64) >> (128 - 53)) as u64;
    let lift = if argument.exponent() >= 1968 { 128 } else { 0 };
    ldexp(bits as f64, lift - 53 - shift)
}
