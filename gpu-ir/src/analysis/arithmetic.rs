//! How integer operations act on what is [`Known`].

use super::known::{Known, low_bits, sign_extend};
use crate::Flags;

impl Known {
    fn with_bits(self, zeros: u64, ones: u64) -> Self {
        let mut known = Self::any(self.width());
        (known.zeros, known.ones) = (zeros & self.mask(), ones & self.mask());
        known
    }

    /// Bounded by the exact result's range, which `NSW` promises is not left by wrapping.
    #[inline(always)]
    fn ranged(self, min: i128, max: i128, flags: Flags) -> Self {
        if flags.contains(Flags::NSW) { self.clamped(min, max) } else { self.within(min, max) }
    }

    pub(super) fn range(self) -> (i128, i128) {
        (self.min.into(), self.max.into())
    }

    /// The bits of `self + other + carry`: a carry is known where the extreme sums agree on it.
    fn sum_bits(self, other_zeros: u64, other_ones: u64, carry: u64) -> Self {
        let most = (!self.zeros).wrapping_add(!other_zeros).wrapping_add(carry);
        let least = self.ones.wrapping_add(other_ones).wrapping_add(carry);
        let carries = !(most ^ self.zeros ^ other_zeros) | (least ^ self.ones ^ other_ones);
        let known = carries & (self.zeros | self.ones) & (other_zeros | other_ones);
        self.with_bits(!least & known, least & known)
    }

    /// The sum.
    #[inline(always)]
    pub fn plus(self, other: Self, flags: Flags) -> Self {
        let ((a, b), (c, d)) = (self.range(), other.range());
        self.sum_bits(other.zeros, other.ones, 0).ranged(a + c, b + d, flags)
    }

    /// The difference.
    pub fn minus(self, other: Self, flags: Flags) -> Self {
        let ((a, b), (c, d)) = (self.range(), other.range());
        let difference = self.sum_bits(other.ones, other.zeros, 1).ranged(a - d, b - c, flags);
        if flags.contains(Flags::NUW) { difference.at_most(self.umax()) } else { difference }
    }

    fn product_range(self, other: Self) -> (i128, i128) {
        let ((a, b), (c, d)) = (self.range(), other.range());
        let corners = [a * c, a * d, b * c, b * d];
        corners.into_iter().fold((corners[0], corners[0]), |(lo, hi), x| (lo.min(x), hi.max(x)))
    }

    /// The product.
    pub fn times(self, other: Self, flags: Flags) -> Self {
        let exact = ((self.zeros | self.ones) & (other.zeros | other.ones)).trailing_ones();
        let low = low_bits(exact.max(self.trailing_zeros() + other.trailing_zeros()));
        let product = self.ones.wrapping_mul(other.ones);
        let (min, max) = self.product_range(other);
        self.with_bits(!product & low, product & low).ranged(min, max, flags)
    }

    fn no_wrap(self, unsigned: bool, (min, max): (i128, i128)) -> Flags {
        let (least, most) = Self::any(self.width()).range();
        let signed = if least <= min && max <= most { Flags::NSW } else { Flags::NONE };
        if unsigned { signed | Flags::NUW } else { signed }
    }

    /// Which of `NUW` and `NSW` hold for the sum.
    pub fn sum_flags(self, other: Self) -> Flags {
        if self.is_disjoint(other) {
            return Flags::NUW | Flags::NSW;
        }
        let ((a, b), (c, d)) = (self.range(), other.range());
        self.no_wrap(self.umax() <= self.mask() - other.umax(), (a + c, b + d))
    }

    /// Which of `NUW` and `NSW` hold for the difference.
    pub fn difference_flags(self, other: Self) -> Flags {
        let ((a, b), (c, d)) = (self.range(), other.range());
        self.no_wrap(self.umin() >= other.umax(), (a - d, b - c))
    }

    /// Which of `NUW` and `NSW` hold for the product.
    pub fn product_flags(self, other: Self) -> Flags {
        let most = self.umax().checked_mul(other.umax());
        self.no_wrap(most.is_some_and(|most| most <= self.mask()), self.product_range(other))
    }

