//! One name for every operation that computes values from values, CLIF's or an intrinsic.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Inst, InstructionData, Opcode};
use halfwave_gpu_ir::{Function, Intrinsic};
use std::fmt;

/// An operation whose operands are all values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Clif(Opcode),
    Icmp(IntCC),
    Fcmp(FloatCC),
    Gpu(Intrinsic),
}

impl Op {
    /// The operation of `inst`, unless it has an immediate, a destination or a callee.
    #[inline(always)]
    pub fn of(function: &Function, inst: Inst) -> Option<Self> {
        match function.body.dfg.insts[inst] {
            InstructionData::Unary { opcode, .. }
            | InstructionData::Binary { opcode, .. }
            | InstructionData::Ternary { opcode, .. }
            | InstructionData::LoadNoOffset { opcode: opcode @ Opcode::Bitcast, .. } => {
                Some(Self::Clif(opcode))
            }
            InstructionData::IntCompare { cond, .. } => Some(Self::Icmp(cond)),
            InstructionData::FloatCompare { cond, .. } => Some(Self::Fcmp(cond)),
            InstructionData::Call { .. } => function.intrinsic(inst).map(Self::Gpu),
            _ => None,
        }
    }

    /// Whether it is one of the `%bf16_*` intrinsics.
    pub fn is_bf16(self) -> bool {
        matches!(self, Self::Gpu(intrinsic) if intrinsic.is_bf16())
    }

    /// Whether it takes or gives a bf16.
    #[inline]
    pub fn has_bf16_value(self) -> bool {
        self.is_bf16() && self != Self::Gpu(Intrinsic::Bf16RoundBits)
    }

    /// Whether its result is a boolean, or a mask for vectors.
    pub fn is_test(self) -> bool {
        use Intrinsic::{Bf16Class, Bf16Compare, Class};
        matches!(self, Self::Icmp(_) | Self::Fcmp(_) | Self::Gpu(Class | Bf16Class | Bf16Compare))
    }
}

impl From<Opcode> for Op {
    fn from(opcode: Opcode) -> Self {
        Self::Clif(opcode)
    }
}

impl From<Intrinsic> for Op {
    fn from(intrinsic: Intrinsic) -> Self {
        Self::Gpu(intrinsic)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Clif(opcode) => write!(f, "{opcode}"),
            Self::Icmp(_) => f.write_str("icmp"),
            Self::Fcmp(_) => f.write_str("fcmp"),
            Self::Gpu(intrinsic) => write!(f, "%{}", intrinsic.info().name),
        }
    }
}

/// How the bits of an integer are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signedness {
    Signed,
    Unsigned,
}

impl Signedness {
    /// Signed if `signed` holds.
    pub fn when(signed: bool) -> Self {
        if signed { Self::Signed } else { Self::Unsigned }
    }

    /// The first for signed integers, and the second for unsigned ones.
    pub fn pick<T>(self, signed: T, unsigned: T) -> T {
        match self {
            Self::Signed => signed,
            Self::Unsigned => unsigned,
        }
    }
}
