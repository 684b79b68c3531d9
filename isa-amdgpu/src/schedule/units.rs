//! When an instruction could start, given what a wave has issued before it.

use crate::mir::{Inst, Op};
use halfwave_machine_code::{Accesses, OperandType, Target, Unit};

/// How many accesses may be ahead of their unit.
const BURST: u32 = 3;

/// What an instruction needs beyond its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Nothing,
    Valu,
    /// The vector unit, while no matrix instruction runs.
    ValuAlone,
    /// The matrix pipe, for so many slots.
    Matrix(u16),
    /// Its share of the way to LDS, or to the caches, for so many slots.
    Lds(u16),
    Vmem(u16),
    /// That earlier accesses are complete.
    Wait(Accesses),
}

impl Need {
    pub fn of(inst: &Inst, target: Target) -> Self {
        let opcode = match inst.op {
            Op::Machine(opcode) => opcode,
            Op::Wait(accesses) => return Self::Wait(accesses),
            Op::AsyncWait => return Self::Wait(Accesses { loads: true, ..Accesses::NONE }),
            _ => return Self::Nothing,
        };
        let info = opcode.info();
        match info.unit {
            _ if let Some(passes) = opcode.passes(target) => Self::Matrix(passes.into()),
            Unit::Lds => Self::Lds(opcode.transfer_slots(target)),
            Unit::Vmem => Self::Vmem(opcode.transfer_slots(target)),
            Unit::Valu if info.srcs[0].ty == OperandType::PackedF32 => Self::ValuAlone,
            Unit::Valu if target.processor.valu_beside_matrix => Self::Valu,
            Unit::Valu => Self::ValuAlone,
            _ => Self::Nothing,
        }
    }
}

/// A time that an instruction may wait for, as an index in [`Units::events`].
#[derive(Clone, Copy)]
enum Event {
    Start,
    MatrixFree,
    LdsFree,
    VmemFree,
    LdsDone,
    VmemDone,
    AllDone,
}

pub(super) type Events = [u32; Event::AllDone as usize + 1];

/// A [`Need`] as what it waits for, which is quick to compare among many instructions.
#[derive(Clone, Copy)]
pub(super) struct Gate {
    event: Event,
    /// How long before that it may start.
    lead: u32,
}

impl Gate {
    pub fn of(need: Need) -> Self {
        let (event, slots) = match need {
            Need::Nothing | Need::Valu => (Event::Start, 0),
            Need::ValuAlone | Need::Matrix(_) => (Event::MatrixFree, 0),
            Need::Lds(slots) => (Event::LdsFree, slots),
            Need::Vmem(slots) => (Event::VmemFree, slots),
            Need::Wait(Accesses { lds, loads, stores }) => match (lds, loads || stores) {
                (false, false) => (Event::Start, 0),
                (true, false) => (Event::LdsDone, 0),
                (false, true) => (Event::VmemDone, 0),
                (true, true) => (Event::AllDone, 0),
            },
        };
        Self { event, lead: BURST * u32::from(slots) }
    }

    pub fn opens(self, events: &Events) -> u32 {
        events[self.event as usize].saturating_sub(self.lead)
    }
}

/// A way to memory.
#[derive(Clone, Copy, Default)]
struct Path {
    free: u32,
    /// When all that has been sent along it is complete.
    done: u32,
}

impl Path {
    /// Tells when the access is complete.
    fn send(&mut self, now: u32, slots: u16, latency: u16) -> u32 {
        self.free = self.free.max(now) + u32::from(slots);
        self.done = self.free + u32::from(latency);
        self.done
    }
}

#[derive(Default)]
pub(super) struct Units {
    /// The next issue slot.
    pub now: u32,
    matrix: u32,
    lds: Path,
    vmem: Path,
}

impl Units {
    /// The times that [gates](Gate) wait for.
    pub fn events(&self) -> Events {
        let Self { matrix, lds, vmem, .. } = *self;
        [0, matrix, lds.free, vmem.free, lds.done, vmem.done, lds.done.max(vmem.done)]
    }

    /// Issues an instruction at `start`, and tells when the result of an access arrives.
    pub fn issue(&mut self, need: Need, start: u32, slots: u16, latency: u16) -> u32 {
        self.now = start + u32::from(slots);
        match need {
            Need::Matrix(passes) => {
                (self.now, self.matrix) = (start + 1, start + u32::from(passes))
            }
            Need::Lds(slots) => return self.lds.send(start, slots, latency),
            Need::Vmem(slots) => return self.vmem.send(start, slots, latency),
            _ => {}
        }
        start
    }

    /// When the ALUs are idle.
    pub fn end(&self) -> u32 {
        self.now.max(self.matrix)
    }
}
