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
mod reloads;
mod slots;
mod stores;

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
/// How many instructions ahead a reload brings others along for.
const LOOKAHEAD: u32 = 32;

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
            walk.block(block).and_then(|()| walk.function.check_size())?;
        }
        let alignment = walk.function.target.processor.errata.scalar_scratch_alignment(4);
        let bytes = &mut walk.function.outline.spill_bytes;
        *bytes = walk.state.slots.lay_out(&walk.state.bundles, *bytes, alignment);
        for block in walk.function.blocks.keys() {
            walk.finish(block);
            walk.function.check_size()?;
        }
        for block in function.blocks.keys() {
            function.blocks[block]
                .vector_params
                .retain(|&mut param| self.arrives_in_register(liveness, param));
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

    fn block(&mut self, id: BlockId) -> Result<()> {
        self.state.next_use.enter(self.function, self.liveness, id);
        self.step = self.liveness.entry_step(id);
        self.enter(id)?;
        self.state.insts.clear();
        let insts = std::mem::take(&mut self.function.blocks[id].insts);
        for (index, step) in (0..insts.len()).zip(self.liveness.entry_step(id) + 1..) {
            self.step = step;
            self.instruction(&insts[index], &insts[index + 1..], step)?;
            self.function.check_size()?;
        }
        self.function.blocks[id].insts = std::mem::replace(&mut self.state.insts, insts);
        self.leave(id)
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
}
