//! Random kernels for differential tests, and a shrinker for those that fail.
//!
//! [`generate`] makes a [`Program`] from a seed. It ends, has no race and no trap, and lets no
//! undefined bit decide a branch or an address. Some stored values are partly undefined, which the
//! reference evaluator tracks. Each program draws on a random subset of the types, operations,
//! memories and kinds of control flow, so that rare combinations occur often.

mod atomic;
mod body;
mod boolean;
mod control;
mod disguise;
mod expression;
mod float;
mod hashes;
mod integer;
mod lanes;
mod launch;
mod memory;
mod program;
mod rng;
mod shrink;
mod theme;
mod vector;

pub use launch::{Argument, Launch};
pub use program::{Program, generate};
pub use rng::Rng;
pub use shrink::shrink;
