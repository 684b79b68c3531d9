//! The exact floating-point operations, for any format.

use super::{F16, Float, convert, power_of_two, propagate, sum_to_odd};

// Narrow sums and products go through f64, which is more than twice as wide as any of them, so
// that the second rounding changes nothing.
#[inline]
pub(crate) fn add<F: Float>(a: F, b: F) -> F {
    propagate(F::nearest(a.widen() + b.widen()), [a, b])
}

#[inline]
pub(crate) fn sub<F: Float>(a: F, b: F) -> F {
    propagate(F::nearest(a.widen() - b.widen()), [a, b])
}

#[inline]
pub(crate) fn mul<F: Float>(a: F, b: F) -> F {
    propagate(F::nearest(a.widen() * b.widen()), [a, b])
}

#[inline]
pub(crate) fn fma<F: Float>(a: F, b: F, c: F) -> F {
    propagate(F::fused(a, b, c), [a, b, c])
}

/// `a * b + c`, rounded once to a narrower format.
#[inline]
pub(crate) fn fma_to_half(a: f32, b: f32, c: f32) -> F16 {
    match fma(a, b, c) {
        nan if nan.is_nan() => convert(nan),
        _ => F16::nearest(sum_to_odd(a.widen() * b.widen(), c.widen())),
    }
}

/// The unfused multiply-add, which knows no denormals whatever the mode.
#[inline]
pub(crate) fn mad<F: Float>(a: F, b: F, c: F) -> F {
    add(mul(a.flushed(), b.flushed()).flushed(), c.flushed()).flushed()
}

/// Multiplication in which zero times anything is zero.
#[inline]
pub(crate) fn mul_legacy(a: f32, b: f32) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 } else { mul(a, b) }
}

/// Applies a function that rounds to a whole number.
#[inline]
pub(crate) fn integral<F: Float>(a: F, round: impl Fn(f64) -> f64) -> F {
    propagate(F::nearest(round(a.widen())), [a])
}

/// The part after the point, which stays below 1 even for a tiny negative number.
pub(crate) fn fract<F: Float>(a: F) -> F {
    let fraction = F::nearest(a.widen() - a.widen().floor());
    propagate(F::with_bits(fraction.bits() - u64::from(fraction.widen() == 1.0)), [a])
}

/// A key that orders numbers as `min` and `max` do, with -0 below +0.
#[inline]
fn rank<F: Float>(a: F) -> i64 {
    if a.negative() { !(a.magnitude() as i64) } else { a.magnitude() as i64 }
}

/// How `min` and `max` treat NaNs.
#[derive(Clone, Copy)]
pub(crate) struct NanRules {
    /// A signalling NaN wins, and comes out quiet.
    pub ieee: bool,
    /// Of two NaNs, RDNA keeps the first and GCN the second.
    pub keeps_first: bool,
    /// Whether that one comes out quiet, as on gfx12.
    pub quiets: bool,
}

impl NanRules {
    #[inline]
    fn choose<F: Float>(self, a: F, b: F, a_wins: bool) -> F {
        if !a.nan() && !b.nan() {
            if a_wins { a } else { b }
        } else if self.ieee && a.signalling() {
            a.quieted()
        } else if self.ieee && b.signalling() {
            b.quieted()
        } else if self.quiets && a.nan() && b.nan() {
            a.quieted()
        } else if !a.nan() || (b.nan() && self.keeps_first) {
            a
        } else {
            b
        }
    }

    #[inline]
    pub fn min<F: Float>(self, a: F, b: F) -> F {
        self.choose(a, b, rank(a) < rank(b))
    }

    #[inline]
    pub fn max<F: Float>(self, a: F, b: F) -> F {
        self.choose(a, b, rank(a) > rank(b))
    }

    pub fn median<F: Float>(self, a: F, b: F, c: F) -> F {
        if a.nan() || b.nan() || c.nan() {
            return self.min(self.min(a, b), c);
        }
        let largest = self.max(self.max(a, b), c).widen();
        if largest == a.widen() {
            self.max(b, c)
        } else if largest == b.widen() {
            self.max(a, c)
        } else {
            self.max(a, b)
        }
    }
}

/// The lesser or the greater, where a NaN wins, and a signalling one first.
#[inline]
pub(crate) fn extremum<F: Float, const GREATER: bool>(a: F, b: F) -> F {
    match (a.nan(), b.nan()) {
        (false, false) if (rank(a) > rank(b)) == GREATER => a,
        (true, _) if a.signalling() || !b.signalling() => a.quieted(),
        (_, true) => b.quieted(),
        _ => b,
    }
}

/// Splits a finite, non-zero number into a magnitude in [0.5, 1) with its sign, and an exponent.
/// Other values come back as they are, with exponent 0.
pub(crate) fn frexp<F: Float>(a: F) -> (F, i32) {
    if a.nan() || a.infinite() || a.zero() {
        return (a, 0);
    }
    let lift = if a.widen().exponent() == 0 { 64 } else { 0 };
    let normal = a.widen() * power_of_two(lift);
    let mantissa = f64::from_bits(normal.to_bits() & !f64::INFINITE | 0.5f64.to_bits());
    (F::nearest(mantissa), normal.exponent() - (f64::BIAS - 1) - lift)
}

pub(crate) fn ldexp<F: Float>(a: F, exponent: i32) -> F {
    let (mantissa, own) = frexp(a.widen());
    // The first product is exact, so only the second one rounds.
    let total = own.saturating_add(exponent).clamp(-1100, 1100);
    let scaled = mantissa * power_of_two(total / 2) * power_of_two(total - total / 2);
    propagate(F::nearest(scaled), [a])
}

/// Whether `a` is in one of the classes that the bits of `classes` name.
pub(crate) fn in_class<F: Float>(a: F, classes: u32) -> bool {
    let class = if a.nan() {
        u32::from(!a.signalling())
    } else {
        let size = u32::from(!a.zero()) + u32::from(a.exponent() > 0) + u32::from(a.infinite());
        if a.negative() { 5 - size } else { 6 + size }
    };
    classes >> class & 1 != 0
}

/// Clamps to [0, 1]. A NaN becomes 0 if `nan_to_zero`.
pub(crate) fn saturate<F: Float>(a: F, nan_to_zero: bool) -> F {
    if a.nan() && !nan_to_zero {
        a
    } else if a.nan() || a.negative() {
        F::with_bits(0)
    } else {
        F::nearest(a.widen().min(1.0))
    }
}

/// Converts to half precision, rounding toward zero.
pub(crate) fn truncate_to_f16(a: f32) -> F16 {
    let nearest: F16 = convert(a);
    F16(nearest.0 - u16::from(nearest.widen().abs() > a.widen().abs()))
}
