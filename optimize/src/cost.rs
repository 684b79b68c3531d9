//! A rough measure of code, for the passes that weigh copying or moving it.

use crate::expr::{Expr, words};
use cranelift_codegen::ir::{Inst, Opcode};
use halfwave_gpu_ir::selection::{self, Folding};
use halfwave_gpu_ir::{Function, Intrinsic};

/// What an operation counts for if it becomes a long sequence.
const SLOW: u32 = 12;
/// The same for bf16 arithmetic, with its widening and rounding.
const ROUNDED: u32 = 4;

/// Roughly how many machine instructions `inst` becomes.
pub fn cost(function: &Function, inst: Inst) -> u32 {
    use Intrinsic::*;
    if let Some(Folding::Free | Folding::Coalesced) = selection::folding(function, inst) {
        return 0;
    }
    let dfg = &function.body.dfg;
    let size = dfg.inst_results(inst).first().map_or(1, |&result| words(dfg.value_type(result)));
    size * match Expr::of(function, inst) {
        Expr::Un(Opcode::Sqrt, _) | Expr::Bin(Opcode::Fdiv, ..) => SLOW,
        Expr::Gpu2(Udiv | Sdiv | Urem | Srem | Frem | Bf16Div | Bf16Rem, ..) => SLOW,
        Expr::Gpu1(Exp | Exp10 | Log | Log10 | Bf16Sqrt | Bf16Exp | Bf16Log, _) => SLOW,
        Expr::Gpu1(Sin | Cos | Bf16Sin | Bf16Cos, _) => SLOW,
        Expr::Gpu2(Bf16Add | Bf16Sub | Bf16Mul, ..) | Expr::Gpu3(Bf16Fma | Bf16Fmuladd, ..) => {
            ROUNDED
        }
        _ => 1,
    }
}
