//! Lowers the demand for registers to what the file has, by keeping values in memory.
//!
//! This follows Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs":
//! walking forward, evict the value whose next use is furthest, and let each block choose what is
//! in registers at its start. Beyond the paper:
//!
//! - A value is stored once, after its definition. A constant is rematerialised.
//! - Each reload defines a new temporary, which can get a register of its own. Those that meet at
//!   the start of a block are merged into one with several definitions, so no parameter is added.
//! - Reloads come in batches, since each wait for memory is long.
//! - The words of a tuple go and come [together](bundles).
//! - A parameter can live in memory, and then jumps store their arguments.

mod bundles;
mod edges;
mod next_use;
mod slots;

use self::bundles::Bundles;
use self::next_use::NextUse;
use self::slots::{Slot, Slots};
use super::constants;
use super::liveness::{Liveness, reading};
use crate::buffers::refill;
use crate::mir::{BlockId, Function, Inst, Op, Operand, Place, Temp};
use cranelift_entity::EntityRef;
use halfwave_gpu_ir::{Error, Result};
use smallvec::SmallVec;
use std::ops::Range;

/// The next use of a value that must not be evicted.
const NOW: u32 = 0;
/// What is added to the next use of a constant, since it comes back without a memory access.
const CONSTANT_BONUS: u32 = 1 << 30;

/// How many instructions ahead, and how many halves, a reload brings others along for.
const LOOKAHEAD: u32 = 32;
const MOST_RELOADED_AHEAD: u32 = 24;

#[derive(Clone, Copy, Default)]
struct Value {
    /// The step that defines it.
    defined: u32,
    /// The instruction that defines it, if it is a constant.
    constant: Option<(Op, Operand)>,
    /// While it is in a register, its index among the residents.
    resident: Option<u32>,
    /// The last step for which it is sure to stay in the register that it is defined in.
    stays_until: u32,
    /// Whether it must be stored after its definition.
    is_spilled: bool,
    /// Whether it is a parameter that arrives in memory.
    arrives_in_memory: bool,
    /// Its slot for the rest of the current edge, if its own is about to be overwritten.
    temporary_slot: Option<Slot>,
    /// Scratch space for counting the edges on which it is in a register.
    edges: u32,
}

/// A value in a register, and the temporary under which it is there.
#[derive(Clone, Copy)]
struct Resident {
    value: Temp,
    name: Temp,
}

/// The buffers of [`Walk`].
#[derive(Default)]
pub(super) struct Spiller {
    values: Vec<Value>,
    residents: Vec<Resident>,
    /// For each resident, when it is next used.
    times: Vec<u32>,
    /// The halves that the residents take.
    pressure: u32,
    /// For each temporary, one that it was merged with, or itself.
    merged: Vec<Temp>,
    /// The residents at the starts and ends of blocks.
    saved: Vec<Resident>,
    entries: Vec<Range<usize>>,
    exits: Vec<Range<usize>>,
    /// For each loop header, the most halves that the loop needs.
    loop_demands: Vec<u32>,
    next_use: NextUse,
    slots: Slots,
    bundles: Bundles,
    insts: Vec<Inst>,
    /// The values that have yet to be stored, each with the step after which it is.
    unstored: Vec<(u32, Temp)>,
}

struct Walk<'a> {
    function: &'a mut Function,
    liveness: &'a Liveness,
    capacity: u32,
    /// The step that it has come to.
    step: u32,
    state: &'a mut Spiller,
}

impl Spiller {
    /// Spills until `capacity` halves are enough, and adds to the spill area.
    pub fn run(
        &mut self,
        function: &mut Function,
        liveness: &Liveness,
        capacity: u16,
    ) -> Result<()> {
        self.prepare(function, liveness);
        let mut walk = Walk { function, liveness, capacity: capacity.into(), step: 0, state: self };
        for block in walk.function.blocks.keys() {
            walk.block(block)?;
        }
        let alignment = walk.function.target.processor.errata.scalar_scratch_alignment(4);
        let bytes = &mut walk.function.outline.spill_bytes;
        *bytes = walk.state.slots.lay_out(&walk.state.bundles, *bytes, alignment);
        walk.function.blocks.keys().for_each(|block| walk.finish(block));
        for block in function.blocks.keys() {
            function.blocks[block]
                .vector_params
                .retain(|&param| self.arrives_in_register(liveness, param));
        }
        Ok(())
    }

