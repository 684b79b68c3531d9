//! Dominators, loops and block order against Cranelift's, on random graphs.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Function, InstBuilder, types};
use cranelift_codegen::loop_analysis::LoopAnalysis;
use halfwave_gpu_ir::analysis::{Graph, Successors};

/// Mostly short forward edges, which make deep trees, and a few to anywhere but the entry.
fn random_function(seed: u64) -> Function {
    let mut state = seed;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let mut body = Function::new();
    let blocks: Vec<_> = (0..2 + below(40)).map(|_| body.dfg.make_block()).collect();
    let condition = body.dfg.append_block_param(blocks[0], types::I8);
    let (mut cursor, last) = (FuncCursor::new(&mut body), blocks.len() - 1);
    for (index, &block) in blocks.iter().enumerate() {
        let [taken, other] = [(); 2].map(|()| {
            blocks[if below(8) == 0 { 1 + below(last) } else { last.min(index + 1 + below(2)) }]
        });
        cursor.insert_block(block);
        cursor.ins().brif(condition, taken, &[], other, &[]);
    }
    body
}

#[test]
fn they_are_cranelifts() {
    let (mut graph, mut reducible) = (Graph::default(), 0);
    for seed in 0..2000 {
        let mut body = random_function(seed);
        // Cranelift's loop analysis is misled by edges from unreachable blocks.
        graph.compute(&body);
        let unreachable = body.layout.blocks().filter(|&block| !graph.flow.is_reachable(block));
        for block in unreachable.collect::<Vec<_>>() {
            body.layout.remove_block_and_insts(block);
        }
        let cfg = ControlFlowGraph::with_function(&body);
        let tree = DominatorTree::with_function(&body, &cfg);
        let mut loops = LoopAnalysis::new();
        loops.compute(&body, &cfg, &tree);
        for successors in [Successors::FirstToLast, Successors::LastToFirst] {
            graph.flow.compute_edges(&body, successors);
            graph.compute_trees();
            for &block in &graph.flow.order()[1..] {
                assert_eq!(Some(graph.idom(block)), tree.idom(block), "seed {seed}");
                let header = loops.innermost_loop(block).map(|inner| loops.loop_header(inner));
                assert_eq!(graph.loop_of(block), header.unwrap_or(graph.entry()), "seed {seed}");
            }
        }
        assert!(graph.flow.order().iter().eq(tree.cfg_rpo()), "seed {seed}");
        reducible += u32::from(graph.is_reducible());
    }
    assert!((200..1800).contains(&reducible), "{reducible} graphs are reducible");
}
