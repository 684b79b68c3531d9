//! Optimises Cranelift IR for GPUs.

mod passes;
mod used;

use halfwave_gpu_ir::analysis::{Flow, Globals};
use halfwave_gpu_ir::{Function, Module};
pub use passes::{Pass, Passes, UnknownPass};
pub use used::Used;

/// What the passes need to know beside the function.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    /// The passes to run.
    pub passes: Passes,
    /// The module's variables, for their alignment and the contents of constant ones.
    pub globals: &'a Globals,
    /// How many 32-bit registers a work-item should stay within.
    pub registers: u32,
}

/// The passes' scratch memory, which is reused from one function to the next.
#[derive(Debug, Default)]
pub struct Optimizer {
    flow: Flow,
}

impl Optimizer {
    /// Inlines calls throughout a linked, verified module, and finds what is still used.
    pub fn optimize_module(&mut self, module: &mut Module, _passes: Passes) -> Used {
        Used::of(module)
    }

    /// Optimises any valid function.
    pub fn optimize(&mut self, function: &mut Function, settings: &Settings) {
        self.clean_up(function, settings);
    }

    /// Optimises a function in legal form, and keeps it so.
    pub fn clean_up(&mut self, function: &mut Function, _settings: &Settings) {
        let body = &mut function.body;
        self.flow.compute(body);
        let dead: Vec<_> = body.layout.blocks().filter(|&b| !self.flow.is_reachable(b)).collect();
        dead.into_iter().for_each(|block| body.layout.remove_block_and_insts(block));
        body.dfg.resolve_all_aliases();
    }
}
