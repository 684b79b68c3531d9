//! Float formats, and how operations act on the possible classes of their operands.

use super::known::{Known, low_bits};
use crate::class::*;
use cranelift_codegen::ir::{Type, types};

/// The classes whose sign bit is set, NaN aside.
pub const NEGATIVE: u32 = NEGATIVE_INFINITY | NEGATIVE_NORMAL | NEGATIVE_DENORMAL | NEGATIVE_ZERO;
/// The classes whose sign bit is clear, NaN aside.
pub const POSITIVE: u32 = POSITIVE_INFINITY | POSITIVE_NORMAL | POSITIVE_DENORMAL | POSITIVE_ZERO;
/// The normal numbers of either sign.
pub const NORMAL: u32 = NEGATIVE_NORMAL | POSITIVE_NORMAL;

/// The layout of a binary float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// Its size in bits.
    pub width: u32,
    /// The bits below the exponent.
    pub fraction_bits: u32,
}

impl Format {
    /// bfloat16.
    pub const BF16: Self = Self { width: 16, fraction_bits: 7 };
    /// IEEE half precision.
    pub const F16: Self = Self { width: 16, fraction_bits: 10 };
    /// IEEE single precision.
    pub const F32: Self = Self { width: 32, fraction_bits: 23 };
    /// IEEE double precision.
    pub const F64: Self = Self { width: 64, fraction_bits: 52 };

    /// The format of the lanes of `ty`, reading `i16` as bf16, `i32` as f32 and `i64` as f64.
    #[inline]
    pub fn of(ty: Type) -> Option<Self> {
        match ty.lane_type() {
            types::I16 => Some(Self::BF16),
            types::F16 => Some(Self::F16),
            types::I32 | types::F32 => Some(Self::F32),
            types::I64 | types::F64 => Some(Self::F64),
            _ => None,
        }
    }

    /// The sign bit.
    pub const fn sign(self) -> u64 {
        1 << (self.width - 1)
    }

    /// The bits of positive infinity, which are those of the exponent.
    pub const fn infinity(self) -> u64 {
        (self.sign() - 1) & !low_bits(self.fraction_bits)
    }

    /// The bits of 1.
    pub const fn one(self) -> u64 {
        (self.infinity() >> 1) & self.infinity()
    }

    /// The bit that makes a NaN quiet.
    pub const fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits - 1)
    }

    /// The class of the float with these bits.
    pub fn class_of(self, bits: u64) -> u32 {
        self.classes_of_bits(Known::exactly(self.width, bits))
    }

    /// What holds for a float that is one or the other, without losing the classes of constants.
    pub fn union(self, a: Known, b: Known) -> Known {
        let mut either = a.union(b);
        either.classes = (a.classes(self) | b.classes(self)) as u16;
        either
    }

    #[inline(always)]
    pub(super) fn classes_of_bits(self, known: Known) -> u32 {
        if known.zeros | known.ones == 0 {
            return ANY;
        }
        let (exponent, fraction) = (self.infinity(), low_bits(self.fraction_bits));
        let can_be_clear = |bits| known.ones & bits == 0;
        let can_be_set = |bits| known.zeros & bits == 0;
        let can_be_nonzero = |bits| !known.zeros & bits != 0;
        let (least, most) = (can_be_clear(exponent), can_be_set(exponent));
        let positive = when(least && can_be_clear(fraction), POSITIVE_ZERO)
            | when(least && can_be_nonzero(fraction), POSITIVE_DENORMAL)
            | when(can_be_nonzero(exponent) && !known.ones & exponent != 0, POSITIVE_NORMAL)
            | when(most && can_be_clear(fraction), POSITIVE_INFINITY);
        let quiet = self.quiet_bit();
        when(can_be_clear(self.sign()), positive)
            | when(can_be_set(self.sign()), negated(positive))
            | when(most && can_be_set(quiet), QUIET_NAN)
            | when(most && can_be_clear(quiet) && can_be_nonzero(quiet - 1), SIGNALLING_NAN)
    }

    /// `known`, and in one of `classes`.
    pub(super) fn restricted(self, mut known: Known, classes: u32) -> Known {
        known.classes &= classes as u16;
        if classes & !POSITIVE == 0 { known.at_most(self.infinity()) } else { known }
    }

    /// The nearest float to an integer, given its bounds and how many of its low bits are 0.
    pub(super) fn of_integer(self, min: i128, max: i128, trailing_zeros: u32) -> Known {
        let magnitude = min.abs().max(max.abs()) as u64;
        let huge = when(self == Self::F16 && magnitude >= 65520, INFINITY);
        let signs = when(min < 0, NEGATIVE) | when(max > 0, POSITIVE);
        let classes = (NORMAL | huge) & signs | when(min <= 0 && max >= 0, POSITIVE_ZERO);
        // A power of two needs no more digits than the number below it.
        let digits = 64 - magnitude.saturating_sub(1).leading_zeros();
        let unused = (self.fraction_bits + 1).saturating_sub(digits.saturating_sub(trailing_zeros));
        self.restricted(Known::any(self.width).aligned(unused.min(self.fraction_bits)), classes)
    }
}

