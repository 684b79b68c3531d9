//! HSA code objects: written from a [`Program`] as version 5, and read from anyone's file.

mod descriptor;
mod kernel;
mod program;

pub use descriptor::*;
pub use kernel::*;
pub use program::*;
