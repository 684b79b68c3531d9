//! The global wave sync, and the loops that replay its instructions where the hardware does not.

use super::{Lowering, physical, reachable};
use crate::mir::{self, BlockId, Op};
use halfwave_gpu_ir::Result;
use halfwave_machine_code::{HardwareField, HardwareRegister, Inst, Opcode, Operand};

/// The bit of `TRAPSTS` that is set when an instruction was turned away.
const MEM_VIOL: u8 = 8;
/// A replay loop adds itself and what follows it.
const BLOCKS_PER_REPLAY: u32 = 2;

/// The block of each instruction that gets a loop.
pub(super) fn replays(function: &mir::Function) -> Vec<BlockId> {
    let mut replays = Vec::new();
    if function.target.processor.hazards.gws_needs_replay {
        for (id, block) in function.blocks.iter() {
            let insts = reachable(&block.insts, function.target).iter();
            replays.extend(insts.filter(|inst| matches!(inst.op, Op::Gws(_))).map(|_| id));
        }
    }
    replays
}

impl Lowering<'_> {
    /// The number that the start of `block` has once replay loops have split the blocks before it.
    pub(super) fn first_piece(&self, block: BlockId) -> u32 {
        let earlier = self.replays.partition_point(|&replay| replay < block);
        block.as_u32() + BLOCKS_PER_REPLAY * earlier as u32
    }

    pub(super) fn global_wave_sync(&mut self, opcode: Opcode, inst: &mir::Inst) -> Result<()> {
        let count = physical(self.function.uses(inst)[0])?;
        let request = Inst::new(opcode).with_srcs([count]).with_imm(inst.mods.imm);
        match *self.function.defs(inst) {
            [status] => self.replay_until_accepted(request, physical(status)?),
            _ => self.code.push(request),
        }
        Ok(())
    }

    fn replay_until_accepted(&mut self, request: Inst, status: Operand) {
        let register = HardwareRegister::TrapStatus.number(self.target);
        let register = register.expect("a target that needs replays has TRAPSTS");
        let refused = HardwareField { register, offset: MEM_VIOL, size: 1 }.encode().into();
        let again = self.code.start_block();
        let clear = Inst::new(Opcode::SSetregImm32B32).with_srcs([Operand::Literal(0)]);
        self.code.push(clear.with_imm(refused));
        self.code.push(request);
        self.code.push(Inst::new(Opcode::SGetregB32).with_dsts([status]).with_imm(refused));
        self.push(Opcode::SCmpLgU32, [], [status, Operand::ZERO]);
        self.code.push_branch(Opcode::SCbranchScc1, again);
        self.code.start_block();
    }
}
