//! Passes over natural loops.

mod count;
mod hoist;
mod linear;
mod peel;
mod reduce;

pub use hoist::Hoister;
pub use peel::Peeler;
pub use reduce::reduce_strength;

/// The vector registers that a loop is taken to need beside the values that it carries around.
const WORKING_SET: u32 = 32;
