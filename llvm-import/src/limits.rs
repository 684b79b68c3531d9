//! The sizes past which input is refused. They bound the importer's stack, time and memory.

use halfwave_gpu_ir::{Error, Result};

/// The most of something that a module may have.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: u64,
    what: &'static str,
}

pub const TEXT_BYTES: Limit = Limit { most: 1 << 27, what: "bytes of text" };
pub const NESTING: Limit = Limit { most: 64, what: "levels of nesting in a type or constant" };
pub const INTEGER_BITS: Limit = Limit { most: 128, what: "bits in an integer" };
pub const LITERAL_BYTES: Limit = Limit { most: 1024, what: "characters in a number" };
pub const VECTOR_LANES: Limit = Limit { most: 1024, what: "elements in a vector" };
pub const VALUE_SCALARS: Limit = Limit { most: 4096, what: "scalars in one value" };
pub const ARGUMENTS: Limit = Limit { most: 4096, what: "arguments, once flattened" };
pub const BLOCK_PARAMETERS: Limit = Limit { most: 65535, what: "phis in a block, once flattened" };
pub const OBJECT_BYTES: Limit = Limit { most: 1 << 28, what: "bytes in a variable or alloca" };
pub const INITIAL_BYTES: Limit = Limit { most: 1 << 28, what: "bytes of initial values" };
pub const FUNCTION_SCALARS: Limit = Limit { most: 1 << 23, what: "scalars in one function" };
pub const INSTRUCTIONS: Limit = Limit { most: 1 << 22, what: "instructions, once expanded" };

impl Limit {
    /// Refuses a `count` past the limit.
    #[inline]
    pub fn check(self, count: u64) -> Result<()> {
        if count <= self.most { Ok(()) } else { Err(self.exceeded()) }
    }

    #[cold]
    pub fn exceeded(self) -> Error {
        Error::limit(format!("the limit is {} {}", self.most, self.what))
    }
}
