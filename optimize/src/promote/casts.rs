//! Unoptimised code reaches its variables through flat addresses.

use crate::edit;
use cranelift_codegen::ir::{Inst, InstructionData, Opcode, Value};
use halfwave_gpu_ir::analysis::Flow;
use halfwave_gpu_ir::{AddressSpace, Function, Intrinsic};

/// Makes each flat access of a slot's own address a private one, and says whether there was any.
pub fn bypass_casts(function: &mut Function, flow: &Flow) -> bool {
    let mut changed = false;
    for &block in flow.order() {
        let mut next = function.body.layout.first_inst(block);
        while let Some(inst) = next {
            next = function.body.layout.next_inst(inst);
            if let Some(address) = private_address(function, inst) {
                edit::set_space(function, inst, AddressSpace::Private, address);
                changed = true;
            }
        }
    }
    changed
}

fn private_address(function: &Function, inst: Inst) -> Option<Value> {
    let (InstructionData::Load { arg: flat, .. } | InstructionData::Store { args: [_, flat], .. }) =
        function.body.dfg.insts[inst]
    else {
        return None;
    };
    let cast = function.body.dfg.value_def(flat).inst()?;
    (function.intrinsic(cast)? == Intrinsic::ToFlat).then_some(())?;
    let &[address, space] = function.body.dfg.inst_args(cast) else { return None };
    let is_slot = edit::definition(&function.body, address)?.opcode() == Opcode::StackAddr
        && function.constant(space) == Some(AddressSpace::Private as u64);
    (is_slot && function.access(inst)?.space == AddressSpace::Flat).then_some(address)
}
