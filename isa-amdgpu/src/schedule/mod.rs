//! Orders each block's instructions before registers are allocated.
//!
//! It hoists loads and interleaves chains as far as a number of VGPRs allows, and lowers the
//! pressure where the input has too much. That number is the goal, or if some block cannot be made
//! to fit in it or waits too long for memory, the end of a later occupancy step. No block gets a
//! pressure that is above both that number and the one it had.
//!
//! Blocks are cut into regions of bounded length, and at instructions that change a fixed register
//! or the mode. Results, memory order and glued runs are kept.

mod dag;
mod group;
mod list;
mod memory;
mod pace;
mod priority;
mod search;
#[cfg(test)]
mod tests;
mod units;

use self::dag::Dag;
pub(crate) use self::group::Group;
use self::list::{Metrics, Policy, Priority};
use self::search::Search;
use crate::buffers::{NONE, refill};
use crate::mir::LiveIn;
use crate::mir::{
    BlockId, Effect, Exit, Function, Idiom, Inst, Op, Operand, Place, Role, Temp, Test, runs,
};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use halfwave_machine_code::{self as mc, Flow, Opcode, Resources, Special, Unit};
use std::ops::Range;

/// The most nodes and values of a region, which keeps them countable in 16 bits.
const REGION_SIZE: usize = 60000;
/// How much more work the waves of a SIMD must get done for there to be fewer of them.
const MIN_GAIN_FOR_OCCUPANCY: f64 = 1.05;
/// What barriers and late loads add to a wave that multiplies matrices, as a share of its work.
const UNSEEN_STALLS: f64 = 1.0;

/// Whether the instruction is a scheduling boundary, which nothing may move past.
fn is_boundary(function: &Function, inst: &Inst) -> bool {
    let info = match inst.op {
        // Where every access of LDS reads `m0`, it is ordered against them all the same.
        _ if inst.idiom == Idiom::SetsM0 => return false,
        Op::Machine(opcode) => opcode.info(),
        Op::Pack
        | Op::ScheduleGroup
        | Op::Address(_)
        | Op::AsyncMark
        | Op::AsyncWait
        | Op::Wait(_)
        | Op::WriteBack(_)
        | Op::Invalidate(_) => {
            return false;
        }
        _ => return true,
    };
    let waits = matches!(
        inst.opcode(),
        Some(Opcode::SBarrier | Opcode::SBarrierSignal | Opcode::SBarrierWait)
    );
    let only_orders_memory =
        matches!(inst.effect, Effect::Ordered(_)) && (waits || info.unit == Unit::Vmem);
    let is_fixed_register = |result: &Operand| matches!(result.place, Place::Fixed(register) if register != mc::Operand::Special(Special::Null));
    info.flow != Flow::Next
        || info.writes_exec
        || info.writes_m0
        || info.side_effects && !only_orders_memory
        || function.defs(inst).iter().any(is_fixed_register)
}

/// The most that `inst` adds to the nodes or to the values of a region.
fn weight(function: &Function, inst: &Inst) -> usize {
    if function.temps.len() <= REGION_SIZE { 1 } else { 1 + inst.operands().len() }
}

#[derive(Clone, Copy)]
struct TempState {
    /// Whether it is live below the region. A scalar counts only if the block reads it there.
    is_live: bool,
    /// Its index among the values of the region that is being described.
    local: u32,
    /// The temporary whose register it should take over.
    replaces: PackedOption<Temp>,
    /// Whether it is all that a load returns.
    is_loaded: bool,
    /// The halves beside it that no tuple can use.
    padding: u8,
}

/// The vector registers that a function may have.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    /// So many cost no wave.
    pub goal: u32,
    pub limit: u32,
    /// How many are left for the holes between the tuples of matrix instructions.
    pub slack: u32,
    /// What else a workgroup takes, if its waves multiply matrices in step.
    pub workgroup: Option<Resources>,
}

/// What an order comes to.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    /// How many registers a wave may have.
    pub vgprs: u32,
    /// If it needs more than the limit, by how many it should shrink.
    pub excess: u32,
    wants_priorities: bool,
}

/// The scheduler, with buffers that it keeps between functions.
#[derive(Default)]
pub(crate) struct Scheduler {
    live_in: LiveIn,
    temps: Vec<TempState>,
    /// The temporaries that were marked live in the current block.
    marked: Vec<Temp>,
    /// The halves that are live below the current region.
    live: u32,
    dag: Dag,
    search: Search,
    /// The index in its block of each instruction of the function, in reverse of the new order.
    order: Vec<u32>,
    previous_order: Vec<u32>,
    /// What the blocks ordered so far come to.
    total: Metrics,
    /// The pressure at which it is certain that the blocks will be ordered again for the limit.
    futile_above: u32,
    slack: u32,
    insts: Vec<Inst>,
}

