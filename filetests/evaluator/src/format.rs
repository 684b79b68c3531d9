//! The binary floating-point formats, and rounding to them.

use crate::element::{Element, Kind, ones};
use cranelift_codegen::ir::{Type, types};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Bf16,
    F16,
    F32,
    F64,
}

/// A number of some [`Format`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Float {
    pub format: Format,
    pub bits: u128,
}

impl Format {
    /// The format that float operations see in a lane of `ty`.
    pub fn of(ty: Type) -> Option<Self> {
        match ty.lane_type() {
            types::I16 => Some(Self::Bf16),
            types::F16 => Some(Self::F16),
            types::F32 => Some(Self::F32),
            types::F64 => Some(Self::F64),
            _ => None,
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Bf16 | Self::F16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Bf16 => 7,
            Self::F16 => 10,
            Self::F32 => 23,
            Self::F64 => 52,
        }
    }

    pub fn bias(self) -> i32 {
        (1 << (self.width() - self.fraction_bits() - 2)) - 1
    }

    pub fn sign(self) -> u128 {
        1 << (self.width() - 1)
    }

    pub fn fraction(self) -> u128 {
        ones(self.fraction_bits())
    }

    pub fn quiet(self) -> u128 {
        1 << (self.fraction_bits() - 1)
    }

    pub fn infinity(self) -> u128 {
        (self.sign() - 1) & !self.fraction()
    }

    pub fn float(self, bits: u128) -> Float {
        Float { format: self, bits }
    }

    /// `±significand * 2^exponent`, rounded to nearest, ties to even.
    pub fn compose(self, negative: bool, significand: u128, exponent: i64) -> Float {
        let sign = if negative { self.sign() } else { 0 };
        if significand == 0 {
            return self.float(sign);
        }
        let leading = (exponent + i64::from(significand.ilog2())).max((1 - self.bias()).into());
        if leading > self.bias().into() {
            return self.float(sign | self.infinity());
        }
        let rounded = match leading - i64::from(self.fraction_bits()) - exponent {
            shift @ ..=0 => significand << -shift,
            129.. => 0,
            shift => {
                let kept = significand.checked_shr(shift as u32).unwrap_or(0);
                let (lost, half) = (significand & ones(shift as u32), 1 << (shift - 1));
                kept + u128::from(lost > half || (lost == half && kept & 1 == 1))
            }
        };
        // The hidden bit, and any carry out of it, add to the exponent field.
        let field = (leading + i64::from(self.bias()) - 1) as u128;
        self.float(sign | ((field << self.fraction_bits()) + rounded))
    }

    /// The nearest number to `value`, which is not NaN.
    pub fn round(self, value: f64) -> Float {
        match self {
            Self::F64 => self.float(value.to_bits().into()),
            Self::F32 => self.float((value as f32).to_bits().into()),
            _ => Self::F64.round(value).scaled(self, 0),
        }
    }

    /// `value` as the result of arithmetic on `operands`. A NaN has any sign and payload, and is
    /// quiet unless an operand is signalling: then it may be that operand unchanged.
    pub fn result(self, value: f64, operands: &[Float]) -> Element {
        if !value.is_nan() {
            return Element::known(self.round(value).bits);
        }
        let bits = operands.iter().find(|operand| operand.is_nan()).map_or(self.sign(), |nan| {
            let payload = (nan.bits & nan.format.fraction()) << 64 >> nan.format.fraction_bits();
            (payload << self.fraction_bits() >> 64)
                | if nan.is_negative() { self.sign() } else { 0 }
        });
        let fixed = if operands.iter().any(|a| a.is_signalling()) { 0 } else { self.quiet() };
        Element {
            bits: bits | self.infinity() | self.quiet(),
            open: self.sign() | (self.fraction() & !fixed),
            kind: Kind::Nan(self),
        }
    }
}

impl Float {
    pub fn magnitude(self) -> u128 {
        self.bits & !self.format.sign()
    }

    pub fn exponent_field(self) -> i32 {
        (self.magnitude() >> self.format.fraction_bits()) as i32
    }

    pub fn is_negative(self) -> bool {
        self.bits & self.format.sign() != 0
    }

    pub fn is_nan(self) -> bool {
        self.magnitude() > self.format.infinity()
    }

    pub fn is_signalling(self) -> bool {
        self.is_nan() && self.bits & self.format.quiet() == 0
    }

    pub fn is_infinite(self) -> bool {
        self.magnitude() == self.format.infinity()
    }

    pub fn is_zero(self) -> bool {
        self.magnitude() == 0
    }

    pub fn is_denormal(self) -> bool {
        self.exponent_field() == 0 && !self.is_zero()
    }

    /// Zero in place of a denormal.
    pub fn flushed(self) -> Self {
        if self.is_denormal() { self.format.float(self.bits & self.format.sign()) } else { self }
    }

    /// The weight of the last place, as a power of two.
    pub fn last_place(self) -> i64 {
        (self.exponent_field().max(1) - self.format.bias() - self.format.fraction_bits() as i32)
            .into()
    }

    fn significand(self) -> u128 {
        let hidden = u128::from(self.exponent_field() != 0) << self.format.fraction_bits();
        self.bits & self.format.fraction() | hidden
    }

    /// The nearest number of `format` to this times `2^exponent`. This is not NaN.
    pub fn scaled(self, format: Format, exponent: i64) -> Self {
        let exponent =
            if self.is_infinite() { i32::MAX.into() } else { self.last_place() + exponent };
        format.compose(self.is_negative(), self.significand(), exponent)
    }

    /// The exponent that leaves a fraction in [0.5, 1); 0 for zeros, infinities and NaNs.
    pub fn binade(self) -> i64 {
        if self.is_zero() || self.magnitude() >= self.format.infinity() {
            return 0;
        }
        self.last_place() + i64::from(self.significand().ilog2()) + 1
    }

    /// Its exact value.
    pub fn value(self) -> f64 {
        match self.format {
            Format::F64 => f64::from_bits(self.bits as u64),
            Format::F32 => f32::from_bits(self.bits as u32).into(),
            Format::Bf16 => f32::from_bits((self.bits as u32) << 16).into(),
            Format::F16 if self.is_nan() => f64::NAN,
            Format::F16 => self.scaled(Format::F64, 0).value(),
        }
    }
}

/// `a + b`, and what the rounded sum lacks.
pub(crate) fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

/// `a * b + c`, as a number that rounds to `format` as the exact value does.
pub(crate) fn fused(format: Format, a: f64, b: f64, c: f64) -> f64 {
    if format == Format::F64 {
        return a.mul_add(b, c);
    }
    // The product is exact. Rounding the sum to odd keeps a second rounding right.
    let (sum, error) = two_sum(a * b, c);
    match error {
        _ if sum.to_bits() & 1 == 1 => sum,
        error if error > 0.0 => sum.next_up(),
        error if error < 0.0 => sum.next_down(),
        _ => sum,
    }
}
