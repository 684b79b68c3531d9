//! The verifier: Cranelift's own rules, and these.
//!
//! - Names are unique, and every reference is resolved.
//! - An intrinsic is declared with a signature of its pattern, and its constants are in range.
//! - A call matches its callee, which is neither a kernel nor a shader.
//! - An address has the type of its address space, and constant memory is not written.
//! - A struct argument is the private address of whole words, passed to a callable function.
//! - A kernel returns nothing, and its workgroups fit the hardware.
//! - The side table names only what the module has, and nothing is past a limit of size.

use crate::{
    AccessKind, AddressSpace, Callee, Error, Function, FunctionKind, Global, Intrinsic, Kernel,
    Module, ParamKind, Result, Slot, StructArgument, Symbol, limits,
};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::entities::AnyEntity;
use cranelift_codegen::ir::{AbiParam, FuncRef, Inst, InstBuilder, InstructionData, Opcode, Value};
use cranelift_codegen::settings;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;

static DEFAULT_FLAGS: LazyLock<settings::Flags> =
    LazyLock::new(|| settings::Flags::new(settings::builder()));

/// Cranelift's verifier goes over a block's parameters once for each of its instructions. Where the
/// parameters are many, this moves the instructions to a new block, which keeps verifying linear.
pub fn isolate_long_parameter_lists(function: &mut Function) {
    const LONGEST_LIST: usize = 32;
    let body = &mut function.body;
    let mut next = body.layout.entry_block().and_then(|entry| body.layout.next_block(entry));
    while let Some(block) = next {
        next = body.layout.next_block(block);
        if body.dfg.block_is_valid(block)
            && body.dfg.num_block_params(block) > LONGEST_LIST
            && let Some(first) = body.layout.first_inst(block)
        {
            let rest = body.dfg.make_block();
            body.layout.split_block(rest, first);
            FuncCursor::new(body).at_bottom(block).ins().jump(rest, &[]);
        }
    }
}

/// Checks a linked module.
pub fn verify(module: &Module) -> Result<()> {
    let mut names = FxHashSet::default();
    for symbol in module.symbols() {
        let name = module.name(symbol);
        let line = match symbol {
            Symbol::Function(id) => module.functions[id].line,
            Symbol::Global(id) => module.globals[id].line,
        };
        require(!name.is_empty() && !name.contains('\0'), || {
            format!("{name:?} cannot be a symbol's name: it is empty or holds a NUL")
        })
        .and_then(|()| require(names.insert(name), || format!("{name:?} is defined twice")))
        .map_err(|error| error.at_line(line))?;
    }
    for kernel in module.functions.values().filter(|function| function.kernel().is_some()) {
        let descriptor = format!("{}.kd", kernel.name);
        require(!names.contains(descriptor.as_str()), || {
            format!("{descriptor:?} is defined, but the kernel's descriptor needs that name")
        })
        .map_err(|error| kernel.locate(error))?;
    }
    for global in module.globals.values() {
        verify_global(module, global).map_err(|error| error.at_line(global.line))?;
    }
    module.functions.values().try_for_each(|function| verify_function(module, function))
}

/// Checks one function, which may be a rewritten copy of one in `module`.
pub fn verify_function(module: &Module, function: &Function) -> Result<()> {
    verify_attributes(function)
        .and_then(|()| verify_side_table(module, function))
        .and_then(|()| limits::check_function(function))
        .map_err(|error| function.locate(error))?;
    if let Err(errors) = cranelift_codegen::verify_function(&function.body, &*DEFAULT_FLAGS) {
        let first = &errors.0[0];
        let place = first.context.clone().unwrap_or_else(|| first.location.to_string());
        let error = Error::invalid(format!("{}, at `{place}`", first.message));
        return Err(match first.location {
            AnyEntity::Inst(inst) => function.locate(error.at_line(function.lines[inst])),
            _ => function.locate(error),
        });
    }
    let layout = &function.body.layout;
    for inst in layout.blocks().flat_map(|block| layout.block_insts(block)) {
        verify_inst(module, function, inst).map_err(|error| function.locate_at(inst, error))?;
    }
    Ok(())
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(message())) }
}

fn verify_global(module: &Module, global: &Global) -> Result<()> {
    let Global { name, size, .. } = global;
    require(!matches!(global.space, AddressSpace::Flat | AddressSpace::Private), || {
        format!("{name:?} must be in global or constant memory, or in LDS")
    })?;
    require(global.align.is_power_of_two(), || {
        format!("the alignment of {name:?} is not a power of two")
    })?;
    limits::check_placement(global.align.ilog2(), || format!("{name:?}"))?;
    require(global.relocations.iter().all(|stored| module.contains(stored.symbol)), || {
        format!("{name:?} holds the address of a symbol that the module does not have")
    })?;
    let mut offsets: Vec<_> = global.relocations.iter().map(|stored| stored.offset).collect();
    offsets.sort_unstable();
    require(offsets.is_sorted_by(|a, b| *b - *a >= 8), || {
        format!("two addresses in {name:?} overlap")
    })?;
    let ends = global.relocations.iter().map(|relocation| u64::from(relocation.offset) + 8);
    let end = ends.fold(global.data.len() as u64, u64::max);
    require(end <= u64::from(*size), || format!("{name:?} has more than {size} bytes of data"))?;
    require(global.space != AddressSpace::Lds || end == 0, || {
        format!("{name:?} is in LDS, which has no initial value")
    })
}

