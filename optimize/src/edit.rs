//! Small edits of a function's body that several passes make.

use cranelift_codegen::ir::{
    self, Block, BlockArg, BlockCall, DataFlowGraph, Inst, InstructionData, Opcode, Value,
    ValueDef, ValueList,
};
use halfwave_gpu_ir::analysis::{Edge, destinations};
use halfwave_gpu_ir::{AddressSpace, Facts, Flags, Function, Intrinsic, Operands};
use smallvec::SmallVec;

/// The arguments of one edge.
pub type Arguments = SmallVec<[Value; 8]>;

/// The values that `call` passes, without aliases.
pub fn arguments(body: &ir::Function, call: BlockCall) -> Arguments {
    let values = call.args(&body.dfg.value_lists).filter_map(|arg| arg.as_value());
    values.map(|value| body.dfg.resolve_aliases(value)).collect()
}

pub fn block_call(body: &mut ir::Function, block: Block, args: &[Value]) -> BlockCall {
    BlockCall::new(block, args.iter().map(|&arg| BlockArg::Value(arg)), &mut body.dfg.value_lists)
}

pub fn target(body: &ir::Function, call: BlockCall) -> Block {
    call.block(&body.dfg.value_lists)
}

/// The instructions in the layout.
pub fn instructions(body: &ir::Function) -> impl Iterator<Item = Inst> {
    body.layout.blocks().flat_map(|block| body.layout.block_insts(block))
}

pub fn terminator(body: &ir::Function, block: Block) -> Inst {
    body.layout.last_inst(block).expect("a valid block has a terminator")
}

/// Where `block` goes, if it ends in a `jump`.
pub fn jump_of(body: &ir::Function, block: Block) -> Option<BlockCall> {
    match body.dfg.insts[terminator(body, block)] {
        InstructionData::Jump { destination, .. } => Some(destination),
        _ => None,
    }
}

/// Turns a terminator into a `jump`.
pub fn set_jump(body: &mut ir::Function, branch: Inst, destination: BlockCall) {
    body.dfg.insts[branch] = InstructionData::Jump { opcode: Opcode::Jump, destination };
}

/// Makes `edge` go to `block` with `args`.
pub fn redirect(body: &mut ir::Function, edge: Edge, block: Block, args: &[Value]) {
    let call = block_call(body, block, args);
    let dfg = &mut body.dfg;
    let calls = dfg.insts[edge.branch]
        .branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables);
    calls[edge.slot as usize] = call;
}

/// Makes `edge` pass its arguments to `block` instead.
pub fn retarget(body: &mut ir::Function, edge: Edge, block: Block) {
    edge.call(body).set_block(block, &mut body.dfg.value_lists);
}

/// Puts a new block on `edge`, and returns the edge that leaves it.
pub fn split_edge(function: &mut Function, edge: Edge) -> Edge {
    let body = &mut function.body;
    let call = edge.call(body);
    let from = body.dfg.make_block();
    let to = target(body, call);
    body.layout.insert_block(from, to);
    redirect(body, edge, from, &[]);
    let branch =
        body.dfg.make_inst(InstructionData::Jump { opcode: Opcode::Jump, destination: call });
    body.layout.append_inst(branch, from);
    function.lines[branch] = function.lines[edge.branch];
    Edge { from, branch, slot: 0 }
}

/// Removes `inst`, whose only result becomes an alias of `value`.
pub fn replace(body: &mut ir::Function, inst: Inst, value: Value) {
    let result = body.dfg.first_result(inst);
    body.dfg.clear_results(inst);
    body.dfg.change_to_alias(result, value);
    body.layout.remove_inst(inst);
}

/// Removes the parameters of the block that `call` enters, which become aliases of its arguments.
pub fn bind_params(body: &mut ir::Function, call: BlockCall) {
    let (block, args) = (target(body, call), arguments(body, call));
    let params = body.dfg.detach_block_params(block);
    for (index, &arg) in args.iter().enumerate() {
        let param = params.as_slice(&body.dfg.value_lists)[index];
        body.dfg.change_to_alias(param, arg);
    }
}

/// Replaces the `jump` that ends `block` by the code of its target, which has no other edge in.
pub fn absorb_successor(body: &mut ir::Function, block: Block, jump: BlockCall) {
    let next = target(body, jump);
    bind_params(body, jump);
    let branch = terminator(body, block);
    body.layout.remove_inst(branch);
    while let Some(inst) = body.layout.first_inst(next) {
        body.layout.remove_inst(inst);
        body.layout.append_inst(inst, block);
    }
    body.layout.remove_block(next);
}

