//! The verifier: Cranelift's own rules, and these.
//!
//! - Names are unique, and every reference is resolved.
//! - An alias names bytes that the code object keeps.
//! - An intrinsic is declared with a signature of its pattern, and its constants are in range.
//! - A call matches its callee, which is neither a kernel nor a shader.
//! - An address has the type of its address space, and constant memory is not written.
//! - An access through an address in LDS has a region.
//! - An atomic does integer arithmetic only on scalar integers.
//! - A struct argument is the private address of whole words, passed to a callable function.
//! - A kernel returns nothing, and its workgroups fit the hardware.
//! - The side table names only what the module has, and nothing is past a limit of size.

mod dominance;
mod instruction;
mod stock;
mod stray_lds;
mod wording;

use crate::analysis::Graph;
use crate::{
    AddressSpace, Alias, Callee, Error, Function, FunctionKind, Global, Kernel, Linkage, Module,
    ParamKind, Result, StructArgument, Symbol, limits,
};
use cranelift_codegen::ir::AbiParam;
use rustc_hash::FxHashSet;

/// The bytes of an address in a variable's initial value.
const ADDRESS_BYTES: u32 = 8;

/// Checks a linked module.
pub fn verify(module: &Module) -> Result<()> {
    verify_symbols(module)?;
    module.functions.values().try_for_each(|function| verify_function(module, function))
}

/// Checks a module that is just as the LLVM importer gave it. That has checked the types and the
/// form of blocks, so of Cranelift's rules only dominance is left.
pub fn verify_imported(module: &Module) -> Result<()> {
    verify_symbols(module)?;
    let mut graph = Graph::default();
    module.functions.values().try_for_each(|function| {
        verify_with(module, function, |function| {
            // Cranelift words the error.
            if dominance::holds(&function.body, &mut graph) {
                Ok(())
            } else {
                stock::verify(function)
            }
        })
    })
}

fn verify_symbols(module: &Module) -> Result<()> {
    let mut names = FxHashSet::default();
    for (name, line) in module.names() {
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
    for alias in &module.aliases {
        verify_alias(module, alias).map_err(|error| error.at_line(alias.line))?;
    }
    Ok(())
}

/// Checks one function, which may be a rewritten copy of one in `module`.
pub fn verify_function(module: &Module, function: &Function) -> Result<()> {
    verify_with(module, function, stock::verify)?;
    stray_lds::verify(module, function)
}

fn verify_with(
    module: &Module,
    function: &Function,
    verify_body: impl FnOnce(&Function) -> Result<()>,
) -> Result<()> {
    (function.mistake.clone().map_or(Ok(()), Err))
        .and_then(|()| verify_attributes(function))
        .and_then(|()| verify_side_table(module, function))
        .and_then(|()| limits::check_function(function))
        .map_err(|error| function.locate(error))?;
    verify_body(function)?;
    let layout = &function.body.layout;
    for inst in layout.blocks().flat_map(|block| layout.block_insts(block)) {
        instruction::verify(module, function, inst)
            .map_err(|error| function.locate_at(inst, error))?;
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
    limits::ALIGNMENT.check(global.align.into())?;
    require(global.relocations.iter().all(|stored| module.contains(stored.symbol)), || {
        format!("{name:?} holds the address of a symbol that the module does not have")
    })?;
    let mut offsets: Vec<_> = global.relocations.iter().map(|stored| stored.offset).collect();
    offsets.sort_unstable();
    require(offsets.is_sorted_by(|a, b| *b - *a >= ADDRESS_BYTES), || {
        format!("two addresses in {name:?} overlap")
    })?;
    let addresses_end =
        offsets.last().map_or(0, |&last| u64::from(last) + u64::from(ADDRESS_BYTES));
    let end = addresses_end.max(global.data.len() as u64);
    require(end <= u64::from(*size), || format!("{name:?} has more than {size} bytes of data"))?;
    require(global.space != AddressSpace::Lds || end == 0, || {
        format!("{name:?} is in LDS, which has no initial value")
    })
}

fn verify_alias(module: &Module, Alias { name, symbol, part, .. }: &Alias) -> Result<()> {
    require(module.contains(*symbol) && module.linkage(*symbol) != Linkage::Internal, || {
        format!("{name:?} must be an alias of something that the module exports or retains")
    })?;
    let Symbol::Global(id) = *symbol else {
        return require(part.is_none(), || format!("{name:?} cannot name part of a function"));
    };
    let global = &module.globals[id];
    require(global.space != AddressSpace::Lds, || {
        format!("{name:?} cannot be an alias of a variable in LDS, which has no symbol")
    })?;
    require(
        part.as_ref().is_none_or(|part| part.start <= part.end && part.end <= global.size),
        || format!("{name:?} lies outside {:?}", global.name),
    )
}

fn verify_attributes(function: &Function) -> Result<()> {
    let signature = &function.body.signature;
    require(function.body.layout.entry_block().is_some(), || "the function has no body".into())?;
    require(function.align.is_power_of_two(), || "its alignment is not a power of two".into())?;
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
    let Some(kernel) = function.kernel() else { return Ok(()) };
    require(signature.returns.is_empty(), || "a kernel cannot return a value".into())?;
    verify_workgroups(kernel)
}

fn verify_workgroups(kernel: &Kernel) -> Result<()> {
    let (most, limit) = (kernel.max_workgroup_size, Kernel::WORKGROUP_LIMIT);
    let exact = kernel.workgroup_size.map(Kernel::with_workgroup_size);
    let launched = exact.map_or(most, |exact| exact.max_workgroup_size);
    require([most, launched].iter().all(|size| (1..=limit).contains(size)), || {
        format!("a workgroup has 1 to {limit} work-items")
    })?;
    require(launched <= most, || {
        "the kernel's `workgroup_size` is larger than its `max_workgroup_size`".into()
    })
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
