//! The order in which a wave visits blocks.

use super::edges;
use crate::mir::{BlockId, FlowGraph};
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use cranelift_codegen::ir::{self, Block};
use halfwave_gpu_ir::analysis::Graph;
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

/// A block's children in the dominator tree, in which each loop counts as one node.
#[derive(Clone, Default)]
struct Children {
    /// Those that stay in the block's loop.
    inside: SmallVec<[Block; 2]>,
    /// For a header, the blocks that its loop dominates.
    after: SmallVec<[Block; 2]>,
}

impl Order {
    pub(super) fn compute(&mut self, body: &ir::Function, graph: &Graph) {
        self.blocks.clear();
        self.ids.clear();
        let children = children(graph);
        let mut pending = Vec::from_iter(body.layout.entry_block());
        while let Some(block) = pending.pop() {
            self.ids[block] = Some(self.blocks.push(block));
            pending.extend(children[block].inside.iter().chain(&children[block].after).rev());
        }
        let id = |block: Block| self.ids[block].expect("every block is reachable");
        let successors = |&block| edges::leaving(body, block).map(|edge| id(edge.target)).collect();
        self.graph.compute(self.blocks.values().map(successors));
    }
}

fn children(graph: &Graph) -> SecondaryMap<Block, Children> {
    let mut children = SecondaryMap::<Block, Children>::new();
    for &block in &graph.flow.order()[1..] {
        let (dominator, shared) = (graph.idom(block), graph.outer(block));
        let around = std::iter::successors(Some(graph.loop_of(dominator)), |&inner| {
            Some(graph.outer(inner))
        });
        match around.take_while(|&left| left != shared).last() {
            Some(left) => children[left].after.push(block),
            None => children[dominator].inside.push(block),
        }
    }
    children
}
