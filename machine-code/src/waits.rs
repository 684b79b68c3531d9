//! The immediates of `s_waitcnt`, `s_waitcnt_depctr` and `s_delay_alu`, as structs.

use crate::{Generation, Inst, Opcode, Target};

/// Kinds of memory access, as a wait for their completion names them. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Accesses {
    /// Vector memory operations that return data.
    pub loads: bool,
    /// Vector memory operations that return none.
    pub stores: bool,
    /// LDS accesses and scalar loads.
    pub lds: bool,
}

impl Accesses {
    /// No access: a wait for it only keeps order.
    pub const NONE: Self = Self { loads: false, stores: false, lds: false };
    /// Every access.
    pub const ALL: Self = Self { loads: true, stores: true, lds: true };

    /// The accesses that count in the counters which this immediate of `s_waitcnt` limits.
    pub fn of_waitcnt(imm: u16, target: Target) -> Self {
        let wait = Waitcnt::decode(imm, target);
        let loads = wait.vm != Waitcnt::ANY;
        let stores = loads && !target.processor.store_counter;
        Self { loads, stores, lds: wait.lgkm != Waitcnt::ANY }
    }
}

/// How many operations may still be pending after an `s_waitcnt`. [`Waitcnt::ANY`] sets no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waitcnt {
    /// Vector memory operations; on gfx11 only those that return data.
    pub vm: u8,
    /// LDS and scalar memory operations, and messages.
    pub lgkm: u8,
    /// Exports.
    pub exp: u8,
}

impl Waitcnt {
    /// The count that sets no limit.
    pub const ANY: u8 = u8::MAX;
    /// Waits for nothing.
    pub const NONE: Self = Self { vm: Self::ANY, lgkm: Self::ANY, exp: Self::ANY };
    /// Waits for everything.
    pub const ALL: Self = Self { vm: 0, lgkm: 0, exp: 0 };
    /// The value of `s_waitcnt_vscnt` that sets no limit.
    pub const VSCNT_LIMIT: u8 = 63;

    /// Each field with all its bits set, which the hardware takes as no limit.
    pub fn limits(target: Target) -> Self {
        match target.generation() {
            Generation::Gfx7 => Self { vm: 15, lgkm: 15, exp: 7 },
            Generation::Gfx9 => Self { vm: 63, lgkm: 15, exp: 7 },
            Generation::Gfx11 => Self { vm: 63, lgkm: 63, exp: 7 },
        }
    }

    /// The immediate. A count too large for its field becomes the largest that still waits.
    pub fn encode(self, target: Target) -> u16 {
        let limits = Self::limits(target);
        let field = |count: u8, limit: u8| {
            u16::from(if count == Self::ANY { limit } else { count.min(limit - 1) })
        };
        let (vm, lgkm, exp) =
            (field(self.vm, limits.vm), field(self.lgkm, limits.lgkm), field(self.exp, limits.exp));
        match target.generation() {
            Generation::Gfx7 | Generation::Gfx9 => vm & 15 | exp << 4 | lgkm << 8 | vm >> 4 << 14,
            Generation::Gfx11 => exp | lgkm << 4 | vm << 10,
        }
    }

    /// The counts in an immediate.
    pub fn decode(imm: u16, target: Target) -> Self {
        let limits = Self::limits(target);
        let (vm, lgkm, exp) = match target.generation() {
            Generation::Gfx7 | Generation::Gfx9 => (imm & 15 | imm >> 14 << 4, imm >> 8, imm >> 4),
            Generation::Gfx11 => (imm >> 10, imm >> 4, imm),
        };
        let count = |bits: u16, limit: u8| {
            if bits as u8 & limit == limit { Self::ANY } else { bits as u8 & limit }
        };
        Self {
            vm: count(vm, limits.vm),
            lgkm: count(lgkm, limits.lgkm),
            exp: count(exp, limits.exp),
        }
    }

    /// The wait that does the job of both.
    pub fn min(self, other: Self) -> Self {
        Self {
            vm: self.vm.min(other.vm),
            lgkm: self.lgkm.min(other.lgkm),
            exp: self.exp.min(other.exp),
        }
    }

    /// The instruction.
    pub fn inst(self, target: Target) -> Inst {
        Inst::new(Opcode::SWaitcnt).with_imm(self.encode(target).into())
    }
}

/// The immediate of `s_waitcnt_depctr`. Compute code in wave32 needs only one of its counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Depctr {
    /// How many VALU writes of VGPRs may still be pending; 15 sets no limit.
    pub va_vdst: u8,
}

impl Depctr {
    /// Waits until every VALU result is written.
    pub const VALU_RESULTS: Self = Self { va_vdst: 0 };

    /// The immediate, with no limit on the other counters.
    pub fn encode(self) -> u16 {
        u16::from(self.va_vdst) << 12 | 0x0fff
    }

    /// The counter in an immediate.
    pub fn decode(imm: u16) -> Self {
        Self { va_vdst: (imm >> 12) as u8 }
    }

    /// The instruction.
    pub fn inst(self) -> Inst {
        Inst::new(Opcode::SWaitcntDepctr).with_imm(self.encode().into())
    }
}

/// What an instruction that `s_delay_alu` describes depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Delay {
    /// Nothing.
    #[default]
    None,
    /// The nth previous plain VALU instruction, 1 to 4.
    Valu(u8),
    /// The nth previous transcendental, 1 to 3.
    Transcendental(u8),
    /// The accumulator of the previous FMA.
    FmaAccumulate,
    /// A SALU result that is 1 to 3 cycles away.
    SaluCycles(u8),
}

impl Delay {
    fn code(self) -> u16 {
        u16::from(match self {
            Self::None => 0,
            Self::Valu(n) => n,
            Self::Transcendental(n) => 4 + n,
            Self::FmaAccumulate => 8,
            Self::SaluCycles(n) => 8 + n,
        })
    }

    fn from_code(code: u16) -> Option<Self> {
        Some(match code as u8 & 15 {
            0 => Self::None,
            n @ 1..=4 => Self::Valu(n),
            n @ 5..=7 => Self::Transcendental(n - 4),
            8 => Self::FmaAccumulate,
            n @ 9..=11 => Self::SaluCycles(n - 8),
            _ => return None,
        })
    }
}

/// The immediate of `s_delay_alu`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DelayAlu {
    /// The dependence of the next instruction.
    pub first: Delay,
    /// Which instruction `second` is for: 0 the same one, 1 the one after it, up to 5.
    pub skip: u8,
    /// A second dependence.
    pub second: Delay,
}

impl DelayAlu {
    /// The largest [`skip`](Self::skip).
    pub const MAX_SKIP: u8 = 5;

    /// The immediate.
    pub fn encode(self) -> u16 {
        self.first.code() | u16::from(self.skip) << 4 | self.second.code() << 7
    }

    /// The dependences in an immediate, unless it uses reserved codes.
    pub fn decode(imm: u16) -> Option<Self> {
        let delay = Self {
            first: Delay::from_code(imm)?,
            skip: imm as u8 >> 4 & 7,
            second: Delay::from_code(imm >> 7)?,
        };
        (delay.skip <= Self::MAX_SKIP && delay.encode() == imm).then_some(delay)
    }

    /// The instruction.
    pub fn inst(self) -> Inst {
        Inst::new(Opcode::SDelayAlu).with_imm(self.encode().into())
    }
}
