//! Exact arithmetic on integers, rounded once. It uses none of the host's floating point.

use std::cmp::Ordering;

/// The layout of a binary float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    exponent_bits: u32,
    fraction_bits: u32,
}

pub const BF16: Layout = Layout { exponent_bits: 8, fraction_bits: 7 };
pub const HALF: Layout = Layout { exponent_bits: 5, fraction_bits: 10 };
pub const SINGLE: Layout = Layout { exponent_bits: 8, fraction_bits: 23 };
pub const DOUBLE: Layout = Layout { exponent_bits: 11, fraction_bits: 52 };

/// A real number, an infinity or NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub negative: bool,
    pub magnitude: Magnitude,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Magnitude {
    /// Digits times a power of two. Where digits were dropped, the last one is set.
    Finite(u128, i32),
    Infinite,
    Nan,
}

use Magnitude::{Finite, Infinite, Nan};

const NAN: Number = Number { negative: false, magnitude: Nan };

/// Whether to step away from zero, given how the dropped digits compare with a half.
pub type Rounding = fn(negative: bool, odd: bool, dropped: Ordering) -> bool;

pub const NEAREST: Rounding = |_, odd, dropped| dropped.is_gt() || dropped.is_eq() && odd;
pub const AWAY: Rounding = |_, _, dropped| dropped.is_ge();
pub const DOWN: Rounding = |negative, _, _| negative;
pub const UP: Rounding = |negative, _, _| !negative;
pub const TOWARD_ZERO: Rounding = |_, _, _| false;

fn length(digits: u128) -> i32 {
    128 - digits.leading_zeros() as i32
}

/// `digits * 2^shift`, rounded to an integer.
fn shifted(negative: bool, digits: u128, shift: i32, rounding: Rounding) -> u128 {
    if digits == 0 || shift >= 0 {
        return digits.unbounded_shl(shift as u32);
    }
    let count = shift.unsigned_abs();
    let kept = digits.unbounded_shr(count);
    let dropped = digits - kept.unbounded_shl(count);
    let to_half = 1_u128.checked_shl(count - 1).map_or(Ordering::Less, |half| dropped.cmp(&half));
    kept + u128::from(dropped != 0 && rounding(negative, kept & 1 == 1, to_half))
}

impl Layout {
    fn top(self) -> u128 {
        (1 << self.exponent_bits) - 1
    }

    /// The exponent of the least denormal.
    fn least(self) -> i32 {
        1 - (self.top() / 2) as i32 - self.fraction_bits as i32
    }

    #[inline]
    pub fn decode(self, bits: u128) -> Number {
        let (unit, field) = (1 << self.fraction_bits, bits >> self.fraction_bits & self.top());
        let fraction = bits & (unit - 1);
        let magnitude = match field {
            0 => Finite(fraction, self.least()),
            _ if field < self.top() => Finite(unit | fraction, self.least() + field as i32 - 1),
            _ if fraction == 0 => Infinite,
            _ => Nan,
        };
        Number { negative: bits >> (self.exponent_bits + self.fraction_bits) & 1 == 1, magnitude }
    }

    /// The nearest float, ties to even.
    #[inline]
    pub fn encode(self, x: Number) -> u128 {
        let infinity = self.top() << self.fraction_bits;
        let magnitude = match x.magnitude {
            Nan => infinity | 1 << (self.fraction_bits - 1),
            Infinite => infinity,
            Finite(0, _) => 0,
            Finite(digits, exponent) => {
                let last =
                    (exponent + length(digits) - 1 - self.fraction_bits as i32).max(self.least());
                let rounded = shifted(x.negative, digits, exponent - last, NEAREST);
                // The leading digit, and any carry, add to the exponent field.
                ((((last - self.least()) as u128) << self.fraction_bits) + rounded).min(infinity)
            }
        };
        u128::from(x.negative) << (self.exponent_bits + self.fraction_bits) | magnitude
    }

    pub fn is_nan(self, bits: u128) -> bool {
        self.decode(bits).magnitude == Nan
    }
}

impl Number {
    pub fn integer(negative: bool, digits: u128) -> Self {
        Self { negative, magnitude: Finite(digits, 0) }
    }

    fn with(self, magnitude: Magnitude) -> Self {
        Self { magnitude, ..self }
    }

    pub fn negated(self) -> Self {
        Self { negative: !self.negative, ..self }
    }

