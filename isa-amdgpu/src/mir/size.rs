//! How large a function may grow. Selection, spilling and copies each multiply it, so no limit on
//! the input bounds the memory that allocating its registers takes.

use super::Function;
use halfwave_gpu_ir::{Limit, Result};

const SIZE: Limit = Limit::new(
    1 << 21,
    "machine instructions in a function, with its spills and copies",
    "split the function, or use a loop",
);
/// So many operands take the memory of an instruction,
const OPERANDS_PER_INST: usize = 8;
/// and a block takes that of so many.
const INSTS_PER_BLOCK: usize = 2;

impl Function {
    /// Its size in instructions. What has been removed from it still counts.
    #[inline]
    pub fn size(&self) -> u64 {
        let parts = self.operands.len() / OPERANDS_PER_INST + INSTS_PER_BLOCK * self.blocks.len();
        (self.insts_made + parts) as u64
    }

    #[inline]
    pub fn check_size(&self) -> Result<()> {
        SIZE.check(self.size())
    }
}
