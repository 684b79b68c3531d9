//! Turns a decoded instruction into an [`Operation`], once, when a program is loaded.
//!
//! Nothing fails here: what cannot be simulated becomes an action that faults if it is reached.

mod conversion;
mod cross_lane;
mod disputes;
mod matrix;
mod memory;
mod operands;
mod scalar;
#[cfg(test)]
mod tests;
mod vector;

use halfwave_machine_code::{Extra, Inst, Operand, Target, Unit};

pub(crate) use self::disputes::Reading;
use crate::Fault;
use crate::action::{Action, Operation};
use crate::wave::RegisterCounts;

const NO_SEMANTICS: Fault = Fault::Unsupported("this opcode");

/// An instruction and its surroundings.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub inst: &'a Inst,
    pub target: Target,
    pub reading: Reading,
    /// The address of the next instruction.
    pub next: u64,
    /// The index of the operation at an address in the same function, or failing that in any.
    pub resolve: &'a dyn Fn(u64) -> Option<usize>,
}

impl Context<'_> {
    /// `second` is the other half of a VOPD pair.
    pub fn operation(self, second: Option<&Inst>) -> Operation {
        let unit = self.inst.opcode.info().unit;
        let mut action = self.action(second);
        if self.is_disputed() {
            let rival = Self { reading: Reading::Rival, ..self }.action(second);
            action = Action::Disputed(Box::new([action, rival]));
        }
        let second = second.map(|inst| Context { inst, ..self });
        let per_lane = matches!(unit, Unit::Valu | Unit::Lds | Unit::Vmem);
        Operation {
            action,
            needs: second.map_or(self.needs(), |second| self.needs().max(second.needs())),
            unit,
            lane_operations: u8::from(per_lane) + u8::from(second.is_some()),
        }
    }

    fn action(self, second: Option<&Inst>) -> Action {
        let action = match self.inst.opcode.info().unit {
            _ if self.is_uniform_float() => self.uniform_float(),
            Unit::Salu | Unit::Control => self.scalar(),
            Unit::Valu => self.vector(second.map(|inst| Context { inst, ..self })),
            Unit::Smem | Unit::Lds | Unit::Vmem => self.memory(),
        };
        action.unwrap_or_else(Action::Invalid)
    }

    fn needs(self) -> RegisterCounts {
        let Self { inst, target, .. } = self;
        let written = inst
            .dsts
            .iter()
            .zip(&inst.opcode.info().dsts)
            .map(|(&operand, slot)| (operand, slot.ty.dwords(target)));
        let read = inst
            .srcs
            .iter()
            .enumerate()
            .map(|(slot, &operand)| (operand, inst.src_dwords(slot, target)));
        let mut needs = RegisterCounts::default();
        if let Extra::Scaled { b_scales, .. } = inst.mods.extra {
            needs.vgprs = u16::from(b_scales) + 1;
        }
        for (operand, dwords) in written.chain(read) {
            let (count, first) = match operand {
                Operand::Sgpr(first) => (&mut needs.sgprs, first),
                Operand::Vgpr(first) => (&mut needs.vgprs, first),
                Operand::Agpr(first) => (&mut needs.agprs, first),
                _ => continue,
            };
            *count = (*count).max(u16::from(first) + u16::from(dwords));
        }
        needs
    }
}
