//! Checks that a function is well formed for its [`Phase`](super::Phase).
//!
//! It shares no analysis with the passes. Whether allocation keeps each value is for the
//! allocators' own checkers.

mod blocks;
mod insts;
mod ssa;
#[cfg(test)]
mod tests;

use super::{BlockId, Function, Inst};

/// What is wrong, and the source line of the instruction at fault, or 0.
pub(crate) struct Fault {
    pub message: String,
    pub line: u32,
}

/// Success, or the rule that is broken.
type Verdict = Result<(), &'static str>;

fn require(holds: bool, broken_rule: &'static str) -> Verdict {
    holds.then_some(()).ok_or(broken_rule)
}

impl Fault {
    fn in_block(block: BlockId, reason: impl std::fmt::Display) -> Self {
        Self { message: format!("{reason}, in {block}"), line: 0 }
    }

    fn at(function: &Function, block: BlockId, inst: &Inst, reason: &str) -> Self {
        let reason = format!("{reason}: `{}`", function.display(inst));
        Self { line: inst.line, ..Self::in_block(block, reason) }
    }
}

pub(crate) fn validate(function: &Function) -> Result<(), Fault> {
    blocks::check(function)?;
    insts::check(function)?;
    ssa::check(function)
}
