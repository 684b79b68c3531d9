//! A function that only passes its parameters on can take its callee's body, in place of a copy.
//! Each of clang's OpenCL kernels is one until it is optimised.

use crate::edit;
use cranelift_codegen::ir::{Inst, InstBuilder, Opcode, TrapCode};
use halfwave_gpu_ir::{Builder, Function, StructArgument};
use std::mem::swap;

/// Whether `caller` is no more than `call`, and `callee`'s body means the same in it.
pub fn forwards(caller: &Function, call: Inst, callee: &Function) -> bool {
    let (dfg, layout) = (&caller.body.dfg, &caller.body.layout);
    let Some(entry) = layout.entry_block() else { return false };
    let last = edit::terminator(&caller.body, entry);
    let signatures = [caller, callee].map(|function| &function.body.signature);
    layout.block_insts(entry).eq([call, last])
        && layout.last_block() == Some(entry)
        && dfg.insts[last].opcode() == Opcode::Return
        && dfg.inst_args(call) == dfg.block_params(entry)
        && dfg.inst_args(last) == dfg.inst_results(call)
        && signatures.iter().flat_map(|it| &it.params).all(|it| StructArgument::of(it).is_none())
}

/// Leaves the callee only a trap, so nothing else may name it.
pub fn take_body(caller: &mut Function, call: Inst, callee: &mut Function) {
    let line = caller.lines[call];
    swap(&mut caller.body, &mut callee.body);
    swap(&mut caller.body.signature, &mut callee.body.signature);
    swap(&mut caller.callees, &mut callee.callees);
    swap(&mut caller.globals, &mut callee.globals);
    swap(&mut caller.facts, &mut callee.facts);
    swap(&mut caller.lines, &mut callee.lines);
    let end = callee.body.layout.next_inst(call).expect("the call is followed by a return");
    Builder::before(callee, call).ins().trap(TrapCode::unwrap_user(1));
    callee.body.layout.remove_inst(call);
    callee.body.layout.remove_inst(end);
    for inst in edit::instructions(&caller.body) {
        if caller.lines[inst] == 0 {
            caller.lines[inst] = line;
        }
    }
}
