//! Gives each loop that has several entries a single one, which dispatches to them by number.

use super::edges::{self, Edge};
use crate::components::components;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Type, types};
use halfwave_gpu_ir::{Builder, Function};
use rustc_hash::FxHashMap;

/// Works from the outside in: once a cycle has one header, the cycles that avoid it are next.
pub(super) fn make_reducible(function: &mut Function) {
    let all: Vec<Block> = function.body.layout.blocks().collect();
    let mut regions = vec![(all.clone(), all)];
    while let Some((blocks, sources)) = regions.pop() {
        let successors = |block| edges::leaving(&function.body, block).map(|edge| edge.target);
        let mut cycles = components(&blocks, successors);
        cycles.retain(|component| component.len() > 1);
        let cycle_of: FxHashMap<Block, usize> = cycles
            .iter()
            .enumerate()
            .flat_map(|(n, cycle)| cycle.iter().map(move |&b| (b, n)))
            .collect();
        let mut incoming = vec![Vec::new(); cycles.len()];
        for edge in sources.iter().flat_map(|&block| edges::leaving(&function.body, block)) {
            if let Some(&cycle) = cycle_of.get(&edge.target) {
                incoming[cycle].push(edge);
            }
        }
        for (number, (mut cycle, mut incoming)) in cycles.into_iter().zip(incoming).enumerate() {
            let from_outside =
                incoming.iter().filter(|edge| cycle_of.get(&edge.source) != Some(&number));
            let mut entries: Vec<Block> = from_outside.map(|edge| edge.target).collect();
            entries.sort();
            entries.dedup();
            let is_entry = |block: &Block| entries.binary_search(block).is_ok();
            let mut sources = cycle.clone();
            if entries.len() > 1 {
                incoming.retain(|edge| is_entry(&edge.target));
                sources.extend(add_dispatch(function, &entries, &incoming));
            }
            // Only the header or the dispatch leads to an entry now, so none is in an inner cycle.
            cycle.retain(|block| !is_entry(block));
            regions.push((cycle, sources));
        }
    }
}

/// Routes `incoming` through a chain of tests that picks among `entries`, and gives those blocks.
/// Entries share the header's parameters of each type.
fn add_dispatch(function: &mut Function, entries: &[Block], incoming: &[Edge]) -> Vec<Block> {
    let mut shared: Vec<Type> = vec![types::I32];
    // Where the header has its first, second and so on parameter of a type.
    let mut places = FxHashMap::<(Type, usize), usize>::default();
    let mut place = |types: Vec<Type>| {
        let mut counts = FxHashMap::<Type, usize>::default();
        let position = |ty| {
            let count = counts.entry(ty).or_default();
            *count += 1;
            *places.entry((ty, *count)).or_insert_with(|| {
                shared.push(ty);
                shared.len() - 1
            })
        };
        types.into_iter().map(position).collect::<Vec<usize>>()
    };
    let positions: Vec<_> =
        entries.iter().map(|&entry| place(edges::param_types(&function.body, entry))).collect();
    let header = edges::new_block(&mut function.body, shared.iter().copied());

    for edge in incoming {
        let number = entries.partition_point(|&entry| entry < edge.target);
        let mut builder = Builder::before(function, edge.branch);
        let mut args = edges::undefined(&mut builder, &shared);
        args[0] = builder.constant(types::I32, number as u64).into();
        for (&at, arg) in
            positions[number].iter().zip(edge.redirect(&mut function.body, header, &[]))
        {
            args[at] = arg;
        }
        edge.redirect(&mut function.body, header, &args);
    }

    let params = edges::as_args(function.body.dfg.block_params(header));
    let selector = function.body.dfg.block_params(header)[0];
    let mut chain = vec![header];
    for (number, (&entry, positions)) in entries.iter().zip(&positions).enumerate() {
        let args: Vec<_> = positions.iter().map(|&at| params[at]).collect();
        let next = (number + 1 < entries.len()).then(|| edges::new_block(&mut function.body, []));
        let mut builder = Builder::at_end(function, chain[number]);
        if let Some(next) = next {
            let number = builder.constant(types::I32, number as u64);
            let chosen = builder.ins().icmp(IntCC::Equal, selector, number);
            builder.ins().brif(chosen, entry, &args, next, &[]);
            chain.push(next);
        } else {
            builder.ins().jump(entry, &args);
        }
    }
    chain
}
