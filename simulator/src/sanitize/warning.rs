//! What the sanitizer reports.

use std::fmt;

use crate::{Location, Space};

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Use {
    /// A load.
    #[default]
    Read,
    /// A store.
    Write,
    /// An atomic update.
    Atomic,
}

impl fmt::Display for Use {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Atomic => "atomic",
        })
    }
}

/// A bug in a kernel that does not stop it, and that may or may not show in its results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    /// Nothing orders two accesses to the same bytes, and their order matters.
    Race {
        /// The memory.
        space: Space,
        /// A byte that both use.
        address: u64,
        /// The accesses, in the order in which they ran. For two lanes of one store, they are equal.
        accesses: [(Use, Box<Location>); 2],
    },
    /// Some waves of a workgroup reach more barriers than others.
    Barrier {
        /// Where one wave waits.
        waits: Box<Location>,
        /// Where another waits meanwhile, or has ended.
        other: Box<Location>,
    },
    /// The results depend on LDS that the workgroup had not written.
    Uninitialized {
        /// The first such byte.
        address: u64,
        /// The instruction that reads it.
        at: Box<Location>,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Race { space, address, accesses } => {
                write!(f, "race on {space} address {address:#x}")?;
                match accesses {
                    [first, second] if first == second => {
                        write!(f, "\n  lanes write different values {}", first.1)
                    }
                    _ => accesses.iter().try_for_each(|(used, at)| write!(f, "\n  {used} {at}")),
                }
            }
            Self::Barrier { waits, other } => write!(
                f,
                "only some waves reach a barrier\n  one waits {waits}\n  another is {other}"
            ),
            Self::Uninitialized { address, at } => write!(
                f,
                "the results depend on LDS address {address:#x}, which nothing had written\n  read {at}"
            ),
        }
    }
}