    /// Each operand has at most 16 digits.
    #[inline]
    pub fn plus(self, other: Self) -> Self {
        let (a, high, b, low) = match (self.magnitude, other.magnitude) {
            (Nan, _) | (_, Nan) => return NAN,
            (Infinite, Infinite) if self.negative != other.negative => return NAN,
            (Finite(0, _), Finite(0, _)) => {
                return Self::integer(self.negative && other.negative, 0);
            }
            (Infinite, _) | (_, Finite(0, _)) => return self,
            (_, Infinite) | (Finite(0, _), _) => return other,
            (Finite(_, low), Finite(_, high)) if low < high => return other.plus(self),
            (Finite(a, high), Finite(b, low)) => (a, high, b, low),
        };
        // An operand that far below the other rounds the same wherever it is.
        let distance = (high - low).min(64);
        let signed =
            |x: Self, digits: u128| if x.negative { -(digits as i128) } else { digits as i128 };
        let sum = signed(self, a << distance) + signed(other, b);
        Self { negative: sum < 0, magnitude: Finite(sum.unsigned_abs(), high - distance) }
    }

    #[inline]
    pub fn times(self, other: Self) -> Self {
        let magnitude = match (self.magnitude, other.magnitude) {
            (Nan, _) | (_, Nan) | (Infinite, Finite(0, _)) | (Finite(0, _), Infinite) => Nan,
            (Infinite, _) | (_, Infinite) => Infinite,
            (Finite(a, x), Finite(b, y)) => Finite(a * b, x + y),
        };
        Self { negative: self.negative != other.negative, magnitude }
    }

    #[inline]
    pub fn over(self, other: Self) -> Self {
        let magnitude = match (self.magnitude, other.magnitude) {
            (Nan, _) | (_, Nan) | (Infinite, Infinite) | (Finite(0, _), Finite(0, _)) => Nan,
            (Infinite, _) | (_, Finite(0, _)) => Infinite,
            (_, Infinite) => Finite(0, 0),
            (Finite(a, x), Finite(b, y)) => {
                let (a, b) = ((a as u32) << 24, b as u32);
                Finite(((a / b) | u32::from(a % b != 0)).into(), x - y - 24)
            }
        };
        Self { negative: self.negative != other.negative, magnitude }
    }

    pub fn remainder(self, other: Self) -> Self {
        match (self.magnitude, other.magnitude) {
            (Nan | Infinite, _) | (_, Nan | Finite(0, _)) => NAN,
            (Finite(a, x), Finite(b, y)) if x >= y => {
                self.with(Finite((y..x).fold(a % b, |rest, _| 2 * rest % b), y))
            }
            // The divisor is normal and has the greater exponent, or is infinite.
            _ => self,
        }
    }

    pub fn root(self) -> Self {
        match self.magnitude {
            Finite(0, _) => self,
            _ if self.negative => NAN,
            Finite(digits, exponent) => {
                let shift = 64 + (exponent & 1);
                let (square, root) = (digits << shift, (digits << shift).isqrt());
                self.with(Finite(root | u128::from(root * root != square), (exponent - shift) / 2))
            }
            _ => self,
        }
    }

    pub fn scaled(self, power: i32) -> Self {
        match self.magnitude {
            Finite(digits, exponent) => {
                self.with(Finite(digits, exponent + power.clamp(-999, 999)))
            }
            _ => self,
        }
    }

    /// The exponent that C's `frexp` gives, or 0.
    pub fn exponent(self) -> i32 {
        match self.magnitude {
            Finite(digits @ 1.., exponent) => exponent + length(digits),
            _ => 0,
        }
    }

    pub fn whole(self, rounding: Rounding) -> Self {
        match self.magnitude {
            Finite(digits, exponent @ ..0) => {
                Self::integer(self.negative, shifted(self.negative, digits, exponent, rounding))
            }
            _ => self,
        }
    }

    /// The truncated value in two's complement, limited to `-below..=above`; 0 for NaN.
    pub fn saturated(self, below: u128, above: u128) -> u128 {
        let size = match self.whole(TOWARD_ZERO).magnitude {
            Nan => 0,
            Finite(digits, exponent) if self.exponent() <= 128 => digits << exponent,
            _ => u128::MAX,
        };
        if self.negative { size.min(below).wrapping_neg() } else { size.min(above) }
    }

    pub fn compare(self, other: Self) -> Option<Ordering> {
        match self.plus(other.negated()) {
            _ if self.magnitude == Nan || other.magnitude == Nan => None,
            // Equal infinities have no difference.
            Self { magnitude: Finite(0, _) | Nan, .. } => Some(Ordering::Equal),
            Self { negative, .. } => {
                Some(if negative { Ordering::Less } else { Ordering::Greater })
            }
        }
    }
}
