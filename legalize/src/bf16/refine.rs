//! A second walk over legal code, which shortens roundings to bf16.
//!
//! It drops the NaN guard of a rounding whose operand cannot need it, and recognises roundings that
//! a front end spelled with integers. It runs last, as those are simplest to see lane by lane.

use super::HALF_ULP;
use super::payload::Payload;
use crate::emit::{Emitter, Item, Note};
use crate::op::Op;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, I16, I32};
use cranelift_codegen::ir::{Inst, Opcode, Value};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::{Denormals, Intrinsic};

impl Emitter<'_> {
    pub fn refine_roundings(&mut self) {
        if !self.scratch.has_guards && !self.has_constant(I32, (HALF_ULP - 1).into()) {
            return;
        }
        let code = std::mem::take(&mut self.scratch.code);
        self.scratch.code.reserve(code.len());
        self.find_payloads(&code);
        for item in code {
            let inst = match item {
                Item::Inst(inst) => inst,
                Item::Block(block) => {
                    self.enter(block);
                    continue;
                }
            };
            self.line = self.function.lines[inst];
            self.update_operands(inst);
            match self.refined(inst) {
                Some(value) => {
                    let result = self.dfg().first_result(inst);
                    self.scratch.payloads[value] = self.payload(result);
                    self.replace(result, value);
                }
                None => self.keep(inst),
            }
        }
    }

    fn refined(&mut self, inst: Inst) -> Option<Value> {
        let &[result] = self.dfg().inst_results(inst) else { return None };
        match (self.dfg().insts[inst].opcode(), self.type_of(result)) {
            (Opcode::Call, F32) => {
                let Note::Guards(x) = self.scratch.notes[result] else { return None };
                let [rounded, _, current] = self.made_by(Intrinsic::DivFixup, result)?;
                match self.payload(x) {
                    Payload::Clean => Some(current),
                    Payload::CleanIfNan => Some(rounded),
                    Payload::Any => None,
                }
            }
            (Opcode::Iadd, I32) => {
                let x = self.spelled_rounding(result)?;
                Some(self.apply(Intrinsic::Bf16RoundBits, &[x]))
            }
            (opcode @ (Opcode::Ushr | Opcode::Band), I32) => {
                let (word, constant) = self.made_with_constant(opcode, result)?;
                let reads_high_half =
                    if opcode == Opcode::Ushr { constant == 16 } else { constant as u16 == 0 };
                let (x, rounded) = self.sticky_nan_rounding(word).filter(|_| reads_high_half)?;
                let word = self.round_keeping_nan(x, rounded);
                let constant = self.constant(I32, constant);
                Some(self.apply(opcode, &[word, constant]))
            }
            _ => None,
        }
    }

    /// `x`, if `sum` is `x + 0x7fff + (x >> 16 & 1)` in any order.
    fn spelled_rounding(&self, sum: Value) -> Option<Value> {
        let [a, b] = self.made_by(Opcode::Iadd, sum)?;
        [(a, b), (b, a)].into_iter().find_map(|(inner, outer)| {
            let [first, second] = self.made_by(Opcode::Iadd, inner)?;
            let mut terms = [first, second, outer];
            let bias =
                terms.iter().position(|&term| self.bits(term) == Some((HALF_ULP - 1).into()))?;
            terms.swap(bias, 2);
            let [x, y, _] = terms;
            [(x, y), (y, x)].into_iter().find_map(|(x, odd)| self.is_bit_16(odd, x).then_some(x))
        })
    }

    fn is_bit_16(&self, bit: Value, x: Value) -> bool {
        self.made_with_constant(Opcode::Band, bit).is_some_and(|(shifted, mask)| {
            let half =
                self.made_by(Opcode::Uextend, shifted).and_then(|[half]| self.high_half_of(half));
            mask == 1
                && (self.made_with_constant(Opcode::Ushr, shifted) == Some((x, 16))
                    || half == Some(x))
        })
    }

    /// The integer and the choices for zero and for the rest, if `value` selects by such a test.
    fn select_on_zero(&self, value: Value) -> Option<[Value; 3]> {
        let [condition, yes, no] = self.made_by(Opcode::Select, value)?;
        let tested = |test| self.tested_for_zero(test, condition);
        Some(match tested(IntCC::Equal) {
            Some(integer) => [integer, yes, no],
            None => [tested(IntCC::NotEqual).unwrap_or(condition), no, yes],
        })
    }

    /// `x` and its plain rounding, if `word` is tinygrad's rounding of it:
    /// `-x & 0x7f800000 ? rounded : x & 0xffff ? x | 0x10000 : x`.
    /// The first test fails just for NaN and for zero, where both ways give the same.
    fn sticky_nan_rounding(&self, word: Value) -> Option<(Value, Value)> {
        let [exponent, special, rounded] = self.select_on_zero(word)?;
        let [x] = self.made_by(Intrinsic::Bf16RoundBits, rounded)?;
        let (negated, mask) = self.made_with_constant(Opcode::Band, exponent)?;
        let is_negated = self.made_by(Opcode::Ineg, negated) == Some([x])
            || self.made_with_constant(Opcode::Imul, negated) == Some((x, u32::MAX.into()))
            || self
                .made_by(Opcode::Isub, negated)
                .is_some_and(|[a, b]| self.bits(a) == Some(0) && b == x);
        let [low, unchanged, sticky] = self.select_on_zero(special)?;
        let low = self.made_by(Opcode::Uextend, low).map_or(low, |[half]| half);
        let is_low_half = self.made_with_constant(Opcode::Band, low) == Some((x, 0xffff))
            || self.low_half_of(low) == Some(x);
        let is_sticky = self.made_with_constant(Opcode::Bor, sticky) == Some((x, 1 << 16));
        (is_negated && mask == Format::F32.infinity() && is_low_half && unchanged == x && is_sticky)
            .then_some((x, rounded))
    }

    /// A word whose high half is `rounded`'s, or for NaN `x`'s with a sticky bit for the low half.
    fn round_keeping_nan(&mut self, x: Value, rounded: Value) -> Value {
        use Opcode::{Fadd, Fma, Fmul, Fsub};
        if self.payload(x) <= Payload::CleanIfNan {
            return rounded;
        }
        let single = self.bitcast(F32, x);
        // The payload of a NaN from arithmetic is unspecified, so its low half may as well be zero.
        // The guard is arithmetic too, and must not flush what was kept.
        if self.function.float_mode.f32_denormals != Denormals::FlushOperands
            && matches!(
                self.maker(single),
                Some(Op::Clif(Fadd | Fsub | Fmul | Fma) | Op::Gpu(Intrinsic::Fmuladd))
            )
        {
            return self.round_any(single);
        }
        // For NaN, 0xffff carries exactly if a low bit is set, and becomes 0 if bit 16 is set.
        let is_nan = self.is_nan(single);
        let bias = self.choose(I16, is_nan, 0xffff, HALF_ULP - 1);
        let odd = self.bit(x, 16);
        let odd = self.low(odd);
        let bias = self.add(bias, odd);
        let bias = self.unsigned(I32, bias);
        self.add(x, bias)
    }
}
