//! Conversions to bf16, each rounded once.

use super::{HALF_ULP, SIGN};
use crate::emit::{Emitter, Machine, Note};
use crate::op::Signedness;
use crate::vector::Lane;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F16, F32, F64, I16, I32, I64, I128};
use cranelift_codegen::ir::{Opcode, Value};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::{Facts, Intrinsic};

/// The bits of 1.
const ONE: u32 = Format::BF16.one() as u32;
/// The significant bits of an f32.
const SINGLE_DIGITS: u32 = Format::F32.fraction_bits + 1;

impl Emitter<'_> {
    pub(super) fn bf16_from_float(&mut self, x: Value, facts: Facts) -> Lane {
        let may_be_nan = self.may_be_nan(x, facts);
        let single =
            if self.type_of(x) == F64 { self.odd_single(x) } else { self.reformat(F32, x) };
        if self.known(single).trailing_zeros() >= 16 {
            return self.narrow_clean(single);
        }
        let rounded =
            if may_be_nan { Lane::Packed(self.round_any(single), 1) } else { self.round(single) };
        if self.type_of(x) != F16 {
            self.annotate(rounded, Note::Rounds(x));
        }
        rounded
    }

    /// An `i16` with the sign of the bf16 `x`, which needs no rounding to be done.
    pub(super) fn sign_source(&mut self, x: Lane) -> Value {
        let Note::Rounds(source) = self.note_of(x) else { return self.lane_value(x, I16) };
        let words = self.words(source);
        self.high(words[words.len() - 1])
    }

    /// A word whose high half is the f32 `x` rounded. A NaN could carry into the sign or lose its
    /// last set bit, so it is put back, quieted.
    pub(super) fn round_any(&mut self, x: Value) -> Value {
        if let Some(word) = self.round_natively(x) {
            return word;
        }
        let bits = self.as_integer(x);
        let rounded = self.apply(Intrinsic::Bf16RoundBits, &[bits]);
        if self.machine == Machine::Cpu {
            let (is_nan, quiet) = (self.is_nan(x), self.or(bits, Format::F32.quiet_bit()));
            return self.select(is_nan, quiet, rounded);
        }
        let quotient = self.bitcast(F32, rounded);
        let guarded = self.ternary(Intrinsic::DivFixup, quotient, 1.0, x);
        self.scratch.notes[guarded] = Note::Guards(x);
        self.scratch.has_guards = true;
        // The guard may yet be dropped, so nothing may count on it to quiet a NaN.
        self.hide(guarded);
        self.as_integer(guarded)
    }

    pub(super) fn bf16_from_integer(&mut self, signedness: Signedness, x: Value) -> Lane {
        if let Some(result) = self.bf16_from_boolean(signedness, x) {
            return Lane::Alone(result);
        }
        let (signedness, x) = self.shortened(signedness, x);
        match self.type_of(x) {
            I32 if self.width(x, signedness) <= SINGLE_DIGITS + signedness.pick(1, 0) => {
                let single = self.float_of(F32, signedness, x);
                let is_exact = self.known(single).trailing_zeros() >= 16;
                if is_exact { self.narrow_clean(single) } else { self.round(single) }
            }
            I32 | I64 if self.caps.fast_f64 => self.round_through_double(signedness, x),
            I32 => self.round_word(signedness, x),
            ty => {
                let top_bits = |e: &mut Self, signedness, x| {
                    e.single_from_top_bits(signedness, x, SINGLE_DIGITS - 2)
                };
                let odd = if ty == I128 {
                    self.by_top_half(signedness, x, |e, top| top_bits(e, Signedness::Unsigned, top))
                } else {
                    top_bits(self, signedness, x)
                };
                self.round(odd)
            }
        }
    }

    /// The conversion of an integer that is 0 or 1, or else 0 or -1.
    fn bf16_from_boolean(&mut self, signedness: Signedness, x: Value) -> Option<Value> {
        if self.type_of(x) == I128 {
            return None;
        }
        let known = self.known(x);
        let (bit, one) = match self.made_by(Opcode::Ineg, x) {
            _ if known.is_boolean() => (x, ONE),
            _ if signedness == Signedness::Unsigned
                || known.sign_bits() < self.type_of(x).bits() =>
            {
                return None;
            }
            Some([bit]) if self.known(bit).is_boolean() => (bit, ONE | SIGN),
            _ => (x, ONE | SIGN),
        };
        let bit = self.made_by(Opcode::Uextend, bit).map_or(bit, |[narrow]| narrow);
        let [one, zero] = [one, 0].map(|bits| self.constant(I16, bits.into()));
        Some(self.select_half(bit, one, zero))
    }

    /// Rounds through an f64 that is exact, or for a large `i64` has a sticky low word.
    fn round_through_double(&mut self, signedness: Signedness, x: Value) -> Lane {
        let double = if self.type_of(x) == I32 {
            self.float_of(F64, signedness, x)
        } else {
            let (low, high) = self.halves(x);
            let high = self.float_of(F64, signedness, high);
            let magnitude = self.fabs(high);
            let is_large = self.fcmp(FloatCC::GreaterThanOrEqual, magnitude, 65536.0);
            // As bits, this is zero only if `low` is, and else far from both 0 and 2^32.
            let sticky = self.float_of(F32, Signedness::Unsigned, low);
            let sticky = self.as_integer(sticky);
            let low = self.select(is_large, sticky, low);
            let low = self.float_of(F64, Signedness::Unsigned, low);
            self.fma(high, 2_f64.powi(32), low)
        };
        // Adding a multiple of itself pushes all but 8 of its bits off the end.
        let shift = 2_f64.powi((Format::F64.fraction_bits - Format::BF16.fraction_bits) as i32);
        let shift = self.constant(F64, shift.to_bits());
        let raised = self.fma(double, shift, double);
        let rounded = self.residual(double, shift, raised);
        let single = self.reformat(F32, rounded);
        self.narrow_clean(single)
    }

    /// Rounds through f32, and breaks a tie there by the error of that first rounding.
    fn round_word(&mut self, signedness: Signedness, x: Value) -> Lane {
        let single = self.float_of(F32, signedness, x);
        let back = self.word_of(signedness, single);
        if signedness == Signedness::Signed {
            let error = self.sub(x, back);
            let error = self.low(error);
            return self.round_with_error(single, error);
        }
        let bits = self.as_integer(single);
        let odd = self.bit(bits, 16);
        let nudged = self.add(x, odd);
        let up = self.icmp(IntCC::UnsignedGreaterThan, nudged, back);
        let (biased, up) = (self.add(bits, HALF_ULP - 1), self.unsigned(I32, up));
        let rounded = self.add(biased, up);
        Lane::Packed(rounded, 1)
    }
}
