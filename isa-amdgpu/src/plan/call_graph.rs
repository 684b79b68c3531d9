//! Who may call whom.

use super::Summary;
use cranelift_entity::{EntitySet, SecondaryMap};
use halfwave_gpu_ir::{FunctionId, Symbol};

/// Longer chains of calls share a round, which keeps the number of rounds small.
const LAST_ROUND: u32 = 8;

pub(crate) struct CallGraph {
    /// An indirect call may reach any function whose address is taken.
    callees: SecondaryMap<FunctionId, Vec<FunctionId>>,
    address_taken: Vec<FunctionId>,
    /// Each function after those that it calls, but for recursion.
    bottom_up: Vec<FunctionId>,
    /// The functions with a call that closes a cycle.
    recursive: EntitySet<FunctionId>,
}

fn distinct(mut functions: Vec<FunctionId>) -> Vec<FunctionId> {
    functions.sort_unstable();
    functions.dedup();
    functions
}

impl CallGraph {
    pub(super) fn new(summaries: &[Summary], in_data: impl Iterator<Item = Symbol>) -> Self {
        let in_data = in_data.filter_map(|symbol| match symbol {
            Symbol::Function(id) => Some(id),
            Symbol::Global(_) => None,
        });
        let in_code = summaries.iter().flat_map(|summary| summary.takes_address_of.iter().copied());
        let address_taken = distinct(in_code.chain(in_data).collect());
        let mut callees = SecondaryMap::<FunctionId, Vec<FunctionId>>::new();
        for summary in summaries {
            let indirect = if summary.calls_indirectly { &address_taken[..] } else { &[] };
            callees[summary.function] = distinct([&summary.callees, indirect].concat());
        }
        let (mut bottom_up, mut recursive) = (Vec::new(), EntitySet::new());
        let (mut seen, mut done) = (EntitySet::new(), EntitySet::new());
        let mut path = Vec::new();
        for root in summaries.iter().map(|summary| summary.function) {
            path.extend(seen.insert(root).then(|| (root, callees[root].iter())));
            while let Some((caller, remaining)) = path.last_mut() {
                match remaining.next() {
                    Some(&callee) if seen.insert(callee) => {
                        path.push((callee, callees[callee].iter()))
                    }
                    Some(&callee) if !done.contains(callee) => _ = recursive.insert(*caller),
                    Some(_) => {}
                    None => {
                        done.insert(*caller);
                        bottom_up.push(*caller);
                        path.pop();
                    }
                }
            }
        }
        Self { callees, address_taken, bottom_up, recursive }
    }

    pub fn address_taken(&self) -> &[FunctionId] {
        &self.address_taken
    }

    pub fn closes_cycle(&self, function: FunctionId) -> bool {
        self.recursive.contains(function)
    }

    pub fn callees(&self, function: FunctionId) -> &[FunctionId] {
        &self.callees[function]
    }

    /// The round in which each function is compiled, so that most callees come before their callers.
    pub fn rounds(&self) -> SecondaryMap<FunctionId, u32> {
        let mut rounds = SecondaryMap::<FunctionId, u32>::new();
        for &caller in &self.bottom_up {
            let after_callees = self.callees[caller].iter().map(|&callee| rounds[callee] + 1).max();
            rounds[caller] = after_callees.unwrap_or(0).min(LAST_ROUND);
        }
        rounds
    }

    /// Joins into each function's value those of all that it can reach.
    pub fn accumulate<T: Copy + PartialEq>(
        &self,
        values: &mut SecondaryMap<FunctionId, T>,
        join: fn(T, T) -> T,
    ) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &caller in &self.bottom_up {
                let joined = self.callees[caller]
                    .iter()
                    .map(|&callee| values[callee])
                    .fold(values[caller], join);
                changed |= std::mem::replace(&mut values[caller], joined) != joined;
            }
        }
    }

    /// Adds to each function's frame the deepest stack of its callees, going round no cycle twice.
    pub fn stack_depths(
        &self,
        frames: &SecondaryMap<FunctionId, u32>,
    ) -> SecondaryMap<FunctionId, u32> {
        let mut depths = frames.clone();
        for &caller in &self.bottom_up {
            let deepest = self.callees[caller].iter().map(|&callee| depths[callee]).max();
            depths[caller] = frames[caller].saturating_add(deepest.unwrap_or(0));
        }
        depths
    }
}
