//! Removes what allocation and control-flow lowering leave behind: moves and scalar instructions
//! with no effect, compares whose answer SCC already holds, and needless blocks and branches.
//!
//! Afterwards every block is reachable, and a block starts only at a branch target or after a branch.

mod branches;
mod compares;
mod constants;
mod dead;

use halfwave_machine_code::Target;

pub(super) use self::branches::inverted;
use super::body::Body;

#[derive(Debug, Default)]
pub(super) struct Tidier {
    removed: Vec<bool>,
    live_on_entry: Vec<u128>,
    branches: branches::Simplifier,
}

impl Tidier {
    pub fn run(&mut self, body: &mut Body, target: Target) {
        self.unmark(body);
        dead::mark(body, &mut self.live_on_entry, &mut self.removed);
        self.branches.run(body, &self.removed, target);
        self.unmark(body);
        compares::mark(body, &mut self.removed);
        constants::mark(body, &mut self.removed);
        if self.removed.contains(&true) {
            body.edit_each(|index, _, edit| {
                if !self.removed[index] {
                    edit.keep(index);
                }
            });
        }
    }

    fn unmark(&mut self, body: &Body) {
        self.removed.clear();
        self.removed.resize(body.ops.len(), false);
    }
}
