//! A tree of blocks, numbered so that ancestry takes constant time.

use cranelift_codegen::ir::Block;

/// A tree over ranks, in which a parent ranks before its children and 0 is the root.
#[derive(Debug, Default)]
pub(super) struct Tree {
    pub parent: Vec<u32>,
    /// Each node's place in `preorder`, and the place after its last descendant.
    span: Vec<(u32, u32)>,
    preorder: Vec<Block>,
}

impl Tree {
    pub fn number(&mut self, order: &[Block]) {
        self.span.clear();
        self.span.resize(order.len(), (0, 1));
        for node in (1..order.len()).rev() {
            self.span[self.parent[node] as usize].1 += self.span[node].1;
        }
        self.preorder.clear();
        self.preorder.extend_from_slice(order);
        // The second field turns from a size into a cursor, which ends up as the end.
        self.span[0].1 = 1;
        for (node, &block) in order.iter().enumerate().skip(1) {
            let (size, parent) = (self.span[node].1, self.parent[node] as usize);
            let start = self.span[parent].1;
            self.span[parent].1 += size;
            self.span[node] = (start, start + 1);
            self.preorder[start as usize] = block;
        }
    }

    #[inline]
    pub fn contains(&self, ancestor: usize, node: usize) -> bool {
        let (start, end) = self.span[ancestor];
        (start..end).contains(&self.span[node].0)
    }

    pub fn descendants(&self, node: usize) -> &[Block] {
        &self.preorder[self.span[node].0 as usize..self.span[node].1 as usize]
    }
}
