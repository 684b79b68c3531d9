//! What is known about one value: some of its bits, its signed range, and its float classes.

use super::float::Format;
use crate::class;
use cranelift_codegen::ir::Type;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};

/// The `count` lowest bits.
#[inline]
pub const fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The low `width` bits of `bits`, as a signed number.
#[inline]
pub const fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// What holds for a scalar, or for every lane of a vector. Nothing is known about 128-bit values,
/// which read as 64 unknown bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// The bits that are 0, within the width.
    pub zeros: u64,
    /// The bits that are 1.
    pub ones: u64,
    /// The least signed value.
    pub min: i64,
    /// The greatest signed value.
    pub max: i64,
    pub(super) classes: u16,
    width: u8,
}

impl Known {
    /// Any value of `width` bits.
    #[inline]
    pub const fn any(width: u32) -> Self {
        let max = i64::MAX >> (64 - width);
        Self { zeros: 0, ones: 0, min: !max, max, classes: class::ANY as u16, width: width as u8 }
    }

    /// Any value of `ty`.
    #[inline]
    pub fn any_of(ty: Type) -> Self {
        Self::any(ty.lane_bits().min(64))
    }

    /// Exactly the low `width` bits of `bits`.
    #[inline]
    pub const fn exactly(width: u32, bits: u64) -> Self {
        let (mask, value) = (low_bits(width), sign_extend(bits, width));
        Self { zeros: !bits & mask, ones: bits & mask, min: value, max: value, ..Self::any(width) }
    }

    /// A value with these bits known.
    #[inline]
    pub fn from_bits(width: u32, zeros: u64, ones: u64) -> Self {
        let mask = low_bits(width);
        Self { zeros: zeros & mask, ones: ones & mask, ..Self::any(width) }.tightened()
    }

    /// A value in a signed range; any value if the range does not fit the width.
    #[inline]
    pub fn between(width: u32, min: i64, max: i64) -> Self {
        Self::any(width).within(min.into(), max.into())
    }

    /// This, and in the range from `min` to `max` unless that would have wrapped.
    #[inline]
    pub(super) fn within(self, min: i128, max: i128) -> Self {
        let all = Self::any(self.width());
        let fits = min >= all.min.into() && max <= all.max.into();
        if fits { self.clamped(min, max) } else { self.tightened() }
    }

    /// This, and in the range from `min` to `max`.
    #[inline]
    pub(super) fn clamped(self, min: i128, max: i128) -> Self {
        let clamp = |bound: i128| bound.clamp(self.min.into(), self.max.into()) as i64;
        Self { min: clamp(min), max: clamp(max), ..self }.tightened()
    }

    /// This, and at most `bound` as unsigned.
    #[inline]
    pub fn at_most(self, bound: u64) -> Self {
        if bound < self.sign_bit() { self.clamped(0, bound.into()) } else { self }
    }

    /// This, and a multiple of 2 to the power `log2`.
    pub fn aligned(self, log2: u32) -> Self {
        Self { zeros: self.zeros | low_bits(log2.min(self.width())), ..self }.tightened()
    }

    /// Lets the bits and the range improve each other. A broken promise can make them contradict.
    #[inline]
    pub(super) fn tightened(mut self) -> Self {
        let (width, mask, sign) = (self.width(), self.mask(), self.sign_bit());
        self.min = self.min.max(sign_extend(self.ones | (sign & !self.zeros), width));
        self.max = self.max.min(sign_extend(!self.zeros & !(sign & !self.ones), width));
        let shared = mask & !low_bits(64 - (self.min ^ self.max).leading_zeros());
        self.zeros |= shared & !self.min as u64;
        self.ones |= shared & self.min as u64;
        if self.min > self.max || self.zeros & self.ones != 0 { Self::any(width) } else { self }
    }

