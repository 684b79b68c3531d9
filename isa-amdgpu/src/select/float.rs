//! Scalar floating-point operations and conversions.

use super::Selector;
use super::patterns::Operation;
use super::sign::{Modified, Term};
use super::valu::Source;
use super::values::{constant_of, split_constant};
use crate::mir::{Operand, Role};
use crate::scalar_floats;
use crate::uniformity::{Spread, returns_to_scalar_unit};
use cranelift_codegen::ir::{Inst, Opcode as Clif, Type, Value, types};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::{Intrinsic, Result};
use halfwave_machine_code::{Condition, Opcode, Part, Select};
use smallvec::SmallVec;

/// The entry for `f16`, `f32` or `f64`.
pub(super) fn by_width<T: Copy>(ty: Type, [half, single, double]: [T; 3]) -> T {
    match ty.bits() {
        16 => half,
        32 => single,
        _ => double,
    }
}

/// The opcodes of operations that are one instruction of their float operands.
pub(super) fn direct(operation: Operation) -> Option<[Opcode; 3]> {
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
        Plain(Clif::Fmin) => [VMinimumF16, VMinimumF32, VMinimumF64],
        Plain(Clif::Fmax) => [VMaximumF16, VMaximumF32, VMaximumF64],
        Call(Minnum | Minimumnum) => [VMinF16, VMinF32, VMinF64],
        Call(Maxnum | Maximumnum) => [VMaxF16, VMaxF32, VMaxF64],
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

impl Selector<'_> {
    /// The result from the scalar unit, if that has the operands and the instruction.
    fn scalar_float(&mut self, inst: Inst, args: &[Value]) -> Option<Operand> {
        let result = self.dfg.first_result(inst);
        let is_scalar = self.is_scalar(result) && self.spread(args[0]) == Spread::Scalar;
        if !is_scalar || !self.tables.demand.uses[result].may_be_scalar {
            return None;
        }
        let opcode = scalar_floats::opcode(self.clif, inst, self.target)?;
        let [a, b] = [args[0], args[args.len() - 1]].map(|arg| match self.piece(arg) {
            // As a word, it could be encoded as another half.
            half if self.is_narrow(arg) && constant_of(half).is_some() => {
                self.scalar_tuple(&[half])
            }
            piece => piece,
        });
        Some(if args.len() == 1 { self.salu(opcode, [a]) } else { self.salu(opcode, [a, b]) })
    }

    pub(super) fn float(&mut self, inst: Inst, operation: Operation, args: &[Value]) -> Result<()> {
        let result = self.dfg.first_result(inst);
        let on_scalar_unit = self.scalar_float(inst, args).map(|word| [word; 2]);
        let mut words = match on_scalar_unit.or_else(|| self.fuse_float(result, operation, args)) {
            Some(words) => words,
            None => self.plain_float(inst, operation, args).ok_or_else(|| self.illegal(inst))?,
        };
        let is_wanted = self.is_scalar(result) && self.tables.demand.uses[result].may_be_scalar;
        if is_wanted && returns_to_scalar_unit(self.clif, inst, self.target) {
            words[0] = self.in_scalar(words[0]);
        }
        if operation == Intrinsic::Class.into() {
            self.define_mask(result, words[0]);
        } else {
            self.define(result, &words[..self.word_count(result)]);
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
            Plain(extremum @ (Clif::Fmin | Clif::Fmax)) if !self.target.has(VMinimumF32) => {
                let opcode = if extremum == Clif::Fmin { VMinimum3F32 } else { VMaximum3F32 };
                let b = self.float_source(args[1]);
                return Some([self.valu(opcode, [a, b, b]); 2]);
            }
            _ if let Some(opcodes) = direct(operation) => {
                let sources: SmallVec<[Source; 3]> =
                    args.iter().map(|&arg| self.float_source(arg)).collect();
                let opcode = by_width(from, opcodes);
                return self.target.has(opcode).then(|| self.valu_results(opcode, &sources).words);
            }
            Plain(Clif::Fsub) => {
                let negated = from == types::F64;
                (
                    by_width(from, [VSubF16, VSubF32, VAddF64]),
                    Some(self.float_source(Term { value: args[1], negated })),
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
                draft.uses.push(mask.with_role(Role::ImplicitVcc));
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
}
