//! Chooses what is in registers at the start of a block, and makes each edge agree.

use super::next_use::NextUse;
use super::{CONSTANT_BONUS, NOW, Resident, Walk};
use crate::mir::{BlockId, Exit, Operand, Place, Temp};
use crate::vector_alloc::liveness::{reading, writing};
use cranelift_entity::EntityRef;
use halfwave_gpu_ir::Result;
use halfwave_machine_code::Part;
use std::ops::Range;

/// On an edge, the next use of what is only stored, of what the target wants, and of the rest.
const STORED: u32 = 2;
const WANTED: u32 = 1;
const NEVER: u32 = u32::MAX;

impl Walk<'_> {
    fn clear_residents(&mut self) {
        for resident in self.state.residents.drain(..) {
            self.state.values[resident.value.index()].resident = None;
        }
        self.state.times.clear();
        self.state.pressure = 0;
    }

    /// Puts exactly these saved residents in registers.
    fn restore(&mut self, saved: Range<usize>) {
        self.clear_residents();
        saved.for_each(|index| self.add_resident(self.state.saved[index], NEVER));
    }

    fn save(&mut self) -> Range<usize> {
        let first = self.state.saved.len();
        self.state.saved.extend_from_slice(&self.state.residents);
        first..self.state.saved.len()
    }

    pub(super) fn enter(&mut self, id: BlockId) -> Result<()> {
        let block = &self.function.blocks[id];
        let earlier: Vec<_> =
            block.predecessors.iter().copied().filter(|&other| other < id).collect();
        let (live_in, step) = (self.liveness.live_in.of(id), self.liveness.entry_step(id));
        if let [only] = earlier[..]
            && matches!(self.function.blocks[only].exit, Exit::Branch(..))
        {
            self.restore(self.state.exits[only.index()].clone());
            live_in
                .iter()
                .for_each(|&value| self.state.set_time(value, self.state.time(value, step)));
            while let Some(dead) = self.state.times.iter().rposition(|&time| time == NEVER) {
                self.remove_resident(self.state.residents[dead].value);
            }
            return Ok(());
        }
        let chosen = self.choose_entry(id, &earlier);
        self.clear_residents();
        for &(_, value) in &chosen {
            let is_param = self.state.values[value.index()].defined == step;
            let name = if is_param { value } else { self.new_name(value) };
            self.state.values[value.index()].arrives_in_memory &= !is_param;
            self.add_resident(Resident { value, name }, NEVER);
        }
        self.state.entries[id.index()] = self.save();
        for from in earlier {
            self.restore(self.state.exits[from.index()].clone());
            self.couple(from, id)?;
        }
        self.restore(self.state.entries[id.index()].clone());
        chosen.into_iter().for_each(|(time, value)| self.state.set_time(value, time));
        Ok(())
    }

    /// The values to have in registers at the start of a join or a loop, with their next uses.
    fn choose_entry(&mut self, id: BlockId, earlier: &[BlockId]) -> Vec<(u32, Temp)> {
        let (block, state) = (&self.function.blocks[id], &mut *self.state);
        let (live_in, step) = (self.liveness.live_in.of(id), self.liveness.entry_step(id));
        let params = block.vector_params.iter().filter(|&&param| self.liveness.is_used(param));
        params.clone().for_each(|param| state.values[param.index()].arrives_in_memory = true);
        live_in
            .iter()
            .chain(params.clone())
            .for_each(|value| state.values[value.index()].edges = 0);
        for &from in earlier {
            self.restore(self.state.exits[from.index()].clone());
            let values = &mut self.state.values;
            for value in live_in {
                values[value.index()].edges += u32::from(values[value.index()].resident.is_some());
            }
            let params = &self.function.blocks[id].vector_params;
            for (arg, param) in self.function.blocks[from].vector_args.iter().zip(params) {
                let passed = arg.temp().map(|temp| values[temp.index()]);
                if passed.is_none_or(|value| value.resident.is_some() || value.constant.is_some()) {
                    // Reloading on the other edges costs no more than storing on this one.
                    values[param.index()].edges = earlier.len() as u32;
                }
            }
        }
        let block = &self.function.blocks[id];
        let params = block.vector_params.iter().filter(|&&param| self.liveness.is_used(param));
        let mut chosen: Vec<_> =
            live_in.iter().chain(params).map(|&v| (self.state.time(v, step), v)).collect();
        chosen.sort_unstable();
        let is_loop = block.latch.is_some();
        // An argument that is half of a register holds the other half too, until the jump.
        let halves = |&from: &BlockId| {
            self.function.blocks[from]
                .vector_args
                .iter()
                .filter(|arg| arg.part != Part::Whole)
                .count()
        };
        let slack = block.predecessors.iter().map(halves).max().unwrap_or(0) as u32;
        let on_entry = chosen.iter().map(|&(_, value)| self.size(value)).sum::<u32>() + slack;
        let mut demand = on_entry.max(self.state.loop_demands[id.index()]);
        chosen.retain(|&(time, value)| {
            let at_hand = self.state.values[value.index()].edges == earlier.len() as u32;
            let keep = at_hand || is_loop && !NextUse::leaves_loop(time % CONSTANT_BONUS);
            demand -= if keep { 0 } else { self.size(value) };
            keep
        });
        while let Some((_, latest)) = chosen.pop_if(|_| demand > self.capacity) {
            demand -= self.size(latest);
        }
        chosen
    }

    pub(super) fn leave(&mut self, id: BlockId) -> Result<()> {
        match self.function.blocks[id].exit {
            Exit::Jump(header) if header <= id => self.couple(id, header)?,
            _ => self.state.exits[id.index()] = self.save(),
        }
        Ok(())
    }

    /// Adds to the end of `from`, whose residents are the current ones, what `target` expects.
    fn couple(&mut self, from: BlockId, target: BlockId) -> Result<()> {
        self.state.insts.clear();
        let args = std::mem::take(&mut self.function.blocks[from].vector_args);
        let (mut passed, mut stored) = (Vec::new(), Vec::new());
        for (arg, &param) in args.into_iter().zip(&self.function.blocks[target].vector_params) {
            match arg.temp() {
                _ if self.state.arrives_in_register(self.liveness, param) => passed.push(arg),
                Some(value) if self.liveness.is_used(param) => {
                    let slot = self.state.slots.of(param);
                    if arg.part == Part::Whole && self.state.slots.of(value) == slot {
                        self.state.keep_in_memory(value);
                    } else {
                        stored.push((arg, value, slot));
                    }
                }
                _ => {}
            }
        }
        let step = self.liveness.entry_step(target);
        let entry = self.state.saved[self.state.entries[target.index()].clone()].iter().copied();
        let kept: Vec<_> = entry
            .filter(|resident| self.state.values[resident.value.index()].defined != step)
            .collect();
        let wanted: Vec<_> = kept
            .iter()
            .map(|kept| kept.value)
            .chain(passed.iter().filter_map(|arg| arg.temp()))
            .collect();
        let reset_times = |walk: &mut Self| {
            walk.state.times.fill(NEVER);
            stored.iter().for_each(|&(_, value, _)| walk.state.set_time(value, STORED));
            wanted.iter().for_each(|&value| walk.state.set_time(value, WANTED));
        };
        reset_times(self);

        // The stores are a parallel copy, so an argument whose slot they overwrite moves out first.
        let exit = self.liveness.exit_step(from);
        let mut overwritten: Vec<_> = stored.iter().map(|&(.., slot)| slot.index()).collect();
        overwritten.sort_unstable();
        let args = stored.iter().map(|&(_, value, _)| value).chain(wanted.iter().copied());
        for value in args.clone() {
            let endangered = overwritten.binary_search(&self.state.slots.of(value).index()).is_ok();
            if endangered && self.state.values[value.index()].temporary_slot.is_none() {
                let temporary_slot = self.state.slots.add(self.size(value) as u16);
                self.store_on_edge(value.into(), value, temporary_slot, exit)?;
                self.state.values[value.index()].temporary_slot = Some(temporary_slot);
            }
        }
        for &(arg, value, slot) in &stored {
            self.store_on_edge(arg, value, slot, exit)?;
        }

        reset_times(self);
        wanted.iter().for_each(|&value| self.state.set_time(value, NOW));
        for Resident { value, name } in kept {
            let current = self.require(value)?;
            self.state.merge(current, name);
        }
        for arg in &mut passed {
            if let Place::Temp(value) = &mut arg.place {
                *value = self.require(*value)?;
            }
        }
        args.for_each(|value| self.state.values[value.index()].temporary_slot = None);
        let block = &mut self.function.blocks[from];
        block.insts.append(&mut self.state.insts);
        block.vector_args = passed;
        Ok(())
    }

    fn store_on_edge(
        &mut self,
        arg: Operand,
        value: Temp,
        slot: super::Slot,
        exit: u32,
    ) -> Result<()> {
        let before =
            self.state.values[value.index()].resident.map(|index| self.state.times[index as usize]);
        let place = Place::Temp(self.require(value)?);
        self.state.set_time(value, before.unwrap_or(STORED));
        let store = self.store(Operand { place, ..arg }, slot);
        self.state.insts.push(store);
        self.state.slots.extend(slot, reading(exit)..writing(exit) + 1);
        Ok(())
    }
}
