//! A call, and the moves that put its scalar arguments in place.

use super::{Lowering, physical};
use crate::convention::{RETURN_ADDRESS, STACK_POINTER};
use crate::mir::{self, Bank, Role};
use halfwave_gpu_ir::Result;
use halfwave_machine_code::{Opcode, Operand, Special};

impl Lowering<'_> {
    pub(super) fn call(&mut self, uses: &[mir::Operand]) -> Result<()> {
        let link = Operand::Sgpr(RETURN_ADDRESS);
        let (mut callee, mut moves) = (link, Vec::new());
        for &operand in uses {
            match operand.role {
                Role::Callee => callee = physical(operand)?,
                Role::Pinned(Bank::Scalar, number) => {
                    moves.push((Operand::Sgpr(number), physical(operand)?));
                }
                _ => {}
            }
        }
        let overwrites = |first: u8| {
            moves.iter().any(|step| [first, first + 1].map(Operand::Sgpr).contains(&step.0))
        };
        if matches!(callee, Operand::Sgpr(first) if overwrites(first)) {
            self.push(Opcode::SMovB64, [link], [callee]);
            callee = link;
        }
        self.move_in_parallel(moves);
        // A kernel's own frame is not counted from the stack pointer, which is past it already.
        let steps = self.frame.outline.is_callable() && self.frame.bytes > 0;
        let (pointer, step) = (Operand::Sgpr(STACK_POINTER), self.frame_step());
        if steps {
            self.push(Opcode::SAddI32, [pointer], [pointer, step]);
        }
        self.push(Opcode::SSwappcB64, [link], [callee]);
        if steps {
            self.push(Opcode::SSubI32, [pointer], [pointer, step]);
        }
        Ok(())
    }

    /// Each move is a destination and a source. `vcc` is free at a call, and breaks cycles.
    fn move_in_parallel(&mut self, mut moves: Vec<(Operand, Operand)>) {
        moves.retain(|(to, from)| to != from);
        while let Some(&(blocked, _)) = moves.first() {
            if let Some(ready) =
                moves.iter().position(|(to, _)| moves.iter().all(|(_, from)| from != to))
            {
                let (to, from) = moves.swap_remove(ready);
                self.push(Opcode::SMovB32, [to], [from]);
            } else {
                let spare = Operand::Special(Special::VccLo);
                self.push(Opcode::SMovB32, [spare], [blocked]);
                moves.iter_mut().filter(|step| step.1 == blocked).for_each(|step| step.1 = spare);
            }
        }
    }
}
