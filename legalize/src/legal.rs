//! Which operations the legal form has, on which types.

use crate::op::Op;
use crate::{Capabilities, FloatAtomics};
use cranelift_codegen::ir::types::*;
use cranelift_codegen::ir::{Opcode, Type};
use halfwave_gpu_ir::{
    Access, AccessKind, AddressSpace, Effect, Flags, Intrinsic, RmwOp, Scope, Slot, TypeSet,
};

/// Whether values of `ty` are taken apart: vectors, and scalars of 128 bits.
#[inline]
pub(crate) fn is_split(ty: Type) -> bool {
    !matches!(ty, I8 | I16 | I32 | I64 | F16 | F32 | F64)
}

/// Whether `ty` is a list of words.
pub(crate) fn is_tuple(ty: Type) -> bool {
    ty.is_vector() && ty.lane_type() == I32
}

impl Capabilities {
    /// Whether `op` is legal with this first operand and first result. It answers for operations
    /// that compute lane by lane; `bitcast`, memory and the other intrinsics have their own rules.
    #[inline]
    pub(crate) fn computes(&self, op: Op, operand: Type, result: Type) -> bool {
        if is_split(operand) || is_split(result) {
            return self.computes_pair(op, result);
        }
        match op {
            Op::Icmp(_) => true,
            Op::Fcmp(_) => self.has_float(operand),
            Op::Clif(opcode) => self.computes_clif(opcode, operand, result),
            Op::Gpu(intrinsic) => self.computes_intrinsic(intrinsic, operand),
        }
    }

    fn has_float(&self, ty: Type) -> bool {
        ty != F16 || self.alu16
    }

    #[inline]
    fn computes_clif(&self, opcode: Opcode, operand: Type, result: Type) -> bool {
        use Opcode::*;
        match opcode {
            Iadd | Isub | Ineg | Imul | Ishl | Ushr | Sshr | Select | Ireduce | Uextend
            | Sextend | Fneg | Fabs | Fcopysign | Bitcast | Iconcat => true,
            Band | Bor | Bxor | Bnot => result.is_int(),
            Smin | Smax | Umin | Umax | Iabs | Bitselect => matches!(result, I8 | I16 | I32),
            Umulhi | Smulhi | Bitrev | UaddOverflow | UsubOverflow => result == I32,
            Clz | Ctz | Popcnt => matches!(result, I32 | I64),
            Fadd | Fsub | Fmul | Fma | Floor | Ceil | Trunc | Nearest => self.has_float(result),
            Fmin | Fmax => self.nan_extrema || self.nan_extrema_f32 && result == F32,
            Fpromote | Fdemote => (operand == F32) != (result == F32),
            FcvtFromSint | FcvtFromUint => self.converts(operand, result),
            FcvtToSintSat | FcvtToUintSat => self.converts(result, operand),
            _ => false,
        }
    }

    fn converts(&self, integer: Type, float: Type) -> bool {
        if float == F16 { integer == I16 && self.alu16 } else { integer == I32 }
    }

    fn computes_intrinsic(&self, intrinsic: Intrinsic, operand: Type) -> bool {
        use Intrinsic::*;
        match intrinsic {
            Bf16RoundBits | DivScale | DivFmas => true,
            Minnum | Maxnum | Ldexp | Canonicalize | Class | Rcp | Rsq | SqrtApprox
            | Exp2Approx | Log2Approx | SinTurns | CosTurns | Fract | FrexpMant | FrexpExp
            | Med3 | DivFixup => self.has_float(operand),
            Minimumnum | Maximumnum => self.number_extrema,
            Fmuladd => operand == F32,
            FunnelRight => operand == I32,
            Perm => self.perm,
            UaddSat | SaddSat | UsubSat | SsubSat => {
                self.clamped_add && matches!(operand, I16 | I32)
            }
            _ => false,
        }
    }

    fn computes_pair(&self, op: Op, ty: Type) -> bool {
        use Intrinsic::{Canonicalize, Maxnum, Minnum, SaddSat, Shl, SsubSat, UaddSat, UsubSat};
        use Opcode::{Fabs, Fadd, Fma, Fmul, Fneg, Fsub, Iadd, Imul, Isub, Smax, Smin, Umax, Umin};
        match (ty, op) {
            (I16X2, Op::Clif(Iadd | Isub | Imul | Smin | Smax | Umin | Umax))
            | (I16X2, Op::Gpu(Shl | Intrinsic::Ushr | Intrinsic::Sshr))
            | (F16X2, Op::Clif(Fadd | Fsub | Fmul | Fma | Fneg | Fabs))
            | (F16X2, Op::Gpu(Minnum | Maxnum | Canonicalize)) => self.packed16,
            (I16X2, Op::Gpu(UaddSat | SaddSat | UsubSat | SsubSat)) => {
                self.packed16 && self.clamped_add
            }
            (F32X2, Op::Clif(Fadd | Fsub | Fmul | Fma | Fneg)) => self.packed_f32,
            _ => false,
        }
    }

