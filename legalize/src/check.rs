//! Checks that a function is in legal form.

use crate::Capabilities;
use crate::legal::{is_arithmetic, is_split, is_tuple, moves_words};
use crate::op::Op;
use cranelift_codegen::ir::types::{F16X2, I16X2, I32, I64};
use cranelift_codegen::ir::{Inst, Opcode, Type};
use halfwave_gpu_ir::{Access, AccessKind, AddressSpace, Error, Function, Intrinsic, Result};

/// Checks that `function` holds only what instruction selection takes on a target.
///
/// # Errors
/// An internal error that names the first block parameter or instruction that is not legal.
pub fn check(function: &Function, capabilities: &Capabilities) -> Result<()> {
    let (dfg, layout) = (&function.body.dfg, &function.body.layout);
    for block in layout.blocks() {
        if Some(block) != layout.entry_block() && dfg.block_param_types(block).any(is_split) {
            let message = format!("the parameters of {block} are not in legal form");
            return Err(function.locate(Error::internal(message)));
        }
        for inst in layout.block_insts(block) {
            let has_alias = dfg.inst_values(inst).any(|value| dfg.value_is_alias(value));
            if has_alias || !is_legal(function, capabilities, inst) {
                let message = format!("`{}` is not in legal form", dfg.display_inst(inst));
                return Err(function.locate_at(inst, Error::internal(message)));
            }
        }
    }
    Ok(())
}

fn is_legal(function: &Function, capabilities: &Capabilities, inst: Inst) -> bool {
    use Opcode::*;
    let dfg = &function.body.dfg;
    let type_of = |&value| dfg.value_type(value);
    let operand = dfg.inst_args(inst).first().map_or(I32, type_of);
    let result = dfg.inst_results(inst).first().map_or(I32, type_of);
    let opcode = dfg.insts[inst].opcode();
    if let Some(access) = function.access(inst) {
        return matches!(opcode, Load | Store | Call)
            && is_legal_access(function, capabilities, inst, &access);
    }
    match (opcode, Op::of(function, inst)) {
        (Iconst | F16const | F32const | F64const | SymbolValue | FuncAddr, _) => true,
        (Jump | Return | Trap | Call | CallIndirect, None) => true,
        (Brif | Isplit, _) => !is_split(operand),
        (StackAddr, _) => result == I32,
        (Extractlane, _) => is_tuple(operand),
        (Insertlane | Splat, _) => is_tuple(result),
        (Bitcast, _) => is_held(operand) || is_held(result),
        (_, Some(op)) if is_arithmetic(op) => capabilities.computes(op, operand, result),
        (_, Some(Op::Gpu(intrinsic))) if capabilities.lacks_permute(intrinsic) => false,
        (_, Some(Op::Gpu(Intrinsic::ExtractWord | Intrinsic::InsertWord))) => {
            capabilities.indexes(operand)
        }
        (_, Some(Op::Gpu(intrinsic))) => is_legal_intrinsic(intrinsic, operand, result),
        _ => false,
    }
}

/// Whether `ty` is a legal scalar or a tuple.
fn is_held(ty: Type) -> bool {
    !is_split(ty) || is_tuple(ty)
}

fn is_legal_intrinsic(intrinsic: Intrinsic, operand: Type, result: Type) -> bool {
    use Intrinsic::*;
    match intrinsic {
        WorkgroupSizeX | WorkgroupSizeY | WorkgroupSizeZ | WorkgroupCountX | WorkgroupCountY
        | WorkgroupCountZ | WaveSize | ToFlat | FromFlat | Memcpy | Memmove | Memset | Barrier
        | WaveReduce => false,
        LifetimeStart | LifetimeEnd => false,
        Undef | BufferLoad | StructBufferLoad => is_held(result),
        BufferStore | StructBufferStore => is_held(operand),
        _ if moves_words(intrinsic) => result == I32,
        _ => true,
    }
}

fn is_legal_access(
    function: &Function,
    capabilities: &Capabilities,
    inst: Inst,
    access: &Access,
) -> bool {
    let Access { kind, space, ty, align, .. } = *access;
    if access.atomicity.is_none() {
        return is_held(ty) && !capabilities.is_misaligned(space, ty.bytes(), align);
    }
    space != AddressSpace::Private
        && match kind {
            AccessKind::Load | AccessKind::Store(_) => !is_split(ty),
            AccessKind::Cas { .. } => matches!(ty, I32 | I64),
            AccessKind::Rmw(..) => {
                (!is_split(ty) || matches!(ty, F16X2 | I16X2))
                    && capabilities.updates(access, function.facts[inst].flags)
            }
        }
}
