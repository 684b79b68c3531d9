//! Our checker and LLVM's hazard recogniser find nothing, llvm-mc gives our bytes, and llvm-readelf
//! reads our metadata.

use halfwave_gpu_ir::Module;
use halfwave_isa_amdgpu::{Compiler, Options};
use halfwave_machine_code::object::{CodeObject, Symbol};
use halfwave_machine_code::{Opcode, Target, decode_all};
use halfwave_simulator::check;
use halfwave_test_support::llvm::{Tool, Triple, assemble, link};
use halfwave_test_support::{llvm_hazards, pipe};
use libtest_mimic::Failed;

pub fn check(module: Module, target: Target) -> Result<(), Failed> {
    let compiled = Compiler::new(target, crate::options()).compile(module)?;
    // Only a kernel says what its wave size is.
    let parse = |elf: &[u8]| {
        CodeObject::parse(elf).map(|mut object| {
            object.target.wave = target.wave;
            object
        })
    };
    let (ours, assembly) = (parse(compiled.code_object())?, compiled.assembly());
    if let Some(finding) = check::check(&ours).first() {
        return Err(finding.into());
    }

    let theirs = parse(&link(&assemble(&assembly, Triple::Hsa, target)?)?)?;
    for function in ours.functions() {
        let counterpart = theirs
            .symbol(&function.name)
            .ok_or_else(|| format!("llvm-mc has no {}", function.name))?;
        if without_addresses(&ours, function)? != without_addresses(&theirs, counterpart)? {
            return Err(format!("llvm-mc gives other bytes for {}", function.name).into());
        }
    }

    if !ours.kernels.is_empty() {
        let notes = pipe(Tool::Readelf.command().args(["--notes", "-"]), compiled.code_object())?;
        let notes = String::from_utf8(notes)?;
        if notes.contains("Invalid") || notes.matches(" .symbol:").count() != ours.kernels.len() {
            return Err(format!("llvm-readelf does not read the metadata:\n{notes}").into());
        }
    }
    Ok(())
}

/// Holds the code of the named modules to LLVM's hazard recogniser.
pub fn check_hazards(modules: Vec<(String, Module)>, target: Target) -> Result<(), Failed> {
    let mut compiler = Compiler::new(target, Options::default());
    let (names, modules): (Vec<_>, Vec<_>) = modules.into_iter().unzip();
    let assemble = |module| compiler.compile(module).map(|compiled| compiled.assembly());
    let assemblies = modules.into_iter().map(assemble).collect::<Result<Vec<_>, _>>()?;
    let found = names.iter().zip(llvm_hazards(&assemblies, target)?);
    let report: String =
        found.filter_map(|(name, all)| Some(format!("{name}: {}\n", all.first()?))).collect();
    if report.is_empty() { Ok(()) } else { Err(report.into()) }
}

/// The recogniser lacks the others, whose hazards are those of processors that it has.
pub fn has_recogniser(target: Target) -> bool {
    target.processor.generic_version == 0
        && !["gfx902", "gfx904", "gfx909", "gfx90c"].contains(&target.name())
}

/// A function's bytes, but for the two literals after each `s_getpc`: lld lays data out differently.
fn without_addresses(object: &CodeObject, function: &Symbol) -> Result<Vec<u8>, Failed> {
    let mut bytes = object.bytes(function).to_vec();
    let mut pending = 0;
    for (offset, inst) in decode_all(&bytes, object.target)? {
        match inst.opcode {
            Opcode::SGetpcB64 => pending = 2,
            Opcode::SAddU32 | Opcode::SAddcU32 if pending > 0 => {
                bytes[offset as usize + 4..][..4].fill(0);
                pending -= 1;
            }
            _ => {}
        }
    }
    Ok(bytes)
}
