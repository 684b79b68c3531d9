//! Calls each function of `i1-to-bf16.ll` on every input, through LLVM's conventions.

use halfwave_filetests::simulate::{build, device};
use halfwave_gpu_ir::FunctionKind;
use halfwave_machine_code::Target;
use halfwave_simulator::{Call, Convention, Lanes};
use libtest_mimic::Failed;
use std::path::Path;

/// Only bit 0 of a boolean argument is defined.
const HIGH_BITS: [u32; 3] = [0, !1, 0x5a5a_a5a4];

pub fn check(path: &Path, target: Target) -> Result<(), Failed> {
    let module = crate::read(path)?;
    let program = build(module.clone(), target, crate::options())?;
    for function in module.functions.values() {
        let is_shader = function.kind == FunctionKind::Shader;
        let count = function.params.iter().filter(|param| param.inreg == is_shader).count();
        let one = match (function.name.contains("sitofp"), is_shader) {
            (false, _) => 0x3f80,
            (true, false) => 0xbf80,
            // A shader extends each result to a word.
            (true, true) => 0xffff_bf80,
        };
        for (input, high) in (0..1 << count).flat_map(|input| HIGH_BITS.map(|high| (input, high))) {
            let flags: Vec<u32> = (0..count).map(|index| input >> index & 1).collect();
            let expected: Vec<_> = flags.iter().map(|flag| flag * one).collect();
            let call = Call::new(&function.name);
            let found: Vec<_> = if is_shader {
                let sgprs: Vec<_> = (0..).zip(flags.iter().map(|flag| flag | high)).collect();
                let call = Call { convention: Convention::PixelShader, sgprs: &sgprs, ..call };
                device(&program).call(&call)?.sgprs[..count].into()
            } else {
                let vgprs: Vec<Lanes> = flags.iter().map(|flag| [flag | high; 64]).collect();
                let results = device(&program).call(&Call { vgprs: &vgprs, ..call })?.vgprs;
                (0..count).map(|index| results[index / 2][0] >> (index % 2 * 16) & 0xffff).collect()
            };
            if found != expected {
                return Err(format!(
                    "{}({flags:?}) gave {found:x?}; expected {expected:x?}",
                    function.name
                )
                .into());
            }
        }
    }
    Ok(())
}
