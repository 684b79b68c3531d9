//! The 8-bit floats of gfx942 (CDNA3 manual, 7.2). They have no infinity and no -0, whose bits
//! are their one NaN.

use super::{Float, power_of_two};

const NAN: u8 = 0x80;
const SIGN: u8 = 0x80;

/// A format of 8-bit floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ByteFormat {
    fraction_bits: i32,
    bias: i32,
}

impl ByteFormat {
    pub const FP8: Self = Self { fraction_bits: 3, bias: 8 };
    pub const BF8: Self = Self { fraction_bits: 2, bias: 16 };

    pub fn widen(self, byte: u8) -> f32 {
        if byte == NAN {
            return f32::default_nan();
        }
        let magnitude = i32::from(byte & !SIGN);
        let binade = (magnitude >> self.fraction_bits).max(1);
        let significand = magnitude - ((binade - 1) << self.fraction_bits);
        let value = f64::from(significand) * power_of_two(binade - self.bias - self.fraction_bits);
        (if byte & SIGN != 0 { -value } else { value }) as f32
    }

    /// `value`, kept within the finite numbers if `clamps` says so.
    pub fn bounded(self, value: f32, clamps: bool) -> f32 {
        let greatest = self.widen(!SIGN);
        if clamps { value.clamp(-greatest, greatest) } else { value }
    }

    pub fn nearest(self, value: f32) -> u8 {
        self.narrow(value, f64::round_ties_even)
    }

    /// Adds the top of `random` below the last place, and truncates.
    pub fn stochastic(self, value: f32, random: u32) -> u8 {
        let dropped = f32::FRACTION_BITS as i32 - self.fraction_bits;
        let nudge = f64::from(random >> (32 - dropped)) * power_of_two(-dropped);
        self.narrow(value, |units| (units + nudge).floor())
    }

    /// `round` gets the magnitude in units of the last place. What is too large becomes NaN.
    fn narrow(self, value: f32, round: impl Fn(f64) -> f64) -> u8 {
        let binade = (value.exponent() - f32::BIAS + self.bias).max(1);
        let units = value.abs().widen() * power_of_two(self.bias + self.fraction_bits - binade);
        match ((binade - 1) << self.fraction_bits).saturating_add(round(units) as i32) {
            0 => 0,
            magnitude @ ..0x80 => magnitude as u8 | if value.negative() { SIGN } else { 0 },
            _ => NAN,
        }
    }
}
