//! Gives a reducible function one exit, one way into and one way back in each loop, and a block
//! of its own on each edge that may need copies.

use super::edges::{self, Edge};
use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use cranelift_codegen::ir::{Block, Inst, InstBuilder, Opcode, TrapCode, Type, types};
use halfwave_gpu_ir::analysis::Graph;
use halfwave_gpu_ir::{Builder, Flags, Function};
use smallvec::SmallVec;

pub(super) fn remove_unreachable_blocks(function: &mut Function, graph: &Graph) {
    let layout = &mut function.body.layout;
    for block in
        layout.blocks().filter(|&block| !graph.flow.is_reachable(block)).collect::<Vec<_>>()
    {
        layout.remove_block_and_insts(block);
    }
}

/// Whether anything changed.
pub(super) fn run(function: &mut Function, graph: &Graph) -> bool {
    let blocks = function.body.dfg.num_blocks();
    // Only loops need these.
    let mut incoming = if graph.flow.is_cyclic() { edges::all(&function.body) } else { Vec::new() };
    incoming.sort_by_key(|edge| edge.target);
    let is_back = |edge: &Edge| graph.dominates(edge.target, edge.source);

    let ends = ends(function);
    let endless = endless_loops(&incoming, &ends, is_back);
    let is_return = |end: &(Block, Inst)| function.body.dfg.insts[end.1].opcode() == Opcode::Return;
    let has_one_exit = endless.is_empty() && matches!(&ends[..], [end] if is_return(end));
    let exit = (!has_one_exit).then(|| unify_exits(function, &ends));

    for edges in
        incoming.chunk_by(|a, b| a.target == b.target).filter(|edges| edges.iter().any(is_back))
    {
        let (mut back, forward): (SmallVec<[Edge; 2]>, SmallVec<[Edge; 2]>) =
            edges.iter().copied().partition(is_back);
        if let Some(exit) = exit.filter(|_| endless.contains(back[0].target)) {
            back[0] = add_untaken_exit(function, back[0], exit);
        }
        for edges in [forward, back].into_iter().filter(|edges| edges.len() > 1) {
            edges::funnel(function, &edges);
        }
    }
    split_branch_edges(function);
    function.body.dfg.num_blocks() != blocks
}

/// The blocks that end in a return or a trap, with that instruction.
fn ends(function: &Function) -> Vec<(Block, Inst)> {
    let body = &function.body;
    let last =
        body.layout.blocks().filter_map(|block| Some((block, body.layout.last_inst(block)?)));
    last.filter(|&(_, inst)| !body.dfg.insts[inst].opcode().is_branch()).collect()
}

/// The loop headers from which no path ends. `incoming` is sorted by target.
fn endless_loops(
    incoming: &[Edge],
    ends: &[(Block, Inst)],
    is_back: impl Fn(&Edge) -> bool,
) -> EntitySet<Block> {
    if incoming.is_empty() {
        return EntitySet::new();
    }
    let mut ending = EntitySet::new();
    let mut pending: Vec<Block> = ends.iter().map(|end| end.0).collect();
    while let Some(block) = pending.pop() {
        if ending.insert(block) {
            let first = incoming.partition_point(|edge| edge.target < block);
            let edges = incoming[first..].iter().take_while(|edge| edge.target == block);
            pending.extend(edges.map(|edge| edge.source));
        }
    }
    let mut endless = EntitySet::new();
    endless.extend(
        incoming.iter().filter(|e| !ending.contains(e.target) && is_back(e)).map(|e| e.target),
    );
    endless
}

fn result_types(function: &Function) -> Vec<Type> {
    function.body.signature.returns.iter().map(|result| result.value_type).collect()
}

/// Makes every path end in one new block, so that the wave leaves only when all lanes have. A trap
/// becomes a `trapnz` of 1, which selection knows.
fn unify_exits(function: &mut Function, ends: &[(Block, Inst)]) -> Block {
    let types = result_types(function);
    let exit = edges::new_block(&mut function.body, types.iter().copied());
    let results = function.body.dfg.block_params(exit).to_vec();
    Builder::at_end(function, exit).ins().return_(&results);
    for &(_, end) in ends {
        let returns = function.body.dfg.insts[end].opcode() == Opcode::Return;
        let traps = !returns && !function.facts[end].has(Flags::UNREACHABLE);
        let returned = edges::as_args(function.body.dfg.inst_args(end));
        let mut builder = Builder::before(function, end);
        if traps {
            let always = builder.constant(types::I8, 1);
            builder.ins().trapnz(always, TrapCode::unwrap_user(1));
        }
        let args = if returns { returned } else { edges::undefined(&mut builder, &types) };
        builder.ins().jump(exit, &args);
        function.body.layout.remove_inst(end);
    }
    exit
}

/// Lets an endless loop seem to reach `exit`, and gives what is now its back edge.
fn add_untaken_exit(function: &mut Function, back: Edge, exit: Block) -> Edge {
    let types = result_types(function);
    let jump = back.split(function);
    let args = jump.redirect(&mut function.body, back.target, &[]);
    let mut builder = Builder::before(function, jump.branch);
    let always = builder.constant(types::I8, 1);
    let results = edges::undefined(&mut builder, &types);
    builder.ins().brif(always, back.target, &args, exit, &results);
    function.body.layout.remove_inst(jump.branch);
    edges::leaving(&function.body, jump.source).next().expect("the branch was just added")
}

fn split_branch_edges(function: &mut Function) {
    let all = edges::all(&function.body);
    let mut incoming = SecondaryMap::<Block, u32>::new();
    incoming.resize(function.body.dfg.num_blocks());
    for edge in &all {
        incoming[edge.target] += 1;
    }
    for edge in all {
        let dfg = &function.body.dfg;
        let shared = incoming[edge.target] > 1 || !dfg.block_params(edge.target).is_empty();
        if shared && dfg.insts[edge.branch].opcode() == Opcode::Brif {
            edge.split(function);
        }
    }
}
