//! Edges of a CLIF function, and ways to reroute them.

use cranelift_codegen::ir::{self, Block, BlockArg, BlockCall, Inst, InstBuilder, Type, Value};
use halfwave_gpu_ir::{Builder, Function, Intrinsic};

/// One way out of a block.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub source: Block,
    pub target: Block,
    pub branch: Inst,
    index: usize,
}

/// The edges that leave `source`.
pub(super) fn leaving(body: &ir::Function, source: Block) -> impl Iterator<Item = Edge> + '_ {
    let dfg = &body.dfg;
    body.layout.last_inst(source).into_iter().flat_map(move |branch| {
        let calls = dfg.insts[branch].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
        let edge = move |(index, call): (usize, &BlockCall)| Edge {
            source,
            target: call.block(&dfg.value_lists),
            branch,
            index,
        };
        calls.iter().enumerate().map(edge)
    })
}

/// Every edge of the function.
pub(super) fn all(body: &ir::Function) -> Vec<Edge> {
    let mut edges = Vec::with_capacity(2 * body.dfg.num_blocks());
    body.layout.blocks().for_each(|block| edges.extend(leaving(body, block)));
    edges
}

/// A new block with parameters of these types.
pub(super) fn new_block(body: &mut ir::Function, params: impl IntoIterator<Item = Type>) -> Block {
    let block = body.dfg.make_block();
    body.layout.append_block(block);
    for ty in params {
        body.dfg.append_block_param(block, ty);
    }
    block
}

pub(super) fn param_types(body: &ir::Function, block: Block) -> Vec<Type> {
    body.dfg.block_params(block).iter().map(|&param| body.dfg.value_type(param)).collect()
}

pub(super) fn as_args(values: &[Value]) -> Vec<BlockArg> {
    values.iter().map(|&value| value.into()).collect()
}

/// An undefined value of each type.
pub(super) fn undefined(builder: &mut Builder, types: &[Type]) -> Vec<BlockArg> {
    types.iter().map(|&ty| builder.apply(Intrinsic::Undef, &[], ty).into()).collect()
}

impl Edge {
    /// Sends the edge to `block` with `args`, and gives the arguments that it had.
    pub fn redirect(
        self,
        body: &mut ir::Function,
        block: Block,
        args: &[BlockArg],
    ) -> Vec<BlockArg> {
        let dfg = &mut body.dfg;
        let call = dfg.block_call(block, args);
        let calls = dfg.insts[self.branch]
            .branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables);
        std::mem::replace(&mut calls[self.index], call).args(&dfg.value_lists).collect()
    }

    /// Puts a block of its own on the edge, and gives the edge that leaves it.
    pub fn split(self, function: &mut Function) -> Self {
        let source = new_block(&mut function.body, []);
        let args = self.redirect(&mut function.body, source, &[]);
        let branch = Builder::at_end(function, source).ins().jump(self.target, &args);
        Self { source, target: self.target, branch, index: 0 }
    }
}

/// Makes `edges`, which share a target, meet in a new block that jumps to it.
pub(super) fn funnel(function: &mut Function, edges: &[Edge]) {
    let target = edges[0].target;
    let types = param_types(&function.body, target);
    let meeting = new_block(&mut function.body, types);
    for edge in edges {
        let args = edge.redirect(&mut function.body, meeting, &[]);
        edge.redirect(&mut function.body, meeting, &args);
    }
    let args = as_args(function.body.dfg.block_params(meeting));
    Builder::at_end(function, meeting).ins().jump(target, &args);
}
