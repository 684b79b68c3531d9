//! Where each vector temporary is live, and each instruction's register demand in halves.
//!
//! Time is counted in steps: one for the start of a block, one for each instruction and one for
//! the exit. Each step has two points, at which it reads and then writes. A temporary may have
//! several definitions, as it does after spilling.

use super::sequence::{self, Constraint, Layout, RegSequence};
use super::units::RegUnitSet;
use crate::buffers::{Links, NONE, refill};
use crate::mir::LiveIn;
use crate::mir::{BlockId, Function, Inst, Op, Temp};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use std::ops::Range;

/// The point at which a step reads its sources.
pub(super) fn reading(step: u32) -> u32 {
    2 * step
}

/// The point at which a step writes its results.
pub(super) fn writing(step: u32) -> u32 {
    2 * step + 1
}

#[derive(Clone, Copy)]
struct TempFacts {
    ranges: u32,
    /// While the walk is inside one of its ranges, that range's end.
    live_until: u32,
    /// The last step at which it was counted towards the demand.
    counted_at: u32,
}

#[derive(Default)]
pub(super) struct Liveness {
    pub live_in: LiveIn,
    temps: Vec<TempFacts>,
    ranges: Links<(u32, u32)>,
    /// The first step of each block, and then the number of steps.
    first_steps: Vec<u32>,
    sequences: Vec<RegSequence>,
    /// The first sequence of each step, and then the number of sequences.
    first_sequences: Vec<u32>,
    /// For each operand, whether its temporary is dead after the instruction.
    dead_after: Vec<bool>,
    /// For each step, the halves that it needs beyond those of its live-through values.
    overheads: Vec<u16>,
    /// For each block, the most halves that one of its steps needs, were the file `capacity` long.
    demands: Vec<u32>,
    /// The end of the highest register that the convention names.
    pinned_end: u16,
    open: Vec<Temp>,
}

impl Liveness {
    /// Analyses `function`, which may use `limit` halves or as many as its convention names, and
    /// returns that capacity.
    pub fn compute(&mut self, function: &Function, limit: u16) -> u16 {
        self.scan(function);
        self.live_in.compute(function);
        let capacity = limit.max(self.pinned_end);
        refill(&mut self.dead_after, function.operands.len(), false);
        refill(&mut self.overheads, self.first_sequences.len(), 0);
        refill(&mut self.demands, function.blocks.len(), 0);
        self.ranges.clear();
        let clobbered =
            (RegUnitSet::below(capacity) & RegUnitSet::clobbered_by_calls(function)).len() as u16;
        for block in function.blocks.keys().rev() {
            self.walk_back(function, block, clobbered);
        }
        capacity
    }

    pub fn steps(&self) -> u32 {
        self.first_steps[self.first_steps.len() - 1]
    }

    /// The step at which a block starts. Those of its instructions follow.
    pub fn entry_step(&self, block: BlockId) -> u32 {
        self.first_steps[block.index()]
    }

    pub fn exit_step(&self, block: BlockId) -> u32 {
        self.first_steps[block.index() + 1] - 1
    }

    /// Where the step's sequences are among those of the function.
    pub fn sequence_indices(&self, step: u32) -> Range<usize> {
        self.first_sequences[step as usize] as usize
            ..self.first_sequences[step as usize + 1] as usize
    }

    pub fn sequences(&self, step: u32) -> &[RegSequence] {
        &self.sequences[self.sequence_indices(step)]
    }

    /// Whether the temporary of this operand is dead after its instruction.
    pub fn is_killed(&self, operand: usize) -> bool {
        self.dead_after[operand]
    }

    /// The points at which the temporary needs a register, in order.
    pub fn ranges(&self, temp: Temp) -> impl Iterator<Item = Range<u32>> + Clone {
        self.ranges.iter(self.temps[temp.index()].ranges).map(|(start, end)| start..end)
    }

    /// Whether anything uses this block parameter.
    pub fn is_used(&self, param: Temp) -> bool {
        self.temps[param.index()].ranges != NONE
    }

    pub fn overhead(&self, step: u32) -> u32 {
        self.overheads[step as usize].into()
    }

    pub fn demand(&self, block: BlockId) -> u32 {
        self.demands[block.index()]
    }

    pub fn peak_demand(&self) -> u32 {
        self.demands.iter().copied().max().unwrap_or(0)
    }

    /// Numbers the steps and finds the sequences.
    fn scan(&mut self, function: &Function) {
        let unknown = TempFacts { ranges: NONE, live_until: NONE, counted_at: NONE };
        refill(&mut self.temps, function.temps.len(), unknown);
        self.first_steps.clear();
        self.sequences.clear();
        self.first_sequences.clear();
        for block in function.blocks.values() {
            self.first_steps.push(self.first_sequences.len() as u32);
            self.first_sequences.push(self.sequences.len() as u32);
            for inst in &block.insts {
                self.first_sequences.push(self.sequences.len() as u32);
                sequence::find_sequences(function, inst, &mut self.sequences);
            }
            self.first_sequences.push(self.sequences.len() as u32);
        }
        self.first_steps.push(self.first_sequences.len() as u32);
        self.first_sequences.push(self.sequences.len() as u32);
        let ends = self.sequences.iter().filter_map(|sequence| Some(sequence.pinned? + 2));
        self.pinned_end = ends.max().unwrap_or(0);
    }

