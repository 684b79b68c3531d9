//! Separates instructions that the hardware does not interlock, on every path.
//!
//! The scheduler asks the same [`Hazards`] what each candidate would cost, so most slots hold
//! useful work by the time this pass pads the rest. A function leaves nothing pending for its
//! callee, and for its caller only what [`wait_states`] has the caller pad.
//!
//! The target says which hazards it has, and names the source of each.

mod clause;
pub(super) mod dependences;
mod interlocks;
mod wait_states;

use halfwave_machine_code::{Depctr, Form, Inst, Opcode, Operand, Special, Target};

use self::clause::Clause;
use self::dependences::Settler;
use self::interlocks::Interlocks;
use self::wait_states::{Causes, Rules};
use super::body::{Body, Edit};
use super::code::Kind;
use super::dataflow::{Solver, State};
use super::op::{Op, issues};

/// What recent instructions mean for the next one.
#[derive(Clone, Debug, Default)]
pub(super) struct Hazards {
    causes: Causes,
    clause: Clause,
    interlocks: Interlocks,
}

/// What has to come before an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Cure {
    wait_states: u8,
    /// A wait for all VALU results.
    drain: bool,
    /// A VALU instruction.
    spacer: Option<Spacer>,
}

impl Cure {
    pub fn is_needed(self) -> bool {
        self != Self::default()
    }

    fn and(self, other: Self) -> Self {
        Self {
            wait_states: self.wait_states.max(other.wait_states),
            drain: self.drain || other.drain,
            spacer: self.spacer.or(other.spacer),
        }
    }

    #[inline]
    fn emit(self, target: Target, out: &mut Edit) {
        let mut left = u32::from(self.wait_states);
        while left > 0 {
            let states = left.min(target.processor.max_nop);
            out.push(Op::plain(Inst::new(Opcode::SNop).with_imm(states as i32 - 1), target));
            left -= states;
        }
        if self.drain {
            out.push(Op::plain(Depctr::VALU_RESULTS.inst(), target));
        }
        if let Some(spacer) = self.spacer {
            out.push(Op::plain(spacer.inst(), target));
        }
    }
}

/// A VALU instruction with no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spacer {
    Nop,
    /// A move of this VGPR to itself, for where the sequencer may discard `v_nop`.
    Move(u8),
    /// A compare with no result, for the same where any VGPR may still be loading.
    Compare,
}

impl Spacer {
    fn inst(self) -> Inst {
        match self {
            Self::Nop => Inst::new(Opcode::VNop),
            Self::Compare => Inst::new(Opcode::VCmpEqU32)
                .with_form(Form::Long)
                .with_dsts([Operand::Special(Special::Null)])
                .with_srcs([Operand::ZERO; 2]),
            Self::Move(vgpr) => {
                let operand = [Operand::Vgpr(vgpr)];
                Inst::new(Opcode::VMovB32).with_dsts(operand).with_srcs(operand)
            }
        }
    }
}

impl Hazards {
    /// What must come before `op`. `ops` is the array that issued instructions were indexed in.
    #[inline]
    pub fn cure(&self, ops: &[Op], op: &Op, target: Target) -> Cure {
        let mut cure =
            if Interlocks::apply(target) { self.interlocks.cure(op) } else { Cure::default() };
        if let Some(rules) = Rules::of(target) {
            cure.wait_states = cure.wait_states.max(self.causes.needed(ops, op, rules));
        }
        if op.inst.opcode == Opcode::SDenormMode {
            // Only inline assembly has it, so what came before is not worth following.
            cure.wait_states = cure.wait_states.max(target.processor.hazards.atomic_to_denorm_mode);
        }
        if target.xnack.may_be_on() {
            cure.wait_states = cure.wait_states.max(self.clause.must_end(op).into());
        }
        cure
    }

    /// Issues the cure, then the instruction with this index.
    #[inline]
    pub fn issue(&mut self, cure: Cure, index: usize, op: &Op, target: Target) {
        if Interlocks::apply(target) {
            self.interlocks.issue(cure, op, target);
        }
        if let Some(rules) = Rules::of(target) {
            self.causes.issue(cure.wait_states, index, op, rules);
        }
        if target.xnack.may_be_on() {
            self.clause.issue(cure.wait_states > 0, op);
        }
    }
}

impl State for Hazards {
    fn join(&mut self, other: &Self) -> bool {
        self.causes.join(&other.causes)
            | self.clause.join(&other.clause)
            | self.interlocks.join(&other.interlocks)
    }
}

#[derive(Debug, Default)]
pub(super) struct HazardFixer {
    solver: Solver<Hazards>,
    cures: Vec<Cure>,
    settler: Settler,
}

impl HazardFixer {
    pub fn run(&mut self, body: &mut Body, kind: Kind, target: Target) {
        self.cures.clear();
        self.cures.resize(body.ops.len(), Cure::default());
        self.solver.solve(body, Hazards::default(), |block, hazards| {
            let mut may_have_left = false;
            for (index, issue) in issues(body.block(block), body.range(block).start) {
                // A jump after a conditional branch separates nothing where that branch is taken.
                if std::mem::replace(&mut may_have_left, issue[0].branch_target().is_some()) {
                    continue;
                }
                let needs = issue.iter().map(|op| hazards.cure(&body.ops, op, target));
                let cure = needs.fold(Cure::default(), Cure::and);
                self.cures[index] = cure;
                // Neither half of a VOPD pair causes a hazard, so one stands for both.
                hazards.issue(cure, index, &issue[0], target);
            }
        });
        if self.cures.iter().any(|cure| cure.is_needed()) {
            body.edit_each(|index, _, out| {
                self.cures[index].emit(target, out);
                out.keep(index);
            });
        }
        if dependences::apply(target) {
            self.settler.run(body, kind, target);
        }
    }
}
