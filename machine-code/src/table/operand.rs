//! What the table says about one source or destination.

use crate::Target;

/// How an operand's bits are read, which fixes its width and the meaning of constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the plain types explain themselves")]
pub enum OperandType {
    /// An unused slot.
    None,
    I16,
    F16,
    Bf16,
    I32,
    F32,
    I64,
    F64,
    PackedI16,
    PackedF16,
    PackedBf16,
    PackedF32,
    /// An f32, or with its bit of `op_sel_hi` set, the f16 that `op_sel` picks.
    Mixed,
    /// One bit per lane.
    Mask,
    /// This many registers.
    Tuple(u8),
    /// A factor of a WMMA, which fills this many registers if 32 lanes hold each element once.
    Factor(u8),
    /// The sums of a WMMA, likewise.
    Sums(u8),
}

impl OperandType {
    /// The size of a value.
    #[inline]
    pub fn bits(self, target: Target) -> u32 {
        if self.is_16_bit() { 16 } else { 32 * u32::from(self.dwords(target)) }
    }

    /// The registers that a value takes.
    #[inline]
    pub fn dwords(self, target: Target) -> u8 {
        match self {
            Self::None => 0,
            Self::I64 | Self::F64 | Self::PackedF32 => 2,
            Self::Mask => target.mask_dwords(),
            Self::Tuple(dwords) => dwords,
            Self::Factor(dwords) if target.processor.wmma_replicates => 2 * dwords,
            // Each sum then has a register of its own, whatever its size.
            Self::Sums(_) if target.processor.wmma_replicates => 8 / target.mask_dwords(),
            Self::Factor(dwords) | Self::Sums(dwords) => dwords.div_ceil(target.mask_dwords()),
            _ => 1,
        }
    }

    /// Whether a value takes half a register.
    #[inline]
    pub const fn is_16_bit(self) -> bool {
        matches!(self, Self::I16 | Self::F16 | Self::Bf16)
    }

    /// Whether the elements are floating-point numbers.
    #[inline]
    pub const fn is_float(self) -> bool {
        use OperandType::*;
        matches!(self, F16 | Bf16 | F32 | F64 | PackedF16 | PackedBf16 | PackedF32 | Mixed)
    }

    /// Whether a value has two elements.
    #[inline]
    pub const fn is_packed(self) -> bool {
        matches!(self, Self::PackedI16 | Self::PackedF16 | Self::PackedBf16 | Self::PackedF32)
    }
}

/// What a slot accepts in the opcode's most general form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandClass {
    /// Nothing.
    None,
    /// A VGPR, a scalar register or a constant.
    Any,
    /// A scalar register, numbered or named.
    Sgpr,
    /// A scalar register or a constant.
    Scalar,
    /// A scalar register or an inline constant.
    SgprOrInline,
    /// A VGPR.
    Vgpr,
    /// An AGPR.
    Agpr,
    /// A VGPR, or an AGPR where they exist.
    Vector,
    /// As [`Self::Vector`], or an inline constant.
    VectorOrInline,
    /// A literal, whatever its value.
    Literal,
}

/// One source or destination of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    /// How it is read or written.
    pub ty: OperandType,
    /// What it may be.
    pub class: OperandClass,
}
