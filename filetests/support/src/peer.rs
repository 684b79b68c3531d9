//! The two releases of LLVM whose code halfwave's is held against.

use std::fmt::{self, Debug, Display};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock};

use crate::llvm::{Triple, llc, pipe_cached, split_target};
use crate::{Error, Result, cached, run};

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
            Self::Llvm24 => {
                let (processor, features) = split_target(target);
                let system = if triple == Triple::Bare { "bare" } else { "hsa" };
                let options = format!("{processor}\t{}\t{system}", features.join(","));
                let key = (triton_version()?, LLVM_24_SCRIPT, &options, ir);
                Ok(fs::read(cached(key, |folder| llvm_24(folder, &options, ir))?.join("out"))?)
            }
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

/// Has a running copy of the script fill `folder`.
fn llvm_24(folder: &Path, options: &str, ir: &str) -> Result<()> {
    static IDLE: Mutex<Vec<Child>> = Mutex::new(Vec::new());
    let idle = || IDLE.lock().expect("nothing panics with the lock");
    let start = || {
        let mut command = Command::new("python3");
        command.args(["-c", LLVM_24_SCRIPT]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
    };
    let mut server = idle().pop().map_or_else(start, Ok)?;
    fs::write(folder.join("in.ll"), ir)?;
    writeln!(server.stdin.as_mut().expect("it is piped"), "{}\t{options}", folder.display())?;
    let mut code = String::new();
    BufReader::new(server.stdout.as_mut().expect("it is piped")).read_line(&mut code)?;
    idle().push(server);
    if code.trim() == "0" {
        return Ok(fs::remove_file(folder.join("in.ll"))?);
    }
    let complaint = fs::read_to_string(folder.join("errors")).unwrap_or("it did not start".into());
    Err(Error::Refused { program: "LLVM 24".into(), complaint })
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
