//! Who may call whom.

use super::Summary;
use crate::components::components;
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use halfwave_gpu_ir::{FunctionId, Module, Symbol};

/// Longer chains of calls share a round, which keeps the number of rounds small.
const LAST_ROUND: u32 = 8;

pub(crate) struct CallGraph {
    /// A function that the module does not have. Each indirect call goes to it, and it calls every
    /// function whose address is taken.
    pub indirect: FunctionId,
    callees: SecondaryMap<FunctionId, Vec<FunctionId>>,
    /// The sets of functions that call each other, each after those that it calls.
    bottom_up: Vec<Vec<FunctionId>>,
    recursive: EntitySet<FunctionId>,
}

fn distinct(functions: impl Iterator<Item = FunctionId>) -> Vec<FunctionId> {
    let mut functions: Vec<_> = functions.collect();
    functions.sort_unstable();
    functions.dedup();
    functions
}

impl CallGraph {
    /// `in_data` has the symbols whose addresses are in variables.
    pub(super) fn new(
        module: &Module,
        summaries: &[Summary],
        in_data: impl Iterator<Item = Symbol>,
    ) -> Self {
        let in_data = in_data.filter_map(|symbol| match symbol {
            Symbol::Function(id) => Some(id),
            Symbol::Global(_) => None,
        });
        let in_code = summaries.iter().flat_map(|summary| summary.takes_address_of.iter().copied());
        let indirect = FunctionId::new(module.functions.len());
        let mut callees = SecondaryMap::<FunctionId, Vec<FunctionId>>::new();
        callees[indirect] = distinct(in_code.chain(in_data));
        for summary in summaries {
            let unknown = summary.indirect_call.map(|_| indirect);
            callees[summary.function] = distinct(summary.callees.iter().copied().chain(unknown));
        }

        let functions: Vec<_> =
            summaries.iter().map(|summary| summary.function).chain([indirect]).collect();
        let bottom_up = components(&functions, |caller| callees[caller].iter().copied());
        let is_cycle = |set: &&Vec<FunctionId>| set.len() > 1 || callees[set[0]].contains(&set[0]);
        let mut recursive = EntitySet::new();
        recursive.extend(bottom_up.iter().filter(is_cycle).flatten().copied());
        Self { indirect, callees, bottom_up, recursive }
    }

    pub fn is_recursive(&self, function: FunctionId) -> bool {
        self.recursive.contains(function)
    }

    pub fn callees(&self, function: FunctionId) -> &[FunctionId] {
        &self.callees[function]
    }

    /// Gives each set of functions that call each other one value, callees first. `combine` gets
    /// the set, and the `join` of the values of the other functions that it calls.
    fn solve<T: Copy + Default>(
        &self,
        join: fn(T, T) -> T,
        combine: impl Fn(&[FunctionId], T) -> T,
    ) -> SecondaryMap<FunctionId, T> {
        let mut values = SecondaryMap::new();
        for set in &self.bottom_up {
            let callees = set.iter().flat_map(|&caller| &self.callees[caller]);
            let value =
                combine(set, callees.map(|&callee| values[callee]).fold(T::default(), join));
            set.iter().for_each(|&member| values[member] = value);
        }
        values
    }

    /// The round, from 1, in which each function is compiled. Most callees come before their callers.
    pub fn rounds(&self) -> SecondaryMap<FunctionId, u32> {
        self.solve(u32::max, |_, below| (below + 1).min(LAST_ROUND))
    }

    /// For each function, more than for any that it calls, unless they call each other.
    pub fn heights(&self) -> SecondaryMap<FunctionId, u32> {
        self.solve(u32::max, |_, below| below + 1)
    }

    /// The `join` of each function's `own` value and those of all that it can reach.
    pub fn accumulate<T: Copy + Default>(
        &self,
        own: &SecondaryMap<FunctionId, T>,
        join: fn(T, T) -> T,
    ) -> SecondaryMap<FunctionId, T> {
        self.solve(join, |set, below| set.iter().map(|&member| own[member]).fold(below, join))
    }

    /// A stack for each function that any chain of calls fits in, unless a function recurs in it.
    pub fn stack_depths(
        &self,
        frames: &SecondaryMap<FunctionId, u32>,
    ) -> SecondaryMap<FunctionId, u32> {
        self.solve(u32::max, |set, below| {
            set.iter().map(|&member| frames[member]).fold(below, u32::saturating_add)
        })
    }
}
