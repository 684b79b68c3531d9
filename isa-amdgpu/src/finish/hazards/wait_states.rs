//! Counts wait states: which of the target's [`WaitStates`] applies to a pair of instructions, and
//! how many have passed.

use halfwave_machine_code::{
    Extra, Format, MatrixClass, MatrixWaitStates, Opcode, Operand, Part, Reg, ScratchStyle, Select,
    Span, Special, Target, Unit, WaitStates, slot,
};
use smallvec::SmallVec;

use crate::convention::{RETURN_ADDRESS, SCRATCH_DESCRIPTOR, saves_sgpr};
use crate::finish::dataflow::{join_age, join_sorted};
use crate::finish::op::Op;

/// What lies between a caller and its callee, either way: `s_swappc_b64` or `s_setpc_b64`.
const JUMP_STATES: u8 = 1;

/// A recent instruction that may still be too close to a later one.
#[derive(Clone, Copy, Debug)]
struct Cause {
    index: u32,
    /// Wait states since it was issued.
    age: u8,
    /// The most that any instruction needs after it.
    reach: u8,
    /// Whether it only matters to those that are [slow to read](Rules::before_vector_read) a VGPR.
    is_plain: bool,
}

/// Sorted by index at the start of a block.
#[derive(Clone, Debug, Default)]
pub(super) struct Causes(SmallVec<[Cause; 8]>);

impl Causes {
    #[inline]
    pub fn needed(&self, ops: &[Op], then: &Op, rules: Rules) -> u8 {
        if self.0.is_empty() || !rules.may_suffer(then) {
            return 0;
        }
        let ignores_plain = rules.before_vector_read(then) == 0;
        let mut needed = 0;
        for cause in &self.0 {
            let first = &ops[cause.index as usize];
            let states = if then.is_call() {
                cause.reach.saturating_sub(JUMP_STATES)
            } else if then.is_return() {
                before_return(first, cause.reach, rules.target)
            } else if cause.is_plain && ignores_plain {
                0
            } else {
                rules.between(first, then)
            };
            needed = needed.max(states.saturating_sub(cause.age));
        }
        needed
    }

    #[inline]
    pub fn issue(&mut self, nops: u8, index: usize, op: &Op, rules: Rules) {
        let passed = nops + op.slots();
        if op.is_call() {
            self.0.clear();
        }
        self.0.retain(|cause| {
            cause.age += passed;
            cause.age < cause.reach
        });
        let reach = rules.reach(op);
        if reach > 0 {
            self.0.push(Cause { index: index as u32, age: 0, reach, is_plain: rules.is_plain(op) });
        }
    }

    pub fn join(&mut self, other: &Self) -> bool {
        let join = |mine: &mut Cause, theirs: &Cause| join_age(&mut mine.age, theirs.age);
        join_sorted(&mut self.0, &other.0, |cause| cause.index, join)
    }
}

/// A target that has wait states.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    target: Target,
    states: &'static WaitStates,
}

impl Rules {
    #[inline]
    pub fn of(target: Target) -> Option<Self> {
        target.processor.hazards.wait_states.map(|states| Self { target, states })
    }

    /// A quick test that rules out most instructions as the second of a pair in [`Self::between`].
    #[inline]
    fn may_suffer(self, op: &Op) -> bool {
        match op.unit {
            Unit::Valu | Unit::Vmem => true,
            Unit::Lds => {
                op.info().gws || self.states.dot_result > 0 || !self.states.matrix.is_empty()
            }
            Unit::Salu | Unit::Control => {
                op.info().side_effects || op.info().relative || op.is_call() || op.is_return()
            }
            Unit::Smem => false,
        }
    }

    /// The most that [`Self::between`] asks after this instruction.
    #[inline]
    fn reach(self, op: &Op) -> u8 {
        let states = self.states;
        match op.unit {
            Unit::Valu => match states.after_matrix(&op.inst, self.target) {
                Some(matrix) => matrix.most(),
                None if op.writes().iter().any(|span| !span.first.is_vector()) => {
                    states.after_scalar_result().max(states.after_vector_result())
                }
                None => states.after_vector_result().max(when(op.info().dot, states.dot_result)),
            },
            Unit::Vmem | Unit::Lds => {
                when(op.loads(), states.vector_to_dpp).max(self.store_data(op))
            }
            Unit::Salu if is_setreg(op) => states.setreg,
            Unit::Salu if op.is_call() => states
                .after_scalar_result()
                .max(states.after_vector_result())
                .saturating_sub(JUMP_STATES),
            Unit::Salu => {
                when(op.writes().iter().any(|span| span.first == Reg::M0), states.after_m0())
            }
            Unit::Control | Unit::Smem => 0,
        }
    }

