//! Sums of products of narrow floats, as dot and matrix instructions form them. Neither kind is the
//! rounded exact sum.
//!
//! The rules are those that AMD's emulator, rocjitsu, infers from captures on gfx1100, gfx1201
//! and MI300X, and those that MMA-Sim infers for MI250X. Factors come widened to `f64`, in which their products, and sums on a grid, are exact.

use super::narrow::NarrowFormat;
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

/// A format in which RDNA accumulates.
pub(crate) trait Accumulator: Float {
    /// The result of a NaN factor.
    const FACTOR_NAN: u64;

    /// Rounds a finite sum. A zero result is positive.
    fn from_sum(sum: f64) -> Self;

    /// The same as gfx12 does it, which keeps denormals.
    fn keeping_denormals(sum: f64) -> Self {
        let nearest = Self::nearest(sum);
        if nearest.zero() { Self::with_bits(0) } else { nearest }
    }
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

    fn keeping_denormals(sum: f64) -> Self {
        let truncated = Self::with_bits(f32::keeping_denormals(sum).bits() >> 16);
        if truncated.zero() { Self(0) } else { truncated }
    }
}

impl Accumulator for F16 {
    const FACTOR_NAN: u64 = 0xfe3d;

    fn from_sum(sum: f64) -> Self {
        Self::keeping_denormals(sum)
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

/// gfx12's dot products, in which each sum is floored to a grid.
#[derive(Clone, Copy)]
pub(crate) struct Floored {
    /// The exponents of the least normal A and B.
    least: [i32; 2],
    /// How many products are summed on a grid of their own. A step of WMMA has two such groups.
    group: usize,
}

impl Floored {
    pub fn halves<F: Float>() -> Self {
        Self { least: [1 - F::BIAS; 2], group: 2 }
    }

    pub fn bytes(formats: [NarrowFormat; 2]) -> Self {
        Self { least: formats.map(NarrowFormat::least_exponent), group: 4 }
    }

    pub fn wmma<Sum: Accumulator>(self, pairs: &[Pair], addend: Sum) -> Sum {
        pairs.chunks(2 * self.group).fold(addend, |sum, step| self.step(step, sum))
    }

    pub fn step<Sum: Accumulator>(self, pairs: &[Pair], addend: Sum) -> Sum {
        let factor_nan = Sum::with_bits(Sum::FACTOR_NAN);
        let invalid = if self.group == 4 { factor_nan } else { Sum::default_nan() };
        let (dot, start) = (pairs.iter().map(|[a, b]| a * b).sum::<f64>(), addend.widen());
        match dot + start {
            _ if pairs.as_flattened().iter().any(|factor| factor.is_nan()) => return factor_nan,
            _ if dot.is_nan() => return invalid,
            _ if addend.nan() => return addend.quieted(),
            sum if sum.is_nan() => return invalid,
            sum if sum.is_infinite() => return Sum::nearest(sum),
            _ => {}
        }
        let grid_of = |pairs: &[Pair]| {
            let leading = |value: f64, side: usize| exponent::<f64>(value).max(self.least[side]);
            let nonzero = pairs.iter().filter(|[a, b]| a * b != 0.0);
            nonzero.map(|&[a, b]| leading(a, 0) + leading(b, 1) - 24).max()
        };
        let own_grid = exponent::<Sum>(start) - 26;
        let grid = grid_of(pairs).map_or(own_grid, |products| products.max(own_grid));
        let groups = pairs.chunks(self.group).filter_map(|group| {
            let own = grid_of(group)?;
            let sum = group.iter().map(|[a, b]| on_grid(a * b, own, f64::floor)).sum();
            Some(on_grid(sum, grid, f64::floor))
        });
        let vanishes = start.abs() < power_of_two(grid) && grid > 1 - Sum::BIAS;
        let start = if vanishes { 0.0 } else { on_grid(start, grid, f64::floor) };
        Sum::keeping_denormals(start + groups.sum::<f64>())
    }
}

/// MFMA on gfx90a: f32 arithmetic in which denormals are zeros, on a tree of the products that
/// one lane holds.
pub(crate) fn flushing_mfma<F: Float>(pairs: &[Pair], addend: f32, per_step: usize) -> f32 {
    let factor = |value: f64| if value.abs() < power_of_two(1 - F::BIAS) { 0.0 } else { value };
    let product = |&[a, b]: &Pair| ((factor(a) * factor(b)) as f32).flushed();
    let add = |a: f32, b: f32| (a + b).flushed();
    let start = if addend.exponent() == 0 { 0.0 } else { addend };
    let steps = pairs.chunks(per_step).filter_map(|step| {
        step.chunks(2).filter_map(|two| two.iter().map(product).reduce(add)).reduce(add)
    });
    let sum = steps.fold(start, add);
    if sum.is_nan() { f32::default_nan() } else { sum }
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
