//! Removes the instructions whose results selection or a peephole pass looked past.

use crate::mir::{Function, Inst, Op, Operand, Temp};
use cranelift_entity::EntitySet;

#[derive(Default)]
pub(crate) struct Liveness {
    used: EntitySet<Temp>,
}

impl Liveness {
    /// Uses follow definitions in block order, so one backward walk finds them all. Block
    /// arguments count as used: the optimiser has removed dead parameters.
    pub fn remove_dead_code(&mut self, function: &mut Function) {
        self.used.clear();
        let Function { blocks, operands, .. } = function;
        for block in blocks.values_mut().rev() {
            let at_exit = block
                .exit
                .uses()
                .iter()
                .chain(&block.vector_args)
                .filter_map(|operand| operand.temp());
            self.used.extend(at_exit.chain(block.scalar_args.iter().copied()));
            let mut kept = block.insts.len();
            let mut end = kept;
            while end > 0 {
                let start = block.insts[..end].iter().rposition(|inst| !inst.glued).unwrap_or(0);
                let is_needed = |inst: &Inst| {
                    let is_used = |temp| self.used.contains(temp);
                    inst.effect.is_observable()
                        || operands[inst.defs()].iter().filter_map(|def| def.temp()).any(is_used)
                };
                if block.insts[start..end].iter().any(is_needed) {
                    let uses =
                        block.insts[start..end].iter().flat_map(|inst| &operands[inst.uses()]);
                    self.used.extend(uses.filter_map(|operand| operand.temp()));
                    kept -= end - start;
                    block.insts.copy_within(start..end, kept);
                }
                end = start;
            }
            block.insts.drain(..kept);
        }
        self.remove_unused_inputs(function);
    }

    fn remove_unused_inputs(&self, function: &mut Function) {
        let first = function.blocks.values().flat_map(|block| block.insts.first()).next().copied();
        let Some(entry) = first.filter(|inst| inst.op == Op::Entry) else { return };
        let is_used = |def: &&Operand| def.temp().is_some_and(|temp| self.used.contains(temp));
        let defs: Vec<_> = function.defs(&entry).iter().filter(is_used).copied().collect();
        let trimmed = entry.with_operands_of(function.inst(Op::Entry, &defs, &[]));
        function.blocks.values_mut().take(1).for_each(|block| block.insts[0] = trimmed);
    }
}
