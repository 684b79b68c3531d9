//! Matrix products.

use super::Selector;
use super::values::Words;
use crate::mir::{Class, Operand, Role};
use cranelift_codegen::ir::{Inst, Value};
use halfwave_gpu_ir::{Intrinsic, Result};
use halfwave_machine_code::{Extra, Matrix, MatrixClass, Modifiers, Opcode, OperandClass, Slot};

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
        Mfma4x4x2Bf16 => VMfmaF32_4x4x2_16bBf16,
        Mfma16x16x2Bf16 => VMfmaF32_16x16x2_4bBf16,
        Mfma32x32x2Bf16 => VMfmaF32_32x32x2_2bBf16,
        Mfma16x16x8Bf16 => VMfmaF32_16x16x8Bf16,
        Mfma32x32x4Bf16OneBlock => VMfmaF32_32x32x4Bf16,
        Mfma16x16x16I8 => VMfmaI32_16x16x16I8,
        Mfma32x32x8I8 => VMfmaI32_32x32x8I8,
        Mfma16x16x64I8 => VMfmaI32_16x16x64I8,
        Mfma32x32x32I8 => VMfmaI32_32x32x32I8,
        Mfma16x16x32F16 => VMfmaF32_16x16x32F16,
        Mfma32x32x16F16 => VMfmaF32_32x32x16F16,
        Mfma16x16x32Bf16 => VMfmaF32_16x16x32Bf16,
        Mfma32x32x16Bf16 => VMfmaF32_32x32x16Bf16,
        Mfma16x16x128F8f6f4 => VMfmaF32_16x16x128F8f6f4,
        Mfma16x16x128Scaled => VMfmaScaleF32_16x16x128F8f6f4,
        Mfma32x32x64F8f6f4 => VMfmaF32_32x32x64F8f6f4,
        Mfma32x32x64Scaled => VMfmaScaleF32_32x32x64F8f6f4,
        Smfmac16x16x64F16 => VSmfmacF32_16x16x64F16,
        Smfmac32x32x32F16 => VSmfmacF32_32x32x32F16,
        Smfmac16x16x64Bf16 => VSmfmacF32_16x16x64Bf16,
        Smfmac32x32x32Bf16 => VSmfmacF32_32x32x32Bf16,
        Smfmac16x16x128I8 => VSmfmacI32_16x16x128I8,
        Smfmac16x16x128Fp8Fp8 => VSmfmacF32_16x16x128Fp8Fp8,
        Smfmac16x16x128Fp8Bf8 => VSmfmacF32_16x16x128Fp8Bf8,
        Smfmac16x16x128Bf8Fp8 => VSmfmacF32_16x16x128Bf8Fp8,
        Smfmac16x16x128Bf8Bf8 => VSmfmacF32_16x16x128Bf8Bf8,
        Smfmac32x32x64I8 => VSmfmacI32_32x32x64I8,
        Smfmac32x32x64Fp8Fp8 => VSmfmacF32_32x32x64Fp8Fp8,
        Smfmac32x32x64Fp8Bf8 => VSmfmacF32_32x32x64Fp8Bf8,
        Smfmac32x32x64Bf8Fp8 => VSmfmacF32_32x32x64Bf8Fp8,
        Smfmac32x32x64Bf8Bf8 => VSmfmacF32_32x32x64Bf8Bf8,
        WmmaI32DeepIu4 => VWmmaI32_16x16x32Iu4,
        WmmaF32Fp8Fp8 => VWmmaF32_16x16x16Fp8Fp8,
        WmmaF32Fp8Bf8 => VWmmaF32_16x16x16Fp8Bf8,
        WmmaF32Bf8Fp8 => VWmmaF32_16x16x16Bf8Fp8,
        WmmaF32Bf8Bf8 => VWmmaF32_16x16x16Bf8Bf8,
        SwmmacF32F16 => VSwmmacF32_16x16x32F16,
        SwmmacF32Bf16 => VSwmmacF32_16x16x32Bf16,
        SwmmacF16F16 => VSwmmacF16_16x16x32F16,
        SwmmacBf16Bf16 => VSwmmacBf16_16x16x32Bf16,
        SwmmacF32Fp8Fp8 => VSwmmacF32_16x16x32Fp8Fp8,
        SwmmacF32Fp8Bf8 => VSwmmacF32_16x16x32Fp8Bf8,
        SwmmacF32Bf8Fp8 => VSwmmacF32_16x16x32Bf8Fp8,
        SwmmacF32Bf8Bf8 => VSwmmacF32_16x16x32Bf8Bf8,
        SwmmacI32Iu8 => VSwmmacI32_16x16x32Iu8,
        SwmmacI32Iu4 => VSwmmacI32_16x16x32Iu4,
        SwmmacI32DeepIu4 => VSwmmacI32_16x16x64Iu4,
        _ => return None,
    })
}

