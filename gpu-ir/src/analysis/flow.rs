//! The reachable blocks of a function in reverse postorder, with the edges into each.

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{self, Block, BlockCall, Inst, InstructionData, Value};

const UNREACHED: u32 = u32::MAX;

/// One destination of a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The block that it leaves.
    pub from: Block,
    /// That block's last instruction.
    pub branch: Inst,
    /// Which of the branch's destinations it is; for `brif`, 0 is the one taken when true.
    pub slot: u32,
}

impl Edge {
    /// The destination with its arguments.
    #[inline]
    pub fn call(self, body: &ir::Function) -> BlockCall {
        destinations(body, self.branch)[self.slot as usize]
    }

    /// The value passed to the destination's parameter number `index`.
    #[inline]
    pub fn argument(self, body: &ir::Function, index: usize) -> Option<Value> {
        let argument = self.call(body).args(&body.dfg.value_lists).nth(index)?;
        Some(body.dfg.resolve_aliases(argument.as_value()?))
    }
}

/// The destinations of `branch`; none if it is no branch.
#[inline]
pub fn destinations(body: &ir::Function, branch: Inst) -> &[BlockCall] {
    match &body.dfg.insts[branch] {
        InstructionData::Jump { destination, .. } => std::slice::from_ref(destination),
        InstructionData::Brif { blocks, .. } => blocks,
        InstructionData::Binary { .. } | InstructionData::Unary { .. } => &[],
        data => data.branch_destination(&body.dfg.jump_tables, &body.dfg.exception_tables),
    }
}

/// Visits the edges that leave `blocks`, each with its target.
#[inline]
fn for_each_edge(body: &ir::Function, blocks: &[Block], mut visit: impl FnMut(Edge, Block)) {
    for &from in blocks {
        let Some(branch) = body.layout.last_inst(from) else { continue };
        for (slot, call) in (0..).zip(destinations(body, branch)) {
            visit(Edge { from, branch, slot }, call.block(&body.dfg.value_lists));
        }
    }
}

/// How the destinations of a branch are ordered, where the edges leave a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Successors {
    /// As the branch lists them.
    FirstToLast,
    /// The other way round, as in Cranelift's reverse postorder.
    LastToFirst,
}

/// A snapshot of a control-flow graph, in flat arrays that are reused.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    order: Vec<Block>,
    rank: Vec<u32>,
    /// For each rank, where its incoming edges start; one more closes the last.
    starts: Vec<u32>,
    edges: Vec<Edge>,
    /// For each rank, where the arguments of its parameters start. They are sorted by parameter,
    /// because Cranelift takes linear time to find one argument of an edge.
    argument_starts: Vec<u32>,
    arguments: Vec<Value>,
    path: Vec<(Block, usize)>,
    cyclic: bool,
}

impl Flow {
    /// Takes a new snapshot.
    pub fn compute(&mut self, body: &ir::Function) {
        self.compute_edges(body, Successors::FirstToLast);
        self.refresh_arguments(body);
    }

    /// Takes a new snapshot with a choice of [`order`](Self::order), and without the
    /// [`arguments`](Self::arguments).
    pub fn compute_edges(&mut self, body: &ir::Function, successors: Successors) {
        self.search(body, successors);
        // A counting sort by target, in which each start serves as its block's cursor.
        self.starts.clear();
        self.starts.resize(self.order.len() + 2, 0);
        self.edges.clear();
        self.cyclic = false;
        for_each_edge(body, &self.order, |edge, to| {
            self.starts[self.rank[to.index()] as usize + 2] += 1;
            self.cyclic |= self.rank[to.index()] <= self.rank[edge.from.index()];
            self.edges.push(edge);
        });
        for rank in 2..self.starts.len() {
            self.starts[rank] += self.starts[rank - 1];
        }
        for_each_edge(body, &self.order, |edge, to| {
            let cursor = &mut self.starts[self.rank[to.index()] as usize + 1];
            self.edges[*cursor as usize] = edge;
            *cursor += 1;
        });
        self.argument_starts.clear();
    }

    /// Reads the edges' arguments again, where only they have changed.
    pub fn refresh_arguments(&mut self, body: &ir::Function) {
        let mut arguments = std::mem::take(&mut self.arguments);
        arguments.clear();
        self.argument_starts.clear();
        for &block in &self.order {
            let (start, params) = (arguments.len(), body.dfg.block_params(block));
            let edges = if params.is_empty() { &[] } else { self.incoming(block) };
            for &param in params {
                arguments.extend(edges.iter().map(|_| param));
            }
            for (column, edge) in edges.iter().enumerate() {
                let cells = arguments[start..].iter_mut().skip(column).step_by(edges.len());
                for (cell, argument) in cells.zip(edge.call(body).args(&body.dfg.value_lists)) {
                    *cell = argument.as_value().unwrap_or(*cell);
                }
            }
            self.argument_starts.push(start as u32);
        }
        self.arguments = arguments;
    }

    fn search(&mut self, body: &ir::Function, successors: Successors) {
        let calls = |block| body.layout.last_inst(block).map_or(&[][..], |i| destinations(body, i));
        self.order.clear();
        self.rank.clear();
        self.rank.resize(body.dfg.num_blocks(), UNREACHED);
        self.path.extend(body.layout.entry_block().map(|entry| (entry, calls(entry).len())));
        while let Some((block, remaining)) = self.path.last_mut() {
            self.rank[block.index()] = 0;
            if *remaining == 0 {
                self.order.push(*block);
                self.path.pop();
                continue;
            }
            *remaining -= 1;
            // What is searched first ends up last.
            let all = calls(*block);
            let slot = match successors {
                Successors::FirstToLast => *remaining,
                Successors::LastToFirst => all.len() - 1 - *remaining,
            };
            let next = all[slot].block(&body.dfg.value_lists);
            if self.rank[next.index()] == UNREACHED {
                self.path.push((next, calls(next).len()));
            }
        }
        self.order.reverse();
        for (rank, block) in (0..).zip(&self.order) {
            self.rank[block.index()] = rank;
        }
    }

    /// The reachable blocks, each after its dominators.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The place of a reachable block in [`order`](Self::order).
    #[inline]
    pub fn rank(&self, block: Block) -> usize {
        self.rank[block.index()] as usize
    }

    /// Whether `block` was reachable when the snapshot was taken.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank.get(block.index()).is_some_and(|&rank| rank != UNREACHED)
    }

    /// The edges from reachable blocks into a reachable one, sorted by their source's rank.
    #[inline]
    pub fn incoming(&self, block: Block) -> &[Edge] {
        let rank = self.rank(block);
        &self.edges[self.starts[rank] as usize..self.starts[rank + 1] as usize]
    }

    /// What each of those edges passes to the parameter number `index`, possibly as an alias.
    #[inline]
    pub fn arguments(&self, block: Block, index: usize) -> &[Value] {
        let count = self.incoming(block).len();
        &self.arguments[self.argument_starts[self.rank(block)] as usize + index * count..][..count]
    }

    /// Whether an edge into `to` closes a cycle.
    #[inline]
    pub fn is_retreating(&self, edge: Edge, to: Block) -> bool {
        self.rank(edge.from) >= self.rank(to)
    }

    /// Whether the graph has a cycle.
    pub fn is_cyclic(&self) -> bool {
        self.cyclic
    }
}
