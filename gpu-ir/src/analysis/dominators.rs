//! The dominator tree, by Cooper, Harvey and Kennedy's iteration over a reverse postorder.

use super::Flow;
use super::tree::Tree;
use cranelift_codegen::ir::Block;

const NONE: u32 = u32::MAX;

/// A link from a block to a distant dominator. Their lengths are skew-binary, so any dominator is
/// reached in logarithmic time, and a long chain of exits to one block is not quadratic.
#[derive(Clone, Copy, Debug, Default)]
struct Shortcut {
    to: u32,
    levels: u32,
}

/// The dominators of a [`Flow`], indexed by rank.
#[derive(Debug, Default)]
pub(super) struct Dominators {
    pub tree: Tree,
    pub is_reducible: bool,
    shortcuts: Vec<Shortcut>,
}

impl Dominators {
    pub fn compute(&mut self, flow: &Flow) {
        let count = flow.order().len();
        self.tree.parent.clear();
        self.tree.parent.resize(count, NONE);
        self.tree.parent[0] = 0;
        self.shortcuts.clear();
        self.shortcuts.push(Shortcut::default());
        // One round is exact for a reducible graph.
        for (rank, &block) in flow.order().iter().enumerate().skip(1) {
            self.tree.parent[rank] = self.common_dominator(flow, block);
            self.shortcuts.push(self.shortcut_below(self.tree.parent[rank]));
        }
        self.tree.number(flow.order());
        let has_one_entry = |&block: &Block| {
            let mut back = flow.incoming(block).iter().filter(|&&e| flow.is_retreating(e, block));
            back.all(|edge| self.tree.contains(flow.rank(block), flow.rank(edge.from)))
        };
        self.is_reducible = !flow.is_cyclic() || flow.order().iter().all(has_one_entry);
        if !self.is_reducible {
            // They would go stale as the tree changes.
            self.shortcuts.clear();
            while self.refine(flow) {}
            self.tree.number(flow.order());
        }
    }

    /// Improves each block's immediate dominator, and says if any changed.
    fn refine(&mut self, flow: &Flow) -> bool {
        let mut changed = false;
        for (rank, &block) in flow.order().iter().enumerate().skip(1) {
            let common = self.common_dominator(flow, block);
            changed |= std::mem::replace(&mut self.tree.parent[rank], common) != common;
        }
        changed
    }

    /// The closest dominator of all the predecessors of `block` that are in the tree so far.
    fn common_dominator(&self, flow: &Flow, block: Block) -> u32 {
        let sources = flow.incoming(block).iter().rev().map(|edge| flow.rank(edge.from) as u32);
        let known = sources.filter(|&source| self.tree.parent[source as usize] != NONE);
        known.reduce(|a, b| self.intersect(a, b)).unwrap_or(NONE)
    }

    fn intersect(&self, mut a: u32, mut b: u32) -> u32 {
        while a != b {
            let (later, earlier) = (a.max(b) as usize, a.min(b));
            let far = self.shortcuts.get(later).map(|far| far.to).filter(|&far| far >= earlier);
            (a, b) = (far.unwrap_or(self.tree.parent[later]), earlier);
        }
        a
    }

    fn shortcut_below(&self, parent: u32) -> Shortcut {
        let first = self.shortcuts[parent as usize];
        let second = self.shortcuts[first.to as usize];
        if first.levels == second.levels {
            Shortcut { to: second.to, levels: 2 * first.levels + 1 }
        } else {
            Shortcut { to: parent, levels: 1 }
        }
    }
}
