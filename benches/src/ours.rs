//! Runs halfwave in this process, on one thread.

use anyhow::Result;
use halfwave_gpu_ir::Module;
use halfwave_isa_amdgpu::{Compiler, Options};
use halfwave_machine_code::Target;
use nix::sys::resource::UsageWho;

use crate::cases::Source;
use crate::usage::{batch_size, cpu_seconds, least_of_rounds};

const BATCH_SECONDS: f64 = 0.02;

pub struct Halfwave(Compiler);

impl Halfwave {
    pub fn new(target: Target, options: Options) -> Self {
        Self(Compiler::new(target, options))
    }

    /// The whole job, from text to code object.
    pub fn compile(&mut self, source: &Source) -> Result<Vec<u8>> {
        let compile = if source.is_llvm { Compiler::compile_imported } else { Compiler::compile };
        Ok(compile(&mut self.0, parse(source)?)?.code_object().to_vec())
    }

    /// The CPU seconds that it takes.
    pub fn seconds(&mut self, source: &Source) -> Result<f64> {
        let mut timed = |compilations: u32| {
            let work = || (0..compilations).try_for_each(|_| self.compile(source).map(drop));
            Ok(cpu_seconds(UsageWho::RUSAGE_SELF, work)? / f64::from(compilations))
        };
        let batch = batch_size(timed(1)?, BATCH_SECONDS);
        least_of_rounds(|| timed(batch))
    }
}

pub fn parse(source: &Source) -> halfwave_gpu_ir::Result<Module> {
    if source.is_llvm {
        halfwave_llvm_import::import(&source.text)
    } else {
        halfwave_gpu_ir::parse(&source.text)
    }
}
