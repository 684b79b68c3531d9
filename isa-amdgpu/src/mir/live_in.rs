//! The vector temporaries that are live into each block of the per-lane graph.
//!
//! Each is followed back from its uses to its definitions, of which there may be several. The work
//! is linear in the code and in the sets.

use super::{BlockId, Function, Operand, Temp};
use crate::buffers::{Links, NONE, refill};
use cranelift_entity::EntityRef;
use std::ops::Range;

#[derive(Clone, Copy)]
struct Mentions {
    /// The blocks that define it before they use it, and those that do the opposite.
    defined_in: u32,
    exposed_in: u32,
    last_block: u32,
}

#[derive(Default)]
pub(crate) struct LiveIn {
    temps: Vec<Temp>,
    /// Where each block's part of `temps` starts, and then its length.
    firsts: Vec<u32>,
    mentions: Vec<Mentions>,
    blocks: Links<u32>,
    found: Vec<(u32, Temp)>,
    /// For each block, the last temporary found to be defined there, and to be live into it.
    marks: Vec<[u32; 2]>,
    pending: Vec<u32>,
}

impl LiveIn {
    pub fn compute(&mut self, function: &Function) {
        refill(&mut self.firsts, function.blocks.len() + 1, 0);
        self.found.clear();
        if function.blocks.len() > 1 {
            self.find_mentions(function);
            self.follow_uses(function);
        }
        let mut total = 0;
        for count in &mut self.firsts {
            total += *count;
            *count = total;
        }
        refill(&mut self.temps, self.found.len(), Temp::new(0));
        for &(block, temp) in self.found.iter().rev() {
            self.firsts[block as usize] -= 1;
            self.temps[self.firsts[block as usize] as usize] = temp;
        }
    }

    /// What is live at the start of the block, apart from its parameters.
    pub fn of(&self, block: BlockId) -> &[Temp] {
        &self.temps[self.indices(block)]
    }

    /// Where the block's set is among those of all blocks.
    pub fn indices(&self, block: BlockId) -> Range<usize> {
        self.firsts[block.index()] as usize..self.firsts[block.index() + 1] as usize
    }

    /// The size of all sets together.
    pub fn total(&self) -> usize {
        self.temps.len()
    }

    /// What is live at the end of the block, some of it more than once.
    pub fn at_exit<'a>(
        &'a self,
        function: &'a Function,
        block: BlockId,
    ) -> impl Iterator<Item = Temp> {
        let block = &function.blocks[block];
        let onward = block.exit.successors().iter().flat_map(|&next| self.of(next)).copied();
        onward.chain(block.vector_args.iter().filter_map(|arg| arg.temp()))
    }

    fn find_mentions(&mut self, function: &Function) {
        let none = Mentions { defined_in: NONE, exposed_in: NONE, last_block: NONE };
        refill(&mut self.mentions, function.temps.len(), none);
        self.blocks.clear();
        for (id, block) in function.blocks.iter() {
            let mut mention = |operand: Operand, defines: bool| {
                let Some(temp) = function.vector_temp(operand) else { return };
                let seen = &mut self.mentions[temp.index()];
                if std::mem::replace(&mut seen.last_block, id.as_u32()) != id.as_u32() {
                    let list = if defines { &mut seen.defined_in } else { &mut seen.exposed_in };
                    self.blocks.prepend(list, id.as_u32());
                }
            };
            block.vector_params.iter().for_each(|&param| mention(param.into(), true));
            for inst in &block.insts {
                function.uses(inst).iter().for_each(|&source| mention(source, false));
                function.defs(inst).iter().for_each(|&result| mention(result, true));
            }
            block.vector_args.iter().for_each(|&arg| mention(arg, false));
        }
    }

    fn follow_uses(&mut self, function: &Function) {
        refill(&mut self.marks, function.blocks.len(), [NONE; 2]);
        for (seen, temp) in
            self.mentions.iter().zip(0..).filter(|(seen, _)| seen.exposed_in != NONE)
        {
            for block in self.blocks.iter(seen.defined_in) {
                self.marks[block as usize][0] = temp;
            }
            self.pending.extend(self.blocks.iter(seen.exposed_in));
            while let Some(block) = self.pending.pop() {
                if std::mem::replace(&mut self.marks[block as usize][1], temp) != temp {
                    self.found.push((block, Temp::from_u32(temp)));
                    self.firsts[block as usize] += 1;
                    let before = function.blocks[BlockId::from_u32(block)].predecessors.iter();
                    let undefined = before.filter(|block| self.marks[block.index()][0] != temp);
                    self.pending.extend(undefined.map(|block| block.as_u32()));
                }
            }
        }
    }
}
