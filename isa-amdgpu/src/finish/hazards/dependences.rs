//! The dependences that only `s_wait_alu` or `s_waitcnt_depctr` settles. The wait stalls wherever
//! it stands, so the scheduler has nothing to gain and never asks.
//!
//! - Once the VALU has read a scalar register, its interlock is *spoilt*, and a later write must be
//!   awaited. On gfx12 any read spoils a pair for good. In gfx11's waves of 64, a read as a lane
//!   mask spoils a register until it is next written.
//! - In those waves, results from both sides of a write of EXEC cannot be forwarded together.
//!
//! Other functions are taken to spoil every register, and are left nothing to wait for.

use halfwave_machine_code::{
    Depctr, Flow, Format, Opcode, OperandType, Reg, Span, Target, Unit, WaveSize,
};

use crate::finish::body::Body;
use crate::finish::code::{Kind, Note};
use crate::finish::dataflow::{Solver, State};
use crate::finish::op::{Op, issues};

/// A bit for each register from `s0` to the trap temporaries.
type Scalars = u128;

const VCC: Scalars = 3 << Reg::VCC.index();
const FIRST_OF_PAIRS: Scalars = Scalars::MAX / 3;

/// The older result is within so many VALU instructions of the write of EXEC,
const OLDER_RESULT_VALUS: usize = 3;
/// and its reader within so many after (LLVM's `fixVALUPartialForwardingHazard`).
const READER_VALUS: u8 = 8;

fn scalars<'a>(spans: impl IntoIterator<Item = &'a Span>) -> Scalars {
    let bits = |span: &Span| (Scalars::from(1u32 << span.count) - 1) << span.first.index();
    let named = spans.into_iter().filter(|span| span.first < Reg::M0);
    let set = named.map(bits).fold(0, |set, bits| set | bits);
    // LLVM numbers every trap temporary 0, and so asks for the waits of `s0` too.
    set | Scalars::from(set >> Reg::TTMP7.index() != 0)
}

/// A bit for each VGPR. Two that are 128 apart share one, which only costs a rare wait.
fn vectors(spans: &[Span]) -> u128 {
    let indices =
        spans.iter().filter(|span| span.first.is_vector()).flat_map(|span| span.indices());
    indices.fold(0, |set, index| set | 1 << (index % 128))
}

/// Whether the target has any of these hazards.
pub(in crate::finish) fn apply(target: Target) -> bool {
    target.processor.hazards.scalar_read || spoils_masks(target)
}

