//! The operations that obey the wave's rounding mode, for when that is not to nearest even.
//!
//! Each is an exact value that is rounded once. An operand that is not finite leaves nothing to
//! round, so the result is then that of [`arithmetic`].

use halfwave_machine_code::object::{FloatMode, Rounding};

use super::division::Divisible;
use super::{F16, Float, arithmetic, convert};

/// Where a significand's leading bit is put before an addition. That leaves room for the carry, and
/// zeros below the product of two doubles.
const TOP_BIT: u32 = 125;

/// A finite `significand * 2^exponent`. Its lowest bit may stand for any that were lost.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    significand: u128,
    exponent: i32,
}

impl Exact {
    fn of<F: Float>(value: F) -> Option<Self> {
        let leading = u64::from(value.exponent() > 0) << F::FRACTION_BITS;
        (value.magnitude() < F::INFINITE).then(|| Self {
            negative: value.negative(),
            significand: (leading | value.bits() & F::FRACTION).into(),
            exponent: value.exponent().max(1) - F::BIAS - F::FRACTION_BITS as i32,
        })
    }

    fn product<F: Float>(a: F, b: F) -> Option<Self> {
        let (a, b) = (Self::of(a)?, Self::of(b)?);
        Some(Self {
            negative: a.negative != b.negative,
            significand: a.significand * b.significand,
            exponent: a.exponent + b.exponent,
        })
    }

    /// Times two to a power. One beyond the range of every format gives the same as its end.
    fn scaled(self, power: i32) -> Self {
        Self { exponent: self.exponent + power.clamp(-4096, 4096), ..self }
    }

    fn plus(self, other: Self, direction: Rounding) -> Self {
        let normalized = |term: Self| match term.significand.checked_ilog2() {
            Some(top) => Self {
                significand: term.significand << (TOP_BIT - top),
                exponent: term.exponent - (TOP_BIT - top) as i32,
                ..term
            },
            None => Self { exponent: i32::MIN / 2, ..term },
        };
        let mut terms = [self, other].map(normalized);
        terms.sort_by_key(|term| (term.exponent, term.significand));
        let [small, large] = terms;
        let (kept, lost) = split(small.significand, (large.exponent - small.exponent) as u32);
        let aligned = kept | u128::from(lost != 0);
        if small.negative == large.negative {
            return Self { significand: large.significand + aligned, ..large };
        }
        let significand = large.significand - aligned;
        let negative = if significand == 0 { direction == Rounding::Down } else { large.negative };
        Self { negative, significand, ..large }
    }

    fn round<F: Float>(self, direction: Rounding) -> F {
        let sign = if self.negative { F::SIGN } else { 0 };
        let Some(top) = self.significand.checked_ilog2() else { return F::with_bits(sign) };
        let binade = (self.exponent + top as i32).max(1 - F::BIAS);
        let excess = binade - F::FRACTION_BITS as i32 - self.exponent;
        let (kept, lost) = split(self.significand << (-excess).max(0), excess.max(0) as u32);
        let outward = direction == if self.negative { Rounding::Down } else { Rounding::Up };
        let nearest = direction == Rounding::NearestEven;
        let past_half = || excess < 128 && lost + (kept & 1) > 1 << (excess - 1);
        let increment = lost != 0 && (outward || nearest && past_half());
        // The leading bit, and any carry out of it, adds to the exponent field.
        let magnitude =
            (((binade + F::BIAS - 1) as u128) << F::FRACTION_BITS) + kept + u128::from(increment);
        let largest = if outward || nearest { F::INFINITE } else { F::INFINITE - 1 };
        F::with_bits(sign | magnitude.min(largest.into()) as u64)
    }
}

/// The bits above the lowest `count`, and those.
fn split(bits: u128, count: u32) -> (u128, u128) {
    let high = bits.unbounded_shr(count);
    (high, bits - high.unbounded_shl(count))
}

/// The rounding directions of a wave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Directions {
    pub single: Rounding,
    pub half_and_double: Rounding,
}

impl Directions {
    pub const NEAREST: Self =
        Self { single: Rounding::NearestEven, half_and_double: Rounding::NearestEven };

    #[inline]
    pub fn of(mode: FloatMode) -> Self {
        Self { single: mode.rounding_32, half_and_double: mode.rounding_16_64 }
    }

    fn direction<F: Float>(self) -> Rounding {
        if F::SIGN == f32::SIGN { self.single } else { self.half_and_double }
    }

    /// `(a * b + c) * 2^power`, unless an operand is not finite.
    fn fused<F: Float, To: Float>(self, [a, b, c]: [F; 3], power: i32) -> Option<To> {
        let direction = self.direction::<To>();
        Some(Exact::product(a, b)?.plus(Exact::of(c)?, direction).scaled(power).round(direction))
    }

    pub fn add<F: Float>(self, a: F, b: F) -> F {
        self.fused([F::nearest(1.0), b, a], 0).unwrap_or_else(|| arithmetic::add(a, b))
    }

    pub fn sub<F: Float>(self, a: F, b: F) -> F {
        self.fused([F::nearest(-1.0), b, a], 0).unwrap_or_else(|| arithmetic::sub(a, b))
    }

    pub fn mul<F: Float>(self, a: F, b: F) -> F {
        Exact::product(a, b)
            .map_or_else(|| arithmetic::mul(a, b), |exact| exact.round(self.direction::<F>()))
    }

    pub fn fma<F: Float>(self, a: F, b: F, c: F) -> F {
        self.fused([a, b, c], 0).unwrap_or_else(|| arithmetic::fma(a, b, c))
    }

    pub fn fma_to_half(self, a: f32, b: f32, c: f32) -> F16 {
        self.fused([a, b, c], 0).unwrap_or_else(|| arithmetic::fma_to_half(a, b, c))
    }

    pub fn mad<F: Float>(self, a: F, b: F, c: F) -> F {
        self.add(self.mul(a.flushed(), b.flushed()).flushed(), c.flushed()).flushed()
    }

    pub fn fmas<F: Divisible>(self, a: F, b: F, c: F, scaled: bool) -> F {
        let power = if c.exponent() > F::BIAS { F::SCALE } else { -F::SCALE };
        self.fused([a, b, c], i32::from(scaled) * power).unwrap_or_else(|| arithmetic::fma(a, b, c))
    }

    pub fn fract<F: Float>(self, a: F) -> F {
        match self.sub(a, arithmetic::integral(a, f64::floor)) {
            fraction if fraction.widen() < 1.0 => fraction,
            _ => arithmetic::fract(a),
        }
    }

    pub fn ldexp<F: Float>(self, a: F, power: i32) -> F {
        Exact::of(a).map_or_else(
            || arithmetic::ldexp(a, power),
            |exact| exact.scaled(power).round(self.direction::<F>()),
        )
    }

    /// From f32 to f16, or from f64 to f32. LLVM's `SIModeRegister` sets the field of f16 and f64
    /// for both.
    pub fn narrow<From: Float, To: Float>(self, a: From) -> To {
        Exact::of(a).map_or_else(|| convert(a), |exact| exact.round(self.half_and_double))
    }

    pub fn integer<F: Float>(self, value: impl Into<i64>) -> F {
        let value: i64 = value.into();
        Exact { negative: value < 0, significand: value.unsigned_abs().into(), exponent: 0 }
            .round(self.direction::<F>())
    }
}
