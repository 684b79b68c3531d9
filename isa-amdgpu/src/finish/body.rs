//! The function that the passes work on: one flat array of instructions, cut into blocks.

use std::mem;
use std::ops::Range;

use halfwave_machine_code::{Inst, Opcode, Target};

use super::code::{Code, Note};
use super::op::Op;

/// No block falls off the end: the last instruction is a jump, a return or [`Note::End`].
#[derive(Debug, Default)]
pub(super) struct Body {
    pub ops: Vec<Op>,
    /// Where each block starts, and then where the last one ends.
    bounds: Vec<u32>,
    spare_ops: Vec<Op>,
    spare_bounds: Vec<u32>,
}

impl Body {
    /// Takes the instructions of `code`, each as `convert` makes it.
    pub fn load(&mut self, code: &Code, target: Target, convert: impl Fn(Inst) -> Inst) {
        self.ops.clear();
        self.ops
            .extend(code.insts.iter().map(|&(inst, note)| Op::new(convert(inst), note, target)));
        self.bounds.clone_from(&code.block_starts);
        let last_block = &self.ops[self.bounds.last().map_or(0, |&start| start as usize)..];
        if last_block.last().is_none_or(Op::falls_through) {
            self.bounds.push(self.ops.len() as u32);
            self.ops.push(Op::new(Inst::new(Opcode::SEndpgm), Note::End, target));
        }
        self.bounds.push(self.ops.len() as u32);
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

    /// Replaces the body with the one that `build` writes while it reads the old one.
    pub fn rebuild(&mut self, build: impl FnOnce(&Self, &mut Builder)) {
        let mut new = Builder {
            ops: mem::take(&mut self.spare_ops),
            bounds: mem::take(&mut self.spare_bounds),
        };
        new.ops.clear();
        new.bounds.clear();
        build(self, &mut new);
        new.start_block();
        self.spare_ops = mem::replace(&mut self.ops, new.ops);
        self.spare_bounds = mem::replace(&mut self.bounds, new.bounds);
    }

    /// Replaces each instruction, given with its index, by those that `expand` appends.
    pub fn rewrite(&mut self, mut expand: impl FnMut(usize, &Op, &mut Vec<Op>)) {
        self.rebuild(|old, new| {
            for block in 0..old.block_count() {
                new.start_block();
                for index in old.range(block) {
                    expand(index, &old.ops[index], &mut new.ops);
                }
            }
        });
    }

    /// Removes the instructions whose index is marked.
    pub fn remove(&mut self, marked: &[bool]) {
        if marked.contains(&true) {
            self.rewrite(|index, op, out| out.extend((!marked[index]).then_some(op)));
        }
    }
}

/// A body that is being written.
pub(super) struct Builder {
    pub ops: Vec<Op>,
    bounds: Vec<u32>,
}

impl Builder {
    pub fn start_block(&mut self) {
        self.bounds.push(self.ops.len() as u32);
    }
}
