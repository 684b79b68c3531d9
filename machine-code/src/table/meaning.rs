//! What the opcodes of the regular families do: compares, memory accesses, matrix products and
//! conversions.

use super::OperandType;
use crate::Part;

/// The relation that a compare tests. Floats are ordered unless the name starts with `Not`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the plain relations explain themselves")]
pub enum Condition {
    Lt,
    Eq,
    Le,
    Gt,
    /// Less or greater: `ne` for integers.
    Lg,
    Ge,
    Ordered,
    Unordered,
    NotGe,
    NotLg,
    NotGt,
    NotLe,
    NotEq,
    NotLt,
    /// The first source is in a class that the second one's bits name.
    Class,
}

impl Condition {
    /// The condition that gives the same answer with the operands exchanged.
    pub const fn swapped(self) -> Option<Self> {
        Some(match self {
            Self::Lt => Self::Gt,
            Self::Gt => Self::Lt,
            Self::Le => Self::Ge,
            Self::Ge => Self::Le,
            Self::NotLt => Self::NotGt,
            Self::NotGt => Self::NotLt,
            Self::NotLe => Self::NotGe,
            Self::NotGe => Self::NotLe,
            Self::Class => return None,
            symmetric => symmetric,
        })
    }

    /// The condition that gives the opposite answer for operands of this type.
    pub const fn inverted(self, ty: CompareType) -> Option<Self> {
        use Condition::*;
        let (float, integer) = match self {
            Lt => (NotLt, Ge),
            Eq => (NotEq, Lg),
            Le => (NotLe, Gt),
            Gt => (NotGt, Le),
            Lg => (NotLg, Eq),
            Ge => (NotGe, Lt),
            Ordered => return Some(Unordered),
            Unordered => return Some(Ordered),
            NotGe => return Some(Ge),
            NotLg => return Some(Lg),
            NotGt => return Some(Gt),
            NotLe => return Some(Le),
            NotEq => return Some(Eq),
            NotLt => return Some(Lt),
            Class => return None,
        };
        Some(if ty.operand().is_float() { float } else { integer })
    }
}

/// The type that a compare reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the hardware's")]
pub enum CompareType {
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl CompareType {
    /// The type of the operands.
    pub const fn operand(self) -> OperandType {
        match self {
            Self::I16 | Self::U16 => OperandType::I16,
            Self::I32 | Self::U32 => OperandType::I32,
            Self::I64 | Self::U64 => OperandType::I64,
            Self::F16 => OperandType::F16,
            Self::F32 => OperandType::F32,
            Self::F64 => OperandType::F64,
        }
    }
}

/// The family of a compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareKind {
    /// `v_cmp`: writes a lane mask.
    Vector,
    /// `v_cmpx`: writes EXEC, and before gfx10 a lane mask too.
    VectorExec,
    /// `s_cmp`: writes SCC.
    Scalar,
    /// `s_cmpk`: compares with the immediate and writes SCC.
    ScalarImmediate,
}

/// What a compare instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Compare {
    /// Its family.
    pub kind: CompareKind,
    /// The relation.
    pub condition: Condition,
    /// The operands' type.
    pub ty: CompareType,
}

/// The family of a memory instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// `s_load`.
    Scalar,
    /// `s_buffer_load`.
    ScalarBuffer,
    /// `flat_*`.
    Flat,
    /// `global_*`.
    Global,
    /// `scratch_*`.
    Scratch,
    /// `buffer_*`.
    Buffer,
    /// `ds_*`.
    Lds,
}

/// A read-modify-write operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the plain operations explain themselves")]
pub enum AtomicOp {
    Swap,
    /// The new value comes first and the expected one second, in every space and generation.
    CompareSwap,
    Add,
    Sub,
    SMin,
    UMin,
    SMax,
    UMax,
    And,
    Or,
    Xor,
    /// `old >= data ? 0 : old + 1`.
    Inc,
    /// `old == 0 || old > data ? data : old - 1`.
    Dec,
    FAdd,
    FMin,
    FMax,
    PackedAddF16,
    PackedAddBf16,
}

/// What a memory instruction moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// A load.
    Load {
        /// Its size in memory.
        bytes: u8,
        /// Whether it is sign-extended to the size of `part`.
        signed: bool,
        /// What it fills: a half for d16 loads.
        part: Part,
    },
    /// A load after which the lanes exchange elements, so that rows of a matrix become columns.
    /// Every lane must be active.
    LoadTransposed {
        /// What each lane reads.
        bytes: u8,
        /// The size of an element.
        bits: u8,
    },
    /// A load that no register receives. Each lane's value goes to LDS at `m0` plus the immediate
    /// offset plus 4 times the lane's number, zero-extended to a dword; or 16 times, if it is larger.
    LoadToLds {
        /// Its size in memory.
        bytes: u8,
    },
    /// A store.
    Store {
        /// Its size in memory.
        bytes: u8,
        /// [`Part::High`] for `d16_hi` stores, otherwise [`Part::Whole`].
        part: Part,
    },
    /// Two LDS loads from one base.
    Load2 {
        /// The size of each.
        bytes: u8,
        /// Whether the offsets count 64 elements.
        stride64: bool,
    },
    /// Two LDS stores from one base.
    Store2 {
        /// The size of each.
        bytes: u8,
        /// Whether the offsets count 64 elements.
        stride64: bool,
    },
    /// An atomic. A VMEM one returns the old value if it has a destination and `glc`.
    Atomic {
        /// The operation.
        op: AtomicOp,
        /// The size in memory.
        bytes: u8,
    },
    /// An LDS atomic that returns the old value.
    AtomicReturn {
        /// The operation.
        op: AtomicOp,
        /// The size in memory.
        bytes: u8,
    },
}

