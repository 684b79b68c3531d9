//! Proves a scalar allocation right, sharing no logic with the allocator.
//!
//! [`steps`] lays each block beside its original, checks what the hardware and the request demand
//! of each operand, and restates the block as reads, writes and copies of 32-bit locations.
//! [`needs`] then follows every read backward, on every path, to the write of the value that the
//! original reads there. The method is that of Rideau and Leroy's validator for CompCert.

mod needs;
mod steps;

use super::Request;
use crate::mir::{BlockId, Function, Temp};
use halfwave_gpu_ir::{Error, Result};
use halfwave_machine_code as mc;

/// Somewhere that holds 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Location {
    Sgpr(u8),
    /// The low or the high register of `vcc`.
    Vcc(u8),
    /// A spill lane, by its number.
    Lane(u32),
}

/// What the original names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Name {
    Temp(Temp),
    /// A constant, or a register that is not the allocator's.
    Fixed(mc::Operand),
}

/// 32 bits of something that the original names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Value {
    name: Name,
    dword: u8,
    /// It is a lane mask, with the bits of the lanes that are now inactive cleared.
    active_only: bool,
}

/// What an instruction does to one location, or to many.
#[derive(Clone, Copy, Debug)]
enum Step {
    Read(Location, Value),
    Write(Location, Value),
    /// A move, which may clear the bits of inactive lanes.
    Copy {
        to: Location,
        from: Location,
        active_only: bool,
    },
    /// Leaves bits that have no name.
    Clobber(Location),
    Call,
    WriteExec,
}

/// What is wrong, in words.
type Verdict<T = ()> = std::result::Result<T, String>;

/// Checks that `allocated`, which took `lanes` spill lanes, computes what `original` does.
pub(super) fn check(
    original: &Function,
    allocated: &Function,
    request: &Request,
    lanes: u32,
) -> Result<()> {
    steps::of(original, allocated, request, lanes)
        .and_then(|steps| needs::trace(original, &steps))
        .map_err(|(block, reason): (BlockId, String)| {
            Error::internal(format!("wrong scalar allocation in {block}: {reason}\n{allocated}"))
        })
}
