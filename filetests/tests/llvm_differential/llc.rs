//! Compiles with `llc-22 -O2`, and keeps the code objects for the next run.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use halfwave_machine_code::Target;
use halfwave_simulator::Program;

use crate::source::{Definition, File};

fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().expect("LLVM 22 is needed");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

static VERSION: LazyLock<Vec<u8>> = LazyLock::new(|| run(Command::new("llc-22").arg("--version")));

fn compile(text: &str, triple: &str, target: Target) -> Program {
    let mut hasher = DefaultHasher::new();
    (&*VERSION, text, triple, target.name()).hash(&mut hasher);
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let object = cache.join(format!("llc-{:016x}.hsaco", hasher.finish()));
    if !object.exists() {
        let folder = tempfile::tempdir_in(cache).unwrap();
        fs::write(folder.path().join("in.ll"), text).unwrap();
        let flags = [
            "-O2",
            "-mtriple",
            triple,
            "-mcpu",
            target.name(),
            "-filetype=obj",
            "in.ll",
            "-o",
            "out.o",
        ];
        run(Command::new("llc-22").args(flags).current_dir(&folder));
        run(Command::new("ld.lld-22")
            .args(["-shared", "-Bsymbolic", "out.o", "-o", "out.hsaco"])
            .current_dir(&folder));
        fs::rename(folder.path().join("out.hsaco"), &object).unwrap();
    }
    Program::load(&fs::read(object).unwrap()).unwrap()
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
            compute: compile(
                &file.module(|function| !function.is_shader()),
                "amdgcn-amd-amdhsa",
                target,
            ),
            shaders: shaders
                .then(|| compile(&file.module(Definition::is_shader), "amdgcn", target)),
        }
    }

    pub fn holding(&self, function: &Definition) -> &Program {
        self.shaders.as_ref().filter(|_| function.is_shader()).unwrap_or(&self.compute)
    }
}
