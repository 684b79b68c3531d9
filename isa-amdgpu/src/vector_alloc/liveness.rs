//! Where each vector temporary is live, and how many halves each instruction needs.
//!
//! Time is counted in steps: one for the start of a block, one for each instruction and one for
//! the exit. Each step has two points, at which it reads and then writes. A temporary may have
//! several definitions, as it does after spilling.

use super::units::Units;
use super::window::{self, Constraint, Layout, Window};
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
    windows: Vec<Window>,
    /// The first window of each step, and then the number of windows.
    first_windows: Vec<u32>,
    /// For each operand, whether its temporary is dead after the instruction.
    dead_after: Vec<bool>,
    /// For each step, the halves that it needs beyond those of the values that outlive it.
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
        refill(&mut self.overheads, self.first_windows.len(), 0);
        refill(&mut self.demands, function.blocks.len(), 0);
        self.ranges.clear();
        let clobbered = (Units::below(capacity) & Units::clobbered_by_calls(function)).len() as u16;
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

    /// Where the step's windows are among those of the function.
    pub fn window_indices(&self, step: u32) -> Range<usize> {
        self.first_windows[step as usize] as usize..self.first_windows[step as usize + 1] as usize
    }

    pub fn windows(&self, step: u32) -> &[Window] {
        &self.windows[self.window_indices(step)]
    }

    /// Whether the temporary of this operand is dead after its instruction.
    pub fn dies(&self, operand: usize) -> bool {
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

    /// Numbers the steps and finds the windows.
    fn scan(&mut self, function: &Function) {
        let unknown = TempFacts { ranges: NONE, live_until: NONE, counted_at: NONE };
        refill(&mut self.temps, function.temps.len(), unknown);
        self.first_steps.clear();
        self.windows.clear();
        self.first_windows.clear();
        for block in function.blocks.values() {
            self.first_steps.push(self.first_windows.len() as u32);
            self.first_windows.push(self.windows.len() as u32);
            for inst in &block.insts {
                self.first_windows.push(self.windows.len() as u32);
                window::find_windows(function, inst, &mut self.windows);
            }
            self.first_windows.push(self.windows.len() as u32);
        }
        self.first_steps.push(self.first_windows.len() as u32);
        self.first_windows.push(self.windows.len() as u32);
        let ends = self.windows.iter().filter_map(|window| Some(window.pinned? + 2));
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
            let (outliving, end) = (live, reading(step) + 1);
            for (index, temp) in temps(inst.uses()) {
                live += self.open_range(function, temp, end);
                self.dead_after[index] = self.temps[temp.index()].live_until == end;
            }
            let overhead = match *self.windows(step) {
                _ if inst.op == Op::Call => clobbered,
                _ if matches!(inst.op, Op::Entry | Op::Return) => self.pinned_end,
                [] => (live - outliving) as u16,
                [result] if result.constraint == Constraint::Result => {
                    result.width.max((live - outliving) as u16)
                }
                _ => self.overhead_of_windows(function, inst, step),
            };
            self.overheads[step as usize] = overhead;
            demand = demand.max(live).max(outliving + u32::from(overhead));
        }
        self.demands[id.index()] = demand;
        open.extend(block.vector_params.iter().chain(self.live_in.of(id)));
        for temp in open.drain(..) {
            self.close_range(function, temp, reading(entry));
        }
        self.open = open;
    }

    /// Settles the constraint of an accumulator, and measures the step's [`Layout`]. The sum of the result
    /// and the outliving halves never grows if one of those values dies here instead, so spilling
    /// cannot raise the demand.
    fn overhead_of_windows(&mut self, function: &Function, inst: &Inst, step: u32) -> u16 {
        let indices = self.window_indices(step);
        let windows = &mut self.windows[indices];
        let mut first_time =
            |temp: Temp| std::mem::replace(&mut self.temps[temp.index()].counted_at, step) != step;
        let outlives = |index: usize| {
            !self.dead_after[index] && function.vector_temp(function.operands[index]).is_some()
        };
        let (mut lasting, mut housed) = (SmallVec::<[bool; 8]>::new(), 0);
        for window in windows.iter_mut() {
            if window.constraint == Constraint::Accumulator {
                window.constraint = if window.operands().any(outlives) {
                    Constraint::Apart
                } else {
                    Constraint::Tied
                };
            }
            let before = housed;
            for index in window.operands().filter(|_| window.constraint != Constraint::Result) {
                let cell = window::Cell::of(function, function.operands[index]);
                let Some(cell) = cell.filter(|cell| cell.is_whole(function)) else { continue };
                if !outlives(index) {
                    first_time(cell.temp);
                } else if window.constraint != Constraint::Tied && first_time(cell.temp) {
                    housed += cell.size;
                }
            }
            lasting.push(housed > before);
        }
        let dying = window::loose_sources(inst, windows).filter(|&index| self.dead_after[index]);
        let loose =
            dying.filter_map(|index| function.operands[index].temp()).filter(|&t| first_time(t));
        let loose = loose.map(|temp| function.temps[temp].halves()).sum();
        Layout::new(function.target, windows, |index| lasting[index], |_, _| ()).width(loose)
            - housed
    }
}