    /// Whether an instruction computes one vector result, with no hazard of its own.
    #[inline]
    fn is_plain(self, op: &Op) -> bool {
        let (info, states) = (op.info(), self.states);
        let &[result] = op.writes() else { return false };
        op.unit == Unit::Valu
            && result.first.is_vector()
            && info.matrix.is_none()
            && !info.dot
            && !info.is_transcendental()
            && (states.partial_result == 0 || !is_forwarded_late(op, result, self.target))
    }

    /// How many wait states `then` needs after `first`.
    fn between(self, first: &Op, then: &Op) -> u8 {
        let states = self.states;
        match first.unit {
            Unit::Valu => {
                let matrix = states.after_matrix(&first.inst, self.target);
                let after = |&result: &Span| match matrix {
                    Some(matrix) => {
                        after_matrix(first, matrix, result, then).max(self.past_dgemm(first, then))
                    }
                    None if result.first.is_vector() => {
                        self.after_vector_result(first, result, then)
                    }
                    None => self.after_scalar_result(result, then),
                };
                first.writes().iter().map(after).max().unwrap_or(0)
            }
            Unit::Vmem | Unit::Lds => {
                let loaded =
                    is_dpp(then) && first.writes().iter().any(|&span| then.reads_any(span));
                let overwritten =
                    first.source(slot::DATA).is_some_and(|data| then.writes_any(data));
                let store = if overwritten { self.store_data(first) } else { 0 };
                // AMD's ISA guides ask for one state before a writer that is no VALU instruction.
                let store = if then.unit == Unit::Valu { store } else { store.min(1) };
                store.max(when(loaded, states.vector_to_dpp))
            }
            _ if first.is_call() => self.after_call(then),
            _ if is_setreg(first) => {
                let register = |op: &Op| op.inst.mods.imm & 63;
                let uses = is_setreg(then) || then.inst.opcode == Opcode::SGetregB32;
                when(uses && register(first) == register(then), states.setreg)
            }
            _ => match then.inst.opcode {
                Opcode::SSendmsg | Opcode::SSendmsghalt => states.m0_to_message,
                _ if then.info().gws => states.m0_to_message,
                _ if then.info().relative => states.m0_to_relative,
                _ => when(then.info().loads_to_lds(), states.m0_to_lds_load),
            },
        }
    }

    /// The VALU instruction just before an f64 MFMA may have written what an access after it reads.
    fn past_dgemm(self, product: &Op, then: &Op) -> u8 {
        let is_dgemm = product.info().matrix.is_some_and(|it| it.class == MatrixClass::Dgemm);
        when(is_dgemm && then.is_memory(), self.states.vector_past_dgemm.saturating_sub(1))
    }

    /// What a caller pads, on the assumption that its callee ended by writing every register that
    /// it need not preserve.
    fn after_call(self, then: &Op) -> u8 {
        let after = |&read: &Span| match read.first.is_vector() {
            true => self.before_vector_read(then),
            false if is_preserved(read.first.index(), self.target) => 0,
            false => self.after_scalar_result(read, then),
        };
        then.reads().iter().map(after).max().unwrap_or(0).saturating_sub(JUMP_STATES)
    }

    fn after_scalar_result(self, result: Span, then: &Op) -> u8 {
        let states = self.states;
        if then.unit != Unit::Valu {
            return when(then.unit == Unit::Vmem && then.reads_any(result), states.scalar_to_vmem);
        }
        let opcode = then.inst.opcode;
        let exec = result.first.index() & !1 == Reg::EXEC.index();
        let picks_lane = matches!(opcode, Opcode::VReadlaneB32 | Opcode::VWritelaneB32);
        let for_exec = match exec {
            true if is_dpp(then) => states.exec_to_dpp,
            true if picks_lane || opcode == Opcode::VReadfirstlaneB32 || then.info().permutes => {
                states.exec_to_lane_access
            }
            true if then.info().matrix.is_some() => states.exec_to_matrix,
            _ => 0,
        };
        let for_read =
            |read: &Span| match read.slot.map(|slot| (slot, then.inst.srcs[usize::from(slot)])) {
                Some((_, Operand::Special(Special::Vccz | Special::Execz))) => {
                    states.scalar_to_zero_flag
                }
                Some((1, _)) if picks_lane => states.scalar_to_lane_select,
                Some(_) => states.scalar_to_valu,
                // The only unnamed source other than EXEC is the `vcc` of `v_div_fmas`.
                None => when(!exec, states.vcc_to_div_fmas),
            };
        then.reads()
            .iter()
            .filter(|read| read.overlaps(result))
            .map(for_read)
            .fold(for_exec, u8::max)
    }