fn verify_attributes(function: &Function) -> Result<()> {
    let signature = &function.body.signature;
    require(function.body.layout.entry_block().is_some(), || "the function has no body".into())?;
    require(
        function.params.len() == signature.params.len()
            && function.scalar_results.len() == signature.returns.len(),
        || "the attributes of parameters or results do not match the signature".into(),
    )?;
    for (index, (param, abi)) in function.params.iter().zip(&signature.params).enumerate() {
        let space = match param.kind {
            ParamKind::Value => continue,
            ParamKind::Pointer(space) => space,
            ParamKind::ByReference(_) => {
                require(function.kernel().is_some(), || {
                    format!("parameter {index} is by reference, which only kernels have")
                })?;
                AddressSpace::Constant
            }
        };
        require(abi.value_type == space.pointer_type(), || {
            format!(
                "parameter {index} is a {} pointer, so it is {}",
                space.name(),
                space.pointer_type()
            )
        })?;
    }
    require(
        function.kind == FunctionKind::Callable
            || signature.params.iter().all(|p| StructArgument::of(p).is_none()),
        || "only a callable function has `sarg` parameters".into(),
    )?;
    let mut signatures = function.body.dfg.signatures.values().chain([signature]);
    signatures
        .try_for_each(|signature| signature.params.iter().try_for_each(verify_struct_argument))?;
    if let Some(kernel) = function.kernel() {
        require(signature.returns.is_empty(), || "a kernel cannot return a value".into())?;
        let exact = kernel.workgroup_size.map(Kernel::with_workgroup_size);
        let sizes = [Some(kernel), exact.as_ref()].into_iter().flatten();
        let limit = Kernel::WORKGROUP_LIMIT;
        require(sizes.into_iter().all(|k| (1..=limit).contains(&k.max_workgroup_size)), || {
            format!("a workgroup has 1 to {limit} work-items")
        })?;
        require(exact.is_none_or(|k| k.max_workgroup_size <= kernel.max_workgroup_size), || {
            "the kernel's `workgroup_size` is larger than its `max_workgroup_size`".into()
        })?;
    }
    Ok(())
}

fn verify_side_table(module: &Module, function: &Function) -> Result<()> {
    let callees = function.callees.values().filter_map(|callee| match *callee {
        Callee::Function(id) => Some(Symbol::Function(id)),
        _ => None,
    });
    let variables = function.globals.values().flatten().map(|&id| Symbol::Global(id));
    require(callees.chain(variables).all(|symbol| module.contains(symbol)), || {
        "the function refers to a function or variable that the module does not have".into()
    })?;
    let of_params = function.params.iter().map(|param| param.align_log2);
    let mut alignments = of_params.chain(function.facts.values().map(|facts| facts.align_log2));
    require(alignments.all(|log2| u32::from(log2) < u32::BITS), || {
        "a promised alignment does not fit in 32 bits".into()
    })
}

fn verify_struct_argument(param: &AbiParam) -> Result<()> {
    let Some(StructArgument { size }) = StructArgument::of(param) else { return Ok(()) };
    let is_private = param.value_type == AddressSpace::Private.pointer_type();
    require(is_private && size > 0 && size.is_multiple_of(StructArgument::UNIT), || {
        format!("`{param}` must be an i32, with a size that is a positive multiple of 4")
    })
}

fn verify_inst(module: &Module, function: &Function, inst: Inst) -> Result<()> {
    let dfg = &function.body.dfg;
    let data = &dfg.insts[inst];
    match *data {
        InstructionData::Call { opcode, func_ref, .. } => {
            verify_reference(module, function, func_ref, opcode)?;
            if let Some(intrinsic) = function.intrinsic(inst) {
                verify_constants(function, intrinsic, dfg.inst_args(inst))?;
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
        verify_address(function, access.address, access.space)?;
        require(access.space != AddressSpace::Constant || access.kind == AccessKind::Load, || {
            "constant memory cannot be written".into()
        })?;
        require(access.atomicity.is_none() || access.ty.bits() <= 128, || {
            format!("an atomic access cannot have type {}", access.ty)
        })?;
    } else if data.memflags().is_some() && data.opcode() != Opcode::Bitcast {
        return Err(Error::invalid("the alias region's number is not an address space")
            .with_help("use 0 (flat), 1 (global), 3 (LDS), 4 (constant) or 5 (private)"));
    }
    Ok(())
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
        _ => {
            let name = data.name.display(Some(&function.body.params));
            Err(Error::invalid(format!("{name} is not an intrinsic or a function of the module"))
                .with_help("halfwave does not link: define the function in the same module"))
        }
    }
}

fn verify_constants(function: &Function, intrinsic: Intrinsic, args: &[Value]) -> Result<()> {
    let info = intrinsic.info();
    let mut addresses = args.iter();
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
        if meaning != "space" {
            continue;
        }
        let space = AddressSpace::from_code(code).ok_or_else(invalid)?;
        if matches!(intrinsic, Intrinsic::Aperture | Intrinsic::ToFlat | Intrinsic::FromFlat) {
            require(matches!(space, AddressSpace::Lds | AddressSpace::Private), || {
                format!("%{} takes the space 3 (LDS) or 5 (private)", info.name)
            })?;
        } else if let Some(&address) = addresses.next() {
            verify_address(function, address, space)?;
        }
    }
    Ok(())
}
