//! Matrix products.

use super::Selector;
use super::values::Words;
use crate::mir::{Class, Operand, Role};
use cranelift_codegen::ir::{Inst, Value};
use halfwave_gpu_ir::{Intrinsic, Result};
use halfwave_machine_code::{Extra, Modifiers, Opcode, OperandClass};

/// The instruction of a matrix product.
pub(super) fn opcode(intrinsic: Intrinsic) -> Option<Opcode> {
    use {Intrinsic::*, Opcode::*};
    Some(match intrinsic {
        WmmaF32F16 => VWmmaF32_16x16x16F16,
        WmmaF32Bf16 => VWmmaF32_16x16x16Bf16,
        WmmaF16F16 => VWmmaF16_16x16x16F16,
        WmmaBf16Bf16 => VWmmaBf16_16x16x16Bf16,
        WmmaF16F16Tied => VWmmaF16_16x16x16F16,
        WmmaBf16Bf16Tied => VWmmaBf16_16x16x16Bf16,
        WmmaI32Iu8 => VWmmaI32_16x16x16Iu8,
        WmmaI32Iu4 => VWmmaI32_16x16x16Iu4,
        Mfma4x4x4F16 => VMfmaF32_4x4x4_16bF16,
        Mfma16x16x4F16 => VMfmaF32_16x16x4_4bF16,
        Mfma32x32x4F16 => VMfmaF32_32x32x4_2bF16,
        Mfma16x16x16F16 => VMfmaF32_16x16x16F16,
        Mfma32x32x8F16 => VMfmaF32_32x32x8F16,
        Mfma4x4x4Bf16 => VMfmaF32_4x4x4_16bBf16,
        Mfma16x16x4Bf16 => VMfmaF32_16x16x4_4bBf16,
        Mfma32x32x4Bf16 => VMfmaF32_32x32x4_2bBf16,
        Mfma16x16x16Bf16 => VMfmaF32_16x16x16Bf16,
        Mfma32x32x8Bf16 => VMfmaF32_32x32x8Bf16,
        Mfma4x4x1F32 => VMfmaF32_4x4x1_16bF32,
        Mfma16x16x1F32 => VMfmaF32_16x16x1_4bF32,
        Mfma32x32x1F32 => VMfmaF32_32x32x1_2bF32,
        Mfma16x16x4F32 => VMfmaF32_16x16x4F32,
        Mfma32x32x2F32 => VMfmaF32_32x32x2F32,
        Mfma16x16x8Xf32 => VMfmaF32_16x16x8Xf32,
        Mfma32x32x4Xf32 => VMfmaF32_32x32x4Xf32,
        Mfma4x4x4F64 => VMfmaF64_4x4x4_4bF64,
        Mfma16x16x4F64 => VMfmaF64_16x16x4F64,
        Mfma4x4x4I8 => VMfmaI32_4x4x4_16bI8,
        Mfma16x16x4I8 => VMfmaI32_16x16x4_4bI8,
        Mfma32x32x4I8 => VMfmaI32_32x32x4_2bI8,
        Mfma16x16x32I8 => VMfmaI32_16x16x32I8,
        Mfma32x32x16I8 => VMfmaI32_32x32x16I8,
        Mfma16x16x32Fp8Fp8 => VMfmaF32_16x16x32Fp8Fp8,
        Mfma16x16x32Fp8Bf8 => VMfmaF32_16x16x32Fp8Bf8,
        Mfma16x16x32Bf8Fp8 => VMfmaF32_16x16x32Bf8Fp8,
        Mfma16x16x32Bf8Bf8 => VMfmaF32_16x16x32Bf8Bf8,
        Mfma32x32x16Fp8Fp8 => VMfmaF32_32x32x16Fp8Fp8,
        Mfma32x32x16Fp8Bf8 => VMfmaF32_32x32x16Fp8Bf8,
        Mfma32x32x16Bf8Fp8 => VMfmaF32_32x32x16Bf8Fp8,
        Mfma32x32x16Bf8Bf8 => VMfmaF32_32x32x16Bf8Bf8,
        Smfmac16x16x32F16 => VSmfmacF32_16x16x32F16,
        Smfmac32x32x16F16 => VSmfmacF32_32x32x16F16,
        Smfmac16x16x32Bf16 => VSmfmacF32_16x16x32Bf16,
        Smfmac32x32x16Bf16 => VSmfmacF32_32x32x16Bf16,
        Smfmac16x16x64I8 => VSmfmacI32_16x16x64I8,
        Smfmac32x32x32I8 => VSmfmacI32_32x32x32I8,
        Smfmac16x16x64Fp8Fp8 => VSmfmacF32_16x16x64Fp8Fp8,
        Smfmac16x16x64Fp8Bf8 => VSmfmacF32_16x16x64Fp8Bf8,
        Smfmac16x16x64Bf8Fp8 => VSmfmacF32_16x16x64Bf8Fp8,
        Smfmac16x16x64Bf8Bf8 => VSmfmacF32_16x16x64Bf8Bf8,
        Smfmac32x32x32Fp8Fp8 => VSmfmacF32_32x32x32Fp8Fp8,
        Smfmac32x32x32Fp8Bf8 => VSmfmacF32_32x32x32Fp8Bf8,
        Smfmac32x32x32Bf8Fp8 => VSmfmacF32_32x32x32Bf8Fp8,
        Smfmac32x32x32Bf8Bf8 => VSmfmacF32_32x32x32Bf8Bf8,
        _ => return None,
    })
}

