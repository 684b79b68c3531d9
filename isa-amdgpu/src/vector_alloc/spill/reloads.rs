//! Brings values back into registers, several at a time.

use super::{LOOKAHEAD, NOW, Resident, Value, Walk, bundles};
use crate::mir::{Inst, Op, Temp};
use cranelift_entity::EntityRef;
use halfwave_gpu_ir::Result;
use smallvec::SmallVec;

/// The most halves that a reload brings along.
const MOST_RELOADED_AHEAD: u32 = 24;

impl Walk<'_> {
    /// As [`Self::require`], and brings along those of its bundle that are needed soon.
    pub(super) fn require_with_mates(&mut self, value: Temp) -> Result<Temp> {
        if self.state.values[value.index()].resident.is_none() {
            let mut along = SmallVec::<[_; bundles::WORDS]>::new();
            for mate in self.mates(value) {
                let time = self.state.time(mate, self.step);
                let is_absent = self.state.values[mate.index()].resident.is_none();
                if mate == value
                    || is_absent && time <= self.step + 2 * LOOKAHEAD && self.can_spare(mate)
                {
                    self.require(mate)?;
                    along.extend((time > self.step && mate != value).then_some((mate, time)));
                }
            }
            along.into_iter().for_each(|(mate, time)| self.state.set_time(mate, time));
        }
        self.require(value)
    }

    /// Whether there is room for `value`, if only values that are needed much later make way.
    fn can_spare(&self, value: Temp) -> bool {
        let needed = self.state.pressure + self.size(value) + self.liveness.overhead(self.step);
        let mut idle = self.state.times.iter().filter(|&&time| time > self.step + 2 * LOOKAHEAD);
        needed <= self.capacity || idle.nth(1).is_some()
    }

    /// Brings `value` into a register if it is not in one, holds it there and returns its name.
    pub(super) fn require(&mut self, value: Temp) -> Result<Temp> {
        let Value { resident, constant, temporary_slot, .. } = self.state.values[value.index()];
        if let Some(index) = resident {
            self.state.times[index as usize] = NOW;
            return Ok(self.state.residents[index as usize].name);
        }
        self.make_room(self.size(value))?;
        let name = self.new_name(value);
        let inst = match constant {
            Some((op, bits)) => self.function.inst(op, &[name.into()], &[bits]),
            None => {
                if temporary_slot.is_none() {
                    self.state.keep_in_memory(value);
                }
                let mut reload = self.function.inst(Op::Reload, &[name.into()], &[]);
                reload.mods.imm =
                    temporary_slot.unwrap_or(self.state.slots.of(value)).index() as i32;
                reload
            }
        };
        self.state.insts.push(inst);
        self.add_resident(Resident { value, name }, NOW);
        Ok(name)
    }

    /// Reloads what the instructions after `step` will need, so that one wait serves for several
    /// reloads. Only values that are needed much later make way.
    pub(super) fn reload_ahead(&mut self, following: &[Inst], step: u32) -> Result<()> {
        let mut allowance = (self.capacity / 8).min(MOST_RELOADED_AHEAD);
        let following =
            following.iter().take(LOOKAHEAD as usize).take_while(|inst| inst.op != Op::Call);
        for (inst, used) in following.zip(step + 1..) {
            for index in inst.uses() {
                let Some(value) = self.function.vector_temp(self.function.operands[index]) else {
                    continue;
                };
                let Value { defined, constant, resident, .. } = self.state.values[value.index()];
                if defined >= step || constant.is_some() || resident.is_some() {
                    continue;
                }
                if allowance < self.size(value) || !self.can_spare(value) {
                    return Ok(());
                }
                let before = self.state.insts.len();
                self.require_with_mates(value)?;
                let reloads = (self.state.insts.len() - before) as u32;
                allowance = allowance.saturating_sub(reloads * self.size(value));
                self.state.set_time(value, used);
            }
        }
        Ok(())
    }
}
