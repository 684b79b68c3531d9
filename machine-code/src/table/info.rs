//! What a row of the instruction table says about an opcode.

use super::{Access, Compare, Conversion, Matrix, MatrixClass, Memory, Opcode, OperandType, Slot};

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
    /// WMMA and MFMA. They keep the matrix unit for [`Opcode::passes`] slots.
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
    /// Floats on the scalar ALU.
    SaluFloat,
    /// Waits, hints and the like.
    Control,
}

impl Cost {
    pub(crate) const COUNT: usize = Self::Control as usize + 1;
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
    /// What it converts, if it scales or rounds at random.
    pub conversion: Option<Conversion>,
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
    /// Whether it works the global wave sync. It then has the `gds` bit, its one VGPR is aligned as
    /// a tuple is, and `s_waitcnt 0` must be the next instruction.
    pub gws: bool,
    /// Whether it is a `v_dot*` instruction.
    pub dot: bool,
    /// Whether it converts the byte or half that SDWA picks, or without SDWA, `op_sel`. Its SDWA
    /// has no other selection, and it takes no DPP.
    pub unpacks: bool,
    /// The size of the part of its first source that the low bits of `op_sel` pick, or 32.
    pub part_bits: u8,
    /// Whether it is a `v_permlane` whose `op_sel` holds `fetch_inactive` and `bound_ctrl`.
    pub permutes: bool,
    /// Whether its immediate is the truth table of a function of three bits.
    pub truth_table: bool,
    /// Whether bits 2 and 3 of `op_sel` number the one byte of its destination that it replaces.
    pub writes_byte: bool,
    /// Whether `clamp` saturates its integer result, from gfx9 on.
    pub saturates: bool,
    /// Whether it does something that its operands, `memory` and `flow` do not tell.
    pub side_effects: bool,
    /// Whether it waits for a [`Counter`](crate::Counter) of memory operations.
    pub awaits_counters: bool,
    /// Its format wherever an entry gives no other.
    pub(super) format: Format,
    pub(crate) reversed: Option<Opcode>,
    /// What a 16-bit result does, on a processor where not all keep the other half.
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

    /// Whether it is a matrix product of CDNA.
    #[inline]
    pub fn is_mfma(&self) -> bool {
        self.matrix.is_some() && !self.is_wmma()
    }

    /// Whether it is a matrix product of RDNA.
    #[inline]
    pub fn is_wmma(&self) -> bool {
        self.matrix.is_some_and(|matrix| matrix.class == MatrixClass::Wmma)
    }

    /// Whether it loads from memory straight into LDS.
    #[inline]
    pub fn loads_to_lds(&self) -> bool {
        self.memory.is_some_and(|memory| matches!(memory.access, Access::LoadToLds { .. }))
    }

    /// Whether it is a matrix product whose A is sparse.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        self.matrix.is_some_and(|matrix| matrix.sparse)
    }

    /// The sources that the three source fields of VOP3 and VOP3P hold.
    #[inline]
    pub(crate) fn long_sources(&self) -> [usize; 3] {
        [0, 1, if self.is_sparse() { Matrix::INDICES } else { 2 }]
    }

    /// Whether this source repeats the first destination, and so has no field of its own.
    #[inline]
    pub fn is_tied(&self, source: usize) -> bool {
        self.tied == Some(source as u8)
    }

    /// Whether it is a matrix product with scales.
    #[inline]
    pub fn is_scaled_product(&self) -> bool {
        self.matrix.is_some_and(|matrix| matrix.scaled)
    }

    /// Whether it is a load whose lanes exchange elements.
    #[inline]
    pub fn transposes(&self) -> bool {
        self.memory.is_some_and(|memory| matches!(memory.access, Access::LoadTransposed { .. }))
    }

    /// Whether each source is the other destination.
    pub(crate) fn exchanges_registers(&self) -> bool {
        self.tied.is_some() && self.dsts[1].ty != OperandType::None
    }

    /// Whether it is an atomic that has a result only under `glc`.
    #[inline]
    pub(crate) fn returns_under_glc(&self) -> bool {
        self.unit == Unit::Vmem
            && self.memory.is_some_and(|memory| matches!(memory.access, Access::Atomic { .. }))
    }

    /// How many source slots there are, up to the last one used.
    #[inline]
    pub fn src_count(&self) -> usize {
        self.srcs.iter().rposition(|slot| slot.ty != OperandType::None).map_or(0, |last| last + 1)
    }
}
