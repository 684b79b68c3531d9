//! Which floating-point operations the scalar unit has.

use cranelift_codegen::ir::types::{F16, F32, I32};
use cranelift_codegen::ir::{Inst, Opcode as Clif};
use halfwave_gpu_ir::{Function, Intrinsic};
use halfwave_machine_code::{Opcode, Target};

/// The scalar instruction that computes `inst`. A function that may change the mode uses none.
pub(crate) fn opcode(function: &Function, inst: Inst, target: Target) -> Option<Opcode> {
    use {Intrinsic::*, Opcode::*};
    if !target.has(SAddF32) || function.is_strict {
        return None;
    }
    let dfg = &function.body.dfg;
    let from = dfg.value_type(*dfg.inst_args(inst).first()?);
    let to = dfg.value_type(*dfg.inst_results(inst).first()?);
    let [half, single] = match (dfg.insts[inst].opcode(), from, to) {
        (Clif::FcvtFromSint, I32, F32) => return Some(SCvtF32I32),
        (Clif::FcvtFromUint, I32, F32) => return Some(SCvtF32U32),
        (Clif::FcvtToSintSat, F32, I32) => return Some(SCvtI32F32),
        (Clif::FcvtToUintSat, F32, I32) => return Some(SCvtU32F32),
        (Clif::Fpromote, F16, F32) => return Some(SCvtF32F16),
        (Clif::Fdemote, F32, F16) => return Some(SCvtF16F32),
        (Clif::Fadd, ..) => [SAddF16, SAddF32],
        (Clif::Fsub, ..) => [SSubF16, SSubF32],
        (Clif::Fmul, ..) => [SMulF16, SMulF32],
        (Clif::Floor, ..) => [SFloorF16, SFloorF32],
        (Clif::Ceil, ..) => [SCeilF16, SCeilF32],
        (Clif::Trunc, ..) => [STruncF16, STruncF32],
        (Clif::Nearest, ..) => [SRndneF16, SRndneF32],
        _ => match function.intrinsic(inst)? {
            Minnum | Minimumnum => [SMinF16, SMinF32],
            Maxnum | Maximumnum => [SMaxF16, SMaxF32],
            _ => return None,
        },
    };
    match to {
        F16 => Some(half),
        F32 => Some(single),
        _ => None,
    }
}
