//! Lanes often leave a loop by one exit in different turns, which is where a wave's code is hardest
//! to get right. Each kernel is made to log its blocks, and the logs are read against its loops.

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{self, Block, InstBuilder, types};
use cranelift_codegen::loop_analysis::{Loop, LoopAnalysis};
use halfwave_evaluator::Options;
use halfwave_gpu_ir::{AddressSpace, Builder, Function, Intrinsic, Param};
use halfwave_random::{Argument, Program, generate};
use std::collections::{HashMap, HashSet};
use std::iter::successors;

const PROGRAMS: u64 = 300;
/// A work-item's log is the number of its entries, and then the entries.
const LOG_WORDS: usize = 2048;
/// The lanes that share a wave on every target.
const LANES: usize = 32;

/// Gives the kernel one more buffer, in which each work-item logs the blocks that it enters.
fn add_logging(kernel: &mut Function) {
    let entry = kernel.body.layout.entry_block().unwrap();
    let logs = kernel.body.dfg.append_block_param(entry, types::I64);
    kernel.body.signature.params.push(ir::AbiParam::new(types::I64));
    kernel.params.push(Param::pointer(AddressSpace::Global));
    let word_at = |builder: &mut Builder, base, index, stride: usize| {
        let stride = builder.constant(types::I32, 4 * stride as u64);
        let offset = builder.ins().imul(index, stride);
        let offset = builder.ins().uextend(types::I64, offset);
        builder.ins().iadd(base, offset)
    };
    for block in kernel.body.layout.blocks().collect::<Vec<_>>() {
        let first = kernel.body.layout.first_inst(block).unwrap();
        let mut builder = Builder::before(kernel, first);
        let item = builder.apply(Intrinsic::WorkitemIdX, &[], types::I32);
        let (log, flags) =
            (word_at(&mut builder, logs, item, LOG_WORDS), builder.flags(AddressSpace::Global));
        let [one, number] = [1, block.as_u32()].map(|n| builder.constant(types::I32, n.into()));
        let count = builder.ins().load(types::I32, flags, log, 0);
        let count = builder.ins().iadd(count, one);
        builder.ins().store(flags, count, log, 0);
        let place = word_at(&mut builder, log, count, 1);
        builder.ins().store(flags, number, place, 0);
    }
}

/// The blocks that each lane of the first wave enters. Only one-dimensional workgroups are logged.
fn paths(Program { mut module, mut launch }: Program) -> Vec<Vec<Block>> {
    let [items, 1, 1] = launch.grid.workgroup_size else { return Vec::new() };
    add_logging(module.functions.values_mut().next_back().unwrap());
    launch.grid.workgroups = [1; 3];
    launch.arguments.push(Argument::Buffer(vec![0; 4 * LOG_WORDS * items as usize]));
    let logs = launch.evaluate(&module, Options::default()).unwrap().pop().unwrap().bytes();
    let words: Vec<_> = logs.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let path = |log: &[u32]| log[1..=log[0] as usize].iter().map(|&n| Block::from_u32(n)).collect();
    words.chunks(LOG_WORDS).take(LANES).map(path).collect()
}

/// An edge out of a loop, and the turn that each loop around that one was in.
type Departure = (Loop, [Block; 2], Vec<u32>);

/// The departures that some lanes make in one turn and others in another.
fn staggered_departures(program: Program) -> Vec<Departure> {
    let code = &program.module.functions.values().next_back().unwrap().body;
    let (graph, mut loops) = (ControlFlowGraph::with_function(code), LoopAnalysis::new());
    loops.compute(code, &graph, &DominatorTree::with_function(code, &graph));
    let outward = |first| successors(first, |&inner| loops.loop_parent(inner));
    let mut seen = HashMap::<Departure, HashSet<u32>>::new();
    for path in paths(program) {
        let mut turns = HashMap::<Loop, u32>::new();
        for &[from, to] in path.array_windows() {
            for left in outward(loops.innermost_loop(from)).filter(|&it| !loops.is_in_loop(to, it))
            {
                let around = outward(loops.loop_parent(left)).map(|outer| turns[&outer]).collect();
                seen.entry((left, [from, to], around)).or_default().extend(turns.remove(&left));
            }
            if let Some(entered) = loops.is_loop_header(to) {
                *turns.entry(entered).or_default() += 1;
            }
        }
    }
    seen.into_iter().filter(|(_, turns)| turns.len() > 1).map(|(departure, _)| departure).collect()
}

#[test]
fn lanes_leave_loops_in_different_turns() {
    let (mut any, mut nested, mut two_levels, mut two_exits) = (0, 0, 0, 0);
    for departures in (0..PROGRAMS).map(generate).map(staggered_departures) {
        let some_pair = |test: fn(&Departure, &Departure) -> bool| {
            u64::from(departures.iter().any(|a| departures.iter().any(|b| test(a, b))))
        };
        any += u64::from(!departures.is_empty());
        nested += u64::from(departures.iter().any(|(.., around)| !around.is_empty()));
        two_levels += some_pair(|a, b| a.0 != b.0 && a.1 == b.1);
        two_exits += some_pair(|a, b| a.0 == b.0 && a.1 != b.1);
    }
    let percent = [any, nested, two_exits, two_levels].map(|count| 100 * count / PROGRAMS);
    let least = [20, 10, 5, 1];
    assert!(percent.iter().zip(least).all(|(&found, least)| found >= least), "{percent:?}");
}
