//! Control flow within an expansion.

use super::{Emitter, Item};
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, TrapCode, Type, Value};
use smallvec::SmallVec;

fn arguments(values: &[Value]) -> SmallVec<[BlockArg; 4]> {
    values.iter().map(|&value| value.into()).collect()
}

impl Emitter<'_> {
    /// A new block and its parameters.
    pub fn block<const N: usize>(&mut self, types: [Type; N]) -> (Block, [Value; N]) {
        let dfg = self.dfg_mut();
        let block = dfg.make_block();
        (block, types.map(|ty| dfg.append_block_param(block, ty)))
    }

    /// Appends to `block` from now on. The block before must have its terminator.
    pub fn enter(&mut self, block: Block) {
        self.scratch.code.push(Item::Block(block));
        self.scratch.recent.forget();
    }

    pub fn forget_recent(&mut self) {
        self.scratch.recent.forget();
    }

    pub fn mark_cold(&mut self, block: Block) {
        self.scratch.cold.push(block);
    }

    pub fn jump(&mut self, block: Block, args: &[Value]) {
        self.ins().jump(block, &arguments(args));
    }

    pub fn branch(&mut self, condition: Value, yes: (Block, &[Value]), no: (Block, &[Value])) {
        self.ins().brif(condition, yes.0, &arguments(yes.1), no.0, &arguments(no.1));
    }

    /// Traps if `condition` is not zero.
    pub fn trap_if(&mut self, condition: Value, code: TrapCode) {
        if self.bits(condition) == Some(0) {
            return;
        }
        let ((trap, []), (rest, [])) = (self.block([]), self.block([]));
        self.branch(condition, (trap, &[]), (rest, &[]));
        self.enter(trap);
        self.mark_cold(trap);
        self.ins().trap(code);
        self.enter(rest);
    }

    /// Runs `yes` if `condition` is not zero, and else `no`, and gives that one's results.
    pub fn either<const N: usize>(
        &mut self,
        condition: Value,
        types: [Type; N],
        yes: impl FnOnce(&mut Self) -> [Value; N],
        no: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        let ((first, []), (second, [])) = (self.block([]), self.block([]));
        let (rest, results) = self.block(types);
        self.branch(condition, (first, &[]), (second, &[]));
        self.enter(first);
        let values = yes(self);
        self.jump(rest, &values);
        self.enter(second);
        let values = no(self);
        self.jump(rest, &values);
        self.enter(rest);
        results
    }

    /// Gives `usual`, or the results of `rare` if `condition` is not zero.
    pub fn unless<const N: usize>(
        &mut self,
        condition: Value,
        usual: [Value; N],
        rare: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        let (detour, []) = self.block([]);
        let (rest, results) = self.block(usual.map(|value| self.type_of(value)));
        self.branch(condition, (detour, &[]), (rest, &usual));
        self.enter(detour);
        let values = rare(self);
        self.jump(rest, &values);
        self.enter(rest);
        results
    }

    /// Runs `body`, which gives the next state and whether to run again, and gives the last state.
    pub fn repeat<const N: usize>(
        &mut self,
        first: [Value; N],
        body: impl FnOnce(&mut Self, [Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        let (head, state) = self.block(first.map(|value| self.type_of(value)));
        let (rest, []) = self.block([]);
        self.jump(head, &first);
        self.enter(head);
        let (next, again) = body(self, state);
        self.branch(again, (head, &next), (rest, &[]));
        self.enter(rest);
        next
    }
}