pub(super) fn when(condition: bool, classes: u32) -> u32 {
    if condition { classes } else { 0 }
}

/// The classes of the negations.
pub fn negated(classes: u32) -> u32 {
    classes & NAN | u32::from(((classes >> 2) as u8).reverse_bits()) << 2
}

/// The classes of the absolute values.
pub fn absolute(classes: u32) -> u32 {
    (classes | negated(classes)) & !NEGATIVE
}

/// `classes`, and the zeros that its denormals become where they are flushed or lose bits.
pub(super) fn flushed(classes: u32) -> u32 {
    classes | (classes & NEGATIVE_DENORMAL) << 1 | (classes & POSITIVE_DENORMAL) >> 1
}

pub(super) fn quieted(classes: u32) -> u32 {
    classes & !NAN | when(classes & NAN != 0, QUIET_NAN)
}

/// Any magnitude with one of the signs of `classes`, or NaN if that is possible.
pub(super) fn rescaled(classes: u32) -> u32 {
    quieted(classes)
        | when(classes & NEGATIVE != 0, NEGATIVE)
        | when(classes & POSITIVE != 0, POSITIVE)
}

/// After rounding to an integer, or to a format with a wider range.
pub(super) fn rounded(classes: u32) -> u32 {
    rescaled(classes) & !(INFINITY & !classes)
}

pub(super) fn sum(a: u32, b: u32) -> u32 {
    let opposite = a & negated(b) & INFINITY != 0;
    let tiny = |classes| classes & (NEGATIVE_ZERO | NEGATIVE_DENORMAL) != 0;
    // Cancellation gives +0. The caller adds the -0 that a flushed result may be.
    let all = (rescaled(a | b) | POSITIVE_ZERO) & !when(!(tiny(a) && tiny(b)), NEGATIVE_ZERO);
    all | when(opposite, QUIET_NAN)
}

pub(super) fn product(a: u32, b: u32) -> u32 {
    let both = |x, y| a & x != 0 && b & y != 0;
    let invalid = both(ZERO, INFINITY) || both(INFINITY, ZERO) || (a | b) & NAN != 0;
    when(both(POSITIVE, POSITIVE) || both(NEGATIVE, NEGATIVE), POSITIVE)
        | when(both(POSITIVE, NEGATIVE) || both(NEGATIVE, POSITIVE), NEGATIVE)
        | when(invalid, QUIET_NAN)
}

pub(super) fn square(a: u32) -> u32 {
    POSITIVE | quieted(a) & NAN
}

/// An approximate reciprocal may treat a denormal as zero, and flush its result.
pub(super) fn reciprocal(a: u32) -> u32 {
    rescaled(a)
}

pub(super) fn root(a: u32) -> u32 {
    let invalid = a & (NAN | NEGATIVE & !NEGATIVE_ZERO) != 0;
    POSITIVE & !(INFINITY & !a) | flushed(a) & NEGATIVE_ZERO | when(invalid, QUIET_NAN)
}

/// The lesser of two, where a quiet NaN gives the other. Either zero may stand for the other.
pub(super) fn lesser(a: u32, b: u32) -> u32 {
    let up_to = |x: u32| if x & NAN != 0 { ANY } else { u32::MAX >> (x | 1).leading_zeros() };
    let numbers = (a | b) & !NAN & (up_to(a) & up_to(b) | ZERO);
    numbers | when(a & NAN != 0 && b & NAN != 0 || (a | b) & SIGNALLING_NAN != 0, (a | b) & NAN)
}
