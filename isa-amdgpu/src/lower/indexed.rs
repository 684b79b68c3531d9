//! Reads and writes of the VGPR that a scalar picks from a tuple.

use super::{Lowering, physical};
use crate::mir::{self, Op, Role};
use halfwave_gpu_ir::Result;
use halfwave_machine_code::{Inst, Opcode, Operand, Special};

/// The operands that `s_set_gpr_idx_on` applies to.
const FIRST_SOURCE: i32 = 1;
const DESTINATION: i32 = 8;

impl Lowering<'_> {
    pub(super) fn indexed(&mut self, inst: &mir::Inst) -> Result<()> {
        let (results, sources) = (self.function.defs(inst), self.function.uses(inst));
        let in_role = |role| sources.iter().filter(move |it| it.role == role);
        let first = |role| physical(*in_role(role).next().expect("the validator knows the roles"));
        let (index, source) = (first(Role::Slot(1))?, first(Role::Slot(0))?);
        let (relative, mode, words) = match inst.op {
            Op::ReadIndexed => (Opcode::VMovrelsB32, FIRST_SOURCE, in_role(Role::Slot(0)).count()),
            _ => (Opcode::VMovreldB32, DESTINATION, results.len()),
        };
        let uses_m0 = self.target.has(relative);
        let opcode = if uses_m0 { relative } else { Opcode::VMovB32 };
        if uses_m0 {
            self.push(Opcode::SMovB32, [Operand::Special(Special::M0)], [index]);
        } else {
            self.code.push(Inst::new(Opcode::SSetGprIdxOn).with_srcs([index]).with_imm(mode));
        }
        let moved = Inst::new(opcode).with_dsts([physical(results[0])?]).with_srcs([source]);
        self.code.push_indexed(moved, words as u8, inst.op == Op::WriteIndexed);
        if !uses_m0 {
            self.push(Opcode::SSetGprIdxOff, [], []);
        }
        Ok(())
    }
}
