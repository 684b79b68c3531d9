//! Whether a target is one that a module is written for.

use cranelift_codegen::ir::types;
use halfwave_gpu_ir::analysis::MAX_LDS_BYTES;
use halfwave_gpu_ir::{Error, Intrinsic, Module, Requirement, Result, TargetProperty};
use halfwave_machine_code::{Processor, Target, WaveSize};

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
/// Names the first one that it does not meet, and the targets that meet them all.
pub fn check_requirements(module: &Module, target: Target) -> Result<()> {
    let name = target.name();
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
    let suits = |&other: &Target| first_unmet(module, other).is_none();
    let in_either_size =
        |default| [default, Target { wave: WaveSize::Wave64, ..default }].into_iter().find(suits);
    let targets = Processor::ALL.map(Target::new).into_iter().filter_map(in_either_size);
    let suitable: Vec<_> = targets.map(Target::full_name).collect();
    let mut help = format!("generate it again for {name}");
    if !suitable.is_empty() {
        help += &format!(", or compile it for {}", suitable.join(", "));
    }
    Err(Error::unsupported(message).with_help(help).at_line(*line))
}

/// Refuses a ballot that loses half of a wave, unless the code shows that it knows the wave size.
pub(crate) fn check_ballots(module: &Module, target: Target) -> Result<()> {
    let functions = || module.functions.values();
    if target.wave != WaveSize::Wave64
        || !module.requirements.is_empty()
        || functions().any(|function| function.names(Intrinsic::WaveSize))
    {
        return Ok(());
    }
    for function in functions().filter(|function| function.ballot(types::I64).is_none()) {
        if let Some(inst) = function.ballot(types::I32) {
            let message =
                format!("a ballot of 32 bits loses lanes, as waves of {} have 64", target.name());
            let help = "take an i64, as `ballot` does at either wave size";
            return Err(function.locate_at(inst, Error::invalid(message).with_help(help)));
        }
    }
    Ok(())
}

fn first_unmet(module: &Module, target: Target) -> Option<&Requirement> {
    module.requirements.iter().find(|requirement| match &requirement.property {
        TargetProperty::WaveSize(lanes) => *lanes != target.wave_size(),
        TargetProperty::InstructionSet(name) => {
            !Processor::meant_by(name).is_some_and(|meant| target.processor.serves(meant))
        }
    })
}