/// The fields that an intrinsic's constants stand for.
fn modifiers(matrix: Matrix, controls: &[u8]) -> Modifiers {
    let plain = Modifiers::default();
    let mfma = |cbsz: u8, abid: u8, blgp: u8| match cbsz | abid | blgp {
        0 => plain,
        _ => Modifiers { extra: Extra::Mfma { cbsz, abid, blgp }, ..plain },
    };
    match *controls {
        [high] => Modifiers { op_sel: high << 2, ..plain },
        [a_signed, b_signed, clamp] if matrix.class == MatrixClass::Wmma => {
            Modifiers { neg: a_signed | b_signed << 1, clamp: clamp != 0, ..plain }
        }
        [a_format, b_format] if matrix.any_format => mfma(a_format, 0, b_format),
        [cbsz, abid] => mfma(cbsz, abid, 0),
        [cbsz, abid, blgp] => mfma(cbsz, abid, blgp),
        [a_format, b_format, a_byte, b_byte] => Modifiers {
            extra: Extra::Scaled { formats: [a_format, b_format], b_scales: 0 },
            op_sel: a_byte & 1 | (b_byte & 1) << 1,
            op_sel_hi: a_byte >> 1 | b_byte & 2,
            ..plain
        },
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
        let info = opcode.info();
        let matrix = info.matrix.filter(|_| self.target.has(opcode));
        let matrix = matrix.ok_or_else(|| self.lacks_instruction(intrinsic))?;
        let (operands, controls) = args.split_at(info.src_count() + usize::from(matrix.scaled));
        let controls: Vec<u8> = controls.iter().map(|&arg| self.immediate(arg) as u8).collect();
        let mods = modifiers(matrix, &controls);
        // The halves that such a WMMA does not write must be those of C.
        let keeps_halves =
            matches!(intrinsic, Intrinsic::WmmaF16F16Tied | Intrinsic::WmmaBf16Bf16Tied);
        if (keeps_halves || controls == [1]) && !self.target.processor.wmma_replicates {
            return Err(self.lacks("WMMA that writes half of its registers"));
        }
        let mut uses = Vec::new();
        for (slot, &operand) in operands.iter().enumerate() {
            let role = Role::Slot(slot as u8);
            let wanted = role.sized_by(opcode, mods, self.target);
            let wanted = wanted.expect("each operand has a slot");
            let words = self.matrix_operand(operand, wanted, matrix.any_format)?;
            let takes_zero = wanted.class == OperandClass::VectorOrInline;
            if role == Role::ADDEND && (keeps_halves || matrix.sparse) {
                uses.extend(self.tuple(&words, Role::Tied));
            } else if takes_zero && words.iter().all(|&word| word == Operand::ZERO) {
                uses.push(self.move_source(Operand::ZERO).with_role(role));
            } else {
                uses.extend(self.tuple(&words, role));
            }
        }
        let result = self.dfg.first_result(inst);
        let sums: Words = (0..self.word_count(result)).map(|_| self.temp(Class::WORD)).collect();
        self.emit_slotted(opcode, &sums, &uses).mods = mods;
        self.define(result, &sums);
        Ok(())
    }

    /// The words that fill `slot`. A factor of any format may have words to spare.
    fn matrix_operand(&mut self, operand: Value, slot: Slot, may_spare: bool) -> Result<Words> {
        let (mut words, wanted) = (self.words(operand), slot.ty.dwords(self.target).into());
        if words.len() < wanted || words.len() > wanted && !may_spare {
            let (ty, lanes) = (self.type_of(operand), self.target.wave_size());
            return Err(self
                .lacks(format_args!("such product of {ty} in a wave of {lanes}"))
                .with_help(format!("that operand takes {} bytes in each lane", 4 * wanted)));
        }
        words.truncate(wanted);
        if self.is_narrow(operand) {
            words[0] = self.widened(words[0]);
        }
        Ok(words)
    }
}
