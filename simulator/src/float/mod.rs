//! Floating point as the hardware does it, independent of the host's choice of NaN.
//!
//! Every result is rounded once, to nearest even unless it is [`directed`], with denormals kept;
//! flushing is the caller's business. A NaN result is the first NaN operand, made quiet, or else the
//! default NaN.

pub(crate) mod approximate;
pub(crate) mod arithmetic;
pub(crate) mod directed;
pub(crate) mod division;
pub(crate) mod narrow;
pub(crate) mod products;
#[cfg(test)]
mod tests;

/// An IEEE binary format.
pub(crate) trait Float: Copy + 'static {
    const FRACTION_BITS: u32;
    const EXPONENT_BITS: u32;

    const SIGN: u64 = 1 << (Self::FRACTION_BITS + Self::EXPONENT_BITS);
    const FRACTION: u64 = (1 << Self::FRACTION_BITS) - 1;
    const INFINITE: u64 = Self::SIGN - 1 - Self::FRACTION;
    const QUIET: u64 = 1 << (Self::FRACTION_BITS - 1);
    const BIAS: i32 = (1 << (Self::EXPONENT_BITS - 1)) - 1;

    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    /// The same value; a NaN's payload is not defined.
    fn widen(self) -> f64;
    /// The nearest value; a NaN's payload is not defined.
    fn nearest(value: f64) -> Self;

    /// `a * b + c`, rounded once.
    #[inline]
    fn fused(a: Self, b: Self, c: Self) -> Self {
        Self::nearest(sum_to_odd(a.widen() * b.widen(), c.widen()))
    }

    #[inline]
    fn magnitude(self) -> u64 {
        self.bits() & (Self::SIGN - 1)
    }

    #[inline]
    fn negative(self) -> bool {
        self.bits() & Self::SIGN != 0
    }

    #[inline]
    fn nan(self) -> bool {
        self.magnitude() > Self::INFINITE
    }

    #[inline]
    fn signalling(self) -> bool {
        self.nan() && self.bits() & Self::QUIET == 0
    }

    #[inline]
    fn infinite(self) -> bool {
        self.magnitude() == Self::INFINITE
    }

    #[inline]
    fn zero(self) -> bool {
        self.magnitude() == 0
    }

    /// The biased exponent field.
    #[inline]
    fn exponent(self) -> i32 {
        (self.magnitude() >> Self::FRACTION_BITS) as i32
    }

    #[inline]
    fn quieted(self) -> Self {
        Self::with_bits(self.bits() | Self::QUIET)
    }

    /// A denormal becomes a zero of its sign.
    #[inline]
    fn flushed(self) -> Self {
        if self.exponent() == 0 { Self::with_bits(self.bits() & Self::SIGN) } else { self }
    }

    #[inline]
    fn default_nan() -> Self {
        Self::with_bits(Self::SIGN | Self::INFINITE | Self::QUIET)
    }
}

/// IEEE half precision.
#[derive(Clone, Copy, Debug)]
pub(crate) struct F16(pub u16);

/// The top half of an `f32`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bf16(pub u16);

macro_rules! format {
    ($type:ty, $exponent:literal, $fraction:literal, $bits:expr, $with_bits:expr, $($rest:item)*) => {
        impl Float for $type {
            const EXPONENT_BITS: u32 = $exponent;
            const FRACTION_BITS: u32 = $fraction;

            #[inline]
            fn bits(self) -> u64 {
                $bits(self).into()
            }

            #[inline]
            fn with_bits(bits: u64) -> Self {
                $with_bits(bits as _)
            }

            $(#[inline] $rest)*
        }
    };
}

format! {
    F16, 5, 10, |half: F16| half.0, F16,
    fn widen(self) -> f64 {
        let magnitude = self.magnitude();
        let value = match self.exponent() {
            0 => f64::from(magnitude as u16) * power_of_two(-24),
            31 => f64::from_bits(f64::INFINITE | magnitude << 42),
            _ => f64::from_bits((magnitude << 42) + (((f64::BIAS - Self::BIAS) as u64) << 52)),
        };
        if self.negative() { -value } else { value }
    }
    fn nearest(value: f64) -> Self {
        nearest_narrow(value)
    }
}

format! {
    Bf16, 8, 7, |half: Bf16| half.0, Bf16,
    fn widen(self) -> f64 {
        f32::from_bits(u32::from(self.0) << 16).into()
    }
    fn nearest(value: f64) -> Self {
        nearest_narrow(value)
    }
}

format! {
    f32, 8, 23, f32::to_bits, f32::from_bits,
    fn widen(self) -> f64 {
        self.into()
    }
    fn nearest(value: f64) -> Self {
        value as f32
    }
    fn nan(self) -> bool {
        self.is_nan()
    }
}

format! {
    f64, 11, 52, f64::to_bits, f64::from_bits,
    fn widen(self) -> f64 {
        self
    }
    fn nearest(value: f64) -> Self {
        value
    }
    fn fused(a: Self, b: Self, c: Self) -> Self {
        a.mul_add(b, c)
    }
}

/// Two to a power in the normal range of `f64`.
#[inline]
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + f64::BIAS) as u64) << f64::FRACTION_BITS)
}

/// The exponent of the last place that `F` has at the magnitude of `value`.
#[inline]
fn last_place<F: Float>(value: f64) -> i32 {
    (value.exponent() - f64::BIAS).clamp(1 - F::BIAS, F::BIAS + 1) - F::FRACTION_BITS as i32
}

#[inline]
fn nearest_narrow<F: Float>(value: f64) -> F {
    // Adding a number whose own last place is that of the result makes the host do the rounding,
    // and leaves the significand in the low bits of the sum.
    let place = last_place::<F>(value);
    let anchor = power_of_two(place + f64::FRACTION_BITS as i32);
    let significand = ((value.abs() + anchor).to_bits() - anchor.to_bits()).min(F::INFINITE);
    let binade = (place + F::FRACTION_BITS as i32 + F::BIAS - 1) as u64;
    let magnitude = ((binade << F::FRACTION_BITS) + significand).min(F::INFINITE);
    let sign = if value.negative() { F::SIGN } else { 0 };
    F::with_bits(sign | magnitude | if value.is_nan() { F::QUIET } else { 0 })
}

/// `a + b` with an inexact result rounded to an odd significand, so that rounding it again to a
/// narrower format is the same as rounding the exact sum once.
#[inline]
fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let b_part = sum - a;
    let error = (a - (sum - b_part)) + (b - b_part);
    let inexact = u64::from(error.abs() > 0.0);
    let too_large = (error.to_bits() ^ sum.to_bits()) >> 63 & inexact;
    f64::from_bits((sum.to_bits() - too_large) | inexact)
}

/// Gives a NaN `result` the bits that the hardware would.
#[inline]
pub(crate) fn propagate<F: Float, const N: usize>(result: F, operands: [F; N]) -> F {
    let mut nan = F::default_nan();
    for index in (0..N).rev() {
        nan = if operands[index].nan() { operands[index] } else { nan };
    }
    if result.nan() { nan.quieted() } else { result }
}

/// Changes format. A NaN keeps its sign and the top of its payload.
#[inline]
pub(crate) fn convert<From: Float, To: Float>(value: From) -> To {
    if value.nan() {
        let payload = value.bits() << (64 - From::FRACTION_BITS) >> (64 - To::FRACTION_BITS);
        let sign = if value.negative() { To::SIGN } else { 0 };
        To::with_bits(sign | To::INFINITE | To::QUIET | payload)
    } else {
        To::nearest(value.widen())
    }
}
