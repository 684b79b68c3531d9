//! Linear scan, for the many functions in which every scalar can stay in one register.
//!
//! A block's parameter shares the register of all its arguments. If two of those are live at once,
//! or the registers run out, something has to move, and that is left to regalloc2.

use super::Registers;
use super::partition::{self, span};
use super::program::{LiveInterval, Program};
use crate::buffers::refill;
use crate::mir::Function;
use halfwave_machine_code::{Operand, SpecialSgprs, Target};
use regalloc2::{Block, Function as _};
use std::ops::Range;

/// Registers beyond those that are live at once. Reusing one at once would tie instructions together.
const SLACK: u32 = 16;
const SGPRS: usize = Registers::BITS as usize;

/// Values that share a register, and the points at which any of them is live.
#[derive(Clone, Default)]
struct Web {
    points: Range<usize>,
    register: Option<u8>,
}

#[derive(Default)]
pub(super) struct Direct {
    /// For each value, an earlier one of its web, or itself.
    parents: Vec<usize>,
    /// At the index of each web's first value.
    webs: Vec<Web>,
}

impl Direct {
    /// Gives each value a register, if that takes no move.
    pub fn assign(
        &mut self,
        program: &Program,
        available: Registers,
        target: Target,
    ) -> Option<()> {
        (!program.calls()).then_some(())?;
        self.join_webs(program)?;
        let mut usable = available;
        for (value, first, is_input) in program.fixed_values() {
            let register = &mut self.webs[self.parents[value]].register;
            // Only inputs are placed before the scan, so a result must be one too.
            *register = register.or(is_input.then_some(first));
            (*register == Some(first)).then_some(())?;
            usable |= span(first, partition::dwords(program.intervals[value].class));
        }
        self.scan(program, usable, target)
    }

    /// Rewrites the function for which [`Self::assign`] has just succeeded.
    pub fn apply(&self, program: &Program, function: &mut Function) {
        function.rewrite_temps(|temp, dword| {
            let first = self.webs[self.parents[program.value_of(temp)?]].register?;
            Some(Operand::Sgpr(first + dword))
        });
        for block in function.blocks.values_mut() {
            block.scalar_params.clear();
            block.scalar_args.clear();
        }
    }

    fn root(&mut self, mut value: usize) -> usize {
        while self.parents[value] != value {
            self.parents[value] = self.parents[self.parents[value]];
            value = self.parents[value];
        }
        value
    }

    /// Afterwards each value's parent is its web's first.
    fn join_webs(&mut self, program: &Program) -> Option<()> {
        self.parents.clear();
        self.parents.extend(0..program.intervals.len());
        for block in (0..program.num_blocks()).map(Block::new) {
            let &[target] = program.block_succs(block) else { continue };
            for (arg, param) in program.arguments(block).iter().zip(program.block_params(target)) {
                let (a, b) = (self.root(arg.vreg()), self.root(param.vreg()));
                self.parents[a.max(b)] = a.min(b);
            }
        }
        refill(&mut self.webs, program.intervals.len(), Web::default());
        for (value, interval) in program.intervals.iter().enumerate() {
            self.parents[value] = self.parents[self.parents[value]];
            let (own, web) = (&interval.points, &mut self.webs[self.parents[value]].points);
            (web.end <= own.start).then_some(())?;
            *web = if self.parents[value] == value { own.clone() } else { web.start..own.end };
        }
        Some(())
    }

    /// Places the inputs, and then the other webs in order.
    fn scan(&mut self, program: &Program, usable: Registers, target: Target) -> Option<()> {
        let peak = program.peak_sgprs() as u32;
        let specials = SpecialSgprs { vcc: true, flat_scratch: true };
        let costs_no_wave = (1..=target.processor.max_waves)
            .map(|waves| target.scalar_budget(waves, specials))
            .take_while(|&budget| budget >= peak);
        let end = costs_no_wave.last()?.min(peak + SLACK) as u8;
        let mut file = File { usable, free_from: [0; _], constants: [0; _], next: 0, end };
        for is_input in [true, false] {
            for (value, interval) in program.intervals.iter().enumerate() {
                let web = &mut self.webs[value];
                if self.parents[value] != value || web.register.is_some() != is_input {
                    continue;
                }
                let first = web.register.or_else(|| file.choose(interval))?;
                file.has_room(first, interval).then_some(())?;
                let units = units(first, interval);
                file.free_from[units.clone()].fill(web.points.end);
                file.constants[units].fill(interval.constants);
                web.register = Some(first);
            }
        }
        Some(())
    }
}

fn units(first: u8, value: &LiveInterval) -> Range<usize> {
    usize::from(first)..usize::from(first + partition::dwords(value.class))
}

/// The registers as the scan has left them.
struct File {
    usable: Registers,
    free_from: [usize; SGPRS],
    /// Those of the last value in each.
    constants: [u64; SGPRS],
    /// Where the search starts, so that the registers are taken in turn.
    next: u8,
    /// Registers from here up are taken only where none below is free.
    end: u8,
}

impl File {
    fn has_room(&self, first: u8, value: &LiveInterval) -> bool {
        self.free_from[units(first, value)].iter().all(|&point| point <= value.points.start)
            && span(first, partition::dwords(value.class)) & !self.usable == 0
    }

    /// A tuple that has the value's constants already, or else the next that is free.
    fn choose(&mut self, value: &LiveInterval) -> Option<u8> {
        let dwords = partition::dwords(value.class);
        let tuples = |from: u8, to: u8| {
            (from.div_ceil(dwords)..to / dwords).map(move |number| number * dwords)
        };
        let saves_moves = tuples(0, if value.constants == 0 { 0 } else { self.end })
            .filter(|&first| self.constants[usize::from(first + dwords - 1)] == value.constants);
        let mut choices =
            saves_moves.chain(tuples(self.next, self.end)).chain(tuples(0, SGPRS as u8));
        let first = choices.find(|&first| self.has_room(first, value))?;
        (self.next, self.end) = (first + dwords, self.end.max(first + dwords));
        Some(first)
    }
}
