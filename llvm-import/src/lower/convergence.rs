//! Convergence tokens, which say which lanes run a cross-lane operation together.
//!
//! halfwave's waves have one rule: the lanes in a turn of a loop run together, and those that leave
//! the loop wait for the others. Tokens say the same if each is used only within the loop that
//! makes it, or by the heart of a loop directly inside that. Any others are refused.

use super::body::{Body, Reached};
use super::builtin::Builtin;
use crate::ast::TokenUse;
use crate::types::Type;
use cranelift_codegen::ir::{self, Block};
use halfwave_gpu_ir::analysis::Graph;
use halfwave_gpu_ir::{Error, Result};
use rustc_hash::FxHashMap;

/// The loops of `body`, unless it has a cycle with several entries.
fn natural_loops(body: &ir::Function) -> Option<Graph> {
    let mut graph = Graph::default();
    graph.compute(body);
    graph.is_reducible().then_some(graph)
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
    loops: Option<&Graph>,
    home: Option<Block>,
    block: Block,
    is_heart: bool,
) -> Result<()> {
    let home =
        home.ok_or_else(|| Error::invalid("this convergence token is not made before its use"))?;
    let loops = loops.ok_or_else(|| {
        Error::unsupported("convergence tokens are not supported beside a loop of several entries")
    })?;
    let loop_of =
        |block| if loops.flow.is_reachable(block) { loops.loop_of(block) } else { loops.entry() };
    let (made_in, used_in) = (loop_of(home), loop_of(block));
    let counts_turns = is_heart && used_in == block && loops.outer(block) == made_in;
    if counts_turns || used_in == made_in {
        return Ok(());
    }
    Err(Error::unsupported("this convergence token is made in another loop than it is used in")
        .with_help(
            "lanes that leave a loop wait for each other: move the call into the token's loop",
        ))
}
