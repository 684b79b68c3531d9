//! The two releases of LLVM whose code halfwave's is held against.

use std::fmt::{self, Debug, Display};
use std::process::Command;
use std::sync::OnceLock;

use crate::llvm::{Triple, llc, pipe_cached, split_target};
use crate::{Result, pipe_cached_by, run};

const LLVM_24_SCRIPT: &str = include_str!("../llvm24.py");

/// A compiler from LLVM IR to AMDGPU objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// `llc-22 -O2`.
    Llvm22,
    /// The code generator in Python's `triton` package.
    Llvm24,
}

impl Peer {
    /// Both, oldest first.
    pub const ALL: [Self; 2] = [Self::Llvm22, Self::Llvm24];

    /// The relocatable object that it makes of `ir` for a target id. The result is kept.
    pub fn object(self, ir: &str, triple: Triple, target: impl Debug) -> Result<Vec<u8>> {
        match self {
            Self::Llvm22 => pipe_cached(&mut llc(triple, target), ir),
            Self::Llvm24 => pipe_cached_by(triton_version()?, &mut llvm_24(triple, target), ir),
        }
    }
}

impl Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Llvm22 => "LLVM 22",
            Self::Llvm24 => "LLVM 24",
        })
    }
}

fn llvm_24(triple: Triple, target: impl Debug) -> Command {
    let (processor, features) = split_target(target);
    let mut command = Command::new("python3");
    command.args(["-c", LLVM_24_SCRIPT, "--processor", &processor]);
    command.arg(format!("--features={}", features.join(",")));
    command.args((triple == Triple::Bare).then_some("--bare"));
    command
}

/// The version of the installed `triton` package.
pub fn triton_version() -> Result<&'static [u8]> {
    static VERSION: OnceLock<Vec<u8>> = OnceLock::new();
    if let Some(version) = VERSION.get() {
        return Ok(version);
    }
    let print_version = "from importlib.metadata import version; print(version('triton'))";
    let version = run(Command::new("python3").args(["-c", print_version]))?;
    Ok(VERSION.get_or_init(|| version))
}
