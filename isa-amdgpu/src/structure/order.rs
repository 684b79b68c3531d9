//! The order in which a wave visits blocks.

use super::edges;
use crate::mir::{BlockId, FlowGraph};
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use cranelift_codegen::ir::{self, Block};
use cranelift_codegen::packed_option::PackedOption;
use halfwave_gpu_ir::analysis::Graph;
use std::iter::successors;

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

/// A block's links in the dominator tree, in which each loop counts as one node. Lists of children
/// run from the last to the first.
#[derive(Clone, Copy, Default)]
struct Links {
    /// The children that stay in the block's loop.
    inside: PackedOption<Block>,
    /// For a header, the blocks that its loop dominates.
    after: PackedOption<Block>,
    sibling: PackedOption<Block>,
}

impl Order {
    pub(super) fn compute(&mut self, body: &ir::Function, graph: &Graph) {
        self.blocks.clear();
        self.ids.clear();
        let tree = tree(graph);
        let mut pending = Vec::from_iter(body.layout.entry_block());
        while let Some(block) = pending.pop() {
            self.ids[block] = Some(self.blocks.push(block));
            for last in [tree[block].after, tree[block].inside] {
                pending.extend(successors(last.expand(), |&child| tree[child].sibling.expand()));
            }
        }
        let id = |block: Block| self.ids[block].expect("every block is reachable");
        let targets = |&block| edges::leaving(body, block).map(|edge| id(edge.target)).collect();
        self.graph.compute(self.blocks.values().map(targets));
    }
}

fn tree(graph: &Graph) -> SecondaryMap<Block, Links> {
    let mut tree = SecondaryMap::<Block, Links>::with_capacity(2 * graph.flow.order().len());
    for &block in &graph.flow.order()[1..] {
        let (dominator, shared) = (graph.idom(block), graph.outer(block));
        let around = successors(Some(graph.loop_of(dominator)), |&inner| Some(graph.outer(inner)));
        let list = match around.take_while(|&left| left != shared).last() {
            Some(left) => &mut tree[left].after,
            None => &mut tree[dominator].inside,
        };
        tree[block].sibling = std::mem::replace(list, block.into());
    }
    tree
}
