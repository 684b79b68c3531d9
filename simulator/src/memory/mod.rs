//! Memory, and the instructions that reach it.
//!
//! An access takes effect at once, lane by lane in rising order. Whether the code waits for it is
//! the static checker's concern, except for [loads to LDS](arrivals).

mod address;
mod arrivals;
mod counter;
mod global;
mod scalar_load;
mod scratch;
mod storage;
mod transfer;

pub(crate) use address::{Address, Place, flat_scratch, scratch_descriptor};
pub(crate) use arrivals::Arrivals;
pub(crate) use counter::LaneCounter;
pub(crate) use global::Global;
pub(crate) use scalar_load::ScalarLoad;
pub(crate) use scratch::{SCRATCH_BASE, Scratch};
pub use storage::Space;
pub(crate) use storage::{Block, PRIVATE_APERTURE, SHARED_APERTURE};
pub(crate) use transfer::{Access, Atomic, Memories, Transfer, Update};

/// The number that up to eight bytes spell.
#[inline]
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
