//! Puts the functions of a module together, and describes its kernels to the runtime.

use crate::budget;
use crate::pipeline::Generated;
use crate::plan::{self, Needs, Plan};
use crate::{line_table, scratch};
use cranelift_entity::SecondaryMap;
use halfwave_gpu_ir::{Alias, Error, Function, Module, Result};
use halfwave_machine_code::object::{
    self, Argument, Descriptor, Input, LineTable, Program, WriteError,
};
use halfwave_machine_code::{Resources, SpecialSgprs, Target};

/// A compiled module.
#[derive(Clone, Debug)]
pub struct Compiled {
    code_object: Vec<u8>,
    program: Program,
    lines: Option<LineTable>,
    functions: Vec<FunctionInfo>,
}

/// What a compiled function takes. The counts cover all that it calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionInfo {
    /// Its symbol.
    pub name: String,
    /// Whether it is a kernel.
    pub is_kernel: bool,
    /// Scalar registers, with `vcc` and the others that the hardware adds.
    pub sgprs: u32,
    /// Vector registers.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
    /// The fixed LDS of a workgroup, in bytes.
    pub lds_bytes: u32,
    /// The private memory of a work-item, in bytes. Recursion may take more.
    pub scratch_bytes: u32,
    /// How many of its waves fit on a SIMD.
    pub occupancy: u32,
    /// The size of its own code.
    pub code_bytes: u64,
    /// For a kernel, where each argument goes, and then each hidden one that it reads.
    pub arguments: Vec<Argument>,
    /// For a kernel, the size of the argument segment.
    pub argument_bytes: u32,
}

impl Compiled {
    /// The loadable HSA code object.
    pub fn code_object(&self) -> &[u8] {
        &self.code_object
    }

    /// The same code as a file for an assembler.
    pub fn assembly(&self) -> String {
        self.program
            .assembly_with(self.lines.as_ref())
            .expect("the program has been encoded already")
    }

    /// The functions that were kept, in the module's order.
    pub fn functions(&self) -> &[FunctionInfo] {
        &self.functions
    }

    /// The function whose symbol is `name`, if it was kept.
    pub fn function(&self, name: &str) -> Option<&FunctionInfo> {
        self.functions.iter().find(|function| function.name == name)
    }
}

/// What a function and its callees use, but for the stack.
#[derive(Clone, Copy, Default)]
struct Usage {
    sgprs: u32,
    vgprs: u32,
    agprs: u32,
    vcc: bool,
    recursion: bool,
}

impl Usage {
    fn union(self, other: Self) -> Self {
        Self {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            vcc: self.vcc || other.vcc,
            recursion: self.recursion || other.recursion,
        }
    }
}

pub(crate) fn link(
    module: &Module,
    mut plan: Plan,
    generated: Vec<Generated>,
    target: Target,
    with_lines: bool,
) -> Result<Compiled> {
    let lines_of =
        generated.iter().map(|it| (module.functions[it.id].line, &it.finished.lines[..]));
    let lines = with_lines.then(|| line_table::build(&module.sources, lines_of));
    let lines = lines.filter(|table| !table.files.is_empty());
    let (mut usages, mut frames) = (SecondaryMap::new(), SecondaryMap::new());
    for &Generated { id, ref finished, ref frame, .. } in &generated {
        let (vcc, recursion) = (finished.uses_vcc, plan.calls.is_recursive(id));
        usages[id] = Usage {
            sgprs: finished.sgprs,
            vgprs: finished.vgprs,
            agprs: finished.agprs,
            vcc,
            recursion,
        };
        frames[id] = frame.bytes;
    }
    let usages = plan.calls.accumulate(&usages, Usage::union);
    let stacks = plan.calls.stack_depths(&frames);

    let mut program = Program {
        data: std::mem::take(&mut plan.data),
        aliases: module.aliases.iter().map(|written| alias(written, &plan)).collect(),
        printf_formats: module.printf_formats.clone(),
        ..Program::new(target, Vec::new())
    };
    let (mut functions, mut code) = (Vec::new(), Vec::new());
    for generated in generated {
        let (id, function) = (generated.id, &module.functions[generated.id]);
        let launched = plan.as_launched(function, target);
        // With recursion the depth is only a guess, and no reason to refuse.
        let stack =
            if usages[id].recursion { stacks[id].min(scratch::SCRATCH_LIMIT) } else { stacks[id] };
        let descriptor = Descriptor {
            lds_bytes: plan.lds.bytes(id),
            scratch_bytes: scratch::check_size(stack.into())
                .map_err(|error| function.locate(error))?,
            kernarg_bytes: generated.arguments.bytes,
            cumode: launched.cumode,
            ..complete(generated.frame.descriptor, function, plan.needs[id], usages[id], target)
        };
        let kernel = function.kernel().map(|kernel| object::Kernel {
            descriptor,
            arguments: generated.arguments.list,
            kernarg_alignment: generated.arguments.alignment,
            max_workgroup_size: kernel.max_workgroup_size,
            required_workgroup_size: kernel.workgroup_size,
            uniform_workgroups: kernel.uniform_workgroups,
        });
        let (name, linkage) = (function.name.clone(), plan::linkage(function.linkage));
        let alignment = plan::alignment(&name, function.align).map_err(|e| function.locate(e))?;
        let written = object::Function {
            name,
            linkage,
            alignment,
            kernel,
            code: generated.finished.insts,
            references: generated.finished.references,
        };
        let encoded = code
            .push_mut(written.encode(target).map_err(|error| function.locate(refusal(&error)))?);
        functions.push(report(&written, &descriptor, encoded.bytes(), launched));
        program.functions.push(written);
    }
    let code_object = program.link_with(&code, lines.as_ref()).map_err(|error| refusal(&error))?;
    Ok(Compiled { code_object, program, lines, functions })
}

