//! What instruction selection folds away, stated once for the passes that run before it.
//!
//! The optimiser weighs and places code by these facts, and uniformity picks register banks by
//! them. Selection calls the ones that are conditions of its rules. The backend's `selection` test
//! holds it to the rest.

use crate::{Flags, Function, Intrinsic};
use cranelift_codegen::ir::{Inst, Opcode, Type, Value, types};

/// Why an instruction needs no machine instruction of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    /// It is an immediate, an input of the wave, a part of its operand or a source modifier.
    Free,
    /// It puts values side by side. That takes a pack if they share a register.
    Coalesced,
    /// It is a half of its operand, or a part of an address, if it is used as one.
    IntoUser,
}

/// How `inst` is folded, unless it becomes code.
#[inline]
pub fn folding(function: &Function, inst: Inst) -> Option<Folding> {
    use Opcode::*;
    let dfg = &function.body.dfg;
    let ty = || dfg.value_type(dfg.first_result(inst));
    let (folding, applies) = match dfg.insts[inst].opcode() {
        Iconst | F16const | F32const | F64const | StackAddr => (Folding::Free, true),
        Ireduce | Extractlane | Fneg | Fabs => (Folding::Free, true),
        Bitcast => (Folding::Free, !function.is_big_endian(inst)),
        Call => {
            (Folding::Free, dfg.inst_args(inst).is_empty() && function.intrinsic(inst).is_some())
        }
        Iconcat | Insertlane => (Folding::Coalesced, true),
        Uextend => (Folding::IntoUser, ty() == types::I64),
        SymbolValue => (Folding::IntoUser, is_immediate_address(ty())),
        Ushr => {
            let amount = function.constant(dfg.inst_args(inst)[1]);
            (Folding::IntoUser, amount == Some(u64::from(ty().bits() / 2)))
        }
        _ => return None,
    };
    applies.then_some(folding)
}

/// Whether the address of a variable or a stack slot, if it has this type, goes into the offset
/// field of an access. Those of LDS and private memory do.
#[inline]
pub fn is_immediate_address(ty: Type) -> bool {
    ty == types::I32
}

/// The type of the halves of `ty`, if an operand can name them.
#[inline]
pub fn half_type(ty: Type) -> Option<Type> {
    match ty {
        types::I32 => Some(types::I16),
        types::I64 => Some(types::I32),
        _ => None,
    }
}

/// Whether a float product and the sum that uses it may be rounded as one.
#[inline]
pub fn may_contract(function: &Function, product: Inst, sum: Inst) -> bool {
    [product, sum].iter().all(|&inst| function.facts[inst].has(Flags::CONTRACT))
}

/// Whether `inner`, whose result has `uses` uses, becomes a part of its user `outer` on the targets
/// that have the instruction. Selection knows more pairs, but for these it pays to keep the two in
/// one block.
pub fn fuses(function: &Function, inner: Inst, outer: Inst, uses: u32) -> bool {
    use Opcode::*;
    let dfg = &function.body.dfg;
    match (dfg.insts[inner].opcode(), dfg.insts[outer].opcode()) {
        (Ishl, Iadd | Bor) => uses <= 1 && dfg.ctrl_typevar(inner) == types::I32,
        (Fmul, Fadd | Fsub) => uses <= 1 && may_contract(function, inner, outer),
        (Iadd, _) => {
            dfg.insts[outer].memflags().is_some()
                && is_address_part(function, dfg.inst_args(inner)[1])
        }
        _ => false,
    }
}

/// Whether an access takes `term` apart from the rest of its address.
fn is_address_part(function: &Function, term: Value) -> bool {
    let dfg = &function.body.dfg;
    dfg.value_def(term).inst().is_some_and(|inst| {
        matches!(
            dfg.insts[inst].opcode(),
            Opcode::Uextend | Opcode::SymbolValue | Opcode::StackAddr
        )
    })
}

/// When an `i8` result is a truth value, which selection keeps as a lane mask and not as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    /// Always: the instruction compares or classifies.
    Test,
    /// If it is the second result, which is a carry or a flag.
    Flag,
    /// If it is 0 or 1.
    Constant,
    /// If the last two operands are truth values.
    Logic,
}

/// When an `i8` result of `inst` is a truth value, unless it never is.
#[inline]
pub fn truth(function: &Function, inst: Inst) -> Option<Truth> {
    use {Intrinsic::*, Opcode::*};
    Some(match function.body.dfg.insts[inst].opcode() {
        Icmp | Fcmp => Truth::Test,
        UaddOverflow | UsubOverflow => Truth::Flag,
        Iconst => Truth::Constant,
        Band | Bor | Bxor | Select => Truth::Logic,
        _ => match function.intrinsic(inst)? {
            Class | Bf16Class | Bf16Compare => Truth::Test,
            DivScale => Truth::Flag,
            _ => return None,
        },
    })
}