    /// Which of `NUW` and `NSW` hold for a left shift.
    pub fn shift_flags(self, amount: u32) -> Flags {
        let (min, max) = self.range();
        self.no_wrap(self.leading_zeros() >= amount, (min << amount, max << amount))
    }

    pub(super) fn and(self, other: Self) -> Self {
        let bits = self.with_bits(self.zeros | other.zeros, self.ones & other.ones);
        self.keeping_sign_bits(other, bits).at_most(self.umax().min(other.umax()))
    }

    pub(super) fn or(self, other: Self) -> Self {
        let bits = self.with_bits(self.zeros & other.zeros, self.ones | other.ones);
        let sum = self.umax().saturating_add(other.umax());
        self.keeping_sign_bits(other, bits).at_most(sum)
    }

    pub(super) fn xor(self, other: Self) -> Self {
        let known = (self.zeros | self.ones) & (other.zeros | other.ones);
        let ones = self.ones ^ other.ones;
        self.keeping_sign_bits(other, self.with_bits(!ones & known, ones & known))
    }

    /// A bitwise operation keeps the copies of the sign that both operands have.
    fn keeping_sign_bits(self, other: Self, mut result: Self) -> Self {
        let copies = self.sign_bits().min(other.sign_bits()) - 1;
        (result.min, result.max) = (result.min >> copies, result.max >> copies);
        result.tightened()
    }

    pub(super) fn complement(self) -> Self {
        self.with_bits(self.ones, self.zeros).clamped((!self.max).into(), (!self.min).into())
    }

    /// The least and greatest shift by `amount`, which is taken modulo the width.
    fn shifts(self, amount: Self) -> (u32, u32) {
        let limit = u64::from(self.width() - 1);
        if amount.umax() <= limit {
            (amount.umin() as u32, amount.umax() as u32)
        } else {
            ((amount.ones & limit) as u32, (!amount.zeros & limit) as u32)
        }
    }

    pub(super) fn shifted_left(self, amount: Self, flags: Flags) -> Self {
        let ((least, most), (min, max)) = (self.shifts(amount), self.range());
        let bits = if least == most {
            self.with_bits(self.zeros << least | low_bits(least), self.ones << least)
        } else {
            self.with_bits(low_bits(self.trailing_zeros() + least), 0)
        };
        bits.ranged((min << least).min(min << most), (max << least).max(max << most), flags)
    }

    pub(super) fn shifted_right(self, amount: Self) -> Self {
        let (least, most) = self.shifts(amount);
        if least != most {
            return Self::any(self.width()).at_most(self.umax() >> least);
        }
        self.with_bits(!(self.possible_ones() >> least), self.ones >> least)
            .within((self.umin() >> least).into(), (self.umax() >> least).into())
    }

    pub(super) fn shifted_right_signed(self, amount: Self) -> Self {
        let ((least, most), (min, max)) = (self.shifts(amount), self.range());
        let shift = |bits| (sign_extend(bits, self.width()) >> least) as u64;
        let (zeros, ones) =
            if least == most { (shift(self.zeros), shift(self.ones)) } else { (0, 0) };
        self.with_bits(zeros, ones)
            .clamped((min >> least).min(min >> most), (max >> least).max(max >> most))
    }

    /// The low `width` bits.
    pub fn truncated(self, width: u32) -> Self {
        Self::any(width).with_bits(self.zeros, self.ones).within(self.min.into(), self.max.into())
    }

    /// The zero extension to `width` bits.
    pub fn zero_extended(self, width: u32) -> Self {
        Self::any(width)
            .with_bits(!self.possible_ones(), self.ones)
            .within(self.umin().into(), self.umax().into())
    }

    /// The sign extension to `width` bits.
    pub fn sign_extended(self, width: u32) -> Self {
        let extend = |bits| sign_extend(bits, self.width()) as u64;
        Self::any(width)
            .with_bits(extend(self.zeros), extend(self.ones))
            .clamped(self.min.into(), self.max.into())
    }

    pub(super) fn concatenated(self, high: Self) -> Self {
        let half = self.width();
        let (min, max) = high.range();
        Self::any(2 * half)
            .with_bits(self.zeros | high.zeros << half, self.ones | high.ones << half)
            .clamped(min << half | i128::from(self.umin()), max << half | i128::from(self.umax()))
    }
}
