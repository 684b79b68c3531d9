//! The order in which a wave visits blocks.

use super::edges;
use crate::mir::{BlockId, FlowGraph};
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use cranelift_codegen::ir::{self, Block};
use cranelift_codegen::loop_analysis::LoopAnalysis;
use smallvec::SmallVec;

/// The graph of a function's blocks, numbered in layout order.
#[derive(Default)]
pub(crate) struct Order {
    graph: FlowGraph,
    pub blocks: PrimaryMap<BlockId, Block>,
    ids: SecondaryMap<Block, Option<BlockId>>,
}

impl std::ops::Deref for Order {
    type Target = FlowGraph;

    fn deref(&self) -> &FlowGraph {
        &self.graph
    }
}

/// A block's place in the tree that is walked.
#[derive(Clone, Default)]
struct Family {
    /// Children that stay in the block's loop.
    inside: SmallVec<[Block; 2]>,
    /// For a header, the blocks that its loop dominates.
    after: SmallVec<[Block; 2]>,
}

impl Order {
    pub(super) fn compute(
        &mut self,
        body: &ir::Function,
        dominators: &DominatorTree,
        loops: &LoopAnalysis,
    ) {
        self.blocks.clear();
        self.ids.clear();
        let families = families(dominators, loops);
        let mut pending = Vec::from_iter(body.layout.entry_block());
        while let Some(block) = pending.pop() {
            self.ids[block] = Some(self.blocks.push(block));
            pending.extend(families[block].inside.iter().chain(&families[block].after).rev());
        }
        let id = |block: Block| self.ids[block].expect("every block is reachable");
        let successors = |&block| edges::leaving(body, block).map(|edge| id(edge.target)).collect();
        self.graph.compute(self.blocks.values().map(successors));
    }
}

fn families(dominators: &DominatorTree, loops: &LoopAnalysis) -> SecondaryMap<Block, Family> {
    let mut families = SecondaryMap::<Block, Family>::new();
    for &block in dominators.cfg_rpo() {
        let Some(dominator) = dominators.idom(block) else { continue };
        let own = loops.innermost_loop(block);
        let shared = if loops.is_loop_header(block).is_some() {
            own.and_then(|l| loops.loop_parent(l))
        } else {
            own
        };
        let around = std::iter::successors(loops.innermost_loop(dominator), |&inner| {
            loops.loop_parent(inner)
        });
        match around.take_while(|&left| Some(left) != shared).last() {
            Some(left) => families[loops.loop_header(left)].after.push(block),
            None => families[dominator].inside.push(block),
        }
    }
    families
}