    /// Whether `intrinsic` is a permutation that no one instruction does.
    pub(crate) fn lacks_permute(&self, intrinsic: Intrinsic) -> bool {
        match intrinsic {
            Intrinsic::Bpermute | Intrinsic::Permute => !self.wave_wide_permute,
            Intrinsic::DsBpermute | Intrinsic::DsPermute => !self.bpermute,
            _ => false,
        }
    }

    /// Whether an instruction can pick a word of a `ty`.
    pub(crate) fn indexes(&self, ty: Type) -> bool {
        self.indexed_registers && (2..=32).contains(&ty.lane_count())
    }

    /// Whether an access of `bytes` bytes in `space` needs more than the alignment `align`.
    pub(crate) fn is_misaligned(&self, space: AddressSpace, bytes: u32, align: u32) -> bool {
        self.aligned_local_access
            && !matches!(space, AddressSpace::Global | AddressSpace::Constant)
            && align < bytes.min(4)
    }

    /// Whether the hardware does the read-modify-write `access`, wherever its memory may be.
    pub(crate) fn updates(&self, access: &Access, flags: Flags) -> bool {
        let AccessKind::Rmw(op, _) = access.kind else { return false };
        let in_lds = access.space == AddressSpace::Lds;
        let floats = match access.space {
            AddressSpace::Lds => self.lds_atomics,
            AddressSpace::Flat => self.unless_flushed(self.flat_atomics, flags),
            _ => self.unless_flushed(self.global_atomics, flags),
        };
        let is_remote = access.atomicity.is_some_and(|atomicity| atomicity.scope == Scope::System);
        let reaches = in_lds
            || flags.contains(Flags::COARSE_GRAINED)
            || self.fine_grained_atomics && (!is_remote || flags.contains(Flags::LOCAL_DEVICE));
        match (op, access.ty) {
            _ if op.is_float() => floats.has(op, access.ty) && reaches,
            (RmwOp::Nand | RmwOp::UsubCond | RmwOp::UsubSat, _) => false,
            // Only these cross PCIe.
            (RmwOp::Xchg | RmwOp::Add, I32 | I64) => true,
            (_, I32 | I64) => reaches || flags.contains(Flags::LOCAL_DEVICE),
            _ => false,
        }
    }

    /// Whether the hardware does the read-modify-write `op` on `ty` in a buffer.
    pub(crate) fn updates_buffer(&self, op: RmwOp, ty: Type, flags: Flags) -> bool {
        let floats = self.unless_flushed(self.buffer_atomics, flags);
        if op.is_float() { floats.has(op, ty) } else { op != RmwOp::Nand }
    }

    /// `atomics`, without an addition that would flush denormals when it must not.
    fn unless_flushed(&self, atomics: FloatAtomics, flags: Flags) -> FloatAtomics {
        let is_exact_enough = !self.atomic_add_flushes || flags.contains(Flags::MAY_FLUSH);
        FloatAtomics { add_f32: atomics.add_f32 && is_exact_enough, ..atomics }
    }
}

impl FloatAtomics {
    fn has(self, op: RmwOp, ty: Type) -> bool {
        match (op, ty) {
            (RmwOp::Fadd, F32) => self.add_f32,
            (RmwOp::Fadd, F64) => self.add_f64,
            (RmwOp::Fadd, F16X2) => self.add_f16_pairs,
            (RmwOp::Fadd, I16X2) => self.add_bf16_pairs,
            (RmwOp::Fmin | RmwOp::Fmax, F32) => self.min_max_f32,
            (RmwOp::Fmin | RmwOp::Fmax, F64) => self.min_max_f64,
            _ => false,
        }
    }
}

/// Whether `op` computes lane by lane, so that [`Capabilities::computes`] answers for it.
#[inline]
pub(crate) fn is_arithmetic(op: Op) -> bool {
    match op {
        Op::Gpu(Intrinsic::Perm | Intrinsic::DivScale | Intrinsic::DivFmas) => true,
        Op::Gpu(intrinsic) => intrinsic.info().effect == Effect::Elementwise,
        _ => true,
    }
}

/// Whether `intrinsic` gives its operand's value in some active lane, or 0.
pub(crate) fn moves_between_lanes(intrinsic: Intrinsic) -> bool {
    let info = intrinsic.info();
    info.effect == Effect::Convergent && matches!(info.results, [Slot::Main(TypeSet::Any)])
}

/// Whether `intrinsic` only passes bits on, and so can take a value word by word.
pub(crate) fn moves_words(intrinsic: Intrinsic) -> bool {
    intrinsic == Intrinsic::Freeze || moves_between_lanes(intrinsic)
}
