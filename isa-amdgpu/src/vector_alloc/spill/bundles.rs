//! The parts of a tuple go to memory and come back together, so that one access moves four words.

use super::slots::{Slot, Slots};
use crate::buffers::{Links, NONE, refill};
use crate::mir::{Class, Function, Inst, Op, Operand, Temp};
use crate::vector_alloc::liveness::Liveness;
use crate::vector_alloc::sequence::{Constraint, RegSequence};
use cranelift_entity::EntityRef;
use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::Part;
use smallvec::SmallVec;

/// The most words that one access moves.
pub(super) const WORDS: usize = 4;

#[derive(Default)]
pub(super) struct Bundles {
    /// Slots that lie side by side.
    pub all: Vec<SmallVec<[Slot; WORDS]>>,
    /// For each slot: its bundle, and the list of the values that it holds at one time or another.
    slots: Vec<(u32, u32)>,
    values: Links<Temp>,
}

impl Bundles {
    pub fn compute(&mut self, function: &Function, liveness: &Liveness, slots: &Slots) {
        self.all.clear();
        self.values.clear();
        refill(&mut self.slots, slots.count(), (NONE, NONE));
        if crate::scratch::moves_single_dwords(function, AddressSpace::Private) {
            return;
        }
        // A result is stored as it is made, so its grouping comes first.
        for of_results in [true, false] {
            let sequences = (0..liveness.steps()).flat_map(|step| liveness.sequences(step));
            sequences
                .filter(|it| it.width > 2 && (it.constraint == Constraint::Result) == of_results)
                .for_each(|sequence| self.add(function, sequence, slots));
        }
        for temp in function.temps.keys() {
            let (bundle, values) = &mut self.slots[slots.of(temp).index()];
            if *bundle != NONE {
                self.values.prepend(values, temp);
            }
        }
    }

    fn add(&mut self, function: &Function, sequence: &RegSequence, slots: &Slots) {
        let word = |operand: &Operand| {
            let is_word = |&temp: &Temp| function.temps[temp] == Class::WORD;
            operand.temp().filter(is_word).filter(|_| operand.part == Part::Whole)
        };
        for chunk in function.operands[sequence.operands()].chunks(WORDS) {
            let members: SmallVec<_> =
                chunk.iter().map_while(word).map(|it| slots.of(it)).collect();
            let is_new = |(position, slot): (usize, &Slot)| {
                self.slots[slot.index()].0 == NONE && !members[..position].contains(slot)
            };
            if members.len() > 1 && members.iter().enumerate().all(is_new) {
                members.iter().for_each(|slot| self.slots[slot.index()].0 = self.all.len() as u32);
                self.all.push(members);
            }
        }
    }

    /// The values of every slot in the bundle of `slot`, in the order of those.
    pub fn mates(&self, slot: Slot) -> impl Iterator<Item = Temp> {
        let bundle = self.slots.get(slot.index()).and_then(|it| self.all.get(it.0 as usize));
        bundle.into_iter().flatten().flat_map(|slot| self.values.iter(self.slots[slot.index()].1))
    }
}

/// Makes one access of each run of two or four that move neighbouring words.
pub(super) fn widen(function: &mut Function, insts: &mut Vec<Inst>) {
    if crate::scratch::moves_single_dwords(function, AddressSpace::Private) {
        return;
    }
    let (mut read, mut written) = (0, 0);
    while let Some(&first) = insts.get(read) {
        let mut words = SmallVec::<[Operand; WORDS]>::new();
        for (inst, offset) in insts[read..].iter().zip((first.mods.imm..).step_by(4)).take(WORDS) {
            let (Op::Spill | Op::Reload, &[word]) = (inst.op, &function.operands[inst.operands()])
            else {
                break;
            };
            let is_word = word.temp().is_some_and(|temp| function.temps[temp] == Class::WORD);
            let follows =
                inst.is_allocators_spill() && inst.op == first.op && inst.mods.imm == offset;
            if !(is_word && word.part == Part::Whole && follows) || words.contains(&word) {
                break;
            }
            words.push(word);
        }
        words.truncate(1 << words.len().max(1).ilog2());
        insts[written] = match first.op {
            _ if words.len() < 2 => first,
            Op::Spill => first.with_operands_of(function.inst(first.op, &[], &words)),
            _ => first.with_operands_of(function.inst(first.op, &words, &[])),
        };
        (read, written) = (read + words.len().max(1), written + 1);
    }
    insts.truncate(written);
}
