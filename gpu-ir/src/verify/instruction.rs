//! The rules for calls, addresses and accesses, on instructions that Cranelift has accepted.

use super::require;
use crate::intrinsic::SPACE;
use crate::{
    Access, AccessKind, AddressSpace, Callee, Constraints, Effect, Error, Function, FunctionKind,
    Intrinsic, Module, Result, RmwOp, Slot, StructArgument,
};
use cranelift_codegen::ir::{AbiParam, FuncRef, Inst, InstructionData, Opcode, Type, Value, types};

/// The widest tuple that an instruction takes.
const ASSEMBLY_OPERAND_BYTES: u32 = 128;

pub(super) fn verify(module: &Module, function: &Function, inst: Inst) -> Result<()> {
    let dfg = &function.body.dfg;
    let data = &dfg.insts[inst];
    match *data {
        InstructionData::Call { opcode, func_ref, .. } => {
            verify_reference(module, function, func_ref, opcode)?;
            if let Some(intrinsic) = function.intrinsic(inst) {
                verify_constants(function, intrinsic, dfg.inst_args(inst))?;
                verify_intrinsic(module, function, inst, intrinsic)?;
            }
        }
        InstructionData::FuncAddr { opcode, func_ref } => {
            verify_reference(module, function, func_ref, opcode)?;
        }
        InstructionData::UnaryGlobalValue { opcode: Opcode::SymbolValue, global_value } => {
            let id = function.globals[global_value];
            let id = id.ok_or_else(|| Error::invalid(format!("{global_value} is not resolved")))?;
            return verify_address(function, dfg.first_result(inst), module.globals[id].space);
        }
        _ => {}
    }
    if let Some(access) = function.access(inst) {
        verify_access(function, &access)?;
    } else if data.memflags().is_some() && data.opcode() != Opcode::Bitcast {
        return Err(Error::invalid("the alias region's number is not an address space")
            .with_help("use 0 (flat), 1 (global), 3 (LDS), 4 (constant) or 5 (private)"));
    }
    Ok(())
}

fn verify_access(function: &Function, access: &Access) -> Result<()> {
    verify_address(function, access.address, access.space)?;
    if access.kind != AccessKind::Load {
        verify_writable(access.space)?;
    }
    if let AccessKind::Rmw(op, _) = access.kind {
        verify_update(op, access.ty)?;
    }
    require(access.atomicity.is_none() || access.ty.bits() <= 128, || {
        format!("an atomic access cannot have type {}", access.ty)
    })
}

fn verify_update(op: RmwOp, ty: Type) -> Result<()> {
    require(op == RmwOp::Xchg || op.is_float() || ty.is_int(), || {
        format!("the atomic operation {} takes an integer, not {ty}", op.name())
    })
}

/// The rules that the row of `intrinsic` cannot state.
fn verify_intrinsic(
    module: &Module,
    function: &Function,
    inst: Inst,
    intrinsic: Intrinsic,
) -> Result<()> {
    let dfg = &function.body.dfg;
    let (args, results) = (dfg.inst_args(inst), dfg.inst_results(inst));
    match intrinsic {
        Intrinsic::Asm | Intrinsic::AsmVolatile => {
            let number = function.constant(args[0]).unwrap_or_default() as usize;
            let missing = || Error::invalid(format!("the module has no `asm` statement {number}"));
            let Constraints { results: gives, arguments: takes, .. } =
                module.assembly.get(number).ok_or_else(missing)?.parse_constraints()?;
            require((takes.len(), gives.len()) == (args.len() - 1, results.len()), || {
                format!("the statement has {} arguments and {} results", takes.len(), gives.len())
            })?;
            let fits = |&value: &Value| dfg.value_type(value).bytes() <= ASSEMBLY_OPERAND_BYTES;
            require(args.iter().chain(results).all(fits), || {
                format!("an operand of inline assembly has at most {ASSEMBLY_OPERAND_BYTES} bytes")
            })
        }
        Intrinsic::SetMode => require(function.is_strict, || {
            "a function that changes the mode must be `strict`".into()
        }),
        Intrinsic::WaveReduce => {
            let (op, ty) =
                (function.constant(args[1]).and_then(RmwOp::from_code), dfg.value_type(args[0]));
            require(op.is_some_and(|op| op.can_reduce() && op.is_float() == ty.is_float()), || {
                format!("a wave cannot reduce {ty} by this operation")
            })
        }
        _ => match function.buffer_access(inst).map(|access| access.kind) {
            Some(AccessKind::Rmw(op, value)) => verify_update(op, dfg.value_type(value)),
            _ => Ok(()),
        },
    }
}

