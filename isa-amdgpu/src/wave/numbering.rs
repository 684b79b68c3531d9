//! Lanes that wait by number, where too many blocks are waited at for each to have a mask.
//!
//! One VGPR holds, in each such lane, the number of the block that it waits at, and else 0.

use super::Builder;
use crate::mir::{BlockId, MaskOp, Operand, Temp};
use halfwave_machine_code::Opcode;

/// The entry block is never waited at.
const NOWHERE: u32 = 0;

#[derive(Clone, Copy)]
pub(super) struct Numbers {
    register: Operand,
    /// The lanes that entered the function.
    all: Temp,
}

impl Builder<'_> {
    /// At the end of the entry block: no lane waits yet.
    pub(super) fn start_numbering(&mut self, register: Operand) {
        let all = self.compute(MaskOp::Move, &[Operand::EXEC]);
        self.numbers = Some(Numbers { register, all });
        self.set_number(NOWHERE);
    }

    fn numbers(&self) -> Numbers {
        self.numbers.expect("the entry block has started the numbering")
    }

    fn set_number(&mut self, number: u32) {
        let (register, number) =
            (self.numbers().register, Operand::word(number, self.function.target));
        self.push(Opcode::VMovB32, register, &[number]);
    }

    /// Makes `lanes`, all of which are active, wait at `target`.
    pub(super) fn send_by_number(&mut self, target: BlockId, lanes: Operand) {
        if lanes == Operand::EXEC {
            return self.set_number(target.as_u32());
        }
        let active = self.compute(MaskOp::SaveAndKeep, &[lanes]);
        self.set_number(target.as_u32());
        self.emit(MaskOp::Move, Operand::EXEC, &[active.into()]);
    }

    /// Makes active the lanes that wait at `block`, and gives their mask.
    pub(super) fn receive_by_number(&mut self, block: BlockId) -> Temp {
        let Numbers { register, all } = self.numbers();
        let lanes = self.function.temp(self.function.mask_class());
        let number = Operand::word(block.as_u32(), self.function.target);
        self.emit(MaskOp::Move, Operand::EXEC, &[all.into()]);
        self.push(Opcode::VCmpEqU32, lanes.into(), &[number, register]);
        self.emit(MaskOp::Move, Operand::EXEC, &[lanes.into()]);
        if self.graph.nodes[block].loop_depth > 0 {
            self.set_number(NOWHERE);
        }
        lanes
    }
}
