//! Scalar floating-point operations and conversions.

use super::Selector;
use super::patterns::{Operation, both_orders};
use super::valu::Source;
use super::values::{constant_of, split_constant};
use crate::mir::Operand;
use cranelift_codegen::ir::{Inst, Opcode as Clif, Type, Value, types};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::{Denormals, Flags, Intrinsic, Result};
use halfwave_machine_code::{Condition, Opcode, OperandClass, OperandType, Part, Select};

const NEGATIVE_ZERO: u32 = 0x8000_0000;
const ONE: u32 = 0x3f80_0000;

/// The entry for `f16`, `f32` or `f64`.
pub(super) fn by_width<T: Copy>(ty: Type, [half, single, double]: [T; 3]) -> T {
    match ty.bits() {
        16 => half,
        32 => single,
        _ => double,
    }
}

/// The opcodes of operations that are one instruction of their float operands.
fn direct(operation: Operation) -> Option<[Opcode; 3]> {
    use {Intrinsic::*, Opcode::*, Operation::Intrinsic as Call, Operation::Plain};
    Some(match operation {
        Plain(Clif::Fadd) => [VAddF16, VAddF32, VAddF64],
        Plain(Clif::Fmul) => [VMulF16, VMulF32, VMulF64],
        Plain(Clif::Floor) => [VFloorF16, VFloorF32, VFloorF64],
        Plain(Clif::Ceil) => [VCeilF16, VCeilF32, VCeilF64],
        Plain(Clif::Trunc) => [VTruncF16, VTruncF32, VTruncF64],
        Plain(Clif::Nearest) => [VRndneF16, VRndneF32, VRndneF64],
        Plain(Clif::FcvtToSintSat) => [VCvtI16F16, VCvtI32F32, VCvtI32F64],
        Plain(Clif::FcvtToUintSat) => [VCvtU16F16, VCvtU32F32, VCvtU32F64],
        Call(Minnum) => [VMinF16, VMinF32, VMinF64],
        Call(Maxnum) => [VMaxF16, VMaxF32, VMaxF64],
        Call(Rcp) => [VRcpF16, VRcpF32, VRcpF64],
        Call(Rsq) => [VRsqF16, VRsqF32, VRsqF64],
        Call(SqrtApprox) => [VSqrtF16, VSqrtF32, VSqrtF64],
        Call(Fract) => [VFractF16, VFractF32, VFractF64],
        Call(FrexpMant) => [VFrexpMantF16, VFrexpMantF32, VFrexpMantF64],
        Call(FrexpExp) => [VFrexpExpI16F16, VFrexpExpI32F32, VFrexpExpI32F64],
        Call(DivFixup) => [VDivFixupF16, VDivFixupF32, VDivFixupF64],
        // The verifier keeps f64 from these.
        Call(Exp2Approx) => [VExpF16, VExpF32, VExpF32],
        Call(Log2Approx) => [VLogF16, VLogF32, VLogF32],
        Call(SinTurns) => [VSinF16, VSinF32, VSinF32],
        Call(CosTurns) => [VCosF16, VCosF32, VCosF32],
        Call(Med3) => [VMed3F16, VMed3F32, VMed3F32],
        Call(PackF16TowardZero) => [VCvtPkrtzF16F32; 3],
        _ => return None,
    })
}

/// A value, or its negation.
#[derive(Clone, Copy)]
pub(super) struct Signed {
    pub value: Value,
    pub negated: bool,
}

impl From<Value> for Signed {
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
    pub(super) fn modified(&self, Signed { value, negated }: Signed) -> Modified {
        let ty = self.type_of(value);
        let sign = 1 << (ty.bits() - 1);
        let mut found = Modified { value, neg: negated, abs: false };
        loop {
            let bits = self.uncast(found.value);
            let Some(inst) = self.producer(bits).filter(|_| !self.type_of(bits).is_vector()) else {
                return found;
            };
            let args = self.dfg.inst_args(inst);
            let (flips, clears) = match (
                self.dfg.insts[inst].opcode(),
                args.get(1).and_then(|&mask| self.clif.constant(mask)),
            ) {
                (Clif::Fneg, _) => (true, false),
                (Clif::Fabs, _) => (false, true),
                (Clif::Bxor, Some(mask)) if mask == sign => (true, false),
                (Clif::Band, Some(mask)) if mask == sign - 1 => (false, true),
                (Clif::Bor, Some(mask)) if mask == sign => (true, true),
                _ => return found,
            };
            found = Modified {
                value: args[0],
                neg: found.neg ^ (flips && !found.abs),
                abs: found.abs || clears,
            };
        }
    }

