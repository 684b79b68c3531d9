//! How soon a value is needed again, which decides what to spill.

use crate::buffers::refill;
use crate::mir::{BlockId, Function, Temp};
use crate::vector_alloc::liveness::Liveness;
use cranelift_entity::EntityRef;
use std::ops::RangeInclusive;

/// What leaving a loop adds to a distance: more than any function's steps.
const LOOP_EXIT: u32 = 1 << 27;
/// Loops further out than this from the current step are taken for straight code.
const LOOPS_CONSIDERED: usize = 4;

#[derive(Default)]
pub(super) struct NextUse {
    /// Each use as its temporary and its step, in order.
    uses: Vec<(Temp, u32)>,
    /// Where each temporary's uses start, and then the number of uses.
    first_uses: Vec<u32>,
    /// The steps of the loops around the current block, outermost first.
    loops: Vec<RangeInclusive<u32>>,
}

impl NextUse {
    pub fn compute(&mut self, function: &Function, liveness: &Liveness) {
        self.uses.clear();
        self.loops.clear();
        for (id, block) in function.blocks.iter() {
            let sources =
                block.insts.iter().map(|inst| function.uses(inst)).chain([&block.vector_args[..]]);
            for (operands, step) in sources.zip(liveness.entry_step(id) + 1..) {
                self.uses.extend(
                    operands
                        .iter()
                        .filter_map(|&o| function.vector_temp(o))
                        .map(|temp| (temp, step)),
                );
            }
        }
        self.uses.sort_unstable();
        refill(&mut self.first_uses, function.temps.len() + 1, 0);
        self.uses.iter().for_each(|&(temp, _)| self.first_uses[temp.index() + 1] += 1);
        for index in 1..self.first_uses.len() {
            self.first_uses[index] += self.first_uses[index - 1];
        }
    }

    /// Moves on to the next block.
    pub fn enter(&mut self, function: &Function, liveness: &Liveness, block: BlockId) {
        let step = liveness.entry_step(block);
        while self.loops.pop_if(|steps| *steps.end() < step).is_some() {}
        self.loops
            .extend(function.blocks[block].latch.map(|latch| step..=liveness.exit_step(latch)));
    }

    /// When `temp`, defined at step `defined`, is next used from `step` on. Later is greater.
    pub fn after(&self, temp: Temp, defined: u32, step: u32) -> u32 {
        let uses = &self.uses
            [self.first_uses[temp.index()] as usize..self.first_uses[temp.index() + 1] as usize];
        let from = |step: u32| {
            uses.get(uses.partition_point(|&(_, used)| used < step)).map(|&(_, used)| used)
        };
        let next = from(step);
        let mut exits = 0;
        for steps in self.loops.iter().rev().take(LOOPS_CONSIDERED) {
            if next.is_some_and(|next| steps.contains(&next)) {
                break;
            }
            if let Some(again) =
                from(*steps.start()).filter(|&used| defined < *steps.start() && used < step)
            {
                return exits + steps.end() + (again - steps.start());
            }
            exits += LOOP_EXIT;
        }
        exits + next.unwrap_or(LOOP_EXIT)
    }

    /// Whether a result of [`Self::after`] lies outside the innermost loop.
    pub fn leaves_loop(time: u32) -> bool {
        time >= LOOP_EXIT
    }
}
