//! The sign of a float: as a free modifier of a source, or as an operation on bits.

use super::Selector;
use super::valu::Source;
use super::values::split_constant;
use crate::mir::Operand;
use cranelift_codegen::ir::{Opcode as Clif, Value, types};
use halfwave_gpu_ir::Operands;
use halfwave_machine_code::Part;

/// A value, or its negation.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub value: Value,
    pub negated: bool,
}

impl From<Value> for Term {
    fn from(value: Value) -> Self {
        Self { value, negated: false }
    }
}

/// A value under the modifiers that an instruction can apply for free.
#[derive(Clone, Copy)]
pub(super) struct Modified {
    pub value: Value,
    pub neg: bool,
    pub abs: bool,
}

impl Selector<'_> {
    /// Looks through changes of the sign bit, however they are spelled.
    pub(super) fn modified(&self, Term { value, negated }: Term) -> Modified {
        let ty = self.type_of(value);
        let sign = 1 << (ty.bits() - 1);
        let mut found = Modified { value, neg: negated, abs: false };
        loop {
            let bits = self.uncast(found.value);
            let Some(inst) = self.producer(bits).filter(|_| !self.type_of(bits).is_vector()) else {
                return found;
            };
            let args = self.dfg.operands(inst);
            let has_mask = |mask| self.clif.constant(args[1]) == Some(mask);
            let (flips, clears) = match self.dfg.insts[inst].opcode() {
                Clif::Fneg => (true, false),
                Clif::Fabs => (false, true),
                Clif::Bxor if has_mask(sign) => (true, false),
                Clif::Band if has_mask(sign - 1) => (false, true),
                Clif::Bor if has_mask(sign) => (true, true),
                _ => return found,
            };
            found = Modified {
                value: args[0],
                neg: found.neg ^ (flips && !found.abs),
                abs: found.abs || clears,
            };
        }
    }

    pub(super) fn float_source(&mut self, value: impl Into<Term>) -> Source {
        let modified = self.modified(value.into());
        self.modified_source(modified)
    }

    pub(super) fn modified_source(&mut self, Modified { value, neg, abs }: Modified) -> Source {
        if let Some(bits) = self.clif.constant(value) {
            let sign = 1 << (self.type_of(value).bits() - 1);
            return split_constant(
                if abs { bits & !sign } else { bits } ^ if neg { sign } else { 0 },
            )
            .into();
        }
        let words = self.words(value);
        Source {
            neg,
            abs,
            ..[words[0], words.get(1).copied().unwrap_or(Operand::UNDEFINED)].into()
        }
    }

    /// Selects `fneg`, `fabs` and `fcopysign`, as operations on bits.
    pub(super) fn sign_operation(&mut self, result: Value, opcode: Clif, args: &[Value]) {
        let ty = self.type_of(result);
        if ty.is_vector() {
            return self.packed_sign_operation(result, opcode, args[0]);
        }
        let sign_bit = 1 << (ty.bits().min(32) - 1);
        let [sign, magnitude] = [sign_bit, sign_bit - 1].map(Operand::constant);
        let Modified { value, neg, abs } =
            self.modified(if opcode == Clif::Fcopysign { args[0] } else { result }.into());
        let mut words = self.words(value);
        let top = words.len() - 1;
        words[top] = if opcode == Clif::Fcopysign {
            let pieces = [magnitude, words[top], self.words(args[1])[top]];
            match self.as_high_words(pieces).filter(|_| ty == types::F16) {
                Some([mask, yes, no]) => self.bit_select(mask, yes, no).with_part(Part::High),
                None => self.bit_select(pieces[0], pieces[1], pieces[2]),
            }
        } else {
            let (opcode, mask) = match (neg, abs) {
                (false, false) => return self.define(result, &words),
                (true, false) => (Clif::Bxor, sign),
                (false, true) => (Clif::Band, magnitude),
                (true, true) => (Clif::Bor, sign),
            };
            if ty == types::F16 {
                self.narrow_bitwise(opcode, words[top], mask, 16)
            } else {
                self.bitwise(opcode, words[top], mask)
            }
        };
        self.define(result, &words);
    }
}