impl Scheduler {
    /// Finds an order of `function` for as many waves as pays.
    pub fn plan(&mut self, function: &Function, room: Room) -> Outcome {
        self.live_in.compute(function);
        self.find_replacements(function);
        if function.target.processor.vgpr_tuple_alignment > 1 {
            self.find_padding(function);
        }
        let Room { goal, limit, slack, workgroup } = room;
        self.slack = 2 * slack;
        let target = function.target;
        let waves = |vgprs: u32| match workgroup {
            Some(used) => {
                let groups = target.resident_workgroups(Resources { vgprs, ..used });
                (groups * used.workgroup_size.div_ceil(target.wave_size())).div_ceil(target.simds())
            }
            None => target.occupancy(Resources { vgprs, ..Resources::default() }),
        };
        let budget = |vgprs: u32| target.vector_budget(waves(vgprs)).max(goal).min(limit);
        let entering = function.blocks.iter().map(|(id, block)| {
            self.live_in
                .of(id)
                .iter()
                .chain(&block.vector_params)
                .map(|&temp| u32::from(function.temps[temp].halves()))
                .sum()
        });
        let mut ceiling = budget(entering.max().unwrap_or(0_u32).div_ceil(2));
        let mut metrics = self.order_blocks(function, ceiling, limit);
        if metrics.peak > 2 * ceiling && ceiling < limit {
            ceiling = budget(metrics.peak.div_ceil(2));
            metrics = self.order_blocks(function, ceiling, limit);
        }
        // Fewer waves are worth it if each of them is so much faster that more work gets done.
        while metrics.is_pressure_limited && ceiling < limit {
            let wider = budget(ceiling + 1);
            // Other waves fill the stalls, but must share the matrix pipe.
            let shared = if workgroup.is_some() { metrics.busy as f64 } else { 0.0 };
            let time = |cycles: u64, vgprs| {
                shared + (cycles as f64 - shared + UNSEEN_STALLS * shared) / f64::from(waves(vgprs))
            };
            let pays = |cycles| {
                MIN_GAIN_FOR_OCCUPANCY * time(cycles, wider) < time(metrics.cycles, ceiling)
            };
            if !pays(metrics.busy) {
                break;
            }
            std::mem::swap(&mut self.order, &mut self.previous_order);
            let next = self.order_blocks(function, wider, limit);
            if !pays(next.cycles) {
                std::mem::swap(&mut self.order, &mut self.previous_order);
                break;
            }
            (ceiling, metrics) = (wider, next);
        }
        let is_shared = workgroup.is_some() && waves(ceiling) > 1;
        let slack = if workgroup.is_some() { slack } else { 0 };
        let needed = metrics.peak.div_ceil(2);
        Outcome {
            vgprs: ceiling,
            excess: if needed > limit { needed + slack - limit } else { 0 },
            wants_priorities: is_shared && target.processor.valu_beside_matrix,
        }
    }

    /// Gives `function` the order that was planned last.
    pub fn apply(&mut self, function: &mut Function, outcome: Outcome) {
        let mut order = self.order.iter().rev();
        for block in function.blocks.values_mut() {
            self.insts.clear();
            self.insts.extend(
                order.by_ref().take(block.insts.len()).map(|&index| block.insts[index as usize]),
            );
            block.insts.copy_from_slice(&self.insts);
        }
        if outcome.wants_priorities {
            priority::run(function);
        }
    }

    /// Finds the results that belong in the register of an older value: a tied source, the
    /// parameter that a loop passes them to, or the argument whose place they are returned in.
    fn find_replacements(&mut self, function: &Function) {
        refill(
            &mut self.temps,
            function.temps.len(),
            TempState {
                is_live: false,
                local: NONE,
                replaces: None.into(),
                is_loaded: false,
                padding: 0,
            },
        );
        let mut note = |new: Operand, old: Operand| {
            if let Some((new, old)) = function.vector_temp(new).zip(function.vector_temp(old)) {
                self.temps[new.index()].replaces = old.into();
            }
        };
        let mut scalars = Vec::new();
        let entry = function.blocks.values().next().and_then(|block| block.insts.first());
        let arguments =
            entry.filter(|inst| inst.op == Op::Entry).map_or(&[][..], |inst| function.defs(inst));
        for (id, block) in function.blocks.iter() {
            for inst in &block.insts {
                for &source in function.uses(inst) {
                    if inst.op == Op::Return {
                        arguments
                            .iter()
                            .filter(|old| old.role == source.role)
                            .for_each(|&old| note(source, old));
                    } else if source.role == Role::Tied {
                        note(function.defs(inst)[0], source);
                        break;
                    }
                }
            }
            if let Exit::Jump(header) = block.exit
                && header <= id
            {
                let params = &function.blocks[header].vector_params;
                block
                    .vector_args
                    .iter()
                    .zip(params)
                    .for_each(|(&arg, &param)| note(arg, param.into()));
                let params = &function.blocks[header].scalar_params;
                scalars.extend(block.scalar_args.iter().zip(params));
            }
        }
        for (new, &old) in scalars {
            self.temps[Temp::index(*new)].replaces = old.into();
        }
    }

