//! Whether a target is one that a module is written for.

use halfwave_gpu_ir::analysis::MAX_LDS_BYTES;
use halfwave_gpu_ir::{Error, Module, Requirement, Result, TargetProperty};
use halfwave_machine_code::{Isa, Processor, Target};

// The analyses know no target, so their bound on LDS addresses must hold for all.
const _: () = {
    let mut index = 0;
    while index < Processor::ALL.len() {
        assert!(Processor::ALL[index].lds_bytes <= MAX_LDS_BYTES);
        index += 1;
    }
};

/// Checks that `target` meets the [requirements](Module::requirements) of `module`, as
/// [`Compiler::compile`](crate::Compiler::compile) does.
///
/// # Errors
/// Names the first one that it does not meet, and the targets that meet them all. A target
/// whose wave size is not its processor's default is refused too.
pub fn check_requirements(module: &Module, target: Target) -> Result<()> {
    let name = target.name();
    if target.wave != target.processor.default_wave {
        let lanes = target.wave_size();
        return Err(Error::unsupported(format!("waves of {lanes} lanes on {name}")));
    }
    let Some(Requirement { property, line }) = first_unmet(module, target) else { return Ok(()) };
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
        TargetProperty::InstructionSet(name) => {
            Isa::of_processor(name) != Some(target.processor.isa)
        }
    })
}
