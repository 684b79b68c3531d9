//! Makes a divergent call target, buffer descriptor or register index uniform, with a loop that serves the lanes
//! which share the first one's value.

use super::edges;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Inst, InstBuilder, Opcode, Type, Value, types};
use halfwave_gpu_ir::{Builder, Function, Intrinsic};

/// The positions of `inst`'s operands that the hardware takes only from SGPRs.
pub(crate) fn scalar_operands(
    function: &Function,
    inst: Inst,
) -> impl Iterator<Item = usize> + use<> {
    let callee = (function.body.dfg.insts[inst].opcode() == Opcode::CallIndirect).then_some(0);
    let of_buffer = function.intrinsic(inst).and_then(Intrinsic::uniform_buffer_operands);
    let picks =
        matches!(function.intrinsic(inst), Some(Intrinsic::ExtractWord | Intrinsic::InsertWord));
    callee.into_iter().chain(picks.then_some(1)).chain(of_buffer.into_iter().flatten())
}

/// Puts `call` in such a loop. It stays inside: after the loop, what was read would be divergent.
pub(crate) fn add_waterfall(function: &mut Function, call: Inst) {
    let positions = scalar_operands(function, call);
    let body = &mut function.body;
    let before = body.layout.inst_block(call).expect("the call is in the layout");
    let after = body.dfg.make_block();
    body.layout.split_block(after, call);
    body.layout.remove_inst(call);

    let results = body.dfg.inst_results(call).to_vec();
    let types: Vec<Type> = results.iter().map(|&result| body.dfg.value_type(result)).collect();
    let [header, serving] = [(); 2].map(|()| edges::new_block(body, []));
    let latch = edges::new_block(body, [types::I8].into_iter().chain(types.iter().copied()));
    let params = body.dfg.block_params(latch).to_vec();
    body.dfg.clear_results(call);
    body.dfg.make_inst_results(call, types::INVALID);
    for (&old, &param) in results.iter().zip(&params[1..]) {
        body.dfg.change_to_alias(old, param);
    }
    body.layout.append_inst(call, serving);
    let returned = edges::as_args(body.dfg.inst_results(call));

    let mut builder = Builder::at_end(function, before);
    builder.ins().jump(header, &[]);
    builder.goto_end(header);
    let mut served = None;
    for position in positions {
        let operand = builder.function.body.dfg.inst_args(call)[position];
        builder.function.body.dfg.inst_args_mut(call)[position] =
            read_first_lane(&mut builder, operand, &mut served);
    }
    let mut waiting = vec![builder.constant(types::I8, 0).into()];
    waiting.extend(edges::undefined(&mut builder, &types));
    builder.ins().brif(served.expect("there is an operand"), serving, &[], latch, &waiting);
    builder.goto_end(serving);
    let mut done = vec![builder.constant(types::I8, 1).into()];
    done.extend(returned);
    builder.ins().jump(latch, &done);
    builder.goto_end(latch);
    builder.ins().brif(params[0], after, &[], header, &[]);
}

/// The first lane's `value`. `same` is narrowed to the lanes that have it too.
fn read_first_lane(builder: &mut Builder, value: Value, same: &mut Option<Value>) -> Value {
    let ty = builder.type_of(value);
    let tuple = types::I32.by(ty.bytes() / 4).expect("the operand is whole words");
    let words = builder.bitcast(tuple, value);
    let mut uniform = builder.apply(Intrinsic::Undef, &[], tuple);
    for lane in 0..tuple.lane_count() as u8 {
        let word = if tuple.is_vector() { builder.ins().extractlane(words, lane) } else { words };
        let first = builder.apply(Intrinsic::ReadFirstLane, &[word], types::I32);
        let equal = builder.ins().icmp(IntCC::Equal, word, first);
        *same = Some(same.map_or(equal, |so_far| builder.ins().band(so_far, equal)));
        uniform =
            if tuple.is_vector() { builder.ins().insertlane(uniform, first, lane) } else { first };
    }
    builder.bitcast(ty, uniform)
}