    /// Finds the loaded words that are read as the first of an aligned pair, whose second is
    /// undefined. Loads go early, so many such words are live at once, and leave holes.
    fn find_padding(&mut self, function: &Function) {
        for inst in function.insts() {
            if let ([result], Some(opcode)) = (function.defs(inst), inst.opcode())
                && matches!(opcode.info().unit, Unit::Vmem | Unit::Lds)
                && let Some(temp) = function.vector_temp(*result)
            {
                self.temps[temp.index()].is_loaded = true;
            }
            for [first, second] in function.uses(inst).array_windows() {
                if second.place == Place::Undefined
                    && second.role == first.role
                    && let Some(temp) = function.vector_temp(*first)
                {
                    let state = &mut self.temps[temp.index()];
                    state.padding = if state.is_loaded { 2 } else { 0 };
                }
            }
        }
    }

    /// Orders every block for at most `vgprs` of the `limit` registers.
    fn order_blocks(&mut self, function: &Function, vgprs: u32, limit: u32) -> Metrics {
        self.futile_above = if vgprs < limit { 2 * limit } else { u32::MAX };
        self.order.clear();
        self.total = Metrics::default();
        function.blocks.keys().rev().for_each(|block| self.order_block(function, block, 2 * vgprs));
        self.total
    }

    fn order_block(&mut self, function: &Function, id: BlockId, ceiling: u32) {
        let (block, live_in) = (&function.blocks[id], std::mem::take(&mut self.live_in));
        live_in.at_exit(function, id).for_each(|temp| self.set_live(function, temp, true));
        self.live_in = live_in;
        let (mut end, mut size) = (block.insts.len(), 0);
        let mut start = end;
        for run in runs(&block.insts).rev() {
            let fixed = run.iter().any(|inst| is_boundary(function, inst));
            if fixed || size > REGION_SIZE {
                self.order_region(function, id, start..end, ceiling);
                (end, size) = (start, 0);
            }
            start -= run.len();
            size += run.iter().map(|inst| weight(function, inst)).sum::<usize>();
            if fixed {
                self.keep(function, id, start..end);
                (end, size) = (start, 0);
            }
        }
        self.order_region(function, id, 0..end, ceiling);
        self.marked.drain(..).for_each(|temp| self.temps[temp.index()].is_live = false);
        self.live = 0;
    }

    fn set_live(&mut self, function: &Function, temp: Temp, live: bool) {
        if std::mem::replace(&mut self.temps[temp.index()].is_live, live) != live {
            let padding = self.temps[temp.index()].padding;
            let halves = u32::from(function.temps[temp].halves()) + u32::from(padding);
            self.live = if live { self.live + halves } else { self.live - halves };
            self.marked.extend(live.then_some(temp));
        }
    }

    /// Leaves these instructions as they are.
    fn keep(&mut self, function: &Function, block: BlockId, region: Range<usize>) {
        for index in region.rev() {
            let inst = &function.blocks[block].insts[index];
            for (operands, live) in [(function.defs(inst), false), (function.uses(inst), true)] {
                operands
                    .iter()
                    .filter_map(|operand| operand.temp())
                    .for_each(|temp| self.set_live(function, temp, live));
            }
            self.order.push(index as u32);
        }
    }

    fn order_region(
        &mut self,
        function: &Function,
        id: BlockId,
        region: Range<usize>,
        ceiling: u32,
    ) {
        self.total.peak = self.total.peak.max(self.live);
        if region.len() < 2 || self.total.peak > self.futile_above {
            return self.keep(function, id, region);
        }
        let block = &function.blocks[id];
        let ends_block = region.end == block.insts.len();
        self.dag.build(function, &block.insts, region, &mut self.temps);
        // A compare that comes last can write EXEC itself.
        let last = match block.exit {
            Exit::Branch(Test::Divergent(mask), _) if ends_block => {
                let value = self
                    .dag
                    .values
                    .iter()
                    .find(|value| value.is_mask && Some(value.temp) == mask.temp());
                value
                    .and_then(|value| value.producer)
                    .filter(|&node| self.dag.nodes[usize::from(node)].successors == 0)
            }
            _ => None,
        };
        let policy = Policy {
            target: function.target,
            live_out: self.live,
            last,
            threshold: ceiling,
            slack: self.slack,
            priority: Priority::SourceOrder,
        };
        let metrics = self.search.run(&self.dag, policy);
        self.total.peak = self.total.peak.max(metrics.peak);
        self.total.cycles += metrics.cycles * u64::from(block.frequency());
        self.total.busy += metrics.busy * u64::from(block.frequency());
        self.total.is_pressure_limited |= metrics.is_pressure_limited;
        for &node in &self.search.order {
            self.order.extend(self.dag.nodes[usize::from(node)].insts.clone().rev());
        }
        for index in 0..self.dag.values.len() {
            let value = self.dag.values[index];
            self.set_live(function, value.temp, value.producer.is_none());
        }
    }
}
