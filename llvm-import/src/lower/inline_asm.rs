//! Calls of inline assembly.

use super::body::Body;
use crate::ast::{Assembly, Instruction, Span};
use halfwave_gpu_ir::{Error, Result};

impl Body<'_> {
    /// Lowers `call`, whose first operand is `assembly` and whose others are the arguments.
    pub fn inline_asm(&mut self, _assembly: &Assembly, _call: &Instruction) -> Result<Span> {
        Err(Error::unsupported("inline assembly is not supported")
            .with_help("use an `llvm.amdgcn` intrinsic"))
    }
}
