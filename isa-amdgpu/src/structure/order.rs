//! The order in which a wave visits blocks.
//!
//! It is a preorder of the dominator tree in which each loop counts as one node. So every edge but
//! a back edge leads forward, and a loop, or all that a block dominates, is a range of numbers.

use super::edges;
use crate::mir::BlockId;
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::entity::{EntityRef, PrimaryMap, SecondaryMap};
use cranelift_codegen::ir::{self, Block};
use cranelift_codegen::loop_analysis::LoopAnalysis;
use smallvec::SmallVec;

/// A block in its place.
#[derive(Clone)]
pub(crate) struct Node {
    pub block: Block,
    pub successors: SmallVec<[BlockId; 2]>,
    /// Its nearest dominator that is in no loop which this block is outside of.
    pub dominator: BlockId,
    /// The last block that it dominates, not counting those outside a loop that it does not head.
    pub last_dominated: BlockId,
    /// The header of its innermost loop.
    pub header: Option<BlockId>,
    /// For a header, the last block of its loop.
    pub latch: Option<BlockId>,
    pub loop_depth: u32,
}

#[derive(Default)]
pub(crate) struct Order {
    pub nodes: PrimaryMap<BlockId, Node>,
    ids: SecondaryMap<Block, Option<BlockId>>,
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
        self.nodes.clear();
        self.ids.clear();
        let families = families(dominators, loops);
        let first = BlockId::new(0);
        // Each entry has a block, its parent in the tree, and its `dominator`.
        let mut pending: Vec<_> =
            body.layout.entry_block().map(|entry| (entry, first, first)).into_iter().collect();
        let mut parents = Vec::new();
        while let Some((block, parent, dominator)) = pending.pop() {
            let id = self.nodes.next_key();
            self.ids[block] = Some(id);
            let header =
                loops.innermost_loop(block).map(|innermost| self.id(loops.loop_header(innermost)));
            let outer_depth = self.nodes.get(dominator).map_or(0, |node| node.loop_depth);
            self.nodes.push(Node {
                block,
                successors: SmallVec::new(),
                dominator,
                last_dominated: id,
                header,
                latch: None,
                loop_depth: outer_depth + u32::from(header == Some(id)),
            });
            parents.push(parent);
            pending.extend(families[block].after.iter().rev().map(|&child| (child, id, dominator)));
            pending.extend(families[block].inside.iter().rev().map(|&child| (child, id, id)));
        }
        for (id, parent) in self.nodes.keys().zip(parents).rev() {
            let last = self.nodes[id].last_dominated.max(self.nodes[parent].last_dominated);
            self.nodes[parent].last_dominated = last;
            for edge in edges::leaving(body, self.nodes[id].block) {
                let target = self.id(edge.target);
                self.nodes[id].successors.push(target);
                if target <= id {
                    self.nodes[target].latch = Some(id);
                }
            }
        }
    }

    /// The number of a block.
    pub fn id(&self, block: Block) -> BlockId {
        self.ids[block].expect("every block is reachable, and follows its loop's header")
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        (a..=self.nodes[a].last_dominated).contains(&b)
    }

    /// The header and the latch of each loop that holds `block`, from the inside out.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = (BlockId, BlockId)> + '_ {
        let outer = |&header: &BlockId| self.nodes[self.nodes[header].dominator].header;
        std::iter::successors(self.nodes[block].header, outer)
            .filter_map(|header| Some((header, self.nodes[header].latch?)))
    }

    /// Whether an edge or a use from `from` to the later block `to` leaves a loop.
    pub fn leaves_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.loops_around(from).next().is_some_and(|(_, latch)| latch < to)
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
