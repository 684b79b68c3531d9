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

use halfwave_gpu_ir::Function;
use halfwave_gpu_ir::analysis::{Graph, Successors};

/// The memory that structuring reuses.
#[derive(Default)]
pub(crate) struct Structurer {
    graph: Graph,
}

impl Structurer {
    /// Reshapes `function`, which is in legal form, and fills `order`.
    pub fn run(&mut self, function: &mut Function, order: &mut Order) {
        self.analyze(function);
        normalize::remove_unreachable_blocks(function, &self.graph);
        if !self.graph.is_reducible() {
            irreducible::make_reducible(function);
            self.analyze(function);
        }
        if normalize::run(function, &self.graph) {
            self.analyze(function);
        }
        self.graph.compute_loops();
        order.compute(&function.body, &self.graph);
    }

    fn analyze(&mut self, function: &Function) {
        self.graph.flow.compute_edges(&function.body, Successors::LastToFirst);
        self.graph.compute_dominators();
    }
}
