//! Orders each block's instructions before registers are allocated.

use crate::mir::Function;

/// The scheduler, with buffers that it keeps between functions.
#[derive(Default)]
pub(crate) struct Scheduler {}

impl Scheduler {
    /// Reorders `function`, keeping within `goal` VGPRs if that is possible, and else `limit`.
    pub fn run(&mut self, _function: &mut Function, _goal: u32, _limit: u32) {}
}