    fn prepare(&mut self, function: &Function, liveness: &Liveness) {
        refill(&mut self.values, function.temps.len(), Value::default());
        for (id, block) in function.blocks.iter() {
            let entry = liveness.entry_step(id);
            let stays_until = entry + block.insts.len() as u32;
            let defined_at = |defined| Value { defined, stays_until, ..Value::default() };
            block
                .vector_params
                .iter()
                .for_each(|param| self.values[param.index()] = defined_at(entry));
            for (inst, step) in block.insts.iter().zip(entry + 1..) {
                for temp in function.defs(inst).iter().filter_map(|result| result.temp()) {
                    self.values[temp.index()] = defined_at(step);
                }
                if let Some((temp, _)) = constants::defined_by(function, inst) {
                    self.values[temp.index()].constant = Some((inst.op, function.uses(inst)[0]));
                }
            }
        }
        self.residents.clear();
        self.times.clear();
        self.pressure = 0;
        self.merged.clear();
        self.merged.extend(function.temps.keys());
        self.saved.clear();
        refill(&mut self.entries, function.blocks.len(), 0..0);
        refill(&mut self.exits, function.blocks.len(), 0..0);
        self.measure_loops(function, liveness);
        self.next_use.compute(function, liveness);
        self.slots.compute(function, liveness, |temp| self.values[temp.index()].constant.is_some());
        self.bundles.compute(function, liveness, &self.slots);
    }

    fn measure_loops(&mut self, function: &Function, liveness: &Liveness) {
        refill(&mut self.loop_demands, function.blocks.len(), 0);
        let mut headers = Vec::new();
        for (id, block) in function.blocks.iter() {
            headers.extend(block.latch.map(|_| id));
            let mut demand = liveness.demand(id);
            while let Some(&header) = headers.last() {
                demand = demand.max(self.loop_demands[header.index()]);
                self.loop_demands[header.index()] = demand;
                if headers.pop_if(|_| function.blocks[header].latch == Some(id)).is_none() {
                    break;
                }
            }
        }
    }

    fn arrives_in_register(&self, liveness: &Liveness, param: Temp) -> bool {
        liveness.is_used(param) && !self.values[param.index()].arrives_in_memory
    }

    /// The oldest temporary that `name` was merged with.
    fn root(&mut self, mut name: Temp) -> Temp {
        while self.merged[name.index()] != name {
            self.merged[name.index()] = self.merged[self.merged[name.index()].index()];
            name = self.merged[name.index()];
        }
        name
    }

    fn merge(&mut self, a: Temp, b: Temp) {
        let (a, b) = (self.root(a), self.root(b));
        self.merged[a.max(b).index()] = a.min(b);
    }

    /// Sets when `value` is next used, if it is in a register.
    fn set_time(&mut self, value: Temp, time: u32) {
        if let Some(index) = self.values[value.index()].resident {
            self.times[index as usize] = time;
        }
    }

    /// Makes sure that `value` can be had again once its register is gone.
    fn keep_in_memory(&mut self, value: Temp) {
        if self.values[value.index()].constant.is_none() {
            self.values[value.index()].is_spilled = true;
            self.slots.mark_used(self.slots.of(value));
        }
    }

    fn time(&self, value: Temp, step: u32) -> u32 {
        let Value { defined, constant, .. } = self.values[value.index()];
        self.next_use.after(value, defined, step)
            + if constant.is_some() { CONSTANT_BONUS } else { 0 }
    }
}

