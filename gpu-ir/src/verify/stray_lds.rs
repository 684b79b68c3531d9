//! Finds an address in LDS that is accessed with no region, and so would reach other memory.

use crate::{AddressSpace, Error, Function, Module, ParamKind, Result};
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Inst, InstructionData, Opcode, Value, ValueDef};

const LDS_POINTER: ParamKind = ParamKind::Pointer(AddressSpace::Lds);

pub(super) fn verify(module: &Module, function: &Function) -> Result<()> {
    let is_in_lds = |&id| module.globals[id].space == AddressSpace::Lds;
    let (body, dfg) = (&function.body, &function.body.dfg);
    if !function.globals.values().flatten().any(is_in_lds)
        && function.params.iter().all(|param| param.kind != LDS_POINTER)
    {
        return Ok(());
    }
    let has_no_region = |&inst: &Inst| {
        dfg.insts[inst]
            .memflags()
            .is_some_and(|flags| dfg.mem_flags[flags].alias_region().is_none())
    };
    let insts = body.layout.blocks().flat_map(|block| body.layout.block_insts(block));
    let (mut graph, mut seen) = (None, EntitySet::<Value>::new());
    for inst in insts.filter(has_no_region) {
        let mut pending = Vec::from_iter(function.access(inst).map(|access| access.address));
        while let Some(value) = pending.pop().map(|value| dfg.resolve_aliases(value)) {
            if !seen.insert(value) {
                continue;
            }
            let is_lds = match dfg.value_def(value) {
                ValueDef::Param(block, index) if Some(block) == body.layout.entry_block() => {
                    function.params[index].kind == LDS_POINTER
                }
                ValueDef::Param(block, index) => {
                    let graph = graph.get_or_insert_with(|| ControlFlowGraph::with_function(body));
                    let edges = graph.pred_iter(block).flat_map(|predecessor| {
                        dfg.insts[predecessor.inst]
                            .branch_destination(&dfg.jump_tables, &dfg.exception_tables)
                    });
                    let edges = edges.filter(|edge| edge.block(&dfg.value_lists) == block);
                    pending.extend(
                        edges.filter_map(|edge| edge.args(&dfg.value_lists).nth(index)?.as_value()),
                    );
                    false
                }
                ValueDef::Result(definition, _) => match dfg.insts[definition] {
                    InstructionData::UnaryGlobalValue { global_value, .. } => {
                        function.globals[global_value].as_ref().is_some_and(is_in_lds)
                    }
                    _ => {
                        pending.extend(possible_bases(function, definition));
                        false
                    }
                },
                ValueDef::Union(..) => false,
            };
            if is_lds {
                let error = Error::invalid("the address is in LDS, but the access does not say so");
                let help = "give it the flags of `aligned_in(AddressSpace::Lds)`, or in text a region numbered 3";
                return Err(function.locate_at(inst, error.with_help(help)));
            }
        }
    }
    Ok(())
}

/// The operands of `inst` that its result points into, if they are addresses.
fn possible_bases(function: &Function, inst: Inst) -> &[Value] {
    let dfg = &function.body.dfg;
    match (dfg.insts[inst].opcode(), dfg.inst_args(inst)) {
        (Opcode::Iadd | Opcode::Uextend | Opcode::Sextend, operands) => operands,
        (Opcode::Select, operands) => &operands[1..],
        // A difference of two addresses is not one.
        (Opcode::Isub, operands) if function.constant(operands[1]).is_some() => &operands[..1],
        _ => &[],
    }
}
