//! Follows every path from an instruction, for as long as a rule is interested.

use std::collections::HashSet;
use std::hash::Hash;

use super::effort::Work;
use super::graph::{Exit, Graph};

/// The room that is kept between walks. Clearing a set takes time in proportion to its room.
const USUAL_JOINS: usize = 256;

/// One instruction on a path, with what the path has accumulated before it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Visit<S> {
    pub index: usize,
    pub state: S,
    /// Whether the path has gone through a call or a return, which LLVM does not look across.
    pub crossed: bool,
}

pub struct Walker<S> {
    stack: Vec<Visit<S>>,
    seen: HashSet<Visit<S>>,
}

impl<S: Copy + Eq + Hash> Walker<S> {
    pub fn new() -> Self {
        Self { stack: Vec::new(), seen: HashSet::new() }
    }

    /// Calls `step` on the instructions after `start`. It gives the state after each, or `None` to
    /// end the path. A join is visited once for each state.
    pub fn walk(
        &mut self,
        graph: &Graph,
        start: usize,
        state: S,
        mut step: impl FnMut(Visit<S>) -> Option<S>,
    ) {
        self.seen.clear();
        self.seen.shrink_to(USUAL_JOINS);
        // The other half of a VOPD pair executes at the same time, not after.
        let index = start + usize::from(!graph.nodes[start].issues());
        self.push_successors(graph, Visit { index, state, crossed: false });
        while let Some(visit) = self.stack.pop() {
            if let Some(state) = step(visit) {
                self.push_successors(graph, Visit { state, ..visit });
            }
        }
    }

    fn push_successors(&mut self, graph: &Graph, from: Visit<S>) {
        let calls = matches!(graph.nodes[from.index].exit, Exit::Call(_));
        let local = graph.local_successors(from.index).into_iter().flatten().filter(|_| !calls);
        let far = graph.far_successors(from.index).into_iter().flatten();
        let local = local.map(|index| Visit { index, ..from });
        for visit in local.chain(far.map(|&index| Visit { index, crossed: true, ..from })) {
            let is_join = graph.nodes[visit.index].is_join;
            let work = if is_join { Work::Join } else { Work::Step };
            if !graph.effort.spend(work, 1, from.index) {
                return;
            }
            if !is_join || self.seen.insert(visit) {
                self.stack.push(visit);
            }
        }
    }
}
