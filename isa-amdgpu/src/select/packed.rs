//! Arithmetic on pairs: `i16x2`, `f16x2` and `f32x2`.

use super::Selector;
use super::patterns::{Operation, both_orders};
use super::sign::Term;
use super::valu::Source;
use super::values::constant_of;
use crate::mir::{Class, Operand, Place};
use cranelift_codegen::ir::{Inst, Opcode as Clif, Value, types};
use halfwave_gpu_ir::{Intrinsic, Result};
use halfwave_machine_code::{Opcode, OperandType, Part};
use smallvec::SmallVec;

const HALF_ONE: u32 = 0x3c00;

impl Selector<'_> {
    pub(super) fn packed(
        &mut self,
        inst: Inst,
        operation: Operation,
        args: &[Value],
    ) -> Result<()> {
        use {Opcode::*, Operation::Intrinsic as Call, Operation::Plain};
        let result = self.dfg.first_result(inst);
        let lane = self.type_of(result).lane_type();
        let pick = |half, single| if lane == types::F16 { half } else { single };
        let mut terms: SmallVec<[Term; 3]> = args.iter().map(|&arg| arg.into()).collect();
        let row = super::integer::binary(operation);
        let product = || {
            both_orders([args[0], args[1]])
                .into_iter()
                .find_map(|[a, b]| Some((self.absorb(a, Clif::Imul)?, b)))
        };
        let opcode = match operation {
            _ if let Some(fused) = self.multiply_add_terms(result) => {
                terms = fused.into();
                pick(VPkFmaF16, VPkFmaF32)
            }
            Plain(Clif::Iadd) if let Some(([x, y], addend)) = product() => {
                terms = [x, y, addend].map(Term::from).into();
                VPkMadU16
            }
            Plain(opcode @ (Clif::Fadd | Clif::Fsub)) => {
                terms[1].negated = opcode == Clif::Fsub;
                pick(VPkAddF16, VPkAddF32)
            }
            Plain(Clif::Fmul) | Call(Intrinsic::Canonicalize) => pick(VPkMulF16, VPkMulF32),
            Call(Intrinsic::Minnum) => VPkMinF16,
            Call(Intrinsic::Maxnum) => VPkMaxF16,
            _ => row.as_ref().and_then(|row| row.packed).ok_or_else(|| self.illegal(inst))?,
        };
        let mut sources: SmallVec<[Source; 3]> =
            terms.into_iter().map(|term| self.packed_source(term)).collect();
        if opcode == VPkFmaF32 && self.target.processor.errata.packed_fma_high_factor {
            let factor = &mut sources[1];
            if factor.op_sel {
                factor.words = [self.in_vector(factor.words[1]), Operand::UNDEFINED];
                (factor.op_sel, factor.op_sel_hi) = (false, Some(false));
            }
        }
        if operation == Call(Intrinsic::Canonicalize) {
            sources.push(Source { op_sel_hi: Some(false), ..HALF_ONE.into() });
        }
        if row.as_ref().is_some_and(|row| row.shifts) {
            sources.swap(0, 1);
        }
        let draft = self.draft(opcode, &sources, row.is_some_and(|row| row.saturates));
        let words = self.complete(draft).words;
        self.define(result, &words[..self.word_count(result)]);
        Ok(())
    }

    /// Selects `fneg` and `fabs` of a pair.
    pub(super) fn packed_sign_operation(&mut self, result: Value, opcode: Clif, operand: Value) {
        let signs = if self.word_count(result) == 1 { 0x8000_8000 } else { 0x8000_0000 };
        let (operand, opcode, mask) = match (opcode, self.operands(operand, Clif::Fabs)) {
            (Clif::Fneg, Some([inner])) => (inner, Clif::Bor, signs),
            (Clif::Fneg, None) => (operand, Clif::Bxor, signs),
            _ => (operand, Clif::Band, !signs),
        };
        let mut words = self.words(operand);
        for word in &mut words {
            *word = self.bitwise(opcode, *word, Operand::constant(mask));
        }
        self.define(result, &words);
    }

    /// A pair, with the negations and the shuffle behind it as modifiers where they can be.
    fn packed_source(&mut self, Term { mut value, negated }: Term) -> Source {
        let lane = self.type_of(value).lane_type();
        let mut negations = [negated; 2];
        loop {
            let bits = self.uncast(value);
            let signs = |&(_, mask): &(Value, u64)| lane == types::F16 && mask & !0x8000_8000 == 0;
            let (inner, flips) = match self
                .operands(bits, Clif::Fneg)
                .filter(|_| self.type_of(bits).lane_type() == lane)
            {
                Some([inner]) => (inner, [true; 2]),
                None if let Some((inner, mask)) =
                    self.with_constant(bits, Clif::Bxor).filter(signs) =>
                {
                    (inner, [mask & 0x8000 != 0, mask >> 31 != 0])
                }
                None => break,
            };
            (value, negations) = (inner, [0, 1].map(|element| negations[element] ^ flips[element]));
        }
        let source = if lane == types::F32 {
            self.word_pair_source(value)
        } else {
            self.half_pair_source(value, lane == types::F16)
        };
        Source { neg: negations[0], abs: negations[1], ..source }
    }

    fn word_pair_source(&mut self, value: Value) -> Source {
        match self.pair(value) {
            [low, high] if low == high || high.place == Place::Undefined => {
                // A scalar's pair starts at an even register.
                let odd = low.dword % 2 == 1;
                let words = if odd {
                    [low.at_dword(low.dword - 1), low]
                } else {
                    [low, Operand::UNDEFINED]
                };
                Source { op_sel: odd, op_sel_hi: Some(odd), ..words.into() }
            }
            pair => pair.into(),
        }
    }

    fn half_pair_source(&mut self, value: Value, is_float: bool) -> Source {
        let word = self.piece(value);
        if let Some(bits) = constant_of(word) {
            let ty = if is_float { OperandType::PackedF16 } else { OperandType::PackedI16 };
            let half = [bits & 0xffff, bits as i16 as u32]
                .into_iter()
                .find(|&half| self.inline(half.into(), ty).is_some());
            return match half.filter(|_| bits >> 16 == bits & 0xffff) {
                Some(half) => Source { op_sel_hi: Some(false), ..half.into() },
                None => word.into(),
            };
        }
        let Some(halves) = self.operands::<2>(self.uncast(value), Clif::Iconcat) else {
            return word.into();
        };
        let [low, high] = halves.map(|half| self.piece(half));
        let [low, high] = [[low, high], [high, low]]
            .map(|[own, other]| if own.place == Place::Undefined { other } else { own });
        let register = low.with_part(Part::Whole);
        match self.class_of(low) {
            Some(_) if register != high.with_part(Part::Whole) => word.into(),
            Some(Class::HALF) => low.into(),
            Some(_) => Source {
                op_sel: low.part == Part::High,
                op_sel_hi: Some(high.part == Part::High),
                ..register.into()
            },
            None => word.into(),
        }
    }
}
