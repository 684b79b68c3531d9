//! Prepares the instructions that move dwords between lanes, in the vector ALU or through LDS.

use halfwave_machine_code::Opcode::*;

use super::operands::{scalar_register, vector_register};
use super::{Context, NO_SEMANTICS};
use crate::Fault;
use crate::vector::cross_lane::{Addressed, CrossLane, Inactive, Pattern, Selectors};

impl Context<'_> {
    pub(super) fn cross_lane(self) -> Result<CrossLane, Fault> {
        let inst = self.inst;
        let to = vector_register(inst.dsts[0]);
        let source = |slot: usize| vector_register(inst.srcs[slot]);
        let addressed = || {
            let reach = self.target.processor.permute_lanes.min(self.target.wave_size()) as usize;
            Ok(Addressed { address: source(0)?, offset: inst.mods.imm as u32, reach })
        };
        let inactive = Inactive { fetched: inst.mods.picks_high(0), zero: inst.mods.picks_high(1) };
        Ok(match inst.opcode {
            VReadfirstlaneB32 | VReadlaneB32 => CrossLane::Read {
                to: scalar_register(inst.dsts[0])?,
                from: source(0)?,
                lane: (inst.opcode == VReadlaneB32).then_some(self.uniform(1)?),
            },
            VWritelaneB32 => {
                CrossLane::Write { to: to?, from: self.uniform(0)?, lane: self.uniform(1)? }
            }
            VPermlane16SwapB32 | VPermlane32SwapB32 => {
                let distance = if inst.opcode == VPermlane16SwapB32 { 16 } else { 32 };
                CrossLane::Swap { upper: to?, lower: source(0)?, distance, inactive }
            }
            VPermlane16B32 | VPermlanex16B32 | VPermlane16VarB32 | VPermlanex16VarB32 => {
                let selectors = match source(1) {
                    Ok(register) => Selectors::EachLane(register),
                    Err(_) => Selectors::Shared([self.uniform(1)?, self.uniform(2)?]),
                };
                let other_row = matches!(inst.opcode, VPermlanex16B32 | VPermlanex16VarB32);
                let pattern = Pattern::Row { selectors, other_row, inactive };
                CrossLane::Shuffle { to: to?, from: source(0)?, pattern }
            }
            VPermlane64B32 => {
                CrossLane::Shuffle { to: to?, from: source(0)?, pattern: Pattern::OtherHalf }
            }
            DsSwizzleB32 => {
                let pattern = Pattern::Swizzle(inst.mods.imm as u16);
                CrossLane::Shuffle { to: to?, from: source(0)?, pattern }
            }
            DsBpermuteB32 => {
                let pattern = Pattern::Gather(addressed()?);
                CrossLane::Shuffle { to: to?, from: source(1)?, pattern }
            }
            DsPermuteB32 => CrossLane::Scatter { to: to?, from: source(1)?, lanes: addressed()? },
            _ => return Err(NO_SEMANTICS),
        })
    }
}
