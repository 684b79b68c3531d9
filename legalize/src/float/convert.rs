//! Conversions among all integer and float types, each rounded once.
//!
//! Where a conversion takes two steps, the first rounds to odd: it drops bits but sets the last
//! kept one if any was set. With two bits to spare, the second step then rounds as if alone.

use crate::emit::{Emitter, Operand};
use crate::op::{Op, Signedness};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F16, F32, F64, I16, I32, I64, I128};
use cranelift_codegen::ir::{Opcode, TrapCode, Type, Value};
use halfwave_gpu_ir::Intrinsic;

impl Emitter<'_> {
    /// Expands `op`, if it is a conversion to or from a float.
    pub fn expand_conversion(&mut self, op: Op, x: Value, ty: Type) -> Option<Value> {
        use Opcode::*;
        use Signedness::{Signed, Unsigned};
        Some(match op {
            Op::Clif(Fpromote) => {
                let single = self.reformat(F32, x);
                self.reformat(ty, single)
            }
            Op::Clif(Fdemote) => {
                let single = self.odd_single(x);
                self.reformat(ty, single)
            }
            Op::Clif(FcvtFromSint) => self.float_from_integer(ty, Signed, x),
            Op::Clif(FcvtFromUint) => self.float_from_integer(ty, Unsigned, x),
            Op::Gpu(Intrinsic::ToSint) => self.truncate(ty, Signed, x),
            Op::Gpu(Intrinsic::ToUint) => self.truncate(ty, Unsigned, x),
            Op::Clif(FcvtToSintSat) => self.truncate_saturating(ty, Signed, x),
            Op::Clif(FcvtToUintSat) => self.truncate_saturating(ty, Unsigned, x),
            Op::Clif(FcvtToSint) => self.truncate_or_trap(ty, Signed, x),
            Op::Clif(FcvtToUint) => self.truncate_or_trap(ty, Unsigned, x),
            _ => return None,
        })
    }

    /// An f32 that rounds to `f16` or bf16 as the f64 `x` does: its fraction is rounded to odd at
    /// 12 bits. The low word can stay, as the cleared bits above it take any carry.
    pub fn odd_single(&mut self, x: Value) -> Value {
        let bits = self.as_integer(x);
        let (low, high) = self.halves(bits);
        let dropped = self.and(high, 0xff);
        let dropped = self.or(dropped, low);
        let sticky = self.umin(dropped, 1);
        let (sticky, kept) = (self.shl(sticky, 8), self.and(high, !0xff));
        let high = self.or(sticky, kept);
        let odd = self.join(F64, &[low, high]);
        self.reformat(F32, odd)
    }

    /// `x` in the smallest of `i32`, `i64` and `i128` that holds it, and how to read that.
    pub fn shortened(&mut self, signedness: Signedness, x: Value) -> (Signedness, Value) {
        let signedness = self.signedness_of(x, signedness);
        let bits = self.width(x, signedness);
        let ty = [I32, I64].into_iter().find(|ty| bits <= ty.bits()).unwrap_or(I128);
        (signedness, self.resize(ty, signedness, x))
    }

    fn float_from_integer(&mut self, ty: Type, signedness: Signedness, x: Value) -> Value {
        if ty == F16 && self.caps.alu16 && self.width(x, signedness) <= 16 {
            let short = self.resize(I16, signedness, x);
            return self.float_of(F16, signedness, short);
        }
        let (signedness, x) = self.shortened(signedness, x);
        match (self.type_of(x), ty) {
            // An integer that is inexact in f32 overflows f16.
            (I64, F16) if signedness == Signedness::Signed => {
                let (low, high) = self.halves(x);
                let sign = self.sign_mask(low);
                let (fits, huge) = (self.icmp(IntCC::Equal, high, sign), self.sign_mask(high));
                let huge = self.xor(huge, i32::MAX);
                let word = self.select(fits, low, huge);
                self.float_of(F16, signedness, word)
            }
            (I64, F16) => {
                let single = self.approximate(F32, signedness, x);
                self.reformat(F16, single)
            }
            (_, F16) => {
                let single = self.float_of(F32, signedness, x);
                self.reformat(F16, single)
            }
            (I32, _) => self.float_of(ty, signedness, x),
            (I64, F64) => self.approximate(F64, signedness, x),
            (I64, _) if signedness == Signedness::Signed => {
                self.single_from_top_bits(signedness, x, 29)
            }
            _ => {
                self.by_top_half(signedness, x, |e, top| e.float_of(ty, Signedness::Unsigned, top))
            }
        }
    }

    /// The `i64` `x` rounded to odd at about `digits` bits, and then to f32.
    pub fn single_from_top_bits(&mut self, signedness: Signedness, x: Value, digits: u32) -> Value {
        // The estimate's exponent is off by at most one wherever bits are dropped.
        let estimate = self.approximate(F32, signedness, x);
        let length = self.exponent(estimate);
        let digits = digits.value(self, I32);
        let excess = self.apply(Intrinsic::UsubSat, &[length, digits]);
        let top = self.shift_right(signedness, x, excess);
        let restored = self.shl(top, excess);
        let is_inexact = self.icmp(IntCC::NotEqual, restored, x);
        let (word, sticky) = (self.low(top), self.unsigned(I32, is_inexact));
        let odd = self.or(word, sticky);
        let fraction = self.float_of(F32, Signedness::Signed, odd);
        self.ldexp(fraction, excess)
    }

    /// Converts `x` through its top bits, rounded to odd in an unsigned integer of half the width.
    pub fn by_top_half(
        &mut self,
        signedness: Signedness,
        x: Value,
        convert: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let is_signed = signedness == Signedness::Signed;
        let magnitude = if is_signed { self.apply(Opcode::Iabs, &[x]) } else { x };
        let high = self.high(magnitude);
        let zeros = self.apply(Opcode::Clz, &[high]);
        let zeros = self.unsigned(I32, zeros);
        let normal = self.shl(magnitude, zeros);
        let (dropped, top) = self.halves(normal);
        let sticky = self.umin(dropped, 1);
        let odd = self.or(top, sticky);
        let fraction = convert(self, odd);
        let half_width = self.type_of(top).bits().value(self, I32);
        let scale = self.sub(half_width, zeros);
        let result = self.ldexp(fraction, scale);
        if !is_signed {
            return result;
        }
        let top = self.high(x);
        let (is_negative, negated) = (self.icmp(IntCC::SignedLessThan, top, 0), self.fneg(result));
        self.select(is_negative, negated, result)
    }

    /// `x` truncated; any value if that does not fit. But NaN gives 0, and so does a negative
    /// number if the result is unsigned and at least a word.
    fn truncate(&mut self, ty: Type, signedness: Signedness, x: Value) -> Value {
        let saturating = signedness.pick(Opcode::FcvtToSintSat, Opcode::FcvtToUintSat);
        let integer = match (self.type_of(x), ty) {
            (F16, _) if self.caps.alu16 && ty.bits() <= 16 => self.convert(I16, saturating, &[x]),
            (F16, _) => {
                let single = self.reformat(F32, x);
                self.word_of(signedness, single)
            }
            (F32, I64) if signedness == Signedness::Signed => {
                self.truncate_by_shift(ty, signedness, x)
            }
            (_, I64) => self.truncate_by_words(signedness, x),
            (_, I128) => self.truncate_by_shift(ty, signedness, x),
            _ => self.word_of(signedness, x),
        };
        self.resize(ty, signedness, integer)
    }

    /// The low word is exact in an f64, and in an f32 if `x` is not negative.
    fn truncate_by_words(&mut self, signedness: Signedness, x: Value) -> Value {
        let x = if signedness == Signedness::Signed { self.trunc(x) } else { x };
        let scaled = self.ldexp(x, -32);
        let high = self.apply(signedness.pick(Opcode::Floor, Opcode::Trunc), &[scaled]);
        let low = self.fma(high, -(2_f64.powi(32)), x);
        let (low, high) = (self.word_of(Signedness::Unsigned, low), self.word_of(signedness, high));
        self.concat(low, high)
    }

    /// The digits of `x` fit an integer of half the width, which is then shifted into place.
    fn truncate_by_shift(&mut self, ty: Type, signedness: Signedness, x: Value) -> Value {
        let half = ty.half_width().expect("a wide integer");
        let room = (half.bits() - 1).value(self, I32);
        let length = self.exponent(x);
        let length = self.smax(length, room);
        let scale = self.sub(room, length);
        let scaled = self.ldexp(x, scale);
        let top = self.truncate(half, signedness, scaled);
        let (top, excess) = (self.resize(ty, signedness, top), self.neg(scale));
        self.shl(top, excess)
    }

    fn truncate_saturating(&mut self, ty: Type, signedness: Signedness, x: Value) -> Value {
        let x = if self.type_of(x) == F16 { self.reformat(F32, x) } else { x };
        let (_, most) = ty.bounds(signedness == Signedness::Signed);
        if ty.bits() <= 32 {
            let word = self.word_of(signedness, x);
            let limited = match signedness {
                _ if ty == I32 => word,
                Signedness::Signed => self.clamp(word, !most, most),
                Signedness::Unsigned => self.umin(word, most),
            };
            return self.unsigned(ty, limited);
        }
        let mut integer = self.truncate(ty, signedness, x);
        let bound = bound(ty, signedness);
        if signedness == Signedness::Signed {
            let is_below = self.fcmp(FloatCC::LessThan, x, -bound);
            integer = self.choose(ty, is_below, !most, integer);
        }
        let is_above = self.fcmp(FloatCC::GreaterThanOrEqual, x, bound);
        self.choose(ty, is_above, most, integer)
    }

    fn truncate_or_trap(&mut self, ty: Type, signedness: Signedness, x: Value) -> Value {
        let x = if self.type_of(x) == F16 { self.reformat(F32, x) } else { x };
        let is_nan = self.is_nan(x);
        self.trap_if(is_nan, TrapCode::BAD_CONVERSION_TO_INTEGER);
        let (whole, bound) = (self.trunc(x), bound(ty, signedness));
        let is_below = self.fcmp(FloatCC::LessThan, whole, signedness.pick(-bound, 0.0));
        let is_above = self.fcmp(FloatCC::GreaterThanOrEqual, whole, bound);
        let overflows = self.or(is_below, is_above);
        self.trap_if(overflows, TrapCode::INTEGER_OVERFLOW);
        self.truncate(ty, signedness, x)
    }
}

/// The least positive integer that `ty` does not hold.
fn bound(ty: Type, signedness: Signedness) -> f64 {
    2_f64.powi(ty.bits() as i32 - signedness.pick(1, 0))
}
