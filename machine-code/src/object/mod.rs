//! HSA code objects: written from a [`Program`] as version 5, and read from anyone's file as a
//! [`CodeObject`].

mod assembly;
mod code;
mod descriptor;
mod dwarf;
mod elf;
mod float_mode;
mod inputs;
mod kernel;
mod lines;
mod link;
mod loaded;
mod metadata;
mod program;
mod read;
mod verify;

pub use code::Code;
pub use descriptor::*;
pub use float_mode::*;
pub use inputs::*;
pub use kernel::*;
pub use lines::{LineRow, LineTable, SourceLine};
pub use loaded::{CodeObject, LoadedKernel, Reported, Segment, Symbol, SymbolKind};
pub use program::*;
pub use read::LoadError;
pub use verify::WriteError;

/// The most bytes of code and data in a program. A file with an image of twice as much can be read.
pub const MAX_IMAGE_BYTES: u64 = 1 << 29;
