//! The floats of 16 bits and fewer that conversions make, as data: CDNA3 manual 7.2, RDNA4 manual
//! 7.6, and the Open Compute Project's microscaling formats.

use halfwave_machine_code::{ByteFloats, Element, Processor};

use super::{Float, power_of_two};

/// Which codes are no finite numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    /// None. What is too large becomes the greatest number.
    None,
    /// That of -0 is the one NaN.
    NegativeZero,
    /// The greatest magnitude is NaN.
    Greatest,
    /// Those with the greatest exponent, as in IEEE 754.
    Ieee,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NarrowFormat {
    bits: u32,
    fraction_bits: i32,
    bias: i32,
    specials: Specials,
    /// See [`Errata::unsaturated_infinity`](halfwave_machine_code::Errata::unsaturated_infinity).
    unsaturated_infinity: bool,
}

impl NarrowFormat {
    /// What a processor means by an element, if that is such a float.
    pub fn of(element: Element, processor: &Processor) -> Option<Self> {
        let (fraction_bits, bias, specials) = match (element, processor.byte_floats) {
            (Element::Fp4, _) => (1, 1, Specials::None),
            (Element::Fp6, _) => (3, 1, Specials::None),
            (Element::Bf6, _) => (2, 3, Specials::None),
            (Element::Fp8, Some(ByteFloats::Fnuz)) => (3, 8, Specials::NegativeZero),
            (Element::Bf8, Some(ByteFloats::Fnuz)) => (2, 16, Specials::NegativeZero),
            (Element::Fp8, Some(ByteFloats::Ocp)) => (3, 7, Specials::Greatest),
            (Element::Bf8, Some(ByteFloats::Ocp)) => (2, 15, Specials::Ieee),
            (Element::F16, _) => (10, 15, Specials::Ieee),
            (Element::Bf16, _) => (7, 127, Specials::Ieee),
            _ => return None,
        };
        let unsaturated_infinity = processor.errata.unsaturated_infinity;
        Some(Self { bits: element.bits(), fraction_bits, bias, specials, unsaturated_infinity })
    }

    fn sign(self) -> u32 {
        1 << (self.bits - 1)
    }

    /// The code of the greatest finite number.
    fn greatest(self) -> u32 {
        let reserved = match self.specials {
            Specials::None | Specials::NegativeZero => 0,
            Specials::Greatest => 1,
            Specials::Ieee => 1 << self.fraction_bits,
        };
        self.sign() - 1 - reserved
    }

    /// The exponent of the least normal number.
    pub fn least_exponent(self) -> i32 {
        1 - self.bias
    }

    /// The value of the code in the low bits.
    pub fn widen(self, code: u32) -> f32 {
        let (negative, magnitude) = (code & self.sign() != 0, code % self.sign());
        let binade = (magnitude as i32 >> self.fraction_bits).max(1);
        let significand = magnitude as i32 - ((binade - 1) << self.fraction_bits);
        let value = match self.specials {
            Specials::NegativeZero if negative && magnitude == 0 => return f32::default_nan(),
            Specials::Ieee if magnitude == self.greatest() + 1 => f64::INFINITY,
            _ if magnitude > self.greatest() => return f32::default_nan(),
            _ => f64::from(significand) * power_of_two(binade - self.bias - self.fraction_bits),
        };
        (if negative { -value } else { value }) as f32
    }

    /// With `saturates`, what is too large becomes the greatest number.
    pub fn nearest(self, value: f64, saturates: bool) -> u32 {
        self.narrow(value, saturates, f64::round_ties_even)
    }

    /// Adds the top of `random` below the last place, and truncates.
    pub fn stochastic(self, value: f64, saturates: bool, random: u32) -> u32 {
        let dropped = f32::FRACTION_BITS as i32 - self.fraction_bits;
        let nudge = f64::from(random >> (32 - dropped)) * power_of_two(-dropped);
        self.narrow(value, saturates, |units| (units + nudge).floor())
    }

    /// `round` gets the magnitude in units of the last place.
    fn narrow(self, value: f64, saturates: bool, round: impl Fn(f64) -> f64) -> u32 {
        let sign = if value.negative() { self.sign() } else { 0 };
        let binade = (value.exponent() - f64::BIAS + self.bias).clamp(1, 2 * self.bias + 2);
        let units = value.abs() * power_of_two(self.bias + self.fraction_bits - binade);
        let magnitude =
            ((binade as u32 - 1) << self.fraction_bits).saturating_add(round(units) as u32);
        let keeps_infinity = value.is_infinite() && (self.unsaturated_infinity || self.bits > 8);
        match self.specials {
            _ if value.is_nan() => self.nan(sign),
            Specials::NegativeZero if magnitude == 0 => 0,
            _ if magnitude <= self.greatest() => sign | magnitude,
            Specials::None => sign | self.greatest(),
            _ if saturates && !keeps_infinity => sign | self.greatest(),
            Specials::NegativeZero => self.sign(),
            Specials::Greatest | Specials::Ieee => sign | (self.greatest() + 1),
        }
    }

    /// What a NaN of this sign becomes. In a format that has none, the sources disagree.
    fn nan(self, sign: u32) -> u32 {
        match self.specials {
            Specials::NegativeZero => self.sign(),
            Specials::Ieee if self.unsaturated_infinity => 2 * self.sign() - 2,
            _ if self.unsaturated_infinity => 2 * self.sign() - 1,
            _ => sign | (self.sign() - 1),
        }
    }
}

/// The power of two that a scale of eight exponent bits stands for.
pub(crate) fn scale_factor(exponent: u8) -> f64 {
    if exponent == u8::MAX { f64::NAN } else { power_of_two(i32::from(exponent) - f32::BIAS) }
}
