//! Finds accesses whose outcome depends on the order in which work-items run.
//!
//! Only barriers order work-items here. Atomics race like other accesses, but for read-modify-writes
//! that commute and whose results are unused.

use crate::stop::{Result, Stop};
use halfwave_gpu_ir::RmwOp;
use std::collections::HashMap;

/// Who runs, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Turn {
    pub workgroup: [u32; 3],
    pub item: [u32; 3],
    /// The barriers that the workgroup has passed.
    pub barriers: u32,
}

/// What an access does to a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Read,
    Write,
    /// An update of so many bytes that commutes with others of its kind.
    Accumulate(RmwOp, u32),
}

impl Role {
    /// The role of a read-modify-write whose result is unused.
    pub fn of_update(op: RmwOp, size: u32) -> Self {
        use RmwOp::{Add, And, Or, Smax, Smin, Sub, Umax, Umin, Xor};
        let commutes = matches!(op, Add | Sub | And | Or | Xor | Smin | Smax | Umin | Umax);
        if commutes { Self::Accumulate(op, size) } else { Self::Write }
    }
}

/// The accesses of one dispatch.
#[derive(Default)]
pub(crate) struct History {
    bytes: HashMap<Location, Vec<(Turn, Role)>>,
}

/// The workgroup whose LDS it is, if any, and the address.
type Location = (Option<[u32; 3]>, u64);

impl History {
    pub fn record(
        &mut self,
        turn: Turn,
        role: Role,
        in_lds: bool,
        bytes: std::ops::Range<u64>,
    ) -> Result<()> {
        for address in bytes {
            let earlier =
                self.bytes.entry((in_lds.then_some(turn.workgroup), address)).or_default();
            let same_phase =
                |other: &Turn| other.workgroup == turn.workgroup && other.barriers == turn.barriers;
            let concurrent = |other: &Turn| {
                other.workgroup != turn.workgroup || (same_phase(other) && other.item != turn.item)
            };
            if earlier
                .iter()
                .any(|(other, its)| concurrent(other) && (*its != role || role == Role::Write))
            {
                return Err(Stop::undefined(format!("a race for the byte at {address:#x}")));
            }
            // Of two work-items, one is always another than the next to come.
            let alike = earlier.iter().filter(|(other, its)| same_phase(other) && *its == role);
            if alike.count() < 2 && !earlier.contains(&(turn, role)) {
                earlier.push((turn, role));
            }
        }
        Ok(())
    }
}
