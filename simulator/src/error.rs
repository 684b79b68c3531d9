//! The ways in which loading or running can fail.

use std::fmt;

use halfwave_machine_code::object::SourceLine;

use crate::Space;

/// Why a program did not load, or did not run to its end.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The bytes are not a usable code object.
    #[error("cannot load the code object: {0}")]
    Load(String),
    /// The dispatch or call does not fit the program.
    #[error("cannot launch: {0}")]
    Launch(String),
    /// The host read or wrote outside every buffer, or found the `printf` buffer damaged.
    #[error(transparent)]
    Host(Fault),
    /// A real GPU, or its runtime, is missing or has failed.
    #[error("{0}")]
    Gpu(String),
    /// The program trapped, as it is entitled to.
    #[error("trap {0}")]
    Trap(Box<Location>),
    /// An instruction did something that hardware would not do right.
    #[error("{fault}, {at}")]
    Fault {
        /// What went wrong.
        fault: Fault,
        /// The instruction.
        at: Box<Location>,
    },
    /// A dispatch passed [`Options::dispatch_limit`](crate::Options::dispatch_limit).
    #[error("the grid takes more than {limit} instructions; stopped before workgroup {next:?}")]
    TooLong {
        /// The limit.
        limit: u64,
        /// The first workgroup that did not run.
        next: [u32; 3],
    },
    /// A function returned without restoring something that its caller relies on.
    #[error("`{}` breaks the calling convention: it changes {changed}", function.escape_debug())]
    Convention {
        /// The function that was called.
        function: String,
        /// The register, mode or memory.
        changed: String,
    },
}

/// The message, as this is what `unwrap` prints, and `?` in `main`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Refuses a launch unless the condition holds. The rest is the cause, as for `format!`.
macro_rules! require {
    ($condition:expr, $($cause:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Launch(format!($($cause)*)));
        }
    };
}
pub(crate) use require;

impl Error {
    /// Whether the program ended in a trap of its own.
    pub fn is_trap(&self) -> bool {
        matches!(self, Self::Trap(_))
    }
}

/// An instruction, and the wave that was executing it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The function's symbol.
    pub function: String,
    /// Bytes from the start of the function.
    pub offset: u64,
    /// The instruction, as assembly.
    pub instruction: String,
    /// Where it comes from, if the code object has a line table.
    pub source: Option<SourceLine>,
    /// The id of the workgroup.
    pub workgroup: [u32; 3],
    /// The wave's place in its workgroup.
    pub wave: usize,
}

/// The alternate form leaves out the workgroup and the wave.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { function, offset, instruction, source, workgroup, wave } = self;
        write!(f, "at {}+{offset:#x} `{instruction}`", function.escape_debug())?;
        source.as_ref().map_or(Ok(()), |source| write!(f, " from {source}"))?;
        if f.alternate() { Ok(()) } else { write!(f, " (workgroup {workgroup:?}, wave {wave})") }
    }
}

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterFile {
    /// SGPRs.
    Scalar,
    /// VGPRs.
    Vector,
    /// AGPRs.
    Accumulator,
}

impl fmt::Display for RegisterFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar => "SGPRs",
            Self::Vector => "VGPRs",
            Self::Accumulator => "AGPRs",
        })
    }
}

/// What an instruction did wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Fault {
    #[error("out of bounds: {size} bytes at {space} address {address:#x}")]
    OutOfBounds { space: Space, address: u64, size: usize },
    #[error("misaligned: {space} address {address:#x} must be a multiple of {alignment}")]
    Misaligned { space: Space, address: u64, alignment: usize },
    #[error("write to read-only memory at {address:#x}")]
    ReadOnly { address: u64 },
    #[error("bad address: {0}")]
    Addressing(&'static str),
    #[error("{needed} {file} are needed, but the wave has {granted}")]
    Register { file: RegisterFile, needed: u64, granted: u16 },
    #[error("LDS address {address:#x} is used before the load to it has been waited for")]
    Unawaited { address: u64 },
    #[error("bad request to the host: {0}")]
    Request(&'static str),
    #[error("endless loop: the wave has executed {limit} instructions")]
    EndlessLoop { limit: u64 },
    #[error("unknown instruction: {0}")]
    UnknownInstruction(Box<str>),
    #[error("not simulated: {0}")]
    Unsupported(&'static str),
    #[error("jump to {address:#x}, where no instruction starts")]
    BadJump { address: u64 },
    #[error("execution runs off the end of the function")]
    RanOffEnd,
    #[error("the called function ends the wave instead of returning")]
    NoReturn,
}
