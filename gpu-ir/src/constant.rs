//! Scalar constants of at most 64 bits, held as their zero-extended bits.

use crate::analysis::{Known, low_bits, sign_extend};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::immediates::{Ieee16, Ieee32, Ieee64};
use cranelift_codegen::ir::{InstructionData, Opcode, Type, types};

/// The instruction that gives the `ty` with the low bits of `bits`.
#[inline]
pub fn instruction(ty: Type, bits: u64) -> InstructionData {
    use InstructionData::{UnaryIeee16, UnaryIeee32, UnaryIeee64, UnaryImm};
    let bits = bits & low_bits(ty.bits());
    match ty {
        types::F16 => UnaryIeee16 { opcode: Opcode::F16const, imm: Ieee16::with_bits(bits as u16) },
        types::F32 => UnaryIeee32 { opcode: Opcode::F32const, imm: Ieee32::with_bits(bits as u32) },
        types::F64 => UnaryIeee64 { opcode: Opcode::F64const, imm: Ieee64::with_bits(bits) },
        _ => UnaryImm { opcode: Opcode::Iconst, imm: (bits as i64).into() },
    }
}

/// The bits that `data` gives, if it is a scalar constant.
#[inline]
pub fn bits(data: &InstructionData) -> Option<u64> {
    match *data {
        InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits() as u64),
        InstructionData::UnaryIeee16 { imm, .. } => Some(imm.bits().into()),
        InstructionData::UnaryIeee32 { imm, .. } => Some(imm.bits().into()),
        InstructionData::UnaryIeee64 { imm, .. } => Some(imm.bits()),
        _ => None,
    }
}

/// The result, of `width` bits, of an integer operation that cannot trap; none for any other.
pub fn binary(opcode: Opcode, width: u32, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (i128::from(sign_extend(a, width)), i128::from(sign_extend(b, width)));
    let amount = b % u64::from(width);
    let bits = match opcode {
        Opcode::Iadd => a.wrapping_add(b),
        Opcode::Isub => a.wrapping_sub(b),
        Opcode::Imul => a.wrapping_mul(b),
        Opcode::Band => a & b,
        Opcode::Bor => a | b,
        Opcode::Bxor => a ^ b,
        Opcode::Ishl => a << amount,
        Opcode::Ushr => a >> amount,
        Opcode::Sshr => (x >> amount) as u64,
        Opcode::Umin => a.min(b),
        Opcode::Umax => a.max(b),
        Opcode::Smin => x.min(y) as u64,
        Opcode::Smax => x.max(y) as u64,
        Opcode::Umulhi => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Opcode::Smulhi => ((x * y) >> width) as u64,
        Opcode::Iconcat => a | b << (width / 2),
        _ => return None,
    };
    Some(bits & low_bits(width))
}

/// Whether `condition` holds for two integers of `width` bits.
pub fn compare(condition: IntCC, width: u32, a: u64, b: u64) -> bool {
    Known::exactly(width, a).compare(condition, Known::exactly(width, b)) == Some(true)
}
