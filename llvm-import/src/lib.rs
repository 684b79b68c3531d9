//! Imports LLVM IR text into halfwave's Cranelift IR.
//!
//! It reads the text of LLVM 15 and later, optimised or not, and needs no LLVM. The result does
//! not depend on the target.
//!
//! ```
//! let module = halfwave_llvm_import::import(
//!     "define bfloat @twice(bfloat %x) {
//!        %sum = fadd bfloat %x, %x
//!        ret bfloat %sum
//!      }",
//! )?;
//! assert!(halfwave_gpu_ir::print(&module).contains("%bf16_add"));
//! # Ok::<(), halfwave_gpu_ir::Error>(())
//! ```

mod ast;
mod data_layout;
mod layout;
mod limits;
mod lower;
mod metadata;
mod parse;
mod types;

use halfwave_gpu_ir::{Error, ErrorKind, Module, Result};

/// Reads a module of LLVM IR text. The result is linked, and ready for
/// [`verify`](halfwave_gpu_ir::verify), which checks what is left: that each definition dominates
/// its uses, and the rules of kernels and memory.
///
/// # Errors
///
/// Gives the line and column of the first thing that is malformed, unsupported or past a limit.
pub fn import(text: &str) -> Result<Module> {
    parse::parse(text).and_then(|parsed| lower::lower(&parsed)).map_err(|error| {
        match (error.kind(), error.help()) {
            (ErrorKind::Unsupported, None) => error.with_help("docs/llvm-ir.md lists what is read"),
            _ => error,
        }
    })
}

/// Refuses a feature of the kind `what`.
#[cold]
fn unsupported(what: &str, name: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("the {what} `{name}` is not supported"))
}
