//! Prepares the instructions that move dwords between lanes, in the vector ALU or through LDS.

use halfwave_machine_code::Opcode::*;

use super::operands::{scalar_register, vector_register};
use super::{Context, NO_SEMANTICS};
use crate::Fault;
use crate::vector::cross_lane::{CrossLane, Pattern};

impl Context<'_> {
    pub(super) fn cross_lane(self) -> Result<CrossLane, Fault> {
        let inst = self.inst;
        let to = vector_register(inst.dsts[0]);
        let source = |slot: usize| vector_register(inst.srcs[slot]);
        let offset = inst.mods.imm as u32;
        Ok(match inst.opcode {
            VReadfirstlaneB32 | VReadlaneB32 => CrossLane::Read {
                to: scalar_register(inst.dsts[0])?,
                from: source(0)?,
                lane: (inst.opcode == VReadlaneB32).then_some(self.uniform(1)?),
            },
            VWritelaneB32 => {
                CrossLane::Write { to: to?, from: self.uniform(0)?, lane: self.uniform(1)? }
            }
            VPermlane16B32 | VPermlanex16B32 => {
                let pattern = Pattern::Row {
                    selectors: [self.uniform(1)?, self.uniform(2)?],
                    other_row: inst.opcode == VPermlanex16B32,
                    fetch_inactive: inst.mods.op_sel & 1 != 0,
                    bound_ctrl: inst.mods.op_sel & 2 != 0,
                };
                CrossLane::Shuffle { to: to?, from: source(0)?, pattern }
            }
            VPermlane64B32 => {
                CrossLane::Shuffle { to: to?, from: source(0)?, pattern: Pattern::OtherHalf }
            }
            DsSwizzleB32 => {
                let pattern = Pattern::Swizzle(offset as u16);
                CrossLane::Shuffle { to: to?, from: source(0)?, pattern }
            }
            DsBpermuteB32 => {
                let pattern = Pattern::Gather { address: source(0)?, offset };
                CrossLane::Shuffle { to: to?, from: source(1)?, pattern }
            }
            DsPermuteB32 => {
                CrossLane::Scatter { to: to?, from: source(1)?, address: source(0)?, offset }
            }
            _ => return Err(NO_SEMANTICS),
        })
    }
}
