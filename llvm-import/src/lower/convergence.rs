//! Convergence tokens, which say which lanes run a cross-lane operation together.
//!
//! halfwave's waves have one rule: the lanes in a turn of a loop run together, and those that leave
//! the loop wait for the others. Tokens say the same if each is used only within the loop that
//! makes it, or by the heart of a loop directly inside that. Any others are refused.

use super::body::{Body, Reached};
use super::builtin::Builtin;
use crate::ast::TokenUse;
use crate::types::Type;
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{self, Block};
use cranelift_codegen::loop_analysis::LoopAnalysis;
use halfwave_gpu_ir::analysis::Flow;
use halfwave_gpu_ir::{Error, Result};
use rustc_hash::FxHashMap;

/// The loops of `body`, unless it has a cycle with several entries.
fn natural_loops(body: &ir::Function) -> Option<LoopAnalysis> {
    let graph = ControlFlowGraph::with_function(body);
    let dominators = DominatorTree::with_function(body, &graph);
    let mut flow = Flow::default();
    flow.compute(body);
    let is_reducible = flow.order().iter().all(|&block| {
        let mut back = flow.incoming(block).iter().filter(|&&edge| flow.is_retreating(edge, block));
        back.all(|edge| dominators.block_dominates(block, edge.from))
    });
    let mut loops = LoopAnalysis::new();
    loops.compute(body, &graph, &dominators);
    is_reducible.then_some(loops)
}

impl Body<'_> {
    /// Checks the tokens of a function whose blocks, in `order`, have been lowered.
    pub fn check_convergence(&self, order: &[Reached]) -> Result<()> {
        let ast = self.context.ast;
        let uses = &ast.token_uses[self.source.token_uses.range()];
        if uses.is_empty() {
            return Ok(());
        }
        let loops = natural_loops(&self.builder.function.body);
        let mut homes = FxHashMap::<u32, Block>::default();
        for reached in order {
            let block = self.blocks[reached.number as usize].unwrap_or(self.entry);
            let instructions = self.instructions(reached.number).iter();
            let tokens = instructions.filter(|instruction| instruction.ty == Type::Token);
            homes.extend(tokens.filter_map(|token| Some((token.result?, block))));

            let span = ast.blocks[(self.source.blocks.start + reached.number) as usize];
            let first = uses.partition_point(|used| used.call < span.start);
            for &TokenUse { call, token } in uses[first..].iter().take_while(|u| u.call < span.end)
            {
                let call = &ast.instructions[call as usize];
                let is_heart = matches!(self.called_builtin(call), Some(Builtin::LoopToken));
                check_use(loops.as_ref(), homes.get(&token).copied(), block, is_heart)
                    .map_err(|error| self.locate(call, error))?;
            }
        }
        Ok(())
    }
}

/// Checks a use in `block` of a token that is made in `home`.
fn check_use(
    loops: Option<&LoopAnalysis>,
    home: Option<Block>,
    block: Block,
    is_heart: bool,
) -> Result<()> {
    let home =
        home.ok_or_else(|| Error::invalid("this convergence token is not made before its use"))?;
    let loops = loops.ok_or_else(|| {
        Error::unsupported("convergence tokens are not supported beside a loop of several entries")
    })?;
    let made_in = loops.innermost_loop(home);
    let counts_turns = is_heart
        && loops.is_loop_header(block).is_some_and(|own| loops.loop_parent(own) == made_in);
    if counts_turns || loops.innermost_loop(block) == made_in {
        return Ok(());
    }
    Err(Error::unsupported("this convergence token is made in another loop than it is used in")
        .with_help(
            "lanes that leave a loop wait for each other: move the call into the token's loop",
        ))
}
