//! Carries a [`State`] along every path of a function, until nothing changes.

use std::collections::{BTreeSet, HashMap};

use super::State;
use crate::check::effort::Work;
use crate::check::graph::{Function, Graph};

/// Runs `state` from `start` to the next join, showing it to `inspect` before each instruction and
/// to `leave` along each edge out.
pub(super) fn run(
    graph: &Graph,
    start: usize,
    mut state: State,
    mut inspect: impl FnMut(usize, &State),
    mut leave: impl FnMut(usize, &State),
) {
    let mut next = Some(start);
    while let Some(index) = next.take() {
        if !graph.effort.spend(Work::Pending, 1 + state.pending.len(), index) {
            return;
        }
        inspect(index, &state);
        state.execute(index, &graph.nodes[index], graph.target);
        for successor in graph.local_successors(index).into_iter().flatten() {
            if graph.nodes[successor].is_join {
                leave(successor, &state)
            } else {
                next = Some(successor)
            }
        }
    }
}

/// The state at each join that the function's entry leads to.
pub(super) fn solve(graph: &Graph, function: &Function) -> HashMap<usize, State> {
    let mut joins =
        HashMap::from([(function.nodes.start, State::at_entry(function, graph.target))]);
    let mut changed = BTreeSet::from([function.nodes.start]);
    // Sweeping on from the last position settles all loops together, not one after another.
    let mut position = 0;
    while let Some(&start) = changed.range(position..).next().or(changed.first()) {
        changed.remove(&start);
        position = start + 1;
        let state = joins[&start].clone();
        let reach = |successor, state: &State| {
            let first_visit = !joins.contains_key(&successor);
            let known = joins.entry(successor).or_default();
            let before = known.pending.len();
            if known.join(state) || first_visit {
                changed.insert(successor);
            }
            graph.effort.spend(Work::Join, 1 + known.pending.len() - before, successor);
        };
        run(graph, start, state, |_, _| {}, reach);
    }
    joins
}
