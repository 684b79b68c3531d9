//! Memory, and the instructions that reach it.
//!
//! An access takes effect at once, lane by lane in rising order. Whether the code waits for it is
//! the static checker's concern.

mod address;
mod storage;
mod transfer;

pub(crate) use address::{Address, flat_scratch, scratch_descriptor};
pub use storage::Space;
pub(crate) use storage::{Block, Global, PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE, Scratch};
pub(crate) use transfer::{Access, Atomic, Memories, ScalarLoad, Transfer, Update};

/// The number that up to eight bytes spell.
#[inline]
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