impl Access {
    /// A load of whole registers, zero-extended.
    pub const fn load(bytes: u8) -> Self {
        Self::Load { bytes, signed: false, part: Part::Whole }
    }

    /// A store from the bottom of its registers.
    pub const fn store(bytes: u8) -> Self {
        Self::Store { bytes, part: Part::Whole }
    }

    /// The size of one element in memory.
    pub const fn bytes(self) -> u8 {
        match self {
            Self::Load { bytes, .. }
            | Self::LoadTransposed { bytes, .. }
            | Self::LoadToLds { bytes }
            | Self::Store { bytes, .. }
            | Self::Load2 { bytes, .. }
            | Self::Store2 { bytes, .. }
            | Self::Atomic { bytes, .. }
            | Self::AtomicReturn { bytes, .. } => bytes,
        }
    }

    /// Whether memory is read.
    pub const fn reads(self) -> bool {
        !matches!(self, Self::Store { .. } | Self::Store2 { .. })
    }

    /// Whether memory is written.
    pub const fn writes(self) -> bool {
        !matches!(self, Self::Load { .. } | Self::Load2 { .. } | Self::LoadTransposed { .. })
    }
}

/// What a load, store or atomic does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    /// Its family.
    pub space: Space,
    /// What it moves.
    pub access: Access,
}

/// The type of the elements of a matrix or a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the hardware's")]
pub enum Element {
    I4,
    I8,
    I32,
    /// Two bits of exponent and one of fraction.
    Fp4,
    /// Two bits of exponent and three of fraction.
    Fp6,
    /// Three bits of exponent and two of fraction.
    Bf6,
    /// Four bits of exponent and three of fraction.
    Fp8,
    /// Five bits of exponent and two of fraction.
    Bf8,
    F16,
    Bf16,
    /// An f32 of which only ten fraction bits count.
    Xf32,
    F32,
    F64,
}

impl Element {
    /// What a product of [any format](Matrix::any_format) multiplies, in the order of their codes.
    pub const FORMATS: [Self; 5] = [Self::Fp8, Self::Bf8, Self::Fp6, Self::Bf6, Self::Fp4];

    /// The room that one takes in a register.
    pub const fn bits(self) -> u32 {
        match self {
            Self::I4 | Self::Fp4 => 4,
            Self::Fp6 | Self::Bf6 => 6,
            Self::I8 | Self::Fp8 | Self::Bf8 => 8,
            Self::F16 | Self::Bf16 => 16,
            Self::I32 | Self::Xf32 | Self::F32 => 32,
            Self::F64 => 64,
        }
    }
}

/// The pipeline of a matrix instruction, which decides its hazards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixClass {
    /// MFMA on inputs narrower than f32.
    Xdl,
    /// MFMA on f32.
    Sgemm,
    /// MFMA on f64.
    Dgemm,
    /// WMMA.
    Wmma,
}

/// The shape of `D = A * B + C`, where A is `m` by `k` and B is `k` by `m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    /// The pipeline.
    pub class: MatrixClass,
    /// Rows, and columns, of the result.
    pub m: u8,
    /// The length of each dot product.
    pub k: u8,
    /// How many independent products are computed.
    pub blocks: u8,
    /// The elements of A and of B.
    pub inputs: [Element; 2],
    /// Whether A holds only two of every four elements of a row. Source [`Self::INDICES`] says
    /// which, and C is the destination.
    pub sparse: bool,
    /// Whether `cbsz` and `blgp` pick the elements of A and B from [`Element::FORMATS`].
    pub any_format: bool,
    /// Whether each 32 elements of a row of A, or a column of B, have a power of two as a factor.
    pub scaled: bool,
    /// The elements of C and D.
    pub output: Element,
}

impl Matrix {
    /// The source of a sparse product that has two bits for each element of A.
    pub const INDICES: usize = 3;
    /// The source of a scaled product that has the scales of A. Those of B are in
    /// [`Extra::Scaled`](crate::Extra::Scaled).
    pub const A_SCALES: usize = 3;
}

/// What a conversion with a scale or with random rounding does. Its sources are the values, then
/// the random bits, then the scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversion {
    /// The elements that it reads.
    pub from: Element,
    /// The elements that it writes.
    pub to: Element,
    /// How many there are.
    pub count: u8,
    /// How many sources hold them. Two take turns.
    pub sources: u8,
    /// Whether random bits decide the rounding.
    pub stochastic: bool,
    /// Whether it multiplies by the scale's power of two as it widens, or divides as it narrows.
    pub scaled: bool,
}
