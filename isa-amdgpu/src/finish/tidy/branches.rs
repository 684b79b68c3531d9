//! Threads jumps, drops unreachable blocks, makes what can fall through do so, and merges blocks.

use std::ops::Range;

use halfwave_machine_code::{Opcode, Target};

use crate::finish::body::Body;
use crate::finish::op::Op;

/// The conditional branch that is taken when this one is not.
pub(in crate::finish) fn inverted(opcode: Opcode) -> Opcode {
    use Opcode::*;
    match opcode {
        SCbranchScc0 => SCbranchScc1,
        SCbranchScc1 => SCbranchScc0,
        SCbranchVccz => SCbranchVccnz,
        SCbranchVccnz => SCbranchVccz,
        SCbranchExecz => SCbranchExecnz,
        SCbranchExecnz => SCbranchExecz,
        _ => unreachable!("{opcode:?} is no conditional branch"),
    }
}

#[derive(Clone, Debug, Default)]
struct Block {
    /// Its instructions, without the branches.
    work: Range<usize>,
    /// Its conditional branch.
    taken: Option<(Opcode, u32)>,
    /// Where it goes otherwise. Once the layout is known, this is kept only if it takes a jump.
    next: Option<u32>,
    /// A block that does the same as this one: itself, unless it only passes control on.
    stand_in: u32,
    reachable: bool,
    /// Whether it stays apart from the block before it.
    leads: bool,
    new_number: u32,
}

#[derive(Debug, Default)]
pub(super) struct Simplifier {
    blocks: Vec<Block>,
    stack: Vec<u32>,
}

impl Simplifier {
    /// Also leaves out the instructions that are marked as `removed`.
    pub fn run(&mut self, body: &mut Body, removed: &[bool], target: Target) {
        self.thread_jumps(body, removed);
        self.mark_reachable();
        self.fall_through();
        body.edit(|_, new| {
            for block in self.blocks.iter().filter(|block| block.reachable) {
                if block.leads {
                    new.start_block();
                }
                let kept = block.work.clone().filter(|&index| !removed[index]);
                kept.for_each(|index| new.keep(index));
                let jump = block.next.map(|next| (Opcode::SBranch, next));
                for (opcode, to) in block.taken.into_iter().chain(jump) {
                    new.push(Op::branch(opcode, self.blocks[to as usize].new_number, target));
                }
            }
        });
    }

    /// Goes backward, so that a nest of empty conditionals collapses in one sweep.
    fn thread_jumps(&mut self, body: &Body, removed: &[bool]) {
        self.blocks.clear();
        let count = body.block_count() as u32;
        self.blocks.extend((0..count).map(|stand_in| Block { stand_in, ..Block::default() }));
        for number in (0..body.block_count()).rev() {
            let mut block = self.blocks[number].clone();
            block.work = body.range(number);
            let falls = body.block(number).last().is_none_or(Op::falls_through);
            block.next = falls.then_some(number as u32 + 1);
            for op in body.block(number).iter().rev() {
                let Some(to) = op.branch_target() else { break };
                block.work.end -= 1;
                match op.inst.opcode {
                    Opcode::SBranch => block.next = Some(to),
                    conditional => block.taken = Some((conditional, to)),
                }
            }
            self.redirect(&mut block);
            let idle = block.taken.is_none() && !removed[block.work.clone()].contains(&false);
            block.stand_in = block.next.filter(|_| idle).unwrap_or(block.stand_in);
            self.blocks[number] = block;
        }
    }

    fn redirect(&self, block: &mut Block) {
        let stand_in = |to: u32| self.blocks[to as usize].stand_in;
        block.next = block.next.map(stand_in);
        let taken = block.taken.map(|(opcode, to)| (opcode, stand_in(to)));
        block.taken = taken.filter(|&(_, to)| Some(to) != block.next);
    }

    fn mark_reachable(&mut self) {
        self.stack.push(0);
        while let Some(number) = self.stack.pop() {
            let mut block = self.blocks[number as usize].clone();
            if !block.reachable {
                // The targets of back edges had no stand-ins yet during the sweep.
                self.redirect(&mut block);
                self.stack.extend(block.next.into_iter().chain(block.taken.map(|taken| taken.1)));
                self.blocks[number as usize] = Block { reachable: true, ..block };
            }
        }
    }

    fn fall_through(&mut self) {
        let mut following = None;
        for number in (0..self.blocks.len()).rev() {
            let block = &mut self.blocks[number];
            if !block.reachable {
                continue;
            }
            if let (Some((opcode, to)), Some(next)) = (block.taken, block.next)
                && Some(to) == following
            {
                (block.taken, block.next) = (Some((inverted(opcode), next)), following);
            }
            let falls = block.next == following;
            block.next = block.next.filter(|_| !falls);
            let taken = block.taken.map(|taken| taken.1);
            let apart = following.filter(|_| taken.is_some() || !falls);
            for leader in [taken, block.next, apart].into_iter().flatten() {
                self.blocks[leader as usize].leads = true;
            }
            following = Some(number as u32);
        }
        self.blocks[0].leads = true;
        for (number, block) in self.blocks.iter_mut().filter(|block| block.leads).enumerate() {
            block.new_number = number as u32;
        }
    }
}
