//! Compiles a file with `llc -O2`.

use halfwave_machine_code::Target;
use halfwave_simulator::Program;
use halfwave_test_support::llvm::{Triple, link, llc, pipe_cached};

use crate::source::{Definition, File};

fn compile(text: &str, triple: Triple, target: Target) -> Program {
    let linked = pipe_cached(&mut llc(triple, target), text).and_then(|object| link(&object));
    Program::load(&linked.unwrap_or_else(|error| panic!("{error}"))).unwrap()
}

/// LLVM's code for one file on one target.
pub struct Compiled {
    compute: Program,
    /// The HSA triple refuses `amdgpu_ps`.
    shaders: Option<Program>,
}

impl Compiled {
    pub fn new(file: &File, target: Target) -> Self {
        let shaders = file.functions.iter().any(Definition::is_shader);
        Self {
            compute: compile(&file.module(|function| !function.is_shader()), Triple::Hsa, target),
            shaders: shaders
                .then(|| compile(&file.module(Definition::is_shader), Triple::Bare, target)),
        }
    }

    pub fn holding(&self, function: &Definition) -> &Program {
        self.shaders.as_ref().filter(|_| function.is_shader()).unwrap_or(&self.compute)
    }
}