/// The fields that an intrinsic's constants stand for.
fn modifiers(opcode: Opcode, controls: &[u8]) -> Modifiers {
    let plain = Modifiers::default();
    match *controls {
        [high] => Modifiers { op_sel: high << 2, ..plain },
        [a_signed, b_signed, clamp] if opcode.info().is_wmma() => {
            Modifiers { neg: a_signed | b_signed << 1, clamp: clamp != 0, ..plain }
        }
        [cbsz, abid] if cbsz | abid != 0 => {
            Modifiers { extra: Extra::Mfma { cbsz, abid, blgp: 0 }, ..plain }
        }
        [cbsz, abid, blgp] if cbsz | abid | blgp != 0 => {
            Modifiers { extra: Extra::Mfma { cbsz, abid, blgp }, ..plain }
        }
        _ => plain,
    }
}

impl Selector<'_> {
    pub(super) fn matrix_product(
        &mut self,
        inst: Inst,
        intrinsic: Intrinsic,
        opcode: Opcode,
        args: &[Value],
    ) -> Result<()> {
        if !self.target.has(opcode) {
            return Err(self.lacks_instruction(intrinsic));
        }
        let info = opcode.info();
        let (operands, controls) = args.split_at(info.src_count());
        // The halves that such a WMMA does not write must be those of C.
        let keeps_halves =
            matches!(intrinsic, Intrinsic::WmmaF16F16Tied | Intrinsic::WmmaBf16Bf16Tied);
        let mut uses = Vec::new();
        for (slot, &operand) in operands.iter().enumerate() {
            let (words, role) = (self.words(operand), Role::Slot(slot as u8));
            let takes_zero = info.srcs[slot].class == OperandClass::VectorOrInline;
            if role == Role::ADDEND && (keeps_halves || info.is_sparse()) {
                uses.extend(self.tuple(&words, Role::Tied));
            } else if takes_zero && words.iter().all(|&word| word == Operand::ZERO) {
                uses.push(self.move_source(Operand::ZERO).with_role(role));
            } else {
                uses.extend(self.tuple(&words, role));
            }
        }
        let result = self.dfg.first_result(inst);
        let sums: Words = (0..self.word_count(result)).map(|_| self.temp(Class::WORD)).collect();
        let controls: Vec<u8> = controls.iter().map(|&arg| self.immediate(arg) as u8).collect();
        self.emit_slotted(opcode, &sums, &uses).mods = modifiers(opcode, &controls);
        self.define(result, &sums);
        Ok(())
    }
}
