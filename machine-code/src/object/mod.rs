//! HSA code objects: written from a [`Program`] as version 5, and read from anyone's file as a
//! [`CodeObject`].

mod assembly;
mod descriptor;
mod elf;
mod kernel;
mod link;
mod loaded;
mod metadata;
mod program;
mod read;

pub use descriptor::*;
pub use kernel::*;
pub use link::{Code, WriteError};
pub use loaded::{CodeObject, LoadedKernel, Reported, Segment, Symbol, SymbolKind};
pub use program::*;
pub use read::LoadError;

/// The most bytes of code and data in a program. Twice as much can be loaded.
pub const MAX_IMAGE_BYTES: u64 = 1 << 29;
