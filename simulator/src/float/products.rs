//! Sums of f16 and bf16 products, as dot and matrix instructions form them. Neither kind is the
//! rounded exact sum.
//!
//! The rules are those that AMD's emulator, rocjitsu, infers from captures on gfx1100 and MI300X.
//! Factors come widened to `f64`, in which their products, and sums on a grid, are exact.

use super::{Bf16, F16, Float, power_of_two};

/// Two factors, of A and of B.
pub(crate) type Pair = [f64; 2];

/// The exponent of a value's leading bit, but at least that of the smallest normal `F`.
fn exponent<F: Float>(value: f64) -> i32 {
    (value.exponent() - f64::BIAS).max(1 - F::BIAS)
}

/// The exponent to which products are aligned. It comes from the factors, so it misses a carry.
fn product_exponent<F: Float>(pairs: &[Pair]) -> Option<i32> {
    let nonzero = pairs.iter().filter(|[a, b]| a * b != 0.0);
    nonzero.map(|&[a, b]| exponent::<F>(a) + exponent::<F>(b)).max()
}

/// `value` as a multiple of two to the power `grid`.
fn on_grid(value: f64, grid: i32, round: fn(f64) -> f64) -> f64 {
    round(value * power_of_two(-grid)) * power_of_two(grid)
}

/// A format in which gfx11 accumulates.
pub(crate) trait Accumulator: Float {
    /// The result of a NaN factor.
    const FACTOR_NAN: u64;

    /// Rounds a finite sum. A zero result is positive.
    fn from_sum(sum: f64) -> Self;
}

impl Accumulator for f32 {
    const FACTOR_NAN: u64 = 0xffc0_0a3d;

    fn from_sum(sum: f64) -> Self {
        // Whether it is denormal is judged after rounding to a whole significand.
        let rounded = on_grid(sum, exponent::<f64>(sum).max(-200) - 23, f64::round_ties_even);
        if rounded.abs() < f32::MIN_POSITIVE.into() { 0.0 } else { rounded as f32 }
    }
}

impl Accumulator for Bf16 {
    const FACTOR_NAN: u64 = 0xfffd;

    fn from_sum(sum: f64) -> Self {
        Self::with_bits(f32::from_sum(sum).bits() >> 16)
    }
}

impl Accumulator for F16 {
    const FACTOR_NAN: u64 = 0xfe3d;

    fn from_sum(sum: f64) -> Self {
        let nearest = Self::nearest(sum);
        if nearest.zero() { Self(0) } else { nearest }
    }
}

/// gfx11 works in the range of f32, and takes what is denormal there for zero.
fn flushed(value: f64) -> f64 {
    if value.abs() < f32::MIN_POSITIVE.into() { 0f64.copysign(value) } else { value }
}

/// gfx11's `v_dot2` of factors in `F`, which is also one step of WMMA.
pub(crate) fn truncating_dot<F: Float, Sum: Accumulator>(pairs: [Pair; 2], addend: Sum) -> Sum {
    if pairs.as_flattened().iter().any(|factor| factor.is_nan()) {
        return Sum::with_bits(Sum::FACTOR_NAN);
    }
    let pairs = pairs.map(|pair| pair.map(flushed));
    let ([first, second], start) = (pairs.map(|[a, b]| a * b), flushed(addend.widen()));
    match start + first + second {
        _ if (first + second).is_nan() => return Sum::default_nan(),
        _ if addend.nan() => return addend.quieted(),
        sum if sum.is_nan() => return Sum::default_nan(),
        sum if sum.is_infinite() => return Sum::nearest(sum),
        _ => {}
    }
    let largest = start.abs().max(first.abs()).max(second.abs());
    if largest == 0.0 {
        return Sum::with_bits(0);
    }
    let leading = match Sum::BIAS == F16::BIAS {
        true => exponent::<F16>(largest),
        false => exponent::<f64>(largest),
    };
    let grid =
        product_exponent::<F>(&pairs).map_or(leading - 26, |top| (top - 24).max(leading - 26));
    // A term whose sign differs from the addend's is complemented, not negated.
    let aligned = |term: f64| {
        let lost = if term.negative() == start.negative() { 0.0 } else { power_of_two(grid) };
        (on_grid(term.abs(), grid, f64::trunc) + lost).copysign(term)
    };
    Sum::from_sum(aligned(start) + aligned(first) + aligned(second))
}

/// WMMA: a chain of dot products.
pub(crate) fn wmma<F: Float, Sum: Accumulator>(pairs: &[Pair], addend: Sum) -> Sum {
    pairs.as_chunks().0.iter().fold(addend, |sum, &step| truncating_dot::<F, Sum>(step, sum))
}

/// MFMA on gfx942, of factors in `F`.
pub(crate) fn mfma<F: Float>(pairs: &[Pair], addend: f32) -> f32 {
    const PRODUCTS_PER_STEP: usize = 8;
    pairs.chunks(PRODUCTS_PER_STEP).fold(addend, |sum, step| mfma_step::<F>(step, sum))
}

fn mfma_step<F: Float>(pairs: &[Pair], addend: f32) -> f32 {
    let products = pairs.iter().map(|[a, b]| a * b);
    let overflowed = |product: f64| {
        if product.abs() >= power_of_two(128) { product * f64::INFINITY } else { product }
    };
    match products.clone().map(overflowed).sum::<f64>() + addend.widen() {
        sum if sum.is_nan() => return f32::default_nan(),
        sum if sum.is_infinite() => return sum as f32,
        _ => {}
    }
    let Some(top) = product_exponent::<F>(pairs) else { return addend + 0.0 };
    let dot = products.map(|product| on_grid(product, top - 24, f64::trunc)).sum();
    let top = top.max(exponent::<f32>(addend.widen()));
    let sum = on_grid(dot, top - 32, f64::floor) + on_grid(addend.widen(), top - 24, f64::floor);
    // Adding zero makes a zero sum positive.
    (on_grid(sum, exponent::<f32>(sum) - 31, f64::floor) + 0.0) as f32
}
