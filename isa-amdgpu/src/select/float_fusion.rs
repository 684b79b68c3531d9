//! One instruction for two or more floating-point operations.

use super::Selector;
use super::float::{by_width, direct};
use super::patterns::{Operation, both_orders};
use super::sign::{Modified, Term};
use super::valu::Source;
use super::values::constant_of;
use crate::mir::{Idiom, Operand};
use cranelift_codegen::ir::{Opcode as Clif, Type, Value, types};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::selection::may_contract;
use halfwave_gpu_ir::{Denormals, Flags, Intrinsic};
use halfwave_machine_code::{Opcode, OperandClass, OperandType, Part, Slot};

impl Selector<'_> {
    pub(super) fn fuse_float(
        &mut self,
        result: Value,
        operation: Operation,
        args: &[Value],
    ) -> Option<[Operand; 2]> {
        use {Operation::Intrinsic as Call, Operation::Plain};
        let word = match operation {
            Plain(Clif::Fdemote)
                if self.type_of(result) == types::F16
                    && self.is_sole(args[0])
                    && self.may_round_once_or_twice(args[0], result) =>
            {
                self.mix(args[0], types::F16)?
            }
            Plain(Clif::Fadd | Clif::Fsub | Clif::Fmul | Clif::Fma) | Call(Intrinsic::Fmuladd) => {
                match self.mix(result, types::F32) {
                    Some(word) => word,
                    None => {
                        return self
                            .multiply_add_terms(result)
                            .map(|terms| self.fused_multiply_add(result, terms));
                    }
                }
            }
            Call(outer @ (Intrinsic::Minnum | Intrinsic::Maxnum)) => {
                both_orders([args[0], args[1]])
                    .into_iter()
                    .find_map(|[inner, other]| self.min_max(outer, inner, other))?
            }
            _ => return None,
        };
        Some([word; 2])
    }

    /// The terms of `a * b + c`, if `result` is that or may be contracted to it.
    pub(super) fn multiply_add_terms(&self, result: Value) -> Option<[Term; 3]> {
        let inst = self.producer(result)?;
        let (operation, args) = (self.operation(inst), self.dfg.inst_args(inst));
        if operation == Clif::Fma.into() || operation == Intrinsic::Fmuladd.into() {
            return Some([args[0], args[1], args[2]].map(Term::from));
        }
        let subtracts = operation == Clif::Fsub.into();
        if !subtracts && operation != Clif::Fadd.into() {
            return None;
        }
        let terms = [args[0].into(), Term { value: args[1], negated: subtracts }];
        [terms, [terms[1], terms[0]]].into_iter().find_map(|[mut product, addend]| {
            if let Some([value]) = self.absorb(product.value, Clif::Fneg) {
                product = Term { value, negated: !product.negated };
            }
            let [a, b] = self.absorb(product.value, Clif::Fmul).or_else(|| {
                let is_only_added = !self.tables.demand.uses[product.value].is_not_added;
                let factors = self.operands(product.value, Clif::Fmul);
                factors.filter(|_| is_only_added && !self.clif.is_strict && args[0] != args[1])
            })?;
            self.producer(product.value).filter(|&fmul| may_contract(self.clif, fmul, inst))?;
            Some([Term { value: a, negated: product.negated }, b.into(), addend])
        })
    }

    /// Whether the unfused `v_mad`, which flushes denormals, may compute `result`.
    fn may_use_mad(&self, result: Value) -> bool {
        self.clif.float_mode.f32_denormals == Denormals::Flush
            && self.operands::<3>(result, Clif::Fma).is_none()
    }

    /// The same for `v_mad_mix`, which flushes f16 denormals too.
    fn may_use_mad_mix(&self, result: Value) -> bool {
        self.may_use_mad(result) && self.clif.float_mode.f16_f64_denormals == Denormals::Flush
    }

    /// Whether the f16 `narrowed` may come from the exact result of `single`'s operation as well as
    /// from the rounded one. Sources disagree on which of them `v_fma_mixlo_f16` takes.
    fn may_round_once_or_twice(&self, single: Value, narrowed: Value) -> bool {
        let is_half = |value: Value| {
            self.operands::<1>(self.modified(value.into()).value, Clif::Fpromote).is_some()
        };
        // An f32 is over twice as wide as an f16, so rounding one of these to it changes nothing.
        let mut harmless = [Clif::Fadd, Clif::Fsub, Clif::Fmul].into_iter();
        [single, narrowed].into_iter().all(|value| self.promises(value, Flags::CONTRACT))
            || harmless.any(|opcode| {
                self.operands(single, opcode).is_some_and(|[a, b]| is_half(a) && is_half(b))
            })
    }

    fn fused_multiply_add(&mut self, result: Value, terms: [Term; 3]) -> [Operand; 2] {
        use Opcode::*;
        let mut sources = terms.map(|term| self.float_source(term));
        let ty = self.type_of(result);
        let mad = self.may_use_mad(result) && self.target.has(VMadF32);
        let [general, literal_addend, literal_factor] =
            if mad { [VMadF32, VMadakF32, VMadmkF32] } else { [VFmaF32, VFmaakF32, VFmamkF32] };
        if constant_of(sources[0].words[0]).is_some() {
            sources.swap(0, 1);
        }
        // Before gfx10, only these forms take a literal.
        let fits = |opcode: &Opcode| {
            let suits = |(source, slot): (&Source, Slot)| match slot.class {
                OperandClass::Literal => self.needs_literal(source, OperandType::F32),
                _ => self.is_vector(source.words[0]),
            };
            !self.target.processor.long_literal
                && self.target.has(*opcode)
                && !sources.iter().any(Source::has_modifiers)
                && sources.iter().zip(opcode.info().srcs).all(suits)
        };
        let single = [literal_addend, literal_factor].into_iter().find(fits).unwrap_or(general);
        self.valu_results(by_width(ty, [VFmaF16, single, VFmaF64]), &sources).words
    }

    /// The `f32` operation behind `value` as a mixed-precision multiply-add that gives `to`, if
    /// that saves a conversion.
    fn mix(&mut self, value: Value, to: Type) -> Option<Operand> {
        let [fused, unfused] = match to {
            types::F16 => [Opcode::VFmaMixloF16, Opcode::VMadMixloF16],
            _ => [Opcode::VFmaMixF32, Opcode::VMadMixF32],
        };
        let opcode = if self.target.has(fused) { fused } else { unfused };
        if self.type_of(value) != types::F32
            || !self.target.has(opcode)
            || opcode == unfused && !self.may_use_mad_mix(value)
        {
            return None;
        }
        // A product lacks the addend, and a sum the second factor.
        let terms = match self.multiply_add_terms(value) {
            Some(terms) => terms.map(Some),
            None if let Some([a, b]) = self.operands(value, Clif::Fmul) => {
                [Some(a.into()), Some(b.into()), None]
            }
            None if let Some([a, b]) = self.operands(value, Clif::Fadd) => {
                [Some(a.into()), None, Some(b.into())]
            }
            None => self
                .operands(value, Clif::Fsub)
                .map(|[a, value]| [Some(a.into()), None, Some(Term { value, negated: true })])?,
        };
        let half_of = |this: &Self, term: Term| {
            let outer = this.modified(term);
            let [half] = this.operands(outer.value, Clif::Fpromote)?;
            let inner = this.modified(half.into());
            Some(Modified {
                value: inner.value,
                neg: outer.neg ^ (inner.neg && !outer.abs),
                abs: outer.abs || inner.abs,
            })
        };
        let is_free = terms.iter().all(Option::is_some);
        let saves =
            |term: &Term| half_of(self, *term).is_some() && (is_free || self.is_sole(term.value));
        if to == types::F32 && !terms.iter().flatten().any(saves) {
            return None;
        }
        let [a, b, c] = terms.map(|term| {
            let half = half_of(self, term?).filter(|half| self.clif.constant(half.value).is_none());
            Some(match half.map(|half| self.modified_source(half)) {
                Some(source) if source.words[0].temp().is_some() => {
                    Source { op_sel_hi: Some(true), ..source }
                }
                _ => self.float_source(term?),
            })
        });
        // Neither a factor of 1 nor an addend of -0 changes any result.
        let (one, negative_zero) = (1.0_f32.to_bits().into(), Source { neg: true, ..0.into() });
        let sources = [a?, b.unwrap_or(one), c.unwrap_or(negative_zero)];
        let words = sources.map(|source| source.words[0].with_part(Part::Whole));
        self.fit_one_instruction(&words).then(|| self.valu(opcode, sources))
    }

    /// `outer(inner, other)` where `inner` is a minimum or a maximum too.
    fn min_max(&mut self, outer: Intrinsic, inner: Value, other: Value) -> Option<Operand> {
        use {
            Intrinsic::{Maxnum, Minnum},
            Opcode::*,
        };
        let ty = self.type_of(inner);
        let (first, [x, y]) =
            [Minnum, Maxnum].into_iter().find_map(|op| Some((op, self.absorb(inner, op)?)))?;
        let format = Format::of(ty).filter(|_| ty != types::F64)?;
        let bounds = self.clif.constant(y).zip(self.clif.constant(other));
        let rank = |bits: u64| {
            if bits & format.sign() == 0 {
                bits as i64
            } else {
                -((bits & !format.sign()) as i64) - 1
            }
        };
        // The median of -0 and an upper bound of +0 is +0.
        let is_range = |(low, high)| {
            high != 0
                && rank(low) <= rank(high)
                && [low, high].iter().all(|b| b & !format.sign() <= format.infinity())
        };
        let opcodes = match (outer, first) {
            (Minnum, Maxnum) if bounds == Some((0, format.one())) => return Some(self.saturate(x)),
            (Minnum, Maxnum) if bounds.is_some_and(is_range) => [VMed3F16, VMed3F32],
            (Minnum, Maxnum) => [VMaxminF16, VMaxminF32],
            (Minnum, _) => [VMin3F16, VMin3F32],
            (_, Maxnum) => [VMax3F16, VMax3F32],
            _ => [VMinmaxF16, VMinmaxF32],
        };
        let opcode = opcodes[usize::from(ty == types::F32)];
        let sources = [x, y, other].map(|value| self.float_source(value));
        let fits =
            self.fit_one_instruction(&sources.map(|source| source.words[0].with_part(Part::Whole)));
        (fits && self.target.has(opcode)).then(|| self.valu(opcode, sources))
    }

    /// `value` clamped to [0, 1].
    fn saturate(&mut self, value: Value) -> Operand {
        let (piece, source) = (self.piece(value), self.float_source(value));
        // Other instructions may only pass on a piece that is shared.
        let is_arithmetic =
            self.producer(value).map(|inst| self.operation(inst)).is_some_and(|operation| {
                let others = [
                    Clif::Fsub.into(),
                    Clif::Fma.into(),
                    Clif::Fdemote.into(),
                    Intrinsic::Fmuladd.into(),
                ];
                direct(operation).is_some() || others.contains(&operation)
            });
        let opcode =
            by_width(self.type_of(value), [Opcode::VMaxF16, Opcode::VMaxF32, Opcode::VMaxF64]);
        let clamped = self.valu_clamped(opcode, &[source; 2]);
        if is_arithmetic && self.is_sole(value) && piece.part != Part::High {
            self.mark_idiom(clamped, Idiom::Clamp);
            if !self.is_extended(piece, 16, false) {
                self.forget_extension(clamped);
            }
        }
        clamped
    }
}
