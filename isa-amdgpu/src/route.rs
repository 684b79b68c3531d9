//! The route of a whole wave through the blocks, given which branches are divergent.
//!
//! The wave visits blocks in order. A divergent branch *defers* both targets: lanes wait at each,
//! and the wave goes to the first block where any might be waiting. A uniform branch is really
//! taken, unless it would pass such a block; then its target is deferred too. This is partial
//! linearization (Moll and Hack, 2018), with one set of deferred blocks for the whole function.

use crate::mir::{BlockId, Exit, FlowGraph, Function, Test};
use cranelift_entity::SecondaryMap;
use halfwave_gpu_ir::{Limit, Result};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// An edge counts for each loop that it leaves.
const EXITS: Limit = Limit::new(1 << 20, "loop exits in a function", "nest loops less deeply");

/// How the wave passes one block.
#[derive(Clone, Copy, Default)]
pub(crate) struct Visit {
    /// Lanes wait here, so EXEC must be set, and they may have come by different edges.
    pub deferred: bool,
    /// Every lane that ran the block's dominator is here, so EXEC is the same as there.
    pub reconverges: bool,
    /// Where to go if no lane is here; none if some always is.
    pub skip: Option<BlockId>,
    /// The first deferred block once this one has run.
    pub next_deferred: Option<BlockId>,
    /// For a header: lanes may leave the loop in different iterations.
    pub divergent_loop: bool,
}

impl Visit {
    /// Where the wave goes when lanes take a forward edge to `target`.
    pub fn toward(&self, target: BlockId) -> BlockId {
        self.next_deferred.map_or(target, |next| next.min(target))
    }
}

/// The [`Visit`] of each block, found in sweeps over the blocks in order.
#[derive(Default)]
pub(crate) struct Route {
    pub visits: SecondaryMap<BlockId, Visit>,
    waiting: BinaryHeap<Reverse<BlockId>>,
    /// The source and target of deferred edges, latest last.
    deferred_edges: Vec<(BlockId, BlockId)>,
    /// For a header, the targets of the edges that leave its loop.
    pub exits: SecondaryMap<BlockId, Vec<BlockId>>,
}

impl Route {
    pub fn reset(&mut self, graph: &FlowGraph) -> Result<()> {
        self.visits.clear();
        self.exits.clear();
        self.deferred_edges.clear();
        let mut total = 0;
        for (id, node) in graph.nodes.iter() {
            for &target in &node.successors {
                for (header, _) in graph.loops_around(id).take_while(|&(_, latch)| latch < target) {
                    self.exits[header].push(target);
                    total += 1;
                }
            }
            EXITS.check(total)?;
        }
        Ok(())
    }

    /// Finds the route through `function`, whose graph is `graph`.
    pub fn compute(&mut self, function: &Function, graph: &FlowGraph) -> Result<()> {
        self.reset(graph)?;
        for (id, block) in function.blocks.iter() {
            self.visits[id].divergent_loop = block.divergent_loop;
        }
        // Selection has marked every divergent loop, so its code needs only one sweep.
        let mut again = true;
        while std::mem::take(&mut again) {
            for (id, block) in function.blocks.iter() {
                self.enter(graph, id);
                again |= self.leave(
                    graph,
                    id,
                    matches!(block.exit, Exit::Branch(Test::Divergent(_), _)),
                );
            }
        }
        Ok(())
    }

    fn first_waiting(&self) -> Option<BlockId> {
        self.waiting.peek().map(|first| first.0)
    }

    /// Takes the wave to `block`.
    pub fn enter(&mut self, graph: &FlowGraph, block: BlockId) -> Visit {
        let deferred = self.first_waiting() == Some(block);
        while self.first_waiting() == Some(block) {
            self.waiting.pop();
        }
        while self.deferred_edges.pop_if(|edge| edge.1 <= block).is_some() {}
        let dominator = graph.nodes[block].dominator;
        let reconverges = self.deferred_edges.last().is_none_or(|edge| edge.0 < dominator);
        // The lanes of a uniform loop cannot all be waiting outside it.
        let innermost = graph.loops_around(block).next();
        let uniform_until = innermost.filter(|&(header, _)| !self.visits[header].divergent_loop);
        let skip = self
            .first_waiting()
            .filter(|&skip| uniform_until.is_none_or(|(_, latch)| skip <= latch));
        let skip = skip.filter(|_| deferred && !reconverges);
        self.visits[block] = Visit { deferred, reconverges, skip, ..self.visits[block] };
        if self.visits[block].divergent_loop {
            self.waiting.extend(self.exits[block].iter().map(|&exit| Reverse(exit)));
        }
        self.visits[block]
    }

    /// Takes the wave out of `block`. Gives whether that showed a loop to be divergent, which
    /// calls for another sweep.
    pub fn leave(&mut self, graph: &FlowGraph, block: BlockId, divergent: bool) -> bool {
        let before = self.first_waiting();
        let mut furthest = None;
        for &target in &graph.nodes[block].successors {
            if divergent || before.is_some_and(|waiting| waiting < target) {
                self.waiting.push(Reverse(target));
                self.deferred_edges.push((block, target));
                furthest = furthest.max(Some(target));
            }
        }
        let next = self.first_waiting();
        self.visits[block].next_deferred = next;
        let mut found = false;
        for (header, latch) in
            graph.loops_around(block).take_while(|&(_, latch)| Some(latch) < furthest)
        {
            if next <= Some(latch) {
                found |= !std::mem::replace(&mut self.visits[header].divergent_loop, true);
            }
        }
        found
    }

    /// Gives up on precision: every loop is divergent.
    pub fn assume_divergent_loops(&mut self, graph: &FlowGraph) {
        for (id, node) in graph.nodes.iter() {
            self.visits[id].divergent_loop = node.latch.is_some();
        }
    }
}
