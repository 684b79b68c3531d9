//! The control-flow graph with its dominators and natural loops, indexed by rank in the flow.

use super::dominators::Dominators;
use super::tree::Tree;
use super::{Edge, Flow};
use cranelift_codegen::ir::{self, Block};

/// The dominator tree and the loop nest of a function's reachable blocks. It is a snapshot, which a
/// pass that changes edges has to take again.
#[derive(Debug, Default)]
pub struct Graph {
    /// The blocks and edges.
    pub flow: Flow,
    dominators: Dominators,
    /// A block's parent is the header of the innermost loop around it, or else the entry.
    nesting: Tree,
    headers: Vec<Block>,
    heads_loop: Vec<bool>,
    outermost: Vec<u32>,
    pending: Vec<u32>,
}

impl Graph {
    /// Takes a new snapshot of a function that has an entry block.
    pub fn compute(&mut self, body: &ir::Function) {
        self.flow.compute(body);
        self.compute_trees();
    }

    /// Brings the rest up to date with `flow`.
    pub fn compute_trees(&mut self) {
        self.compute_dominators();
        self.compute_loops();
    }

    /// Brings only the dominators up to date with `flow`.
    pub fn compute_dominators(&mut self) {
        self.dominators.compute(&self.flow);
    }

    /// Brings the loops up to date with the dominators.
    pub fn compute_loops(&mut self) {
        let Self { flow, dominators, nesting, headers, heads_loop, outermost, pending } = self;
        let count = flow.order().len();
        headers.clear();
        heads_loop.clear();
        heads_loop.resize(count, false);
        nesting.parent.clear();
        nesting.parent.resize(count, 0);
        outermost.clear();
        outermost.extend(0..count as u32);
        // Walks back from each header's back edges, inner loops first, over finished loops.
        let candidates = if flow.is_cyclic() { flow.order() } else { &[] };
        for (rank, &header) in candidates.iter().enumerate().rev() {
            let sources = |block| flow.incoming(block).iter().map(|e| flow.rank(e.from) as u32);
            pending.extend(sources(header).filter(|&s| dominators.tree.contains(rank, s as usize)));
            if !pending.is_empty() {
                headers.push(header);
                heads_loop[rank] = true;
            }
            while let Some(mut node) = pending.pop() {
                while outermost[node as usize] != node {
                    outermost[node as usize] = outermost[outermost[node as usize] as usize];
                    node = outermost[node as usize];
                }
                if node as usize != rank {
                    outermost[node as usize] = rank as u32;
                    nesting.parent[node as usize] = rank as u32;
                    pending.extend(sources(flow.order()[node as usize]));
                }
            }
        }
        nesting.number(flow.order());
    }

    /// Whether every cycle has one entry, and so is a natural loop.
    pub fn is_reducible(&self) -> bool {
        self.dominators.is_reducible
    }

    /// The function's first block.
    pub fn entry(&self) -> Block {
        self.flow.order()[0]
    }

    /// Whether every path from the entry to `b` passes `a`.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        a == b || self.dominators.tree.contains(self.flow.rank(a), self.flow.rank(b))
    }

    /// The closest other block that dominates `block`; the entry for the entry.
    pub fn idom(&self, block: Block) -> Block {
        self.flow.order()[self.dominators.tree.parent[self.flow.rank(block)] as usize]
    }

    /// `block` and those that it dominates, in preorder. Every edge that closes no cycle goes
    /// forward in this order.
    pub fn dominated(&self, block: Block) -> &[Block] {
        self.dominators.tree.descendants(self.flow.rank(block))
    }

    /// The headers of the natural loops, each before those of the loops around it.
    pub fn headers(&self) -> &[Block] {
        &self.headers
    }

    /// Whether `block` heads a natural loop.
    pub fn is_header(&self, block: Block) -> bool {
        self.heads_loop[self.flow.rank(block)]
    }

    /// The header of the innermost loop that holds `block`. The entry stands for the function.
    pub fn loop_of(&self, block: Block) -> Block {
        if self.is_header(block) { block } else { self.outer(block) }
    }

    /// The header of the innermost loop that holds `block` and that it does not head.
    pub fn outer(&self, block: Block) -> Block {
        self.flow.order()[self.nesting.parent[self.flow.rank(block)] as usize]
    }

    /// Whether `block` is in the loop of `header`, or in one inside it.
    #[inline]
    pub fn in_loop(&self, header: Block, block: Block) -> bool {
        self.nesting.contains(self.flow.rank(header), self.flow.rank(block))
    }

    /// The blocks of a loop, each after its dominators.
    pub fn loop_blocks(&self, header: Block) -> &[Block] {
        self.nesting.descendants(self.flow.rank(header))
    }

    /// The only edge into a loop, if there is just one.
    pub fn entrance(&self, header: Block) -> Option<Edge> {
        let mut edges = self.flow.incoming(header).iter().filter(|e| !self.in_loop(header, e.from));
        edges.next().filter(|_| edges.next().is_none()).copied()
    }
}
