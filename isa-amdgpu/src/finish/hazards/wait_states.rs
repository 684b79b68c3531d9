//! The wait states of gfx7 and gfx9: how many instructions must lie between two others.

use halfwave_machine_code::{
    Extra, Format, Matrix, MatrixClass, Opcode, Operand, Part, Reg, ScratchStyle, Select, Span,
    Special, Target, Unit, slot,
};
use smallvec::SmallVec;

use crate::convention::{RETURN_ADDRESS, SCRATCH_DESCRIPTOR, saves_sgpr};
use crate::finish::dataflow::{join_age, join_sorted};
use crate::finish::op::Op;

/// From a VALU write of a scalar register to its most distant victims: VMEM, DPP and `vccz`.
const SCALAR_RESULT: u8 = 5;
/// From a write of a vector register to a DPP or MFMA instruction that reads it.
const VECTOR_RESULT: u8 = 2;
const DOT_RESULT: u8 = 3;
const SETREG: u8 = 2;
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
}

/// Sorted by index at the start of a block.
#[derive(Clone, Debug, Default)]
pub(super) struct WaitStates(SmallVec<[Cause; 8]>);

impl WaitStates {
    #[inline]
    pub fn needed(&self, ops: &[Op], then: &Op, target: Target) -> u8 {
        if !may_suffer(then, target) {
            return 0;
        }
        let missing = |cause: &Cause| {
            let first = &ops[cause.index as usize];
            let states = if then.is_call() {
                cause.reach.saturating_sub(JUMP_STATES)
            } else if then.is_return() {
                before_return(first, cause.reach, target)
            } else {
                between(first, then, target)
            };
            states.saturating_sub(cause.age)
        };
        self.0.iter().map(missing).max().unwrap_or(0)
    }

    #[inline]
    pub fn issue(&mut self, nops: u8, index: usize, op: &Op, target: Target) {
        let passed = nops + op.slots();
        if op.is_call() {
            self.0.clear();
        }
        self.0.retain(|cause| {
            cause.age += passed;
            cause.age < cause.reach
        });
        let reach = reach(op, target);
        if reach > 0 {
            self.0.push(Cause { index: index as u32, age: 0, reach });
        }
    }

    pub fn join(&mut self, other: &Self) -> bool {
        let join = |mine: &mut Cause, theirs: &Cause| join_age(&mut mine.age, theirs.age);
        join_sorted(&mut self.0, &other.0, |cause| cause.index, join)
    }
}

/// A quick test that rules out most instructions as the second of a pair in [`between`].
#[inline]
fn may_suffer(op: &Op, target: Target) -> bool {
    let info = op.info();
    match op.unit {
        Unit::Valu | Unit::Vmem => true,
        Unit::Lds => target.processor.hazards.forwarding,
        Unit::Salu | Unit::Control => info.side_effects || op.is_call() || op.is_return(),
        Unit::Smem => false,
    }
}