pub fn move_before(body: &mut ir::Function, inst: Inst, next: Inst) {
    body.layout.remove_inst(inst);
    body.layout.insert_inst(inst, next);
}

/// Replaces aliases among the operands of `inst`, but not those that a branch passes, and gives them.
#[inline(always)]
pub fn resolve_operands(body: &mut ir::Function, inst: Inst) -> &[Value] {
    let dfg = &mut body.dfg;
    if dfg.operands(inst).iter().any(|&operand| dfg.value_is_alias(operand)) {
        replace_aliases(dfg, inst);
    }
    dfg.operands(inst)
}

#[inline(never)]
fn replace_aliases(dfg: &mut DataFlowGraph, inst: Inst) {
    for index in 0..dfg.operands(inst).len() {
        let operand = dfg.operands(inst)[index];
        if dfg.value_is_alias(operand) {
            dfg.inst_args_mut(inst)[index] = dfg.resolve_aliases(operand);
        }
    }
}

/// Replaces aliases among the arguments that `branch` passes.
pub fn resolve_arguments(body: &mut ir::Function, branch: Inst) {
    let dfg = &body.dfg;
    let passes_alias = |call: &BlockCall| {
        call.args(&dfg.value_lists)
            .filter_map(|arg| arg.as_value())
            .any(|it| dfg.value_is_alias(it))
    };
    if destinations(body, branch).iter().any(passes_alias) {
        rename_operands(body, branch, |value| value);
    }
}

/// Replaces each operand of `inst`, less its aliases, by what `rename` gives for it.
pub fn rename_operands(body: &mut ir::Function, inst: Inst, rename: impl Fn(Value) -> Value) {
    let dfg = &mut body.dfg;
    let values: Arguments = dfg.inst_values(inst).map(|v| rename(dfg.resolve_aliases(v))).collect();
    dfg.overwrite_inst_values(inst, values.into_iter());
}

/// The block that defines `value`, unless its instruction is outside the layout.
#[inline]
pub fn home(body: &ir::Function, value: Value) -> Option<Block> {
    match body.dfg.value_def(value) {
        ValueDef::Result(inst, _) => body.layout.inst_block(inst),
        ValueDef::Param(block, _) => Some(block),
        ValueDef::Union(..) => None,
    }
}

/// The instruction that defines `value`, as data.
#[inline]
pub fn definition(body: &ir::Function, value: Value) -> Option<InstructionData> {
    Some(body.dfg.insts[body.dfg.value_def(value).inst()?])
}

/// The facts that stay true whatever the operands: the permissions, without the promises.
pub fn permissions(facts: Facts) -> Facts {
    let kept = Flags::NSZ | Flags::ARCP | Flags::CONTRACT | Flags::AFN | Flags::REASSOC;
    Facts { flags: facts.flags & kept, leading_zeros: 0, ..facts }
}

/// Makes `inst` call `intrinsic` with `args`, whose types may differ from the old ones.
pub fn set_call_arguments(
    function: &mut Function,
    inst: Inst,
    intrinsic: Intrinsic,
    args: &[Value],
) {
    let dfg = &function.body.dfg;
    let types = |values: &[Value]| -> SmallVec<[_; 8]> {
        values.iter().map(|&v| dfg.value_type(v)).collect()
    };
    let (params, results) = (types(args), types(dfg.inst_results(inst)));
    let func_ref = function.import_intrinsic(intrinsic, &params, &results);
    let dfg = &mut function.body.dfg;
    let args = ValueList::from_slice(args, &mut dfg.value_lists);
    dfg.insts[inst] = InstructionData::Call { opcode: Opcode::Call, args, func_ref };
}

/// Makes a load, a store or an atomic of CLIF's own access `address` in `space`.
pub fn set_space(function: &mut Function, inst: Inst, space: AddressSpace, address: Value) {
    let region = space.flags(&mut function.body).alias_region();
    let dfg = &mut function.body.dfg;
    if let Some(flags) = dfg.insts[inst].memflags_mut() {
        // Trap codes mean nothing here, and would multiply the sets of flags.
        let new = dfg.mem_flags[*flags].with_notrap().with_alias_region(region);
        *flags = dfg.mem_flags.insert_unchecked(new);
    }
    let stores = matches!(
        dfg.insts[inst],
        InstructionData::Store { .. } | InstructionData::StoreNoOffset { .. }
    );
    dfg.inst_args_mut(inst)[usize::from(stores)] = address;
}