fn verify_writable(space: AddressSpace) -> Result<()> {
    require(space != AddressSpace::Constant, || "constant memory cannot be written".into())
}

fn verify_address(function: &Function, address: Value, space: AddressSpace) -> Result<()> {
    require(function.body.dfg.value_type(address) == space.pointer_type(), || {
        format!("an address in {} memory must be {}", space.name(), space.pointer_type())
    })
}

fn verify_reference(
    module: &Module,
    function: &Function,
    reference: FuncRef,
    opcode: Opcode,
) -> Result<()> {
    let data = &function.body.dfg.ext_funcs[reference];
    let declared = &function.body.dfg.signatures[data.signature];
    match function.callees[reference] {
        Callee::Intrinsic(intrinsic) => {
            let info = intrinsic.info();
            require(opcode == Opcode::Call, || format!("%{} can only be called", info.name))?;
            require(info.accepts(declared), || {
                format!("%{} is declared as {declared}, but its signature is {info}", info.name)
            })
            .map_err(|error| {
                match declared.params.first().map(|it| it.value_type.lane_type()) {
                    Some(types::F32) if intrinsic.is_bf16() => {
                        error.with_help("a bf16 is an i16: round a float with `bf16_from_float`")
                    }
                    Some(types::F64) if info.effect == Effect::Elementwise => {
                        error.with_help("for functions of f64, link AMD's ocml.bc")
                    }
                    _ => error,
                }
            })
        }
        Callee::Function(id) => {
            let callee = &module.functions[id];
            let defined = &callee.body.signature;
            let same = |a: &[AbiParam], b: &[AbiParam]| {
                let passed = |p: &AbiParam| (p.value_type, StructArgument::of(p));
                a.iter().map(passed).eq(b.iter().map(passed))
            };
            require(callee.kind == FunctionKind::Callable, || {
                format!("{:?} is an entry point, and cannot be called", callee.name)
            })?;
            require(
                same(&declared.params, &defined.params)
                    && same(&declared.returns, &defined.returns),
                || format!("{:?} is declared as {declared}, but defined as {defined}", callee.name),
            )
        }
        Callee::Unresolved => {
            let name = data.name.display(Some(&function.body.params)).to_string();
            let help = if name.starts_with("%gpu_") || name.starts_with("%bf16_") {
                "names that start with %gpu_ or %bf16_ are those of intrinsics: check its spelling"
            } else {
                "define the function in the same module, or link a library that does"
            };
            Err(Error::invalid(format!("{name} is not an intrinsic or a function of the module"))
                .with_help(help))
        }
    }
}

fn verify_constants(function: &Function, intrinsic: Intrinsic, args: &[Value]) -> Result<()> {
    let info = intrinsic.info();
    // Each space is that of the next address, and the addresses come first.
    let mut addresses = args.iter().enumerate();
    for (slot, &arg) in info.params.iter().zip(args) {
        let Slot::Constant(meaning, most) = *slot else { continue };
        let invalid = || {
            let name = info.name;
            Error::invalid(format!(
                "the {meaning} of %{name} must be a valid constant, at most {most}"
            ))
        };
        let code =
            function.constant(arg).filter(|&code| code <= most.into()).ok_or_else(invalid)?;
        if *slot != SPACE {
            continue;
        }
        let space = AddressSpace::from_code(code).ok_or_else(invalid)?;
        if matches!(intrinsic, Intrinsic::Aperture | Intrinsic::ToFlat | Intrinsic::FromFlat) {
            require(matches!(space, AddressSpace::Lds | AddressSpace::Private), || {
                format!("%{} takes the space 3 (LDS) or 5 (private)", info.name)
            })?;
        } else if let Some((index, &address)) = addresses.next() {
            verify_address(function, address, space)?;
            if index == 0
                && matches!(intrinsic, Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)
            {
                verify_writable(space)?;
            }
        }
    }
    Ok(())
}
