//! The intrinsics that stand for one vector instruction, and have its sources as their operands.

use super::Selector;
use super::float::by_width;
use super::valu::{Field, Source};
use super::values::{Words, constant_of, split_constant};
use crate::mir::{Class, Operand, Role};
use cranelift_codegen::ir::{Inst, Type, Value, types};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::{Intrinsic, Result};
use halfwave_machine_code::{Modifiers, Opcode, OperandType, Part, Select};
use smallvec::SmallVec;

/// The opcodes for an intrinsic whose first operand is a `ty`. A target's first is taken.
pub(super) fn opcodes(intrinsic: Intrinsic, ty: Type) -> Option<&'static [Opcode]> {
    use {Intrinsic::*, Opcode::*};
    Some(match intrinsic {
        Dot2F16 => &[VDot2F32F16],
        Dot2Bf16 => &[VDot2F32Bf16],
        Dot4Fp8Fp8 => &[VDot4F32Fp8Fp8],
        Dot4Fp8Bf8 => &[VDot4F32Fp8Bf8],
        Dot4Bf8Fp8 => &[VDot4F32Bf8Fp8],
        Dot4Bf8Bf8 => &[VDot4F32Bf8Bf8],
        ShiftPackSigned => &[VAshrPkI8I32],
        ShiftPackUnsigned => &[VAshrPkU8I32],
        TruthTable if ty == types::I16 => &[VBitop3B16],
        TruthTable => &[VBitop3B32],
        NextRandom => &[VPrngB32],
        RoundToBf16 => &[VCvtPkBf16F32],
        Dot2F16F16 => &[VDot2F16F16],
        Dot2Bf16Bf16 => &[VDot2Bf16Bf16],
        Dot4Signed => &[VDot4I32I8, VDot4I32Iu8],
        Dot4Unsigned => &[VDot4U32U8],
        Dot4Mixed => &[VDot4I32Iu8],
        Dot2Signed => &[VDot2I32I16],
        Dot2Unsigned => &[VDot2U32U16],
        Dot8Signed => &[VDot8I32I4, VDot8I32Iu4],
        Dot8Unsigned => &[VDot8U32U4],
        Dot8Mixed => &[VDot8I32Iu4],

        Sad => &[VSadU8],
        SadHigh => &[VSadHiU8],
        SadHalves => &[VSadU16],
        SadMasked => &[VMsadU8],
        QuadSad => &[VQsadPkU16U8],
        QuadSadMasked => &[VMqsadPkU16U8],
        QuadSadMaskedWords => &[VMqsadU32U8],
        Lerp => &[VLerpU8],
        AlignByte => &[VAlignbyteB32],
        PackSigned => &[VCvtPkI16I32],
        PackUnsigned => &[VCvtPkU16U32],
        Smulhi24 => &[VMulHiI32I24],
        Umulhi24 => &[VMulHiU32U24],
        LeadingSignBits => &[VFfbhI32],

        MadFlush if ty == types::F16 => &[VMadF16],
        MadFlush => &[VMadF32],
        RsqClamp if ty == types::F64 => &[VRsqClampF64, VRsqF64],
        RsqClamp => &[VRsqClampF32, VRsqF32],
        MulLegacy => &[VMulLegacyF32],
        FmaLegacy => &[VFmaLegacyF32],
        TrigPreop => &[VTrigPreopF64],
        CubeFace => &[VCubeidF32],
        CubeS => &[VCubescF32],
        CubeT => &[VCubetcF32],
        CubeMajor => &[VCubemaF32],
        Sixteenths => &[VCvtOffF32I4],
        PackSnorm => &[VCvtPknormI16F32],
        PackUnorm => &[VCvtPknormU16F32],
        PackByte => &[VCvtPkU8F32],
        Fp8ToF32 => &[VCvtF32Fp8],
        Fp8PairToF32 => &[VCvtPkF32Fp8],
        PackFp8 => &[VCvtPkFp8F32],
        PackFp8Stochastic => &[VCvtSrFp8F32],
        Bf8ToF32 => &[VCvtF32Bf8],
        Bf8PairToF32 => &[VCvtPkF32Bf8],
        PackBf8 => &[VCvtPkBf8F32],
        PackBf8Stochastic => &[VCvtSrBf8F32],
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn direct(
        &mut self,
        inst: Inst,
        intrinsic: Intrinsic,
        opcodes: &[Opcode],
        args: &[Value],
    ) -> Result<()> {
        use Opcode::*;
        let opcode = opcodes.iter().copied().find(|&opcode| self.target.has(opcode));
        let opcode = opcode.ok_or_else(|| self.lacks_instruction(intrinsic))?;
        let words = match opcode {
            _ if opcode.info().dot => Words::from_elem(self.dot(opcode, args), 1),
            _ if opcode.info().unpacks => self.unpack_byte_floats(opcode, args),
            VCvtPkFp8F32 | VCvtPkBf8F32 | VCvtSrFp8F32 | VCvtSrBf8F32 => {
                Words::from_elem(self.pack_byte_floats(opcode, args), 1)
            }
            VBitop3B16 | VBitop3B32 => {
                let sources = self.direct_sources(&args[..3]);
                let mut draft = self.draft(opcode, &sources, false);
                draft.mods.imm = self.immediate(args[3]) as i32;
                Words::from_elem(self.complete(draft).words[0], 1)
            }
            VCvtPkBf16F32 => {
                let high = self.float_source(args[0]);
                Words::from_elem(self.valu(opcode, [0.into(), high]), 1)
            }
            VMqsadU32U8 => self.four_sums(args),
            VRsqF32 | VRsqF64 => self.clamped_rsq(opcode, args[0]),
            _ => {
                let sources = self.direct_sources(args);
                Words::from_slice(&self.valu_results(opcode, &sources).words)
            }
        };
        let result = self.dfg.first_result(inst);
        self.define(result, &words[..self.word_count(result)]);
        Ok(())
    }

    fn direct_sources(&mut self, args: &[Value]) -> SmallVec<[Source; 3]> {
        let source = |&arg: &Value| match self.type_of(arg) {
            ty if ty.is_float() => self.float_source(arg),
            types::I64 => self.pair(arg).into(),
            _ => self.piece(arg).into(),
        };
        args.iter().map(source).collect()
    }

    fn dot(&mut self, opcode: Opcode, args: &[Value]) -> Operand {
        // What a packed operand, or a 16-bit addend, makes of a constant is not documented.
        let sources = [0, 1, 2].map(|slot| match self.piece(args[slot]) {
            word if constant_of(word).is_none() => word.into(),
            word if slot < 2 => self.scalar_tuple(&[word]).into(),
            word if self.is_narrow(args[slot]) => self.in_vector(word).into(),
            word => word.into(),
        });
        let controls: SmallVec<[u32; 3]> =
            args[3..].iter().map(|&arg| self.immediate(arg)).collect();
        let (clamps, ignores_clamp) =
            (controls.last() == Some(&1), opcode.ignores_clamp(self.target));
        let mut draft = self.draft(opcode, &sources, clamps && !ignores_clamp);
        draft.mods.neg = match (opcode, &controls[..]) {
            (_, [a_signed, b_signed, _]) => (a_signed | b_signed << 1) as u8,
            (Opcode::VDot4I32Iu8 | Opcode::VDot8I32Iu4, _) => 0b11,
            _ => 0,
        };
        let sum = self.complete(draft).words[0];
        if clamps && ignores_clamp {
            self.valu_clamped(Opcode::VMaxF32, &[sum.into(); 2])
        } else {
            sum
        }
    }

    /// By SDWA where there is that: without it, gfx942's `v_cvt_f32_fp8` is unreliable (LLVM's
    /// `hasCvtFP8VOP1Bug`).
    fn unpack_byte_floats(&mut self, opcode: Opcode, args: &[Value]) -> Words {
        let is_pair = opcode.info().dsts[0].ty == OperandType::PackedF32;
        let (word, part) = (self.piece(args[0]), self.immediate(args[1]) as u8);
        if !self.target.processor.sdwa {
            let word = self.in_vector(word);
            let half = self.half(word, if part == 0 { Part::Low } else { Part::High });
            let mut draft = self.draft(opcode, &[if is_pair { half } else { word }.into()], false);
            if !is_pair {
                draft.mods.op_sel = part.reverse_bits() >> 6;
            }
            return Words::from_slice(&self.complete(draft).words);
        }
        let first = if is_pair { Select::Word0 } else { Select::Byte0 };
        let select = Select::ALL[first as usize + usize::from(part)];
        let word = if constant_of(word).is_some() { self.in_vector(word) } else { word };
        let source = Source { field: Some(Field { word, select, signed: false }), ..word.into() };
        Words::from_slice(&self.valu_results(opcode, &[source]).words)
    }

    /// Replaces one byte or half of the third operand.
    fn pack_byte_floats(&mut self, opcode: Opcode, args: &[Value]) -> Operand {
        let sources = self.direct_sources(&args[..2]);
        let mut draft = self.draft(opcode, &sources, false);
        let old = self.piece(args[2]);
        draft.uses.push(self.tied(old));
        let lowest_bit = Modifiers::DESTINATION - usize::from(opcode.info().writes_byte);
        draft.mods.op_sel = (self.immediate(args[3]) as u8) << lowest_bit;
        let word = self.temp(Class::WORD);
        self.emit_slotted(opcode, &[word], &draft.uses).mods = draft.mods;
        word
    }

    fn four_sums(&mut self, args: &[Value]) -> Words {
        let (sources, addends) = (self.direct_sources(&args[..2]), self.words(args[2]));
        let mut draft = self.draft(Opcode::VMqsadU32U8, &sources, false);
        draft.uses.extend(self.tuple(&addends, Role::ADDEND));
        let sums: Words = addends.iter().map(|_| self.temp(Class::WORD)).collect();
        self.emit_slotted(draft.opcode, &sums, &draft.uses).mods = draft.mods;
        sums
    }

    /// For a target without `v_rsq_clamp`.
    fn clamped_rsq(&mut self, rsq: Opcode, operand: Value) -> Words {
        use Opcode::*;
        let (ty, source) = (self.type_of(operand), self.float_source(operand));
        let format = if ty == types::F64 { Format::F64 } else { Format::F32 };
        let greatest = format.infinity() - 1;
        let mut words = self.valu_results(rsq, &[source]).words;
        for (opcodes, bound) in [
            ([VMinF16, VMinF32, VMinF64], greatest),
            ([VMaxF16, VMaxF32, VMaxF64], format.sign() | greatest),
        ] {
            let sources = [split_constant(bound).into(), words.into()];
            words = self.valu_results(by_width(ty, opcodes), &sources).words;
        }
        Words::from_slice(&words)
    }
}
