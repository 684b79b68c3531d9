//! What a row of the instruction table says about an opcode.

use super::Opcode;
use crate::{Isa, Part, Target};

/// The layout of an instruction's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the hardware's")]
pub enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Ds,
    Flat,
    Global,
    Scratch,
    Mubuf,
}

impl Format {
    /// Whether this is one of the 32-bit VALU formats.
    #[inline]
    pub const fn is_short_valu(self) -> bool {
        matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc)
    }
}

/// The part of the machine that executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// The scalar ALU.
    Salu,
    /// The sequencer: branches, waits, barriers and the rest of SOPP.
    Control,
    /// The scalar memory unit.
    Smem,
    /// The vector ALU, matrix cores included.
    Valu,
    /// The local data share.
    Lds,
    /// Flat, global, scratch and buffer instructions.
    Vmem,
}

/// A class of instructions with one [`Timing`](crate::Timing).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cost {
    /// Full-rate VALU.
    Valu,
    /// 64-bit integer shifts, compares and moves.
    Wide,
    /// Conversions that involve no f64.
    Convert,
    /// 32-bit integer multiplies.
    Multiply,
    /// f16 and f32 transcendentals.
    Transcendental,
    /// f64 arithmetic.
    Double,
    /// f64 transcendentals.
    DoubleTranscendental,
    /// WMMA and MFMA. They keep the matrix unit for [`Matrix::passes`] slots.
    Matrix,
    /// Scalar ALU.
    Salu,
    /// Scalar memory.
    Smem,
    /// LDS.
    Lds,
    /// Vector memory.
    Vmem,
    /// A taken branch.
    Branch,
    /// Waits, hints and the like.
    Control,
}

impl Cost {
    pub(crate) const COUNT: usize = Self::Control as usize + 1;
}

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

/// The meaning of the 16-bit immediate of SOPK and SOPP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    /// There is none.
    None,
    /// -32768 to 32767. For a branch, dwords from the next instruction.
    Signed,
    /// 0 to 65535.
    Unsigned,
}

/// Where execution goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// To the immediate's target.
    Branch,
    /// To the immediate's target or the next instruction.
    ConditionalBranch,
    /// To an address in registers: a return or a long branch.
    Jump,
    /// To an address in registers, and later back to the next instruction.
    Call,
    /// Nowhere: the wave ends.
    End,
}

/// What writing 16 bits does to the rest of the register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherHalf {
    /// It becomes zero.
    Zeroed,
    /// It stays.
    Kept,
    /// Nothing may be assumed.
    Undefined,
}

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
        !matches!(self, Self::Load { .. } | Self::Load2 { .. })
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

/// The type of a matrix's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the hardware's")]
pub enum Element {
    I8,
    I32,
    F16,
    Bf16,
    F32,
    F64,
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
    /// The elements of A and B.
    pub input: Element,
    /// The elements of C and D.
    pub output: Element,
    /// Issue slots until the pipeline takes the next one.
    pub passes: u8,
}

/// An opcode's place in VOPD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dual {
    /// Its number in either slot.
    pub number: u8,
}

impl Dual {
    /// Whether it can be the X half. Every dual opcode can be the Y half.
    pub const fn fits_x(self) -> bool {
        self.number < 16
    }
}

/// One row of the instruction table. What depends on the target is asked of [`Opcode`].
#[derive(Clone, Copy, Debug)]
pub struct Info {
    /// What executes it.
    pub unit: Unit,
    /// Its timing class.
    pub cost: Cost,
    /// The destinations.
    pub dsts: [Slot; 2],
    /// The sources. An address is given at its widest; see [`Inst::src_dwords`](crate::Inst::src_dwords).
    pub srcs: [Slot; 4],
    /// The source that must be the same register, and half, as the first destination.
    pub tied: Option<u8>,
    /// The meaning of a scalar instruction's immediate.
    pub immediate: Immediate,
    /// Where execution goes next.
    pub flow: Flow,
    /// What it compares.
    pub compare: Option<Compare>,
    /// What it loads or stores.
    pub memory: Option<Memory>,
    /// What it multiplies.
    pub matrix: Option<Matrix>,
    /// Its place in VOPD.
    pub dual: Option<Dual>,
    /// Whether its first two sources can be exchanged. See also [`Opcode::swapped`].
    pub commutes: bool,
    /// Whether it reads SCC.
    pub reads_scc: bool,
    /// Whether it writes SCC.
    pub writes_scc: bool,
    /// Whether it reads EXEC without naming it, as nearly all vector instructions do.
    pub reads_exec: bool,
    /// Whether it writes EXEC without naming it.
    pub writes_exec: bool,
    /// Whether it reads VCC without naming it.
    pub reads_vcc: bool,
    /// Whether it reads `m0` without naming it on every target. See also [`Opcode::reads_m0`].
    pub reads_m0: bool,
    /// Whether it writes `m0` without naming it.
    pub writes_m0: bool,
    /// Whether `m0` is added to a register number, so that the operands do not tell what it touches.
    pub relative: bool,
    /// Whether a lane's result depends on, or goes to, other lanes.
    pub cross_lane: bool,
    /// Whether it is a `v_dot*` instruction.
    pub dot: bool,
    /// Whether `clamp` saturates its integer result, from gfx9 on.
    pub saturates: bool,
    /// Whether it does something that its operands, `memory` and `flow` do not tell.
    pub side_effects: bool,
    pub(crate) numbers: [Option<u16>; 4],
    pub(crate) formats: [Format; 4],
    pub(crate) renamed: [Option<&'static str>; 4],
    pub(crate) reversed: Option<Opcode>,
    /// What a 16-bit result does before True16.
    pub(crate) other_half: OtherHalf,
    /// Whether `op_sel` exists before True16.
    pub(crate) op_sel: bool,
    /// Has no form but its own.
    pub(crate) native_only: bool,
    /// Takes neither SDWA nor DPP.
    pub(crate) whole_lanes: bool,
    pub(crate) no_source_modifiers: bool,
    pub(crate) no_clamp: bool,
    pub(crate) no_omod: bool,
}

impl Info {
    /// Whether it runs on the transcendental unit.
    #[inline]
    pub fn is_transcendental(&self) -> bool {
        matches!(self.cost, Cost::Transcendental | Cost::DoubleTranscendental)
    }

    /// How many source slots there are, up to the last one used.
    #[inline]
    pub fn src_count(&self) -> usize {
        self.srcs.iter().rposition(|slot| slot.ty != OperandType::None).map_or(0, |last| last + 1)
    }

    pub(crate) const fn number(&self, isa: Isa) -> Option<u16> {
        self.numbers[isa as usize]
    }
}
