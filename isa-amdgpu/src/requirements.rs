//! Whether a target is one that a module is written for.

use halfwave_gpu_ir::{Error, Module, Requirement, Result, TargetProperty};
use halfwave_machine_code::{Isa, Processor, Target};

/// Checks that `target` meets the [requirements](Module::requirements) of `module`, as
/// [`Compiler::compile`](crate::Compiler::compile) does.
///
/// # Errors
/// Names the first one that it does not meet, and the targets that meet them all.
pub fn check_requirements(module: &Module, target: Target) -> Result<()> {
    let Some(Requirement { property, line }) = first_unmet(module, target) else { return Ok(()) };
    let name = target.name();
    let message = match property {
        TargetProperty::WaveSize(lanes) => format!(
            "the module is written for waves of {lanes} lanes, and those of {name} have {}",
            target.wave_size()
        ),
        TargetProperty::InstructionSet(processor) => format!(
            "the module is written for {}, and {name} has another instruction set",
            processor.escape_debug()
        ),
    };
    let targets = Processor::ALL.map(Target::new).into_iter();
    let suitable: Vec<_> =
        targets.filter(|&other| first_unmet(module, other).is_none()).map(Target::name).collect();
    let mut help = format!("generate it again for {name}");
    if !suitable.is_empty() {
        help += &format!(", or compile it for {}", suitable.join(", "));
    }
    Err(Error::unsupported(message).with_help(help).at_line(*line))
}

fn first_unmet(module: &Module, target: Target) -> Option<&Requirement> {
    module.requirements.iter().find(|requirement| match &requirement.property {
        TargetProperty::WaveSize(lanes) => *lanes != target.wave_size(),
        TargetProperty::InstructionSet(name) => instruction_set(name) != Some(target.processor.isa),
    })
}

/// The names are those of LLVM's AMDGPU guide, but for `gfx7-generic`, which is `amdgpu7`.
fn instruction_set(processor: &str) -> Option<Isa> {
    Some(match processor {
        "gfx7-generic" | "gfx700" | "gfx702" | "gfx703" | "gfx704" | "gfx705" => Isa::Gfx7,
        "kaveri" | "kabini" | "mullins" | "bonaire" => Isa::Gfx7,
        "gfx9-generic" | "gfx902" | "gfx909" | "gfx90c" => Isa::Gfx900,
        "gfx9-4-generic" | "gfx940" | "gfx941" => Isa::Gfx942,
        "gfx11-generic" | "gfx1152" | "gfx1153" => Isa::Gfx11,
        _ => Processor::named(processor)?.isa,
    })
}
