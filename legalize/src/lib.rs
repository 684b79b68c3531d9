//! Promotes bf16 to f32, and expands the types and operations that an AMD GPU lacks.

mod capabilities;

pub use capabilities::{Capabilities, FloatAtomics};
use halfwave_gpu_ir::{Error, Function, Result};

/// Rewrites functions into legal form, keeping its scratch memory between them.
#[derive(Default)]
pub struct Legalizer {}

impl Legalizer {
    /// Rewrites `function`, which is valid, into the legal form of a target.
    pub fn legalize(&mut self, function: &mut Function, _: &Capabilities) -> Result<()> {
        Err(function.locate(Error::unsupported("no operation can be legalized yet")))
    }
}