    fn after_vector_result(self, first: &Op, result: Span, then: &Op) -> u8 {
        let (info, states) = (first.info(), self.states);
        let (mut on_read, mut on_touch) = (0, 0);
        if then.unit == Unit::Valu {
            let leaves_unit = info.is_transcendental() && !then.info().is_transcendental();
            on_read =
                self.before_vector_read(then).max(when(leaves_unit, states.transcendental_result));
            if states.partial_result > 0 && is_forwarded_late(first, result, self.target) {
                on_touch = states.partial_result;
            }
        }
        if info.dot {
            let accumulates = then.inst.opcode == first.inst.opcode
                && then.source_overlaps(2, result)
                && !(then.source_overlaps(0, result) || then.source_overlaps(1, result));
            on_touch = on_touch.max(when(!accumulates, states.dot_result));
        }
        match on_read.max(on_touch) {
            0 => 0,
            most if then.reads_any(result) => most,
            _ => when(then.writes_any(result), on_touch),
        }
    }

    /// What an instruction needs before it reads a vector register that any VALU instruction wrote.
    #[inline]
    fn before_vector_read(self, op: &Op) -> u8 {
        match op.inst.opcode {
            Opcode::VReadlaneB32 | Opcode::VReadfirstlaneB32 => self.states.vector_to_lane_read,
            _ if op.info().permutes => self.states.vector_to_lane_swap,
            _ if is_dpp(op) => self.states.vector_to_dpp,
            _ => when(op.info().matrix.is_some(), self.states.vector_to_matrix),
        }
    }

    /// How long a store of over 64 bits goes on reading its data.
    fn store_data(self, op: &Op) -> u8 {
        if op.unit != Unit::Vmem || op.source(slot::DATA).is_none_or(|data| data.count <= 2) {
            0
        } else if op.source(slot::OFFSET).is_some() {
            self.states.store_data_with_offset
        } else {
            self.states.store_data
        }
    }
}

fn after_matrix(first: &Op, states: &MatrixWaitStates, result: Span, then: &Op) -> u8 {
    if then.info().matrix.is_some() {
        return match then.source(2).filter(|accumulator| accumulator.overlaps(result)) {
            _ if then.reads().iter().any(|read| read.slot != Some(2) && read.overlaps(result)) => {
                states.operand
            }
            Some(accumulator)
                if accumulator.indices() == result.indices()
                    && then.inst.opcode == first.inst.opcode =>
            {
                states.chained
            }
            Some(_) => states.accumulator,
            None => 0,
        };
    }
    if then.is_memory() && then.reads_any(result) {
        states.memory
    } else if then.reads_any(result) || then.writes_any(result) {
        states.operand
    } else {
        let overwrites = first.source(2).is_some_and(|accumulator| then.writes_any(accumulator));
        let is_fma_f64 = matches!(then.inst.opcode, Opcode::VFmaF64 | Opcode::VFmacF64);
        when(overwrites, states.overwrite).max(when(is_fma_f64, states.fma_f64))
    }
}

/// Whether a callee gives this register back as it found it.
fn is_preserved(index: usize, target: Target) -> bool {
    let Ok(sgpr) = u8::try_from(index) else { return false };
    let descriptor =
        target.processor.scratch == ScratchStyle::Buffer && sgpr & !3 == SCRATCH_DESCRIPTOR;
    let saved =
        u32::from(sgpr) < target.processor.sgprs && saves_sgpr(sgpr) && sgpr & !1 != RETURN_ADDRESS;
    let special = [Reg::EXEC, Reg::FLAT_SCRATCH].iter().any(|first| first.index() == index & !1);
    descriptor || saved || special
}

/// What a callee pads: all but plain results in registers that its caller expects to change.
fn before_return(first: &Op, reach: u8, target: Target) -> u8 {
    let info = first.info();
    let plain = first.unit == Unit::Valu && info.matrix.is_none() && !info.dot || first.loads();
    let mut written = first.writes().iter().flat_map(|span| span.indices());
    if first.is_call() || plain && !written.any(|index| is_preserved(index, target)) {
        return 0;
    }
    reach.saturating_sub(JUMP_STATES)
}

/// Whether a result is moved into place within its register after it has been computed.
fn is_forwarded_late(op: &Op, result: Span, target: Target) -> bool {
    match op.inst.mods.extra {
        Extra::Sdwa(sdwa) => sdwa.dst_sel != Select::Dword,
        // LLVM takes the first `op_sel_hi` of packed math for a destination select, since the two
        // share a bit in its operands. Nothing documents that the wait state is needless.
        _ if op.inst.opcode.format(target) == Format::Vop3p => {
            op.inst.mods.op_sel_hi & 1 != 0 || op.info().dot || result.part == Part::High
        }
        _ if op.info().conversion.is_some_and(|it| it.stochastic && it.count == 2) => true,
        _ if op.info().writes_byte => op.inst.mods.op_sel >> 2 != 0,
        _ => op.inst.mods.op_sel & 8 != 0,
    }
}

#[inline]
fn when(applies: bool, states: u8) -> u8 {
    if applies { states } else { 0 }
}

fn is_dpp(op: &Op) -> bool {
    matches!(op.inst.mods.extra, Extra::Dpp(_))
}

fn is_setreg(op: &Op) -> bool {
    matches!(op.inst.opcode, Opcode::SSetregB32 | Opcode::SSetregImm32B32)
}
