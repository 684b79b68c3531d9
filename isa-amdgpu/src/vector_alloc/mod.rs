//! Gives every vector temporary a VGPR, or half of one.

use crate::mir::Function;
use halfwave_gpu_ir::{Error, Result};

/// What the allocator must keep to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    /// How many VGPRs, from v0, may be used.
    pub limit: u32,
    /// Whether the function must save the callee-saved registers that it writes.
    pub preserves_callee_saved: bool,
    /// Whether the hint pass steers the choice of registers.
    pub hints: bool,
    /// Whether the result is checked.
    pub validate: bool,
}

/// What the allocated function takes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    /// The highest VGPR used, plus one.
    pub vgprs: u32,
    /// The size of the spill area, per lane.
    pub spill_bytes: u32,
    /// The VGPRs that are written, one bit each.
    pub written: [u64; 4],
}

/// The allocator, with buffers that it keeps between functions.
#[derive(Default)]
pub(crate) struct Allocator {}

impl Allocator {
    /// Allocates `function`, and describes the hints in `explain`.
    pub fn run(&mut self, _: &mut Function, _: &Request, _explain: Option<&mut String>) -> Result<Usage> {
        Err(Error::unsupported("vector register allocation"))
    }
}
