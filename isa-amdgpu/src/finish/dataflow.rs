//! Forward data flow over the blocks, for the passes that look back along every path.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::body::Body;

/// What is known at a point. The default is the state of a path on which nothing has happened.
pub(super) trait State: Clone + Default {
    /// Allows for what `other` allows too, and tells whether that changed anything that matters.
    fn join(&mut self, other: &Self) -> bool;
}

#[derive(Debug, Default)]
pub(super) struct Solver<S> {
    on_entry: Vec<S>,
    queued: Vec<bool>,
    revisits: BinaryHeap<Reverse<usize>>,
}

impl<S: State> Solver<S> {
    /// Calls `visit` to take a state from the start of a block to its end, until none changes.
    ///
    /// The last visit of a block starts from a state that allows for the last visit of each of
    /// its predecessors, so whatever `visit` decided then holds on every path. States on entry
    /// only grow, so this ends even if a worse state at the start gives a better one at the end.
    pub fn solve(&mut self, body: &Body, initial: S, mut visit: impl FnMut(usize, &mut S)) {
        let blocks = body.block_count();
        self.on_entry.clear();
        self.on_entry.push(initial);
        self.on_entry.resize(blocks, S::default());
        self.queued.clear();
        self.queued.resize(blocks, true);
        let mut unvisited = 0..blocks;
        while let Some(block) =
            self.revisits.pop().map(|block| block.0).or_else(|| unvisited.next())
        {
            self.queued[block] = false;
            let mut state = self.on_entry[block].clone();
            visit(block, &mut state);
            for successor in body.successors(block) {
                if self.on_entry[successor].join(&state) && !self.queued[successor] {
                    self.queued[successor] = true;
                    self.revisits.push(Reverse(successor));
                }
            }
        }
    }
}

/// Sets a flag if `other` is set, and tells whether that changed it.
pub(super) fn join_flag(flag: &mut bool, other: bool) -> bool {
    let changed = other && !*flag;
    *flag |= other;
    changed
}

/// Lowers an age to `other`, and tells whether that changed it.
pub(super) fn join_age(age: &mut u8, other: u8) -> bool {
    let changed = other < *age;
    *age = other.min(*age);
    changed
}

/// Joins two lists that are sorted by `key`. `join` merges two items with one key.
pub(super) fn join_sorted<A, K>(
    list: &mut smallvec::SmallVec<A>,
    other: &[A::Item],
    key: impl Fn(&A::Item) -> K,
    join: impl Fn(&mut A::Item, &A::Item) -> bool,
) -> bool
where
    A: smallvec::Array<Item: Copy>,
    K: Ord,
{
    let mut changed = false;
    for item in other {
        match list.binary_search_by_key(&key(item), &key) {
            Ok(place) => changed |= join(&mut list[place], item),
            Err(place) => {
                list.insert(place, *item);
                changed = true;
            }
        }
    }
    changed
}