    pub(super) fn float_source(&mut self, value: impl Into<Signed>) -> Source {
        let modified = self.modified(value.into());
        self.modified_source(modified)
    }

    fn modified_source(&mut self, Modified { value, neg, abs }: Modified) -> Source {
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

    pub(super) fn float(&mut self, inst: Inst, operation: Operation, args: &[Value]) -> Result<()> {
        let result = self.dfg.first_result(inst);
        let words = match self.fuse_float(result, operation, args) {
            Some(words) => words,
            None => self.plain_float(inst, operation, args).ok_or_else(|| self.illegal(inst))?,
        };
        if operation != Intrinsic::Class.into() {
            self.define(result, &words[..self.word_count(result)]);
        } else {
            self.define_mask(result, words[0]);
        }
        Ok(())
    }

    fn plain_float(
        &mut self,
        inst: Inst,
        operation: Operation,
        args: &[Value],
    ) -> Option<[Operand; 2]> {
        use {Opcode::*, Operation::Intrinsic as Call, Operation::Plain};
        let (from, to) = (self.type_of(args[0]), self.type_of(self.dfg.first_result(inst)));
        if from.is_int() {
            return Some(self.integer_to_float(
                args[0],
                to,
                operation == Plain(Clif::FcvtFromSint),
            ));
        }
        let a = self.float_source(args[0]);
        let (opcode, b) = match operation {
            Call(Intrinsic::FrexpExp) if from == types::F16 => {
                let exponent = self.valu(VFrexpExpI16F16, [a]);
                return Some([self.extend_piece(self.half(exponent, Part::Low), 16, true); 2]);
            }
            _ if let Some(opcodes) = direct(operation) => {
                let sources: smallvec::SmallVec<[Source; 3]> =
                    args.iter().map(|&arg| self.float_source(arg)).collect();
                let opcode = by_width(from, opcodes);
                return self.target.has(opcode).then(|| self.valu_results(opcode, &sources).words);
            }
            Plain(Clif::Fsub) => {
                let negated = from == types::F64;
                (
                    by_width(from, [VSubF16, VSubF32, VAddF64]),
                    Some(self.float_source(Signed { value: args[1], negated })),
                )
            }
            Plain(Clif::Fpromote) => (by_width(to, [VCvtF32F16, VCvtF32F16, VCvtF64F32]), None),
            Plain(Clif::Fdemote) => (by_width(to, [VCvtF16F32, VCvtF32F64, VCvtF32F64]), None),
            Call(Intrinsic::Canonicalize) => (
                by_width(from, [VMulF16, VMulF32, VMulF64]),
                Some(split_constant(Format::of(from)?.one()).into()),
            ),
            Call(Intrinsic::Ldexp) => (
                by_width(from, [VLdexpF16, VLdexpF32, VLdexpF64]),
                Some(self.exponent(args[1], from).into()),
            ),
            Call(Intrinsic::Class) => {
                return Some(
                    [self.float_compare(
                        Condition::Class,
                        args[0],
                        [a, self.immediate(args[1]).into()],
                    ); 2],
                );
            }
            Call(Intrinsic::DivScale) => return Some(self.div_scale(inst, args)),
            Call(Intrinsic::DivFmas) => {
                let sources = [a, self.float_source(args[1]), self.float_source(args[2])];
                let mask = self.mask(args[3]);
                let mask = self.mask_register(mask);
                let mut draft = self.draft(
                    by_width(from, [VDivFmasF32, VDivFmasF32, VDivFmasF64]),
                    &sources,
                    false,
                );
                draft.uses.push(mask.in_slot(Operand::IMPLICIT_VCC));
                return Some(self.complete(draft).words);
            }
            _ => return None,
        };
        let sources = [a, b.unwrap_or(a)];
        Some(self.valu_results(opcode, &sources[..1 + usize::from(b.is_some())]).words)
    }

    /// `v_ldexp_f16` reads 16 bits of its exponent. Past 64 either way, all give the same result.
    fn exponent(&mut self, exponent: Value, ty: Type) -> Operand {
        let word = self.piece(exponent);
        match constant_of(word) {
            _ if ty != types::F16 => word,
            Some(bits) => Operand::constant((bits as i32).clamp(-64, 64) as u32 & 0xffff),
            None if self.known(exponent).fits_signed(16) => word,
            None => self.valu(
                Opcode::VMed3I32,
                [word, Operand::constant(-64i32 as u32), Operand::constant(64)],
            ),
        }
    }

    fn div_scale(&mut self, inst: Inst, args: &[Value]) -> [Operand; 2] {
        let [numerator, denominator] =
            [args[0], args[1]].map(|arg| match self.modified(arg.into()) {
                modified if modified.abs => {
                    self.modified_source(Modified { value: arg, neg: false, abs: false })
                }
                modified => self.modified_source(modified),
            });
        let scaled = if self.immediate(args[2]) == 1 { numerator } else { denominator };
        let opcode = if self.type_of(args[0]) == types::F32 {
            Opcode::VDivScaleF32
        } else {
            Opcode::VDivScaleF64
        };
        let results = self.valu_results(opcode, &[scaled, denominator, numerator]);
        self.define_mask(self.dfg.inst_results(inst)[1], results.carry);
        results.words
    }

    fn integer_to_float(&mut self, integer: Value, to: Type, signed: bool) -> [Operand; 2] {
        use Opcode::*;
        let byte = if to == types::F32 {
            self.field(integer, signed).filter(|field| !field.signed)
        } else {
            None
        };
        let (opcode, source) = match byte.map(|field| (field.select, field.word.into())) {
            Some((Select::Byte0, word)) => (VCvtF32Ubyte0, word),
            Some((Select::Byte1, word)) => (VCvtF32Ubyte1, word),
            Some((Select::Byte2, word)) => (VCvtF32Ubyte2, word),
            Some((Select::Byte3, word)) => (VCvtF32Ubyte3, word),
            _ if to == types::F16 => {
                (if signed { VCvtF16I16 } else { VCvtF16U16 }, self.piece(integer).into())
            }
            _ if to == types::F32 => (
                if signed { VCvtF32I32 } else { VCvtF32U32 },
                self.extended_source(integer, signed),
            ),
            _ => (if signed { VCvtF64I32 } else { VCvtF64U32 }, self.piece(integer).into()),
        };
        self.valu_results(opcode, &[source]).words
    }

    /// Selects `fneg`, `fabs` and `fcopysign`, as operations on bits.
    pub(super) fn sign_operation(&mut self, result: Value, opcode: Clif, args: &[Value]) {
        let ty = self.type_of(result);
        if ty.is_vector() {
            return self.packed_sign_operation(result, opcode, args[0]);
        }
        let sign = Operand::constant(if ty == types::F16 { 0x8000 } else { NEGATIVE_ZERO });
        let magnitude = Operand::constant(if ty == types::F16 { 0x7fff } else { !NEGATIVE_ZERO });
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

    /// The terms of `a * b + c`, if `result` is that or may be contracted to it.
    pub(super) fn multiply_add_terms(&self, result: Value) -> Option<[Signed; 3]> {
        let inst = self.producer(result)?;
        let (operation, args) = (self.operation(inst), self.dfg.inst_args(inst));
        if operation == Clif::Fma.into() || operation == Intrinsic::Fmuladd.into() {
            return Some([args[0], args[1], args[2]].map(Signed::from));
        }
        let subtracts = operation == Clif::Fsub.into();
        if !subtracts && operation != Clif::Fadd.into() || !self.promises(result, Flags::CONTRACT) {
            return None;
        }
        let terms = [args[0].into(), Signed { value: args[1], negated: subtracts }];
        [terms, [terms[1], terms[0]]].into_iter().find_map(|[mut product, addend]| {
            if let Some([value]) = self.absorb(product.value, Clif::Fneg) {
                product = Signed { value, negated: !product.negated };
            }
            let [a, b] = self
                .absorb(product.value, Clif::Fmul)
                .filter(|_| self.promises(product.value, Flags::CONTRACT))?;
            Some([Signed { value: a, negated: product.negated }, b.into(), addend])
        })
    }

    fn fuse_float(
        &mut self,
        result: Value,
        operation: Operation,
        args: &[Value],
    ) -> Option<[Operand; 2]> {
        use {Operation::Intrinsic as Call, Operation::Plain};
        let word = match operation {
            Plain(Clif::Fdemote) if self.type_of(result) == types::F16 && self.is_sole(args[0]) => {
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

    /// Whether the unfused `v_mad`, which flushes denormals, may compute `result`.
    fn may_use_mad(&self, result: Value) -> bool {
        self.clif.float_mode.f32_denormals == Denormals::Flush
            && self.operands::<3>(result, Clif::Fma).is_none()
    }

    fn fused_multiply_add(&mut self, result: Value, terms: [Signed; 3]) -> [Operand; 2] {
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
            let suits = |(source, slot): (&Source, halfwave_machine_code::Slot)| match slot.class {
                OperandClass::Literal => self.needs_literal(source, OperandType::F32),
                _ => self.is_vector(source.words[0]) && !source.has_modifiers(),
            };
            !self.target.processor.long_literal
                && self.target.has(*opcode)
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
            || opcode == unfused && !self.may_use_mad(value)
        {
            return None;
        }
        // A product or a sum alone is exact with the right constant.
        let terms = match self.multiply_add_terms(value) {
            Some(terms) => terms.map(Ok),
            None if let Some([a, b]) = self.operands(value, Clif::Fmul) => {
                [Ok(a.into()), Ok(b.into()), Err(NEGATIVE_ZERO)]
            }
            None if let Some([a, b]) = self.operands(value, Clif::Fadd) => {
                [Ok(a.into()), Err(ONE), Ok(b.into())]
            }
            None => self
                .operands(value, Clif::Fsub)
                .map(|[a, value]| [Ok(a.into()), Err(ONE), Ok(Signed { value, negated: true })])?,
        };
        let half_of = |this: &Self, term: Signed| {
            let outer = this.modified(term);
            let [half] = this.operands(outer.value, Clif::Fpromote)?;
            let inner = this.modified(half.into());
            Some(Modified {
                value: inner.value,
                neg: outer.neg ^ (inner.neg && !outer.abs),
                abs: outer.abs || inner.abs,
            })
        };
        let is_free = terms.iter().all(|term| term.is_ok());
        let saves =
            |term: &Signed| half_of(self, *term).is_some() && (is_free || self.is_sole(term.value));
        if to == types::F32 && !terms.iter().flatten().any(saves) {
            return None;
        }
        let sources = terms.map(|term| match term {
            Err(NEGATIVE_ZERO) => Source { neg: true, ..0.into() },
            Err(bits) => bits.into(),
            Ok(term) => {
                match half_of(self, term).filter(|half| self.clif.constant(half.value).is_none()) {
                    Some(half) => match self.modified_source(half) {
                        source if source.words[0].temp().is_some() => {
                            Source { op_sel_hi: Some(true), ..source }
                        }
                        _ => self.float_source(term),
                    },
                    None => self.float_source(term),
                }
            }
        });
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

    /// `value` clamped to [0, 1], by its own instruction if that has no other use.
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
        if let Some(clamped) =
            self.clamp_in_place(piece).filter(|_| is_arithmetic && self.is_sole(value))
        {
            self.mir.blocks[self.block].insts[clamped].mods.clamp = true;
            return piece;
        }
        self.valu_clamped(
            by_width(self.type_of(value), [Opcode::VMaxF16, Opcode::VMaxF32, Opcode::VMaxF64]),
            &[source; 2],
        )
    }

    /// The position of the float instruction behind `piece`, if it can take `clamp`.
    fn clamp_in_place(&self, piece: Operand) -> Option<usize> {
        let (position, inst) = self.defining_inst(piece)?;
        let opcode = inst.opcode()?;
        let can_be_long = self.target.processor.long_literal || !self.mir.has_literal(&inst);
        let takes_clamp = opcode.modifiers(self.target, opcode.general_form(self.target)).clamp;
        (can_be_long
            && takes_clamp
            && opcode.info().dsts[0].ty.is_float()
            && inst.form != halfwave_machine_code::Form::Dpp)
            .then_some(position)
    }
}
