//! Derives a 64-bit remainder from the quotient of the same operands. Each division becomes blocks
//! of its own, which value numbering could not share.

use crate::edit;
use crate::expr::Expr;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Inst, InstBuilder, types};
use halfwave_gpu_ir::analysis::Flow;
use halfwave_gpu_ir::{Builder, Callee, Function, Intrinsic};
use rustc_hash::FxHashMap;

pub fn share_quotients(function: &mut Function, flow: &Flow) {
    use Intrinsic::*;
    if !function.callees.values().any(|callee| matches!(callee, Callee::Intrinsic(Urem | Srem))) {
        return;
    }
    for &block in flow.order() {
        let mut divisions = FxHashMap::default();
        let mut pairs: Vec<[Inst; 2]> = Vec::new();
        for inst in
            function.body.layout.block_insts(block).filter(|&it| function.intrinsic(it).is_some())
        {
            let Expr::Gpu2(intrinsic @ (Udiv | Sdiv | Urem | Srem), a, b) =
                Expr::of(function, inst)
            else {
                continue;
            };
            if function.body.dfg.value_type(a) == types::I64 && function.constant(b).is_none() {
                let (is_signed, divides) =
                    (matches!(intrinsic, Sdiv | Srem), matches!(intrinsic, Udiv | Sdiv));
                match divisions.remove(&(is_signed, !divides, a, b)) {
                    Some(other) => pairs.push(if divides { [inst, other] } else { [other, inst] }),
                    None => _ = divisions.insert((is_signed, divides, a, b), inst),
                }
            }
        }
        for [division, remainder] in pairs {
            if function.body.layout.pp_cmp(remainder, division).is_lt() {
                edit::move_before(&mut function.body, division, remainder);
            }
            function.facts[division] = Default::default();
            let dfg = &function.body.dfg;
            let (&[a, b], quotient) = (dfg.inst_args(division), dfg.first_result(division)) else {
                continue;
            };
            let builder = &mut Builder::before(function, remainder);
            let product = builder.ins().imul(quotient, b);
            let mut rest = builder.ins().isub(a, product);
            // The least number has no quotient by -1, but a remainder.
            if builder.function.intrinsic(division) == Some(Sdiv) {
                let [zero, minus_one] =
                    [0, u64::MAX].map(|bits| builder.constant(types::I64, bits));
                let negates = builder.ins().icmp(IntCC::Equal, b, minus_one);
                rest = builder.ins().select(negates, zero, rest);
            }
            edit::replace(&mut function.body, remainder, rest);
        }
    }
}