    /// What holds for a value that is one or the other. For floats see [`Format::union`].
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            classes: self.classes | other.classes,
            width: self.width,
        }
    }

    /// What holds for a value that is both.
    pub fn intersection(self, other: Self) -> Self {
        let (zeros, ones) = (self.zeros | other.zeros, self.ones | other.ones);
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        Self { zeros, ones, min, max, classes: self.classes & other.classes, ..self }.tightened()
    }

    /// The number of bits.
    #[inline]
    pub const fn width(self) -> u32 {
        self.width as u32
    }

    /// Every bit of the width.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    /// The top bit of the width.
    #[inline]
    pub const fn sign_bit(self) -> u64 {
        1 << (self.width - 1)
    }

    /// The bits that may be 1.
    #[inline]
    pub const fn possible_ones(self) -> u64 {
        !self.zeros & self.mask()
    }

    /// The bits, if all are known.
    #[inline]
    pub fn constant(self) -> Option<u64> {
        (self.zeros | self.ones == self.mask()).then_some(self.ones)
    }

    /// The least unsigned value.
    #[inline]
    pub fn umin(self) -> u64 {
        if self.min ^ self.max >= 0 { self.min as u64 & self.mask() } else { self.ones }
    }

    /// The greatest unsigned value.
    #[inline]
    pub fn umax(self) -> u64 {
        if self.min ^ self.max >= 0 { self.max as u64 & self.mask() } else { self.possible_ones() }
    }

    /// How many top bits are 0.
    #[inline]
    pub fn leading_zeros(self) -> u32 {
        (self.zeros << (64 - self.width)).leading_ones()
    }

    /// How many low bits are 0.
    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// How many top bits equal the sign bit, itself included.
    #[inline]
    pub fn sign_bits(self) -> u32 {
        let magnitude = |bound: i64| bound ^ (bound >> 63);
        (magnitude(self.min) | magnitude(self.max)).leading_zeros() - (64 - self.width())
    }

    /// Whether it is the zero extension of its low `bits` bits, which are fewer than 64.
    #[inline]
    pub fn fits_unsigned(self, bits: u32) -> bool {
        self.leading_zeros() + bits >= self.width()
    }

    /// Whether it is the sign extension of its low `bits` bits, which are fewer than 64.
    #[inline]
    pub fn fits_signed(self, bits: u32) -> bool {
        self.sign_bits() + bits > self.width()
    }

    /// Whether the sign bit is 0.
    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.min >= 0
    }

    /// Whether it cannot be 0.
    #[inline]
    pub fn is_nonzero(self) -> bool {
        self.ones != 0 || self.min > 0
    }

    /// Whether it is 0 or 1.
    #[inline]
    pub fn is_boolean(self) -> bool {
        self.min >= 0 && self.max <= 1
    }

    /// Whether no bit can be 1 in both.
    #[inline]
    pub fn is_disjoint(self, other: Self) -> bool {
        self.possible_ones() & other.possible_ones() == 0
    }

    /// The outcome of comparing with `other`, if it is certain.
    pub fn compare(self, condition: IntCC, other: Self) -> Option<bool> {
        let decide = |always: bool, never: bool| (always || never).then_some(always);
        match condition {
            IntCC::Equal => decide(
                self.constant().is_some() && self.constant() == other.constant(),
                (self.ones & other.zeros) | (self.zeros & other.ones) != 0
                    || self.max < other.min
                    || other.max < self.min,
            ),
            IntCC::SignedLessThan => decide(self.max < other.min, self.min >= other.max),
            IntCC::UnsignedLessThan => {
                decide(self.umax() < other.umin(), self.umin() >= other.umax())
            }
            IntCC::SignedGreaterThan | IntCC::UnsignedGreaterThan => {
                other.compare(condition.swap_args(), self)
            }
            _ => self.compare(condition.complement(), other).map(|holds| !holds),
        }
    }

    /// The possible classes as a float of `format`, which must be [`Format::of`] the value's type.
    pub fn classes(self, format: Format) -> u32 {
        u32::from(self.classes) & format.classes_of_bits(self)
    }
}
