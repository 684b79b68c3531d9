//! Promotes bf16 to f32, and expands the types and operations that an AMD GPU lacks.
//!
//! [`Legalizer::legalize`] takes any valid function and, in one linear pass, leaves it in *legal
//! form*, which [`check`] defines: scalars of at most 64 bits, pairs where the target has packed
//! arithmetic, tuples of words for memory and calls, and only operations that the hardware has.
//! Signatures stay as they are. The result has no unreachable blocks and no value aliases, and its
//! constants are in the entry block. It may have dead and repeated instructions.
//!
//! [`Legalizer::to_stock_clif`] expands only the bf16 intrinsics, into CLIF for a CPU.

mod bf16;
mod bpermute;
mod capabilities;
mod check;
mod control;
mod denormals;
mod emit;
mod float;
mod integer;
mod legal;
mod memory;
mod op;
mod reduce;
mod rewrite;
mod shuffle;
mod stock;
mod vector;
mod wave;

pub use capabilities::{Capabilities, FloatAtomics};
pub use check::check;
use emit::{Emitter, Machine, Scratch};
use halfwave_gpu_ir::analysis::{Flow, Successors};
use halfwave_gpu_ir::{Error, Function, Result};

/// Rewrites functions, keeping its scratch memory between them.
#[derive(Default)]
pub struct Legalizer {
    flow: Flow,
    scratch: Scratch,
}

impl Legalizer {
    /// Rewrites `function`, which is valid, into the legal form of a target. Its float mode
    /// becomes the one that the hardware must run it in.
    ///
    /// # Errors
    /// If it uses a feature that has no form on a GPU. The function is then left invalid.
    pub fn legalize(&mut self, function: &mut Function, capabilities: &Capabilities) -> Result<()> {
        self.rewrite(function, *capabilities, Machine::Gpu)
    }

    /// Replaces each bf16 intrinsic of `function`, which is valid, with plain CLIF.
    ///
    /// Its body can then go to any of Cranelift's backends, or to its interpreter, and gives the
    /// same bits as on a GPU. NaN payloads and the last bit of a transcendental may differ.
    ///
    /// # Errors
    /// If it calls any other intrinsic. The function is then left invalid.
    pub fn to_stock_clif(&mut self, function: &mut Function) -> Result<()> {
        self.rewrite(function, stock::CAPABILITIES, Machine::Cpu)
    }

    fn rewrite(
        &mut self,
        function: &mut Function,
        caps: Capabilities,
        machine: Machine,
    ) -> Result<()> {
        if function.float_mode.is_dynamic() {
            let error = Error::invalid("the float mode is still dynamic")
                .with_help("call `Module::resolve_modes` first");
            return Err(function.locate(error));
        }
        denormals::settle_mode(function, &caps, machine);
        function.body.dfg.resolve_all_aliases();
        self.flow.compute_edges(&function.body, Successors::FirstToLast);
        Emitter::new(function, caps, machine, &mut self.scratch).rewrite(self.flow.order())
    }
}
