//! Passes over natural loops.

mod count;
mod hoist;
mod peel;

pub use hoist::Hoister;
pub use peel::Peeler;
