//! Integer division and remainder.
//!
//! Every method starts from a float reciprocal that is biased by more than its error, so that an
//! estimate errs on a known side. The bounds allow `gpu_rcp` a relative error of 3 * 2^-24 in f32
//! and 2^-22 in f64, which is more than AMD documents.

use crate::emit::{Emitter, Operand};
use crate::op::{Op, Signedness};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I32, I64, I128};
use cranelift_codegen::ir::{Opcode, TrapCode, Type, Value};
use halfwave_gpu_ir::{Facts, Intrinsic};

/// The widest dividend whose quotient one f32 multiplication gives exactly.
const FLOAT_DIVIDEND_BITS: u32 = 20;

/// Which result of a division is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Quotient,
    Remainder,
}

/// A kind of division.
#[derive(Clone, Copy)]
pub(super) struct Division {
    signedness: Signedness,
    wanted: Wanted,
    traps: bool,
}

impl Division {
    pub fn of(op: Op) -> Option<Self> {
        use Signedness::{Signed, Unsigned};
        use Wanted::{Quotient, Remainder};
        let (signedness, wanted) = match op {
            Op::Clif(Opcode::Udiv) | Op::Gpu(Intrinsic::Udiv) => (Unsigned, Quotient),
            Op::Clif(Opcode::Sdiv) | Op::Gpu(Intrinsic::Sdiv) => (Signed, Quotient),
            Op::Clif(Opcode::Urem) | Op::Gpu(Intrinsic::Urem) => (Unsigned, Remainder),
            Op::Clif(Opcode::Srem) | Op::Gpu(Intrinsic::Srem) => (Signed, Remainder),
            _ => return None,
        };
        Some(Self { signedness, wanted, traps: matches!(op, Op::Clif(_)) })
    }
}

