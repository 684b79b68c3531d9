//! The dominators and loops of a graph whose blocks are in layout order.
//!
//! That order is a preorder of the dominator tree in which each loop counts as one node. So every
//! edge but a back edge leads forward, and a loop, or all that a block dominates, is a range.

use super::BlockId;
use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

pub(crate) type Successors = SmallVec<[BlockId; 2]>;

/// A block's place in the graph.
#[derive(Clone)]
pub(crate) struct Node {
    pub successors: Successors,
    /// Its nearest dominator that is in no loop which this block is outside of.
    pub dominator: BlockId,
    /// The last block that it dominates, not counting those outside a loop that it does not head.
    pub last_dominated: BlockId,
    /// The header of its innermost loop.
    pub header: Option<BlockId>,
    /// For a header, the last block of its loop.
    pub latch: Option<BlockId>,
    pub loop_depth: u32,
    first_predecessor: BlockId,
}

#[derive(Default)]
pub(crate) struct FlowGraph {
    pub nodes: PrimaryMap<BlockId, Node>,
    /// The path in the dominator tree to the block at hand.
    ancestors: Vec<BlockId>,
}

impl FlowGraph {
    /// Describes the graph whose blocks have these successors, in turn.
    pub fn compute(&mut self, blocks: impl ExactSizeIterator<Item = Successors>) {
        let (entry, last) = (BlockId::new(0), BlockId::new(blocks.len() - 1));
        self.nodes.clear();
        for successors in blocks {
            self.nodes.push(Node {
                successors,
                dominator: entry,
                last_dominated: last,
                header: None,
                latch: None,
                loop_depth: 0,
                first_predecessor: self.nodes.next_key(),
            });
        }
        for id in self.nodes.keys() {
            for target in self.nodes[id].successors.clone() {
                let node = &mut self.nodes[target];
                node.first_predecessor = node.first_predecessor.min(id);
                node.latch = if target <= id { Some(id) } else { node.latch };
            }
        }
        self.ancestors.clear();
        self.ancestors.push(entry);
        self.nodes.keys().skip(1).for_each(|id| self.place(id));
    }

    /// In a preorder, the nearest dominator is the last ancestor that no predecessor comes before.
    fn place(&mut self, id: BlockId) {
        let parent = self.climb_to(self.nodes[id].first_predecessor, id);
        let left = self.loops_around(parent).take_while(|&(_, latch)| latch < id).last();
        let dominator = left.map_or(parent, |(header, _)| {
            self.climb_to(header, id);
            self.nodes[header].dominator
        });
        let Node { header, loop_depth, .. } = self.nodes[dominator];
        let node = &mut self.nodes[id];
        node.dominator = dominator;
        node.header = node.latch.map(|_| id).or(header);
        node.loop_depth = loop_depth + u32::from(node.latch.is_some());
        self.ancestors.push(id);
    }

    /// Leaves the subtrees that start after `block`, and so end before `next`.
    fn climb_to(&mut self, block: BlockId, next: BlockId) -> BlockId {
        while let Some(left) = self.ancestors.pop_if(|ancestor| *ancestor > block) {
            self.nodes[left].last_dominated = BlockId::new(next.index() - 1);
        }
        *self.ancestors.last().expect("no block comes before the entry")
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
