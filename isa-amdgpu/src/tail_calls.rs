//! Refuses a cycle of tail calls. It promises to run in a fixed stack, and each call takes a frame.

use crate::components::components;
use cranelift_codegen::ir::{Inst, InstructionData, Opcode};
use cranelift_codegen::isa::CallConv;
use halfwave_gpu_ir::{Callee, Error, Function, FunctionId, Module, Result, Symbol};
use rustc_hash::FxHashMap;

pub(crate) fn check(module: &Module) -> Result<()> {
    let has_any = |(_, function): &(_, &Function)| tail_calls(function).next().is_some();
    let mut callers: Vec<_> = module.functions.iter().filter(has_any).map(|(id, _)| id).collect();
    if callers.is_empty() {
        return Ok(());
    }
    // A function that the module does not have stands for every indirect callee.
    let indirect = module.functions.next_key();
    let mut callees = FxHashMap::<FunctionId, Vec<FunctionId>>::default();
    for &id in &callers {
        let calls = tail_calls(&module.functions[id]).map(|call| call.1.unwrap_or(indirect));
        let leads_on = |callee: &_| *callee == indirect || callers.binary_search(callee).is_ok();
        callees.insert(id, calls.filter(leads_on).collect());
    }
    let taken = address_taken(module).filter(|id| callers.binary_search(id).is_ok());
    callees.insert(indirect, taken.collect());
    callers.push(indirect);

    let is_cycle = |set: &Vec<FunctionId>| set.len() > 1 || callees[&set[0]].contains(&set[0]);
    let cycles =
        components(&callers, |id| callees[&id].iter().copied()).into_iter().filter(is_cycle);
    let mut calls = cycles.filter_map(|cycle| {
        let function = &module.functions[*cycle.iter().min()?];
        let mut calls = tail_calls(function);
        Some((function, calls.find(|call| cycle.contains(&call.1.unwrap_or(indirect)))?.0))
    });
    let error = Error::unsupported("this tail call may recur, and tail calls take stack")
        .with_help("write a loop, or use `call` if the recursion is shallow");
    calls.next().map_or(Ok(()), |(function, call)| Err(function.locate_at(call, error)))
}

/// Each tail call, with its callee if it is direct.
fn tail_calls(function: &Function) -> impl Iterator<Item = (Inst, Option<FunctionId>)> {
    let body = &function.body;
    let blocks = body.layout.blocks().take_while(|_| body.signature.call_conv == CallConv::Tail);
    blocks.filter_map(|block| {
        let last = body.layout.last_inst(block)?;
        match body.dfg.insts[last] {
            InstructionData::Call { opcode: Opcode::ReturnCall, func_ref, .. }
                if let Callee::Function(callee) = function.callees[func_ref] =>
            {
                Some((last, Some(callee)))
            }
            data => (data.opcode() == Opcode::ReturnCallIndirect).then_some((last, None)),
        }
    })
}

fn address_taken(module: &Module) -> impl Iterator<Item = FunctionId> {
    let in_code = module.functions.values().flat_map(|function| {
        let (dfg, layout) = (&function.body.dfg, &function.body.layout);
        let insts = layout.blocks().flat_map(|block| layout.block_insts(block));
        insts.filter_map(|inst| match dfg.insts[inst] {
            InstructionData::FuncAddr { func_ref, .. }
                if let Callee::Function(id) = function.callees[func_ref] =>
            {
                Some(id)
            }
            _ => None,
        })
    });
    let relocations = module.globals.values().flat_map(|global| &global.relocations);
    in_code.chain(relocations.filter_map(|relocation| match relocation.symbol {
        Symbol::Function(id) => Some(id),
        Symbol::Global(_) => None,
    }))
}
