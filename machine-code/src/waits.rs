//! The immediates of `s_waitcnt`, `s_waitcnt_depctr` and `s_delay_alu`, as structs.

use std::fmt;

use crate::{Counter, Counts, Event, Inst, Opcode, Target};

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

    /// The accesses that count in the counters which this immediate of `s_waitcnt` limits; all
    /// of them on a target without that instruction.
    pub fn of_waitcnt(imm: u16, target: Target) -> Self {
        if !target.has(Opcode::SWaitcnt) {
            return Self::ALL;
        }
        let wait = Waitcnt::decode(imm, target);
        let loads = wait.vm != Waitcnt::ANY;
        let stores = loads && !target.processor.counters.has_store_counter();
        Self { loads, stores, lds: wait.lgkm != Waitcnt::ANY }
    }

    /// The events that must have completed.
    #[inline]
    pub fn events(self) -> impl Iterator<Item = Event> {
        Event::ALL.into_iter().filter(move |event| match event {
            Event::Load => self.loads,
            Event::Store => self.stores,
            Event::Lds | Event::ScalarLoad | Event::Message => self.lds,
            Event::Export | Event::Sample | Event::RayTrace => false,
        })
    }
}

/// How many operations may still be pending after an `s_waitcnt`. [`Waitcnt::ANY`] sets no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waitcnt {
    /// Vector memory operations, but for those that have a counter of their own.
    pub vm: u8,
    /// LDS and scalar memory operations, and messages.
    pub lgkm: u8,
    /// Exports.
    pub exp: u8,
}

impl Waitcnt {
    /// The count that sets no limit.
    pub const ANY: u8 = Counts::ANY;
    /// Waits for nothing.
    pub const NONE: Self = Self { vm: Self::ANY, lgkm: Self::ANY, exp: Self::ANY };
    /// Waits for everything.
    pub const ALL: Self = Self { vm: 0, lgkm: 0, exp: 0 };

    /// The target's counters for `vm`, `lgkm` and `exp`.
    fn counters(target: Target) -> [&'static Counter; 3] {
        [Event::Load, Event::Lds, Event::Export].map(|event| target.processor.counters.of(event))
    }

    /// The immediate. A count too large for its field becomes the largest that still waits.
    pub fn encode(self, target: Target) -> u16 {
        let [vm, lgkm, exp] = Self::counters(target);
        vm.encode(self.vm) | lgkm.encode(self.lgkm) | exp.encode(self.exp)
    }

    /// The counts in an immediate.
    pub fn decode(imm: u16, target: Target) -> Self {
        let [vm, lgkm, exp] = Self::counters(target).map(|counter| counter.decode(imm));
        Self { vm, lgkm, exp }
    }

    /// The instruction.
    pub fn inst(self, target: Target) -> Inst {
        Inst::new(Opcode::SWaitcnt).with_imm(self.encode(target).into())
    }
}

/// The immediate of `s_waitcnt_depctr`, which gfx12 calls `s_wait_alu`: the counters that compute
/// code needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Depctr {
    /// How many VALU writes of VGPRs may still be pending; 15 sets no limit.
    pub va_vdst: u8,
    /// Waits for the VALU's writes of numbered SGPRs.
    pub va_sdst: bool,
    /// Waits for the VALU's writes of `vcc`.
    pub va_vcc: bool,
    /// Waits for the SALU's writes.
    pub sa_sdst: bool,
}

impl Depctr {
    /// Waits for nothing.
    pub const NONE: Self = Self { va_vdst: 15, va_sdst: false, va_vcc: false, sa_sdst: false };
    /// Waits until every VALU result in a VGPR is written.
    pub const VALU_RESULTS: Self = Self { va_vdst: 0, ..Self::NONE };

    const VA_SDST: u16 = 7 << 9;
    const VA_VCC: u16 = 1 << 1;
    const SA_SDST: u16 = 1;

    /// The immediate, with no limit on the other counters.
    pub fn encode(self) -> u16 {
        let zeros = u16::from(self.va_sdst) * Self::VA_SDST
            + u16::from(self.va_vcc) * Self::VA_VCC
            + u16::from(self.sa_sdst) * Self::SA_SDST;
        u16::from(self.va_vdst) << 12 | 0x0fff & !zeros
    }

    /// The counters in an immediate.
    pub fn decode(imm: u16) -> Self {
        Self {
            va_vdst: (imm >> 12) as u8,
            va_sdst: imm & Self::VA_SDST == 0,
            va_vcc: imm & Self::VA_VCC == 0,
            sa_sdst: imm & Self::SA_SDST == 0,
        }
    }

    /// The wait that does the job of both.
    pub fn and(self, other: Self) -> Self {
        Self {
            va_vdst: self.va_vdst.min(other.va_vdst),
            va_sdst: self.va_sdst || other.va_sdst,
            va_vcc: self.va_vcc || other.va_vcc,
            sa_sdst: self.sa_sdst || other.sa_sdst,
        }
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

    pub(crate) fn from_code(code: u16) -> Option<Self> {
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

impl fmt::Display for Delay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("NO_DEP"),
            Self::Valu(n) => write!(f, "VALU_DEP_{n}"),
            Self::Transcendental(n) => write!(f, "TRANS32_DEP_{n}"),
            Self::FmaAccumulate => f.write_str("FMA_ACCUM_CYCLE_1"),
            Self::SaluCycles(n) => write!(f, "SALU_CYCLE_{n}"),
        }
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