impl Walk<'_> {
    fn size(&self, value: Temp) -> u32 {
        self.function.temps[value].halves().into()
    }

    fn new_name(&mut self, value: Temp) -> Temp {
        let name = self.function.temp(self.function.temps[value]);
        self.state.merged.push(name);
        name
    }

    fn add_resident(&mut self, resident: Resident, time: u32) {
        self.state.values[resident.value.index()].resident =
            Some(self.state.residents.len() as u32);
        self.state.residents.push(resident);
        self.state.times.push(time);
        self.state.pressure += self.size(resident.value);
    }

    fn remove_resident(&mut self, value: Temp) {
        let Some(index) = self.state.values[value.index()].resident.take() else { return };
        let stays_until = &mut self.state.values[value.index()].stays_until;
        *stays_until = self.step.saturating_sub(1).min(*stays_until);
        self.state.pressure -= self.size(value);
        self.state.residents.swap_remove(index as usize);
        self.state.times.swap_remove(index as usize);
        if let Some(moved) = self.state.residents.get(index as usize) {
            self.state.values[moved.value.index()].resident = Some(index);
        }
    }

    /// Evicts values until `halves` more fit.
    fn make_room(&mut self, halves: u32) -> Result<()> {
        while self.state.pressure + halves > self.capacity {
            let latest = self.state.times.iter().copied().max().filter(|&time| time != NOW);
            let Some(index) = self.state.times.iter().position(|&time| Some(time) == latest) else {
                let (needed, limit) =
                    ((self.state.pressure + halves).div_ceil(2), self.capacity / 2);
                return Err(Error::limit(format!(
                    "one instruction needs {needed} VGPRs, but only {limit} may be used"
                )));
            };
            let (value, time) = (self.state.residents[index].value, self.state.times[index]);
            self.remove_resident(value);
            for mate in self.mates(value) {
                let own = self.state.values[mate.index()]
                    .resident
                    .map(|it| self.state.times[it as usize]);
                if own.is_some_and(|own| {
                    own > self.step + LOOKAHEAD / 2 && own.abs_diff(time) < LOOKAHEAD
                }) {
                    self.remove_resident(mate);
                }
            }
        }
        Ok(())
    }

    /// The values that may share an access with `value`, itself among them.
    fn mates(&self, value: Temp) -> SmallVec<[Temp; bundles::WORDS]> {
        let is_live =
            |&mate: &Temp| self.liveness.ranges(mate).any(|it| it.contains(&reading(self.step)));
        let is_stored = |mate: &Temp| self.state.values[mate.index()].constant.is_none();
        self.state
            .bundles
            .mates(self.state.slots.of(value))
            .filter(is_live)
            .filter(is_stored)
            .collect()
    }

    /// As [`Self::require`], and brings along those of its bundle that are needed soon.
    fn require_with_mates(&mut self, value: Temp) -> Result<Temp> {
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
    fn require(&mut self, value: Temp) -> Result<Temp> {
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

    /// A store to `slot`, which stands for its offset until the slots are laid out.
    fn store(&mut self, source: Operand, slot: Slot) -> Inst {
        let mut store = self.function.inst(Op::Spill, &[], &[source.in_slot(0)]);
        store.mods.imm = slot.index() as i32;
        self.state.slots.mark_used(slot);
        store
    }

    fn block(&mut self, id: BlockId) -> Result<()> {
        self.state.next_use.enter(self.function, self.liveness, id);
        self.step = self.liveness.entry_step(id);
        self.enter(id)?;
        self.state.insts.clear();
        let insts = std::mem::take(&mut self.function.blocks[id].insts);
        for (index, step) in (0..insts.len()).zip(self.liveness.entry_step(id) + 1..) {
            self.step = step;
            self.instruction(&insts[index], &insts[index + 1..], step)?;
        }
        self.function.blocks[id].insts = std::mem::replace(&mut self.state.insts, insts);
        self.leave(id)
    }

    /// Reloads what the instructions after `step` will need, so that one wait serves for several
    /// reloads. Only values that are needed much later make way.
    fn reload_ahead(&mut self, following: &[Inst], step: u32) -> Result<()> {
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

    fn instruction(&mut self, inst: &Inst, following: &[Inst], step: u32) -> Result<()> {
        let vector =
            |index: usize| Some((index, self.function.vector_temp(self.function.operands[index])?));
        let [results, sources]: [SmallVec<[_; 8]>; 2] =
            [inst.defs(), inst.uses()].map(|operands| operands.filter_map(vector).collect());
        sources.iter().for_each(|&(_, value)| self.state.set_time(value, NOW));
        let first_new = self.state.insts.len();
        for &(index, value) in &sources {
            self.function.operands[index].place = Place::Temp(self.require_with_mates(value)?);
        }
        if inst.op != Op::Call
            && self.state.insts[first_new..].iter().any(|new| new.op == Op::Reload)
        {
            self.reload_ahead(following, step)?;
        }
        for &(_, value) in sources.iter().filter(|source| self.liveness.is_killed(source.0)) {
            self.remove_resident(value);
        }
        // An argument of a call may be evicted, as it is copied to its place anyway.
        if inst.op != Op::Call {
            self.make_room(self.liveness.overhead(step))?;
        }
        for &(_, value) in &sources {
            self.state.set_time(value, self.state.time(value, step + 1));
        }
        self.make_room(self.liveness.overhead(step))?;
        self.state.insts.push(*inst);
        for &(_, value) in results.iter().filter(|result| !self.liveness.is_killed(result.0)) {
            self.add_resident(Resident { value, name: value }, self.state.time(value, step + 1));
        }
        Ok(())
    }

    /// Adds the stores after definitions, and settles the names and offsets.
    fn finish(&mut self, id: BlockId) {
        let insts = std::mem::take(&mut self.function.blocks[id].insts);
        self.state.insts.clear();
        for index in 0..self.function.blocks[id].vector_params.len() {
            self.store_if_spilled(self.function.blocks[id].vector_params[index]);
        }
        self.store_due(self.liveness.entry_step(id));
        for inst in &insts {
            self.state.insts.push(*inst);
            let results = inst.defs().map(|index| self.function.operands[index].temp());
            let results: SmallVec<[_; 8]> = results.flatten().collect();
            if let Some(step) =
                results.into_iter().filter_map(|temp| self.store_if_spilled(temp)).max()
            {
                self.store_due(step);
            }
        }
        self.function.blocks[id].insts = std::mem::replace(&mut self.state.insts, insts);
        let Function { blocks, operands, .. } = &mut *self.function;
        let block = &mut blocks[id];
        let mut rename = |operand: &mut Operand| {
            if let Place::Temp(name) = &mut operand.place {
                *name = self.state.root(*name);
            }
        };
        block.vector_args.iter_mut().for_each(&mut rename);
        block
            .insts
            .iter()
            .for_each(|inst| operands[inst.operands()].iter_mut().for_each(&mut rename));
        for inst in block.insts.iter_mut().filter(|inst| inst.is_allocators_spill()) {
            inst.mods.imm = self.state.slots.offset(Slot::new(inst.mods.imm as usize)) as i32;
        }
        let mut insts = std::mem::take(&mut block.insts);
        bundles::widen(self.function, &mut insts);
        self.function.blocks[id].insts = insts;
    }

    /// If `temp` is spilled, plans its store and gives the step that defines it. The store waits for
    /// the rest of its bundle, as long as the value stays in its register anyway.
    fn store_if_spilled(&mut self, temp: Temp) -> Option<u32> {
        let stored = |temp: Temp| {
            self.state.values.get(temp.index()).filter(|it| it.is_spilled && !it.arrives_in_memory)
        };
        let &Value { defined, stays_until, .. } = stored(temp)?;
        let mates = self.state.bundles.mates(self.state.slots.of(temp)).filter_map(stored);
        let due =
            mates.map(|mate| mate.defined).filter(|&it| it <= stays_until).fold(defined, u32::max);
        self.state.unstored.push((due, temp));
        Some(defined)
    }

    fn store_due(&mut self, step: u32) {
        let mut due: SmallVec<[_; 8]> =
            self.state.unstored.extract_if(.., |it| it.0 <= step).collect();
        due.sort_by_key(|it| self.state.slots.offset(self.state.slots.of(it.1)));
        for (_, temp) in due {
            let store = self.store(temp.into(), self.state.slots.of(temp));
            self.state.insts.push(store);
        }
    }
}
