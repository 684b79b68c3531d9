//! LLVM 22's tools. A `target` here is a target, or its id, such as `gfx942:xnack-`.

use std::fmt::Debug;
use std::fs;
use std::process::Command;
use std::sync::OnceLock;

use crate::{Result, cached, pipe, run};

/// One of LLVM's programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// `clang`.
    Clang,
    /// `opt`.
    Opt,
    /// `llc`.
    Llc,
    /// `llvm-mc`.
    Mc,
    /// `ld.lld`.
    Lld,
    /// `llvm-dis`.
    Dis,
    /// `llvm-link`.
    Link,
    /// `llvm-dwarfdump`.
    Dwarfdump,
    /// `llvm-objdump`.
    Objdump,
    /// `llvm-readelf`.
    Readelf,
}

/// The environment that code is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triple {
    /// `amdgcn-amd-amdhsa`, which refuses shaders.
    Hsa,
    /// `amdgcn`, whose objects describe no kernels.
    Bare,
}

impl Tool {
    /// The tool with no arguments.
    pub fn command(self) -> Command {
        Command::new(match self {
            Self::Clang => "clang-22",
            Self::Opt => "opt-22",
            Self::Llc => "llc-22",
            Self::Mc => "llvm-mc-22",
            Self::Lld => "ld.lld-22",
            Self::Dis => "llvm-dis-22",
            Self::Link => "llvm-link-22",
            Self::Dwarfdump => "llvm-dwarfdump-22",
            Self::Objdump => "llvm-objdump-22",
            Self::Readelf => "llvm-readelf-22",
        })
    }

    /// `opt`, `llc` or `llvm-mc`, told the triple, the processor and its features.
    pub fn command_for(self, triple: Triple, target: impl Debug) -> Command {
        let mut command = self.command();
        command.arg(if self == Self::Mc { "-triple" } else { "-mtriple" });
        command.arg(if triple == Triple::Hsa { "amdgcn-amd-amdhsa" } else { "amdgcn" });
        let (processor, features) = split_target(target);
        command.args(["-mcpu", &processor]);
        command.args(features.iter().map(|feature| format!("-mattr={feature}")));
        if self == Self::Mc && processor.starts_with("gfx12") {
            command.arg("-mattr=+real-true16");
        }
        command
    }
}

/// The processor of a target id, and its features as LLVM spells them, such as `-xnack`.
pub(crate) fn split_target(target: impl Debug) -> (String, Vec<String>) {
    // Only this form of a target has its wave size and CU mode.
    let id = format!("{target:?}").replace('"', "");
    let mut parts = id.split(':');
    let processor = parts.next().unwrap_or_default().to_owned();
    let features = parts.map(|feature| feature.split_at(feature.len() - 1));
    (processor, features.map(|(name, sign)| format!("{sign}{name}")).collect())
}

/// What `llc --version` prints.
pub fn version() -> Result<&'static [u8]> {
    static VERSION: OnceLock<Vec<u8>> = OnceLock::new();
    if let Some(version) = VERSION.get() {
        return Ok(version);
    }
    let version = run(Tool::Llc.command().arg("--version"))?;
    Ok(VERSION.get_or_init(|| version))
}

/// [`pipe`] for a tool whose output depends on its arguments and input alone, and is kept.
pub fn pipe_cached(command: &mut Command, input: impl AsRef<[u8]>) -> Result<Vec<u8>> {
    let key = (version()?, format!("{command:?}"), input.as_ref());
    let folder = cached(key, |folder| Ok(fs::write(folder.join("out"), pipe(command, &input)?)?))?;
    Ok(fs::read(folder.join("out"))?)
}

/// `llc -O2`, which reads IR and writes an object. A later `-filetype=asm` asks for assembly.
pub fn llc(triple: Triple, target: impl Debug) -> Command {
    let mut command = Tool::Llc.command_for(triple, target);
    command.args(["-O2", "-filetype=obj"]);
    command
}

/// The loadable code object that `llc -O2` and the linker make of `ir`.
pub fn code_object(ir: impl AsRef<[u8]>, target: impl Debug) -> Result<Vec<u8>> {
    link(&pipe_cached(&mut llc(Triple::Hsa, target), ir)?)
}

/// The object that `llvm-mc` makes of `assembly`.
pub fn assemble(assembly: &str, triple: Triple, target: impl Debug) -> Result<Vec<u8>> {
    pipe(Tool::Mc.command_for(triple, target).arg("-filetype=obj"), assembly)
}

/// `object` as a shared object whose references to its own symbols are bound.
pub fn link(object: &[u8]) -> Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, object)?;
    run(Tool::Lld.command().args(["-shared", "-Bsymbolic", "-o", "-"]).arg(file.path()))
}