    /// Makes `temp` live until `end` unless it is live already, and returns the halves that adds.
    fn open_range(&mut self, function: &Function, temp: Temp, end: u32) -> u32 {
        let facts = &mut self.temps[temp.index()];
        if facts.live_until != NONE {
            return 0;
        }
        facts.live_until = end;
        function.temps[temp].halves().into()
    }

    /// Starts the open range of `temp`, if it has one, and returns the halves that frees.
    fn close_range(&mut self, function: &Function, temp: Temp, start: u32) -> u32 {
        let facts = &mut self.temps[temp.index()];
        let end = std::mem::replace(&mut facts.live_until, NONE);
        match self.ranges.first_mut(facts.ranges) {
            _ if end == NONE => return 0,
            Some((later, _)) if *later == end => *later = start,
            _ => self.ranges.prepend(&mut facts.ranges, (start, end)),
        }
        function.temps[temp].halves().into()
    }

    fn walk_back(&mut self, function: &Function, id: BlockId, clobbered: u16) {
        let block = &function.blocks[id];
        let (entry, exit) = (self.entry_step(id), self.exit_step(id));
        let mut live = 0;
        let mut open = std::mem::take(&mut self.open);
        open.extend(self.live_in.at_exit(function, id));
        for temp in open.drain(..) {
            live += self.open_range(function, temp, reading(exit + 1));
        }
        let mut demand = live;
        for (inst, step) in block.insts.iter().rev().zip((0..exit).rev()) {
            let temps = |operands: Range<usize>| {
                operands.filter_map(|i| Some((i, function.vector_temp(function.operands[i])?)))
            };
            for (index, temp) in temps(inst.defs()) {
                let unused = self.open_range(function, temp, writing(step) + 1);
                self.dead_after[index] = unused != 0;
                live = live + unused - self.close_range(function, temp, writing(step));
            }
            let (live_through, end) = (live, reading(step) + 1);
            for (index, temp) in temps(inst.uses()) {
                live += self.open_range(function, temp, end);
                self.dead_after[index] = self.temps[temp.index()].live_until == end;
            }
            let overhead = match *self.sequences(step) {
                _ if inst.op == Op::Call => clobbered,
                _ if matches!(inst.op, Op::Entry | Op::Return) => self.pinned_end,
                [] => (live - live_through) as u16,
                [result] if result.constraint == Constraint::Result => {
                    result.width.max((live - live_through) as u16)
                }
                _ => self.overhead_of_sequences(function, inst, step),
            };
            self.overheads[step as usize] = overhead;
            demand = demand.max(live).max(live_through + u32::from(overhead));
        }
        self.demands[id.index()] = demand;
        open.extend(block.vector_params.iter().chain(self.live_in.of(id)));
        for temp in open.drain(..) {
            self.close_range(function, temp, reading(entry));
        }
        self.open = open;
    }

    /// Settles the constraint of an accumulator, and measures the step's [`Layout`]. The sum of the result
    /// and the live-through halves never grows if one of those values is killed here instead, so
    /// spilling cannot raise the demand.
    fn overhead_of_sequences(&mut self, function: &Function, inst: &Inst, step: u32) -> u16 {
        let indices = self.sequence_indices(step);
        let sequences = &mut self.sequences[indices];
        let mut first_time =
            |temp: Temp| std::mem::replace(&mut self.temps[temp.index()].counted_at, step) != step;
        let is_live_through = |index: usize| {
            !self.dead_after[index] && function.vector_temp(function.operands[index]).is_some()
        };
        let (mut live_through_in, mut covered) = (SmallVec::<[bool; 8]>::new(), 0);
        for sequence in sequences.iter_mut() {
            if sequence.constraint == Constraint::Accumulator {
                sequence.constraint = if sequence.operands().any(is_live_through) {
                    Constraint::LateKill
                } else {
                    Constraint::Tied
                };
            }
            let before = covered;
            for index in sequence.operands().filter(|_| sequence.constraint != Constraint::Result) {
                let element = sequence::Element::of(function, function.operands[index]);
                let Some(element) = element.filter(|element| element.is_whole(function)) else {
                    continue;
                };
                if !is_live_through(index) {
                    first_time(element.temp);
                } else if sequence.constraint != Constraint::Tied && first_time(element.temp) {
                    covered += element.size;
                }
            }
            live_through_in.push(covered > before);
        }
        let killed = sequence::unconstrained_sources(inst, sequences)
            .filter(|&index| self.dead_after[index]);
        let unconstrained =
            killed.filter_map(|index| function.operands[index].temp()).filter(|&t| first_time(t));
        let unconstrained = unconstrained.map(|temp| function.temps[temp].halves()).sum();
        Layout::new(function.target, sequences, |index| live_through_in[index], |_, _| ())
            .width(unconstrained)
            - covered
    }
}
