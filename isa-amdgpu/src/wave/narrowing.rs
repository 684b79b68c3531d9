//! A divergent branch: sharing out the lanes, and narrowing EXEC to those that go first.

use super::Builder;
use super::lanes::ExecSource;
use crate::mir::{BlockId, Inst, MaskOp, Operand};
use halfwave_machine_code::{Opcode, Unit};

/// Keeps the lanes of a mask in which a condition holds, or in which it does not.
pub(super) fn restrict(negated: bool) -> MaskOp {
    if negated { MaskOp::AndNot } else { MaskOp::And }
}

impl Builder<'_> {
    pub(super) fn diverge(&mut self, id: BlockId, condition: Operand, targets: [BlockId; 2]) {
        let next = self.sources.after_divergence(self.route, id);
        let mut is_read_again = false;
        for (target, negated) in targets.into_iter().zip([false, true]) {
            match self.sources.lanes[self.sources.lane_target(target)] {
                ExecSource::Gathered | ExecSource::Numbered => {
                    // A compare clears the bits of inactive lanes.
                    let is_exact = !negated && self.compare_behind(condition).is_some();
                    let lanes = if is_exact {
                        condition
                    } else {
                        self.compute(restrict(negated), &[Operand::EXEC, condition]).into()
                    };
                    self.gather(target, lanes);
                    is_read_again = true;
                }
                ExecSource::Branch { .. } => is_read_again |= target != next,
                _ => {}
            }
        }
        match self.sources.lanes[next] {
            ExecSource::Branch { from, negated, .. } if from == id => {
                self.narrow(id, condition, negated, is_read_again);
                self.entered = Some(next);
            }
            _ => {
                self.save_exec(id);
                self.jump(next);
            }
        }
    }

    fn narrow(&mut self, id: BlockId, condition: Operand, negated: bool, is_read_again: bool) {
        let saving = if negated { MaskOp::SaveAndRemove } else { MaskOp::SaveAndKeep };
        let target = self.function.target;
        if self.must_save(id) && target.has(saving.opcode(target)) {
            self.masks[id] = Some(self.compute(saving, &[condition]));
        } else if self.must_save(id)
            || is_read_again
            || self.compare_into_exec(condition, negated).is_none()
        {
            self.save_exec(id);
            self.emit(restrict(negated), Operand::EXEC, &[Operand::EXEC, condition]);
        }
    }

    /// The position of the compare that gave `condition` under the present EXEC.
    fn compare_behind(&self, condition: Operand) -> Option<usize> {
        let function = &*self.function;
        let insts = &function.blocks[self.current].insts;
        let changes_exec = |at: &usize| {
            insts[*at].opcode().is_some_and(|opcode| opcode.info().writes_exec)
                || function.defs(&insts[*at]).contains(&Operand::EXEC)
        };
        let position = (0..insts.len()).rev().take_while(|at| !changes_exec(at)).find(|&at| {
            function.defs(&insts[at]).first().is_some_and(|def| def.place == condition.place)
        })?;
        insts[position].opcode()?.info().compare.map(|_| position)
    }

    /// Makes the compare behind `condition` write EXEC itself, where that has no hazards.
    fn compare_into_exec(&mut self, condition: Operand, negated: bool) -> Option<()> {
        let target = self.function.target;
        let may_change =
            target.exec_wait_states() == 0 && self.sources.is_only_tested(condition.temp()?);
        let position = self.compare_behind(condition).filter(|_| may_change)?;
        let (inst, later) = self.function.blocks[self.current].insts[position..].split_first()?;
        let compare = inst.opcode()?.info().compare?;
        let ignores_exec = |inst: &Inst| {
            inst.opcode()
                .is_some_and(|opcode| matches!(opcode.info().unit, Unit::Salu | Unit::Smem))
                && self
                    .function
                    .uses(inst)
                    .iter()
                    .all(|operand| operand.place != Operand::EXEC.place)
        };
        let relation =
            if negated { compare.condition.inverted(compare.ty)? } else { compare.condition };
        let opcode = Opcode::vector_compare(relation, compare.ty, true)
            .filter(|&opcode| target.has(opcode) && later.iter().all(ignores_exec))?;
        let (inst, uses) = (*inst, self.function.uses(inst).to_vec());
        let mut changed = inst.with_operands_of(self.function.inst(opcode, &[], &uses));
        changed.op = opcode.into();
        self.insts()[position] = changed;
        Some(())
    }
}
