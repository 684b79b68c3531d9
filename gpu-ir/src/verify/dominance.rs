//! Checks that definitions dominate their uses in other blocks.

use crate::Operands;
use crate::analysis::{Graph, Successors};
use cranelift_codegen::ir::{self, Block, Value, ValueDef};

/// It takes a function that is otherwise well formed. A block that cannot be reached fails it.
pub(super) fn holds(body: &ir::Function, graph: &mut Graph) -> bool {
    let (dfg, layout) = (&body.dfg, &body.layout);
    if layout.entry_block() == layout.last_block() {
        return true;
    }
    graph.flow.compute_edges(body, Successors::FirstToLast);
    graph.compute_dominators();
    let reaches = |value: Value, block: Block| {
        let home = match dfg.value_def(value) {
            ValueDef::Result(inst, _) => layout.inst_block(inst),
            ValueDef::Param(home, _) => Some(home),
            ValueDef::Union(..) => None,
        };
        home.is_some_and(|home| graph.flow.is_reachable(home) && graph.dominates(home, block))
    };
    layout.blocks().all(|block| {
        let mut holds = graph.flow.is_reachable(block);
        for inst in layout.block_insts(block) {
            dfg.for_each_use(inst, |value| holds = holds && reaches(value, block));
        }
        holds
    })
}