/// The most that [`between`] asks after this instruction.
#[inline]
fn reach(op: &Op, target: Target) -> u8 {
    let info = op.info();
    let to_lanes = if target.processor.dpp { VECTOR_RESULT } else { 0 };
    match op.unit {
        Unit::Valu => match info.matrix {
            Some(matrix) => MatrixStates::of(matrix).memory_read,
            None if op.writes().iter().any(|span| !span.first.is_vector()) => SCALAR_RESULT,
            None if info.dot => DOT_RESULT,
            None => to_lanes,
        },
        Unit::Vmem | Unit::Lds if op.loads() => to_lanes.max(wide_store_states(op, target)),
        Unit::Vmem => wide_store_states(op, target),
        Unit::Salu if is_setreg(op) => SETREG,
        Unit::Salu if op.is_call() => SCALAR_RESULT - JUMP_STATES,
        Unit::Salu => op.writes().iter().any(|span| span.first == Reg::M0).into(),
        _ => 0,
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

/// What a caller pads, on the assumption that its callee ended by writing every such register.
fn after_call(then: &Op, target: Target) -> u8 {
    let across_lanes = is_dpp(then) || then.info().matrix.is_some();
    let after = |&read: &Span| match read.first.is_vector() {
        true if across_lanes => VECTOR_RESULT,
        false if !is_preserved(read.first.index(), target) => {
            after_scalar_result(read, then, target)
        }
        _ => 0,
    };
    then.reads().iter().map(after).max().unwrap_or(0).saturating_sub(JUMP_STATES)
}

/// How many wait states `then` needs after `first`.
fn between(first: &Op, then: &Op, target: Target) -> u8 {
    match first.unit {
        Unit::Valu => {
            let after = |&result: &Span| match first.info().matrix {
                Some(matrix) => after_matrix(first, matrix, result, then),
                None if result.first.is_vector() => {
                    after_vector_result(first, result, then, target)
                }
                None => after_scalar_result(result, then, target),
            };
            first.writes().iter().map(after).max().unwrap_or(0)
        }
        Unit::Vmem | Unit::Lds => {
            let loaded = is_dpp(then) && first.writes().iter().any(|&span| then.reads_any(span));
            let overwritten = first.source(slot::DATA).is_some_and(|data| then.writes_any(data));
            let store = if overwritten { wide_store_states(first, target) } else { 0 };
            let store = if then.unit == Unit::Valu { store } else { store.min(1) };
            store.max(if loaded { VECTOR_RESULT } else { 0 })
        }
        _ if first.is_call() => after_call(then, target),
        _ if is_setreg(first) => {
            let register = |op: &Op| op.inst.mods.imm & 63;
            let uses = is_setreg(then) || then.inst.opcode == Opcode::SGetregB32;
            if uses && register(first) == register(then) { SETREG } else { 0 }
        }
        _ => (then.inst.opcode == Opcode::SSendmsg).into(),
    }
}

fn after_scalar_result(result: Span, then: &Op, target: Target) -> u8 {
    if then.unit == Unit::Vmem {
        return if then.reads_any(result) { SCALAR_RESULT } else { 0 };
    }
    if then.unit != Unit::Valu {
        return 0;
    }
    let (opcode, forwarding) = (then.inst.opcode, target.processor.hazards.forwarding);
    let exec = result.first.index() & !1 == Reg::EXEC.index();
    let picks_lane = matches!(opcode, Opcode::VReadlaneB32 | Opcode::VWritelaneB32);
    let one_lane = picks_lane || opcode == Opcode::VReadfirstlaneB32;
    let mut states = match exec {
        true if is_dpp(then) => SCALAR_RESULT,
        true if forwarding && one_lane || then.info().matrix.is_some() => 4,
        _ => 0,
    };
    for read in then.reads().iter().filter(|read| read.overlaps(result)) {
        states =
            states.max(match read.slot.map(|slot| (slot, then.inst.srcs[usize::from(slot)])) {
                Some((_, Operand::Special(Special::Vccz | Special::Execz))) => SCALAR_RESULT,
                Some((1, _)) if picks_lane => 4,
                Some(_) if forwarding => 2,
                // The only unnamed source other than EXEC is the `vcc` of `v_div_fmas`.
                None if !exec => 4,
                _ => 0,
            });
    }
    states
}

fn after_vector_result(first: &Op, result: Span, then: &Op, target: Target) -> u8 {
    let (info, forwarding) = (first.info(), target.processor.hazards.forwarding);
    if !forwarding {
        return if is_dpp(then) && then.reads_any(result) { VECTOR_RESULT } else { 0 };
    }
    let read = then.reads_any(result);
    if !read && !then.writes_any(result) {
        return 0;
    }
    if info.dot {
        let accumulates = then.inst.opcode == first.inst.opcode
            && then.source_overlaps(2, result)
            && !(then.source_overlaps(0, result) || then.source_overlaps(1, result));
        return if accumulates {
            is_forwarded_late(first, result, target).into()
        } else {
            DOT_RESULT
        };
    }
    if then.unit != Unit::Valu {
        return 0;
    }
    if read && (is_dpp(then) || then.info().matrix.is_some()) {
        return VECTOR_RESULT;
    }
    let reads_lane = matches!(then.inst.opcode, Opcode::VReadlaneB32 | Opcode::VReadfirstlaneB32);
    let leaves_unit = info.is_transcendental() && !then.info().is_transcendental();
    (read && (reads_lane || leaves_unit) || is_forwarded_late(first, result, target)).into()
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
        _ => op.inst.mods.op_sel & 8 != 0,
    }
}

/// Wait states after an MFMA, by what the later instruction does with its result.
struct MatrixStates {
    /// The same opcode accumulates into it.
    chained: u8,
    /// Any other MFMA has it in its accumulator.
    accumulator: u8,
    /// It is a factor, or a VALU instruction touches it, or a load overwrites it.
    other: u8,
    memory_read: u8,
}

impl MatrixStates {
    fn of(matrix: Matrix) -> Self {
        let passes = matrix.passes;
        let chained = if passes == 2 { 2 } else { 0 };
        let [chained, accumulator, other, memory_read] = match (matrix.class, matrix.m) {
            (MatrixClass::Dgemm, 4) => [4, 4, 6, 9],
            (MatrixClass::Dgemm, _) => [0, 9, 11, 18],
            (MatrixClass::Sgemm, _) => [chained, passes, passes + 2, passes + 2],
            _ => [chained, passes + 1, passes + 3, passes + 3],
        };
        Self { chained, accumulator, other, memory_read }
    }
}

fn after_matrix(first: &Op, matrix: Matrix, result: Span, then: &Op) -> u8 {
    let states = MatrixStates::of(matrix);
    if then.info().matrix.is_some() {
        return match then.source(2).filter(|accumulator| accumulator.overlaps(result)) {
            _ if then.source_overlaps(0, result) || then.source_overlaps(1, result) => states.other,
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
    let still_reads =
        |accumulator| matrix.class == MatrixClass::Xdl && then.writes_any(accumulator);
    let shares_unit = matrix.class == MatrixClass::Dgemm
        && matches!(then.inst.opcode, Opcode::VFmaF64 | Opcode::VFmacF64);
    if then.is_memory() && then.reads_any(result) {
        states.memory_read
    } else if then.reads_any(result) || then.writes_any(result) {
        states.other
    } else if first.source(2).is_some_and(still_reads) {
        matrix.passes - 1
    } else if shares_unit {
        2
    } else {
        0
    }
}

/// How long a store of over 64 bits goes on reading its data.
fn wide_store_states(op: &Op, target: Target) -> u8 {
    if op.unit != Unit::Vmem || op.source(slot::DATA).is_none_or(|data| data.count <= 2) {
        return 0;
    }
    u8::from(op.source(slot::OFFSET).is_none()) + u8::from(target.processor.hazards.forwarding)
}

fn is_dpp(op: &Op) -> bool {
    matches!(op.inst.mods.extra, Extra::Dpp(_))
}

fn is_setreg(op: &Op) -> bool {
    matches!(op.inst.opcode, Opcode::SSetregB32 | Opcode::SSetregImm32B32)
}