fn alias(Alias { name, symbol, part, .. }: &Alias, plan: &Plan) -> object::Alias {
    let part = part.as_ref().map(|part| part.start.into()..part.end.into());
    object::Alias { name: name.clone(), referent: plan.referent(*symbol), part }
}

/// Adds the registers and the float mode to a descriptor that has the inputs.
fn complete(
    inputs: Descriptor,
    function: &Function,
    needs: Needs,
    usage: Usage,
    target: Target,
) -> Descriptor {
    let descriptor = Descriptor {
        last_workitem_id: needs.last_workitem_id() as u32,
        float_mode: plan::hardware_mode(function.float_mode),
        dynamic_stack: usage.recursion,
        ..inputs
    };
    let (sgprs, vgprs) = if function.kernel().is_some() {
        (descriptor.initial_sgprs(target), descriptor.initial_vgprs(target))
    } else {
        (0, 0)
    };
    let special_sgprs = SpecialSgprs {
        vcc: usage.vcc,
        flat_scratch: inputs.inputs.contains(Input::FlatScratchInit),
    };
    let (mut vgprs, mut agprs) = (usage.vgprs.max(vgprs), usage.agprs);
    // Registers that it asks for and leaves unused keep more waves out.
    let most = function.kernel().map(|kernel| budget::most_waves(*kernel, target));
    if let Some(most) = most.filter(|&most| most < target.processor.max_waves) {
        let least = target.vector_budget(most + 1) + 1;
        vgprs = vgprs.max(least.saturating_sub(agprs).min(target.processor.vgprs));
        agprs = agprs.max(least.saturating_sub(vgprs).min(target.processor.agprs));
    }
    Descriptor { sgprs: usage.sgprs.max(sgprs), vgprs, agprs, special_sgprs, ..descriptor }
}

fn report(
    function: &object::Function,
    descriptor: &Descriptor,
    code_bytes: u64,
    target: Target,
) -> FunctionInfo {
    let Descriptor { vgprs, agprs, lds_bytes, scratch_bytes, kernarg_bytes, .. } = *descriptor;
    let (sgprs, kernel) = (descriptor.total_sgprs(target), function.kernel.as_ref());
    let workgroup_size = kernel.map_or(0, |kernel| kernel.max_workgroup_size);
    FunctionInfo {
        name: function.name.clone(),
        is_kernel: kernel.is_some(),
        sgprs,
        vgprs,
        agprs,
        lds_bytes,
        scratch_bytes,
        occupancy: target.occupancy(Resources { sgprs, vgprs, agprs, lds_bytes, workgroup_size }),
        code_bytes,
        arguments: kernel.map(|kernel| kernel.arguments.clone()).unwrap_or_default(),
        argument_bytes: kernarg_bytes,
    }
}

fn refusal(error: &WriteError) -> Error {
    match error {
        WriteError::Encode { source, .. } => Error::internal(source.to_string()),
        WriteError::Duplicate(_) => Error::invalid(error.to_string()),
        WriteError::TooLarge => Error::limit(error.to_string()),
        _ => Error::internal(error.to_string()),
    }
}
