//! Passes over natural loops.

mod count;
mod hoist;
mod peel;

pub use hoist::Hoister;
pub use peel::Peeler;

/// The vector registers that a loop is taken to need beside the values that it carries around.
const WORKING_SET: u32 = 32;
