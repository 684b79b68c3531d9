//! The control-flow graph with its dominators and natural loops, indexed by rank in the flow.

use cranelift_codegen::ir::{self, Block};
use halfwave_gpu_ir::analysis::{Edge, Flow};

const NONE: u32 = u32::MAX;

/// A tree over ranks, in which a parent ranks before its children and 0 is the root.
#[derive(Debug, Default)]
struct Tree {
    parent: Vec<u32>,
    /// Each node's place in `preorder`, and the place after its last descendant.
    span: Vec<(u32, u32)>,
    preorder: Vec<Block>,
}

impl Tree {
    fn number(&mut self, order: &[Block]) {
        self.span.clear();
        self.span.resize(order.len(), (0, 1));
        for node in (1..order.len()).rev() {
            self.span[self.parent[node] as usize].1 += self.span[node].1;
        }
        self.preorder.clear();
        self.preorder.extend_from_slice(order);
        // The second field turns from a size into a cursor, which ends up as the end.
        self.span[0].1 = 1;
        for (node, &block) in order.iter().enumerate().skip(1) {
            let (size, parent) = (self.span[node].1, self.parent[node] as usize);
            let start = self.span[parent].1;
            self.span[parent].1 += size;
            self.span[node] = (start, start + 1);
            self.preorder[start as usize] = block;
        }
    }

    #[inline]
    fn contains(&self, ancestor: usize, node: usize) -> bool {
        let (start, end) = self.span[ancestor];
        (start..end).contains(&self.span[node].0)
    }

    fn descendants(&self, node: usize) -> &[Block] {
        &self.preorder[self.span[node].0 as usize..self.span[node].1 as usize]
    }
}

/// A snapshot, which a pass that changes edges has to take again.
#[derive(Debug, Default)]
pub struct Graph {
    pub flow: Flow,
    dominators: Tree,
    /// A block's parent is the header of the innermost loop around it, or else the entry.
    nesting: Tree,
    headers: Vec<Block>,
    heads_loop: Vec<bool>,
    outermost: Vec<u32>,
    pending: Vec<u32>,
}

impl Graph {
    pub fn compute(&mut self, body: &ir::Function) {
        self.flow.compute(body);
        self.compute_trees();
    }

    /// Brings the rest up to date with `flow`.
    pub fn compute_trees(&mut self) {
        self.find_dominators();
        self.find_loops();
    }

    /// Cooper, Harvey and Kennedy's iteration. One round is exact for a reducible graph.
    fn find_dominators(&mut self) {
        let (flow, idom) = (&self.flow, &mut self.dominators.parent);
        idom.clear();
        idom.resize(flow.order().len(), NONE);
        idom[0] = 0;
        refine_dominators(flow, idom);
        self.dominators.number(flow.order());
        let enters_loop = |&block: &Block| {
            let mut back = flow.incoming(block).iter().filter(|&&e| flow.is_retreating(e, block));
            back.any(|edge| !self.dominates(block, edge.from))
        };
        if flow.is_cyclic() && flow.order().iter().any(enters_loop) {
            while refine_dominators(flow, &mut self.dominators.parent) {}
            self.dominators.number(flow.order());
        }
    }

    /// Walks back from each header's back edges, inner loops first, stepping over finished loops.
    fn find_loops(&mut self) {
        let Self { flow, dominators, nesting, headers, heads_loop, outermost, pending } = self;
        let count = flow.order().len();
        headers.clear();
        heads_loop.clear();
        heads_loop.resize(count, false);
        nesting.parent.clear();
        nesting.parent.resize(count, 0);
        outermost.clear();
        outermost.extend(0..count as u32);
        for (rank, &header) in flow.order().iter().enumerate().rev() {
            let sources = |block| flow.incoming(block).iter().map(|e| flow.rank(e.from) as u32);
            pending.extend(sources(header).filter(|&s| dominators.contains(rank, s as usize)));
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

    pub fn entry(&self) -> Block {
        self.flow.order()[0]
    }

    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        a == b || self.dominators.contains(self.flow.rank(a), self.flow.rank(b))
    }

    /// The closest other block that dominates `block`; the entry for the entry.
    pub fn idom(&self, block: Block) -> Block {
        self.flow.order()[self.dominators.parent[self.flow.rank(block)] as usize]
    }

    /// `block` and those that it dominates, in preorder. Every edge that closes no cycle goes
    /// forward in this order.
    pub fn dominated(&self, block: Block) -> &[Block] {
        self.dominators.descendants(self.flow.rank(block))
    }

    /// The headers of the natural loops, each before those of the loops around it.
    pub fn headers(&self) -> &[Block] {
        &self.headers
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.heads_loop[self.flow.rank(block)]
    }

    /// The header of the innermost loop that holds `block`. The entry stands for the function.
    pub fn loop_of(&self, block: Block) -> Block {
        if self.is_header(block) { block } else { self.outer(block) }
    }

    /// The header of the loop around that of `header`.
    pub fn outer(&self, header: Block) -> Block {
        self.flow.order()[self.nesting.parent[self.flow.rank(header)] as usize]
    }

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

/// Improves each block's immediate dominator from its predecessors', and says if any changed.
fn refine_dominators(flow: &Flow, idom: &mut [u32]) -> bool {
    let mut changed = false;
    for (rank, &block) in flow.order().iter().enumerate().skip(1) {
        let mut common = NONE;
        // Deepest first, so that a long chain of exits to one block is climbed only once.
        for edge in flow.incoming(block).iter().rev() {
            let mut other = flow.rank(edge.from) as u32;
            if idom[other as usize] == NONE {
                continue;
            }
            while common != NONE && common != other {
                let deeper = if common > other { &mut common } else { &mut other };
                *deeper = idom[*deeper as usize];
            }
            common = other;
        }
        changed |= std::mem::replace(&mut idom[rank], common) != common;
    }
    changed
}