impl Emitter<'_> {
    pub(super) fn divide(&mut self, division: Division, a: Value, b: Value, facts: Facts) -> Value {
        let Division { signedness, wanted, traps } = division;
        if traps {
            self.trap_on_bad_division(division, a, b);
        }
        let may_be_negative =
            |e: &mut Self, x| e.signedness_of(x, signedness) == Signedness::Signed;
        let signedness = Signedness::when(may_be_negative(self, a) || may_be_negative(self, b));
        // The quotient of the least number by -1 needs one more bit.
        let dividend_bits = self.width(a, signedness);
        let bits = (dividend_bits + signedness.pick(1, 0)).max(self.width(b, signedness));
        let ty = self.type_of(a);
        let working =
            [I32, I64].into_iter().find(|t| bits.min(ty.bits()) <= t.bits()).unwrap_or(I128);
        let (a, b) = (self.resize(working, signedness, a), self.resize(working, signedness, b));
        let magnitude_bits = dividend_bits - signedness.pick(1, 0);
        let result = match self.bits(b).filter(|&divisor| divisor != 0) {
            Some(_) => self.divide_by_constant(signedness, wanted, a, b, facts),
            None if working == I32 && magnitude_bits <= FLOAT_DIVIDEND_BITS => {
                let quotient = self.divide_small(signedness, a, b);
                self.result_from_quotient(wanted, quotient, a, b)
            }
            None if working == I64 => self.divide_pairs(signedness, wanted, a, b, magnitude_bits),
            None => self.divide_any(signedness, wanted, a, b, magnitude_bits),
        };
        self.resize(ty, signedness, result)
    }

    fn divide_any(
        &mut self,
        signedness: Signedness,
        wanted: Wanted,
        a: Value,
        b: Value,
        bits: u32,
    ) -> Value {
        match signedness {
            Signedness::Signed => self.divide_signed(wanted, a, b, bits),
            Signedness::Unsigned => self.divide_unsigned(wanted, a, b, bits),
        }
    }

    /// Indices of 64 bits nearly always fit in a word, and then take a third of the work.
    fn divide_pairs(
        &mut self,
        signedness: Signedness,
        wanted: Wanted,
        a: Value,
        b: Value,
        bits: u32,
    ) -> Value {
        let ((dividend, high), (divisor, other)) = (self.halves(a), self.halves(b));
        if signedness == Signedness::Unsigned && bits <= 32 {
            let (result, is_greater) = (
                self.divide_unsigned(wanted, dividend, divisor, bits),
                self.icmp(IntCC::NotEqual, other, 0),
            );
            let untouched = if wanted == Wanted::Quotient { 0.value(self, I32) } else { dividend };
            let result = self.select(is_greater, untouched, result);
            return self.unsigned(I64, result);
        }
        let high = self.or(high, other);
        let is_wide = self.icmp(IntCC::NotEqual, high, 0);
        let wide = |this: &mut Self| [this.divide_any(signedness, wanted, a, b, bits)];
        let narrow = |this: &mut Self| {
            let result = this.divide_unsigned(wanted, dividend, divisor, 32);
            [this.unsigned(I64, result)]
        };
        self.either(is_wide, [I64], wide, narrow)[0]
    }

    fn trap_on_bad_division(&mut self, division: Division, a: Value, b: Value) {
        let is_zero = self.icmp(IntCC::Equal, b, 0);
        self.trap_if(is_zero, TrapCode::INTEGER_DIVISION_BY_ZERO);
        if division.signedness == Signedness::Signed && division.wanted == Wanted::Quotient {
            let negates = self.icmp(IntCC::Equal, b, -1);
            let is_least = self.icmp(IntCC::Equal, a, self.type_of(a).bounds(true).0);
            let overflows = self.and(is_least, negates);
            self.trap_if(overflows, TrapCode::INTEGER_OVERFLOW);
        }
    }

    pub(super) fn result_from_quotient(
        &mut self,
        wanted: Wanted,
        q: Value,
        a: Value,
        b: Value,
    ) -> Value {
        if wanted == Wanted::Quotient {
            return q;
        }
        let product = self.mul(q, b);
        self.sub(a, product)
    }

    /// The estimate is too high by less than 2^-20 of itself, so it never reaches the next integer.
    fn divide_small(&mut self, signedness: Signedness, a: Value, b: Value) -> Value {
        let (dividend, divisor) =
            (self.float_of(F32, signedness, a), self.float_of(F32, signedness, b));
        let reciprocal = self.rcp(divisor);
        let raised = self.fmul(reciprocal, 1.0 + 2_f64.powi(-21));
        let estimate = self.fmul(dividend, raised);
        self.word_of(signedness, estimate)
    }

    fn divide_signed(&mut self, wanted: Wanted, a: Value, b: Value, bits: u32) -> Value {
        let [dividend, divisor] = [a, b].map(|x| self.apply(Opcode::Iabs, &[x]));
        let magnitude = self.divide_unsigned(wanted, dividend, divisor, bits);
        let signed_like = if wanted == Wanted::Quotient { self.xor(a, b) } else { a };
        let sign = self.sign_mask(signed_like);
        self.negate_by(magnitude, sign)
    }

    /// Divides `a`, which is at most 2 to the power `bits`.
    fn divide_unsigned(&mut self, wanted: Wanted, a: Value, b: Value, bits: u32) -> Value {
        let (mut quotient, mut remainder, corrections) = if self.type_of(a) == I32 {
            let reciprocal = self.integer_reciprocal(b);
            let quotient = self.umulhi(a, reciprocal);
            let remainder = self.result_from_quotient(Wanted::Remainder, quotient, a, b);
            (quotient, remainder, if bits < 32 { 1 } else { 2 })
        } else {
            let (quotient, remainder) = self.divide_by_digits(a, b, bits);
            (quotient, remainder, 1)
        };
        for left in (0..corrections).rev() {
            if wanted == Wanted::Quotient {
                let is_short = self.icmp(IntCC::UnsignedGreaterThanOrEqual, remainder, b);
                let step = self.unsigned(self.type_of(a), is_short);
                quotient = self.add(quotient, step);
            }
            if wanted == Wanted::Remainder || left > 0 {
                // A difference that wraps is the greater one.
                let reduced = self.sub(remainder, b);
                remainder = self.umin(remainder, reduced);
            }
        }
        if wanted == Wanted::Quotient { quotient } else { remainder }
    }

    /// 2^32 / `b`, never above it, and for `b` up to 2^31 less than 1.6 below.
    fn integer_reciprocal(&mut self, b: Value) -> Value {
        let divisor = self.float_of(F32, Signedness::Unsigned, b);
        let reciprocal = self.rcp(divisor);
        let scaled = self.fmul(reciprocal, 2_f64.powi(32) - 2_f64.powi(11));
        let estimate = self.word_of(Signedness::Unsigned, scaled);
        let negated = self.neg(b);
        let error = self.mul(negated, estimate);
        let correction = self.umulhi(estimate, error);
        self.add(estimate, correction)
    }

    /// Long division with float estimates for digits. The quotient is short by at most one.
    fn divide_by_digits(&mut self, a: Value, b: Value, bits: u32) -> (Value, Value) {
        let ty = self.type_of(a);
        let float = if self.caps.fast_f64 || ty == I128 { F64 } else { F32 };
        let divisor = self.approximate(float, Signedness::Unsigned, b);
        let estimate = self.rcp(divisor);
        // A digit is too low by less than 2^-gain of itself.
        let (reciprocal, gain) = if float == F64 {
            let error = self.residual(divisor, estimate, 1.0 - 2_f64.powi(-44));
            (self.fma(estimate, error, estimate), 42)
        } else {
            (self.fmul(estimate, 1.0 - 10.0 * 2_f64.powi(-24)), 19)
        };
        let (mut quotient, mut remainder) = (0.value(self, ty), a);
        for left in (0..=bits).rev().step_by(gain) {
            let dividend = self.approximate(float, Signedness::Unsigned, remainder);
            let digit = self.fmul(dividend, reciprocal);
            let digit_type = [I32, I64].into_iter().find(|t| left < t.bits()).unwrap_or(ty);
            let digit = self.convert(digit_type, Intrinsic::ToUint, &[digit]);
            let digit = self.unsigned(ty, digit);
            remainder = self.result_from_quotient(Wanted::Remainder, digit, remainder, b);
            quotient = if left == bits { digit } else { self.add(quotient, digit) };
        }
        (quotient, remainder)
    }

    /// An integer as a float, by its words, with two roundings for each word after the first.
    pub fn approximate(&mut self, ty: Type, signedness: Signedness, x: Value) -> Value {
        let mut words = self.words(x);
        let top = words.pop().expect("an integer has a word");
        let top = self.float_of(ty, signedness, top);
        words.into_iter().rev().fold(top, |sum, word| {
            let word = self.float_of(ty, Signedness::Unsigned, word);
            self.fma(sum, 2_f64.powi(32), word)
        })
    }
}