fn spoils_masks(target: Target) -> bool {
    target.processor.hazards.mask_write && target.wave == WaveSize::Wave64
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Unsettled {
    spoilt: Scalars,
    /// The spoilt registers that each unit has written since it was last awaited.
    by_salu: Scalars,
    by_valu: Scalars,
    /// The results of the last VALU instructions, the newest first.
    recent: [u128; OLDER_RESULT_VALUS],
    /// Those that were recent at a write of EXEC, and those that came after.
    older: u128,
    newer: u128,
    /// For how many more VALU instructions these two matter.
    valus_left: u8,
}

impl State for Unsettled {
    fn join(&mut self, other: &Self) -> bool {
        let joined = Self {
            spoilt: self.spoilt | other.spoilt,
            by_salu: self.by_salu | other.by_salu,
            by_valu: self.by_valu | other.by_valu,
            recent: std::array::from_fn(|age| self.recent[age] | other.recent[age]),
            older: self.older | other.older,
            newer: self.newer | other.newer,
            valus_left: self.valus_left.max(other.valus_left),
        };
        std::mem::replace(self, joined) != *self
    }
}

impl Unsettled {
    /// The wait for the pending writes among these registers.
    fn wait_for(&self, by_salu: Scalars, by_valu: Scalars) -> Depctr {
        Depctr {
            sa_sdst: self.by_salu & by_salu != 0,
            va_vcc: self.by_valu & by_valu & VCC != 0,
            va_sdst: self.by_valu & by_valu & !VCC != 0,
            ..Depctr::NONE
        }
    }

    fn wait_before(&self, op: &Op, target: Target) -> Depctr {
        let leaves = op.is_call() || op.is_return();
        let read = scalars(op.reads());
        let mut wait = match op.unit {
            _ if leaves => self.wait_for(!0, !0),
            // LLVM lets the wait sink no further than to a read of any scalar register.
            _ if spoils_masks(target) && (read != 0 || op.info().flow != Flow::Next) => {
                self.wait_for(!0, !0)
            }
            Unit::Valu => self.wait_for(read, read),
            Unit::Salu | Unit::Control => self.wait_for(read, 0),
            _ => Depctr::NONE,
        };
        let sources =
            if op.unit == Unit::Valu && self.older != 0 { vectors(op.reads()) } else { 0 };
        let forwards_both = sources & self.older != 0 && sources & self.newer != 0;
        if forwards_both || leaves && (self.older != 0 || self.recent != [0; _]) {
            wait.va_vdst = 0;
        }
        wait
    }

    fn settle(&mut self, wait: Depctr) {
        self.by_salu &= if wait.sa_sdst { 0 } else { !0 };
        self.by_valu &= if wait.va_vcc { !VCC } else { !0 };
        self.by_valu &= if wait.va_sdst { VCC } else { !0 };
        if wait.va_vdst == 0 {
            (self.recent, self.older, self.newer) = Default::default();
        }
    }

    fn issue(&mut self, issue: &[Op], target: Target) {
        let op = &issue[0];
        let (read, written) = (scalars(issue.iter().flat_map(Op::reads)), scalars(op.writes()));
        match op.unit {
            _ if op.inst.opcode == Opcode::SWaitcntDepctr => {
                self.settle(Depctr::decode(op.inst.mods.imm as u16))
            }
            _ if spoils_masks(target) => self.issue_among_masks(op, written),
            Unit::Valu => {
                self.spoilt |= ((read | read >> 1) & FIRST_OF_PAIRS) * 3;
                self.by_valu |= written & self.spoilt;
            }
            Unit::Salu | Unit::Control => {
                // The scalar unit waits for the VALU before it reads.
                let [va_vcc, va_sdst] = [VCC, !VCC].map(|kind| read & self.spoilt & kind != 0);
                self.settle(Depctr { va_vcc, va_sdst, ..Depctr::NONE });
                self.by_salu |= written & self.spoilt;
            }
            _ if matches!(op.inst.opcode.format(target), Format::Smem | Format::Mubuf) => {
                (self.by_salu, self.by_valu) = (0, 0)
            }
            _ => {}
        }
        if op.is_call() {
            *self = Self { spoilt: !0, ..Self::default() };
        }
    }

    fn issue_among_masks(&mut self, op: &Op, written: Scalars) {
        match op.unit {
            Unit::Valu => {
                let is_mask = |span: &&Span| {
                    span.slot.is_none_or(|slot| {
                        op.info().srcs[usize::from(slot)].ty == OperandType::Mask
                    })
                };
                self.by_valu |= written & self.spoilt;
                self.spoilt = self.spoilt & !written | scalars(op.reads().iter().filter(is_mask));
                self.valus_left = self.valus_left.saturating_sub(1);
                self.recent.rotate_right(1);
                self.recent[0] = vectors(op.writes());
                self.newer |= self.recent[0];
                if self.valus_left == 0 {
                    (self.older, self.newer) = (0, 0);
                }
            }
            Unit::Salu => {
                self.by_salu |= written & self.spoilt;
                self.spoilt &= !written;
                if op.writes().iter().any(|span| span.first.index() & !1 == Reg::EXEC.index()) {
                    self.older = self.recent.iter().fold(self.older, |set, results| set | results);
                    self.valus_left = READER_VALUS;
                }
            }
            Unit::Vmem | Unit::Lds => self.settle(Depctr::VALU_RESULTS),
            Unit::Smem | Unit::Control => {}
        }
    }
}

/// The waits round one instruction.
#[derive(Clone, Copy, Debug)]
struct Waits {
    before: Depctr,
    /// Whether the steps of an address must await each other.
    within: bool,
    after: Depctr,
}

#[derive(Debug, Default)]
pub(super) struct Settler {
    solver: Solver<Unsettled>,
    waits: Vec<Waits>,
}

impl Settler {
    pub fn run(&mut self, body: &mut Body, kind: Kind, target: Target) {
        self.waits.clear();
        self.waits.resize(
            body.ops.len(),
            Waits { before: Depctr::NONE, within: false, after: Depctr::NONE },
        );
        let spoilt = if kind == Kind::Callable { !0 } else { 0 };
        self.solver.solve(body, Unsettled { spoilt, ..Unsettled::default() }, |block, state| {
            let range = body.range(block);
            for (index, issue) in issues(body.block(block), range.start) {
                let waits = &mut self.waits[index];
                let needs = issue.iter().map(|op| state.wait_before(op, target));
                waits.before = needs.fold(Depctr::NONE, Depctr::and);
                state.settle(waits.before);
                waits.within = scalars(issue[0].writes()) & state.spoilt != 0;
                state.issue(issue, target);
                if spoils_masks(target) && index + 1 == range.end && issue[0].falls_through() {
                    waits.after = state.wait_for(!0, !0);
                    state.settle(waits.after);
                }
            }
        });
        for (op, waits) in body.ops.iter_mut().zip(&self.waits) {
            if let Note::Address { is_spoilt, .. } = &mut op.note {
                *is_spoilt = waits.within;
            }
        }
        body.edit_each(|index, _, out| {
            let Waits { before, after, .. } = self.waits[index];
            let op = |wait: Depctr| (wait != Depctr::NONE).then(|| Op::plain(wait.inst(), target));
            op(before).into_iter().for_each(|wait| out.push(wait));
            out.keep(index);
            op(after).into_iter().for_each(|wait| out.push(wait));
        });
    }
}
