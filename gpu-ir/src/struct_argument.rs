//! Parameters declared `i32 sarg(N)`: private objects that the callee gets its own copy of.

use cranelift_codegen::ir::{AbiParam, ArgumentPurpose};

/// An object that a call copies among its stack arguments. The caller passes the private address
/// of the original, aligned to [`Self::UNIT`], and the callee receives that of the copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StructArgument {
    /// Its bytes, a positive multiple of [`Self::UNIT`].
    pub size: u32,
}

impl StructArgument {
    /// The bytes that are copied at a time.
    pub const UNIT: u32 = 4;

    /// The object that `param` passes, if it passes one.
    pub fn of(param: &AbiParam) -> Option<Self> {
        match param.purpose {
            ArgumentPurpose::StructArgument(size) => Some(Self { size }),
            _ => None,
        }
    }

    /// Log2 of the copy's alignment: the most that divides its size, up to the stack's 16 bytes.
    pub fn align_log2(self) -> u8 {
        self.size.trailing_zeros().min(4) as u8
    }
}
