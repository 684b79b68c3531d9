//! Stores each spilled value once, after its definition.

use super::slots::Slot;
use super::{Value, Walk, bundles};
use crate::mir::{BlockId, Function, Inst, Op, Operand, Place, Temp};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

impl Walk<'_> {
    /// A store to `slot`, which stands for its offset until the slots are laid out.
    pub(super) fn store(&mut self, source: Operand, slot: Slot) -> Inst {
        let mut store = self.function.inst(Op::Spill, &[], &[source.in_slot(0)]);
        store.mods.imm = slot.index() as i32;
        self.state.slots.mark_used(slot);
        store
    }

    /// Adds the stores after definitions, and settles the names and offsets.
    pub(super) fn finish(&mut self, id: BlockId) {
        let insts = std::mem::take(&mut self.function.blocks[id].insts);
        self.state.insts.clear();
        for index in 0..self.function.blocks[id].vector_params.len() {
            self.store_if_spilled(self.function.blocks[id].vector_params[index]);
        }
        self.store_due(self.liveness.entry_step(id));
        for inst in &insts {
            self.state.insts.push(*inst);
            let results = inst.defs().map(|index| self.function.operands[index].temp());
            let results: SmallVec<[_; 8]> = results.flatten().collect();
            if let Some(step) =
                results.into_iter().filter_map(|temp| self.store_if_spilled(temp)).max()
            {
                self.store_due(step);
            }
        }
        self.function.blocks[id].insts = std::mem::replace(&mut self.state.insts, insts);
        let Function { blocks, operands, .. } = &mut *self.function;
        let block = &mut blocks[id];
        let mut rename = |operand: &mut Operand| {
            if let Place::Temp(name) = &mut operand.place {
                *name = self.state.root(*name);
            }
        };
        block.vector_args.iter_mut().for_each(&mut rename);
        block
            .insts
            .iter()
            .for_each(|inst| operands[inst.operands()].iter_mut().for_each(&mut rename));
        for inst in block.insts.iter_mut().filter(|inst| inst.is_allocators_spill()) {
            inst.mods.imm = self.state.slots.offset(Slot::new(inst.mods.imm as usize)) as i32;
        }
        let mut insts = std::mem::take(&mut block.insts);
        bundles::widen(self.function, &mut insts);
        self.function.blocks[id].insts = insts;
    }

    /// If `temp` is spilled, plans its store and gives the step that defines it. The store waits for
    /// the rest of its bundle, as long as the value stays in its register anyway.
    fn store_if_spilled(&mut self, temp: Temp) -> Option<u32> {
        let stored = |temp: Temp| {
            self.state.values.get(temp.index()).filter(|it| it.is_spilled && !it.arrives_in_memory)
        };
        let &Value { defined, stays_until, .. } = stored(temp)?;
        let mates = self.state.bundles.mates(self.state.slots.of(temp)).filter_map(stored);
        let due =
            mates.map(|mate| mate.defined).filter(|&it| it <= stays_until).fold(defined, u32::max);
        self.state.unstored.push((due, temp));
        Some(defined)
    }

    fn store_due(&mut self, step: u32) {
        let mut due: SmallVec<[_; 8]> =
            self.state.unstored.extract_if(.., |it| it.0 <= step).collect();
        due.sort_by_key(|it| self.state.slots.offset(self.state.slots.of(it.1)));
        for (_, temp) in due {
            let store = self.store(temp.into(), self.state.slots.of(temp));
            self.state.insts.push(store);
        }
    }
}
