//! The function that the passes work on: one flat array of instructions, cut into blocks.
//!
//! It is edited in place, since it is the largest thing that a compiler holds.

use std::mem;
use std::ops::Range;

use halfwave_machine_code::{Inst, Opcode, Target};

use super::code::Note;
use super::op::Op;

#[derive(Clone, Debug, Default)]
pub(super) struct Body {
    pub ops: Vec<Op>,
    /// Where each block starts, and once the body is closed, where the last one ends.
    bounds: Vec<u32>,
    edit: Edit,
}

impl Body {
    pub fn clear(&mut self) {
        self.ops.clear();
        self.bounds.clear();
    }

    /// Begins a block after the last instruction, and returns its number.
    pub fn start_block(&mut self) -> u32 {
        self.bounds.push(self.ops.len() as u32);
        self.bounds.len() as u32 - 1
    }

    /// Ends the last block, and summarises each instruction as `convert` leaves it. From here on
    /// no block falls off the end: the last instruction is a jump, a return or [`Note::End`].
    pub fn close(&mut self, target: Target, convert: impl Fn(&mut Inst)) {
        let last_block = &self.ops[self.bounds.last().map_or(0, |&start| start as usize)..];
        if last_block.last().is_none_or(Op::falls_through) {
            self.start_block();
            self.ops.push(Op::bare(Inst::new(Opcode::SEndpgm), Note::End));
        }
        self.start_block();
        for op in &mut self.ops {
            convert(&mut op.inst);
            op.summarise(target);
        }
    }

    pub fn block_count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The indices of a block's instructions.
    pub fn range(&self, block: usize) -> Range<usize> {
        self.bounds[block] as usize..self.bounds[block + 1] as usize
    }

    pub fn block(&self, block: usize) -> &[Op] {
        &self.ops[self.range(block)]
    }

    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        let ops = self.block(block);
        let next = ops.last().is_none_or(Op::falls_through).then_some(block + 1);
        ops.iter().rev().map_while(Op::branch_target).map(|target| target as usize).chain(next)
    }

    /// Replaces the body with the one that `describe` makes of its instructions and new ones.
    pub fn edit(&mut self, describe: impl FnOnce(&Self, &mut Edit)) {
        let mut edit = mem::take(&mut self.edit);
        describe(self, &mut edit);
        edit.start_block();
        if let Some(&(_, filler)) = edit.new.first() {
            self.ops.resize(self.ops.len().max(edit.length), filler);
        }
        // The runs keep their order, so in these two sweeps none lands on one that has yet to move.
        let down = edit.runs.iter().filter(|(from, to)| *to < from.start);
        let up = edit.runs.iter().rev().filter(|(from, to)| *to > from.start);
        down.chain(up).for_each(|(from, to)| self.ops.copy_within(from.clone(), *to));
        edit.new.drain(..).for_each(|(index, op)| self.ops[index] = op);
        self.ops.truncate(mem::take(&mut edit.length));
        mem::swap(&mut self.bounds, &mut edit.bounds);
        edit.bounds.clear();
        edit.runs.clear();
        self.edit = edit;
    }

    /// The same, with the blocks unchanged. `describe` is given each instruction with its index.
    pub fn edit_each(&mut self, mut describe: impl FnMut(usize, &Op, &mut Edit)) {
        self.edit(|old, edit| {
            for block in 0..old.block_count() {
                edit.start_block();
                old.range(block).for_each(|index| describe(index, &old.ops[index], edit));
            }
        });
    }
}

/// A new body, described from start to end.
#[derive(Clone, Debug, Default)]
pub(super) struct Edit {
    /// Old instructions that stay, and where they go.
    runs: Vec<(Range<usize>, usize)>,
    new: Vec<(usize, Op)>,
    bounds: Vec<u32>,
    length: usize,
}

impl Edit {
    pub fn start_block(&mut self) {
        self.bounds.push(self.length as u32);
    }

    /// Appends the old instruction with this index. Old instructions must keep their order.
    #[inline]
    pub fn keep(&mut self, index: usize) {
        match self.runs.last_mut() {
            Some((run, to)) if run.end == index && *to + run.len() == self.length => run.end += 1,
            _ => self.runs.push((index..index + 1, self.length)),
        }
        self.length += 1;
    }

    pub fn push(&mut self, op: Op) {
        self.new.push((self.length, op));
        self.length += 1;
    }
}
