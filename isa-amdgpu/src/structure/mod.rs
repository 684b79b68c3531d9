//! Gives any control-flow graph the shape that [`mir`](crate::mir) promises, and orders its blocks.
//!
//! The graph is not made structured: it keeps its edges, so no value takes a detour through a flow
//! block. Only irreducible loops get a block that dispatches.

mod edges;
mod irreducible;
mod normalize;
mod order;
mod waterfall;

pub(crate) use order::Order;
pub(crate) use waterfall::{add_waterfall, scalar_operands};

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::loop_analysis::LoopAnalysis;
use halfwave_gpu_ir::Function;

/// The memory that structuring reuses.
pub(crate) struct Structurer {
    cfg: ControlFlowGraph,
    dominators: DominatorTree,
    loops: LoopAnalysis,
}

impl Default for Structurer {
    fn default() -> Self {
        Self {
            cfg: ControlFlowGraph::new(),
            dominators: DominatorTree::new(),
            loops: LoopAnalysis::new(),
        }
    }
}

impl Structurer {
    /// Reshapes `function`, which is in legal form, and fills `order`.
    pub fn run(&mut self, function: &mut Function, order: &mut Order) {
        self.analyze(function);
        normalize::remove_unreachable_blocks(function, &self.dominators);
        if irreducible::is_irreducible(function, &self.dominators) {
            irreducible::make_reducible(function);
            self.analyze(function);
        }
        if normalize::run(function, &self.dominators) {
            self.analyze(function);
        }
        self.loops.compute(&function.body, &self.cfg, &self.dominators);
        order.compute(&function.body, &self.dominators, &self.loops);
    }

    fn analyze(&mut self, function: &Function) {
        self.cfg.compute(&function.body);
        self.dominators.compute(&function.body, &self.cfg);
    }
}
