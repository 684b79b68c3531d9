//! The vector registers that an allocated function names.

use super::{Function, Op, Place};
use halfwave_machine_code as mc;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    /// The highest VGPR used, plus one.
    pub vgprs: u32,
    /// The same for AGPRs.
    pub agprs: u32,
    /// One bit for each VGPR.
    written: [u64; 4],
}

impl Usage {
    pub fn of(function: &Function) -> Self {
        let mut usage = Self::default();
        for inst in function.insts().filter(|inst| inst.op != Op::Entry) {
            for index in inst.operands() {
                if let Place::Fixed(mc::Operand::Agpr(first)) = function.operands[index].place {
                    let (role, is_result) =
                        (function.operands[index].role, index < inst.defs().end);
                    let slot = inst.opcode().and_then(|it| role.described_by(it.info(), is_result));
                    let dwords = slot.map_or(1, |slot| slot.ty.dwords(function.target));
                    usage.agprs = usage.agprs.max(u32::from(first) + u32::from(dwords));
                }
                if let Place::Fixed(mc::Operand::Vgpr(number)) = function.operands[index].place {
                    usage.vgprs = usage.vgprs.max(u32::from(number) + 1);
                    usage.written[usize::from(number / 64)] |=
                        u64::from(index < inst.defs().end) << (number % 64);
                }
            }
        }
        usage
    }

    pub fn writes(&self, register: u32) -> bool {
        self.written[register as usize / 64] >> (register % 64) & 1 != 0
    }
}
